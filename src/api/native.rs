//! Native kernels: functions of the application that run as commands.

use super::buffer::check_buffer;
use super::prelude::*;
use crate::runtime::command::Call;

type NativeFn = unsafe extern "C" fn(*mut c_void);

/// The function gets a copy of the arguments, with each buffer's address at its offset.
fn call(function: NativeFn, arguments: &[u8], buffers: &[(usize, Arc<Memory>)]) {
    let mut bytes = arguments.to_vec();
    for (offset, buffer) in buffers {
        let address = buffer.data().expose_provenance().to_ne_bytes();
        bytes[*offset..][..address.len()].copy_from_slice(&address);
    }
    // As aligned as what `malloc` gives.
    bytes.resize(bytes.len().next_multiple_of(16), 0);
    let mut words: Vec<u128> = bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u128::from_ne_bytes)
        .collect();
    let copy = if words.is_empty() {
        std::ptr::null_mut()
    } else {
        words.as_mut_ptr()
    };
    // SAFETY: the application's function, with the argument that it was promised.
    unsafe { function(copy.cast()) }
}

entry_points!(
    fn clEnqueueNativeKernel(
        queue: Arc<Queue>,
        function: Option<NativeFn>,
        arguments: In<u8>,
        size: usize,
        count: cl_uint,
        handles: In<Handle>,
        places: In<*const u8>,
    ) -> Enqueued {
        let Some(function) = function else {
            bail!(CL_INVALID_VALUE, "user_func is null");
        };
        let bytes = arguments.slice(size).unwrap_or_default().into_owned();
        ensure!(
            arguments.is_null() == (size == 0) && bytes.len() == size,
            CL_INVALID_VALUE,
            "args does not fit a cb_args of {size}"
        );
        let handles = handles.list(count, "mem_list", CL_INVALID_VALUE)?;
        let places = places.list(count, "args_mem_loc", CL_INVALID_VALUE)?;
        queue.require("native kernels", |device| {
            device.info.execution_capabilities & CL_EXEC_NATIVE_KERNEL != 0
        })?;

        let mut buffers = Vec::new();
        for (&handle, place) in handles.iter().zip(places.iter()) {
            let offset = place.addr().wrapping_sub(arguments.address().addr());
            ensure!(
                offset.saturating_add(size_of::<Handle>()) <= size,
                CL_INVALID_VALUE,
                "{:p} of args_mem_loc is not inside args",
                *place
            );
            let buffer = Memory::from_handle(handle)?;
            check_buffer(&queue, &buffer)?;
            buffers.push((offset, buffer));
        }
        let work = Call(move || call(function, &bytes, &buffers));
        Ok(Submission::new(queue, CL_COMMAND_NATIVE_KERNEL, work))
    }
);
