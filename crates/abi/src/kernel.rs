//! A request for one kernel's machine code, and the answer.

use crate::check::ProbeSite;
use crate::check::shadow::ShadowUse;
use crate::coverage::CoverageMap;
use crate::program::DataSegment;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The facts about a launch that machine code is specialised on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    pub group: GroupShape,
    /// This is set exactly when the kernel uses sub-groups. It is then also the number of SIMD lanes.
    pub sub_group_size: Option<u32>,
    /// What `get_max_sub_group_size` returns, if that is less than `sub_group_size`. The work-group
    /// then has this many work-items.
    pub max_sub_group_size: Option<u32>,
    /// Overrides the compiler's choice of SIMD lanes: a power of two up to `frame::MAX_LANES`.
    pub lanes: Option<u32>,
    /// In every dimension, offset plus global size is below 2^31.
    pub small_ids: bool,
    /// The global offset is not 0 in every dimension.
    pub has_offset: bool,
    /// Some pointer argument does not point to the start of its surface.
    pub interior_pointers: bool,
    /// A buffer or a shared allocation may have `frame::LARGE_SURFACE` bytes or more.
    pub large_surfaces: bool,
    /// Sub-groups may wait for one another, so a loop that polls an atomic must let others run.
    pub independent_sub_groups: bool,
    /// Values that are folded into the code, by argument index.
    pub constants: Vec<(u32, ArgConstant)>,
    /// The code makes the probes of [`crate::check`].
    pub checked: bool,
    /// A checked variant also reports the NaNs and infinities that it makes and stores.
    pub finds_nan: bool,
    /// Every loop and every chain of calls looks at `frame::STOP_SURFACE`.
    pub interruptible: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GroupShape {
    /// Every work-group has this size.
    Fixed([u32; 3]),
    /// Work-groups have any size, and those at the edge of the range may be smaller. Lanes run along
    /// dimension `dim`, unless the kernel uses sub-groups. With `whole`, every group's extent in
    /// that dimension is a multiple of `frame::MAX_LANES`.
    Any { dim: u8, whole: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ArgConstant {
    /// An image's `CL_*` channel order and channel type.
    ImageFormat { order: u32, channel_type: u32 },
    /// A sampler's `CLK_*` bits.
    Sampler(u32),
}

/// The processor that code is generated for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub arch: Arch,
    /// LLVM's name of the model to schedule for. It implies no features.
    pub tune: String,
    /// The features by LLVM's names, without a sign: `avx2`, `fma`, `avx512bw`, `fullfp16`.
    pub features: Vec<String>,
    /// The width of a SIMD register in bits: 128, 256 or 512.
    pub vector_bits: u32,
    /// A gather instruction beats a load for each lane.
    pub fast_gather: bool,
}

impl Target {
    pub fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|name| name == feature)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Arch {
    X86_64,
    Aarch64,
}

/// How much work goes into a variant's machine code. Both tiers come from the same vectorised code,
/// so they give the same results, and one can take over from the other between two work-groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// The code is soon made, and runs several times slower.
    Quick,
    Full,
}

/// The bytes that recursion may add to each work-item's private variables, and as much again for
/// those whose address is taken.
pub const RECURSION_STACK_SIZE: u64 = 64 << 10;

/// The symbol of [`CompiledKernel::object`] that is a `frame::Entry`.
pub const ENTRY_SYMBOL: &str = "softgen_entry";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompiledKernel {
    /// A position-independent ELF object. Its undefined symbols are helpers that LLVM calls where
    /// the target lacks an instruction (`memcpy`, `fmaf`, `__truncsfhf2`), which the driver supplies.
    #[serde(with = "serde_bytes")]
    pub object: Vec<u8>,
    /// The object's tier, which may be full although quick was asked for. The fields below are the
    /// same in both tiers.
    pub tier: Tier,
    /// Each variable has a surface. These follow the surfaces of the arguments, in this order.
    pub variables: Vec<Variable>,
    pub constants: DataSegment,
    /// The offset in the block of arguments of each pointer that a by-value argument holds. What such
    /// a pointer leads to is a *pointee*. Each has a surface, and these follow those of the variables.
    pub pointees: Vec<u32>,
    /// The kernel loads other pointers from memory, or makes them from integers.
    pub has_flat_pointers: bool,
    /// The kernel uses this many of the caches in `Frame::found`, from the first on.
    pub flat_caches: u32,
    /// The number of work-items in a batch.
    pub lanes: u32,
    /// The bytes that one work-item has in `frame::PRIVATE_SURFACE`.
    pub private_size: u64,
    /// The bytes of `Frame::scratch` that one batch needs.
    pub batch_scratch: u64,
    /// Batches are suspended at barriers, so each batch of a work-group needs scratch memory of its own.
    pub suspends: bool,
    /// The kernel has no loop, and its lanes' addresses lie close together. It is fastest on long rows.
    pub streams: bool,
    /// What the probes of a checked variant stand for.
    pub probe_sites: Vec<ProbeSite>,
    /// How a checked variant uses its shadow surfaces.
    pub shadows: ShadowUse,
    /// The surfaces that a checked variant may write, or `None` if that could be any.
    pub written_surfaces: Option<BTreeSet<u32>>,
    /// What the kernel tests under `SOFTGEN_CHECK_PROOFS`: who has proved what, and where.
    pub claims: Vec<String>,
    /// What `Frame::counts` stands for, under `SOFTGEN_COVERAGE`.
    pub coverage: Option<CoverageMap>,
    /// The bytes in each work-item's [view](crate::debug), or 0 without `SOFTGEN_DEBUG`.
    pub view_size: u64,
}

impl CompiledKernel {
    /// How large `Frame::scratch` must be for groups of up to `local_size`.
    pub fn scratch_size(&self, shape: GroupShape, local_size: [u64; 3]) -> u64 {
        if !self.suspends {
            return self.batch_scratch;
        }
        let extent = local_size[shape.lane_dim()];
        let rows = local_size.iter().product::<u64>() / extent;
        self.batch_scratch * rows * extent.div_ceil(self.lanes.into())
    }
}

impl GroupShape {
    /// The dimension along which neighbouring lanes differ.
    pub fn lane_dim(self) -> usize {
        match self {
            Self::Fixed(size) => size.iter().position(|&extent| extent > 1).unwrap_or(0),
            Self::Any { dim, .. } => dim.into(),
        }
    }
}

/// A variable outside private memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    /// The variable is in the constant address space.
    pub is_constant: bool,
    pub placement: Placement,
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Placement {
    /// The variable is in local memory, where the driver places it at a multiple of `align`.
    Local { align: u64 },
    /// The variable is at this offset in `CompiledKernel::constants`.
    Constants(u64),
    /// The variable is at this offset in the program's `ProgramInfo::globals`.
    Globals(u64),
}
