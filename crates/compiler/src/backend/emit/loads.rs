//! Loads: a scalar, whole vectors that are then transposed, or gathers.
//!
//! Idle lanes may read anything inside the surface, so only a gather needs the mask.

use super::site::{Progression, Run, Site};
use super::*;
use softgen_abi::frame::TransferKind;

/// How many elements apart the lanes of `run` are, if whole vectors are worth moving for it.
pub fn pitch(run: Run, stride: i64) -> Option<u32> {
    let size = run.ty.bytes();
    let bytes = stride.unsigned_abs() as u32;
    let most = if run.count > 1 { 16 } else { 8 };
    (bytes != 0 && bytes.is_multiple_of(size) && bytes / size <= most).then_some(bytes / size)
}

impl Emitter<'_> {
    pub fn load(&mut self, value: Value) -> Vec<Reg> {
        let site = self.site(value);
        let progression = self.progression(&site).filter(|_| self.is_direct(&site));
        if let Some(
            progression @ Progression {
                is_guess: false,
                stride,
            },
        ) = progression
            && self.lanes > 1
            && (stride == 0 && self.is_single(&site)
                || site.run.count == 1 && stride == site.run.ty.bytes().into())
        {
            return self.load_as_staged(&site, progression);
        }

        let (join, rows) = (self.w.label(), self.row_cache(value));
        let dense = progression.and_then(|progression| {
            Some((progression, self.load_dense(&site, progression, join)?))
        });
        let is_settled = match dense {
            Some((_, true)) => true,
            Some((
                Progression {
                    is_guess: false, ..
                },
                _,
            )) => false,
            _ if !self.is_direct(&site) => false,
            _ => {
                if let Some(cache) = &rows {
                    self.load_from_rows(cache, &site, join);
                }
                self.load_scattered(&site, join)
            }
        };
        if !is_settled {
            self.transfer(&site, TransferKind::Read);
            let ty = self.kept_type(value);
            let elements = self
                .staged_elements(&site)
                .into_iter()
                .map(|place| self.w.load(ty, place))
                .collect();
            self.w.arrive(join, elements);
        }
        self.w.meet(join)
    }

    /// The data lies in memory just as the driver stages it, so only the address has two sources and
    /// the load can become the operand of an instruction.
    fn load_as_staged(&mut self, site: &Site, progression: Progression) -> Vec<Reg> {
        let ty =
            Type::from(site.run.ty).with_lanes((progression.stride != 0).then_some(self.lanes));
        let (address, tests) = self.window(site, progression, ty.bytes() * site.run.count);
        let join = self.w.label();
        if !self.attempt(join, tests, |_| vec![address]) {
            let staged = self.staged_elements(site)[0];
            if let Some((address, mask, tests)) = self.overhang(site) {
                self.attempt(join, tests, |this| {
                    let loaded = this.w.intrinsic(
                        "masked.load",
                        ty,
                        &[address, int(I32, 1), mask, ty.constant(0)],
                    );
                    this.w.store(loaded, staged);
                    vec![staged]
                });
            }
            self.transfer(site, TransferKind::Read);
            self.w.arrive(join, vec![staged]);
        }
        let address = self.w.meet(join)[0];
        self.load_run(ty, address, site.run.count)
    }

    fn load_run(&mut self, ty: Type, address: Reg, count: u32) -> Vec<Reg> {
        let load = |index: u32| {
            let place = self.w.offset_by(address, index * ty.bytes());
            self.w.load(ty, place)
        };
        (0..count).map(load).collect()
    }

    /// `None` if the lanes are too far apart.
    fn load_dense(&mut self, site: &Site, progression: Progression, join: Label) -> Option<bool> {
        let (lanes, stride) = (self.lanes, progression.stride);
        let run = site.run;
        let pitch = if stride == 0 {
            0
        } else {
            pitch(run, stride).filter(|&pitch| pitch <= lanes)?
        };
        let size = run.ty.bytes();
        let length = pitch * (lanes - 1) + run.count;
        let (address, tests) = self.window(site, progression, length * size);
        Some(self.attempt(join, tests, |this| {
            let mut words = Vec::new();
            if stride == 0 {
                words = this.load_run(run.ty.into(), address, run.count);
                if !this.is_single(site) {
                    words
                        .iter_mut()
                        .for_each(|word| *word = this.w.splat(*word, lanes));
                }
            }
            while (words.len() as u32) < run.count {
                let first = words.len() as u32;
                let mut row = |number: u32| {
                    // The last row may reach past the end, and is then read from further back.
                    let start = first + number * lanes;
                    let excess = (start + lanes).saturating_sub(length);
                    let place = this.w.offset_by(address, (start - excess) * size);
                    let row = this.w.load(Type::vector(run.ty, lanes), place);
                    if excess == 0 {
                        row
                    } else {
                        this.w.permute(row, lanes, |lane| lane + excess)
                    }
                };
                let rows: Vec<Reg> = (0..pitch).map(&mut row).collect();
                words.extend(this.w.deinterleave(&rows));
            }
            if stride < 0 {
                words
                    .iter_mut()
                    .for_each(|word| *word = this.w.reverse(*word));
            }
            words.truncate(run.count as usize);
            words
        }))
    }

    fn load_scattered(&mut self, site: &Site, join: Label) -> bool {
        let (offsets, mut tests) = self.lane_offsets(site);
        let mask = site.mask.filter(|_| !site.access.proven);
        let (host, run) = (self.host(site), site.run);
        // There is no gather of bytes, but one of words can stay inside the surface too.
        let word_limit = (run.ty.bytes() < 4 && self.has_gathers()).then(|| self.limit(site, 4));
        tests.extend(word_limit.map(|limit| self.w.compare_const("ne", limit, 0)));
        self.attempt(join, tests, |this| {
            if run.count > 1 && run.count.is_power_of_two() && run.ty.bytes() >= 4 {
                return this.gather_runs(run, host, offsets, mask);
            }
            let Some(limit) = word_limit else {
                let gather = |index: u32| {
                    let start = this.w.offset_by(host, index * run.ty.bytes());
                    this.gather_unsigned(run.ty, start, offsets, mask)
                };
                return (0..run.count).map(gather).collect();
            };
            let last = this.w.bin_const("sub", limit, 1);
            let last = this.w.cast("trunc", last, I32);
            let lasts = this.w.splat(last, this.lanes);
            let gather = |index: u32| {
                let wanted = this.w.bin_const("add", offsets, (index * 4).into());
                let inside = this.w.intrinsic("umin", wanted.ty, &[wanted, lasts]);
                let word = this.gather_unsigned(I32, host, inside, None);
                let skipped = this.w.bin("sub", wanted, inside);
                let bits = this.w.bin_const("shl", skipped, 3);
                this.binary(Bin::LShr, word, bits, Flags::default())
            };
            let words = (0..run.bytes().div_ceil(4)).map(gather).collect();
            this.w.unpack(words, site.run)
        })
    }

    /// Reads each lane's run in one piece and transposes.
    fn gather_runs(&mut self, run: Run, start: Reg, offsets: Reg, mask: Option<Reg>) -> Vec<Reg> {
        let all = Type::vector(run.ty, self.lanes * run.count);
        let in_memory_order = if run.bytes() == 8 {
            let pairs = self.gather_unsigned(I64, start, offsets, mask);
            self.w.convert("bitcast", pairs, all)
        } else {
            let runs = self.load_each(Type::vector(run.ty, run.count), start, offsets, mask);
            self.w.concat(&runs)
        };
        let rows = self.w.split(in_memory_order, self.lanes);
        self.w.deinterleave(&rows)
    }

    /// A load for each lane. LLVM's own expansion of a masked gather would branch around each.
    fn load_each(&mut self, ty: Type, start: Reg, offsets: Reg, mask: Option<Reg>) -> Vec<Reg> {
        let offsets = mask.map_or(offsets, |mask| {
            self.w.select(mask, offsets, offsets.ty.constant(0))
        });
        // Loads fetch the lanes faster than extractions do, and must be volatile to stay loads.
        let spilled = self.spilled_offsets();
        self.w.store(offsets, spilled);
        let load = |lane: u32| {
            let place = self.w.offset_by(spilled, 4 * lane);
            let offset = self.w.inst(I32, format_args!("load volatile i32, {place}"));
            let offset = self.w.cast("zext", offset, I64);
            let place = self.w.offset(start, offset);
            self.w.load(ty, place)
        };
        (0..offsets.ty.count()).map(load).collect()
    }

    fn has_gathers(&self) -> bool {
        self.target.fast_gather && self.target.has("avx2") && self.lanes >= 4
    }

    /// The instructions take signed offsets, which reach only half of the largest surface.
    pub fn signed_offsets(&mut self, start: Reg, offsets: Reg) -> (Reg, Reg) {
        (
            self.w.offset_by(start, 1_u64 << 31),
            self.w.bin_const("xor", offsets, 1 << 31),
        )
    }

    fn gather_unsigned(&mut self, ty: Ty, start: Reg, offsets: Reg, mask: Option<Reg>) -> Reg {
        if !self.has_gathers() {
            return self.gather(ty, start, offsets, mask);
        }
        let (middle, offsets) = self.signed_offsets(start, offsets);
        self.gather(ty, middle, offsets, mask)
    }

    /// Reads at `start` plus each of the 32-bit `offsets`. Idle lanes may read at `start` itself.
    pub fn gather(&mut self, ty: Ty, start: Reg, offsets: Reg, mask: Option<Reg>) -> Reg {
        let vector = offsets.ty.of(ty);
        if self.has_gathers() && ty.bytes() >= 4 {
            let pointers = self.w.offset(start, offsets);
            let mask = mask.unwrap_or(vector.of(BOOL).constant(1));
            return self.w.intrinsic(
                "masked.gather",
                vector,
                &[pointers, int(I32, 1), mask, vector.constant(0)],
            );
        }
        let elements = self.load_each(ty.into(), start, offsets, mask);
        (0..)
            .zip(elements)
            .fold(vector.poison(), |result, (lane, element)| {
                self.w.insert(result, element, lane)
            })
    }
}
