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

/// Returns the lanes whose bit is set in `mask`, in order.
#[inline]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A probe, as a whole batch of work-items has made it.
#[derive(Clone, Copy)]
pub struct BatchProbe<'a> {
    pub staging: &'a Staging,
    pub site: usize,
}

impl BatchProbe<'_> {
    fn word(self, index: usize) -> u32 {
        u32::from_le_bytes(self.staging.data.as_chunks().0[index])
    }

    /// Returns the local linear id of lane 0.
    pub fn first_item(self) -> usize {
        self.word(0) as usize
    }

    #[inline]
    pub fn lane(self, index: usize) -> LaneProbe {
        let index = index % MAX_LANES;
        LaneProbe {
            site: self.site,
            item: self.first_item() + index,
            surface: self.staging.surfaces[index],
            offset: self.staging.offsets[index],
            detail: self.word(DETAILS / 4 + index),
        }
    }

    /// Returns the lanes whose bit is set in `mask`, in order.
    pub fn active(self, mask: u64) -> impl Iterator<Item = LaneProbe> {
        lanes_of(mask).map(move |lane| self.lane(lane))
    }

    /// Returns those lanes of `mask` that have the surface of its lowest.
    #[inline]
    pub fn in_first_surface(self, mask: u64) -> u64 {
        let span = mask.trailing_zeros() as usize..=mask.ilog2() as usize;
        let surfaces = &self.staging.surfaces[span];
        let first = surfaces[0];
        if surfaces.iter().fold(0, |odd, other| odd | other ^ first) == 0 {
            return mask;
        }
        let same = lanes_of(mask).filter(|&lane| self.staging.surfaces[lane] == first);
        same.fold(0, |same, lane| same | 1 << lane)
    }

    /// Tells whether all lanes in `mask` are aligned, and lie inside one surface of `size` bytes.
    ///
    /// The loop makes no comparison, so that it is vectorised with the baseline instructions that
    /// the driver is compiled for. It combines words whose set bits reveal a fault instead.
    #[inline]
    pub fn is_valid(self, mask: u64, access: ProbedAccess, size: u64) -> bool {
        let last = size.wrapping_sub(access.size.into());
        // The sign bit is set by an offset that is negative, or is above the last valid one.
        let mut signs = last;
        let mut low_bits = 0;
        let mut add = |offset: u64| {
            signs |= last.wrapping_sub(offset) | offset;
            low_bits |= offset.wrapping_sub(access.skew.into());
        };
        let first = mask.trailing_zeros() as usize;
        let count = (mask >> first).trailing_ones() as usize;
        let offsets = &self.staging.offsets;
        match mask >> first >> (count - 1) {
            1 => (offsets[first..first + count].iter()).for_each(|&offset| add(offset)),
            _ => lanes_of(mask).for_each(|lane| add(offsets[lane])),
        }
        signs >> 63 == 0
            && low_bits & u64::from(access.align.saturating_sub(1)) == 0
            && self.in_first_surface(mask) == mask
    }
}
