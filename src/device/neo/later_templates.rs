//! The chips that came after Tiger Lake and DG1, with the names that NEO 26.31 gives them.
//!
//! NEO asks the operating system for the size of these chips, so its source has only their IDs and
//! names. A chip whose size is unknown is in the template of its design's full configuration.
//! `evidence.rs` says which values were seen on hardware.

use super::architectures::Architecture;
use super::templates::{Template, UNNAMED};
use super::xe_architectures::*;
use crate::device::units::GIB;

/// A template is named after its design and its number of EUs.
#[rustfmt::skip]
pub const LATER: &[Template] = &[
    Template {
        name: "rkl_32", architecture: &RKL, eus: 32, slices: 1, subslices: 2, cache_kib: 1920,
        chips: &[
            (0x4c80, UNNAMED),
            (0x4c8a, "UHD Graphics 750"),
            (0x4c8b, "UHD Graphics 730"),
            (0x4c8c, UNNAMED),
            (0x4c90, "UHD Graphics P750"),
            (0x4c9a, UNNAMED),
        ],
    },
    Template {
        name: "adls_32", architecture: &ADL_S, eus: 32, slices: 1, subslices: 2, cache_kib: 1920,
        chips: &[
            (0x4680, "UHD Graphics 770"),
            (0x4682, "UHD Graphics 730"),
            (0x4688, "UHD Graphics"),
            (0x468a, "UHD Graphics"),
            (0x468b, "UHD Graphics"),
            (0x4690, "UHD Graphics 770"),
            (0x4692, "UHD Graphics 730"),
            (0x4693, "UHD Graphics 710"),
        ],
    },
    Template {
        name: "rpls_32", architecture: &ADL_S, eus: 32, slices: 1, subslices: 2, cache_kib: 1920,
        chips: &[
            (0xa780, "UHD Graphics 770"),
            (0xa781, UNNAMED),
            (0xa782, "UHD Graphics 730"),
            (0xa783, UNNAMED),
            (0xa788, "UHD Graphics"),
            (0xa789, UNNAMED),
            (0xa78a, "UHD Graphics"),
            (0xa78b, "UHD Graphics"),
        ],
    },
    Template {
        name: "adlp_96", architecture: &ADL_P, eus: 96, slices: 1, subslices: 6, cache_kib: 2880,
        chips: &[
            (0x4626, "UHD Graphics"),
            (0x4628, "UHD Graphics"),
            (0x462a, "UHD Graphics"),
            (0x46a0, UNNAMED),
            (0x46a1, UNNAMED),
            (0x46a2, UNNAMED),
            (0x46a3, "UHD Graphics"),
            (0x46a6, "Iris(R) Xe Graphics"),
            (0x46a8, "Iris(R) Xe Graphics"),
            (0x46aa, "Iris(R) Xe Graphics"),
            (0x46b0, UNNAMED),
            (0x46b1, UNNAMED),
            (0x46b2, UNNAMED),
            (0x46b3, "UHD Graphics"),
            (0x46c0, UNNAMED),
            (0x46c1, UNNAMED),
            (0x46c2, UNNAMED),
            (0x46c3, "UHD Graphics"),
        ],
    },
    Template {
        name: "rplp_96", architecture: &ADL_P, eus: 96, slices: 1, subslices: 6, cache_kib: 2880,
        chips: &[
            (0xa720, "UHD Graphics"),
            (0xa721, "UHD Graphics"),
            (0xa7a0, "Iris(R) Xe Graphics"),
            (0xa7a1, "Iris(R) Xe Graphics"),
            (0xa7a8, "UHD Graphics"),
            (0xa7a9, "UHD Graphics"),
            (0xa7aa, "Graphics"),
            (0xa7ab, "Graphics"),
            (0xa7ac, "Graphics"),
            (0xa7ad, "Graphics"),
        ],
    },
    Template {
        name: "adln_32", architecture: &ADL_N, eus: 32, slices: 1, subslices: 2, cache_kib: 1920,
        chips: &[
            (0x46d0, "UHD Graphics"),
            (0x46d2, "UHD Graphics"),
            (0x46d3, "Graphics"),
            (0x46d4, "Graphics"),
        ],
    },
    Template {
        name: "adln_24", architecture: &ADL_N, eus: 24, slices: 1, subslices: 2, cache_kib: 1920,
        chips: &[
            (0x46d1, "UHD Graphics"),
        ],
    },
    Template {
        name: "dg2_g10_512", architecture: &DG2_G10, eus: 512, slices: 1, subslices: 32, cache_kib: 16384,
        chips: &[
            (0x4f80, UNNAMED),
            (0x4f81, UNNAMED),
            (0x4f82, UNNAMED),
            (0x4f83, UNNAMED),
            (0x4f84, UNNAMED),
            (0x5690, "Arc(TM) A770M Graphics"),
            (0x56a0, "Arc(TM) A770 Graphics"),
            (0x56af, "Arc(TM) A760A Graphics"),
            (0x56c0, "Data Center GPU Flex 170"),
            (0x56c2, "Data Center GPU Flex 170V"),
        ],
    },
    Template {
        name: "dg2_g10_448",
        architecture: &Architecture { card_memory: Some(8 * GIB), ..DG2_G10 },
        eus: 448, slices: 1, subslices: 28, cache_kib: 16384,
        chips: &[
            (0x56a1, "Arc(TM) A750 Graphics"),
            (0x56be, "Arc(TM) A750E Graphics"),
        ],
    },
    Template {
        name: "dg2_g10_384",
        architecture: &Architecture { card_memory: Some(8 * GIB), ..DG2_G10 },
        eus: 384, slices: 1, subslices: 24, cache_kib: 16384,
        chips: &[
            (0x5691, "Arc(TM) A730M Graphics"),
            (0x56a2, "Arc(TM) A580 Graphics"),
            (0x56bf, "Arc(TM) A580E Graphics"),
        ],
    },
    Template {
        name: "dg2_g10_256",
        architecture: &Architecture { card_memory: Some(8 * GIB), ..DG2_G10 },
        eus: 256, slices: 1, subslices: 16, cache_kib: 16384,
        chips: &[
            (0x5692, "Arc(TM) A550M Graphics"),
        ],
    },
    Template {
        name: "dg2_g11_128", architecture: &DG2_G11, eus: 128, slices: 1, subslices: 8, cache_kib: 4096,
        chips: &[
            (0x4f87, UNNAMED),
            (0x4f88, UNNAMED),
            (0x5693, "Arc(TM) A370M Graphics"),
            (0x5695, UNNAMED),
            (0x56a5, "Arc(TM) A380 Graphics"),
            (0x56b0, "Arc(TM) Pro A30M Graphics"),
            (0x56b1, "Arc(TM) Pro A40/A50 Graphics"),
            (0x56ba, "Arc(TM) A380E Graphics"),
            (0x56bc, "Arc(TM) A370E Graphics"),
            (0x56c1, "Data Center GPU Flex 140"),
        ],
    },
    Template {
        name: "dg2_g11_96",
        architecture: &Architecture { card_memory: Some(4 * GIB), ..DG2_G11 },
        eus: 96, slices: 1, subslices: 6, cache_kib: 4096,
        chips: &[
            (0x5694, "Arc(TM) A350M Graphics"),
            (0x56a6, "Arc(TM) A310 LP Graphics"),
            (0x56bb, "Arc(TM) A310E Graphics"),
            (0x56bd, "Arc(TM) A350E Graphics"),
        ],
    },
    Template {
        name: "dg2_g12_256", architecture: &DG2_G12, eus: 256, slices: 1, subslices: 16, cache_kib: 8192,
        chips: &[
            (0x4f85, UNNAMED),
            (0x4f86, UNNAMED),
            (0x5696, "Arc(TM) A570M Graphics"),
            (0x56a3, UNNAMED),
            (0x56a4, UNNAMED),
            (0x56b2, "Arc(TM) Pro A60M Graphics"),
            (0x56b3, "Arc(TM) Pro A60 Graphics"),
        ],
    },
    Template {
        name: "dg2_g12_192",
        architecture: &Architecture { card_memory: Some(4 * GIB), ..DG2_G12 },
        eus: 192, slices: 1, subslices: 12, cache_kib: 8192,
        chips: &[
            (0x5697, "Arc(TM) A530M Graphics"),
        ],
    },
    Template {
        name: "mtl_h_128", architecture: &MTL_H, eus: 128, slices: 1, subslices: 8, cache_kib: 4096,
        chips: &[
            (0x7d55, "Arc(TM) Graphics"),
            (0x7dd5, "Graphics"),
        ],
    },
    Template {
        name: "mtl_u_64", architecture: &MTL_U, eus: 64, slices: 1, subslices: 4, cache_kib: 4096,
        chips: &[
            (0x7d40, "Graphics"),
            (0x7d45, "Graphics"),
        ],
    },
    Template {
        name: "arl_u_64", architecture: &MTL_U, eus: 64, slices: 1, subslices: 4, cache_kib: 4096,
        chips: &[
            (0x7d41, "Graphics"),
        ],
    },
    Template {
        name: "arl_s_64", architecture: &MTL_U, eus: 64, slices: 1, subslices: 4, cache_kib: 4096,
        chips: &[
            (0x7d67, "Graphics"),
        ],
    },
    Template {
        name: "arl_h_128", architecture: &ARL_H, eus: 128, slices: 1, subslices: 8, cache_kib: 4096,
        chips: &[
            (0x7d51, "Arc(TM) Graphics"),
            (0x7dd1, "Graphics"),
        ],
    },
    Template {
        name: "pvc_xt_512", architecture: &PVC, eus: 512, slices: 8, subslices: 8, cache_kib: 196608,
        chips: &[
            (0x0b69, "Data Center GPU Max 1450"),
            (0x0b6e, "Data Center GPU Max 1100C"),
            (0x0bd5, "Data Center GPU Max 1550"),
            (0x0bd7, "Data Center GPU Max 1350"),
            (0x0bd8, "Data Center GPU Max 1350"),
        ],
    },
    Template {
        name: "pvc_xt_448",
        architecture: &Architecture { card_memory: Some(48 * GIB), ..PVC },
        eus: 448, slices: 7, subslices: 8, cache_kib: 196608,
        chips: &[
            (0x0bd6, "Data Center GPU Max 1550"),
            (0x0bd9, "Data Center GPU Max 1100"),
            (0x0bda, "Data Center GPU Max 1100"),
            (0x0bdb, "Data Center GPU Max 1100"),
        ],
    },
    Template {
        name: "pvc_xl_512", architecture: &PVC_XL, eus: 512, slices: 8, subslices: 8, cache_kib: 196608,
        chips: &[
            (0x0bd0, UNNAMED),
        ],
    },
    Template {
        name: "pvc_vg_512", architecture: &PVC_VG, eus: 512, slices: 8, subslices: 8, cache_kib: 196608,
        chips: &[
            (0x0bd4, "Data Center GPU Max 1550VG"),
        ],
    },
    Template {
        name: "bmg_g21_160", architecture: &BMG_G21, eus: 160, slices: 5, subslices: 4, cache_kib: 18432,
        chips: &[
            (0xe202, UNNAMED),
            (0xe209, "Arc(TM) B580 Graphics"),
            (0xe20b, "Arc(TM) B580 Graphics"),
            (0xe20d, UNNAMED),
            (0xe210, UNNAMED),
            (0xe211, "Arc(TM) Pro B60 Graphics"),
            (0xe215, UNNAMED),
            (0xe216, UNNAMED),
        ],
    },
    Template {
        name: "bmg_g21_144",
        architecture: &Architecture { card_memory: Some(10 * GIB), ..BMG_G21 },
        eus: 144, slices: 5, subslices: 4, cache_kib: 18432,
        chips: &[
            (0xe20c, "Arc(TM) B570 Graphics"),
        ],
    },
    Template {
        name: "bmg_g21_128",
        architecture: &Architecture { card_memory: Some(16 * GIB), ..BMG_G21 },
        eus: 128, slices: 4, subslices: 4, cache_kib: 18432,
        chips: &[
            (0xe212, "Arc(TM) Pro B50 Graphics"),
        ],
    },
    Template {
        name: "bmg_g31_256", architecture: &BMG_G31, eus: 256, slices: 8, subslices: 4, cache_kib: 24576,
        chips: &[
            (0xe220, UNNAMED),
            (0xe221, UNNAMED),
            (0xe223, "Arc(TM) Pro B70 Graphics"),
        ],
    },
    Template {
        name: "bmg_g31_160", architecture: &BMG_G31, eus: 160, slices: 5, subslices: 4, cache_kib: 24576,
        chips: &[
            (0xe222, "Arc(TM) Pro B65 Graphics"),
        ],
    },
    Template {
        name: "lnl_64", architecture: &LNL, eus: 64, slices: 2, subslices: 4, cache_kib: 8192,
        chips: &[
            (0x64a0, "Arc(TM) Graphics"),
            (0x6420, "Graphics"),
            (0x64b0, "Graphics"),
        ],
    },
    Template {
        name: "ptl_h_96", architecture: &PTL_H, eus: 96, slices: 2, subslices: 6, cache_kib: 16384,
        chips: &[
            (0xb080, "Arc(TM) B390 GPU"),
            (0xb082, "Arc(TM) B390 GPU"),
            (0xb084, UNNAMED),
            (0xb085, UNNAMED),
            (0xb086, UNNAMED),
            (0xb087, UNNAMED),
            (0xb08f, "Graphics"),
            (0xb0a0, "Graphics"),
            (0xb0b0, UNNAMED),
        ],
    },
    Template {
        name: "ptl_h_80", architecture: &PTL_H, eus: 80, slices: 2, subslices: 5, cache_kib: 16384,
        chips: &[
            (0xb081, "Arc(TM) B370 GPU"),
            (0xb083, "Arc(TM) B370 GPU"),
        ],
    },
    Template {
        name: "ptl_u_32", architecture: &PTL_U, eus: 32, slices: 1, subslices: 4, cache_kib: 4096,
        chips: &[
            (0xb090, "Graphics"),
        ],
    },
    Template {
        name: "wcl_16", architecture: &WCL, eus: 16, slices: 1, subslices: 2, cache_kib: 2048,
        chips: &[
            (0xfd80, "Graphics"),
            (0xfd81, "Graphics"),
        ],
    },
];
