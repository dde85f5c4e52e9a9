//! Finds what the pointers inside a kernel's by-value arguments point to.
//!
//! SYCL passes all of a kernel's pointers inside one struct. The compiler lists those that the
//! kernel follows, and gives each a surface, called a *pointee*. They are looked up once for each
//! launch, and the kernel then uses them as it does buffers.

use super::job::Job;
use super::shared::Allocation;
use super::surfaces::EMPTY;
use softgen_abi::frame::{Extent, Surface};

/// The pointers of `CompiledKernel::pointees`, each with the shared allocation that it leads to.
/// Holding those keeps them valid even if the application frees them during the launch.
pub struct Pointees(Vec<(u64, Option<Allocation>)>);

impl Pointees {
    pub fn find(job: &Job) -> Self {
        let width = job.kernel.pointer_bits as usize / 8;
        let follow = |&offset: &u32| {
            let mut bytes = [0; 8];
            if let Some(stored) = job.args.get(offset as usize..offset as usize + width) {
                bytes[..width].copy_from_slice(stored);
            }
            let address = u64::from_le_bytes(bytes);
            // A pointer may also lie just past the end of its allocation.
            let allocation = job.shared.as_ref().and_then(|shared| {
                let before = || shared.find(address.checked_sub(1)?);
                shared.find(address).or_else(before)
            });
            (address, allocation.filter(|it| job.suits(&it.extent())))
        };
        Self(job.compiled().pointees.iter().map(follow).collect())
    }

    /// Fills in the pointees' `surfaces`. A pointer that leads to no shared allocation gets the
    /// largest of the `others` that it points into, or else an empty surface at the address 0.
    pub fn bind(&self, surfaces: &mut [Surface], others: &[Surface]) {
        for (surface, (address, allocation)) in surfaces.iter_mut().zip(&self.0) {
            let holds = |extent: &Extent| extent.at_address(*address, 1).is_some();
            let holders = others.iter().map(Surface::extent).filter(holds);
            let extent = allocation.as_ref().map(Allocation::extent);
            let Extent { host, size, base } = extent
                .or_else(|| holders.max_by_key(|extent| extent.size))
                .unwrap_or(Extent::EMPTY);
            *surface = Surface {
                host,
                size,
                base,
                ..EMPTY
            };
        }
    }
}
