//! The faults that a checked kernel tests for by itself. It makes a probe only if it finds one.

use serde::{Deserialize, Serialize};

/// What the work-items that make a probe have found. Each case says what the probe's pointer and
/// detail are, if it has them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum KernelFault {
    /// They use an undefined value. The detail holds some of its [tags](crate::check::shadow).
    UndefinedUse(Use),
    /// The site declares the private variable that tags with this origin come from. It has no probe.
    UnwrittenVariable { origin: u8, name: String },
    /// The site is the division that tags with this origin come from. It has no probe.
    DivisionByZero { origin: u8 },
    /// The detail is an index outside an array of `length` elements, which is a member of a struct.
    /// The struct lies in the private `variable`, or else where the pointer leads.
    MemberOverrun {
        length: u64,
        variable: Option<String>,
    },
    /// The pointer of a block read or write is no multiple of `align`.
    MisalignedBlock { writes: bool, align: u32 },
    /// They access `size` bytes of a private variable at an offset, which is the detail, that is no
    /// multiple of `align`.
    MisalignedPrivate { size: u32, align: u32 },
    /// They call `function` on the image of the pointer, whose channels have another type.
    ImageType { function: String },
    /// They write outside a mip level of the image of the pointer. The detail is the level, which the
    /// image may not have.
    OutsideLevel,
    /// The detail is an operand of `function` that does not fit in 24 bits.
    Mul24Range { function: String, is_signed: bool },
    /// They call a matrix or 2D block `function` against a rule. The detail is the number that breaks
    /// it, and the pointer is the start of a matrix in memory.
    Matrix { function: String, rule: MatrixRule },
    /// They store through the pointer a NaN or an infinity that the kernel has made from finite
    /// values. The detail is the line that made it, plus [`IS_NAN`] for a NaN.
    NotFinite,
    /// The site polls for a hang, in a loop or else before a call. It has no probe.
    Hang { is_loop: bool },
}

/// A condition without which a matrix or 2D block function is undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MatrixRule {
    /// The sub-group is full, and has so many work-items.
    SubGroupSize(u32),
    /// The device's smallest sub-groups have this size. The kernel makes this probe at every call,
    /// and leaves the test to the driver.
    SmallestSubGroup(u32),
    /// The number of sub-groups is even.
    Pairs,
    /// All work-items of the sub-group name the same matrix and block.
    SameArguments,
    BaseAlignment,
    WidthRange,
    WidthMultiple,
    HeightRange,
    PitchBelowWidth,
    PitchMultiple,
    /// The block's first column is a multiple of this.
    ColumnMultiple(u32),
}

/// The bit in the detail of [`KernelFault::NotFinite`] that tells a NaN from an infinity.
pub const IS_NAN: u32 = 1 << 31;

/// A way of using a value that makes the program's outcome depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Use {
    Branch,
    Address,
    Atomic,
    /// The value is stored to global memory, and is more than a copy of padding or of global memory.
    Store,
}

/// The driver raises the word in `frame::STOP_SURFACE` step by step from 1 to this. A loop gives up
/// once the word has reached its depth, so the first to do so is the outermost that still repeats.
pub const STOP_LEVELS: u32 = 4;
/// A poll that gives up raises the word further. These bits then hold the number of its site, and
/// those above them are the larger, the further out its loop is.
pub const STOP_SITE_BITS: u32 = 24;
