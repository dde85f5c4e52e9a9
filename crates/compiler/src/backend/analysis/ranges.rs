//! Finds a lower and an upper bound for each integer, read as a signed number.
//!
//! Needs: linearised control flow, in which every lane runs every instruction that any lane does.
//!
//! Bounds checks are dropped on the strength of these ranges. They therefore describe what emission
//! computes, in every lane and for any kernel, valid or not. No flag is trusted: a range that leaves
//! its type becomes the whole type. `undef` is 0, which is right because no pass that chooses another
//! value for it comes later.
//!
//! Emission counts the lanes of a strided value up from its first lane. In two places that gives other
//! numbers than the instruction would, and the ranges follow emission:
//!
//! - A strided parameter that is passed `undef` holds `lane * stride`.
//! - A strided extension goes on counting in the lanes in which its operand has wrapped.

use super::lane_constants::LaneConstants;
use super::shapes::Shapes;
use crate::backend::grouping::Grouping;
use crate::backend::ir::*;
use std::ops::Index;

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub fn exactly(value: i128) -> Self {
        Self::new(value, value)
    }

    /// Every value of the type.
    pub fn all(ty: Ty) -> Self {
        let half = 1 << (ty.bits().clamp(1, 64) - 1);
        Self::new(-half, half - 1)
    }

    pub fn within(self, outer: Self) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.low + other.low, self.high + other.high)
    }

    pub fn times(self, other: Self) -> Self {
        let corners = [
            self.low * other.low,
            self.low * other.high,
            self.high * other.low,
            self.high * other.high,
        ];
        corners
            .into_iter()
            .map(Self::exactly)
            .fold(Self::exactly(corners[0]), Self::union)
    }

    fn non_negative(self) -> Option<Self> {
        (self.low >= 0).then_some(self)
    }

    /// The same values of type `ty`, read as unsigned.
    pub fn unsigned(self, ty: Ty) -> Self {
        self.non_negative()
            .unwrap_or(Self::new(0, ty.wrap(u64::MAX).into()))
    }
}

pub struct Ranges(Vec<Range>);

impl Index<Value> for Ranges {
    type Output = Range;

    fn index(&self, value: Value) -> &Range {
        &self.0[value.index()]
    }
}

impl Ranges {
    pub fn new(
        f: &Function,
        cfg: &Cfg,
        shapes: &Shapes,
        constants: &LaneConstants,
        grouping: Grouping,
        lanes: u32,
    ) -> Self {
        let initial = |value: Value| match f[value].op {
            Op::Const(bits) => Range::exactly(f[value].ty.signed(bits).into()),
            Op::Undef => Range::exactly(0),
            _ => Range::all(f[value].ty),
        };
        // How far the lanes of a strided value are from its first.
        let spread = |value: Value| {
            let stride = Range::exactly(shapes[value].stride().unwrap_or(0).into());
            stride.times(Range::new(0, (lanes - 1).into()))
        };
        let mut ranges = Self(f.values().map(initial).collect());
        for &block in &cfg.order {
            for (index, &param) in f[block].params.iter().enumerate() {
                let arriving = |arg: Value| match shapes[arg] == shapes[param] {
                    true => ranges[arg],
                    false => ranges[arg].plus(spread(param)),
                };
                let incoming = cfg.incoming(f, block, index);
                let range = match cfg.loop_at(block) {
                    Some(of) => {
                        let next = f[of.back_edge(f)].args[index];
                        let entering = incoming.filter(|&arg| arg != next);
                        let first = entering.map(arriving).reduce(Range::union);
                        first.and_then(|first| ranges.of_counter(f, of, index, first))
                    }
                    None => incoming.map(arriving).reduce(Range::union),
                };
                ranges.narrow(f, param, range);
            }
            for &value in &f[block].insts {
                let range = match f[value].op {
                    _ if let Some(numbers) = constants.of(value) => {
                        let each = numbers.iter().map(|&number| Range::exactly(number.into()));
                        each.reduce(Range::union)
                    }
                    Op::Id(id, dim) => of_id(id, dim.into(), grouping, lanes),
                    _ if ranges.may_extend_a_wrap(f, &f[value]) => ranges
                        .of_inst(f, &f[value])
                        .map(|range| range.plus(spread(value))),
                    _ => ranges.of_inst(f, &f[value]),
                };
                ranges.narrow(f, value, range);
            }
        }
        ranges
    }

    /// Whether every value of `f` has a range.
    pub fn covers(&self, f: &Function) -> bool {
        self.0.len() == f.value_count()
    }

    /// Records `range` for `value`, unless the range leaves the value's type.
    fn narrow(&mut self, f: &Function, value: Value, range: Option<Range>) {
        if let (Some(range), Ty::Int(..=64)) = (range, f[value].ty)
            && range.within(self[value])
        {
            self.0[value.index()] = range;
        }
    }

    /// Whether `inst` extends a value that may wrap as it counts up from lane to lane.
    fn may_extend_a_wrap(&self, f: &Function, inst: &Inst) -> bool {
        match (inst.op, &inst.args[..]) {
            (Op::Cast(Cast::SExt), &[from]) => self[from].high == Range::all(f[from].ty).high,
            (Op::Cast(Cast::ZExt), &[from]) => self[from].low < 0,
            _ => false,
        }
    }

    fn of_inst(&self, f: &Function, inst: &Inst) -> Option<Range> {
        use Bin::*;
        if inst
            .args
            .iter()
            .any(|&arg| !matches!(f[arg].ty, Ty::Int(..=64)))
        {
            return None;
        }
        let a = self[*inst.args.first()?];
        let op = match inst.op {
            Op::Cast(Cast::SExt | Cast::Trunc) => return Some(a),
            Op::Cast(Cast::ZExt) => return Some(a.unsigned(f[inst.args[0]].ty)),
            Op::Select => return Some(self[inst.args[1]].union(self[inst.args[2]])),
            Op::Bin(op) => op,
            _ => return None,
        };
        let b = self[inst.args[1]];
        let shifts = || {
            b.within(Range::new(0, i128::from(inst.ty.bits()) - 1))
                .then_some(b)
        };
        let up_to = |range: Range| Range::new(0, range.high);
        match op {
            Add => Some(a.plus(b)),
            Sub => Some(a.plus(Range::new(-b.high, -b.low))),
            Mul => Some(a.times(b)),
            Shl => shifts().map(|by| a.times(Range::new(1 << by.low, 1 << by.high))),
            LShr => shifts().map(|by| Range::new(0, a.unsigned(inst.ty).high >> by.low)),
            AShr => a
                .non_negative()
                .and(shifts())
                .map(|by| Range::new(0, a.high >> by.low)),
            // Clearing the lowest bits rounds down.
            And if a.low >= 0 && b.low == b.high && b.low < 0 && (-b.low).count_ones() == 1 => {
                Some(Range::new(a.low & b.low, a.high & b.low))
            }
            And | UMin => [a, b]
                .into_iter()
                .filter_map(Range::non_negative)
                .min_by_key(|range| range.high)
                .map(up_to),
            Or | Xor => {
                let highest = a.union(b).non_negative()?.high as u128;
                Some(Range::new(0, (highest + 1).next_power_of_two() as i128 - 1))
            }
            UDiv | SDiv if b.low > 0 => a
                .non_negative()
                .map(|a| Range::new(a.low / b.high, a.high / b.low)),
            URem if b.low > 0 => Some(Range::new(0, b.high - 1)),
            SRem if b.low > 0 => a.non_negative().map(|_| Range::new(0, b.high - 1)),
            SMin => Some(Range::new(a.low.min(b.low), a.high.min(b.high))),
            SMax => Some(Range::new(a.low.max(b.low), a.high.max(b.high))),
            _ => None,
        }
    }

    /// The range of a header's parameter that shrinks towards zero, or grows until the latch stops it.
    /// `first` is its range in the first iteration.
    fn of_counter(&self, f: &Function, of: Loop, index: usize, first: Range) -> Option<Range> {
        let counter = f[of.header].params[index];
        let back = of.back_edge(f);
        let next = f[back].args[index];
        let first = first.non_negative()?;
        let (Op::Bin(op), &[from, by]) = (f[next].op, f[next].args.as_slice()) else {
            return None;
        };
        let step = i128::from(
            f.as_signed(by)
                .filter(|&step| from == counter && step > 0)?,
        );
        let grow = |value: i128| match op {
            Bin::Add => Some(value + step),
            Bin::Shl if step < 8 => Some(value << step),
            _ => None,
        };
        if matches!(op, Bin::LShr | Bin::AShr | Bin::SDiv | Bin::UDiv) {
            return Some(Range::new(0, first.high));
        }

        let test = &f[f[of.latch].exit.condition()?];
        let Op::IntCmp(compare) = test.op else {
            return None;
        };
        let bound = self[test.args[1]].non_negative()?;
        let repeats_if_true = back.index == 0;
        let last_passed = match (compare, repeats_if_true) {
            (IntCmp::Slt | IntCmp::Ult, true) | (IntCmp::Sge | IntCmp::Uge, false) => {
                bound.high - 1
            }
            (IntCmp::Sle | IntCmp::Ule, true) | (IntCmp::Sgt | IntCmp::Ugt, false) => bound.high,
            (IntCmp::Ne, true) | (IntCmp::Eq, false)
                if (op, step) == (Bin::Add, 1)
                    && bound.low == bound.high
                    && first.high < bound.low =>
            {
                bound.high - 1
            }
            _ => return None,
        };
        let last = match test.args[0] {
            tested if tested == next => last_passed,
            tested if tested == counter => grow(last_passed)?,
            _ => return None,
        };
        // A counter that has one start and a fixed step takes only some of those values.
        let is_regular = op == Bin::Add && first.low == first.high && last > first.low;
        let skipped = if is_regular {
            (last - first.low) % step
        } else {
            0
        };
        let high = (last - skipped).max(first.high);
        (grow(high)? <= Range::all(f[counter].ty).high).then_some(Range::new(first.low, high))
    }
}

/// The range of the lane number or of a cursor. Other ids have no bound that is known here.
fn of_id(id: Id, dim: usize, grouping: Grouping, lanes: u32) -> Option<Range> {
    let step = if dim == grouping.lane_cursor() {
        lanes
    } else {
        1
    };
    let last = match id {
        Id::Lane => lanes - 1,
        Id::Cursor => (grouping.extent(dim)? - 1) / step * step,
        _ => return None,
    };
    Some(Range::new(0, last.into()))
}
