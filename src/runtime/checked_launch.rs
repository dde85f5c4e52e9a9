//! What checking mode is told of a launch by the host.

use super::kernel::{Kernel, KernelBuild};
use super::memory::{Memory, SharedAllocation, SharedKind};
use super::snapshot::Snapshot;
use crate::check::{Checker, HostLaunch, LaunchOrigin, Role};
use crate::exec::{Binding, NdRange};
use opencl_sys::*;
use std::ops::Range;
use std::sync::Arc;

/// A launch of up to this many work-items notes the bytes that it touches even in a context with one
/// queue. That costs it little, and the host may create a second queue next.
const SMALL_LAUNCH: u64 = 4096;

/// The SVM and USM that `clSetKernelExecInfo` allows a kernel to reach through stored pointers.
#[derive(Clone, Default)]
pub struct Declared {
    /// The sorted pointers that were given as SVM, and those that were given as USM.
    pointers: [Arc<[usize]>; 2],
    /// The types of USM of which every allocation is allowed.
    usm_types: Vec<cl_unified_shared_memory_type_intel>,
}

impl Declared {
    /// Replaces the list of pointers that has this `name`.
    pub fn set_pointers(&mut self, name: cl_kernel_exec_info, mut pointers: Vec<usize>) {
        pointers.sort_unstable();
        self.pointers[usize::from(name != CL_KERNEL_EXEC_INFO_SVM_PTRS)] = pointers.into();
    }

    /// Sets one of the `CL_KERNEL_EXEC_INFO_INDIRECT_*_ACCESS_INTEL` flags.
    pub fn set_indirect_access(&mut self, name: cl_kernel_exec_info, is_allowed: bool) {
        let usm_type = match name {
            CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL => CL_MEM_TYPE_HOST_INTEL,
            CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL => CL_MEM_TYPE_DEVICE_INTEL,
            _ => CL_MEM_TYPE_SHARED_INTEL,
        };
        self.usm_types.retain(|&other| other != usm_type);
        self.usm_types.extend(is_allowed.then_some(usm_type));
    }

    fn is_empty(&self) -> bool {
        self.usm_types.is_empty() && self.pointers.iter().all(|list| list.is_empty())
    }

    fn allows(&self, allocation: &SharedAllocation) -> bool {
        let points_into_it = |list: &Arc<[usize]>| {
            let first = list.partition_point(|&pointer| pointer < allocation.start().addr());
            list.get(first)
                .is_some_and(|&pointer| allocation.bytes_from(pointer) > 0)
        };
        self.pointers.iter().any(points_into_it)
            || matches!(&allocation.kind, SharedKind::Usm(usm) if self.usm_types.contains(&usm.memory_type))
    }
}

/// Describes a launch that this thread is enqueuing. `snapshot` must still have its owners.
pub fn host_launch(
    kernel: &Kernel,
    build: &KernelBuild,
    range: NdRange,
    snapshot: &Snapshot,
) -> Arc<HostLaunch> {
    let Snapshot {
        args,
        bindings,
        owners,
        ..
    } = snapshot;
    let bound: Vec<_> = bindings.iter().map(bytes_of).collect();
    let mut objects = Vec::new();
    let mut borrowed = Vec::new();
    for memory in owners
        .iter()
        .filter_map(|owner| owner.clone().downcast::<Memory>().ok())
    {
        let name = || {
            let index = bound
                .iter()
                .position(|bytes| bytes.start == memory.data().addr());
            index.map_or(Role::Object, |index| {
                Role::Argument(build.info().args[index].name.clone())
            })
        };
        borrowed.extend(memory.borrowed(name));
        // Kernels may use one pipe at the same time.
        if memory.is_buffer() || memory.image().is_some() {
            objects.push(memory.allocation());
        }
    }

    let declared = kernel.declared.lock().clone();
    let is_indirect = !declared.is_empty();
    let shared = kernel.context().shared_memory().clone();
    let is_declared = {
        let (shared, bound) = (shared.clone(), bound.clone());
        move |address| {
            shared.containing(address).is_none_or(|allocation| {
                let is_argument = |bytes: &Range<usize>| allocation.bytes_from(bytes.start) > 0;
                declared.allows(&allocation) || bound.iter().any(is_argument)
            })
        }
    };
    let locate = move |address| {
        let object = objects
            .iter()
            .find(|object| object.bytes.contains(&address));
        (object.cloned()).or_else(|| Some(shared.containing(address)?.allocation()))
    };
    let commands = kernel.context().checker().map(Checker::commands);
    let notes_touches = range.items() <= SMALL_LAUNCH || commands.is_some_and(|it| it.may_race());
    let origin = LaunchOrigin::new(build.state.clone(), range, args, bindings);
    if build.device.needs_large_buffer_option() && !build.built.executable.flags.large_buffers {
        origin.report_large_arguments(bindings);
    }
    origin.report_aliased_images(bindings);
    Arc::new(HostLaunch {
        origin,
        is_declared: Box::new(is_declared),
        is_indirect,
        touches: notes_touches.then(Default::default),
        locate: Box::new(locate),
        bound,
        borrowed,
    })
}

/// Returns the host's addresses of the memory that an argument is bound to.
fn bytes_of(binding: &Binding) -> Range<usize> {
    match *binding {
        Binding::Memory { host, size, .. } => host.addr()..host.addr() + size as usize,
        Binding::Value | Binding::Local { .. } => 0..0,
    }
}
