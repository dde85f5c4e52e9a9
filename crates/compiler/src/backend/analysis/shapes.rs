//! Finds how each value differs between the lanes of a batch. This is the divergence analysis.
//!
//! Needs: closed loops with a single exit; ids lowered to `lane` and uniform values.
//!
//! A value can vary for three reasons: an operand varies, lanes reach its block by different edges,
//! or lanes leave its loop in different iterations. The last two depend on which branches vary, so
//! all three are found together, in sweeps that start from the assumption that nothing varies.
//!
//! To find the blocks where lanes join, a sweep plays through what `linearise` will do. A block is a
//! join if an edge reaches it while other lanes may already be waiting for it.
//!
//! Assumes: a shape holds in the lanes whose result is used. A parameter ignores the edges that
//! pass `undef`, and an extension trusts a no-wrap flag, so emission may compute other numbers in
//! the remaining lanes than the instruction would. `ranges.rs` allows for both. Lanes that read one
//! address at once get one value, unless the address may be private.

use crate::backend::ir::*;
use std::collections::BTreeSet;
use std::ops::Index;

/// How the lanes' values relate to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Lane `l` holds `first + l * stride`, wrapping at the value's width.
    Strided(i64),
    Varying,
}

/// All lanes hold the same value.
pub const UNIFORM: Shape = Shape::Strided(0);

impl Shape {
    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Strided(stride) => Some(stride),
            Self::Varying => None,
        }
    }
}

/// The shape of each value, by its index. `None` stands for a value that is undefined or that no
/// sweep has reached yet, and reads as uniform.
pub struct Shapes(Vec<Option<Shape>>);

impl Index<Value> for Shapes {
    type Output = Shape;

    fn index(&self, value: Value) -> &Shape {
        self.0
            .get(value.index())
            .and_then(Option::as_ref)
            .unwrap_or(&UNIFORM)
    }
}

impl Shapes {
    pub fn new(f: &Function, cfg: &Cfg) -> Self {
        let mut shapes = Self(vec![None; f.value_count()]);
        let definitions = Definitions::new(f, cfg);
        while shapes.sweep(f, cfg, &definitions) {}
        shapes
    }

    /// A single lane cannot differ from itself, so every value is a scalar and every branch is kept.
    pub fn of_single_lane() -> Self {
        Self(Vec::new())
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self[value] == UNIFORM
    }

    /// Whether lanes may take different edges out of `block`.
    pub fn diverges(&self, f: &Function, block: Block) -> bool {
        f[block]
            .exit
            .condition()
            .is_some_and(|condition| !self.is_uniform(condition))
    }

    /// Visits every value once, and tells whether any shape changed.
    fn sweep(&mut self, f: &Function, cfg: &Cfg, definitions: &Definitions) -> bool {
        let mut changed = false;
        // For each position, the later blocks that lanes may be waiting for when control gets there.
        let mut waiting = vec![BTreeSet::new(); cfg.order.len()];
        let mut is_join = vec![false; cfg.order.len()];
        // For each loop around the current block, the blocks outside it that lanes are waiting for.
        let mut outer = Vec::new();

        for (at, &block) in cfg.order.iter().enumerate() {
            for (index, &param) in f[block].params.iter().enumerate() {
                let shape = self.of_param(f, cfg, definitions, block, index, is_join[at]);
                changed |= self.raise(param, shape);
            }
            for &value in &f[block].insts {
                changed |= self.raise(value, Some(self.of_inst(f, value)));
            }

            let mut others = std::mem::take(&mut waiting[at]);
            if cfg.loop_at(block).is_some() {
                outer.push(std::mem::take(&mut others));
            }
            let (back, targets): (Vec<usize>, Vec<usize>) = f[block]
                .exit
                .edges()
                .iter()
                .map(|edge| cfg.position(edge.to))
                .partition(|&to| to <= at);
            if !back.is_empty() {
                others = outer.pop().unwrap_or_default();
            }
            let together = if self.diverges(f, block) { 2 } else { 1 };
            for group in targets.chunks(together) {
                let mut pending = others.clone();
                for &target in group {
                    is_join[target] |= !pending.insert(target);
                }
                if let Some(next) = pending.pop_first() {
                    waiting[next].append(&mut pending);
                }
            }
        }
        changed
    }

    /// Merges `shape` into what is known of `value`, and tells whether that changed.
    fn raise(&mut self, value: Value, shape: Option<Shape>) -> bool {
        let old = self.0[value.index()];
        let new = [old, shape].into_iter().flatten().reduce(merge);
        self.0[value.index()] = new;
        new != old
    }

    fn of_param(
        &self,
        f: &Function,
        cfg: &Cfg,
        definitions: &Definitions,
        block: Block,
        index: usize,
        is_join: bool,
    ) -> Option<Shape> {
        let defined = || {
            cfg.incoming(f, block, index)
                .filter(|&arg| !f.is_undef(arg))
        };
        if is_join && defined().count() > 1 {
            return Some(Shape::Varying);
        }
        // A value from inside a loop varies after it if lanes leave in different iterations.
        if let [
            EdgeRef {
                from: latch,
                index: exit,
            },
        ] = *cfg.edges_into(block)
            && self.diverges(f, latch)
            && let header = f[latch].exit.edges()[1 - exit].to
            && cfg.is_back_edge(latch, header)
            && defined().any(|arg| definitions.is_inside(cfg, Loop { header, latch }, arg))
        {
            return Some(Shape::Varying);
        }
        defined()
            .filter_map(|arg| {
                if f.is_literal(arg) {
                    Some(UNIFORM)
                } else {
                    self.0[arg.index()]
                }
            })
            .reduce(merge)
    }

    fn of_inst(&self, f: &Function, value: Value) -> Shape {
        let inst = &f[value];
        let uniform = |args: &[Value]| args.iter().all(|&arg| self.is_uniform(arg));
        let uniform_if = |holds: bool| if holds { UNIFORM } else { Shape::Varying };
        match inst.op {
            Op::Id(Id::Lane, _) => Shape::Strided(1),
            Op::Input(_, passing) => uniform_if(passing == Passing::Uniform),
            Op::Output(_) => Shape::Varying,
            Op::Any | Op::Ballot | Op::First | Op::Reduce(_) => UNIFORM,
            Op::Shuffle => {
                uniform_if(self.is_uniform(inst.args[1]) || self.is_uniform(inst.args[2]))
            }
            Op::Load(_) | Op::Atomic(Atomic::Load, _) => {
                uniform_if(f.access(value).is_some_and(|load| {
                    load.access.privacy == Privacy::Never
                        && uniform(&[load.surface, load.base, load.index])
                }))
            }
            Op::Vary | Op::Atomic(..) | Op::SlotLoad(_) | Op::Scan(_) | Op::HostCall => {
                Shape::Varying
            }
            _ if uniform(&inst.args) => UNIFORM,
            _ => {
                stride_of(f, inst, |arg| self[arg].stride()).map_or(Shape::Varying, Shape::Strided)
            }
        }
    }
}

fn merge(a: Shape, b: Shape) -> Shape {
    if a == b { a } else { Shape::Varying }
}

/// The stride of an integer instruction that is linear in its operands, given theirs.
pub fn stride_of(f: &Function, inst: &Inst, stride: impl Fn(Value) -> Option<i64>) -> Option<i64> {
    if !matches!(inst.ty, Ty::Int(2..=64)) {
        return None;
    }
    let args = &inst.args;
    let result = match inst.op {
        Op::Copy | Op::Cast(Cast::Trunc) => stride(args[0])?,
        Op::Bin(Bin::Add) => stride(args[0])?.wrapping_add(stride(args[1])?),
        Op::Bin(Bin::Sub) => stride(args[0])?.wrapping_sub(stride(args[1])?),
        Op::Bin(Bin::Xor) if f.as_signed(args[1]) == Some(-1) => stride(args[0])?.wrapping_neg(),
        Op::Bin(Bin::Mul) => stride(args[0])?.wrapping_mul(f.as_signed(args[1])?),
        Op::Bin(Bin::Shl) => {
            stride(args[0])?
                << f.as_const(args[1])
                    .filter(|&by| by < inst.ty.bits().into())?
        }
        Op::Cast(cast @ (Cast::ZExt | Cast::SExt)) if widens_exactly(f, args[0], cast) => {
            stride(args[0]).filter(|&stride| stride == 1)?
        }
        Op::Select if stride(args[0])? == 0 => {
            stride(args[1]).filter(|&a| Some(a) == stride(args[2]))?
        }
        _ => return None,
    };
    Some(inst.ty.signed(result as u64))
}

/// Whether extending `value` keeps its stride. That holds for the lane number, and for a sum with it
/// that wraps in no active lane. The first lane adds 0, so it does not wrap even when it is idle, and
/// the other lanes can be counted from it.
fn widens_exactly(f: &Function, value: Value, cast: Cast) -> bool {
    let Inst {
        op, args, flags, ..
    } = &f[value];
    let is_lane = |value: Value| matches!(f[value].op, Op::Id(Id::Lane, _));
    let no_wrap = if cast == Cast::SExt {
        flags.no_signed_wrap
    } else {
        flags.no_unsigned_wrap
    };
    is_lane(value) || *op == Op::Bin(Bin::Add) && no_wrap && args.iter().any(|&arg| is_lane(arg))
}
