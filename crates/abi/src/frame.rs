//! The structures that a running kernel reads and writes.
//!
//! Inside a kernel a pointer is a pair: the number of a [`Surface`] and an offset into it. It turns
//! into a device address, `base + offset`, only when it is stored or cast to an integer. A pointer
//! that is made from such an address belongs to [`FLAT_SURFACE`]. Generated code makes an access
//! itself when it has found that the lanes are inside their surface, and otherwise hands the access
//! to [`Frame::transfer`].

use crate::check::log::ProbeLog;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::mem::offset_of;

/// The most work-items in a batch.
pub const MAX_LANES: usize = 64;
/// The most bytes that one lane moves in one access, which is the size of a `long16`.
pub const MAX_ACCESS: usize = 128;
pub const CACHE_LINE: u32 = 64;

/// The size of the stack on which the driver runs a kernel. It has room for the spills of any kernel
/// that compiles in a reasonable time, and its unused pages cost nothing.
pub const STACK_SIZE: usize = 64 << 20;

/// A surface of at least this many bytes is *large*: 32-bit offsets do not reach all of it. Only a
/// variant with `large_surfaces` is given one.
pub const LARGE_SURFACE: u64 = 1 << 32;

/// The number of caches in [`Frame::found`].
pub const FLAT_CACHES: usize = 128;
/// The private surface is interleaved in words of this many bytes. Byte `b` of word `n` of lane `l`
/// lies at `(n * lanes + l) * PRIVATE_WORD + b`.
pub const PRIVATE_WORD: u32 = 4;

/// The surface of a pointer that is only a device address, which the driver has to look up. Its
/// `base` and `size` are 0, so an offset into it is that address.
pub const FLAT_SURFACE: u32 = 0;
/// The surface of the private variables whose address escapes. Every work-item sees its own at the
/// same `base`. The `size` is 0, so that the code for other surfaces cannot reach it. Each work-item
/// has `CompiledKernel::private_size` bytes of it.
pub const PRIVATE_SURFACE: u32 = 1;
/// A surface with one `u32`, which the driver sets to make an interruptible variant give up.
pub const STOP_SURFACE: u32 = 2;
/// The surface of the first argument. The other arguments follow, then the kernel's variables, and
/// then its pointees.
pub const FIRST_ARG_SURFACE: u32 = 3;

/// A kernel's entry point. It runs the work-groups `first..end`, of which there must be at least
/// one. The groups are numbered with x changing fastest.
pub type Entry = unsafe extern "C" fn(frame: *mut Frame, first: u64, end: u64);

/// One worker thread's view of a launch. A dimension that is not used has size 1 and offset 0.
#[repr(C)]
pub struct Frame {
    pub work_dim: u64,
    pub global_size: [u64; 3],
    pub global_offset: [u64; 3],
    /// The enqueued local size. The last group in a dimension has what is left of the global size.
    pub local_size: [u64; 3],
    pub group_count: [u64; 3],
    /// The block of argument values, each at its `ArgInfo::offset`.
    pub args: *const u8,
    /// The table of surfaces, indexed by their numbers.
    pub surfaces: *const Surface,
    /// Memory for private variables and suspended batches. It has `CompiledKernel::scratch_size`
    /// bytes, is aligned to 128, and may hold anything at the start.
    pub scratch: *mut u8,
    pub staging: *mut Staging,
    /// Makes the access that `transfer`, the bits of a [`Transfer`], describes together with the
    /// staging area. It serves the lanes whose bit is set in `mask`. An element that lies outside
    /// its surface reads as 0 or is not written.
    pub transfer: unsafe extern "C" fn(
        frame: *mut Frame,
        transfer: u64,
        surface: u32,
        offset: u64,
        mask: u64,
    ),
    /// Performs one of the driver's services for one work-item.
    pub host_call:
        unsafe extern "C" fn(frame: *mut Frame, service: u32, args: *const [u64; 6]) -> u64,
    /// The driver's own state, which generated code never reads.
    pub driver: *mut c_void,
    /// Takes a probe of checking mode from the lanes in `mask`, whose operands are in the staging area.
    pub probe: unsafe extern "C" fn(frame: *mut Frame, mask: u64, site: u32),
    /// The log of a checked variant's other probes. Any other variant has none.
    pub log: *mut ProbeLog,
    /// The thread's counts, if the kernel has a `CompiledKernel::coverage`.
    pub counts: *mut u64,
    /// This is 0 at the start. A kernel that fails its launch stores a [`Fault`] here, and returns
    /// without finishing its work-groups.
    pub fault: u32,
    /// Each access that may have a flat pointer owns one of these caches, in which
    /// [`Frame::transfer`] leaves the allocation that it last found a flat address in. Those that
    /// the kernel uses start empty. An allocation is never the private surface, and is valid
    /// until the entry point returns.
    pub found: [MaybeUninit<Extent>; FLAT_CACHES],
}

/// Why a kernel has failed its own launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    StackOverflow,
    /// Sub-groups wait for others of their work-group that will never arrive.
    Deadlock,
    /// The claim with this index in `CompiledKernel::claims` was tested and is false.
    FalseProof(u32),
}

impl Fault {
    /// Returns the value of [`Frame::fault`] for this fault.
    pub fn number(self) -> u32 {
        match self {
            Self::StackOverflow => 1,
            Self::Deadlock => 2,
            Self::FalseProof(claim) => 3 + claim,
        }
    }

    pub fn from_number(number: u32) -> Option<Self> {
        match number {
            0 => None,
            1 => Some(Self::StackOverflow),
            2 => Some(Self::Deadlock),
            _ => Some(Self::FalseProof(number - 3)),
        }
    }
}

/// A buffer, image or variable, as a kernel may address it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    /// The host address of the first byte.
    pub host: *mut u8,
    /// The size in bytes.
    pub size: u64,
    /// The device address of the first byte.
    pub base: u64,
    pub image: ImageLayout,
}

impl Surface {
    pub fn extent(&self) -> Extent {
        let Self {
            host, size, base, ..
        } = *self;
        Extent { host, size, base }
    }
}

/// The bytes of an allocation. Generated code reads one just as it reads the start of a [`Surface`].
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub host: *mut u8,
    pub size: u64,
    pub base: u64,
}

const _: () = assert!(
    offset_of!(Extent, host) == offset_of!(Surface, host)
        && offset_of!(Extent, size) == offset_of!(Surface, size)
);

impl Extent {
    pub const EMPTY: Self = Self {
        host: std::ptr::null_mut(),
        size: 0,
        base: 0,
    };

    /// Returns the host address of `len` bytes at `offset`, if they all lie inside.
    #[inline]
    pub fn at_offset(&self, offset: u64, len: u64) -> Option<*mut u8> {
        let is_inside = offset < self.size && len <= self.size - offset;
        is_inside.then(|| self.host.wrapping_add(offset as usize))
    }

    /// Returns the host address of `len` bytes at a device address, if they all lie inside.
    #[inline]
    pub fn at_address(&self, address: u64, len: u64) -> Option<*mut u8> {
        self.at_offset(address.wrapping_sub(self.base), len)
    }
}

/// The dimensions and format of an image. The built-in library reads the fields by their position.
/// An extent that the image does not have is 1.
///
/// Mip levels share the pitches, and follow one another along the last dimension that is no layer.
/// If that has `n` pixels, level `l` starts at the coordinate `2 * (n - (n >> l)) + l`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ImageLayout {
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub array_size: u32,
    /// The bytes from one row to the next.
    pub row_pitch: u32,
    /// The bytes from one slice of a 3D image, or one layer of an array, to the next.
    pub slice_pitch: u32,
    pub channel_order: u32,
    pub channel_type: u32,
    /// The number of mip levels that the application asked for. An image without mipmaps has 0 or 1.
    pub levels: u32,
}

/// The staging area, through which a kernel and the driver exchange what differs between lanes.
#[repr(C, align(128))]
pub struct Staging {
    /// The elements that are read or written. Element `k` of lane `l` lies at byte
    /// `(k * lanes + l) * element_size`.
    pub data: [u8; MAX_LANES * MAX_ACCESS],
    /// Each lane's offset, if the [`Addressing`] refers to it.
    pub offsets: [u64; MAX_LANES],
    /// Each lane's surface, in a probe.
    pub surfaces: [u32; MAX_LANES],
    /// During [`Frame::transfer`], this is the start of the batch's [`PRIVATE_SURFACE`]. During a
    /// service, it points to the calling work-item's first word there.
    pub private: *mut u8,
}

/// What [`Frame::transfer`] is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub kind: TransferKind,
    /// The bytes in one element: 1, 2, 4 or 8.
    pub element_size: u8,
    /// The bytes in one element as the source code has it. The compiler may have packed several
    /// such parts into one element. If that element is not wholly inside its surface, it is taken
    /// part by part.
    pub part_size: u8,
    /// The number of neighbouring elements that each lane touches.
    pub elements: u8,
    /// The number of lanes that the staging area is laid out for.
    pub lanes: u8,
    pub addressing: Addressing,
    /// The position in [`Frame::found`] of the access's cache, if it has one.
    pub cache: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransferKind {
    /// The driver reads into [`Staging::data`].
    Read,
    /// The driver writes from [`Staging::data`], starting with the lowest lane.
    Write,
    /// The driver finds the host address of each lane's one element for an atomic, and leaves it in
    /// [`Staging::offsets`]. For an element that is outside its surface or not aligned, it gives
    /// the address of zeroed spare bytes.
    Locate,
}

/// Where the lanes of a transfer are. Offsets wrap at the device's pointer width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// Lane `l` is at `offset + l * stride` in `surface`.
    Strided(i16),
    /// Lane `l` is at `Staging::offsets[l]` in `surface`.
    Offsets,
}

impl Transfer {
    /// Packs the transfer into one word, which generated code passes as a constant.
    pub fn to_bits(self) -> u64 {
        let (mode, stride) = match self.addressing {
            Addressing::Strided(stride) => (0, stride),
            Addressing::Offsets => (1, 0),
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
            self.cache.map_or(0, |cache| cache + 1),
        ])
    }

    /// Undoes [`Self::to_bits`].
    pub fn from_bits(bits: u64) -> Self {
        let [
            kind,
            element_size,
            elements,
            lanes,
            low,
            high,
            part_size,
            cache,
        ] = bits.to_le_bytes();
        let addressing = match kind >> 4 {
            0 => Addressing::Strided(i16::from_le_bytes([low, high])),
            _ => Addressing::Offsets,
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
            cache: cache.checked_sub(1),
        }
    }
}
