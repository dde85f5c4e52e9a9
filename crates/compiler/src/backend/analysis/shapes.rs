//! Finds how each value differs between the lanes of a vector.
//!
//! Needs: loops with a single exit, closed; ids lowered to `lane` and uniform values.
//!
//! A value varies because an operand does, because lanes reach its block by different edges, or
//! because they leave its loop in different iterations. The last two depend on which branches vary,
//! so all three are found together, starting from the guess that nothing does.
//!
//! Blocks where lanes meet are found by playing through what `linearise` will do: a block is a
//! meeting point if an edge reaches it while lanes may already be waiting for it.

use crate::backend::ir::*;
use std::collections::BTreeSet;
use std::ops::Index;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Lane `l` holds `first + l * stride`, wrapping at the value's width.
    Strided(i64),
    Varying,
}

pub const UNIFORM: Shape = Shape::Strided(0);

impl Shape {
    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Strided(stride) => Some(stride),
            Self::Varying => None,
        }
    }
}

/// `None` stands for a value that is undefined or not yet reached.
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
        let homes = cfg.homes(f);
        while shapes.sweep(f, cfg, &homes) {}
        shapes
    }

    /// A single lane cannot differ from itself, so every value is a scalar and every branch is kept.
    pub fn for_lanes(f: &Function, cfg: &Cfg, lanes: u32) -> Self {
        if lanes == 1 {
            Self(Vec::new())
        } else {
            Self::new(f, cfg)
        }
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

    fn sweep(&mut self, f: &Function, cfg: &Cfg, homes: &[Option<Block>]) -> bool {
        let mut changed = false;
        let mut waiting = vec![BTreeSet::new(); cfg.order.len()];
        let mut meets = vec![false; cfg.order.len()];
        // For each loop that we are in, the blocks that were waited for outside it.
        let mut outer = Vec::new();

        for (at, &block) in cfg.order.iter().enumerate() {
            for (index, &param) in f[block].params.iter().enumerate() {
                let shape = self.of_param(f, cfg, homes, block, index, meets[at]);
                changed |= self.raise(param, shape);
            }
            for &value in &f[block].insts {
                changed |= self.raise(value, Some(self.of_inst(f, &f[value])));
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
                    meets[target] |= !pending.insert(target);
                }
                if let Some(next) = pending.pop_first() {
                    waiting[next].append(&mut pending);
                }
            }
        }
        changed
    }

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
        homes: &[Option<Block>],
        block: Block,
        index: usize,
        meets: bool,
    ) -> Option<Shape> {
        let defined = || {
            cfg.incoming(f, block, index)
                .filter(|&arg| !f.is_undef(arg))
        };
        if meets && defined().count() > 1 {
            return Some(Shape::Varying);
        }
        if let [(latch, edge)] = *cfg.preds(block)
            && self.diverges(f, latch)
            && let header = f[latch].exit.edges()[1 - edge].to
            && cfg.is_back_edge(latch, header)
            && defined()
                .filter_map(|arg| homes[arg.index()])
                .any(|home| cfg.contains(Loop { header, latch }, home))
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

    fn of_inst(&self, f: &Function, inst: &Inst) -> Shape {
        let uniform = |args: &[Value]| args.iter().all(|&arg| self.is_uniform(arg));
        let uniform_if = |holds: bool| if holds { UNIFORM } else { Shape::Varying };
        match inst.op {
            Op::Id(Id::Lane, _) => Shape::Strided(1),
            Op::Any | Op::Ballot | Op::First | Op::Reduce(_) => UNIFORM,
            Op::Shuffle => {
                uniform_if(self.is_uniform(inst.args[1]) || self.is_uniform(inst.args[2]))
            }
            Op::Load(_) | Op::Atomic(Atomic::Load, _) => {
                uniform_if(uniform(&inst.args[operand::SURFACE..]))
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

/// The lane number, or a sum with it that does not wrap in any active lane. The first lane adds 0,
/// so it does not wrap even when it is idle, and the others can be counted from it.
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
