//! The operands of one access, and the offsets and host addresses that follow from them.
//!
//! Lane `l` is at the offset `start + scale * index[l]`. The sum wraps at the device's pointer
//! width, and a narrower index is extended to that first. A surface is smaller than 4 GiB, so once
//! an offset is known to be inside, its low 32 bits are enough.

use super::facts::{AccessFacts, SurfaceKind};
use super::planner::Planner;
use crate::assembly::BinaryOp::{Add, Mul, Sub};
use crate::assembly::{CastOp, Operand, Type, Writer};
use crate::backend::emit::environment::Environment;
use crate::backend::emit::launch::limit_for;
use crate::backend::ir::{AccessOperands, LoadHint, Value};
use softgen_abi::frame::Staging;
use std::mem::offset_of;

/// The addresses at which the lanes make one access.
#[derive(Clone, Copy)]
pub struct LaneAddresses<'a> {
    pub env: &'a Environment<'a>,
    pub operands: AccessOperands<'a>,
    pub facts: AccessFacts,
    /// The active lanes, or `None` if that is all of them.
    pub mask: Option<Operand>,
    /// The part of the offset that all lanes share. For a flat pointer, it is counted from the
    /// start of the cached surface.
    pub start: Operand,
    /// For a flat pointer, the surface that it is expected to lie in.
    pub cached: Option<CachedSurface>,
    /// How many bytes ahead of the access to prefetch.
    pub prefetch_distance: Option<Operand>,
}

impl<'a> LaneAddresses<'a> {
    /// Reads the operands of the access `value`.
    pub fn new(w: &mut Writer, env: &'a Environment<'a>, planner: &Planner, value: Value) -> Self {
        let operands = env.kernel.f.access(value).expect("it is an access");
        let facts = planner.facts(&operands);
        let mut base = env.values.compact(w, operands.base);
        let cached = (facts.surface == SurfaceKind::Flat).then(|| CachedSurface::new(w, base.ty));
        if let Some(cached) = cached {
            base = w.binary(Sub, base, cached.base);
        }
        Self {
            env,
            operands,
            facts,
            mask: env.values.mask(w, value),
            prefetch_distance: match operands.hint {
                Some(LoadHint::Prefetch { distance }) => Some(env.values.compact(w, distance)),
                _ => None,
            },
            start: w.binary_const(Add, base, operands.access.displacement as u64),
            cached,
        }
    }

    /// Returns the host address of the first byte of the surface, which must be uniform.
    pub fn host_address(&self, w: &mut Writer) -> Operand {
        if let Some(cached) = self.cached {
            return cached.host;
        }
        let surface = self.env.values.compact(w, self.operands.surface);
        self.env.launch.host_address(w, surface)
    }

    /// Returns the `i64` below which an offset must be for `span` bytes to lie inside the surface.
    pub fn limit(&self, w: &mut Writer, span: u32) -> Operand {
        if let Some(cached) = self.cached {
            return limit_for(w, cached.size, span);
        }
        let surface = self.env.values.compact(w, self.operands.surface);
        let number = surface.as_constant();
        match number.and_then(|number| self.env.surfaces.constant_size(number as u32)) {
            Some(size) => Type::I64.constant((size + 1).saturating_sub(span.into())),
            None => self.env.launch.limit(w, surface, span),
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
    /// It is counted back from the lane with the highest index. In `if (i > 0) x[i - 1]` with an
    /// unsigned `i`, the idle first lane has the index 2^32 - 1. Counting up from there would put
    /// the active lanes 16 GiB beyond their real addresses.
    pub fn first_lane_offset(&self, w: &mut Writer, stride: i64) -> Operand {
        let index = self.operands.index;
        let step = self.env.kernel.shapes[index].stride().unwrap_or(0);
        let highest_lane = if step > 0 { self.last_lane() } else { 0 };
        let first = self.env.values.compact(w, index);
        let highest = w.binary_const(Add, first, (step * highest_lane) as u64);
        let offset = self.offset_at(w, highest);
        let offset = w.binary_const(Sub, offset, (stride * highest_lane) as u64);
        w.cast(CastOp::ZExt, offset, Type::I64)
    }

    pub fn last_lane(&self) -> i64 {
        i64::from(self.facts.lanes - 1)
    }
}

/// The surface in which the driver last found the flat pointer of one access.
///
/// A pointer that was loaded from memory or made from an integer has no surface, but nearly always
/// points into the same one as it did last time. The access therefore tests that surface first.
/// The cache starts with the size 0, so the first attempt fails its tests and reaches the driver.
#[derive(Clone, Copy)]
pub struct CachedSurface {
    host: Operand,
    size: Operand,
    /// The device address of the first byte.
    pub base: Operand,
    /// The variables that hold those three, in the order of `Staging::found`.
    variables: [Operand; 3],
}

impl CachedSurface {
    /// Reserves a cache and reads it. `address_type` is the integer type of a device address.
    fn new(w: &mut Writer, address_type: Type) -> Self {
        let types = [Type::POINTER, Type::I64, address_type];
        let variables = types.map(|ty| w.initialised_variable(ty.constant(0)));
        let [host, size, base] = [0, 1, 2].map(|field| w.load(types[field], variables[field]));
        Self {
            host,
            size,
            base,
            variables,
        }
    }

    /// Replaces the cache's contents with the surface that the driver has just found.
    pub fn update(self, w: &mut Writer, env: &Environment) {
        let fields = [self.host, self.size, self.base].into_iter();
        for (position, (old, variable)) in fields.zip(self.variables).enumerate() {
            let offset = offset_of!(Staging, found) + position * size_of::<u64>();
            let address = env.launch.staging(w, offset);
            let new = w.load(old.ty, address);
            w.store(new, variable);
        }
    }
}
