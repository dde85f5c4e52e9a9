//! Recognises the programs that would take too long to compile for SIMD lanes.
//!
//! An access that differs between lanes needs a ladder of SIMD code, and so takes several times as
//! long to compile as a scalar one. Called functions with thousands of accesses are typical of an
//! interpreter or a path tracer, whose work-items seldom take the same way and so gain little from
//! lanes. One kernel of LuxCore, with 4,500 accesses, compiles four times as fast for a single lane.

use super::Imported;
use crate::backend::ir::{Cfg, Op};

const MOST_ACCESSES_IN_CALLEES: usize = 1500;

/// Whether a kernel that calls `callees` had better run one work-item at a time.
pub fn is_too_large_for_lanes(callees: &[Imported]) -> bool {
    let accesses = |Imported { f, .. }: &Imported| {
        let cfg = Cfg::new(f);
        let surfaces = cfg
            .insts(f)
            .filter_map(|value| Some(f.access(value)?.surface));
        surfaces
            .filter(|&surface| !matches!(f[surface].op, Op::Variable(_)))
            .count()
    };
    callees.iter().map(accesses).sum::<usize>() > MOST_ACCESSES_IN_CALLEES
}
