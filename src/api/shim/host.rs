//! The application's memory that a command reads or writes, possibly after its call has returned.

use super::parameter::{Length, Parameter, RawPointer};
use crate::Result;
use crate::error::{bail, ensure};
use crate::runtime::context::Context;
use crate::runtime::memory::{Extent, Pitches, Rect, Region, SharedAllocation};
use opencl_sys::CL_INVALID_VALUE;
use std::ffi::c_void;
use std::sync::Arc;

/// A pointer to as many bytes as the parameter in its `#[len(..)]` says, or null.
///
/// It stands for the promise that the bytes stay valid until the call's command has ended. They can
/// be written if `P`, the type in the C signature, is not `const`.
#[derive(Clone, Copy)]
pub struct HostBytes<P> {
    pointer: P,
    size: usize,
}

/// Bytes that a command reads.
pub type HostSource = HostBytes<*const c_void>;
/// Bytes that a command writes.
pub type HostDestination = HostBytes<*mut c_void>;

impl<P: RawPointer> Parameter for HostBytes<P> {
    type Raw = P;
    type Companion = Length;

    unsafe fn from_raw(pointer: P, Length(size): Length) -> Result<Self> {
        Ok(Self { pointer, size })
    }
}

impl<P: RawPointer> HostBytes<P> {
    pub fn address(&self) -> usize {
        self.pointer.cast_to::<u8>().addr()
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Returns the bytes as an operand of the call's command.
    pub fn region(&self, context: &Context) -> Result<Region> {
        // SAFETY: the caller of the API promised these bytes until the command has ended.
        unsafe { host_span(context, self.pointer, self.size) }
    }
}

/// Returns the `size` bytes at `pointer` as the operand of a command.
///
/// # Safety
/// The contract is that of [`host_rect`].
pub unsafe fn host_span(
    context: &Context,
    pointer: impl RawPointer,
    size: usize,
) -> Result<Region> {
    // SAFETY: this function has the same contract.
    unsafe { host_rect(context, pointer, [0; 3], [size, 1, 1], [size; 2]) }
}

/// Returns a rectangle of the bytes behind `pointer` as the operand of a command. If the pointer is
/// into SVM or USM of `context`, the rectangle must lie in that allocation, and keeps it alive.
///
/// # Safety
/// `pointer` must be null, or the rectangle must stay valid for as long as the region is in use:
/// for reading, and for writing unless the pointer is `const`.
pub unsafe fn host_rect<P: RawPointer>(
    context: &Context,
    pointer: P,
    origin: [usize; 3],
    extent: Extent,
    pitches: Pitches,
) -> Result<Region> {
    let base = pointer.cast_to::<u8>();
    let (rect, allocation) = locate(context, base.addr(), origin, extent, pitches)?;
    let owner = allocation.map(|allocation| allocation as _);
    // SAFETY: the caller promises the rectangle.
    Ok(unsafe { Region::new(base, rect, P::IS_MUTABLE, owner) })
}

/// Makes the checks of [`host_span`], for a command that does not touch the bytes.
pub fn check_host_span(context: &Context, address: usize, size: usize) -> Result<()> {
    locate(context, address, [0; 3], [size, 1, 1], [size; 2]).map(drop)
}

/// Returns the rectangle and the shared allocation that holds `address`, if there is one. The
/// rectangle must end inside that allocation or, without one, inside the address space.
fn locate(
    context: &Context,
    address: usize,
    origin: [usize; 3],
    extent: Extent,
    pitches: Pitches,
) -> Result<(Rect, Option<Arc<SharedAllocation>>)> {
    ensure!(address != 0, CL_INVALID_VALUE, "the pointer is null");
    let allocation = context.shared_memory().containing(address);
    let room = match &allocation {
        Some(allocation) => allocation.bytes_from(address),
        None if context.shared_memory().was_freed(address) => bail!(
            CL_INVALID_VALUE,
            "{address:#x} is in an SVM or USM allocation that was freed"
        ),
        None => usize::MAX - address,
    };
    match Rect::new(origin, extent, pitches) {
        Some(rect) if rect.bounds().end <= room => Ok((rect, allocation)),
        _ => bail!(
            CL_INVALID_VALUE,
            "region {extent:?} at {origin:?} is not inside the {room} bytes behind {address:#x}"
        ),
    }
}
