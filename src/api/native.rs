//! Native kernels: functions of the application that run as commands.

use super::buffer::check_buffer;
use super::prelude::*;
use crate::check::unwritten;
use crate::guest::sanitizer::in_application;
use crate::runtime::command::Call;

entry_points!(
    fn clEnqueueNativeKernel(
        queue: Arc<Queue>,
        function: Option<unsafe extern "C" fn(*mut c_void)>,
        #[len(size)] arguments: InArray<u8, *mut c_void>,
        size: usize,
        count: cl_uint,
        #[len(count)] handles: InArray<Handle>,
        #[len(count)] handle_addresses: InArray<usize, *mut *const c_void>,
    ) -> Enqueued {
        let Some(function) = function else {
            bail!(CL_INVALID_VALUE, "user_func is null");
        };
        let bytes = arguments.get().unwrap_or_default().into_owned();
        ensure!(
            arguments.is_null() == (size == 0) && bytes.len() == size,
            CL_INVALID_VALUE,
            "args does not fit a cb_args of {size}"
        );
        let handles = handles.list("mem_list", CL_INVALID_VALUE)?;
        let handle_addresses = handle_addresses.list("args_mem_loc", CL_INVALID_VALUE)?;
        queue.require("native kernels", |device| {
            device.info.execution_capabilities & CL_EXEC_NATIVE_KERNEL != 0
        })?;

        let mut buffers = Vec::new();
        for (&handle, address) in handles.iter().zip(handle_addresses.iter()) {
            let offset = address.wrapping_sub(arguments.address());
            ensure!(
                offset.saturating_add(size_of::<Handle>()) <= size,
                CL_INVALID_VALUE,
                "{address:#x} of args_mem_loc is not inside args"
            );
            let buffer = Memory::from_handle(handle)?;
            check_buffer(&queue, &buffer)?;
            buffers.push((offset, buffer));
        }
        let work = Call(move || {
            let mut copy = copy_with_addresses(&bytes, &buffers);
            let copy = if copy.is_empty() {
                std::ptr::null_mut()
            } else {
                copy.as_mut_ptr()
            };
            // SAFETY: the application gave the function for this copy of its arguments, and the
            // closure keeps the buffers alive.
            in_application(|| unsafe { function(copy.cast()) })
        });
        Ok(Submission::new(queue, CL_COMMAND_NATIVE_KERNEL, work))
    }
);

/// Copies `arguments`, and writes the address of each buffer at the offset that it comes with. The
/// result has 16-byte elements so that it is as aligned as memory from `malloc`.
fn copy_with_addresses(arguments: &[u8], buffers: &[(usize, Arc<Memory>)]) -> Vec<u128> {
    let mut bytes = arguments.to_vec();
    for (offset, buffer) in buffers {
        // The function may write any of the bytes.
        unwritten::written(buffer.data().addr(), buffer.size());
        let address = buffer.data().expose_provenance().to_ne_bytes();
        bytes[*offset..][..address.len()].copy_from_slice(&address);
    }
    bytes.resize(bytes.len().next_multiple_of(size_of::<u128>()), 0);
    let (words, _) = bytes.as_chunks();
    words.iter().copied().map(u128::from_ne_bytes).collect()
}
