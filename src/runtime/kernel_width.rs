//! A kernel's SIMD width, which is its sub-group size, and the sizes that follow from it.
//!
//! The width may rest on an estimate that the compiler has to make. So it is asked for only where
//! the program can see it: in a query, or in the launch of a kernel that can see its sub-groups.

use super::kernel::KernelBuild;
use super::kernel_args::Argument;
use crate::device::Generation;
use crate::device::simd::{NARROWEST_ASSUMED_WIDTH, assumed_width};
use softgen_abi::program::WidthFacts;
use softgen_abi::settings::{Choices, Freedom};

/// Every lane costs a work-item's private memory, so a kernel with more bytes of it than this keeps
/// the lanes that the compiler chooses.
const MOST_PRIVATE_IN_LOCK_STEP: u64 = 512 << 10;

/// In a work-group of this many work-items, the widest sub-groups make the work-group functions
/// fastest, since they have the fewest partial results. That gains 3 to 10% on SYCL reductions.
const LARGE_GROUP: usize = 128;
const WIDEST_SUB_GROUP: u32 = 32;

impl KernelBuild {
    pub fn sub_group_size(&self) -> usize {
        if let Some(size) = self.info().required_sub_group_size {
            return size as usize;
        }
        let usual = match self.device.simd {
            Some(figures) => figures.width(&self.facts_for_registers(), self.device.scratch_size),
            None => assumed_width(self.info()),
        };
        let choices = Freedom::SubGroups.choices();
        choices.map_or(usual, |choices| self.vary_width(usual, choices)) as usize
    }

    /// Chooses one of the widths that the real compiler could give the kernel. The first seeds take
    /// the unusual ones in turn, from the narrowest up. Later seeds choose for each kernel by itself.
    fn vary_width(&self, usual: u32, choices: Choices) -> u32 {
        let mut widths = match self.device.simd {
            Some(figures) => {
                figures.possible_widths(&self.facts_for_registers(), self.device.scratch_size)
            }
            None => self.widths_without_estimate(usual),
        };
        widths.sort_by_key(|&width| (width == usual, width));
        let index = match choices.seed() {
            seed @ 1.. if seed < widths.len() as u64 => seed as usize - 1,
            _ => choices.for_name(&self.info().name).index(0, widths.len()),
        };
        widths[index]
    }

    /// Beignet falls back to half the width when it runs out of registers. That shrinks the largest
    /// work-group, so it is no choice for a kernel that could then not be launched at all.
    fn widths_without_estimate(&self, usual: u32) -> Vec<u32> {
        let narrow = || NARROWEST_ASSUMED_WIDTH as usize;
        let largest = self.device.max_kernel_group_size(narrow, true) as u64;
        let required = self.info().required_group_size.unwrap_or([1; 3]);
        let items = required
            .into_iter()
            .map(u64::from)
            .fold(1, u64::saturating_mul);
        match usual > NARROWEST_ASSUMED_WIDTH && items <= largest {
            true => vec![usual, NARROWEST_ASSUMED_WIDTH],
            false => vec![usual],
        }
    }

    /// Returns the number of work-items that are to run in lock step, if the compiler is not to choose
    /// it. Under `--vary` it is the GPU's, so that no more of them hide a missing barrier than there.
    pub(super) fn lanes_to_run(&self) -> Option<u32> {
        let choices = Freedom::Order.choices().or(Freedom::SubGroups.choices());
        let is_affordable = self.info().private_size <= MOST_PRIVATE_IN_LOCK_STEP;
        (choices.is_some() && is_affordable).then(|| self.sub_group_size() as u32)
    }

    /// Returns the size of the largest sub-group, as the driver reports it to the host and to the
    /// kernel, for work-groups of `items` work-items.
    pub fn max_sub_group_size(&self, items: usize) -> usize {
        match self.device.driver.rules.group_size_caps_sub_group_size {
            true => self.sub_group_size().min(items),
            false => self.sub_group_size(),
        }
    }

    /// Returns the values of `Variant::sub_group_size` and `Variant::max_sub_group_size` for
    /// work-groups of `items` work-items.
    pub(super) fn sub_groups_to_run(&self, items: usize) -> (Option<u32>, Option<u32>) {
        let info = self.info();
        if !info.sees_sub_groups {
            // The work-group functions are computed a sub-group at a time, and any size will do.
            let is_wide = items >= LARGE_GROUP && self.lanes_to_run().is_none();
            let fastest = if is_wide {
                WIDEST_SUB_GROUP
            } else {
                assumed_width(info)
            };
            let size = || info.required_sub_group_size.unwrap_or(fastest);
            return (info.uses_sub_groups.then(size), None);
        }
        let size = self.sub_group_size();
        let smaller = Some(self.max_sub_group_size(items)).filter(|&max| max < size);
        (Some(size as u32), smaller.map(|max| max as u32))
    }

    /// Returns `CL_KERNEL_WORK_GROUP_SIZE`. With twice the registers, a subslice holds half as many
    /// hardware threads, and only the widest code still fills the device's largest work-group.
    pub(super) fn largest_group(&self, cooperates: bool) -> usize {
        let width = || self.sub_group_size();
        let usual = self.device.max_kernel_group_size(width, cooperates);
        match self.has_large_registers() && width() < 32 {
            true => usual.div_ceil(2),
            false => usual,
        }
    }

    fn has_large_registers(&self) -> bool {
        self.built.wants_large_registers && self.device.generation > Generation::Gen12
    }

    /// Returns the facts that decide the width, with the live bytes scaled to 128 registers.
    fn facts_for_registers(&self) -> WidthFacts {
        let facts = self.width_facts().clone();
        WidthFacts {
            live_bytes: facts.live_bytes >> u32::from(self.has_large_registers()),
            ..facts
        }
    }

    pub fn preferred_group_multiple(&self) -> usize {
        self.device.preferred_group_multiple(self.sub_group_size())
    }

    /// Returns `CL_KERNEL_LOCAL_MEM_SIZE`.
    pub fn reported_local_size(&self, args: &[Argument]) -> u64 {
        let variables = self.info().local_size;
        let unit = self.device.simd.map_or(1, |figures| figures.local_unit);
        let padding = (unit - variables % unit) % unit;
        self.local_memory(args).saturating_add(padding)
    }

    /// Returns `CL_KERNEL_PRIVATE_MEM_SIZE` and `CL_KERNEL_SPILL_MEM_SIZE_INTEL`. NEO counts both for
    /// a hardware thread, and counts private arrays as spill for as long as they fit scratch memory.
    pub fn private_and_spill_size(&self) -> (u64, u64) {
        let Some(figures) = self.device.simd else {
            return (self.info().private_size, 0);
        };
        let width = self.sub_group_size() as u32;
        let facts = self.width_facts();
        match figures.scratch_size(facts, width) {
            size if size <= self.device.scratch_size.into() => (0, size),
            _ => (facts.array_bytes.saturating_mul(width.into()), 0),
        }
    }

    fn width_facts(&self) -> &WidthFacts {
        self.built
            .executable
            .width_facts(self.index, &self.info().name)
    }
}
