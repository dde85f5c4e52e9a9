//! The memory that a kernel's arguments refer to, as `cl_intel_kernel_allocations_info` lists it.

use super::kernel::Kernel;
use super::kernel_args::Argument;
use super::memory::SharedKind;
use crate::device::Device;
use opencl_sys::*;

impl Kernel {
    /// Returns an entry for each argument that is set to a memory object, or to SVM or USM.
    pub fn allocations(&self, device: &Device) -> Vec<_cl_kernel_allocation_info_intel> {
        let object_type = match device.is_discrete() {
            true => CL_MEM_TYPE_DEVICE_INTEL,
            false => CL_MEM_TYPE_HOST_INTEL,
        };
        let describe = |(index, argument): (usize, &Argument)| {
            let (start, size, type_) = match argument {
                Argument::Memory(memory) => {
                    let memory = memory.upgrade()?;
                    (memory.data(), memory.size(), object_type)
                }
                Argument::Address(address) => {
                    let allocation = self.context().shared_memory().containing(*address)?;
                    let memory_type = match &allocation.kind {
                        SharedKind::Usm(usm) => usm.memory_type,
                        SharedKind::Svm { .. } => CL_MEM_TYPE_UNKNOWN_INTEL,
                    };
                    (allocation.start(), allocation.size(), memory_type)
                }
                _ => return None,
            };
            Some(_cl_kernel_allocation_info_intel {
                base: start.cast(),
                size,
                type_,
                arg_index: index as cl_int,
            })
        };
        let args = self.args().clone();
        args.iter().enumerate().filter_map(describe).collect()
    }
}
