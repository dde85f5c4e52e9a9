//! A stamp, which says in 64 bits who made an access, where, when and with what value.
//!
//! From the highest bits to the lowest, a stamp holds the work-group, the actor, the tick of the
//! group's clock, the site, the kind of access and a hash of the value written. An *actor* is a
//! work-item or an asynchronous copy. Each launch gives the fields the widths that it needs, and
//! leaves the rest to the tick. No tick is 0, so a stamp of 0 stands for no access.

use softgen_abi::check::{HASH_BITS, ProbedAccess};

const HASH: u64 = (1 << HASH_BITS) - 1;
const WRITES: u64 = 1 << HASH_BITS;
const ATOMIC: u64 = 2 << HASH_BITS;
const SITE_SHIFT: u32 = HASH_BITS + 2;

/// If the tick would get fewer bits than this, the number of the work-group loses its highest.
const MIN_TICK_BITS: u32 = 12;
const MAX_TICK_BITS: u32 = 31;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(pub u64);

impl Stamp {
    pub const EMPTY: Self = Self(0);

    #[inline]
    pub fn with_hash(self, hash: u32) -> Self {
        Self(self.0 | u64::from(hash) & HASH)
    }

    #[inline]
    pub fn writes(self) -> bool {
        self.0 & WRITES != 0
    }

    #[inline]
    pub fn is_atomic(self) -> bool {
        self.0 & ATOMIC != 0
    }

    #[inline]
    pub fn is_plain_write(self) -> bool {
        self.0 & (WRITES | ATOMIC) == WRITES
    }

    #[inline]
    pub fn has_kind_of(self, other: Self) -> bool {
        (self.0 ^ other.0) & (WRITES | ATOMIC) == 0
    }

    #[inline]
    pub fn has_hash_of(self, other: Self) -> bool {
        (self.0 ^ other.0) & HASH == 0
    }

    /// Tells whether the two accesses race unless something orders them.
    #[inline]
    pub fn conflicts_with(self, other: Self) -> bool {
        (self.0 | other.0) & WRITES != 0 && self.0 & other.0 & ATOMIC == 0
    }

    /// Tells whether every access that conflicts with `other` conflicts with this one too.
    #[inline]
    pub fn covers(self, other: Self) -> bool {
        (other.0 & !self.0 & WRITES) | (self.0 & !other.0 & ATOMIC) == 0
    }
}

/// Says where the fields of one launch's stamps lie.
#[derive(Clone, Copy)]
pub struct Format {
    tick_shift: u32,
    actor_shift: u32,
    group_shift: u32,
    /// No two work-groups have the same number in a stamp.
    pub tells_groups_apart: bool,
}

impl Format {
    pub fn new(groups: u64, actors: usize, sites: usize) -> Self {
        let bits = |count: u64| u64::BITS - count.saturating_sub(1).leading_zeros();
        let tick_shift = SITE_SHIFT + bits(sites as u64);
        let actor_bits = bits(actors as u64);
        let spare = (u64::BITS - 1).saturating_sub(tick_shift + actor_bits);
        let tick_bits = (spare.saturating_sub(bits(groups)))
            .clamp(MIN_TICK_BITS, MAX_TICK_BITS)
            .min(spare);
        Self {
            tick_shift,
            actor_shift: tick_shift + tick_bits,
            group_shift: tick_shift + tick_bits + actor_bits,
            tells_groups_apart: bits(groups) <= spare - tick_bits + 1,
        }
    }

    pub fn last_tick(self) -> u32 {
        (1 << (self.actor_shift - self.tick_shift)) - 1
    }

    /// Returns the number that stamps have for a work-group.
    pub fn short_group(self, group: u64) -> u64 {
        group << self.group_shift >> self.group_shift
    }

    /// Returns the stamp of an access by actor 0, without a hash.
    #[inline]
    pub fn stamp(self, group: u64, tick: u32, site: u32, access: ProbedAccess) -> Stamp {
        let is_atomic = access.atomic || access.is_meant_as_atomic;
        Stamp(
            group << self.group_shift
                | u64::from(tick) << self.tick_shift
                | u64::from(site) << SITE_SHIFT
                | if access.writes { WRITES } else { 0 }
                | if is_atomic { ATOMIC } else { 0 },
        )
    }

    /// Returns `stamp` for the actor that comes `count` after its own.
    #[inline]
    pub fn later_actor(self, stamp: Stamp, count: usize) -> Stamp {
        Stamp(stamp.0.wrapping_add((count as u64) << self.actor_shift))
    }

    #[inline]
    pub fn group(self, stamp: Stamp) -> u64 {
        stamp.0 >> self.group_shift
    }

    #[inline]
    pub fn actor(self, stamp: Stamp) -> usize {
        field(stamp, self.actor_shift, self.group_shift) as usize
    }

    #[inline]
    pub fn tick(self, stamp: Stamp) -> u32 {
        field(stamp, self.tick_shift, self.actor_shift) as u32
    }

    pub fn site(self, stamp: Stamp) -> usize {
        field(stamp, SITE_SHIFT, self.tick_shift) as usize
    }

    /// Tells whether `difference`, the bits in which stamps differ, leaves them one actor of one group.
    #[inline]
    pub fn is_one_actor(self, difference: u64) -> bool {
        difference >> self.actor_shift == 0
    }
}

#[inline]
fn field(stamp: Stamp, start: u32, end: u32) -> u64 {
    (stamp.0 & ((1 << end) - 1)) >> start
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_field_keeps_its_highest_value() {
        let access = ProbedAccess {
            writes: true,
            ..ProbedAccess::default()
        };
        for (groups, actors, sites) in [(1, 1, 1), (1000, 257, 33), (1 << 40, 8208, 70_000)] {
            let format = Format::new(groups, actors, sites);
            let (group, tick) = (format.short_group(groups - 1), format.last_tick());
            assert_eq!(format.tells_groups_apart, group == groups - 1);
            let stamp = format.stamp(group, tick, sites as u32 - 1, access);
            let stamp = format.later_actor(stamp, actors - 1).with_hash(u32::MAX);
            assert_eq!(format.group(stamp), group);
            assert_eq!(format.actor(stamp), actors - 1);
            assert_eq!(format.tick(stamp), tick);
            assert_eq!(format.site(stamp), sites - 1);
            assert!(stamp.is_plain_write());
        }
    }
}
