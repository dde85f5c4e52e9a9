//! Atomics, a lane at a time unless all lanes update one place in the same way.
//!
//! A work-group runs on one thread, so those in local memory are plain loads and stores.

use super::site::{Progression, Site};
use super::syntax::POINTER;
use super::*;
use softgen_abi::frame::{Staging, TransferKind};
use std::mem::offset_of;

impl Emitter<'_> {
    /// Gives the old values, if they are used.
    pub fn atomic(&mut self, value: Value, kind: Atomic) -> Option<Reg> {
        let (f, site) = (self.f, self.site(value));
        let (start, offsets) = self.locate(&site);
        let data: Vec<Reg> = f[value].args[operand::DATA..]
            .iter()
            .map(|&data| self.vector(data))
            .collect();
        let perform = |this: &mut Self, offset: Reg, data: &[Reg]| {
            let offset = this.w.cast("zext", offset, I64);
            let place = this.w.offset(start, offset);
            this.perform(&site, kind, place, data)
        };
        match kind {
            Atomic::Load if self.is_single(&site) => Some(perform(self, offsets, &[])),
            Atomic::Update(op) if self.is_single(&site) => {
                let combine = if op == Bin::Sub { Bin::Add } else { op };
                let total = self.reduce(combine, data[0], site.mask);
                let old = perform(self, offsets, &[total]);
                let olds = self.w.splat(old, self.lanes);
                let earlier = self.scan(combine, data[0], site.mask, false);
                Some(self.binary(op, olds, earlier, Flags::default()))
            }
            Atomic::Exchange | Atomic::CompareExchange
                if self.is_single(&site) && self.lanes > 1 =>
            {
                let place = self.w.cast("zext", offsets, I64);
                let place = self.w.offset(start, place);
                self.exchange_together(&site, kind, place, &data)
            }
            Atomic::Update(_)
                if self.is_local(&site) && site.access.proven && !self.used.contains(&value) =>
            {
                let step = |this: &mut Self, parts: &[Reg]| {
                    perform(this, parts[0], &parts[1..]);
                };
                self.each_lane_unrolled(site.mask, &[offsets, data[0]], step);
                None
            }
            _ => self.each_lane(
                site.mask,
                &[&[offsets], &data[..]].concat(),
                |this, _, parts| {
                    let old = perform(this, parts[0], &parts[1..]);
                    this.used.contains(&value).then_some(old)
                },
            ),
        }
    }

    /// An address, and each lane's offset from it or the one that they share.
    fn locate(&mut self, site: &Site) -> (Reg, Reg) {
        let ty = Type::from(I64).with_lanes((!self.is_single(site)).then_some(self.lanes));
        let join = self.w.label();
        if self.is_direct(site) {
            let (start, offsets, mut tests) = if self.is_single(site) {
                let (address, tests) = self.window(site, Progression::SINGLE, site.run.bytes());
                (address, int(I32, 0), tests)
            } else {
                let (offsets, tests) = self.lane_offsets(site);
                (self.host(site), offsets, tests)
            };
            if !self.is_local(site) {
                tests.push(self.is_aligned(start, offsets, site.run.bytes()));
            }
            if tests.is_empty() {
                return (start, offsets);
            }
            self.attempt(join, tests, |this| {
                vec![start, this.w.cast("zext", offsets, I64)]
            });
        }
        self.transfer(site, TransferKind::Locate);
        let place = self.staging(offset_of!(Staging, offsets));
        let addresses = self.w.load(ty, place);
        self.w.arrive(join, vec![POINTER.constant(0), addresses]);
        let located = self.w.meet(join);
        (located[0], located[1])
    }

    fn is_aligned(&mut self, start: Reg, offsets: Reg, size: u32) -> Reg {
        let start = self.w.cast("ptrtoint", start, I32);
        let starts = offsets
            .ty
            .lanes
            .map_or(start, |lanes| self.w.splat(start, lanes));
        let addresses = self.w.bin("add", starts, offsets);
        let low = self.w.bin_const("and", addresses, (size - 1).into());
        let misaligned = self.w.compare_const("ne", low, 0);
        self.w.none(misaligned)
    }

    /// Lanes that exchange at one place take their turns on a copy, and one atomic then publishes the
    /// outcome. They start again if another thread got there first.
    fn exchange_together(
        &mut self,
        site: &Site,
        kind: Atomic,
        place: Reg,
        data: &[Reg],
    ) -> Option<Reg> {
        let copy = self.w.variable(site.run.ty.into());
        let again = self.w.fall_through();
        let before = self.perform(site, Atomic::Load, place, &[]);
        self.w.store(before, copy);
        let olds = self.each_lane(site.mask, data, |this, _, parts| {
            let old = this.w.load(site.run.ty, copy);
            let new = this.outcome(kind, old, parts);
            this.w.store(new, copy);
            Some(old)
        });
        let after = self.w.load(site.run.ty, copy);
        let found = self.perform(site, Atomic::CompareExchange, place, &[before, after]);
        let is_stale = self.w.compare("ne", found, before);
        self.repeat_if(is_stale, again);
        olds
    }

    /// What an operation leaves in memory.
    fn outcome(&mut self, kind: Atomic, old: Reg, data: &[Reg]) -> Reg {
        match kind {
            Atomic::Load => old,
            Atomic::Exchange => data[0],
            Atomic::Update(op) => self.binary(op, old, data[0], Flags::default()),
            Atomic::CompareExchange => {
                let matches = self.w.compare("eq", old, data[0]);
                self.w.select(matches, data[1], old)
            }
        }
    }

    /// One atomic operation, which gives the old value.
    fn perform(&mut self, site: &Site, kind: Atomic, place: Reg, data: &[Reg]) -> Reg {
        let ty = site.run.ty;
        if self.is_local(site) {
            let old = self.w.load(ty, place);
            if kind == Atomic::Load {
                return old;
            }
            let new = self.outcome(kind, old, data);
            self.w.store(new, place);
            return old;
        }
        let operation = match kind {
            Atomic::Load => {
                return self.w.inst(
                    ty,
                    format_args!("load atomic {ty}, {place} seq_cst, align {}", ty.bytes()),
                );
            }
            Atomic::CompareExchange => {
                let pair = self.w.inst(
                    ty,
                    format_args!("cmpxchg {place}, {}, {} seq_cst seq_cst", data[0], data[1]),
                );
                return self
                    .w
                    .inst(ty, format_args!("extractvalue {{{ty}, i1}} {pair:#}, 0"));
            }
            Atomic::Exchange => "xchg",
            Atomic::Update(Bin::SMin) => "min",
            Atomic::Update(Bin::SMax) => "max",
            Atomic::Update(op) => op.name(),
        };
        self.w.inst(
            ty,
            format_args!("atomicrmw {operation} {place}, {} seq_cst", data[0]),
        )
    }
}
