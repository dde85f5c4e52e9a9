//! The GPU architectures that NEO tells apart, up to Tiger Lake and DG1. Each states what differs
//! from its nearest relative.

use crate::device::generation::Generation;
use crate::device::simd::{GEN8_TO_GEN12, SimdFigures};
use crate::device::units::{GIB, KIB, MIB};

/// The limits and capabilities that the chips of one design share, whatever their size.
pub struct Architecture {
    pub generation: Generation,
    /// The three numbers by which Intel identifies the design: architecture, release and revision.
    pub ip_version: [u32; 3],
    /// The most EUs that a subslice can have. NEO reports this number for smaller chips too.
    pub eus_per_subslice: u32,
    pub threads_per_eu: u32,
    /// A clock frequency that such chips are known to have, in MHz. A PCI ID does not fix it.
    pub clock: u32,
    /// The resolution of the profiling timer, in nanoseconds.
    pub timer_resolution: usize,
    pub max_group_size: usize,
    /// The preferred multiple of the work-group size, at the default SIMD width.
    pub preferred_multiple: usize,
    pub simd: &'static SimdFigures,
    /// The most scratch memory of a hardware thread, in bytes.
    pub scratch_size: u64,
    pub local_memory: u64,
    pub cache_line: u32,
    pub images: bool,
    /// The greatest width and height of a 3D image.
    pub image3d_size: usize,
    /// The greatest height of a planar YUV image.
    pub planar_yuv_height: usize,
    pub address_bits: u32,
    /// The most global memory that an integrated GPU reports, in bytes.
    pub max_memory: u64,
    /// The largest allocation, unless the GPU has `large_allocations`.
    pub max_allocation: u64,
    /// Whether one allocation may fill all of global memory.
    pub large_allocations: bool,
    /// The size of the memory on the card, in bytes, if the GPU is discrete.
    pub card_memory: Option<u64>,
    /// Whether the GPU has the optional features that came with OpenCL 2: the generic address
    /// space, C11 atomics, work-group functions and program-scope variables.
    pub opencl_2: bool,
    pub pipes: bool,
    /// Whether sub-groups make independent forward progress, which `cl_khr_subgroups` requires.
    pub independent_sub_groups: bool,
    pub fp64: bool,
    pub motion_estimation: bool,
    /// Whether sub-groups can read and write blocks of local memory.
    pub local_block_io: bool,
    /// Whether the GPU has the instruction for dot products of four 8-bit integers.
    pub dp4a: bool,
    pub media_block_io: bool,
    /// Whether the GPU has matrix units (XMX), whose instruction is called DPAS.
    pub dpas: bool,
    /// Whether two sub-groups can share one matrix multiplication.
    pub split_dpas: bool,
    /// Whether the matrix units take the tf32 format.
    pub tf32: bool,
}

/// The architecture of Skylake, Kaby Lake and Coffee Lake.
pub const GEN9_CORE: Architecture = Architecture {
    generation: Generation::Gen9,
    ip_version: [9, 0, 0],
    eus_per_subslice: 8,
    threads_per_eu: 7,
    clock: 1150,
    timer_resolution: 83,
    max_group_size: 256,
    preferred_multiple: 32,
    simd: &GEN8_TO_GEN12,
    scratch_size: 2 * MIB,
    local_memory: 64 * KIB,
    cache_line: 64,
    images: true,
    image3d_size: 16384,
    planar_yuv_height: 16352,
    address_bits: 64,
    max_memory: u64::MAX,
    max_allocation: 4 * GIB - 8 * KIB,
    large_allocations: false,
    card_memory: None,
    opencl_2: true,
    pipes: true,
    independent_sub_groups: true,
    fp64: true,
    motion_estimation: true,
    local_block_io: false,
    dp4a: false,
    media_block_io: true,
    dpas: false,
    split_dpas: false,
    tf32: false,
};

/// The architecture of Broadwell.
pub const BDW: Architecture = Architecture {
    generation: Generation::Gen8,
    ip_version: [8, 0, 0],
    clock: 950,
    timer_resolution: 80,
    image3d_size: 2048,
    max_allocation: 2 * GIB - 8 * KIB,
    motion_estimation: false,
    ..GEN9_CORE
};

/// The architecture of Broxton and Gemini Lake.
pub const BXT: Architecture = Architecture {
    eus_per_subslice: 6,
    threads_per_eu: 6,
    clock: 750,
    timer_resolution: 52,
    address_bits: 32,
    max_memory: 3_435_970_560,
    opencl_2: false,
    pipes: false,
    independent_sub_groups: false,
    ..GEN9_CORE
};

/// The architecture of Ice Lake.
pub const ICL: Architecture = Architecture {
    generation: Generation::Gen11,
    ip_version: [11, 0, 0],
    clock: 1100,
    timer_resolution: 52,
    fp64: false,
    local_block_io: true,
    ..GEN9_CORE
};

/// The architecture of Tiger Lake.
pub const TGL: Architecture = Architecture {
    generation: Generation::Gen12,
    ip_version: [12, 0, 0],
    eus_per_subslice: 16,
    clock: 1300,
    max_group_size: 512,
    preferred_multiple: 64,
    image3d_size: 2048,
    pipes: false,
    independent_sub_groups: false,
    motion_estimation: false,
    dp4a: true,
    ..ICL
};

/// The architecture of DG1, which is Tiger Lake's GPU on a card.
pub const DG1: Architecture = Architecture {
    ip_version: [12, 10, 0],
    clock: 1650,
    card_memory: Some(4 * GIB),
    ..TGL
};
