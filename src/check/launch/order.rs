//! Decides whether an earlier access is ordered before the current one.
//!
//! Each work-group has a clock, which ticks at a barrier, a fence or an atomic operation if an access
//! has been stamped since the tick before. Every barrier orders what its work-items *do*. A write
//! also needs a fence for its address space before others see it. So a read is ordered before all
//! that follows the next barrier, and a write before all that follows the next barrier with that fence.

use super::atomics::{Atomics, Link, Moment};
use super::copies::PendingCopies;
use super::stamp::{Format, Stamp};
use softgen_abi::check::ordering::Ordering;
use softgen_abi::check::{ProbedAccess, ProbedAtomic};

/// The memory in which races are looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Local,
    Global,
}

/// Says which accesses have been passed on to others: those whose tick is below these.
#[derive(Clone, Copy, Default)]
pub struct Passed {
    pub reads: u32,
    /// For each [`Space`]. Neither is above `reads`.
    pub writes: [u32; 2],
}

impl Passed {
    #[inline]
    pub fn includes(self, tick: u32, is_write: bool, space: Space) -> bool {
        match is_write {
            true => tick < self.writes[space as usize],
            false => tick < self.reads,
        }
    }

    pub fn join(&mut self, other: Self) {
        self.reads = self.reads.max(other.reads);
        self.writes = [0, 1].map(|space| self.writes[space].max(other.writes[space]));
    }

    /// Returns what `ordering`, at the tick `now`, passes on by itself.
    pub fn by_fence(ordering: Ordering, now: u32) -> Self {
        let fences = [ordering.fences_local(), ordering.fences_global()];
        Self {
            reads: now,
            writes: fences.map(|is_fenced| if is_fenced { now } else { 0 }),
        }
    }
}

/// The relation of an earlier access to the current one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    /// One actor has made both, or a barrier orders them.
    Ordered,
    /// Atomics order them.
    Synchronised,
    Unordered(Gap),
}

/// Says what lies, or does not lie, between two accesses that are not ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// Both are in one sub-group, which hides the race on hardware that runs it in lock step.
    WithinSubGroup,
    /// They are in one work-group, and no barrier lies between them.
    WithinGroup,
    BetweenGroups,
    /// The barrier with this site lies between them, but lacks the fence.
    Unfenced(usize),
    /// Atomics lie between them, but lack the order, the scope or the fence.
    WeakAtomics,
    /// The earlier one belongs to a copy that has not been waited for.
    PendingCopy,
}

/// What the latest barrier of a work-group or a sub-group has done.
#[derive(Clone, Copy, Default)]
struct Barrier {
    passed: Passed,
    site: usize,
}

/// The clock of the work-group that a thread runs, and all that orders its accesses.
pub struct Order {
    pub format: Format,
    /// The number of the work-group, and the shorter one that stamps may have for it.
    number: u64,
    group: u64,
    /// The number of work-items in it.
    items: usize,
    /// The base-2 logarithm of the sub-group size.
    sub_group_bits: u32,
    now: u32,
    /// An access has been stamped with `now`.
    is_now_used: bool,
    /// The clock has run out, so the rest of the work-group's accesses cannot be recorded.
    pub has_run_out: bool,
    barrier: Barrier,
    /// The latest barrier of each sub-group, as far as they have had one.
    sub_group_barriers: Vec<Barrier>,
    /// The latest fences of any work-item. They count for all at the next barrier, since a program
    /// may call `mem_fence` only in the work-items that have written.
    fences: Passed,
    pub copies: PendingCopies,
    /// This is `None` if no atomic of the kernel can order anything.
    atomics: Option<Box<Atomics>>,
}

impl Order {
    /// A work-group has at most `items`. The actors after those are the copies.
    pub fn new(format: Format, items: usize, sub_group_size: usize, synchronises: bool) -> Self {
        Self {
            format,
            number: 0,
            group: 0,
            items,
            sub_group_bits: sub_group_size.next_power_of_two().ilog2(),
            now: 1,
            is_now_used: false,
            has_run_out: false,
            barrier: Barrier::default(),
            sub_group_barriers: Vec::new(),
            fences: Passed::default(),
            copies: PendingCopies::new(items),
            atomics: synchronises.then(|| Box::new(Atomics::new(items))),
        }
    }

    pub fn synchronises(&self) -> bool {
        self.atomics.is_some()
    }

    pub fn start_group(&mut self, number: u64, items: usize) {
        let group = self.format.short_group(number);
        self.has_run_out = (self.atomics.as_mut())
            .is_some_and(|atomics| !atomics.change_group(self.group, self.now));
        (self.number, self.group, self.items) = (number, group, items);
        (self.now, self.is_now_used) = (1, false);
        self.barrier = Barrier::default();
        self.sub_group_barriers.clear();
        self.fences = Passed::default();
    }

    /// Returns the number of the work-group that has left `stamp`, if that is certain.
    pub fn group_of(&self, stamp: Stamp) -> Option<u64> {
        match self.format.group(stamp) {
            group if group == self.group => Some(self.number),
            group => self.format.tells_groups_apart.then_some(group),
        }
    }

    pub fn is_in_this_group(&self, stamp: Stamp) -> bool {
        self.format.group(stamp) == self.group
    }

    /// Returns a tick that is above that of every stamp so far.
    pub fn tick(&mut self) -> u32 {
        if std::mem::take(&mut self.is_now_used) {
            self.has_run_out |= self.now >= self.format.last_tick();
            self.now += 1;
        }
        self.now
    }

    /// Returns the stamp of an access that actor 0 makes now.
    #[inline]
    pub fn stamp(&mut self, site: u32, access: ProbedAccess) -> Stamp {
        self.is_now_used = true;
        self.format.stamp(self.group, self.now, site, access)
    }

    fn pass(&mut self, mut barrier: Barrier, site: usize, ordering: Ordering) -> Barrier {
        barrier.passed.join(Passed::by_fence(ordering, self.tick()));
        barrier.passed.join(self.fences);
        Barrier { site, ..barrier }
    }

    #[inline]
    pub fn pass_barrier(&mut self, site: usize, ordering: Ordering) {
        self.barrier = self.pass(self.barrier, site, ordering);
        self.copies.complete_awaited();
        if let Some(atomics) = &mut self.atomics {
            atomics.pass_barrier(ordering);
        }
    }

    /// `item` is any work-item of the sub-group.
    pub fn pass_sub_group_barrier(&mut self, item: usize, site: usize, ordering: Ordering) {
        let index = item >> self.sub_group_bits;
        let barrier = self.pass(self.sub_group_barrier(item), site, ordering);
        let length = self.sub_group_barriers.len().max(index + 1);
        self.sub_group_barriers.resize(length, Barrier::default());
        self.sub_group_barriers[index] = barrier;
        // The work-group's next barrier need not repeat this one's fence.
        self.fences.join(barrier.passed);
        let moment = self.moment(item);
        if let Some(atomics) = &mut self.atomics {
            atomics.pass_sub_group_barrier(moment.sub_group, ordering);
        }
    }

    fn sub_group_barrier(&self, item: usize) -> Barrier {
        let barrier = self.sub_group_barriers.get(item >> self.sub_group_bits);
        barrier.copied().unwrap_or_default()
    }

    pub fn pass_fence(&mut self, item: usize, ordering: Ordering) {
        let now = self.tick();
        if ordering.releases() {
            self.fences.join(Passed::by_fence(ordering, now));
        }
        if let Some(atomics) = &mut self.atomics {
            atomics.pass_fence(item, now, ordering);
        }
    }

    /// Notes that `item` has made an atomic operation on the object at a host `address`.
    pub fn pass_atomic(
        &mut self,
        item: usize,
        (space, address): (Space, usize),
        atomic: ProbedAtomic,
        ordering: Ordering,
    ) {
        let moment = self.moment(item);
        // A release is also a fence for its own address space, as SYCL's reductions expect.
        if atomic.writes && ordering.releases() && !ordering.is_counting() {
            self.fences.reads = moment.now;
            self.fences.writes[space as usize] = moment.now;
        }
        if let Some(atomics) = &mut self.atomics {
            atomics.operate(&moment, space, address, atomic, ordering);
        }
    }

    fn moment(&mut self, item: usize) -> Moment {
        let first = item >> self.sub_group_bits << self.sub_group_bits;
        Moment {
            item,
            now: self.tick(),
            sub_group: first..self.items.min(first + (1 << self.sub_group_bits)),
            by_barrier: self.barrier.passed,
            by_sub_group_barrier: self.sub_group_barrier(item).passed,
        }
    }

    /// Tells quickly, in the common cases, that `earlier` is ordered before `current`.
    #[inline]
    pub fn is_plainly_before(&self, earlier: Stamp, current: Stamp, space: Space) -> bool {
        let format = self.format;
        format.is_one_actor(earlier.0 ^ current.0)
            || format.group(earlier) == self.group
                && (self.barrier.passed).includes(format.tick(earlier), earlier.writes(), space)
                && self.copies.is_empty()
    }

    #[inline]
    pub fn relation(&self, earlier: Stamp, current: Stamp, space: Space) -> Relation {
        if self.is_plainly_before(earlier, current, space) {
            return Relation::Ordered;
        }
        let format = self.format;
        let (group, tick) = (format.group(earlier), format.tick(earlier));
        let (actor, own) = (format.actor(earlier), format.actor(current));
        let gap = if group == self.group {
            let is_near = self.distance(earlier, current) == Distance::SubGroup;
            let barriers = [
                Some(self.barrier),
                is_near.then(|| self.sub_group_barrier(own)),
            ];
            let find = |is_write| {
                let mut barriers = barriers.iter().flatten();
                barriers.find(|barrier| barrier.passed.includes(tick, is_write, space))
            };
            if self.copies.includes(actor, tick) {
                return Relation::Unordered(Gap::PendingCopy);
            } else if find(earlier.writes()).is_some() || self.items == 1 {
                return Relation::Ordered;
            }
            match find(false) {
                Some(barrier) => Gap::Unfenced(barrier.site),
                None if is_near => Gap::WithinSubGroup,
                None => Gap::WithinGroup,
            }
        } else {
            Gap::BetweenGroups
        };
        let Some(atomics) = &self.atomics else {
            return Relation::Unordered(gap);
        };
        let link = match gap {
            Gap::BetweenGroups => atomics.link_from_group(group, actor, tick, earlier, own),
            _ => atomics.link_in_group(actor, tick, earlier, space, own),
        };
        match link {
            Link::Orders => Relation::Synchronised,
            Link::TooWeak => Relation::Unordered(Gap::WeakAtomics),
            Link::None => Relation::Unordered(gap),
        }
    }

    #[inline]
    pub fn distance(&self, one: Stamp, other: Stamp) -> Distance {
        let format = self.format;
        let actors = [format.actor(one), format.actor(other)];
        if format.group(one) != format.group(other) {
            Distance::Launch
        } else if actors[0] == actors[1] {
            Distance::None
        } else if (actors[0] ^ actors[1]) >> self.sub_group_bits == 0
            && actors[0].max(actors[1]) < self.items
        {
            Distance::SubGroup
        } else {
            Distance::Group
        }
    }
}

/// The smallest set of work-items that holds the actors of two accesses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    None,
    SubGroup,
    Group,
    Launch,
}
