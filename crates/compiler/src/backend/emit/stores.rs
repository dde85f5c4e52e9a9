//! Stores: a scalar, whole vectors after a transposition, or scatters.

use super::loads::pitch;
use super::site::{Progression, Site};
use super::writer::list;
use super::*;
use softgen_abi::frame::TransferKind;

impl Emitter<'_> {
    pub fn store(&mut self, value: Value) {
        let (f, site) = (self.f, self.site(value));
        let mut operand = |data: Value| match (self.is_single(&site), self.is_uniform(data)) {
            (true, true) => self.kept(data),
            (true, false) => {
                let vector = self.vector(data);
                self.last_active(vector, site.mask)
            }
            (false, _) => self.vector(data),
        };
        let data: Vec<Reg> = f[value].args[operand::DATA..]
            .iter()
            .map(|&data| operand(data))
            .collect();

        let join = self.w.label();
        if !(self.is_direct(&site) && self.store_directly(&site, &data, join)) {
            for (place, &element) in self.staged_elements(&site).into_iter().zip(&data) {
                self.w.store(element, place);
            }
            self.transfer(&site, TransferKind::Write);
            self.w.arrive(join, Vec::new());
        }
        self.w.meet(join);
    }

    /// Tells whether no case is left for the driver.
    fn store_directly(&mut self, site: &Site, data: &[Reg], join: Label) -> bool {
        if self.is_single(site) {
            let (address, tests) = self.window(site, Progression::SINGLE, site.run.bytes());
            return self.attempt(join, tests, |this| {
                this.store_run(data, address);
                Vec::new()
            });
        }
        if let Some(is_settled) = self
            .progression(site)
            .and_then(|progression| self.store_dense(site, progression, data, join))
        {
            return is_settled;
        }
        let (offsets, tests) = self.lane_offsets(site);
        self.attempt(join, tests, |this| {
            let host = this.host(site);
            this.scatter(data, host, offsets, site.mask);
            Vec::new()
        })
    }

    fn store_run(&mut self, data: &[Reg], address: Reg) {
        for (&element, index) in data.iter().zip(0..) {
            let place = self.w.offset_by(address, index * element.ty.bytes());
            self.w.store(element, place);
        }
    }

    /// `None` if lanes inside the surface may be left, to be scattered.
    fn store_dense(
        &mut self,
        site: &Site,
        progression: Progression,
        data: &[Reg],
        join: Label,
    ) -> Option<bool> {
        let run = site.run;
        let pitch = pitch(run, progression.stride).filter(|&pitch| {
            pitch == run.count || pitch > run.count && self.has_mask_registers()
        })?;
        let (address, mut tests) = self.window(
            site,
            progression,
            (pitch * (self.lanes - 1) + run.count) * run.ty.bytes(),
        );
        let is_local = self.is_local(site);
        let can_mask = self.has_mask_registers()
            || is_local
            || self.target.has("avx") && run.ty.bytes() >= 4 && pitch == 1;
        let mask = site.mask.filter(|_| can_mask);
        let needs_all = site.mask.filter(|_| !can_mask);
        tests.extend(needs_all.map(|mask| self.w.all(mask)));

        let is_settled = self.attempt(join, tests, |this| {
            let mut columns = data.to_vec();
            if progression.stride < 0 {
                columns
                    .iter_mut()
                    .for_each(|column| *column = this.w.reverse(*column));
            }
            columns.resize(pitch as usize, columns[0].ty.poison());
            let rows = this.w.interleave(&columns);
            if mask.is_none() && pitch == run.count {
                this.store_run(&rows, address);
                return Vec::new();
            }
            let masks = this.row_masks(mask, run.count, pitch, progression.stride < 0);
            for ((row, mask), index) in rows.into_iter().zip(masks).zip(0..) {
                let place = this.w.offset_by(address, index * row.ty.bytes());
                this.store_masked(row, place, mask, is_local);
            }
            Vec::new()
        });
        if !is_settled && let Some((address, mask, tests)) = self.overhang(site) {
            self.attempt(join, tests, |this| {
                this.store_masked(data[0], address, mask, false);
                Vec::new()
            });
        }
        (is_settled || !progression.is_guess && needs_all.is_none()).then_some(is_settled)
    }

    /// For `pitch` vectors in memory order: which elements are among the first `count` of an active lane.
    fn row_masks(
        &mut self,
        mask: Option<Reg>,
        count: u32,
        pitch: u32,
        is_reversed: bool,
    ) -> Vec<Reg> {
        let lanes = self.lanes;
        let mask = mask.unwrap_or(Type::vector(BOOL, lanes).constant(1));
        let source = |at: u32| match at / pitch {
            _ if at % pitch >= count => lanes,
            lane if is_reversed => lanes - 1 - lane,
            lane => lane,
        };
        (0..pitch)
            .map(|row| {
                self.w.shuffle(mask, mask.ty.constant(0), lanes, |lane| {
                    source(row * lanes + lane)
                })
            })
            .collect()
    }

    /// With `is_exclusive`, no other thread uses the memory, and idle lanes may be written back unchanged.
    pub fn store_masked(&mut self, value: Reg, place: Reg, mask: Reg, is_exclusive: bool) {
        let masked = |w: &mut Writer| {
            w.statement(format_args!(
                "call void @llvm.masked.store({})",
                list([value, place, int(I32, 1), mask])
            ))
        };
        if self.has_mask_registers() {
            masked(&mut self.w);
        } else if is_exclusive {
            let old = self.w.load(value.ty, place);
            let old = self.w.inst(old.ty, format_args!("freeze {old}"));
            let blended = self.w.select(mask, value, old);
            self.w.store(blended, place);
        } else {
            // On AMD's processors a masked store takes four times as long as a plain one.
            let join = self.w.label();
            let all = self.w.all(mask);
            self.attempt(join, vec![all], |this| {
                this.w.store(value, place);
                Vec::new()
            });
            masked(&mut self.w);
            self.w.arrive(join, Vec::new());
            self.w.meet(join);
        }
    }

    /// Writes a run of elements at `start` plus each of the unsigned 32-bit `offsets`.
    pub fn scatter(&mut self, data: &[Reg], start: Reg, offsets: Reg, mask: Option<Reg>) {
        let (element, count) = (data[0].ty.scalar(), data.len() as u32);
        let rows = self.w.interleave(data);
        let bytes = element.bytes() * count;
        if self.has_mask_registers()
            && self.target.fast_gather
            && matches!(bytes, 4 | 8)
            && self.lanes >= 4
        {
            let (middle, offsets) = self.signed_offsets(start, offsets);
            let pointers = self.w.offset(middle, offsets);
            let all = self.w.concat(&rows);
            let runs = self
                .w
                .convert("bitcast", all, offsets.ty.of(Ty::int(bytes * 8)));
            let mask = mask.unwrap_or(offsets.ty.of(BOOL).constant(1));
            return self.w.statement(format_args!(
                "call void @llvm.masked.scatter({})",
                list([runs, pointers, int(I32, 1), mask])
            ));
        }
        // The offsets go to the start of the spill area, and the runs after them.
        let area = self.spill_area();
        let runs = self.w.offset_by(area, offsets.ty.bytes());
        self.store_run(&rows, runs);
        self.each_lane(mask, &[offsets], |this, lane, parts| {
            let before = this.w.bin_const("mul", lane, bytes.into());
            let own = this.w.offset(runs, before);
            let run = this.w.load(Type::vector(element, count), own);
            let offset = this.w.cast("zext", parts[0], I64);
            let address = this.w.offset(start, offset);
            this.w.store(run, address);
            None
        });
    }
}
