//! The chips up to Tiger Lake and DG1, sorted into templates. NEO calls these hardware
//! configurations.
//!
//! A template is named after its numbers of slices, subslices and EUs, and has the full count of
//! each.

use super::architectures::{Architecture, BDW, BXT, DG1, GEN9_CORE, ICL, TGL};

/// A set of chips that have the same architecture and the same number of EUs.
pub struct Template {
    pub name: &'static str,
    pub architecture: &'static Architecture,
    pub eus: u32,
    pub slices: u32,
    /// The number of subslices in each slice.
    pub subslices: u32,
    pub cache_kib: u64,
    /// The PCI ID and the product name of each chip. The name lacks the leading `Intel(R)`.
    pub chips: &'static [(u16, &'static str)],
}

/// The name of a chip that NEO has no product name for.
pub const UNNAMED: &str = "";

#[rustfmt::skip]
pub const GEN8_TO_GEN11: &[Template] = &[
    Template {
        name: "bdw_1x2x6", architecture: &BDW, eus: 12, slices: 1, subslices: 2, cache_kib: 384,
        chips: &[
            (0x1602, UNNAMED),
            (0x1606, UNNAMED),
            (0x160a, UNNAMED),
            (0x160d, UNNAMED),
            (0x160e, "HD Graphics"),
        ],
    },
    Template {
        name: "bdw_1x3x8", architecture: &BDW, eus: 24, slices: 1, subslices: 3, cache_kib: 384,
        chips: &[
            (0x1612, "HD Graphics 5600"),
            (0x1616, "HD Graphics 5500"),
            (0x161a, "HD Graphics P5700"),
            (0x161d, UNNAMED),
            (0x161e, "HD Graphics 5300"),
        ],
    },
    Template {
        name: "bdw_2x3x8", architecture: &BDW, eus: 48, slices: 2, subslices: 3, cache_kib: 1536,
        chips: &[
            (0x1622, UNNAMED),
            (0x1626, "HD Graphics 6000"),
            (0x162a, "Iris(TM) Pro Graphics P6300"),
            (0x162b, UNNAMED),
            (0x162d, UNNAMED),
            (0x162e, UNNAMED),
        ],
    },
    Template {
        name: "skl_1x2x6", architecture: &GEN9_CORE, eus: 12, slices: 1, subslices: 2, cache_kib: 384,
        chips: &[
            (0x1902, "HD Graphics 510"),
            (0x1906, "HD Graphics 510"),
            (0x190a, UNNAMED),
            (0x190b, "HD Graphics 510"),
            (0x190e, UNNAMED),
        ],
    },
    Template {
        name: "skl_1x3x6", architecture: &GEN9_CORE, eus: 18, slices: 1, subslices: 3, cache_kib: 768,
        chips: &[
            (0x1913, UNNAMED),
            (0x1915, UNNAMED),
            (0x1917, UNNAMED),
        ],
    },
    Template {
        name: "skl_1x3x8", architecture: &GEN9_CORE, eus: 24, slices: 1, subslices: 3, cache_kib: 768,
        chips: &[
            (0x1912, "HD Graphics 530"),
            (0x1916, "HD Graphics 520"),
            (0x191a, UNNAMED),
            (0x191b, "HD Graphics 530"),
            (0x191d, "HD Graphics P530"),
            (0x191e, "HD Graphics 515"),
            (0x1921, "HD Graphics 520"),
            (0x9905, UNNAMED),
        ],
    },
    Template {
        name: "skl_2x3x8", architecture: &GEN9_CORE, eus: 48, slices: 2, subslices: 3, cache_kib: 1536,
        chips: &[
            (0x1923, "HD Graphics 535"),
            (0x1926, "Iris(R) Graphics 540"),
            (0x1927, "Iris(R) Graphics 550"),
            (0x192a, UNNAMED),
            (0x192b, "Iris(R) Graphics 555"),
            (0x192d, "Iris(R) Graphics P555"),
        ],
    },
    Template {
        name: "skl_3x3x8", architecture: &GEN9_CORE, eus: 72, slices: 3, subslices: 3, cache_kib: 2304,
        chips: &[
            (0x1932, UNNAMED),
            (0x193a, "Iris(R) Pro Graphics P580"),
            (0x193b, "Iris(R) Pro Graphics 580"),
            (0x193d, "Iris(R) Pro Graphics P580"),
        ],
    },
    Template {
        name: "kbl_1x2x6", architecture: &GEN9_CORE, eus: 12, slices: 1, subslices: 2, cache_kib: 384,
        chips: &[
            (0x5902, "HD Graphics 610"),
            (0x5906, "HD Graphics 610"),
            (0x5908, UNNAMED),
            (0x590a, UNNAMED),
            (0x590b, "HD Graphics 610"),
            (0x5915, UNNAMED),
        ],
    },
    Template {
        name: "kbl_1x3x6", architecture: &GEN9_CORE, eus: 18, slices: 1, subslices: 3, cache_kib: 768,
        chips: &[
            (0x590e, UNNAMED),
            (0x5913, UNNAMED),
        ],
    },
    Template {
        name: "kbl_1x3x8", architecture: &GEN9_CORE, eus: 24, slices: 1, subslices: 3, cache_kib: 768,
        chips: &[
            (0x5912, "HD Graphics 630"),
            (0x5916, "HD Graphics 620"),
            (0x5917, "UHD Graphics 620"),
            (0x591a, UNNAMED),
            (0x591b, "HD Graphics 630"),
            (0x591c, "UHD Graphics 615"),
            (0x591d, "HD Graphics P630"),
            (0x591e, "HD Graphics 615"),
            (0x5921, "HD Graphics 620"),
        ],
    },
    Template {
        name: "kbl_2x3x8", architecture: &GEN9_CORE, eus: 48, slices: 2, subslices: 3, cache_kib: 1536,
        chips: &[
            (0x5923, UNNAMED),
            (0x5926, "Iris(R) Plus Graphics 640"),
            (0x5927, "Iris(R) Plus Graphics 650"),
            (0x592a, UNNAMED),
            (0x592b, UNNAMED),
        ],
    },
    // NEO reports this template as 2 slices of 4 subslices.
    Template {
        name: "kbl_3x3x8", architecture: &GEN9_CORE, eus: 72, slices: 2, subslices: 4, cache_kib: 2304,
        chips: &[
            (0x5932, UNNAMED),
            (0x593a, UNNAMED),
            (0x593b, UNNAMED),
            (0x593d, UNNAMED),
        ],
    },
    Template {
        name: "cfl_1x2x6", architecture: &GEN9_CORE, eus: 12, slices: 1, subslices: 2, cache_kib: 384,
        chips: &[
            (0x3e90, "UHD Graphics 610"),
            (0x3e93, "UHD Graphics 610"),
            (0x3e99, UNNAMED),
            (0x3ea1, "UHD Graphics 610"),
            (0x3ea4, UNNAMED),
            (0x9b21, "UHD Graphics"),
            (0x9ba0, UNNAMED),
            (0x9ba2, UNNAMED),
            (0x9ba4, UNNAMED),
            (0x9ba5, UNNAMED),
            (0x9ba8, "UHD Graphics 610"),
            (0x9baa, "UHD Graphics"),
            (0x9bab, UNNAMED),
            (0x9bac, "UHD Graphics"),
        ],
    },
    Template {
        name: "cfl_1x3x8", architecture: &GEN9_CORE, eus: 24, slices: 1, subslices: 3, cache_kib: 768,
        chips: &[
            (0x3e91, "UHD Graphics 630"),
            (0x3e92, "UHD Graphics 630"),
            (0x3e94, "UHD Graphics P630"),
            (0x3e96, "UHD Graphics P630"),
            (0x3e98, "UHD Graphics 630"),
            (0x3e9a, "UHD Graphics P630"),
            (0x3e9b, "UHD Graphics 630"),
            (0x3ea0, "UHD Graphics 620"),
            (0x3ea3, UNNAMED),
            (0x3ea9, "UHD Graphics 620"),
            (0x9b41, "UHD Graphics"),
            (0x9bc0, UNNAMED),
            (0x9bc2, UNNAMED),
            (0x9bc4, "UHD Graphics"),
            (0x9bc5, "UHD Graphics 630"),
            (0x9bc6, "UHD Graphics P630"),
            (0x9bc8, "UHD Graphics 630"),
            (0x9bca, "UHD Graphics"),
            (0x9bcb, UNNAMED),
            (0x9bcc, "UHD Graphics"),
            (0x9be6, "UHD Graphics P630"),
            (0x9bf6, "UHD Graphics P630"),
        ],
    },
    Template {
        name: "cfl_2x3x8", architecture: &GEN9_CORE, eus: 48, slices: 2, subslices: 3, cache_kib: 1536,
        chips: &[
            (0x3e95, UNNAMED),
            (0x3ea2, UNNAMED),
            (0x3ea5, "Iris(R) Plus Graphics 655"),
            (0x3ea6, "Iris(R) Plus Graphics 645"),
            (0x3ea7, UNNAMED),
            (0x3ea8, "Iris(R) Plus Graphics 655"),
        ],
    },
    Template {
        name: "bxt_1x2x6", architecture: &BXT, eus: 12, slices: 1, subslices: 2, cache_kib: 384,
        chips: &[
            (0x1a85, UNNAMED),
            (0x5a85, "HD Graphics 500"),
        ],
    },
    Template {
        name: "bxt_1x3x6", architecture: &BXT, eus: 18, slices: 1, subslices: 3, cache_kib: 384,
        chips: &[
            (0x0a84, UNNAMED),
            (0x1a84, UNNAMED),
            (0x5a84, "HD Graphics 505"),
            (0x9906, UNNAMED),
            (0x9907, UNNAMED),
            (0x9908, UNNAMED),
        ],
    },
    Template {
        name: "glk_1x2x6", architecture: &BXT, eus: 12, slices: 1, subslices: 2, cache_kib: 384,
        chips: &[
            (0x3185, "UHD Graphics 600"),
        ],
    },
    Template {
        name: "glk_1x3x6", architecture: &BXT, eus: 18, slices: 1, subslices: 3, cache_kib: 384,
        chips: &[
            (0x3184, "UHD Graphics 605"),
        ],
    },
    Template {
        name: "icl_1x4x8", architecture: &ICL, eus: 32, slices: 1, subslices: 4, cache_kib: 2304,
        chips: &[
            (0x8a56, "UHD Graphics"),
            (0x8a58, "UHD Graphics"),
            (0xff05, UNNAMED),
        ],
    },
    Template {
        name: "icl_1x6x8", architecture: &ICL, eus: 48, slices: 1, subslices: 6, cache_kib: 2304,
        chips: &[
            (0x8a5a, "Iris(R) Plus Graphics"),
            (0x8a5c, "Iris(R) Plus Graphics"),
        ],
    },
    Template {
        name: "icl_1x8x8", architecture: &ICL, eus: 64, slices: 1, subslices: 8, cache_kib: 3072,
        chips: &[
            (0x8a50, UNNAMED),
            (0x8a51, "Iris(R) Plus Graphics"),
            (0x8a52, "Iris(R) Plus Graphics"),
        ],
    },
];

#[rustfmt::skip]
pub const TGL_AND_DG1: &[Template] = &[
    Template {
        name: "tgl_1x2x16", architecture: &TGL, eus: 32, slices: 1, subslices: 2, cache_kib: 1920,
        chips: &[
            (0x9a60, "UHD Graphics"),
            (0x9a68, "UHD Graphics"),
            (0x9a70, "UHD Graphics"),
            (0x9a78, "UHD Graphics"),
        ],
    },
    Template {
        name: "tgl_1x6x16", architecture: &TGL, eus: 96, slices: 1, subslices: 6, cache_kib: 3840,
        chips: &[
            (0x9a40, "Iris(R) Xe Graphics"),
            (0x9a49, "Iris(R) Xe Graphics"),
            (0x9a59, UNNAMED),
            (0xff20, UNNAMED),
        ],
    },
    Template {
        name: "dg1_1x6x16", architecture: &DG1, eus: 96, slices: 1, subslices: 6, cache_kib: 16384,
        chips: &[
            (0x4905, "Iris(R) Xe MAX Graphics"),
            (0x4906, UNNAMED),
            (0x4907, "Server GPU SG-18M"),
            (0x4908, "Iris(R) Xe Graphics"),
            (0x4909, "Iris(R) Xe MAX 100 Graphics"),
        ],
    },
];
