//! Decides whether an earlier access is ordered before the current one.
//!
//! Each thread has a logical clock, which ticks at the start of each work-group, at each barrier and
//! at each atomic operation. An access is stamped with that clock. Comparing the stamp with the
//! time of the latest barrier then tells whether a barrier lies between two accesses.

/// Records which work-item made an access, where and when. A time of 0 means that there was none.
#[derive(Clone, Copy, Debug, Default)]
pub struct AccessStamp {
    pub time: u32,
    /// The local linear id of the work-item, combined with the two flags below.
    item: u16,
    /// The index of the probe in `CompiledKernel::probe_sites`.
    pub site: u16,
}

/// The stamp also stands for reads by other work-items of the same sub-group.
const READ_BY_SUB_GROUP: u16 = 1 << 14;
/// The stamp also stands for reads by other sub-groups of the same work-group.
const READ_BY_GROUP: u16 = 1 << 15;

impl AccessStamp {
    pub fn item(self) -> usize {
        usize::from(self.item & !(READ_BY_SUB_GROUP | READ_BY_GROUP))
    }
}

/// Says how far apart the work-items of two unordered accesses are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RaceScope {
    /// Both are in one sub-group, which hides the race on hardware that runs it in lock step.
    WithinSubGroup,
    /// They are in different sub-groups of one work-group.
    BetweenSubGroups,
    /// They are in different work-groups.
    BetweenGroups,
}

/// The start time and the number of each work-group that a thread has run.
#[derive(Default)]
pub struct GroupLog(Vec<(u32, u64)>);

impl GroupLog {
    /// Returns the number of the work-group that left `stamp`.
    pub fn group_of(&self, stamp: AccessStamp) -> u64 {
        let started = &self.0[..self.0.partition_point(|&(start, _)| start <= stamp.time)];
        started.last().map_or(0, |&(_, number)| number)
    }
}

/// A thread's clock, and the time of the latest event of each kind that orders accesses.
#[derive(Default)]
pub struct AccessOrder {
    groups: GroupLog,
    /// This is a power of two.
    sub_group_size: usize,
    now: u32,
    group_start: u32,
    barrier: u32,
    /// The latest barrier of each sub-group.
    sub_group_barriers: Vec<u32>,
    /// The latest atomic operation of each work-item.
    atomics: Vec<u32>,
    /// The latest atomic operation on global memory.
    global_atomic: u32,
    /// The latest atomic operation on global memory before the current work-group started.
    earlier_global_atomic: u32,
}

impl AccessOrder {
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

    pub fn take_groups(&mut self) -> GroupLog {
        std::mem::take(&mut self.groups)
    }

    pub fn has_global_atomics(&self) -> bool {
        self.global_atomic != 0
    }

    /// Makes `has_global_atomics` answer for another thread too. Both threads must have finished.
    pub fn merge(&mut self, other: &Self) {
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

    /// Returns the stamp of an access that `item` makes now.
    pub fn stamp(&self, item: usize, site: usize) -> AccessStamp {
        AccessStamp {
            time: self.now,
            item: item as u16,
            site: u16::try_from(site).unwrap_or(u16::MAX),
        }
    }

    /// Returns whether the current work-group left `earlier`.
    pub fn is_in_this_group(&self, earlier: AccessStamp) -> bool {
        earlier.time >= self.group_start
    }

    /// Returns `None` if `earlier` is ordered before what `item` does now. An access to local memory
    /// by an earlier work-group never races, since each group has that memory to itself.
    #[inline]
    pub fn race_scope(&self, earlier: AccessStamp, item: usize, global: bool) -> Option<RaceScope> {
        if !self.is_in_this_group(earlier) {
            return (global && earlier.time != 0).then_some(RaceScope::BetweenGroups);
        }
        if earlier.time < self.barrier || usize::from(earlier.item) == item {
            return None;
        }
        // Two ids are in different sub-groups if they differ in a bit at or above the size.
        if earlier.item & READ_BY_GROUP != 0 || earlier.item() ^ item >= self.sub_group_size {
            return Some(RaceScope::BetweenSubGroups);
        }
        (earlier.time >= self.sub_group_barriers[item >> self.sub_group_size.trailing_zeros()])
            .then_some(RaceScope::WithinSubGroup)
    }

    /// Returns one stamp that stands for both an `earlier` read and the read `now`.
    #[inline]
    pub fn join_reads(&self, earlier: AccessStamp, now: AccessStamp, global: bool) -> AccessStamp {
        let with = |flag| AccessStamp {
            time: now.time,
            item: earlier.item | flag,
            ..earlier
        };
        match self.race_scope(earlier, now.item(), global) {
            None => now,
            Some(RaceScope::WithinSubGroup) => with(READ_BY_SUB_GROUP),
            Some(RaceScope::BetweenSubGroups) => with(READ_BY_GROUP),
            Some(RaceScope::BetweenGroups) => earlier,
        }
    }

    /// Returns whether both sides have used atomics since `earlier`. Those atomics may form a lock
    /// or a flag that orders the two accesses.
    pub fn may_be_synchronised(&self, earlier: AccessStamp, item: usize) -> bool {
        match self.is_in_this_group(earlier) {
            true => self.atomics[earlier.item()].min(self.atomics[item]) > earlier.time,
            false => {
                self.earlier_global_atomic > earlier.time && self.global_atomic > self.group_start
            }
        }
    }
}
