//! Finds integers that have a stride within each *segment* of a batch, though not across the batch.
//!
//! In a work-group that is four wide, `row * width + column` rises by 1 within each four lanes. An
//! access by such an index needs one move for each segment, and not one for each lane.
//!
//! Assumes: nothing. A stride holds in all lanes for the low 32 bits, which is what a gather uses.

use super::lane_constants::LaneConstants;
use super::shapes::Shapes;
use crate::backend::ir::*;

/// The most instructions that are followed from an index.
const DEPTH: u32 = 6;

/// The lanes fall into runs of `length`, a power of two, and within each they are `stride` apart.
#[derive(Clone, Copy)]
pub struct Segments {
    pub length: u32,
    pub stride: i32,
}

impl Segments {
    /// Finds the longest segments in the numbers of two or more lanes.
    pub fn of_numbers(numbers: &[i64]) -> Self {
        let step = |pair: &[i64]| pair[1].wrapping_sub(pair[0]) as i32;
        let stride = step(numbers);
        let pairs = (1_u32..).zip(numbers.windows(2));
        let breaks = pairs.filter(|(_, pair)| step(pair) != stride);
        let all = breaks.fold(numbers.len() as u32, |all, (lane, _)| all | lane);
        let length = 1 << all.trailing_zeros();
        Self { length, stride }
    }
}

pub struct SegmentFinder<'a> {
    pub f: &'a Function,
    pub shapes: &'a Shapes,
    pub constants: &'a LaneConstants,
    pub lanes: u32,
}

impl SegmentFinder<'_> {
    /// Returns the number of neighbouring lanes whose runs always follow each other without a gap.
    pub fn contiguous_lanes(&self, operands: &AccessOperands) -> u32 {
        let has_no_gap = |found: &Segments| {
            i64::from(found.stride).checked_mul(operands.access.scale)
                == Some(operands.bytes().into())
        };
        let found = self.search(operands.index, DEPTH).filter(has_no_gap);
        found.map_or(1, |found| found.length)
    }

    fn search(&self, value: Value, depth: u32) -> Option<Segments> {
        let Inst { op, ty, args, .. } = &self.f[value];
        if !matches!(ty, Ty::Int(32 | 64)) {
            return None;
        }
        if let Some(stride) = self.shapes[value].stride() {
            let (length, stride) = (self.lanes, stride as i32);
            return Some(Segments { length, stride });
        }
        if let Some(numbers) = self.constants.of(value) {
            return Some(Segments::of_numbers(numbers));
        }
        let operand = |position: usize| self.search(args[position], depth.checked_sub(1)?);
        let op = match *op {
            Op::Cast(Cast::SExt | Cast::ZExt | Cast::Trunc) => return operand(0),
            Op::Bin(op) => op,
            _ => return None,
        };
        let (a, b) = (operand(0)?, operand(1)?);
        let constant = self.f.as_const(args[1]);
        let stride = match op {
            Bin::Add => a.stride.wrapping_add(b.stride),
            Bin::Sub => a.stride.wrapping_sub(b.stride),
            Bin::Mul if a.stride == 0 && b.stride == 0 => 0,
            Bin::Mul => a.stride.wrapping_mul(constant? as i32),
            Bin::Shl => a.stride << constant.filter(|&by| by < 32)?,
            _ => return None,
        };
        let length = a.length.min(b.length);
        Some(Segments { length, stride })
    }
}
