//! Checks the sizes of a launch against the device and the kernel, and chooses a local size.

use super::kernel::KernelBuild;
use crate::Result;
use crate::device::Version;
use crate::error::{bail, ensure};
use crate::exec::NdRange;
use opencl_sys::*;

/// The sizes that the application gave, with the unused dimensions filled in.
#[derive(Clone, Copy)]
pub struct LaunchSizes {
    pub dims: usize,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
}

impl LaunchSizes {
    /// The sizes of a launch by `clEnqueueTask`, which runs one work-item.
    pub const TASK: Self = Self {
        dims: 1,
        offset: [0; 3],
        global: [1; 3],
        local: Some([1; 3]),
    };

    /// Checks the sizes, and returns the range to launch, or `None` if it is empty.
    pub fn check(&self, kernel: &KernelBuild) -> Result<Option<NdRange>> {
        if self.global.contains(&0) && kernel.device.version >= Version::V2_1 {
            return Ok(None);
        }
        self.check_global(kernel)?;
        let local = match self.local.or_else(|| required_size(kernel)) {
            Some(local) => self.check_local(kernel, local)?,
            None if kernel.info().observes_groups => self.choose_local(kernel),
            // The kernel cannot tell how its work-items are grouped, so any size will do.
            None => [1; 3],
        };
        let wide = |sizes: [usize; 3]| sizes.map(|size| size as u64);
        Ok(Some(NdRange {
            dims: self.dims as u32,
            global: wide(self.global),
            offset: wide(self.offset),
            local: wide(local),
        }))
    }

    /// Returns the local size that the kernel would see in a launch that gives none.
    pub fn suggest(&self, kernel: &KernelBuild) -> Result<[usize; 3]> {
        self.check_global(kernel)?;
        Ok(required_size(kernel).unwrap_or_else(|| self.choose_local(kernel)))
    }

    fn check_global(&self, kernel: &KernelBuild) -> Result<()> {
        let global = &self.global[..self.dims];
        let offset = &self.offset[..self.dims];
        let bits = kernel.state.pointer_bits;
        let max = usize::MAX >> (usize::BITS - bits);
        ensure!(
            !global.contains(&0),
            CL_INVALID_GLOBAL_WORK_SIZE,
            "global size {global:?} is null or empty"
        );
        ensure!(
            global.iter().all(|&size| size <= max),
            CL_INVALID_GLOBAL_WORK_SIZE,
            "global size {global:?} does not fit this kernel's {bits}-bit size_t"
        );
        ensure!(
            global
                .iter()
                .zip(offset)
                .all(|(&size, &offset)| offset <= max - size),
            CL_INVALID_GLOBAL_OFFSET,
            "global offset {offset:?} plus size {global:?} does not fit this kernel's {bits}-bit size_t"
        );
        ensure!(
            product(global).is_some_and(|items| items <= isize::MAX as usize),
            CL_OUT_OF_RESOURCES,
            "global size {global:?} is more work-items than can be counted"
        );
        Ok(())
    }

    fn check_local(&self, kernel: &KernelBuild, local: [usize; 3]) -> Result<[usize; 3]> {
        let limits = &kernel.device.info;
        let name = &kernel.info().name;
        let global = &self.global[..self.dims];
        let shown = &local[..self.dims];
        if let Some(required) = required_size(kernel).filter(|&required| required != local) {
            bail!(
                CL_INVALID_WORK_GROUP_SIZE,
                "local size {shown:?} is not the {required:?} that kernel `{name}` requires"
            );
        }
        let items = product(&local).unwrap_or(usize::MAX);
        ensure!(
            items > 0,
            CL_INVALID_WORK_GROUP_SIZE,
            "local size {shown:?} is empty"
        );
        let device_max = limits.max_work_group_size;
        let kernel_max = kernel.max_group_size;
        ensure!(
            items <= device_max,
            CL_INVALID_WORK_GROUP_SIZE,
            "local size {items} is over this device's {device_max}"
        );
        ensure!(
            items <= kernel_max,
            CL_INVALID_WORK_GROUP_SIZE,
            "local size {items} is over the {kernel_max} that this device allows kernel `{name}`"
        );
        let item_max = limits.max_work_item_sizes;
        ensure!(
            (0..3).all(|dim| local[dim] <= item_max[dim]),
            CL_INVALID_WORK_ITEM_SIZE,
            "local size {shown:?} is over this device's {item_max:?} in a dimension"
        );
        let allows_remainder = !kernel.info().uniform_groups
            && (kernel.device.version < Version::V3_0 || limits.non_uniform_work_group_support);
        ensure!(
            allows_remainder || (0..3).all(|dim| self.global[dim].is_multiple_of(local[dim])),
            CL_INVALID_WORK_GROUP_SIZE,
            "global size {global:?} is no multiple of local size {shown:?}, and kernel `{name}` needs uniform work-groups"
        );
        Ok(local)
    }

    /// Chooses a local size as the real drivers do. Each dimension in turn gets the largest divisor
    /// of its global size that still fits in the work-group.
    fn choose_local(&self, kernel: &KernelBuild) -> [usize; 3] {
        let rules = &kernel.device.driver.rules;
        let max_extent = rules.max_chosen_group_extent.unwrap_or(usize::MAX);
        let max_items = rules.max_chosen_group_size.unwrap_or(usize::MAX);
        let mut room = kernel.max_group_size.min(max_items);
        std::array::from_fn(|dim| {
            let global = self.global[dim];
            let most = max_extent
                .min(room)
                .min(global)
                .min(kernel.device.info.max_work_item_sizes[dim]);
            let size = (1..=most)
                .rfind(|&size| global.is_multiple_of(size))
                .unwrap_or(1);
            room /= size;
            size
        })
    }
}

/// Returns the kernel's `reqd_work_group_size`, if it has one.
pub fn required_size(kernel: &KernelBuild) -> Option<[usize; 3]> {
    kernel
        .info()
        .required_group_size
        .map(|size| size.map(|extent| extent as usize))
}

/// Multiplies `sizes`, or returns `None` if the product overflows.
pub fn product(sizes: &[usize]) -> Option<usize> {
    sizes
        .iter()
        .try_fold(1usize, |product, &size| product.checked_mul(size))
}
