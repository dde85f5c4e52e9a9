//! The probes with which a kernel that is compiled for checking mode tells the driver what it does.
//!
//! Before each event of interest the kernel makes a probe: the host call [`PROBE`], once for its
//! whole batch of work-items. Lane `l` has its pointer in `Staging::surfaces[l]` and
//! `Staging::offsets[l]`. `Staging::data` starts with each lane's local linear id, as a `u32`. Some
//! events have one more `u32` for each lane, which is called the *detail*.

use serde::{Deserialize, Serialize};

/// The service number of a probe. Its operands are an index into `CompiledKernel::probe_sites`, and the
/// mask of the active lanes.
pub const PROBE: u32 = 1 << 16;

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
    Barrier,
    /// They wait at a barrier of their sub-group.
    SubGroupBarrier,
    /// They call a function that all work-items of a sub-group must call together.
    SubGroupFunction,
    /// They call one of the program's functions.
    Call,
    /// They have come back from their latest call.
    Return,
}

/// Describes the access that each lane makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProbedAccess {
    /// The size of the access, in bytes.
    pub size: u32,
    /// The alignment that the accessed object needs, in bytes.
    pub align: u32,
    /// The offset of the access in that object. The pointer less this must be a multiple of `align`.
    pub skew: u32,
    pub reads: bool,
    pub writes: bool,
    pub atomic: bool,
}

/// A dimension of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Axis {
    X,
    Y,
    Z,
    Layer,
}
