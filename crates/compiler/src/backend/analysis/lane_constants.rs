//! Finds the integers that depend on the lane number alone, such as `lane & 3`, and computes them.
//!
//! Needs: the number of lanes.
//!
//! An index of this kind gives each lane a fixed place in a window, and a shuffle by one is a fixed
//! permutation.
//!
//! Assumes: nothing. Like the ranges, the numbers are those that emission computes in every lane, so
//! a strided value is counted up from its first lane.

use super::shapes::Shapes;
use crate::backend::ir::*;
use rustc_hash::FxHashMap;

/// The number that each lane holds, read as signed.
pub struct LaneConstants(FxHashMap<Value, Vec<i64>>);

impl LaneConstants {
    pub fn new(f: &Function, cfg: &Cfg, shapes: &Shapes, lanes: u32) -> Self {
        let mut known = Self(FxHashMap::default());
        for value in cfg.insts(f).filter(|&value| !shapes.is_uniform(value)) {
            let in_lane = |lane: usize| match shapes[value].stride() {
                Some(stride) => {
                    let ahead = stride.wrapping_mul(lane as i64);
                    let first = known.compute(f, value, 0)?;
                    Some(f[value].ty.signed(first.wrapping_add(ahead) as u64))
                }
                None => known.compute(f, value, lane),
            };
            if let Some(numbers) = (0..lanes as usize).map(in_lane).collect() {
                known.0.insert(value, numbers);
            }
        }
        known
    }

    /// Returns `None` for a value that is uniform, or depends on more than the lane number.
    pub fn of(&self, value: Value) -> Option<&[i64]> {
        self.0.get(&value).map(Vec::as_slice)
    }

    fn compute(&self, f: &Function, value: Value, lane: usize) -> Option<i64> {
        if matches!(f[value].op, Op::Id(Id::Lane, _)) {
            return Some(lane as i64);
        }
        f.evaluate(value, |arg| match self.of(arg) {
            Some(numbers) => Some(numbers[lane]),
            None => f.as_signed(arg),
        })
    }
}
