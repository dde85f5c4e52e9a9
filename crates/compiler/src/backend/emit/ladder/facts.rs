//! What is known about an access when it is compiled. Its plan depends on nothing else.

use crate::assembly::Type;
use crate::backend::emit::processor::Processor;
use crate::backend::ir::Privacy;
use softgen_abi::kernel::Tier;

/// The neighbouring elements that one lane moves, such as the four `float`s of a `float4`.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub element: Type,
    pub count: u32,
}

impl Run {
    pub fn bytes(self) -> u32 {
        self.element.bytes() * self.count
    }

    /// Tells whether a lane that lies apart from its neighbours reads several elements with each move.
    pub fn is_moved_in_vectors(self) -> bool {
        self.element.bytes() >= 4 && (self.count == 2 || self.count >= 4)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SurfaceKind {
    /// A global buffer that is an argument of the kernel, or a pointee.
    Buffer,
    /// Local memory, which only the thread that runs the group can reach.
    Local,
    /// The pointer is a bare address, whose surface is looked up at run time.
    Flat,
    /// The surface is chosen at run time, and may be the flat one.
    MaybeFlat,
    /// Any other surface, such as a constant, or a choice between buffers.
    Other,
}

/// The distance from one lane's offset to the next one's, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Known(i64),
    /// It probably has this value in most batches, which has to be tested.
    Guessed(i64),
    /// It is not the same for all lanes, or is too large to be of use.
    Irregular,
}

#[derive(Clone, Copy, Debug)]
pub struct AccessFacts {
    pub processor: Processor,
    pub tier: Tier,
    pub lanes: u32,
    pub run: Run,
    /// Whether some lanes may be idle, or may have to wait for another turn.
    pub is_masked: bool,
    pub surface: SurfaceKind,
    /// Whether the lanes may have different surfaces. The other facts then describe one turn.
    pub surface_varies: bool,
    /// Whether the surface may have 4 GiB or more.
    pub may_be_large: bool,
    pub privacy: Privacy,
    pub stride: Stride,
    /// If each lane has a fixed place in a window, the length of that window in bytes.
    pub pattern_span: Option<u32>,
    /// The runs of this many neighbouring lanes always follow each other without a gap.
    pub segment_lanes: u32,
    pub has_uniform_index: bool,
    /// The number of bytes by which the offset grows with the index.
    pub scale: i64,
    /// Whether the offset is just `scale * index`.
    pub starts_at_zero: bool,
    /// Whether the index is narrower than an offset, is extended with zeros, and may have its top
    /// bit set.
    pub has_large_unsigned_index: bool,
    /// Whether every lane, active or not, is known to stay inside the surface.
    pub is_proven: bool,
    /// For a load that the pass `tile_loads` has marked: the bytes by which each lane moves on
    /// in one iteration.
    pub tile_step: Option<u8>,
}

impl AccessFacts {
    /// Tells whether all lanes of a turn touch the same bytes. In private memory they do not, even
    /// if their pointers are equal.
    pub fn has_one_address(&self) -> bool {
        self.has_uniform_index && (self.privacy == Privacy::Never || self.lanes == 1)
    }

    /// Tells whether all lanes of the batch touch the same bytes.
    pub fn is_uniform(&self) -> bool {
        self.has_one_address() && !self.surface_varies
    }

    /// Tells whether 32-bit arithmetic could bring an offset that is outside the surface back
    /// inside. An unsigned index just below 2^32 would then count as a small negative one, which
    /// the start, or the position of an element in its run, makes up for.
    pub fn may_wrap_into_surface(&self) -> bool {
        self.has_large_unsigned_index && (!self.starts_at_zero || self.run.count > 1)
    }
}
