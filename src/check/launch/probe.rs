//! Reads the operands of a probe from the staging area.

use softgen_abi::check::{DETAILS, ProbedAccess};
use softgen_abi::frame::{MAX_LANES, Staging};

/// One work-item's part in a probe.
#[derive(Clone, Copy)]
pub struct LaneProbe {
    /// The index of the probe in `CompiledKernel::probe_sites`.
    pub site: usize,
    /// The local linear id of the work-item.
    pub item: usize,
    pub surface: u32,
    pub offset: u64,
    /// An extra operand, whose meaning the site's `ProbeEvent` gives.
    pub detail: u32,
}

/// A probe, as a whole batch of work-items has made it.
#[derive(Clone, Copy)]
pub struct BatchProbe<'a> {
    pub staging: &'a Staging,
    pub site: usize,
    /// The highest local linear id in the work-group.
    pub last_item: usize,
}

impl BatchProbe<'_> {
    #[inline]
    pub fn lane(self, index: usize) -> LaneProbe {
        let index = index % MAX_LANES;
        let (words, _) = self.staging.data.as_chunks();
        LaneProbe {
            site: self.site,
            item: (u32::from_le_bytes(words[index]) as usize).min(self.last_item),
            surface: self.staging.surfaces[index],
            offset: self.staging.offsets[index],
            detail: u32::from_le_bytes(words[DETAILS / 4 + index]),
        }
    }

    /// Returns the lanes whose bit is set in `mask`, in order.
    pub fn active(self, mut mask: u64) -> impl Iterator<Item = LaneProbe> {
        std::iter::from_fn(move || {
            let lane = (mask != 0).then(|| self.lane(mask.trailing_zeros() as usize));
            mask &= mask.wrapping_sub(1);
            lane
        })
    }
}

/// The facts that hold for all the active lanes of an access.
pub struct AccessSummary {
    /// Every lane is aligned, and lies inside the same surface as the first lane.
    pub is_valid: bool,
    /// Every lane has the same offset.
    pub is_one_address: bool,
}

impl AccessSummary {
    /// Summarises the lanes in `mask`, of which `first` is the lowest. `size` is that of its surface.
    ///
    /// The loop makes no comparison, so that it is vectorised with the baseline instructions that
    /// the driver is compiled for. It combines words whose set bits reveal a fault instead.
    #[inline]
    pub fn of(
        staging: &Staging,
        mask: u64,
        first: LaneProbe,
        access: ProbedAccess,
        size: u64,
    ) -> Self {
        let last = size.wrapping_sub(access.size.into());
        // The sign bit is set by an offset that is negative, or is above the last valid one.
        let mut signs = last;
        // These collect the bits in which any lane differs from the first.
        let mut differences = 0;
        let mut surfaces = 0;
        let mut add = |offset: u64, surface: u32| {
            signs |= last.wrapping_sub(offset) | offset;
            differences |= offset ^ first.offset;
            surfaces |= surface ^ first.surface;
        };
        let first_lane = mask.trailing_zeros() as usize;
        let count = mask.count_ones() as usize;
        let lanes = staging.offsets.iter().zip(&staging.surfaces);
        if (mask >> first_lane).trailing_ones() as usize == count {
            lanes
                .skip(first_lane)
                .take(count)
                .for_each(|(&offset, &surface)| add(offset, surface));
        } else {
            let active = lanes.enumerate().filter(|(lane, _)| mask >> lane & 1 == 1);
            active.for_each(|(_, (&offset, &surface))| add(offset, surface));
        }
        let low_bits = differences | first.offset.wrapping_sub(access.skew.into());
        Self {
            is_valid: signs >> 63 == 0
                && surfaces == 0
                && low_bits & u64::from(access.align.saturating_sub(1)) == 0,
            is_one_address: differences == 0,
        }
    }
}
