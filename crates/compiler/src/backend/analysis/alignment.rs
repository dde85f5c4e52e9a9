//! Finds how many of the lowest bits of a uniform integer are certain to be zero.
//!
//! Needs: the number of lanes.
//!
//! Assumes: the launch has the work-groups that its variant allows, and a batch starts at a multiple
//! of its size. No flag is trusted, since wrapping changes only the high bits.

use crate::backend::grouping::Grouping;
use crate::backend::ir::*;
use rustc_hash::FxHashMap;
use softgen_abi::frame::MAX_LANES;
use softgen_abi::kernel::GroupShape;

/// The most instructions that are followed from a value that has not been noted.
const DEPTH: u32 = 4;

/// Its user notes the values in the order of their definitions, and may add instructions meanwhile.
pub struct Alignment {
    grouping: Grouping,
    lanes: u32,
    noted: FxHashMap<Value, u32>,
}

impl Alignment {
    pub fn new(grouping: Grouping, lanes: u32) -> Self {
        Self {
            grouping,
            lanes,
            noted: FxHashMap::default(),
        }
    }

    /// The number of low bits of `value` that are zero.
    pub fn zeros(&self, f: &Function, value: Value) -> u32 {
        self.search(f, value, DEPTH)
    }

    pub fn note(&mut self, f: &Function, value: Value) {
        self.noted.insert(value, self.zeros(f, value));
    }

    /// Notes a parameter that starts at `start` and only ever gains `step`.
    pub fn note_counter(&mut self, f: &Function, counter: Value, start: Value, step: Value) {
        let zeros = self.zeros(f, start).min(self.zeros(f, step));
        self.noted.insert(counter, zeros);
    }

    fn search(&self, f: &Function, value: Value, depth: u32) -> u32 {
        use Bin::*;
        if let Some(&zeros) = self.noted.get(&value) {
            return zeros;
        }
        let Inst { op, ty, args, .. } = &f[value];
        let of = |position: usize| self.search(f, args[position], depth - 1);
        let shift = || f.as_const(args[1]).filter(|&by| by < ty.bits().into());
        let zeros = match *op {
            Op::Const(bits) => bits.trailing_zeros(),
            Op::Id(id, dim) => self.multiple(id, dim).trailing_zeros(),
            _ if depth == 0 => 0,
            Op::Copy | Op::Cast(Cast::Trunc | Cast::ZExt | Cast::SExt) => of(0),
            Op::Bin(Add | Sub | Or | Xor | SMin | SMax | UMin | UMax) => of(0).min(of(1)),
            Op::Bin(And) => of(0).max(of(1)),
            Op::Bin(Mul) => of(0) + of(1),
            Op::Bin(Shl) => of(0) + shift().unwrap_or(0) as u32,
            Op::Bin(LShr | AShr) => shift().map_or(0, |by| of(0).saturating_sub(by as u32)),
            Op::Select => of(1).min(of(2)),
            _ => 0,
        };
        zeros.min(ty.bits())
    }

    /// Returns a number that divides the id.
    fn multiple(&self, id: Id, dim: u8) -> u32 {
        let is_whole = self.grouping.shape == GroupShape::Any { dim, whole: true };
        match id {
            Id::Cursor if usize::from(dim) == self.grouping.lane_cursor() => self.lanes,
            Id::LocalSize | Id::EnqueuedLocalSize | Id::GlobalSize if is_whole => MAX_LANES as u32,
            _ => 1,
        }
    }
}
