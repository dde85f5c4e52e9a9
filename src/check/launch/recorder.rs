//! Adds the accesses of one batch to a shadow, and compares them with those that it holds.
//!
//! A cell keeps only what a later access could race with. A stamp gives way to one that is ordered
//! after it and covers it. Of reads or atomics that nothing orders, the cell keeps the two whose
//! actors are furthest apart: if a barrier orders both before a later access, it orders all.

use super::log::Entry;
use super::order::{Distance, Gap, Order, Relation, Space};
use super::probe::lanes_of;
use super::shadow::{PAGE_BITS, Page, Shadow, Shadows, cell_bits_for};
use super::stamp::Stamp;
use parking_lot::MutexGuard;
use softgen_abi::check::{ProbeEvent, ProbeSite};

/// The most stamps in a cell: a write, an atomic and two reads, for instance.
const MOST_LAYERS: usize = 4;

/// The access of a lane, and an earlier one that nothing orders before it.
#[derive(Clone, Copy)]
pub struct Race {
    pub lane: usize,
    pub earlier: Stamp,
    pub gap: Gap,
}

/// What the accesses of a batch have met.
#[derive(Default)]
pub struct Outcome {
    pub race: Option<Race>,
    /// Two of them would race but for their values or for atomics, which may differ the next time.
    pub is_excused: bool,
}

pub struct Recorder<'a> {
    pub sites: &'a [ProbeSite],
    pub order: &'a Order,
    pub budget: &'a Shadows,
    pub shadow: &'a Shadow,
    pub space: Space,
    /// The offset in the shadow of the first byte of the surface.
    pub start: usize,
    /// The bytes that each lane accesses.
    pub size: usize,
    pub outcome: Outcome,
}

impl<'a> Recorder<'a> {
    /// `stamp` is that of actor 0. The accesses belong to the actor `copy`, or else to the lanes.
    #[inline]
    pub fn record(&mut self, entry: &Entry, stamp: Stamp, copy: Option<usize>) {
        let format = self.order.format;
        let stamp = format.later_actor(stamp, copy.unwrap_or(entry.header.item as usize));
        let mut mask = entry.header.mask;
        let first = mask.trailing_zeros() as usize;
        let offset = self.start + entry.offset(first) as usize;
        let fills_cells = 1 << cell_bits_for(offset, self.size) == self.size;
        if copy.is_none() && fills_cells && entry.is_run(self.size as u32) {
            mask = self.record_run(entry, stamp, offset);
        } else if !stamp.is_plain_write() && !self.order.synchronises() && entry.is_run(0) {
            // The cell would keep only these two.
            mask = 1 << first | 1 << mask.ilog2();
        }
        let mut held = None;
        for lane in lanes_of(mask) {
            let own = format.later_actor(stamp, if copy.is_some() { 0 } else { lane });
            let offset = self.start + entry.offset(lane) as usize;
            self.record_lane(&mut held, lane, offset, own.with_hash(entry.detail(lane)));
        }
    }

    /// Records lanes that fill neighbouring cells from `offset` on, for as long as those cells are
    /// empty or hold only earlier accesses of the same lanes. Returns the mask of the other lanes.
    #[inline]
    fn record_run(&mut self, entry: &Entry, stamp: Stamp, mut offset: usize) -> u64 {
        let format = self.order.format;
        let cell_bits = self.size.ilog2();
        let mask = entry.header.mask;
        let (mut lane, end) = (mask.trailing_zeros() as usize, mask.ilog2() as usize + 1);
        while lane < end {
            let Some(mut page) = self.shadow.page(offset >> PAGE_BITS) else {
                return 0;
            };
            if !page.prepare(cell_bits, self.budget) {
                return 0;
            }
            let first = page.cell_at(offset);
            let count = (page.cells() - first).min(end - lane);
            let is_simple = page.cell_bits == cell_bits && page.has_one_layer();
            let cells = &mut page.stamps[first..first + count];
            let own = |index: usize| format.later_actor(stamp, lane + index);
            let all = Stamp(cells.iter().fold(0, |all, cell| all | cell.0));
            let is_own = || {
                let differences = cells
                    .iter()
                    .enumerate()
                    .map(|(index, cell)| cell.0 ^ own(index).0);
                let is_covered = stamp.is_plain_write() || !stamp.is_atomic() && !all.writes();
                is_covered && format.is_one_actor(differences.fold(0, |all, bits| all | bits))
            };
            if !is_simple || all != Stamp::EMPTY && !is_own() {
                return mask >> lane << lane;
            }
            let cells = cells.iter_mut().enumerate();
            match entry.details.get(lane..lane + count) {
                Some(hashes) => (cells.zip(hashes))
                    .for_each(|((index, cell), &hash)| *cell = own(index).with_hash(hash)),
                None => cells
                    .for_each(|(index, cell)| *cell = own(index).with_hash(entry.header.detail)),
            }
            lane += count;
            offset += count << cell_bits;
        }
        0
    }

    /// `held` is the page that the lane before has left locked, with its number.
    #[inline]
    fn record_lane(
        &mut self,
        held: &mut Option<(usize, MutexGuard<'a, Page>)>,
        lane: usize,
        mut offset: usize,
        stamp: Stamp,
    ) {
        let end = offset + self.size;
        let cell_bits = cell_bits_for(offset, self.size);
        while offset < end {
            let number = offset >> PAGE_BITS;
            if held.as_ref().is_none_or(|&(known, _)| known != number) {
                // A thread that holds one lock must not wait for another.
                *held = None;
                *held = self.shadow.page(number).map(|page| (number, page));
            }
            let Some((_, page)) = held else { return };
            if !page.prepare(cell_bits, self.budget) {
                return;
            }
            let cell = page.cell_at(offset);
            let old = page.stamps[cell];
            let gives_way = old == Stamp::EMPTY
                || stamp.covers(old) && self.order.is_plainly_before(old, stamp, self.space);
            if gives_way && page.has_one_layer() {
                page.stamps[cell] = stamp;
            } else {
                self.update(page, cell, lane, stamp);
            }
            offset += 1 << page.cell_bits;
        }
    }

    /// Compares `stamp` with each stamp of a cell, and then gives it a place if it needs one.
    #[inline(never)]
    fn update(&mut self, page: &mut Page, cell: usize, lane: usize, stamp: Stamp) {
        let (order, cells) = (self.order, page.cells());
        let mut free = None;
        // These are the places of the stamps of the same kind that stay.
        let mut peers = [None; 2];
        let mut is_needed = true;
        let mut place = cell;
        while let Some(slot) = page.stamps.get_mut(place) {
            let old = *slot;
            if old != Stamp::EMPTY && (old.conflicts_with(stamp) || stamp.covers(old)) {
                let is_superseded = match order.relation(old, stamp, self.space) {
                    Relation::Unordered(_) if !old.conflicts_with(stamp) => false,
                    // It is common and harmless for many work-items to store one value in a flag.
                    Relation::Unordered(gap)
                        if gap != Gap::PendingCopy && self.is_repeat(old, stamp) =>
                    {
                        (self.outcome.is_excused, is_needed) = (true, false);
                        false
                    }
                    Relation::Unordered(gap) => {
                        let earlier = old;
                        self.outcome.race.get_or_insert(Race { lane, earlier, gap });
                        true
                    }
                    relation => {
                        self.outcome.is_excused |= relation == Relation::Synchronised;
                        true
                    }
                };
                if is_superseded && stamp.covers(old) {
                    *slot = Stamp::EMPTY;
                }
            }
            if *slot == Stamp::EMPTY {
                free.get_or_insert(place);
            } else if order.distance(old, stamp) == Distance::None
                && order.format.tick(old) == order.format.tick(stamp)
                && old.covers(stamp)
            {
                is_needed = false;
            } else if old.has_kind_of(stamp) {
                peers[usize::from(peers[0].is_some())] = Some(place);
            }
            place += cells;
        }
        let place = match (peers, free) {
            _ if !is_needed => return,
            ([Some(one), Some(other)], _) => {
                let [kept, rival] = [page.stamps[one], page.stamps[other]];
                if order.distance(kept, stamp) <= order.distance(kept, rival) {
                    return;
                }
                other
            }
            (_, Some(free)) => free,
            _ if place / cells < MOST_LAYERS && page.add_layer(self.budget) => place,
            _ => place - cells,
        };
        page.stamps[place] = stamp;
    }

    /// Tells whether both are plain writes of one value.
    fn is_repeat(&self, earlier: Stamp, current: Stamp) -> bool {
        earlier.is_plain_write()
            && current.is_plain_write()
            && earlier.has_hash_of(current)
            && matches!(
                self.sites[self.order.format.site(earlier)].event,
                ProbeEvent::Access(access) if access.size as usize == self.size
            )
    }
}
