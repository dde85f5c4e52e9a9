//! The probes with which a kernel that is compiled for checking mode tells the driver what it does.
//!
//! At each event of interest the kernel makes a probe, once for its whole batch of work-items. Each
//! lane has a pointer and, for some events, one more `u32`, which is called the *detail*.
//!
//! The kernel writes most probes in a [`log`]. For the others it calls `Frame::probe`. Lane `l` then
//! has its pointer in `Staging::surfaces[l]` and `Staging::offsets[l]`, and `Staging::data` starts
//! with the local linear id of lane 0, as a `u32`.

pub mod fault;
pub mod log;
pub mod ordering;
pub mod shadow;

use fault::KernelFault;
use serde::{Deserialize, Serialize};

/// The number of bits in the hash of a written value.
pub const HASH_BITS: u32 = 11;

/// The detail of a [`ProbeEvent::CopyWait`] that names no event in particular.
pub const ALL_COPIES: u32 = 0;

/// The offset in `Staging::data` of the lanes' details.
pub const DETAILS: usize = 4 * crate::frame::MAX_LANES;

/// The name that [`ProbeSite::file`] gives to the program's own text.
pub const MAIN_FILE: &str = "<source>";

/// The name of the local variable through which the built-in library implements the work-group
/// functions. The checker does not look for races in it.
pub const WORK_GROUP_SCRATCH: &str = "work_group_scratch";

/// One probe in the code of a kernel: the event that it announces, and where in the source that is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProbeSite {
    pub event: ProbeEvent,
    pub file: String,
    /// The line number, or 0 if it is not known.
    pub line: u32,
    /// The text of the line, if the program holds it.
    pub source: Option<String>,
    /// The function whose source holds the line.
    pub function: Option<String>,
    /// If that function was inlined, the index of a site that stands for its call. That site has
    /// the event [`ProbeEvent::Call`], and no probe.
    pub caller: Option<u32>,
}

/// What the work-items that make a probe are about to do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ProbeEvent {
    /// They access memory through the pointer. The detail of a write is a hash of its value.
    Access(ProbedAccess),
    /// They access a private variable of `size` bytes out of bounds. The detail is the offset.
    PrivateOverrun { access: ProbedAccess, size: u64 },
    /// They use a coordinate, which is the detail, that must lie inside the image of the pointer.
    Coordinate(Axis),
    /// They wait at a barrier or a work-group function, which the whole work-group must reach.
    /// The detail is an [`ordering::Ordering`], as it is for the next three events.
    Barrier,
    /// They wait at a barrier of their sub-group.
    SubGroupBarrier,
    /// They pass a fence.
    Fence,
    /// They have made an atomic operation through the pointer, whose access has had its own probe.
    Atomic(ProbedAtomic),
    /// They start their share of an asynchronous copy to the pointer. The detail is its event.
    CopyStart,
    /// They have made their share of that copy, from the pointer. The detail is a hash of its count and
    /// its stride.
    CopyIssued,
    /// At their next barrier, they wait for the copies whose event is the detail.
    CopyWait,
    /// They call a function that all work-items of a sub-group must call together.
    SubGroupFunction,
    /// They have found a fault by themselves.
    Fault(KernelFault),
    /// They call one of the program's functions.
    Call,
    /// They have come back from their latest call.
    Return,
}

impl ProbeEvent {
    /// Tells whether the driver need neither test the pointer nor look it up, so that the kernel may
    /// always log the event.
    pub fn is_only_logged(&self) -> bool {
        use ProbeEvent::*;
        matches!(
            self,
            Barrier | SubGroupBarrier | Fence | CopyStart | CopyIssued | CopyWait | Call | Return
        )
    }
}

/// Describes what an atomic operation can do to order other accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProbedAtomic {
    /// The work-item uses the value that it has read.
    pub observes: bool,
    pub writes: bool,
    /// The object is certain to be in local memory.
    pub is_local: bool,
}

/// Describes the access that each lane makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProbedAccess {
    /// The size of the access, in bytes.
    pub size: u32,
    /// The alignment that the accessed object needs, in bytes.
    pub align: u32,
    /// The offset of the access in that object. The pointer less this must be a multiple of `align`.
    pub skew: u32,
    /// A read whose value is certain to be dropped neither reads nor writes.
    pub reads: bool,
    pub writes: bool,
    pub atomic: bool,
    /// The access is plain, but stands for an atomic one, as the first read of a compare-and-exchange
    /// loop does.
    pub is_meant_as_atomic: bool,
}

/// A dimension of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Axis {
    X,
    Y,
    Z,
    Layer,
}
