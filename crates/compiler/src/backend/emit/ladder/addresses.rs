//! The operands of one access, and the offsets and host addresses that follow from them.
//!
//! Lane `l` is at the offset `start + scale * index[l]`. The sum wraps at the device's pointer
//! width, and a narrower index is extended to that first. Most surfaces are smaller than 4 GiB, so once
//! an offset is known to be inside, its low 32 bits are enough. Of a larger one, a gather or a scatter
//! takes the part around its first lane.
//!
//! A flat pointer nearly always points into the same allocation as it did last time. Each access that
//! may have one therefore owns a cache in the frame, which the driver's rung fills, and its other
//! rungs treat the cached allocation as their surface. An empty cache has the size 0.

use super::facts::{AccessFacts, Stride, SurfaceKind};
use super::planner::Planner;
use crate::assembly::BinaryOp::{Add, Mul, Sub};
use crate::assembly::{CastOp, Intrinsic, Operand, Predicate, Type, Writer};
use crate::backend::emit::environment::{BatchMemory, Environment};
use crate::backend::emit::launch::limit_for;
use crate::backend::emit::simd::masks;
use crate::backend::ir::{AccessOperands, Value};
use softgen_abi::addresses::Windows;
use softgen_abi::frame::{Extent, FLAT_SURFACE, Frame};
use std::mem::offset_of;

/// The addresses at which the lanes make one access.
#[derive(Clone, Copy)]
pub struct LaneAddresses<'a> {
    pub env: &'a Environment<'a>,
    pub operands: AccessOperands<'a>,
    pub facts: AccessFacts,
    /// The surface's number. It is a SIMD vector only until the lanes take their turns.
    pub surface: Operand,
    /// The lanes whose turn it is, if they have different surfaces.
    pub turn: Option<Operand>,
    /// The part of the offset that all lanes share. With a `region`, it is counted from its start.
    pub start: Operand,
    /// The memory that takes the place of the surface's entry in the table.
    region: Option<Region>,
    /// The position in `Frame::found` of this access's cache, if its pointer may be flat.
    pub cache: Option<u8>,
    /// The host address of the batch's private surface.
    pub private_surface: Operand,
}

#[derive(Clone, Copy)]
struct Region {
    host: Operand,
    size: Operand,
}

impl<'a> LaneAddresses<'a> {
    /// Reads the operands of the access `value`.
    pub fn new(
        w: &mut Writer,
        env: &'a Environment<'a>,
        memory: &BatchMemory,
        planner: &Planner,
        value: Value,
    ) -> Self {
        let operands = env.kernel.f.access(value).expect("it is an access");
        let facts = planner.facts(&operands);
        let base = env.values.compact(w, operands.base);
        let may_be_flat = matches!(facts.surface, SurfaceKind::Flat | SurfaceKind::MaybeFlat);
        Self {
            env,
            operands,
            facts,
            surface: env.values.scalar_or_vector(w, operands.surface),
            turn: None,
            start: w.binary_const(Add, base, operands.access.displacement as u64),
            region: None,
            cache: may_be_flat.then(|| env.surfaces.next_flat_cache()),
            private_surface: memory.surface,
        }
    }

    /// Returns the active lanes, or `None` if that is all of them. Each rung asks for itself, so that
    /// an [edge mask](super::super::edge_masks) is computed only on the paths that need it.
    pub fn mask(&self, w: &mut Writer) -> Option<Operand> {
        let (values, mask) = (&self.env.values, self.operands.mask);
        if self.turn.is_some() || values.is_uniform(mask) {
            return self.turn;
        }
        Some(match self.env.edge_mask(mask) {
            Some(edges) if self.may_recompute_mask() => edges.lanes(w, values),
            _ => values.vector(w, mask),
        })
    }

    /// A rung that is usually taken and needs the lanes had better share them with others.
    fn may_recompute_mask(&self) -> bool {
        matches!(self.facts.stride, Stride::Known(_)) && self.facts.tile_step.is_none()
    }

    pub fn active_bits(&self, w: &mut Writer) -> Operand {
        let mask = self.mask(w);
        masks::active_bits(w, self.facts.lanes, mask)
    }

    /// Tests that no lane is idle. The test may fail although none is.
    pub fn all_active(&self, w: &mut Writer) -> Operand {
        let lanes = self.facts.lanes;
        if let Some(edges) = self
            .env
            .edge_mask(self.operands.mask)
            .filter(|_| self.turn.is_none())
        {
            return edges.is_surely_full(w, &self.env.values, lanes);
        }
        let mask = self.mask(w);
        masks::all(w, &self.env.simd, masks::or_full(mask, lanes))
    }

    /// Tells whether `conditions` is false in every active lane.
    pub fn in_no_active_lane(&self, w: &mut Writer, conditions: Operand) -> Operand {
        let mask = self.mask(w);
        masks::no_active(w, &self.env.simd, conditions, mask)
    }

    /// Returns the addresses for the rungs that reach memory outside the private surface. If the
    /// pointer is flat, they are counted from the start of the cached allocation.
    pub fn in_cache(&self, w: &mut Writer) -> Self {
        let Some(cache) = self.cache else {
            return *self;
        };
        let position = offset_of!(Frame, found) + usize::from(cache) * size_of::<Extent>();
        let cached = w.offset_by(self.env.launch.frame, position as u64);
        let read = |w: &mut Writer, extent, offset: usize, ty| {
            let address = w.offset_by(extent, offset as u64);
            w.load(ty, address)
        };
        let base = read(w, cached, offset_of!(Extent, base), self.start.ty);
        let base = self.if_flat(w, base, |_| base.ty.constant(0));
        // An entry of the table starts with the fields of an extent.
        let extent = self.if_flat(w, cached, |w| self.env.launch.entry(w, self.surface));
        let region = Region {
            host: read(w, extent, offset_of!(Extent, host), Type::POINTER),
            size: read(w, extent, offset_of!(Extent, size), Type::I64),
        };
        self.within(w, region, base)
    }

    /// Returns the addresses as offsets in one work-item's part of the private surface.
    pub fn in_private_surface(&self, w: &mut Writer) -> Self {
        let ty = self.start.ty;
        let base = ty.constant(Windows::new(ty.element_bits()).private_base());
        let base = self.if_flat(w, base, |_| ty.constant(0));
        let region = Region {
            host: self.private_surface,
            size: Type::I64.constant(self.env.program.private_size.into()),
        };
        self.within(w, region, base)
    }

    /// Returns the addresses in a region that 32-bit offsets reach. If the surface is large, that
    /// extends about 2 GiB to each side of the lowest active lane. Lanes that lie further apart fail
    /// their bounds test, and go to the driver.
    pub fn near_lanes(&self, w: &mut Writer) -> Self {
        if !self.facts.may_be_large {
            return *self;
        }
        let indices = self.env.values.vector(w, self.operands.index);
        let active = self.active_bits(w);
        let lane = masks::lowest_lane(w, active);
        let index = w.extract(indices, lane);
        let offset = self.offset_at(w, index);
        let size = self.limit(w, 1);
        let [half, whole] = [1 << 31, u32::MAX.into()].map(|bytes| Type::I64.constant(bytes));
        let centred = w.intrinsic(Intrinsic::USubSat, &[offset, half]);
        // The region starts inside the surface wherever the lane is, and at 0 in a small surface.
        let latest = w.intrinsic(Intrinsic::USubSat, &[size, whole]);
        let origin = w.intrinsic(Intrinsic::UMin, &[centred, latest]);
        let host = self.host_address(w);
        let region = Region {
            host: w.offset(host, origin),
            size: w.intrinsic(Intrinsic::UMin, &[size, whole]),
        };
        self.within(w, region, origin)
    }

    /// `base` is the offset in the pointer's surface at which `region` starts.
    fn within(&self, w: &mut Writer, region: Region, base: Operand) -> Self {
        Self {
            start: w.binary(Sub, self.start, base),
            region: Some(region),
            ..*self
        }
    }

    fn if_flat(
        &self,
        w: &mut Writer,
        flat: Operand,
        otherwise: impl FnOnce(&mut Writer) -> Operand,
    ) -> Operand {
        match self.facts.surface {
            SurfaceKind::Flat => flat,
            SurfaceKind::MaybeFlat => {
                let is_flat = w.compare_const(Predicate::Eq, self.surface, FLAT_SURFACE.into());
                let otherwise = otherwise(w);
                w.select(is_flat, flat, otherwise)
            }
            _ => otherwise(w),
        }
    }

    /// Returns the host address of the first byte of the surface.
    pub fn host_address(&self, w: &mut Writer) -> Operand {
        match self.region {
            Some(region) => region.host,
            None => self.env.launch.host_address(w, self.surface),
        }
    }

    /// Returns the `i64` below which an offset must be for `span` bytes to lie inside the surface.
    pub fn limit(&self, w: &mut Writer, span: u32) -> Operand {
        if let Some(region) = self.region {
            return limit_for(w, region.size, span);
        }
        let number = self.surface.as_constant();
        match number.and_then(|number| self.env.surfaces.constant_size(number as u32)) {
            Some(size) => limit_for(w, Type::I64.constant(size), span),
            None => self.env.launch.limit(w, self.surface, span),
        }
    }

    /// Returns the offset for an index, or for each lane of a SIMD vector of indices.
    pub fn offset_at(&self, w: &mut Writer, index: Operand) -> Operand {
        let access = self.operands.access;
        let wide = w.resize(index, self.start.ty, access.signed_index);
        let scaled = w.binary_const(Mul, wide, access.scale as u64);
        let start = w.splat_like(self.start, index);
        w.binary(Add, start, scaled)
    }

    /// Returns the low 32 bits of each lane's offset.
    pub fn narrow_offsets(&self, w: &mut Writer) -> Operand {
        let access = self.operands.access;
        let index = self.env.values.vector(w, self.operands.index);
        let index = w.resize(index, Type::I32, access.signed_index);
        let scaled = w.binary_const(Mul, index, access.scale as u64);
        let start = w.resize(self.start, Type::I32, false);
        let start = w.splat_like(start, index);
        w.binary(Add, scaled, start)
    }

    /// Returns the offset of the first lane, as an `i64`, for lanes that are known to be `stride`
    /// bytes apart.
    ///
    /// It is counted back from the active lane with the highest index, because the index of an idle
    /// lane may have wrapped. In `if (i > 0) x[i - 1]` with an unsigned `i`, the idle first lane has
    /// the index 2^32 - 1. Counting up from there would put the active lanes 16 GiB too far on.
    pub fn first_lane_offset(&self, w: &mut Writer, stride: i64) -> Operand {
        let index = self.operands.index;
        let step = self.env.kernel.shapes[index].stride().unwrap_or(0);
        let first = self.env.values.compact(w, index);
        // An index that has the width of an offset wraps as the offset does, so any lane will do.
        let lane = match self.facts.is_masked {
            _ if step == 0 || first.ty == self.start.ty => Type::I64.constant(0),
            false => Type::I64.constant(if step > 0 { self.last_lane() as u64 } else { 0 }),
            true => {
                let active = self.active_bits(w);
                match step > 0 {
                    true => masks::highest_lane(w, active),
                    false => masks::lowest_lane(w, active),
                }
            }
        };
        let [ahead, distance] = [(first.ty, step), (self.start.ty, stride)].map(|(ty, each)| {
            let lane = match lane.as_constant() {
                Some(lane) => ty.constant(lane),
                None => w.resize(lane, ty, false),
            };
            w.binary_const(Mul, lane, each as u64)
        });
        let highest = w.binary(Add, first, ahead);
        let offset = self.offset_at(w, highest);
        let offset = w.binary(Sub, offset, distance);
        w.cast(CastOp::ZExt, offset, Type::I64)
    }

    pub fn last_lane(&self) -> i64 {
        i64::from(self.facts.lanes - 1)
    }
}
