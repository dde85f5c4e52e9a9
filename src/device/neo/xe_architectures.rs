//! The architectures that came after Tiger Lake and DG1. Each states what differs from its nearest
//! relative. The IP versions are those of the newest production stepping that NEO 26.31 names.

use super::architectures::{Architecture, TGL};
use crate::device::generation::Generation;
use crate::device::simd::{XE_HPC_AND_LATER, XE_HPG};
use crate::device::units::{GIB, KIB};

/// The architecture of Rocket Lake.
pub const RKL: Architecture = Architecture {
    ip_version: [12, 1, 0],
    ..TGL
};

/// The architecture of Alder Lake and Raptor Lake for desktops.
pub const ADL_S: Architecture = Architecture {
    ip_version: [12, 2, 0],
    clock: 1450,
    ..TGL
};

/// The architecture of Alder Lake and Raptor Lake for laptops.
pub const ADL_P: Architecture = Architecture {
    ip_version: [12, 3, 0],
    clock: 1400,
    ..TGL
};

/// The architecture of Alder Lake N and Twin Lake.
pub const ADL_N: Architecture = Architecture {
    ip_version: [12, 4, 0],
    clock: 750,
    ..TGL
};

/// The architecture of the largest Arc A and Flex cards.
pub const DG2_G10: Architecture = Architecture {
    generation: Generation::XeHpg,
    ip_version: [12, 55, 8],
    threads_per_eu: 8,
    clock: 2400,
    max_group_size: 1024,
    simd: &XE_HPG,
    scratch_size: 256 * KIB,
    image3d_size: 16384,
    planar_yuv_height: 16128,
    card_memory: Some(16 * GIB),
    dpas: true,
    split_dpas: true,
    ..TGL
};

/// The architecture of the smallest Arc A and Flex cards.
pub const DG2_G11: Architecture = Architecture {
    ip_version: [12, 56, 5],
    card_memory: Some(6 * GIB),
    ..DG2_G10
};

/// The architecture of the Arc A cards in between.
pub const DG2_G12: Architecture = Architecture {
    ip_version: [12, 57, 0],
    card_memory: Some(8 * GIB),
    ..DG2_G10
};

/// The architecture of Meteor Lake U, and of Arrow Lake S and U.
pub const MTL_U: Architecture = Architecture {
    ip_version: [12, 70, 4],
    clock: 2000,
    card_memory: None,
    fp64: true,
    dpas: false,
    split_dpas: false,
    ..DG2_G10
};

/// The architecture of Meteor Lake H.
pub const MTL_H: Architecture = Architecture {
    ip_version: [12, 71, 4],
    clock: 2250,
    ..MTL_U
};

/// The architecture of Arrow Lake H.
pub const ARL_H: Architecture = Architecture {
    ip_version: [12, 74, 4],
    dpas: true,
    ..MTL_H
};

/// The architecture of one tile of the Data Center GPU Max, whose code name is Ponte Vecchio.
pub const PVC: Architecture = Architecture {
    generation: Generation::XeHpc,
    ip_version: [12, 60, 7],
    eus_per_subslice: 8,
    clock: 1600,
    timer_resolution: 83,
    preferred_multiple: 32,
    simd: &XE_HPC_AND_LATER,
    local_memory: 128 * KIB,
    images: false,
    media_block_io: false,
    large_allocations: true,
    card_memory: Some(64 * GIB),
    independent_sub_groups: true,
    fp64: true,
    split_dpas: false,
    tf32: true,
    ..DG2_G10
};

/// The first stepping of Ponte Vecchio.
pub const PVC_XL: Architecture = Architecture {
    ip_version: [12, 60, 1],
    tf32: false,
    ..PVC
};

/// The variant of Ponte Vecchio that has no matrix units.
pub const PVC_VG: Architecture = Architecture {
    ip_version: [12, 61, 7],
    dpas: false,
    tf32: false,
    ..PVC
};

/// The architecture of the smaller Arc B cards, whose code name is Battlemage.
pub const BMG_G21: Architecture = Architecture {
    generation: Generation::Xe2,
    ip_version: [20, 1, 0],
    clock: 2850,
    timer_resolution: 52,
    cache_line: 256,
    images: true,
    card_memory: Some(12 * GIB),
    ..PVC
};

/// The architecture of the larger Arc B cards.
pub const BMG_G31: Architecture = Architecture {
    ip_version: [20, 2, 0],
    card_memory: Some(32 * GIB),
    ..BMG_G21
};

/// The architecture of Lunar Lake.
pub const LNL: Architecture = Architecture {
    ip_version: [20, 4, 4],
    clock: 1950,
    card_memory: None,
    ..BMG_G21
};

/// The architecture of Panther Lake H.
pub const PTL_H: Architecture = Architecture {
    generation: Generation::Xe3,
    ip_version: [30, 0, 4],
    threads_per_eu: 10,
    clock: 2500,
    ..LNL
};

/// The architecture of Panther Lake U.
pub const PTL_U: Architecture = Architecture {
    ip_version: [30, 1, 0],
    ..PTL_H
};

/// The architecture of Wildcat Lake.
pub const WCL: Architecture = Architecture {
    ip_version: [30, 3, 1],
    ..PTL_H
};
