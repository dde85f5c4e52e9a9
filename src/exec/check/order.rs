//! Decides whether an earlier access is ordered before the current one.
//!
//! The clock ticks at each group's start, each barrier and each atomic operation, so it is enough
//! to remember when each of those last happened.

/// Who made an access, and when. All zeros means that nobody has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stamp {
    pub time: u32,
    /// A local linear id, with the flags below.
    item: u16,
    pub site: u16,
}

/// Other work-items of the same sub-group have read too.
const NEIGHBOURS: u16 = 1 << 14;
/// Work-items of other sub-groups have read too.
const STRANGERS: u16 = 1 << 15;

impl Stamp {
    pub fn item(self) -> usize {
        usize::from(self.item & !(NEIGHBOURS | STRANGERS))
    }
}

/// Whose access nothing orders before the current one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rival {
    /// A work-item of the same sub-group.
    Neighbour,
    /// A work-item of another sub-group.
    Stranger,
    OtherGroup,
}

/// The groups that a thread has run, each after the time at which it started.
#[derive(Default)]
pub struct Groups(Vec<(u32, u64)>);

impl Groups {
    /// The number of the group that left `stamp`.
    pub fn of(&self, stamp: Stamp) -> u64 {
        let started = &self.0[..self.0.partition_point(|&(start, _)| start <= stamp.time)];
        started.last().map_or(0, |&(_, number)| number)
    }
}

#[derive(Default)]
pub struct Order {
    groups: Groups,
    sub_group_size: usize,
    now: u32,
    group_start: u32,
    barrier: u32,
    /// By sub-group.
    sub_group_barriers: Vec<u32>,
    /// By work-item.
    atomics: Vec<u32>,
    /// The latest atomic operation on global memory, in any group and in an earlier one.
    global_atomic: u32,
    earlier_global_atomic: u32,
}

impl Order {
    pub fn new(sub_group_size: usize) -> Self {
        Self {
            sub_group_size,
            ..Self::default()
        }
    }

    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub fn take_groups(&mut self) -> Groups {
        std::mem::take(&mut self.groups)
    }

    pub fn has_global_atomics(&self) -> bool {
        self.global_atomic != 0
    }

    /// Makes this stand for another thread too, once both have finished.
    pub fn absorb(&mut self, other: &Self) {
        self.global_atomic |= other.global_atomic;
    }

    pub fn start_group(&mut self, number: u64, items: usize) {
        self.group_start = self.tick();
        self.groups.0.push((self.now, number));
        self.earlier_global_atomic = self.global_atomic;
        self.atomics.resize(items, 0);
        self.sub_group_barriers
            .resize(items.div_ceil(self.sub_group_size), 0);
    }

    pub fn pass_barrier(&mut self) {
        self.barrier = self.tick();
    }

    pub fn pass_sub_group_barrier(&mut self, item: usize) {
        self.sub_group_barriers[item / self.sub_group_size] = self.tick();
    }

    pub fn note_atomic(&mut self, item: usize, global: bool) {
        self.atomics[item] = self.tick();
        if global {
            self.global_atomic = self.now;
        }
    }

    pub fn stamp(&self, item: usize, site: usize) -> Stamp {
        Stamp {
            time: self.now,
            item: item as u16,
            site: u16::try_from(site).unwrap_or(u16::MAX),
        }
    }

    /// Local memory keeps nothing from one group to the next.
    pub fn is_in_this_group(&self, earlier: Stamp) -> bool {
        earlier.time >= self.group_start
    }

    /// `None` if `earlier` is ordered before what `item` does now.
    #[inline]
    pub fn rival(&self, earlier: Stamp, item: usize, global: bool) -> Option<Rival> {
        if !self.is_in_this_group(earlier) {
            return (global && earlier.time != 0).then_some(Rival::OtherGroup);
        }
        if earlier.time < self.barrier || usize::from(earlier.item) == item {
            return None;
        }
        // The size is a power of two.
        if earlier.item & STRANGERS != 0 || earlier.item() ^ item >= self.sub_group_size {
            return Some(Rival::Stranger);
        }
        (earlier.time >= self.sub_group_barriers[item >> self.sub_group_size.trailing_zeros()])
            .then_some(Rival::Neighbour)
    }

    /// The stamp that stands for both an `earlier` read and the one `now`.
    #[inline]
    pub fn join_reads(&self, earlier: Stamp, now: Stamp, global: bool) -> Stamp {
        let with = |flag| Stamp {
            time: now.time,
            item: earlier.item | flag,
            ..earlier
        };
        match self.rival(earlier, now.item(), global) {
            None => now,
            Some(Rival::Neighbour) => with(NEIGHBOURS),
            Some(Rival::Stranger) => with(STRANGERS),
            Some(Rival::OtherGroup) => earlier,
        }
    }

    /// Both sides have used atomics since `earlier`, so these may form a lock or a flag.
    pub fn may_be_synchronised(&self, earlier: Stamp, item: usize) -> bool {
        match self.is_in_this_group(earlier) {
            true => self.atomics[earlier.item()].min(self.atomics[item]) > earlier.time,
            false => {
                self.earlier_global_atomic > earlier.time && self.global_atomic > self.group_start
            }
        }
    }
}
