//! Marks the accesses that cannot leave their surface, so that emission does not check them.
//!
//! Needs: linearised control flow; split addresses.
//!
//! Only variables and by-value arguments have sizes that are known here. But they include the tiles
//! in local memory that inner loops read, which is where checks would cost most.
//!
//! Assumes: the ranges hold in every lane of any kernel. A proven access loses its mask as well as
//! its test, so an idle lane reads too. The offset is bounded as an exact integer, which also
//! proves that it does not wrap. No later pass may change an access's operands.
//!
//! Measured gain: 1.29 times on `transpose`, 1.19 on `histogram` and 1.16 on `sgemm`. It loses 19%
//! on `seismic`, and the mean over the eight benchmarks that it changes is 1.04.

use crate::Result;
use crate::backend::analysis::ranges::{Range, Ranges};
use crate::backend::ir::*;
use crate::backend::surfaces::Surfaces;
use crate::backend::unit::{Change, Unit};

pub fn run(unit: &mut Unit) -> Result<()> {
    let ranges = unit.ranges();
    let f = unit.function();
    let is_proven = |&value: &Value| stays_inside(f, &ranges, unit.surfaces, value) == Some(true);
    let proven: Vec<Value> = unit.cfg().insts(f).filter(is_proven).collect();
    let f = unit.edit(Change::Attributes);
    for value in proven {
        f.attributes_mut(value).proven = true;
    }
    Ok(())
}

/// Returns `None` unless `value` is an access to a surface of constant size.
fn stays_inside(f: &Function, ranges: &Ranges, surfaces: &Surfaces, value: Value) -> Option<bool> {
    let operands = f.access(value)?;
    let AccessOperands {
        access,
        base,
        index,
        ..
    } = operands;
    let size = surfaces.constant_size(f.known_surface(value)?)?;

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
    let last_start = i128::from(size) - i128::from(operands.bytes());
    Some(offset.within(Range::new(0, last_start)))
}
