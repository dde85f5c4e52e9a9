//! The services that the built-in library asks of the driver through `Frame::host_call`.
//!
//! The compiler's build script includes this file to write the library's C constants, so the file
//! must import nothing from other crates or modules.

/// The number of operands of a host call. Those that a service does not take are 0.
pub const SERVICE_OPERANDS: usize = 6;

/// Declares an enum whose cases the library passes or receives as numbers.
macro_rules! numbered {
    ($(#[$doc:meta])* enum $name:ident { $($(#[$case_doc:meta])* $case:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$case_doc])* $case,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case),*];

            /// Returns the case for which `case as u32` is `number`.
            pub fn from_number(number: u32) -> Option<Self> {
                Self::ALL.get(number as usize).copied()
            }
        }
    };
}

numbered! {
    /// What a host call asks for. The operands are in parentheses, and addresses are the device's.
    ///
    /// For device-side enqueue, the driver chooses the handles of queues and events. No queue has
    /// the handle 0, and no event has [`NULL_EVENT`].
    enum Service {
        /// `(format, arguments, size)` prints, and returns 0, or -1 on failure. `arguments` is a
        /// private buffer of `size` bytes, which [`PrintfArg::split`] reads.
        Printf,
        /// `(request)` enqueues the [`Enqueue`] at a private address, and returns a `CLK_*` status.
        Enqueue,
        /// `()` returns the default device queue.
        DefaultQueue,
        /// `()` returns a new event, or [`NULL_EVENT`] on failure.
        CreateUserEvent,
        /// `(event)` adds a reference to the event.
        RetainEvent,
        /// `(event)` removes a reference to the event.
        ReleaseEvent,
        /// `(event)` returns 1 if the event is valid, and otherwise 0.
        IsValidEvent,
        /// `(event, status)` sets the status, which is an `i32`, of a user event.
        SetUserEventStatus,
        /// `(event, address)` has two `u64`s stored at the address once the command is complete:
        /// the nanoseconds from its start to its end, and from its start to its completion.
        CaptureEventTimes,
        /// `(name)` returns the largest work-group size of the enqueued block whose name is at
        /// this address.
        BlockGroupSize,
        /// `(name)` returns the preferred multiple of that block's work-group size.
        BlockGroupMultiple,
        /// `()` fails the launch, because sub-groups wait for others that will never arrive. The
        /// kernel must then stop.
        Deadlock,
    }
}

numbered! {
    /// The address space that a generic pointer points into.
    enum AddressSpace {
        Private,
        Global,
        Local,
    }
}

/// The value of `CLK_NULL_EVENT`.
pub const NULL_EVENT: u64 = u64::MAX;

/// The arguments of `enqueue_kernel` or `enqueue_marker`, as the kernel gave them. Nothing has
/// validated them.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Enqueue {
    pub queue: u64,
    /// One of the `CLK_ENQUEUE_FLAGS_*` values.
    pub flags: u64,
    /// The address of the C string that names one of `ProgramInfo::blocks`, or 0 for a marker.
    pub block: u64,
    /// The address of the block literal, which starts with its size and alignment as two `u32`s.
    /// The enqueued block's first argument must point to a copy.
    pub literal: u64,
    pub work_dim: u64,
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    /// The work-group size, which is all zeros if the driver is to choose it.
    pub local_size: [u64; 3],
    pub wait_count: u64,
    /// The address of the events to wait for, each a `u64`, or 0.
    pub wait_list: u64,
    /// The address at which to store the command's event, or 0.
    pub event: u64,
    /// The number of the enqueued block's further arguments, which point to local memory.
    pub local_count: u64,
    /// The address of their sizes, each a `size_t`.
    pub local_sizes: u64,
}

/// A pipe's packets follow a header of this size. A new header has the capacity in packets as its
/// first `u64`, and zeros after that.
pub const PIPE_HEADER_SIZE: usize = 128;

/// What the elements of an argument of `printf` are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrintfKind {
    Integer = 0,
    Float = 1,
    /// A device address, which always takes 8 bytes.
    Pointer = 2,
}

/// Describes one argument of `printf`, after C's promotions. On a device without `double`, a
/// scalar `float` is not promoted. In the buffer of arguments, each has a header with this
/// description and then its elements, padded to a multiple of 8 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrintfArg {
    pub kind: PrintfKind,
    /// The size of an element in bytes, which is 1, 2, 4 or 8.
    pub element_size: u8,
    pub elements: u8,
}

impl PrintfArg {
    pub const HEADER_SIZE: usize = 8;

    /// Encodes this description as the header that [`Self::split`] reads.
    pub fn header(self) -> u64 {
        u64::from(self.kind as u8)
            | u64::from(self.element_size) << 8
            | u64::from(self.elements) << 16
    }

    /// Returns how many bytes the argument takes in the buffer, with its header and padding.
    pub fn size(self) -> usize {
        Self::HEADER_SIZE + self.data_size().next_multiple_of(8)
    }

    fn data_size(self) -> usize {
        usize::from(self.element_size) * usize::from(self.elements)
    }

    /// Returns the first argument in `buffer`, its elements, and the rest of the buffer.
    pub fn split(buffer: &[u8]) -> Option<(Self, &[u8], &[u8])> {
        let &[kind, element_size @ (1 | 2 | 4 | 8), elements @ (1..), ..] = buffer else {
            return None;
        };
        let kinds = [PrintfKind::Integer, PrintfKind::Float, PrintfKind::Pointer];
        let arg = Self {
            kind: *kinds.get(usize::from(kind))?,
            element_size,
            elements,
        };
        let (own, rest) = buffer.split_at_checked(arg.size())?;
        Some((arg, &own[Self::HEADER_SIZE..][..arg.data_size()], rest))
    }
}
