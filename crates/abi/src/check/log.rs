//! The log in which a checked kernel writes most of its probes, for the driver to replay later.
//!
//! The log is an array of `u32`. An entry stands for one probe of a whole batch. It is an
//! [`EntryHeader`], then each lane's offset if the offsets are not evenly spaced, and then each
//! lane's detail if the details differ. Those lists include the idle lanes. An offset is cut to 32
//! bits, so an entry that reaches [`FAR_OFFSET`] ends with a third list, of the offsets' high words.

use crate::frame::MAX_LANES;

/// The value of [`EntryHeader::stride`] which says that the offsets are listed.
pub const LISTED: i16 = i16::MIN;

/// Only the driver logs an access at this offset or above. It leaves a margin below 2^32, so that no
/// two offsets in another entry are neighbours by wrapping around.
pub const FAR_OFFSET: u64 = (1 << 32) - 4096;

/// The length of a header, in words.
pub const HEADER_WORDS: usize = size_of::<EntryHeader>() / size_of::<u32>();
/// The length of the longest entry, in words.
pub const MAX_ENTRY_WORDS: usize = HEADER_WORDS + 3 * MAX_LANES;

/// What `Frame::log` points to.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ProbeLog {
    /// Where the next entry goes.
    pub next: *mut u32,
    /// The kernel may append an entry while `next` is below this. Otherwise it calls the driver.
    pub end: *const u32,
    /// The same for the entry of a barrier. This end is nearer, so that the log is replayed at a
    /// barrier and while it is still in the processor's cache.
    pub barrier_end: *const u32,
    /// The limits of each surface in the table. They may rise, but never fall.
    pub limits: *const SurfaceLimits,
}

/// Says for how many of a surface's bytes, from the first on, the kernel need not call the driver
/// about an aligned access.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct SurfaceLimits {
    /// A plain read of these bytes cannot lead to a finding, so it needs no probe at all.
    pub unwatched: u64,
    /// A read of these bytes may be logged.
    pub read: u64,
    /// A write of these bytes may be logged.
    pub write: u64,
    /// An access that both reads and writes these bytes may be logged.
    pub update: u64,
}

/// The start of an entry.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct EntryHeader {
    /// An index into `CompiledKernel::probe_sites`.
    pub site: u32,
    pub surface: u32,
    /// The distance from one lane's offset to the next, or [`LISTED`].
    pub stride: i16,
    /// The length of the whole entry, in words.
    pub words: u16,
    /// The detail of all lanes, unless the details are listed.
    pub detail: u32,
    /// The offset of lane 0, unless the offsets are listed.
    pub offset: u32,
    /// The local linear id of lane 0. Each further lane has the next.
    pub item: u32,
    /// A bit for each lane that takes part. At least one does.
    pub mask: u64,
}
