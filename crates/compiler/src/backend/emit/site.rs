//! The addresses of one load, store or atomic, and the tests that they lie in their surface.
//!
//! An access is a ladder of attempts, from the fastest down, each behind a test. The last rung
//! calls the driver, which handles all that is left: elements outside the surface, pointers whose
//! surface must be looked up, and lanes that disagree about the surface.

use super::frame::Found;
use super::*;
use softgen_abi::frame::{self, Addressing, Staging, TransferKind};
use std::mem::offset_of;

/// `count` neighbouring elements.
#[derive(Clone, Copy, PartialEq)]
pub struct Run {
    pub ty: Ty,
    pub count: u32,
}

impl Run {
    pub fn bytes(self) -> u32 {
        self.ty.bytes() * self.count
    }
}

#[derive(Clone, Copy)]
pub struct Site {
    pub access: Access,
    pub run: Run,
    pub mask: Option<Reg>,
    pub surface: Value,
    index: Value,
    /// Stands in for the surface if the pointer is a bare address.
    pub found: Option<Found>,
    /// The base plus the displacement, less the address of what was found.
    start: Reg,
    /// How far ahead to prefetch.
    ahead: Option<Reg>,
}

/// Lanes whose addresses step evenly.
#[derive(Clone, Copy)]
pub struct Progression {
    /// In bytes.
    pub stride: i64,
    /// The stride is a guess, which has to be tested.
    pub is_guess: bool,
}

impl Progression {
    /// All lanes have the same address.
    pub const SINGLE: Self = Self {
        stride: 0,
        is_guess: false,
    };
}

impl Emitter<'_> {
    pub fn site(&mut self, value: Value) -> Site {
        let Inst { op, args, .. } = &self.f[value];
        let access = op.access().expect("only accesses have sites");
        let mut base = self.kept(args[operand::BASE]);
        let found = (self.known_surface(args[operand::SURFACE]) == Some(frame::FLAT_SURFACE))
            .then(|| self.recall());
        if let Some(found) = found {
            base = self.w.bin("sub", base, found.base);
        }
        Site {
            access,
            run: Run {
                ty: self.f.element_type(value),
                count: access.count.into(),
            },
            mask: self.mask(value),
            surface: args[operand::SURFACE],
            index: args[operand::INDEX],
            found,
            ahead: args
                .get(operand::DATA)
                .filter(|_| matches!(op, Op::Load(_)) && access.row_step.is_none())
                .map(|&ahead| self.kept(ahead)),
            start: self.w.bin_const("add", base, access.displacement as u64),
        }
    }

    /// Whether generated code can make the access at all.
    pub fn is_direct(&self, site: &Site) -> bool {
        self.is_uniform(site.surface)
    }

    /// Whether all lanes have the same pointer.
    pub fn is_single(&self, site: &Site) -> bool {
        self.is_uniform(site.surface) && self.is_uniform(site.index)
    }

    pub fn is_local(&self, site: &Site) -> bool {
        self.known_surface(site.surface)
            .is_some_and(|id| self.surfaces.is_local(id))
    }

    pub fn progression(&self, site: &Site) -> Option<Progression> {
        let step = self.kernel.guesses.of(&self.kernel.shapes, site.index)?;
        let stride = step
            .checked_mul(site.access.scale)
            .filter(|stride| stride.unsigned_abs() <= 1 << 12)?;
        Some(Progression {
            stride,
            is_guess: self.shape(site.index) == Shape::Varying,
        })
    }

    /// The offset that belongs to an index, or to a vector of them.
    fn offset_of(&mut self, site: &Site, index: Reg) -> Reg {
        let wide = self
            .w
            .resize(index, self.surfaces.pointer, site.access.signed_index);
        let scaled = self.w.bin_const("mul", wide, site.access.scale as u64);
        let start = index
            .ty
            .lanes
            .map_or(site.start, |lanes| self.w.splat(site.start, lanes));
        self.w.bin("add", start, scaled)
    }

    /// For lanes that step by `stride` and touch `span` bytes in all: the address of the lowest byte,
    /// and the tests to pass first.
    ///
    /// The address is counted from the lane that should have the lowest index. If a 32-bit index wraps
    /// among the lanes, that one is about 4 GiB away, and fails the test for all of them.
    pub fn window(&mut self, site: &Site, progression: Progression, span: u32) -> (Reg, Vec<Reg>) {
        let mut tests = Vec::new();
        let mut first = self.kept(site.index);
        if progression.is_guess {
            let actual = first;
            first = self.w.extract(actual, int(I32, 0));
            let expected = self.spread(
                first,
                progression
                    .stride
                    .checked_div(site.access.scale)
                    .unwrap_or(0),
            );
            let differs = self.w.compare("ne", actual, expected);
            tests.push(self.none_active(site, differs));
        }
        let (stride, last) = (progression.stride, i64::from(self.lanes - 1));
        let step = stride.checked_div(site.access.scale).unwrap_or(0);
        let anchor = if step < 0 { last } else { 0 };
        let index = self.w.bin_const("add", first, (step * anchor) as u64);
        let scale = site.access.scale as u64;
        if self.lanes == 1
            && site.start.as_constant() == Some(0)
            && scale.is_power_of_two()
            && scale <= 8
        {
            return self.indexed(site, index, span);
        }
        let offset = self.offset_of(site, index);
        let lowest = self.w.bin_const(
            "add",
            offset,
            (stride.min(0) * last - stride * anchor) as u64,
        );
        let lowest = self.w.cast("zext", lowest, I64);
        if !site.access.proven || progression.is_guess {
            let limit = self.limit(site, span);
            tests.push(self.w.compare("ult", lowest, limit));
        }
        let host = self.host(site);
        let address = self.w.offset(host, lowest);
        self.prefetch(site, address, span);
        (address, tests)
    }

    fn prefetch(&mut self, site: &Site, address: Reg, span: u32) {
        if let Some(ahead) = site.ahead {
            let later = self.w.offset(address, ahead);
            for line in (0..span).step_by(64).take(4) {
                let line = self.w.offset_by(later, line);
                self.w.statement(format_args!(
                    "call void @llvm.prefetch({line}, i32 0, i32 3, i32 1)"
                ));
            }
        }
    }

    /// [`Self::window`] for scalar code, where each instruction counts: the index itself is tested,
    /// and its scaling is left to the addressing mode.
    fn indexed(&mut self, site: &Site, index: Reg, span: u32) -> (Reg, Vec<Reg>) {
        let scale = site.access.scale as u64;
        let limit = self.limit(site, span);
        let rounded = self.w.bin_const("add", limit, scale - 1);
        let count = self.w.bin_const("lshr", rounded, scale.ilog2().into());
        let host = self.host(site);
        // A larger index goes to the driver. Below this bound LLVM can move the test out of a loop.
        let count = self
            .w
            .intrinsic("umin", I64, &[count, int(I64, i32::MAX as u64)]);
        let count = self.w.resize(count, index.ty.scalar(), false);
        let is_inside = self.w.compare("ult", index, count);
        // Either extension will do for such an index, and the call of the driver has this one.
        let index = self.w.resize(index, I64, site.access.signed_index);
        let address = self.w.element(Ty::int(scale as u32 * 8), host, index);
        self.prefetch(site, address, span);
        let tests = (!site.access.proven).then_some(is_inside);
        (address, tests.into_iter().collect())
    }

    /// For contiguous lanes that overhang a small surface: the address of the first lane, and the tests
    /// that only idle lanes do. `None` if there are no masked moves, or if it would be too rare to pay.
    pub fn overhang(&mut self, site: &Site) -> Option<(Reg, Reg, Vec<Reg>)> {
        let size = site.run.bytes();
        let is_contiguous = self
            .progression(site)
            .is_some_and(|steps| !steps.is_guess && steps.stride == size.into());
        let is_buffer = self
            .known_surface(site.surface)
            .is_some_and(|id| self.surfaces.is_buffer(id));
        let has_moves = self.has_mask_registers() || self.target.has("avx") && size >= 4;
        let applies = is_contiguous
            && site.run.count == 1
            && has_moves
            && !is_buffer
            && !self.may_wrap_into_surface(site);
        let mask = site.mask.filter(|_| applies)?;

        let first = self.first_offset(site, size.into());
        let first = self.w.resize(first, self.surfaces.pointer, false);
        let first = self.w.cast("sext", first, I64);
        let (bits, limit) = (self.mask_bits(site.mask), self.limit(site, size));
        let lowest = self.w.intrinsic("cttz", I64, &[bits, int(BOOL, 1)]);
        let above = self.w.intrinsic("ctlz", I64, &[bits, int(BOOL, 1)]);
        let tests = [lowest, self.w.bin_const("xor", above, 63)].map(|lane| {
            let ahead = self.w.bin_const("mul", lane, size.into());
            let offset = self.w.bin("add", first, ahead);
            self.w.compare("ult", offset, limit)
        });
        let host = self.host(site);
        Some((self.w.offset(host, first), mask, tests.into()))
    }

    pub fn none_active(&mut self, site: &Site, lanes: Reg) -> Reg {
        let active = site
            .mask
            .map_or(lanes, |mask| self.w.bin("and", lanes, mask));
        self.w.none(active)
    }

    /// The low 32 bits of each lane's offset.
    pub fn narrow_offsets(&mut self, site: &Site) -> Reg {
        let index = self.vector(site.index);
        let narrow_index = self.w.resize(index, I32, site.access.signed_index);
        let scaled = self
            .w
            .bin_const("mul", narrow_index, site.access.scale as u64);
        let start = self.w.resize(site.start, I32, false);
        let starts = self.w.splat(start, self.lanes);
        self.w.bin("add", scaled, starts)
    }

    /// [`Self::narrow_offsets`], and the tests that the active lanes are inside the surface.
    pub fn lane_offsets(&mut self, site: &Site) -> (Reg, Vec<Reg>) {
        let (index, offsets) = (self.vector(site.index), self.narrow_offsets(site));
        if site.access.proven {
            return (offsets, Vec::new());
        }
        let limit = self.limit(site, site.run.bytes());
        let (position, end) = match self.surfaces.pointer {
            I32 => (offsets, limit),
            _ if index.ty.scalar() == I32
                && (site.access.scale as u64).is_power_of_two()
                && site.access.scale > 0 =>
            {
                self.in_units_of_scale(site, index, limit)
            }
            _ => (self.offset_of(site, index), limit),
        };
        let end = self.w.resize(end, position.ty.scalar(), false);
        let ends = self.w.splat(end, self.lanes);
        let outside = self.w.compare("uge", position, ends);
        (offsets, vec![self.none_active(site, outside)])
    }

    /// Whether an unsigned index just below 2^32 could be mistaken for a negative one that the start,
    /// or the place of an element in its run, makes up for.
    fn may_wrap_into_surface(&self, site: &Site) -> bool {
        self.f[site.index].ty != self.surfaces.pointer
            && !site.access.signed_index
            && self.kernel.ranges[site.index].low < 0
            && (site.start.as_constant() != Some(0) || site.run.count > 1)
    }

    /// Restates `start + scale * index < limit` so that it is a comparison of 32-bit lanes.
    fn in_units_of_scale(&mut self, site: &Site, index: Reg, limit: Reg) -> (Reg, Reg) {
        let (scale, shift) = (site.access.scale as u64, site.access.scale.ilog2().into());
        let whole = self.w.bin_const("ashr", site.start, shift);
        let whole = self.w.cast("trunc", whole, I32);
        let wholes = self.w.splat(whole, self.lanes);
        let mut position = self.w.bin("add", index, wholes);
        if self.may_wrap_into_surface(site) {
            // A sum that has wrapped is below its index, which is then too large itself.
            let is_ahead = self.w.compare_const("sge", site.start, 0);
            let floor = self.w.select(is_ahead, index, index.ty.constant(0));
            position = self.w.intrinsic("umax", index.ty, &[position, floor]);
        }

        let fraction = self.w.bin_const("and", site.start, scale - 1);
        let room = self.w.intrinsic("usub.sat", I64, &[limit, fraction]);
        let rounded = self.w.bin_const("add", room, scale - 1);
        let end = self.w.bin_const("lshr", rounded, shift);
        let biased = self.w.bin_const("add", site.start, 1 << 32);
        let is_near = self.w.compare_const("ult", biased, 1 << 33);
        (position, self.w.select(is_near, end, int(I64, 0)))
    }

    /// Writes a rung that `make` fills. Tells whether the ladder ends here, as there is nothing to test.
    pub fn attempt(
        &mut self,
        join: Label,
        tests: Vec<Reg>,
        make: impl FnOnce(&mut Self) -> Vec<Reg>,
    ) -> bool {
        let passes = tests.into_iter().reduce(|a, b| self.w.bin("and", a, b));
        let otherwise = passes.map(|passes| self.w.assume(passes, Some(true)));
        let results = make(self);
        self.w.arrive(join, results);
        otherwise.map(|label| self.w.start(label)).is_none()
    }

    /// Where the driver expects or leaves each element of the run.
    pub fn staged_elements(&mut self, site: &Site) -> Vec<Reg> {
        let row = site.run.ty.bytes() * if self.is_single(site) { 1 } else { self.lanes };
        (0..site.run.count)
            .map(|element| self.staging(offset_of!(Staging, data) + (element * row) as usize))
            .collect()
    }

    /// Hands the access to the driver.
    pub fn transfer(&mut self, site: &Site, kind: TransferKind) {
        if let Some(found) = site.found {
            let start = self.w.bin("add", site.start, found.base);
            self.transfer(
                &Site {
                    start,
                    found: None,
                    ..*site
                },
                kind,
            );
            return self.remember(found);
        }
        let (mut lanes, mut mask, mut offset) =
            (self.lanes, self.mask_bits(site.mask), int(I64, 0));
        let mut surface = int(I32, 0);
        let addressing = match self.progression(site) {
            Some(Progression {
                stride,
                is_guess: false,
            }) if self.is_uniform(site.surface) && !self.may_wrap_into_surface(site) => {
                if self.is_single(site) {
                    (lanes, mask) = (1, int(I64, 1));
                }
                offset = self.first_offset(site, stride);
                Addressing::Strided(stride as i16)
            }
            _ => {
                let index = self.vector(site.index);
                let offsets = self.offset_of(site, index);
                let offsets = self.w.cast("zext", offsets, I64);
                let place = self.staging(offset_of!(Staging, offsets));
                self.w.store(offsets, place);
                if self.is_uniform(site.surface) {
                    Addressing::Offsets
                } else {
                    Addressing::Pointers
                }
            }
        };
        if addressing == Addressing::Pointers {
            let (surfaces, place) = (
                self.vector(site.surface),
                self.staging(offset_of!(Staging, surfaces)),
            );
            self.w.store(surfaces, place);
        } else {
            surface = self.kept(site.surface);
        }
        let (element_size, elements) = (site.run.ty.bytes() as u8, site.run.count as u8);
        self.call_transfer(
            frame::Transfer {
                kind,
                element_size,
                part_size: site.access.part_size.unwrap_or(element_size),
                elements,
                lanes: lanes as u8,
                addressing,
            },
            surface,
            offset,
            mask,
        );
    }

    /// The offset of the first lane, counted back from the highest. An unsigned index that starts
    /// just below zero, in idle lanes, so gives the others their right addresses.
    fn first_offset(&mut self, site: &Site, stride: i64) -> Reg {
        let step = self.shape(site.index).stride().unwrap_or(0);
        let ahead = if step > 0 {
            i64::from(self.lanes - 1)
        } else {
            0
        };
        let first = self.kept(site.index);
        let highest = self.w.bin_const("add", first, (step * ahead) as u64);
        let offset = self.offset_of(site, highest);
        let offset = self.w.bin_const("sub", offset, (stride * ahead) as u64);
        self.w.cast("zext", offset, I64)
    }
}
