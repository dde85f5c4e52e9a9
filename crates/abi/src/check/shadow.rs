//! The tags with which a checked kernel follows undefined data, and the surfaces that hold them.
//!
//! Each byte of a value or of memory has a *tag* of one byte, which is 0 if the byte is defined.
//! Otherwise its low seven bits are an *origin*, which says where the byte came from, and its top bit
//! is [`COMPUTED`]. The tags of a surface lie at the same offsets in its *shadow surface*.

use crate::frame::{FIRST_ARG_SURFACE, ImageLayout};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The name of the local variable through which sub-groups meet, at named barriers and in split
/// matrix functions.
pub const MEETING_SCRATCH: &str = "sub_group_meeting_scratch";

/// Whether the local variable with this name is the built-in library's own. Such a variable counts as
/// written, and has no races.
pub fn is_scratch(name: &str) -> bool {
    name == super::WORK_GROUP_SCRATCH || name == MEETING_SCRATCH
}

/// The bit of a tag that says that the byte is a result of arithmetic, and not only a copy.
pub const COMPUTED: u8 = 0x80;
/// The bits of a tag that hold its origin.
pub const ORIGIN: u8 = 0x7f;

/// Each of these origins is the number of the global surface in which the byte was unwritten.
pub const SURFACE_ORIGINS: Range<u8> = FIRST_ARG_SURFACE as u8..48;
// In each of the next four ranges, the last origin stands for all that have no other.
/// Each of these is a private variable that has a struct in it, and so may have padding.
pub const STRUCT_ORIGINS: Range<u8> = 48..64;
/// These are the local surfaces, in the order of their numbers.
pub const LOCAL_ORIGINS: Range<u8> = 64..80;
/// Each of these is another private variable.
pub const VARIABLE_ORIGINS: Range<u8> = 80..108;
/// Each of these is a division by zero.
pub const DIVISION_ORIGINS: Range<u8> = 108..SOME_MEMORY;
/// A value that consists wholly of bytes from one of these is no padding. To store it to global
/// memory is a fault even without arithmetic.
pub const UNSTORABLE_ORIGINS: Range<u8> = LOCAL_ORIGINS.start..VARIABLE_ORIGINS.end;
/// The origin of a byte that was unwritten in memory which has no origin of its own. It is the only
/// tag other than 0 that global memory holds, since other origins mean nothing to the next kernel.
pub const SOME_MEMORY: u8 = ORIGIN;

/// A shadow surface holds each tag XORed with this. So the shadow of new global memory is all zeros,
/// and takes no room until the memory is written.
pub const WRITTEN: u8 = SOME_MEMORY;

/// Returns the origin of the unwritten bytes of a global surface.
pub fn origin_of(surface: u32) -> u8 {
    let origin = u8::try_from(surface).ok();
    origin
        .filter(|origin| SURFACE_ORIGINS.contains(origin))
        .unwrap_or(SOME_MEMORY)
}

/// Returns a word in which every byte is `byte`.
pub const fn repeated(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// What the driver must know to give a checked kernel its shadow surfaces.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShadowUse {
    /// The shadow of surface `n` is surface `first + n`.
    pub first: u32,
    /// The surfaces into which the kernel may copy undefined bytes.
    pub copies_into: Vec<u32>,
    /// The kernel may also copy such bytes into any other memory.
    pub copies_anywhere: bool,
}

/// Tells a kernel how to use a shadow surface. It takes the place of the surface's [`ImageLayout`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ShadowRules {
    /// Each tag that is loaded is ANDed with this. If it is 0, the kernel omits the loads.
    pub load_mask: u8,
    /// Each tag other than 0 that is stored is ORed with this.
    pub store_bits: u8,
    /// Unless this is set, the kernel omits the stores.
    pub takes_stores: bool,
}

impl ShadowRules {
    /// The positions of the fields among the words of the layout. The masks are [`repeated`] there.
    pub const LOAD_MASK: u8 = 0;
    pub const STORE_BITS: u8 = 1;
    pub const TAKES_STORES: u8 = 2;

    pub fn to_layout(self) -> ImageLayout {
        ImageLayout {
            width: repeated(self.load_mask) as u32,
            height: repeated(self.store_bits) as u32,
            depth: self.takes_stores.into(),
            ..ImageLayout::default()
        }
    }
}
