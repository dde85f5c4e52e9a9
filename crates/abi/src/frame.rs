//! The structures that a running kernel reads and writes.
//!
//! Inside a kernel a pointer is a pair: the index of a [`Surface`] and an offset into it. It turns
//! into one number, `base + offset`, only when it is stored or cast, and a pointer made from a
//! number belongs to [`FLAT_SURFACE`]. Generated code makes an access itself when every active lane
//! is inside its surface, and otherwise hands it to [`Frame::transfer`].

use std::ffi::c_void;

/// The most work-items that run together.
pub const MAX_LANES: usize = 64;
/// The most bytes that one lane moves in one access: a `long16`.
pub const MAX_ACCESS: usize = 128;

/// Offsets are device addresses, to be looked up. Its `base` and `size` are 0.
pub const FLAT_SURFACE: u32 = 0;
/// Private variables whose address escapes. Every work-item sees its own at the same `base`;
/// `size` is 0, so that accesses go to `transfer`, which finds them through [`Staging::private`].
pub const PRIVATE_SURFACE: u32 = 1;
/// For `Variant::interruptible`: a `u32` that is not 0 once the kernel is to give up.
pub const STOP_SURFACE: u32 = 2;
/// Arguments come next, then the variables of the compiled kernel.
pub const FIRST_ARG_SURFACE: u32 = 3;

/// Runs the work-groups `first..end`, numbered with x fastest. The range is not empty.
pub type Entry = unsafe extern "C" fn(frame: *mut Frame, first: u64, end: u64);

/// One worker's view of a launch. Unused dimensions have size 1 and offset 0.
#[repr(C)]
pub struct Frame {
    pub work_dim: u64,
    pub global_size: [u64; 3],
    pub global_offset: [u64; 3],
    /// The enqueued size; the last group in a dimension has what is left of the global size.
    pub local_size: [u64; 3],
    pub group_count: [u64; 3],
    pub args: *const u8,
    pub surfaces: *const Surface,
    /// `CompiledKernel::scratch_size` bytes at a multiple of 128, with any contents.
    pub scratch: *mut u8,
    pub staging: *mut Staging,
    /// Makes the access that `access` (an [`Transfer`]) and the staging area describe, for the lanes
    /// whose bit is set in `mask`. Each element that lies outside its surface reads as 0 or is dropped.
    pub transfer:
        unsafe extern "C" fn(frame: *mut Frame, access: u64, surface: u32, offset: u64, mask: u64),
    /// Serves `__sg_host_call` for one work-item.
    pub host_call:
        unsafe extern "C" fn(frame: *mut Frame, service: u32, args: *const [u64; 6]) -> u64,
    /// The driver's own.
    pub driver: *mut c_void,
    /// For `Variant::checked`, by surface: an aligned plain read of the bytes below this offset
    /// cannot be at fault, and makes no probe.
    pub unwatched: *const u64,
}

/// A buffer, image or variable, as a kernel may address it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    pub host: *mut u8,
    /// Below 2^32.
    pub size: u64,
    /// The device address of the first byte.
    pub base: u64,
    pub image: ImageLayout,
}

/// Indexed by `SG_IMAGE_*` in the built-in library. Extents that an image lacks are 1.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ImageLayout {
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub array_size: u32,
    pub row_pitch: u32,
    /// Bytes between the slices of a 3D image or the layers of any array.
    pub slice_pitch: u32,
    pub channel_order: u32,
    pub channel_type: u32,
}

/// The operands of [`Frame::transfer`] that differ between lanes.
#[repr(C, align(128))]
pub struct Staging {
    /// Element `k` of lane `l` lies at byte `(k * lanes + l) * element_size`.
    pub data: [u8; MAX_LANES * MAX_ACCESS],
    pub offsets: [u64; MAX_LANES],
    pub surfaces: [u32; MAX_LANES],
    /// Lane `l` has its part of [`PRIVATE_SURFACE`] at `private + l * CompiledKernel::private_size`.
    /// Valid during `transfer`; during `host_call` it is the calling work-item's own part.
    pub private: *mut u8,
    /// Left by `transfer`: the host address, size and base of the allocation in which it last found
    /// a flat address, or size 0. It is never private memory, and is valid until the entry returns.
    pub found: [u64; 3],
}

/// What [`Frame::transfer`] is asked to do: each lane touches `elements` neighbouring elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub kind: TransferKind,
    /// 1, 2, 4 or 8.
    pub element_size: u8,
    /// The size of the source's own elements, of which one here may pack several. An element that
    /// is not wholly inside its surface is taken part by part.
    pub part_size: u8,
    pub elements: u8,
    pub lanes: u8,
    pub addressing: Addressing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransferKind {
    /// Into `Staging::data`.
    Read,
    /// From `Staging::data`, in the order of the lanes.
    Write,
    /// For an atomic: leaves in `Staging::offsets` the host address of each lane's one element, or
    /// of zeroed spare bytes if that element is outside its surface or not aligned.
    Locate,
}

/// Offsets wrap at the kernel's pointer width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// Lane `l` is at `offset + l * stride` in `surface`.
    Strided(i16),
    /// Lane `l` is at `Staging::offsets[l]` in `surface`.
    Offsets,
    /// Lane `l` is at `Staging::offsets[l]` in `Staging::surfaces[l]`.
    Pointers,
}

impl Transfer {
    pub fn to_bits(self) -> u64 {
        let (mode, stride) = match self.addressing {
            Addressing::Strided(stride) => (0, stride),
            Addressing::Offsets => (1, 0),
            Addressing::Pointers => (2, 0),
        };
        let [low, high] = stride.to_le_bytes();
        let kind = self.kind as u8 | mode << 4;
        u64::from_le_bytes([
            kind,
            self.element_size,
            self.elements,
            self.lanes,
            low,
            high,
            self.part_size,
            0,
        ])
    }

    pub fn from_bits(bits: u64) -> Self {
        let [kind, element_size, elements, lanes, low, high, part_size, _] = bits.to_le_bytes();
        let addressing = match kind >> 4 {
            0 => Addressing::Strided(i16::from_le_bytes([low, high])),
            1 => Addressing::Offsets,
            _ => Addressing::Pointers,
        };
        let kind = match kind & 0xf {
            0 => TransferKind::Read,
            1 => TransferKind::Write,
            _ => TransferKind::Locate,
        };
        Self {
            kind,
            element_size,
            part_size,
            elements,
            lanes,
            addressing,
        }
    }
}
