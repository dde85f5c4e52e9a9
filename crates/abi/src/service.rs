//! What the built-in library asks of the driver through `Frame::host_call`.
//!
//! Addresses are device addresses. Operands that a service does not name are 0.

/// `(address)`: the [`AddressSpace`] that a generic pointer points into. Null is global.
pub const ADDRESS_SPACE: u32 = 0;
/// `(format, arguments, size)`: prints, and returns 0, or -1 on failure. `arguments` is a private
/// block of `size` bytes, which [`PrintfArg::split`] reads.
pub const PRINTF: u32 = 1;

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
