//! NEO's 26 configurations and the 140 chips that it files under them.
//!
//! A configuration is named after its slices, subslices and EUs, and has the full count of each.

use super::{BDW, BXT, Config, DG1, GEN9_CORE, ICL, TGL};

/// The name of a chip that NEO has no product name for.
const UNNAMED: &str = "Graphics";

#[rustfmt::skip]
pub(super) static CONFIGS: &[Config] = &[
    Config {
        name: "bdw_1x2x6", family: &BDW, eus: 12, slices: 1, subslices: 2, cache_kib: 384,
        chips: &[
            (0x1602, UNNAMED),
            (0x1606, UNNAMED),
            (0x160a, UNNAMED),
            (0x160d, UNNAMED),
            (0x160e, "HD Graphics"),
        ],
    },
    Config {
        name: "bdw_1x3x8", family: &BDW, eus: 24, slices: 1, subslices: 3, cache_kib: 384,
        chips: &[
            (0x1612, "HD Graphics 5600"),
            (0x1616, "HD Graphics 5500"),
            (0x161a, "HD Graphics P5700"),
            (0x161d, UNNAMED),
            (0x161e, "HD Graphics 5300"),
        ],
    },
    Config {
        name: "bdw_2x3x8", family: &BDW, eus: 48, slices: 2, subslices: 3, cache_kib: 1536,
        chips: &[
            (0x1622, UNNAMED),
            (0x1626, "HD Graphics 6000"),
            (0x162a, "Iris(TM) Pro Graphics P6300"),
            (0x162b, UNNAMED),
            (0x162d, UNNAMED),
            (0x162e, UNNAMED),
        ],
    },
    Config {
        name: "skl_1x2x6", family: &GEN9_CORE, eus: 12, slices: 1, subslices: 2, cache_kib: 384,
        chips: &[
            (0x1902, "HD Graphics 510"),
            (0x1906, "HD Graphics 510"),
            (0x190a, UNNAMED),
            (0x190b, "HD Graphics 510"),
            (0x190e, UNNAMED),
        ],
    },
    Config {
        name: "skl_1x3x6", family: &GEN9_CORE, eus: 18, slices: 1, subslices: 3, cache_kib: 768,
        chips: &[
            (0x1913, UNNAMED),
            (0x1915, UNNAMED),
            (0x1917, UNNAMED),
        ],
    },
    Config {
        name: "skl_1x3x8", family: &GEN9_CORE, eus: 24, slices: 1, subslices: 3, cache_kib: 768,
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
    Config {
        name: "skl_2x3x8", family: &GEN9_CORE, eus: 48, slices: 2, subslices: 3, cache_kib: 1536,
        chips: &[
            (0x1923, "HD Graphics 535"),
            (0x1926, "Iris(R) Graphics 540"),
            (0x1927, "Iris(R) Graphics 550"),
            (0x192a, UNNAMED),
            (0x192b, "Iris(R) Graphics 555"),
            (0x192d, "Iris(R) Graphics P555"),
        ],
    },
    Config {
        name: "skl_3x3x8", family: &GEN9_CORE, eus: 72, slices: 3, subslices: 3, cache_kib: 2304,
        chips: &[
            (0x1932, UNNAMED),
            (0x193a, "Iris(R) Pro Graphics P580"),
            (0x193b, "Iris(R) Pro Graphics 580"),
            (0x193d, "Iris(R) Pro Graphics P580"),
        ],
    },
    Config {
        name: "kbl_1x2x6", family: &GEN9_CORE, eus: 12, slices: 1, subslices: 2, cache_kib: 384,
        chips: &[
            (0x5902, "HD Graphics 610"),
            (0x5906, "HD Graphics 610"),
            (0x5908, UNNAMED),
            (0x590a, UNNAMED),
            (0x590b, "HD Graphics 610"),
            (0x5915, UNNAMED),
        ],
    },
    Config {
        name: "kbl_1x3x6", family: &GEN9_CORE, eus: 18, slices: 1, subslices: 3, cache_kib: 768,
        chips: &[
            (0x590e, UNNAMED),
            (0x5913, UNNAMED),
        ],
    },
    Config {
        name: "kbl_1x3x8", family: &GEN9_CORE, eus: 24, slices: 1, subslices: 3, cache_kib: 768,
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
    Config {
        name: "kbl_2x3x8", family: &GEN9_CORE, eus: 48, slices: 2, subslices: 3, cache_kib: 1536,
        chips: &[
            (0x5923, UNNAMED),
            (0x5926, "Iris(R) Plus Graphics 640"),
            (0x5927, "Iris(R) Plus Graphics 650"),
            (0x592a, UNNAMED),
            (0x592b, UNNAMED),
        ],
    },
    // NEO reports this one as 2 slices of 4 subslices.
    Config {
        name: "kbl_3x3x8", family: &GEN9_CORE, eus: 72, slices: 2, subslices: 4, cache_kib: 2304,
        chips: &[
            (0x5932, UNNAMED),
            (0x593a, UNNAMED),
            (0x593b, UNNAMED),
            (0x593d, UNNAMED),
        ],
    },
    Config {
        name: "cfl_1x2x6", family: &GEN9_CORE, eus: 12, slices: 1, subslices: 2, cache_kib: 384,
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
    Config {
        name: "cfl_1x3x8", family: &GEN9_CORE, eus: 24, slices: 1, subslices: 3, cache_kib: 768,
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
    Config {
        name: "cfl_2x3x8", family: &GEN9_CORE, eus: 48, slices: 2, subslices: 3, cache_kib: 1536,
        chips: &[
            (0x3e95, UNNAMED),
            (0x3ea2, UNNAMED),
            (0x3ea5, "Iris(R) Plus Graphics 655"),
            (0x3ea6, "Iris(R) Plus Graphics 645"),
            (0x3ea7, UNNAMED),
            (0x3ea8, "Iris(R) Plus Graphics 655"),
        ],
    },
    Config {
        name: "bxt_1x2x6", family: &BXT, eus: 12, slices: 1, subslices: 2, cache_kib: 384,
        chips: &[
            (0x1a85, UNNAMED),
            (0x5a85, "HD Graphics 500"),
        ],
    },
    Config {
        name: "bxt_1x3x6", family: &BXT, eus: 18, slices: 1, subslices: 3, cache_kib: 384,
        chips: &[
            (0x0a84, UNNAMED),
            (0x1a84, UNNAMED),
            (0x5a84, "HD Graphics 505"),
            (0x9906, UNNAMED),
            (0x9907, UNNAMED),
            (0x9908, UNNAMED),
        ],
    },
    Config {
        name: "glk_1x2x6", family: &BXT, eus: 12, slices: 1, subslices: 2, cache_kib: 384,
        chips: &[
            (0x3185, "UHD Graphics 600"),
        ],
    },
    Config {
        name: "glk_1x3x6", family: &BXT, eus: 18, slices: 1, subslices: 3, cache_kib: 384,
        chips: &[
            (0x3184, "UHD Graphics 605"),
        ],
    },
    Config {
        name: "icl_1x4x8", family: &ICL, eus: 32, slices: 1, subslices: 4, cache_kib: 2304,
        chips: &[
            (0x8a56, "UHD Graphics"),
            (0x8a58, "UHD Graphics"),
            (0xff05, UNNAMED),
        ],
    },
    Config {
        name: "icl_1x6x8", family: &ICL, eus: 48, slices: 1, subslices: 6, cache_kib: 2304,
        chips: &[
            (0x8a5a, "Iris(R) Plus Graphics"),
            (0x8a5c, "Iris(R) Plus Graphics"),
        ],
    },
    Config {
        name: "icl_1x8x8", family: &ICL, eus: 64, slices: 1, subslices: 8, cache_kib: 3072,
        chips: &[
            (0x8a50, UNNAMED),
            (0x8a51, "Iris(R) Plus Graphics"),
            (0x8a52, "Iris(R) Plus Graphics"),
        ],
    },
    Config {
        name: "tgl_1x2x16", family: &TGL, eus: 32, slices: 1, subslices: 2, cache_kib: 1920,
        chips: &[
            (0x9a60, "UHD Graphics"),
            (0x9a68, "UHD Graphics"),
            (0x9a70, "UHD Graphics"),
            (0x9a78, "UHD Graphics"),
        ],
    },
    Config {
        name: "tgl_1x6x16", family: &TGL, eus: 96, slices: 1, subslices: 6, cache_kib: 3840,
        chips: &[
            (0x9a40, "Iris(R) Xe Graphics"),
            (0x9a49, "Iris(R) Xe Graphics"),
            (0x9a59, UNNAMED),
            (0xff20, UNNAMED),
        ],
    },
    Config {
        name: "dg1_1x6x16", family: &DG1, eus: 96, slices: 1, subslices: 6, cache_kib: 16384,
        chips: &[
            (0x4905, "Iris(R) Xe MAX Graphics"),
            (0x4906, UNNAMED),
            (0x4907, "Server GPU SG-18M"),
            (0x4908, "Iris(R) Xe Graphics"),
        ],
    },
];
