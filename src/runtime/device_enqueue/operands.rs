//! Reads the operands of a service from the memory of the work-item that asks for it.
//!
//! Addresses and sizes come from the kernel, so any of them may be wrong. In each function, `what`
//! names the operand for the error message.

use crate::exec::CallerMemory;
use crate::{Error, Result};
use opencl_sys::CL_INVALID_VALUE;
use softgen_abi::service::Enqueue;

pub fn read_bytes(
    memory: &mut dyn CallerMemory,
    address: u64,
    size: u64,
    what: &str,
) -> Result<Vec<u8>> {
    if size == 0 {
        return Ok(Vec::new());
    }
    memory.read(address, size).ok_or_else(|| {
        let message = format!("the {what} is outside the kernel's memory");
        Error::new(CL_INVALID_VALUE, message)
    })
}

pub fn read_words(
    memory: &mut dyn CallerMemory,
    address: u64,
    count: u64,
    what: &str,
) -> Result<Vec<u64>> {
    let bytes = read_bytes(memory, address, count.saturating_mul(8), what)?;
    let (words, _) = bytes.as_chunks();
    Ok(words.iter().copied().map(u64::from_le_bytes).collect())
}

/// Reads the operands of `enqueue_kernel` or `enqueue_marker`.
pub fn read_request(memory: &mut dyn CallerMemory, address: u64) -> Result<Enqueue> {
    const SIZE: usize = size_of::<Enqueue>();
    let mut bytes = [0; SIZE];
    bytes.copy_from_slice(&read_bytes(memory, address, SIZE as u64, "request")?);
    // SAFETY: the structure consists of integers, so any bytes are a valid value of it.
    Ok(unsafe { std::mem::transmute::<[u8; SIZE], Enqueue>(bytes) })
}
