//! What a kernel that is compiled for a debugger tells the driver.
//!
//! A debugger cannot read values that are spread over SIMD lanes, or pointers that are a surface and
//! an offset. So the driver keeps a *view* for each work-item: a plain copy of its ids and variables,
//! which the kernel's debug information describes.

/// A view starts with three numbers of 64 bits for each of these, and the variables follow.
pub const ID_NAMES: [&str; 3] = ["global_id", "local_id", "group_id"];
/// The bytes that those ids take.
pub const IDS_SIZE: u64 = 72;
/// This bit is set in the answer to [`Note::Statement`] if the debugger may stop there.
pub const MAY_STOP: u64 = 1;

/// A host call for the debugger's sake. Its first three operands are the work-item's global id, and
/// the others are in parentheses. An offset is one into the view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    /// `(number)` says that a statement starts, and returns the host address of the view.
    Statement = 0x100,
    /// `(offset, size, bits)` gives up to 8 bytes of a variable their new value.
    Value,
    /// `(offset, size, address)` does so for a pointer, which the view holds as a host address.
    Pointer,
    /// `(offset, size, address)` names a variable in memory, which is copied at each statement.
    Memory,
}

impl Note {
    /// Returns the note with this number, which is that of no `Service`.
    pub fn from_number(number: u32) -> Option<Self> {
        let all = [Self::Statement, Self::Value, Self::Pointer, Self::Memory];
        all.into_iter().find(|&note| note as u32 == number)
    }
}
