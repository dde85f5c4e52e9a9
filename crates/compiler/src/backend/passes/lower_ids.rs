//! Expresses the ids that differ within a work-group through the cursors and the lane number.
//!
//! Leaves: no global, local, linear or sub-group id.
//!
//! ```text
//! get_global_id(0)   =>   group_id * local_size + global_offset + cursor + lane
//! ```
//!
//! A cursor says where in its work-group the running batch starts, so it is uniform. `lane` is then
//! the only id that is not uniform, and the shape analysis need not know how groups are cut.
//!
//! Assumes: the driver has made sure that no work-item's id wraps, and that with `small_ids` none
//! reaches 2^31. The sums get no-wrap flags on that ground. The ids of idle lanes count on past the
//! end of the group, and may wrap.

use crate::Result;
use crate::backend::grouping::Grouping;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};

pub fn run(unit: &mut Unit) -> Result<()> {
    let grouping = unit.grouping;
    let cfg = unit.cfg();
    let f = unit.edit(Change::Instructions);
    for &block in &cfg.order {
        f.rewrite(block, |b, value| {
            let Op::Id(id, dim) = b.f[value].op else {
                return None;
            };
            let ty = b.ty(value);
            let mut ids = Ids { b, grouping };
            Some(match id {
                Id::Global => ids.global(dim.into(), ty),
                Id::Local => ids.local(dim.into()),
                Id::LocalLinear => ids.linear(),
                Id::SubGroup => {
                    let first = ids.first_linear();
                    b.bin_const(
                        Bin::UDiv,
                        first,
                        grouping.required_lanes.unwrap_or(1).into(),
                    )
                }
                _ => return None,
            })
        });
    }
    Ok(())
}

/// Appends to `block` the mask of the lanes that are work-items. The last batch of a row or of a
/// work-group may have others.
pub fn work_item_mask(f: &mut Function, block: Block, grouping: Grouping, lanes: u32) -> Value {
    if grouping.fills(lanes) {
        return f.boolean(true);
    }
    let mut ids = Ids {
        b: &mut f.at(block),
        grouping,
    };
    let cursor = ids.cursor(grouping.lane_cursor());
    let position = ids.plus_lane(cursor);
    let extent = if grouping.linear {
        ids.volume(3)
    } else {
        ids.size(grouping.lane_cursor())
    };
    ids.b.compare(IntCmp::Slt, position, extent)
}

/// Appends the computations of ids to a block.
struct Ids<'b, 'f> {
    b: &'b mut Builder<'f>,
    grouping: Grouping,
}

impl Ids<'_, '_> {
    fn id(&mut self, id: Id, dim: usize, ty: Ty) -> Value {
        self.b.op(Op::Id(id, dim as u8), ty, &[])
    }

    /// The local size as a constant if the variant fixes it, and otherwise `id`.
    fn fixed_or(&mut self, id: Id, dim: usize) -> Value {
        match self.grouping.local_size() {
            Some(size) => self.b.f.constant(I32, size[dim].into()),
            None => self.id(id, dim, I32),
        }
    }

    fn size(&mut self, dim: usize) -> Value {
        self.fixed_or(Id::LocalSize, dim)
    }

    /// The product of the local sizes below dimension `dims`.
    fn volume(&mut self, dims: usize) -> Value {
        (0..dims).fold(self.b.f.constant(I32, 1), |product, dim| {
            let size = self.size(dim);
            self.b.bin(Bin::Mul, product, size)
        })
    }

    fn cursor(&mut self, cursor: usize) -> Value {
        match self.grouping.extent(cursor) {
            Some(1) => self.b.f.constant(I32, 0),
            _ => self.id(Id::Cursor, cursor, I32),
        }
    }

    fn plus_lane(&mut self, first: Value) -> Value {
        let lane = self.id(Id::Lane, 0, I32);
        let lane = self.b.resize(lane, self.b.ty(first), false);
        let no_signed_wrap = self.grouping.small_ids;
        self.b.bin_with(
            Bin::Add,
            first,
            lane,
            Flags {
                no_signed_wrap,
                ..Flags::NO_WRAP
            },
        )
    }

    /// Adds the local id in dimension `dim` to `start`.
    fn plus_local(&mut self, start: Value, dim: usize) -> Value {
        let local = if self.grouping.linear {
            self.unravel(dim)
        } else {
            self.cursor(dim)
        };
        let local = self.b.resize(local, self.b.ty(start), false);
        let sum = self.b.bin(Bin::Add, start, local);
        if !self.grouping.linear && dim == self.grouping.lane_cursor() {
            self.plus_lane(sum)
        } else {
            sum
        }
    }

    /// Computes the local id in dimension `dim` from the linear one.
    fn unravel(&mut self, dim: usize) -> Value {
        let below = self.volume(dim);
        let size = self.size(dim);
        let lanes = self.grouping.required_lanes.map(u64::from);
        let is_uniform = self
            .b
            .f
            .as_const(below)
            .zip(lanes)
            .is_some_and(|(below, lanes)| below % lanes == 0);
        let linear = if is_uniform {
            self.first_linear()
        } else {
            self.linear()
        };
        let quotient = self.b.bin(Bin::UDiv, linear, below);
        self.b.bin(Bin::URem, quotient, size)
    }

    fn local(&mut self, dim: usize) -> Value {
        let zero = self.b.f.constant(I32, 0);
        self.plus_local(zero, dim)
    }

    fn global(&mut self, dim: usize, ty: Ty) -> Value {
        let group = self.id(Id::Group, dim, ty);
        let size = self.fixed_or(Id::EnqueuedLocalSize, dim);
        let size = self.b.resize(size, ty, false);
        let before = self.b.bin(Bin::Mul, group, size);
        let offset = match self.grouping.has_offset {
            true => self.id(Id::GlobalOffset, dim, ty),
            false => self.b.f.constant(ty, 0),
        };
        let start = self.b.bin(Bin::Add, before, offset);
        self.plus_local(start, dim)
    }

    /// The linear id of the first lane.
    fn first_linear(&mut self) -> Value {
        (0..3).fold(self.b.f.constant(I32, 0), |sum, dim| {
            let cursor = self.cursor(dim);
            let below = self.volume(dim);
            let before = self.b.bin(Bin::Mul, cursor, below);
            self.b.bin(Bin::Add, sum, before)
        })
    }

    fn linear(&mut self) -> Value {
        let first = self.first_linear();
        let lane = self.id(Id::Lane, 0, I32);
        let step = self.volume(self.grouping.lane_cursor());
        let ahead = self.b.bin(Bin::Mul, lane, step);
        self.b.bin_with(Bin::Add, first, ahead, Flags::NO_WRAP)
    }
}
