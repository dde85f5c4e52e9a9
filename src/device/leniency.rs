//! The calls that a real driver accepts although the specification requires an error.
//!
//! Programs come to rely on these, so softgen accepts them too. Only calls that have a definite
//! result on the real driver are here. One that gives wrong data or corrupts memory keeps its error.

use super::Device;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leniency {
    /// A by-value argument is given too many bytes or too few. Those that fit are copied.
    ValueSize,
    /// An argument of local memory has a size of 0, or comes with a value, which is ignored.
    LocalArgument,
    /// A `read_only` or `write_only` argument is given an image whose flags forbid that access.
    OneWayImage,
    /// A `read_write` argument is given an image whose flags forbid reading or writing.
    ReadWriteImage,
    /// `clGetKernelArgInfo` answers for a program that was built without `-cl-kernel-arg-info`.
    ArgumentInfo,
    /// `clSetKernelExecInfo` takes Intel's hints for scheduling, and flags of any size.
    ExecutionInfo,
    /// The largest sub-group is reported for a local size that is empty.
    EmptyLocalSize,
    /// Memory takes Intel's flags and properties, and Intel's own functions create it.
    IntelMemory,
    /// USM may be empty, have any alignment that is a power of two, and any flags or advice.
    UsmRequest,
    /// A sub-buffer starts at any multiple of 4 bytes.
    SubBufferOrigin,
    /// The alignments of an image in a buffer count bytes, where the specification counts pixels.
    ImageAlignment,
    /// A mipmapped image has a depth format, or copies its level 0 from the host when it is made.
    MipmappedImage,
    /// An NV12 image lacks `CL_MEM_HOST_NO_ACCESS`.
    PlanarHostAccess,
    /// `clCreateImage3D` makes an image of one slice.
    SingleSlice,
    /// A read or write of an image that has no slices ignores its slice pitch.
    UnusedSlicePitch,
    /// `CL_MAP_WRITE_INVALIDATE_REGION` is combined with other flags.
    MapFlags,
    /// A map has no bytes, or no place for the pitches of an image.
    MapArguments,
    /// A copy has the very same bytes as source and destination.
    CopyInPlace,
    /// A copy within one buffer has different pitches on its two sides.
    CopyPitches,
    /// A command that moves or maps data has a wait list of no events that is not null.
    EmptyWaitList,
    /// A buffer of motion estimation is too short. The results that do not fit are lost.
    ShortMotionBuffer,
}

use Leniency::*;

/// These follow from Beignet's source.
pub(super) const BEIGNET: &[Leniency] = &[
    OneWayImage,
    ReadWriteImage,
    ImageAlignment,
    PlanarHostAccess,
    MapFlags,
    ShortMotionBuffer,
];

/// Each of these was tried on NEO 22.43.
pub(super) const NEO_22_43: &[Leniency] = &[
    ValueSize,
    LocalArgument,
    ReadWriteImage,
    ArgumentInfo,
    ExecutionInfo,
    EmptyLocalSize,
    IntelMemory,
    UsmRequest,
    SubBufferOrigin,
    ImageAlignment,
    MipmappedImage,
    SingleSlice,
    UnusedSlicePitch,
    MapFlags,
    MapArguments,
    CopyInPlace,
    CopyPitches,
    EmptyWaitList,
];

impl Device {
    /// Returns whether the driver's habits are known to be the device's. A profile of another
    /// vendor's device only borrows one of Intel's drivers, so it keeps to the specification.
    pub fn is_intels(&self) -> bool {
        self.info.vendor_id == 0x8086
    }

    /// Returns whether the device's driver has `leniency`.
    pub fn has_leniency(&self, leniency: Leniency) -> bool {
        self.is_intels() && self.driver.rules.leniencies.contains(&leniency)
    }
}
