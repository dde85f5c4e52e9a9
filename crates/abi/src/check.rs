//! What a kernel that is compiled for checking mode tells the driver.
//!
//! Before each event of interest the kernel makes a probe: the host call [`PROBE`], once for its
//! whole vector of work-items. Lane `l` has its pointer in `Staging::surfaces[l]` and
//! `Staging::offsets[l]`. `Staging::data` starts with each lane's local linear id, as a `u32`.

use serde::{Deserialize, Serialize};

/// `(site, mask)`: `site` is an index into `CompiledKernel::sites`.
pub const PROBE: u32 = 1 << 16;

/// Where in `Staging::data` the `u32` of each lane is that an [`ProbeEvent`] calls its detail.
pub const DETAILS: usize = 4 * crate::frame::MAX_LANES;

/// What [`ProbeSite::file`] calls the program's own text.
pub const MAIN_FILE: &str = "<source>";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProbeSite {
    pub event: ProbeEvent,
    pub file: String,
    /// 0 if it is not known.
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ProbeEvent {
    /// An access through the pointer. The detail of a write is a hash of its value.
    Access(ProbedAccess),
    /// An access that leaves a private variable of `size` bytes. The detail is its offset.
    PrivateOverrun {
        touch: ProbedAccess,
        size: u64,
    },
    /// The pointer is an image, and the detail a coordinate that must lie inside it.
    Coordinate(Axis),
    Barrier,
    SubGroupBarrier,
    /// A function that all work-items of a sub-group must call together.
    SubGroupFunction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProbedAccess {
    pub size: u32,
    /// The access starts `skew` bytes after what must be a multiple of `align`.
    pub align: u32,
    pub skew: u32,
    pub reads: bool,
    pub writes: bool,
    pub atomic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Axis {
    X,
    Y,
    Z,
    Layer,
}
