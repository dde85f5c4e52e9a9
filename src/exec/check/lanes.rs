//! Reads the operands of a probe from the staging area.

use softgen_abi::check::{DETAILS, ProbedAccess};
use softgen_abi::frame::{MAX_LANES, Staging};

/// One work-item's part in a probe.
#[derive(Clone, Copy)]
pub struct Lane {
    pub site: usize,
    pub item: usize,
    pub surface: u32,
    pub offset: u64,
    pub detail: u32,
}

#[derive(Clone, Copy)]
pub struct Lanes<'a> {
    pub staging: &'a Staging,
    pub site: usize,
    /// The group's highest local linear id.
    pub last_item: usize,
}

impl Lanes<'_> {
    #[inline]
    pub fn get(self, index: usize) -> Lane {
        let (index, (words, _)) = (index % MAX_LANES, self.staging.data.as_chunks());
        Lane {
            site: self.site,
            item: (u32::from_le_bytes(words[index]) as usize).min(self.last_item),
            surface: self.staging.surfaces[index],
            offset: self.staging.offsets[index],
            detail: u32::from_le_bytes(words[DETAILS / 4 + index]),
        }
    }

    /// Those whose bit is set in `mask`, in order.
    pub fn among(self, mut mask: u64) -> impl Iterator<Item = Lane> {
        std::iter::from_fn(move || {
            let lane = (mask != 0).then(|| self.get(mask.trailing_zeros() as usize));
            mask &= mask.wrapping_sub(1);
            lane
        })
    }
}

/// What holds for all the lanes of an access.
pub struct Spread {
    /// They are aligned, and inside the surface of the first.
    pub is_sound: bool,
    pub is_one_place: bool,
}

impl Spread {
    /// Uses no comparison, so that the loop is vectorised with the driver's baseline instructions.
    #[inline]
    pub fn of(staging: &Staging, mask: u64, first: Lane, touch: ProbedAccess, size: u64) -> Self {
        let last = size.wrapping_sub(touch.size.into());
        let (mut signs, mut differences, mut surfaces) = (last, 0, 0);
        let mut add = |offset: u64, surface: u32| {
            signs |= last.wrapping_sub(offset) | offset;
            differences |= offset ^ first.offset;
            surfaces |= surface ^ first.surface;
        };
        let (skipped, count) = (mask.trailing_zeros() as usize, mask.count_ones() as usize);
        let lanes = staging.offsets.iter().zip(&staging.surfaces);
        if (mask >> skipped).trailing_ones() as usize == count {
            lanes
                .skip(skipped)
                .take(count)
                .for_each(|(&offset, &surface)| add(offset, surface));
        } else {
            let active = lanes.enumerate().filter(|(lane, _)| mask >> lane & 1 == 1);
            active.for_each(|(_, (&offset, &surface))| add(offset, surface));
        }
        let low_bits = differences | first.offset.wrapping_sub(touch.skew.into());
        Self {
            is_sound: signs >> 63 == 0
                && surfaces == 0
                && low_bits & u64::from(touch.align.saturating_sub(1)) == 0,
            is_one_place: differences == 0,
        }
    }
}
