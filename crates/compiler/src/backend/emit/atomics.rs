//! Atomics, a lane at a time unless all lanes update one place in the same way.
//!
//! A work-group runs on one thread, so those in local memory are plain loads and stores.

use super::site::{Progression, Site};
use super::writer::POINTER;
use super::*;
use softgen_abi::frame::{AccessKind, Staging};
use std::mem::offset_of;

impl Emitter<'_> {
    pub fn atomic(&mut self, value: Value, kind: Atomic) -> Reg {
        let (f, site) = (self.f, self.site(value));
        let addresses = self.locate(&site);
        let data: Vec<Reg> = f[value].args[operand::DATA..]
            .iter()
            .map(|&data| self.vector(data))
            .collect();
        match kind {
            Atomic::Load if self.is_single(&site) => self.perform(&site, kind, addresses, &[]),
            Atomic::Update(op) if self.is_single(&site) => {
                let combine = if op == Bin::Sub { Bin::Add } else { op };
                let total = self.reduce(combine, data[0], site.mask);
                let old = self.perform(&site, kind, addresses, &[total]);
                let olds = self.w.splat(old, self.lanes);
                let earlier = self.scan(combine, data[0], site.mask, false);
                self.binary(op, olds, earlier, Flags::default())
            }
            _ => {
                let operands = [&[addresses], &data[..]].concat();
                let olds = self.each_lane(site.mask, &operands, |this, _, parts| {
                    Some(this.perform(&site, kind, parts[0], &parts[1..]))
                });
                olds.expect("each atomic gives a result")
            }
        }
    }

    /// The host address of each lane, or the one that they share, as integers.
    fn locate(&mut self, site: &Site) -> Reg {
        let ty = Type::from(I64).with_lanes((!self.is_single(site)).then_some(self.lanes));
        let mut join = self.w.join();
        let is_settled = self.is_direct(site) && {
            let (addresses, mut tests) = self.addresses(site);
            if !self.is_local(site) {
                let low = self
                    .w
                    .bin_const("and", addresses, (site.run.bytes() - 1).into());
                tests.push(match ty.lanes {
                    Some(_) => {
                        let misaligned = self.w.compare_const("ne", low, 0);
                        self.w.none(misaligned)
                    }
                    None => self.w.compare_const("eq", low, 0),
                });
            }
            self.attempt(&mut join, tests, |_| vec![addresses])
        };
        if !is_settled {
            self.transfer(site, AccessKind::Locate);
            let place = self.staging(offset_of!(Staging, offsets));
            let addresses = self.w.load(ty, place);
            self.w.arrive(&mut join, vec![addresses]);
        }
        self.w.meet(join)[0]
    }

    fn addresses(&mut self, site: &Site) -> (Reg, Vec<Reg>) {
        if self.is_single(site) {
            let (address, tests) = self.window(
                site,
                Progression {
                    stride: 0,
                    is_guess: false,
                },
                site.run.bytes(),
            );
            return (self.w.cast("ptrtoint", address, I64), tests);
        }
        let (offsets, tests) = self.lane_offsets(site);
        let host = self.host(site.surface);
        let host = self.w.cast("ptrtoint", host, I64);
        let (hosts, offsets) = (
            self.w.splat(host, self.lanes),
            self.w.cast("zext", offsets, I64),
        );
        (self.w.bin("add", hosts, offsets), tests)
    }

    /// One atomic operation, which gives the old value.
    fn perform(&mut self, site: &Site, kind: Atomic, address: Reg, data: &[Reg]) -> Reg {
        let (ty, place) = (site.run.ty, self.w.convert("inttoptr", address, POINTER));
        if self.is_local(site) {
            let old = self.w.load(ty, place);
            let new = match kind {
                Atomic::Load => return old,
                Atomic::Exchange => data[0],
                Atomic::Update(op) => self.binary(op, old, data[0], Flags::default()),
                Atomic::CompareExchange => {
                    let matches = self.w.compare("eq", old, data[0]);
                    self.w.select(matches, data[1], old)
                }
            };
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
