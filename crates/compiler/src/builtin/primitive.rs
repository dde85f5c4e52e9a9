//! The operations that the back end provides to the library and to checking mode.
//!
//! In a module, a primitive is a call of an undefined function whose name starts with `__sg_`.
//! `builtins/primitives.h` declares those that the library's OpenCL C calls.

use super::signature::split_name;
use crate::llvm::Value;

macro_rules! primitives {
    ($($(#[$doc:meta])* $case:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Primitive {
            $($(#[$doc])* $case,)*
        }

        impl Primitive {
            /// Returns the function's name, which is also a valid symbol for it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$case => $name,)*
                }
            }

            fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$case),)*
                    _ => None,
                }
            }
        }
    };
}

primitives! {
    /// `size_t (uint query, uint dim)` answers an `IdQuery`. The variant's prelude defines it, as
    /// a constant or through [`Self::ReadId`].
    Id = "__sg_id",
    /// `iN (i32 query, i32 dim)` reads the answer to an `IdQuery` while the kernel runs.
    ReadId = "__sg_read_id",
    /// `bool ()` tells whether the host has fused multiply-add. The variant's prelude defines it.
    HasFma = "__sg_has_fma",
    /// `void ()` returns when all work-items of the work-group have called it.
    Barrier = "__sg_barrier",
    /// `void ()` orders memory accesses among the lanes of a sub-group.
    LaneBarrier = "__sg_lane_barrier",
    /// `T (T x, uint lane)` returns the `x` of another lane.
    Shuffle = "__sg_shuffle",
    /// `T (T x)` returns the `x` of the first active lane.
    First = "__sg_first",
    /// `uint (bool x)` returns a bit for each active lane whose `x` is true.
    Ballot = "__sg_ballot",
    /// `T (uint operation, T x)` combines the active lanes with a `LaneOperation`.
    Reduce = "__sg_reduce",
    /// `T (uint operation, T x)` combines the active lanes up to and including the caller's.
    Scan = "__sg_scan",
    /// `To (From x)` converts among pointers, integers and opaque types. Since C cannot overload
    /// on the type of a result, the name goes on: `__sg_cast_image`, `__sg_cast_queue`.
    Cast = "__sg_cast",
    /// `void *(void *p, uint space)` returns `p` if it points into that `AddressSpace`, or else null.
    ToSpace = "__sg_to_space",
    /// `uint (global void *image, uint field)` reads an `ImageField`.
    ImageField = "__sg_image_field",
    /// `global void *(uint index)` returns the start of a surface.
    Surface = "__sg_surface",
    /// `ulong (uint service, ulong, ...)` calls the driver, with six operands.
    HostCall = "__sg_host_call",
    /// `void (i32 site, i1 active, ptr pointer, i32 detail)` is a probe of checking mode.
    Probe = "__sg_probe",
    /// `T (ptr pointer, i32 align)` loads the tags of the bytes at the pointer.
    LoadTags = "__sg_load_tags",
    /// `void (ptr pointer, i32 align, T tags)` stores them.
    StoreTags = "__sg_store_tags",
    /// `void (ptr pointer, i32 align, iN length)` sets those of so many bytes to 0.
    ClearTags = "__sg_clear_tags",
    /// A marker of checking mode, whose kind follows the name. It is gone before optimisation.
    Marker = "__sg_marker",
    /// `i32 (i1 is_loop)` stands for the number of a poll's site until the poll has been inlined.
    PollSite = "__sg_poll_site",
    /// `void ()` gives up the launch, for all work-items.
    Stop = "__sg_stop",
    /// `void (i32 index, i1 condition)` adds 1 to a count of coverage if the condition holds.
    Count = "__sg_count",
    /// `void ()` marks the start of a statement for a debugger. It is gone before optimisation.
    Statement = "__sg_statement",
}

impl Primitive {
    /// Returns the primitive that a symbol names. The symbol may be mangled, or may tell overloads
    /// apart by what follows a full stop, as LLVM's intrinsics do.
    pub fn of_symbol(symbol: &str) -> Option<Self> {
        let name = split_name(symbol).map_or(symbol, |(name, _)| name);
        let name = name.split_once('.').map_or(name, |(name, _)| name);
        match name.strip_prefix(Self::Cast.name()) {
            Some(rest) if rest.starts_with('_') => Some(Self::Cast),
            _ => Self::named(name),
        }
    }

    /// Returns the primitive that `instruction` calls.
    pub fn called_by(instruction: Value) -> Option<Self> {
        Self::of_symbol(instruction.callee()?.name())
    }

    /// Whether several work-items take part in one call. They must then arrive at it together, so
    /// two calls that lead to it may not be merged into one.
    pub fn is_collective(self) -> bool {
        use Primitive::*;
        match self {
            Barrier | LaneBarrier | Shuffle | First | Ballot | Reduce | Scan => true,
            Id | ReadId | HasFma | Cast | ToSpace | ImageField | Surface | HostCall | Probe
            | LoadTags | StoreTags | ClearTags | Marker | PollSite | Stop | Count | Statement => {
                false
            }
        }
    }
}
