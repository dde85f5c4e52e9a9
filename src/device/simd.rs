//! Chooses a kernel's SIMD width as the real compiler would, and sizes its scratch memory.
//!
//! Intel's compiler tries the widths from the widest down. It passes over one that it expects to be
//! slow for the kernel, and one at which the kernel's values do not fit the registers.

use softgen_abi::program::{KernelInfo, WidthFacts};

/// The least scratch memory that a hardware thread can have. Larger sizes are powers of two.
const LEAST_SCRATCH: u64 = 1024;
/// By how many bytes a work-item's estimate may pass the registers before it is taken to spill.
const SPILL_MARGIN: u64 = 48;

/// What decides the SIMD width on one generation of GPUs.
#[derive(Debug)]
pub struct SimdFigures {
    /// Each width, from the widest down, with the most live bytes of a work-item that fit at it.
    pub widths: &'static [(u32, u64)],
    /// The widest code for a kernel that shuffles, or that reads or writes blocks.
    pub with_shuffles: u32,
    /// The widest code for a kernel that scans its work-group.
    pub with_work_group_scan: u32,
    /// The widest code for a kernel that has a divergent loop, or more than `long_kernel`
    /// instructions.
    pub when_unprofitable: u32,
    pub long_kernel: u64,
    /// The widest code for a kernel that makes calls, or is built without optimisation.
    pub when_plain: u32,
    /// The code is no wider than it takes to hold a work-group whose size is known.
    pub fits_small_groups: bool,
    /// A kernel's local variables take a multiple of this many bytes.
    pub local_unit: u64,
}

/// The figures for Gen8 to Gen12. They were measured for Tiger Lake with the compiler of NEO 22.43,
/// whose widths for Skylake are nearly always the same.
pub const GEN8_TO_GEN12: SimdFigures = SimdFigures {
    widths: &[(32, 104), (16, 264), (8, 480)],
    with_shuffles: 16,
    with_work_group_scan: 16,
    when_unprofitable: 16,
    long_kernel: 8000,
    when_plain: 8,
    fits_small_groups: true,
    local_unit: 32,
};

/// The figures for Arc A, Meteor Lake and Arrow Lake. They were measured for Arc A with the same
/// compiler.
pub const XE_HPG: SimdFigures = SimdFigures {
    with_work_group_scan: 32,
    ..GEN8_TO_GEN12
};

/// The figures for the chips whose registers are twice as wide, and which have no width of 8. Only
/// calls and a lack of registers make their code narrower than 32.
pub const XE_HPC_AND_LATER: SimdFigures = SimdFigures {
    widths: &[(32, 264), (16, 480)],
    with_shuffles: 32,
    when_unprofitable: 32,
    when_plain: 16,
    fits_small_groups: false,
    ..XE_HPG
};

impl SimdFigures {
    /// Returns the widest code that the compiler tries for a kernel, whatever its registers.
    fn widest(&self, facts: &WidthFacts) -> u32 {
        let size = facts.group_size.filter(|_| self.fits_small_groups);
        let items = size.and_then(|size| size.into_iter().try_fold(1, u32::checked_mul));
        let limits = [
            facts.shuffles.then_some(self.with_shuffles),
            facts.scans_work_group.then_some(self.with_work_group_scan),
            (facts.makes_calls || facts.is_unoptimised).then_some(self.when_plain),
            items.and_then(u32::checked_next_power_of_two),
        ];
        limits.into_iter().flatten().min().unwrap_or(u32::MAX)
    }

    /// Returns the width that the compiler most likely gives a kernel that requires none.
    /// `scratch_limit` is the device's scratch memory for a hardware thread, in bytes.
    pub fn width(&self, facts: &WidthFacts, scratch_limit: u32) -> u32 {
        let is_unprofitable = facts.has_divergent_loop || facts.instructions > self.long_kernel;
        let is_worthwhile = |&width: &u32| !is_unprofitable || width <= self.when_unprofitable;
        let mut possible = self.possible_widths(facts, scratch_limit).into_iter();
        possible.find(is_worthwhile).unwrap_or(self.narrowest())
    }

    /// Returns the widths that the compiler could give a kernel that requires none, from the widest
    /// down. A narrower one is always possible, since a small change may cost more registers.
    pub fn possible_widths(&self, facts: &WidthFacts, scratch_limit: u32) -> Vec<u32> {
        let widest = self.widest(facts);
        // A kernel that shuffles is usually written for sub-groups that are the rows of its
        // work-group, and gives wrong results otherwise. Its author has seen it get that width, so
        // the row decides wherever the estimate is within a third of a limit.
        let row = facts
            .group_size
            .filter(|_| facts.shuffles)
            .map(|size| size[0]);
        let thirds = |width: u32| match row {
            Some(row) if row == width => 4,
            Some(row) if row == width / 2 => 2,
            _ => 3,
        };
        // Arrays that do not fit scratch memory at a width of 16 are kept elsewhere.
        let fits_scratch = |width: u32| facts.array_bytes <= u64::from(scratch_limit / width);
        let is_possible = |&width: &u32| {
            let fits = facts.live_bytes <= self.room(width) * thirds(width) / 3
                && (fits_scratch(width) || !fits_scratch(16));
            (fits && width <= widest) || width == self.narrowest()
        };
        let all = self.widths.iter().map(|&(width, _)| width);
        all.filter(is_possible).collect()
    }

    /// Returns the bytes of scratch memory that a hardware thread takes, for the private arrays and
    /// for the values that do not fit the registers.
    pub fn scratch_size(&self, facts: &WidthFacts, width: u32) -> u64 {
        // The compiler tries hard to avoid a spill, so only a clear excess counts.
        let spilled = facts
            .live_bytes
            .saturating_sub(self.room(width).saturating_add(SPILL_MARGIN));
        let of_lane = facts.array_bytes.saturating_add(spilled);
        match of_lane.saturating_mul(width.into()) {
            0 => 0,
            size => size
                .max(LEAST_SCRATCH)
                .checked_next_power_of_two()
                .unwrap_or(size),
        }
    }

    fn room(&self, width: u32) -> u64 {
        let found = self.widths.iter().find(|row| row.0 == width);
        found.map_or(u64::MAX, |row| row.1)
    }

    fn narrowest(&self) -> u32 {
        self.widths[self.widths.len() - 1].0
    }
}

/// The width of the narrowest code that Beignet's compiler makes.
pub const NARROWEST_ASSUMED_WIDTH: u32 = 8;

/// Returns the sub-group size of a kernel that requires none, where nothing is estimated.
pub fn assumed_width(kernel: &KernelInfo) -> u32 {
    match kernel.required_group_size {
        // OpenCV's and CLBlast's gemm kernels assume that a row of such a group is one sub-group.
        Some([8, _, _]) if kernel.uses_sub_groups => NARROWEST_ASSUMED_WIDTH,
        _ => 16,
    }
}
