//! The facts that the table records about a built-in.

use softgen_abi::wire::ExtraBuiltins;

/// What the compiler's stages need to know about a built-in. It holds for every overload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Properties {
    /// The function can tell how work-items are grouped, so a launch of a kernel that calls it
    /// must keep its work-groups as they are.
    pub observes_work_group: bool,
    /// The function works in terms of sub-groups, so each batch of a kernel that calls it must be
    /// exactly one sub-group.
    pub uses_sub_groups: bool,
    pub barrier: Barrier,
    pub role: Role,
    pub operands: Operands,
    pub declaration: Declaration,
    pub body: Body,
}

/// Whether a built-in makes a work-item wait for the rest of its work-group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barrier {
    None,
    /// The built-in is a work-group barrier, a part of one, or a function of the work-group that
    /// Beignet implements with one. A device may allow only smaller work-groups for a kernel that
    /// calls it.
    Explicit,
    /// The library's body contains a barrier, but that does not limit the size of a work-group.
    Internal,
}

/// The rule that checking mode tests at a call. Memory accesses, atomic ones included, need no
/// role: they are probed in the body, once it has been inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    None,
    /// The function is a barrier of the work-group. Its first argument has the fence flags.
    Barrier,
    /// The function is a fence, with those flags, and does not wait.
    Fence,
    /// The function waits for asynchronous copies.
    CopyWait,
    /// All work-items of a sub-group must reach the call together, and it orders their accesses.
    SubGroupBarrier,
    /// All work-items of a sub-group must reach the call together.
    SubGroupCollective,
    /// All work-items of a sub-group must reach the call together, and they wait for those of one
    /// other sub-group. The call orders no accesses.
    PairCollective,
    /// The function is a barrier of several sub-groups. Its first argument is the named barrier, and
    /// its second has the fence flags.
    NamedBarrier,
    /// The function reads or writes a pixel. The image is its first argument.
    /// `Signature::unsampled_axes` says which coordinates must lie inside the image.
    PixelAccess,
}

/// What checking mode knows about the arguments of a built-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operands {
    /// The body does with them only what the program has asked for, so it is checked as if it were
    /// the program's own code.
    Followed,
    /// The result depends on all of them, and the branches and tables of the body are no use of them.
    Arithmetic,
    /// They are followed, and the first two must fit in 24 bits.
    Factors24,
    /// They are followed. If the first is a pointer, it must be aligned for a block read or write.
    Block { writes: bool },
    /// They are followed. They are matrices, and the type of the first says which sub-group size the
    /// function needs.
    Matrices,
    /// They are followed. The first five describe a matrix in memory, and a block of it whose elements
    /// have this size.
    Block2d { element_bytes: u32 },
}

/// Where a program gets the declaration of a built-in from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declaration {
    /// Clang declares the overloads when a program first names the function.
    Clang,
    /// Clang declares the overloads that the specification has. A header in `builtins/extra/`
    /// declares further ones, for the drivers that have them.
    ClangAnd(ExtraBuiltins),
    /// `builtins/declarations.h` declares the overloads, because clang does not know them all.
    Header,
    /// The front end calls the function by a symbol that is not mangled.
    Unmangled,
    /// Only the library calls the function, and declares it for itself.
    Library,
}

/// How a built-in gets its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// The library's OpenCL C defines it, for scalars and one address space at least. The other
    /// kinds of body are generated when a kernel is built.
    Compiled,
    /// A conversion whose name gives the type of the result, the saturation and the rounding.
    Conversion,
    /// A load of a vector whose width the name gives.
    VectorLoad(VectorLayout),
    /// A store of a vector whose width, and for `half` whose rounding, the name gives.
    VectorStore(VectorLayout),
    Atomic(AtomicOperation),
    /// A choice of elements from this many vectors.
    Shuffle {
        sources: usize,
    },
    /// A copy between global and local memory, shared out among the work-group.
    AsyncCopy {
        strided: bool,
    },
    Prefetch,
    /// The address of the local memory in which work-group functions exchange values.
    WorkGroupScratch,
    /// The address of the local memory through which sub-groups meet.
    MeetingScratch,
    /// A function that returns its argument as another type.
    Cast,
    Printf,
}

/// How the vectors that `vload` and `vstore` functions move lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorLayout {
    /// The vectors follow each other without padding, and are aligned only to an element.
    Packed,
    /// The vectors are packed, and their elements are converted from or to `half`.
    PackedHalf,
    /// The elements are converted from or to `half`, and each vector is aligned to its size. Three
    /// elements take the room of four.
    AlignedHalf,
}

/// What an atomic function does to the object that its first argument points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOperation {
    /// Combines the object with the second argument, and returns the old value.
    Update(AtomicUpdate),
    /// Combines the object with 1, and returns the old value.
    UpdateByOne(AtomicUpdate),
    /// Takes the expected value and the new one, and returns the old one.
    CompareExchange,
    /// Takes a pointer to the expected value and the new value, as in C11, and returns whether it
    /// found the expected one.
    CompareExchangeC11,
    Load,
    Store,
    /// Stores 0.
    Clear,
    /// Stores 1, and returns whether the old value was other than 0.
    TestAndSet,
}

impl AtomicOperation {
    /// Returns how many arguments follow the object, not counting memory orders and the scope.
    pub fn operand_count(self) -> usize {
        match self {
            Self::CompareExchange | Self::CompareExchangeC11 => 2,
            Self::Update(_) | Self::Store => 1,
            Self::UpdateByOne(_) | Self::Load | Self::Clear | Self::TestAndSet => 0,
        }
    }
}

/// How an atomic update combines the old value with its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicUpdate {
    Add,
    Sub,
    And,
    Or,
    Xor,
    Min,
    Max,
    Exchange,
}
