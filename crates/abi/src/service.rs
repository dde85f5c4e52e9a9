//! What the built-in library asks of the driver through `Frame::host_call`.
//!
//! Addresses are device addresses. Operands that a service does not name are 0.

/// `(address)`: the [`AddressSpace`] that a generic pointer points into. Null is global.
pub const ADDRESS_SPACE: u32 = 0;
/// `(format, arguments, size)`: prints, and returns 0, or -1 on failure. `arguments` is a private
/// block of `size` bytes, which [`PrintfArg::split`] reads.
pub const PRINTF: u32 = 1;

// Device-side enqueue. The driver chooses the handles: no queue is 0, and no event is `NULL_EVENT`.

/// `(request)`: enqueues the [`Enqueue`] at this private address, and returns a `CLK_*` status.
pub const ENQUEUE: u32 = 2;
/// `()`: the default device queue.
pub const DEFAULT_QUEUE: u32 = 3;
/// `()`: a new event, or `NULL_EVENT`.
pub const CREATE_USER_EVENT: u32 = 4;
/// `(event)`
pub const RETAIN_EVENT: u32 = 5;
/// `(event)`
pub const RELEASE_EVENT: u32 = 6;
/// `(event)`: 1 if it is valid, else 0.
pub const IS_VALID_EVENT: u32 = 7;
/// `(event, status)`, where the status is an `i32`.
pub const SET_USER_EVENT_STATUS: u32 = 8;
/// `(event, address)`: once the command is complete, stores there the nanoseconds from its start to
/// its end and to its completion, as two `u64`s.
pub const CAPTURE_EVENT_TIMES: u32 = 9;
/// `(block)`: the largest work-group of the block with the name at this address.
pub const BLOCK_GROUP_SIZE: u32 = 10;
/// `(block)`: its preferred multiple of the work-group size.
pub const BLOCK_GROUP_MULTIPLE: u32 = 11;

pub const NULL_EVENT: u64 = u64::MAX;

/// The operands of `enqueue_kernel` or `enqueue_marker`, unchecked.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Enqueue {
    pub queue: u64,
    /// `CLK_ENQUEUE_FLAGS_*`
    pub flags: u64,
    /// The address of the C string that names one of `ProgramInfo::blocks`; 0 for a marker.
    pub block: u64,
    /// The address of the block literal, which starts with its size and alignment as two `u32`s.
    /// The block's first argument must point to a copy.
    pub literal: u64,
    pub work_dim: u64,
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    /// All 0 if the driver is to choose.
    pub local_size: [u64; 3],
    pub wait_count: u64,
    /// The address of the events to wait for, each a `u64`, or 0.
    pub wait_list: u64,
    /// Where to store the command's event, or 0.
    pub event: u64,
    /// The number of the block's further arguments, which point to local memory.
    pub local_count: u64,
    /// The address of their sizes, each a `size_t`.
    pub local_sizes: u64,
}

/// A pipe's packets follow a header of this size. A new header has the capacity in packets as its
/// first `u64`, and zeros after that.
pub const PIPE_HEADER_SIZE: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    Private = 0,
    Global = 1,
    Local = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrintfKind {
    Integer = 0,
    Float = 1,
    /// A device address, always of 8 bytes.
    Pointer = 2,
}

/// Describes one argument of `printf`, after C's promotions. A scalar `float` stays one on a
/// device without `double`. In the block, its elements follow it, padded to a multiple of 8 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrintfArg {
    pub kind: PrintfKind,
    /// 1, 2, 4 or 8.
    pub element_size: u8,
    pub elements: u8,
}

impl PrintfArg {
    pub const HEADER_SIZE: usize = 8;

    pub fn header(self) -> u64 {
        u64::from(self.kind as u8)
            | u64::from(self.element_size) << 8
            | u64::from(self.elements) << 16
    }

    /// Bytes in the block, with header and padding.
    pub fn size(self) -> usize {
        Self::HEADER_SIZE + self.data_size().next_multiple_of(8)
    }

    fn data_size(self) -> usize {
        usize::from(self.element_size) * usize::from(self.elements)
    }

    /// The first argument of `block`, its elements and the rest of the block.
    pub fn split(block: &[u8]) -> Option<(Self, &[u8], &[u8])> {
        let &[kind, element_size @ (1 | 2 | 4 | 8), elements @ (1..), ..] = block else {
            return None;
        };
        let kinds = [PrintfKind::Integer, PrintfKind::Float, PrintfKind::Pointer];
        let arg = Self {
            kind: *kinds.get(usize::from(kind))?,
            element_size,
            elements,
        };
        let (own, rest) = block.split_at_checked(arg.size())?;
        Some((arg, &own[Self::HEADER_SIZE..][..arg.data_size()], rest))
    }
}
