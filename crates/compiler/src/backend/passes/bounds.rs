//! Marks the accesses that cannot leave their surface.
//!
//! Needs: linearised control flow; split addresses.
//!
//! Only variables have sizes that are known here, but they are where checks would cost most: the
//! tiles in local memory that inner loops read.

use crate::backend::analysis::ranges::{Range, Ranges};
use crate::backend::grouping::Grouping;
use crate::backend::ir::*;

pub fn ranges(f: &Function, cfg: &Cfg, grouping: Grouping, lanes: u32) -> Ranges {
    Ranges::new(f, cfg, |id, dim| {
        let step = if usize::from(dim) == grouping.lane_cursor() {
            lanes
        } else {
            1
        };
        match id {
            Id::Lane => Some(Range::new(0, (lanes - 1).into())),
            Id::Cursor => grouping
                .extent(dim.into())
                .map(|extent| Range::new(0, ((extent - 1) / step * step).into())),
            _ => None,
        }
    })
}

/// `size_of` gives the size of a surface, if that is a constant.
pub fn prove_bounds(
    f: &mut Function,
    cfg: &Cfg,
    ranges: &Ranges,
    size_of: impl Fn(u32) -> Option<u64>,
) {
    for value in cfg.insts(f).collect::<Vec<_>>() {
        let Some(access) = f[value].op.access() else {
            continue;
        };
        let [surface, base, index] =
            [operand::SURFACE, operand::BASE, operand::INDEX].map(|at| f[value].args[at]);
        let Some(size) = f
            .as_const(surface)
            .and_then(|surface| size_of(surface as u32))
        else {
            continue;
        };

        let is_zero_extended = f[index].ty != f[base].ty && !access.signed_index;
        let index = if is_zero_extended {
            ranges[index].unsigned(f[index].ty)
        } else {
            ranges[index]
        };
        let offset = index
            .times(Range::exactly(access.scale.into()))
            .plus(ranges[base])
            .plus(Range::exactly(access.displacement.into()));
        let length = u32::from(access.count) * f.element_type(value).bytes();
        if let Some(access) = f[value].op.access_mut() {
            access.proven |= offset.within(Range::new(0, i128::from(size) - i128::from(length)));
        }
    }
}
