//! Splits arithmetic on ids into a uniform part and a constant for each lane.
//!
//! Needs: closed loops; split addresses; the number of lanes.
//! Leaves: the same, with the addresses split and merged again if anything has changed.
//!
//! A batch starts at a multiple of its size, so its cursor and the lane number have no bit in common.
//! Shifts, masks and many divisions can then be applied to each by itself. With 16 lanes:
//!
//! ```text
//! (cursor + lane) / 16   =>   cursor / 16               uniform
//! (cursor + lane) % 32   =>   cursor % 32 + lane        strided
//! (cursor + lane) % 4    =>   lane % 4                  a constant in each lane
//! cursor + lane < 64     =>   cursor < 64               uniform, so its branch needs no mask
//! ```
//!
//! A loop counter that starts at such a sum, and advances by whole batches, is split too. An operation
//! across lanes whose operand turns out to be uniform is dropped.
//!
//! Assumes: each rule is an identity of wrapping integers, given the alignment of the uniform part.
//! A signed division counts as unsigned where the range analysis finds its dividend not negative.
//!
//! Measured gain: 1.8 times on `bitonic`, about 1.2 on `reduce` and `scan`, and 1.1 on CLBlast's
//! `sgemm` and on OpenVINO's residual net.

mod parts;

use super::{close_loops, merge_accesses, simplify, split_addresses};
use crate::Result;
use crate::backend::analysis::alignment::Alignment;
use crate::backend::analysis::ranges::{Range, Ranges};
use crate::backend::analysis::shapes::{Shape, Shapes};
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use parts::Parts;
use rustc_hash::{FxHashMap, FxHashSet};

/// A branch that has become uniform may make parameters uniform, which the next sweep can use.
const MOST_SWEEPS: usize = 3;

/// Returns whether anything has changed.
pub fn run(unit: &mut Unit) -> Result<bool> {
    let mut sweeps = 0;
    while unit.lanes() > 1 && sweeps < MOST_SWEEPS && sweep(unit) {
        simplify::run(unit)?;
        close_loops::run(unit)?;
        sweeps += 1;
    }
    if sweeps > 0 {
        split_addresses::run(unit)?;
        simplify::run(unit)?;
        merge_accesses::run(unit)?;
        simplify::run(unit)?;
        close_loops::run(unit)?;
    }
    Ok(sweeps > 0)
}

/// Visits every instruction once, and tells whether that has gained anything.
fn sweep(unit: &mut Unit) -> bool {
    let cfg = unit.cfg();
    let (shapes, ranges) = (unit.shapes(), unit.ranges());
    // The parts are computed before it is known whether they help, so this works on a copy.
    let mut f = unit.function().clone();
    let mut pass = Splitter {
        shapes: &shapes,
        ranges: &ranges,
        alignment: Alignment::new(unit.grouping, unit.lanes()),
        lanes: unit.lanes() as usize,
        parts: FxHashMap::default(),
        now_uniform: FxHashSet::default(),
        has_gained: false,
    };
    for &block in &cfg.order {
        if let Some(of) = cfg.loop_at(block)
            && let Some(entry) = cfg.entry_edge(of)
        {
            (0..f[block].params.len())
                .for_each(|index| pass.visit_counter(&mut f, of, entry, index));
        }
        f.rewrite(block, |b, value| pass.visit(b, value));
    }
    if pass.has_gained {
        *unit.edit(Change::Instructions) = f;
    }
    pass.has_gained
}

struct Splitter<'a> {
    /// These two describe the function as it was before the sweep.
    shapes: &'a Shapes,
    ranges: &'a Ranges,
    alignment: Alignment,
    lanes: usize,
    parts: FxHashMap<Value, Parts>,
    now_uniform: FxHashSet<Value>,
    has_gained: bool,
}

impl Splitter<'_> {
    fn is_uniform(&self, value: Value) -> bool {
        self.shapes.is_uniform(value) || self.now_uniform.contains(&value)
    }

    fn parts_of(&self, f: &mut Function, value: Value) -> Option<Parts> {
        if let Some(parts) = self.parts.get(&value) {
            return Some(parts.clone());
        }
        let (uniform, offset) = match f.as_signed(value) {
            Some(constant) => (f.constant(f[value].ty, 0), constant),
            None if self.is_uniform(value) && !f.is_undef(value) => (value, 0),
            None => return None,
        };
        let offsets = vec![offset; self.lanes];
        Some(Parts { uniform, offsets })
    }

    /// If the header's parameter at `index` is a counter, notes its alignment or splits it.
    fn visit_counter(&mut self, f: &mut Function, of: Loop, entry: EdgeRef, index: usize) {
        let counter = f[of.header].params[index];
        let back = of.back_edge(f);
        let (start, next) = (f[entry].args[index], &f[f[back].args[index]]);
        let step = match (next.op, &next.args[..]) {
            (Op::Bin(Bin::Add), &[a, step] | &[step, a]) if a == counter => step,
            _ => return,
        };
        if self.is_uniform(counter) {
            return self.alignment.note_counter(f, counter, start, step);
        }
        let Some(first) = self.parts.get(&start).filter(|_| self.is_uniform(step)) else {
            return;
        };
        let ty = f[counter].ty;
        let parts = Parts {
            uniform: f.add_value(Inst::new(Op::Param, ty, &[])),
            offsets: first.offsets.clone(),
        };
        self.alignment
            .note_counter(f, parts.uniform, first.uniform, step);
        if parts.own_bits(f, &self.alignment).is_none() {
            return;
        }
        // The sum goes before the header's instructions, and is visited with them.
        let mut b = f.at(of.header);
        let length = b.f[of.header].insts.len();
        let Some(sum) = parts.join(&mut b, &self.alignment) else {
            return;
        };
        let location = b.location;
        f[counter] = Inst::new(Op::Copy, ty, &[sum]);
        f.set_location(counter, location);
        f[of.header].insts.push(counter);
        f[of.header].insts.rotate_left(length);
        f[of.header].params[index] = parts.uniform;
        f[entry].args[index] = first.uniform;
        f[back].args[index] = f.at(of.latch).bin(Bin::Add, parts.uniform, step);
        self.parts.insert(counter, parts);
        self.has_gained = true;
    }

    /// Returns a better form of `value`, if there is one.
    fn visit(&mut self, b: &mut Builder, value: Value) -> Option<Value> {
        let Inst { op, args, .. } = b.f[value].clone();
        if op.is_pure() && !args.is_empty() && op != Op::Vary {
            if args.iter().all(|&arg| self.is_uniform(arg)) {
                self.now_uniform.insert(value);
            }
        } else if matches!(op, Op::First | Op::Shuffle) && self.is_uniform(args[1]) {
            return Some(self.replace_with_uniform(b.f, value, args[1]));
        } else if op.access().is_some() {
            self.split_index(b, value);
        }
        if self.is_uniform(value) {
            self.alignment.note(b.f, value);
            return None;
        }
        if let Some(result) = self.compare(b, value) {
            return Some(self.replace_with_uniform(b.f, value, result));
        }
        let (parts, is_worth_joining) = self.split(b, value)?;
        let joined = is_worth_joining.then(|| parts.join(b, &self.alignment));
        let joined = joined.flatten();
        self.has_gained |= joined.is_some();
        match joined {
            Some(joined) if parts.offsets.iter().all(|&each| each == parts.offsets[0]) => {
                self.replace_with_uniform(b.f, value, joined);
            }
            _ => drop(self.parts.insert(value, parts)),
        }
        joined
    }

    fn replace_with_uniform(&mut self, f: &Function, value: Value, uniform: Value) -> Value {
        self.has_gained = true;
        self.now_uniform.insert(value);
        self.alignment.note(f, uniform);
        uniform
    }

    /// Returns the parts of `value`, and whether their sum has a better shape than its instruction.
    fn split(&mut self, b: &mut Builder, value: Value) -> Option<(Parts, bool)> {
        use Bin::*;
        let Inst { op, ty, args, .. } = b.f[value].clone();
        if !matches!(ty, Ty::Int(..=64)) {
            return None;
        }
        if let Some(offsets) = self.constant_offsets(b.f, value) {
            let uniform = b.f.constant(ty, 0);
            let parts = Parts { uniform, offsets };
            let is_same = parts.offsets.iter().all(|&each| each == parts.offsets[0]);
            let is_better = self.shapes[value] == Shape::Varying
                && (is_same || parts.is_strided() && ty != BOOL);
            return Some((parts, is_better));
        }
        if ty == BOOL || !args.iter().any(|arg| self.parts.contains_key(arg)) {
            return None;
        }
        let first = self
            .parts_of(b.f, args[0])
            .filter(|_| b.ty(args[0]) != BOOL)?;
        let own_bits = first.own_bits(b.f, &self.alignment);
        let constant = args.get(1).and_then(|&arg| b.f.as_const(arg));
        let linear = match op {
            Op::Bin(op @ (Add | Sub)) => {
                let second = self.parts_of(b.f, args[1])?;
                first.sum(b, &self.alignment, op, &second)
            }
            Op::Bin(Mul) => first.times(b, constant?),
            Op::Bin(Shl) => first.times(b, 1 << constant.filter(|&by| by < ty.bits().into())?),
            Op::Cast(cast @ Cast::Trunc) => first.cast(b, cast, ty),
            Op::Cast(cast @ (Cast::ZExt | Cast::SExt)) if own_bits.is_some() => {
                first.cast(b, cast, ty)
            }
            Op::Bin(op) => {
                let op = self.as_unsigned(b.f, op, &args);
                let mut parts = first.apply(b, op, constant?, own_bits?)?;
                if op == And && self.has_only_bits(args[0], constant? | own_bits?) {
                    parts.uniform = first.uniform;
                }
                self.alignment.note(b.f, parts.uniform);
                return Some((parts, self.shapes[value] == Shape::Varying));
            }
            _ => return None,
        };
        self.alignment.note(b.f, linear.uniform);
        Some((linear, false))
    }

    /// Computes `value` in each lane, if it depends on the lane number alone.
    fn constant_offsets(&self, f: &Function, value: Value) -> Option<Vec<i64>> {
        let in_lane = |lane: usize| match f[value].op {
            Op::Id(Id::Lane, _) => Some(lane as i64),
            _ => f.evaluate(value, |arg| match self.parts.get(&arg) {
                Some(parts) => parts.is_constant(f).then(|| parts.offsets[lane]),
                None => f.as_signed(arg),
            }),
        };
        (0..self.lanes).map(in_lane).collect()
    }

    /// Whether no bit outside `bits` is ever set in `value`.
    fn has_only_bits(&self, value: Value, bits: u64) -> bool {
        self.ranges[value].within(Range::new(0, (1 << bits.trailing_ones()) - 1))
    }

    fn as_unsigned(&self, f: &Function, op: Bin, args: &[Value]) -> Bin {
        let is_positive = || self.ranges[args[0]].low >= 0 && f.as_signed(args[1]) > Some(0);
        match op {
            Bin::SDiv if is_positive() => Bin::UDiv,
            Bin::SRem if is_positive() => Bin::URem,
            _ => op,
        }
    }

    /// Returns a uniform condition that equals the comparison `value`, if all lanes lie on one side of
    /// its bound.
    fn compare(&self, b: &mut Builder, value: Value) -> Option<Value> {
        use IntCmp::*;
        let (Op::IntCmp(order), &[left, right]) = (b.f[value].op, &b.f[value].args[..]) else {
            return None;
        };
        // `x < bound` and `x >= bound` change just before the bound, and the other two just after it.
        let (sum, bound, changes_before) = match (order, self.is_uniform(right)) {
            (Eq | Ne, _) => return None,
            (_, true) => (left, right, matches!(order, Ult | Slt | Uge | Sge)),
            (_, false) => (right, left, matches!(order, Ugt | Sgt | Ule | Sle)),
        };
        let parts = self.parts.get(&sum).filter(|_| self.is_uniform(bound))?;
        let own = parts.own_bits(b.f, &self.alignment)?;
        let is_between_batches = match changes_before {
            true => self.alignment.zeros(b.f, bound) >= own.count_ones(),
            false => b.f.as_const(bound)? & own == own,
        };
        let operands = [left, right].map(|each| if each == sum { parts.uniform } else { each });
        is_between_batches.then(|| b.compare(order, operands[0], operands[1]))
    }

    /// Gives an access whose index counts as varying an index that `split_addresses` can take apart.
    fn split_index(&mut self, b: &mut Builder, access: Value) -> Option<()> {
        let AccessOperands { base, index, .. } = b.f.access(access)?;
        let parts = self.parts.get(&index)?;
        let is_done = parts.is_constant(b.f) && parts.offsets[0] == 0 && !parts.is_strided();
        let never_wraps =
            b.ty(index) == b.ty(base) || parts.own_bits(b.f, &self.alignment).is_some();
        if self.shapes[index] != Shape::Varying || is_done || !never_wraps {
            return None;
        }
        let joined = parts.join(b, &self.alignment)?;
        b.f.set_address(access, base, joined);
        self.has_gained = true;
        Some(())
    }
}
