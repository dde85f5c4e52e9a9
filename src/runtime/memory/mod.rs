//! Memory objects (buffers, images and pipes), SVM and USM, and the commands that move their bytes.

mod backing;
mod footprint;
mod format;
mod freed;
mod image;
mod low;
mod map;
mod mapping;
mod object;
mod rect;
mod region;
mod reservation;
mod shared;
mod spoil;
mod storage;
mod transfer;

pub use backing::ALIGN;
pub use format::Format;
pub use image::Image;
pub use map::SharedMap;
pub use object::{Memory, MemoryDescription, MemoryKind, check_origin};
pub use rect::{Extent, Pitches, Rect, packed_pitches, resolve_pitch};
pub use region::Region;
pub use shared::{SharedAllocation, SharedAllocations, SharedKind, Usm};
pub use transfer::{Fill, Transfer};
