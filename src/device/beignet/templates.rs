//! The chips that Beignet accepts, sorted into its templates, with the names that it gives them.

use crate::device::generation::Generation;
use crate::device::units::{GIB, KIB, MIB};
use crate::device::version::Version;

/// A set of chips that Beignet treats alike.
pub struct Template {
    pub name: &'static str,
    /// The PCI ID and the device name of each chip.
    pub chips: &'static [(u16, &'static str)],
    pub generation: Generation,
    pub version: Version,
    pub eus: u32,
    pub threads_per_eu: u32,
    pub subslices: u32,
    /// The most work-items in one dimension of a work-group.
    pub max_item_size: usize,
    /// The most work-items in a work-group, under Beignet's final code.
    pub max_group_size: usize,
    /// The same limit under Beignet 1.3.2.
    pub max_group_size_1_3: usize,
    /// The size of the address space that Linux gives the GPU, in bytes.
    pub aperture: u64,
    pub max_allocation: u64,
    pub scratch_size: u64,
    pub fp16: bool,
    pub motion_estimation: bool,
    pub avc_motion_estimation: bool,
}

/// The base of the Gen7 templates. Each template sets its own name, chips, EUs and subslices.
const GEN7: Template = Template {
    name: "",
    chips: &[],
    generation: Generation::Gen7,
    version: Version::V1_2,
    eus: 0,
    threads_per_eu: 8,
    subslices: 0,
    max_item_size: 512,
    max_group_size: 512,
    max_group_size_1_3: 512,
    aperture: 2 * GIB,
    max_allocation: 2 * GIB,
    scratch_size: 12 * KIB,
    fp16: false,
    motion_estimation: true,
    avc_motion_estimation: false,
};

const GEN75: Template = Template {
    generation: Generation::Gen75,
    threads_per_eu: 7,
    scratch_size: 2 * MIB,
    motion_estimation: false,
    ..GEN7
};

const GEN8: Template = Template {
    generation: Generation::Gen8,
    aperture: 4 * GIB,
    fp16: true,
    ..GEN75
};

/// Cherryview is a Gen8 chip with the address space of Gen7.5.
const CHERRYVIEW: Template = Template {
    aperture: GEN75.aperture,
    ..GEN8
};

/// The low-power chips of Gen9: Broxton and Gemini Lake.
const GEN9: Template = Template {
    generation: Generation::Gen9,
    version: Version::V2_0,
    threads_per_eu: 6,
    max_allocation: 4 * GIB,
    ..GEN8
};

/// The other chips of Gen9: Skylake, Kaby Lake and Coffee Lake.
const GEN9_CORE: Template = Template {
    threads_per_eu: 7,
    max_group_size: 256,
    ..GEN9
};

#[rustfmt::skip]
pub const TEMPLATES: &[Template] = &[
    Template {
        name: "ivb_gt1", eus: 6, subslices: 1, threads_per_eu: 6, max_item_size: 256, max_group_size: 256, max_group_size_1_3: 256,
        chips: &[
            (0x0152, "Intel(R) HD Graphics IvyBridge GT1"),
            (0x0156, "Intel(R) HD Graphics IvyBridge M GT1"),
            (0x015a, "Intel(R) HD Graphics IvyBridge S GT1"),
        ],
        ..GEN7
    },
    Template {
        name: "ivb_gt2", eus: 16, subslices: 2,
        chips: &[
            (0x0162, "Intel(R) HD Graphics IvyBridge GT2"),
            (0x0166, "Intel(R) HD Graphics IvyBridge M GT2"),
            (0x016a, "Intel(R) HD Graphics IvyBridge S GT2"),
        ],
        ..GEN7
    },
    Template {
        name: "byt", eus: 4, subslices: 1, max_item_size: 256, max_group_size: 256, max_group_size_1_3: 256,
        chips: &[
            (0x0f31, "Intel(R) HD Graphics Bay Trail-T"),
        ],
        ..GEN7
    },
    Template {
        name: "hsw_gt1", eus: 10, subslices: 1,
        chips: &[
            (0x0402, "Intel(R) HD Graphics Haswell GT1 Desktop"),
            (0x0406, "Intel(R) HD Graphics Haswell GT1 Mobile"),
            (0x040a, "Intel(R) HD Graphics Haswell GT1 Server"),
            (0x040b, "Intel(R) HD Graphics Haswell GT1 reserved"),
            (0x040e, "Intel(R) HD Graphics Haswell GT1 reserved"),
            (0x0a02, "Intel(R) HD Graphics Haswell Ultrabook GT1 Desktop"),
            (0x0a06, "Intel(R) HD Graphics Haswell Ultrabook GT1 Mobile"),
            (0x0a0a, "Intel(R) HD Graphics Haswell Ultrabook GT1 Server"),
            (0x0a0b, "Intel(R) HD Graphics Haswell Ultrabook GT1 reserved"),
            (0x0a0e, "Intel(R) HD Graphics Haswell Ultrabook GT1 reserved"),
            (0x0c02, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT1 Desktop"),
            (0x0c06, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT1 Mobile"),
            (0x0c0a, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT1 Server"),
            (0x0c0b, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT1 reserved"),
            (0x0c0e, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT1 reserved"),
            (0x0d02, "Intel(R) HD Graphics Haswell CRW GT1 Desktop"),
            (0x0d06, "Intel(R) HD Graphics Haswell CRW GT1 Mobile"),
            (0x0d0a, "Intel(R) HD Graphics Haswell CRW GT1 Server"),
            (0x0d0b, "Intel(R) HD Graphics Haswell CRW GT1 reserved"),
            (0x0d0e, "Intel(R) HD Graphics Haswell CRW GT1 reserved"),
        ],
        ..GEN75
    },
    Template {
        name: "hsw_gt2", eus: 20, subslices: 2,
        chips: &[
            (0x0412, "Intel(R) HD Graphics Haswell GT2 Desktop"),
            (0x0416, "Intel(R) HD Graphics Haswell GT2 Mobile"),
            (0x041a, "Intel(R) HD Graphics Haswell GT2 Server"),
            (0x041b, "Intel(R) HD Graphics Haswell GT2 reserved"),
            (0x041e, "Intel(R) HD Graphics Haswell GT2 reserved"),
            (0x0a12, "Intel(R) HD Graphics Haswell Ultrabook GT2 Desktop"),
            (0x0a16, "Intel(R) HD Graphics Haswell Ultrabook GT2 Mobile"),
            (0x0a1a, "Intel(R) HD Graphics Haswell Ultrabook GT2 Server"),
            (0x0a1b, "Intel(R) HD Graphics Haswell Ultrabook GT2 reserved"),
            (0x0a1e, "Intel(R) HD Graphics Haswell Ultrabook GT2 reserved"),
            (0x0c12, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT2 Desktop"),
            (0x0c16, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT2 Mobile"),
            (0x0c1a, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT2 Server"),
            (0x0c1b, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT2 reserved"),
            (0x0c1e, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT2 reserved"),
            (0x0d12, "Intel(R) HD Graphics Haswell CRW GT2 Desktop"),
            (0x0d16, "Intel(R) HD Graphics Haswell CRW GT2 Mobile"),
            (0x0d1a, "Intel(R) HD Graphics Haswell CRW GT2 Server"),
            (0x0d1b, "Intel(R) HD Graphics Haswell CRW GT2 reserved"),
            (0x0d1e, "Intel(R) HD Graphics Haswell CRW GT2 reserved"),
        ],
        ..GEN75
    },
    Template {
        name: "hsw_gt3", eus: 40, subslices: 4,
        chips: &[
            (0x0422, "Intel(R) HD Graphics Haswell GT3 Desktop"),
            (0x0426, "Intel(R) HD Graphics Haswell GT3 Mobile"),
            (0x042a, "Intel(R) HD Graphics Haswell GT3 Server"),
            (0x042b, "Intel(R) HD Graphics Haswell GT3 reserved"),
            (0x042e, "Intel(R) HD Graphics Haswell GT3 reserved"),
            (0x0a22, "Intel(R) HD Graphics Haswell Ultrabook GT3 Desktop"),
            (0x0a26, "Intel(R) HD Graphics Haswell Ultrabook GT3 Mobile"),
            (0x0a2a, "Intel(R) HD Graphics Haswell Ultrabook GT3 Server"),
            (0x0a2b, "Intel(R) HD Graphics Haswell Ultrabook GT3 reserved"),
            (0x0a2e, "Intel(R) HD Graphics Haswell Ultrabook GT3 reserved"),
            (0x0c22, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT3 Desktop"),
            (0x0c26, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT3 Mobile"),
            (0x0c2a, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT3 Server"),
            (0x0c2b, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT3 reserved"),
            (0x0c2e, "Intel(R) HD Graphics Haswell Software Development Vehicle device GT3 reserved"),
            (0x0d22, "Intel(R) HD Graphics Haswell CRW GT3 Desktop"),
            (0x0d26, "Intel(R) HD Graphics Haswell CRW GT3 Mobile"),
            (0x0d2a, "Intel(R) HD Graphics Haswell CRW GT3 Server"),
            (0x0d2b, "Intel(R) HD Graphics Haswell CRW GT3 reserved"),
            (0x0d2e, "Intel(R) HD Graphics Haswell CRW GT3 reserved"),
        ],
        ..GEN75
    },
    Template {
        name: "bdw_gt1", eus: 12, subslices: 2,
        chips: &[
            (0x1602, "Intel(R) HD Graphics BroadWell Mobile GT1"),
            (0x1606, "Intel(R) HD Graphics BroadWell U-Processor GT1"),
            (0x160a, "Intel(R) HD Graphics BroadWell Server GT1"),
            (0x160d, "Intel(R) HD Graphics BroadWell Workstation GT1"),
            (0x160e, "Intel(R) HD Graphics BroadWell ULX GT1"),
        ],
        ..GEN8
    },
    Template {
        name: "bdw_gt2", eus: 24, subslices: 3,
        chips: &[
            (0x1612, "Intel(R) HD Graphics 5600 BroadWell Mobile GT2"),
            (0x1616, "Intel(R) HD Graphics 5500 BroadWell U-Processor GT2"),
            (0x161a, "Intel(R) HD Graphics BroadWell Server GT2"),
            (0x161d, "Intel(R) HD Graphics BroadWell Workstation GT2"),
            (0x161e, "Intel(R) HD Graphics 5300 BroadWell ULX GT2"),
        ],
        ..GEN8
    },
    Template {
        name: "bdw_gt3", eus: 48, subslices: 6,
        chips: &[
            (0x1622, "Intel(R) Iris Pro Graphics 6200 BroadWell Mobile GT3"),
            (0x1626, "Intel(R) HD Graphics 6000 BroadWell U-Processor GT3"),
            (0x162a, "Intel(R) Iris Pro Graphics P6300 BroadWell Server GT3"),
            (0x162b, "Intel(R) Iris Graphics 6100 BroadWell U-Processor GT3"),
            (0x162d, "Intel(R) HD Graphics BroadWell Workstation GT3"),
            (0x162e, "Intel(R) HD Graphics BroadWell ULX GT3"),
        ],
        ..GEN8
    },
    Template {
        name: "chv", eus: 8, subslices: 2,
        chips: &[
            (0x22b0, "Intel(R) HD Graphics Cherryview"),
            (0x22b1, "Intel(R) HD Graphics Cherryview"),
            (0x22b2, "Intel(R) HD Graphics Cherryview"),
            (0x22b3, "Intel(R) HD Graphics Cherryview"),
        ],
        ..CHERRYVIEW
    },
    // Beignet's table says 6 EUs, but the driver replaces that with the count from Linux.
    Template {
        name: "skl_gt1", eus: 12, subslices: 2, avc_motion_estimation: true,
        chips: &[
            (0x1902, "Intel(R) HD Graphics Skylake Desktop GT1"),
            (0x1906, "Intel(R) HD Graphics Skylake ULT GT1"),
            (0x190a, "Intel(R) HD Graphics Skylake Server GT1"),
            (0x190b, "Intel(R) HD Graphics Skylake Halo GT1"),
            (0x190e, "Intel(R) HD Graphics Skylake ULX GT1"),
        ],
        ..GEN9_CORE
    },
    Template {
        name: "skl_gt2", eus: 24, subslices: 3, avc_motion_estimation: true,
        chips: &[
            (0x1912, "Intel(R) HD Graphics Skylake Desktop GT2"),
            (0x1916, "Intel(R) HD Graphics Skylake ULT GT2"),
            (0x191a, "Intel(R) HD Graphics Skylake Server GT2"),
            (0x191b, "Intel(R) HD Graphics Skylake Halo GT2"),
            (0x191d, "Intel(R) HD Graphics Skylake Workstation GT2"),
            (0x191e, "Intel(R) HD Graphics Skylake ULX GT2"),
            (0x1921, "Intel(R) HD Graphics Skylake ULT GT2F"),
        ],
        ..GEN9_CORE
    },
    Template {
        name: "skl_gt3", eus: 48, subslices: 6, avc_motion_estimation: true,
        chips: &[
            (0x1923, "Intel(R) HD Graphics Skylake ULT GT3"),
            (0x1926, "Intel(R) HD Graphics Skylake ULT GT3E"),
            (0x1927, "Intel(R) HD Graphics Skylake ULT GT3E"),
            (0x192a, "Intel(R) HD Graphics Skylake Server GT3"),
            (0x192b, "Intel(R) HD Graphics Skylake Halo GT3"),
            (0x192d, "Intel(R) HD Graphics Skylake Media Server GT3"),
        ],
        ..GEN9_CORE
    },
    Template {
        name: "skl_gt4", eus: 72, subslices: 9, avc_motion_estimation: true,
        chips: &[
            (0x1932, "Intel(R) HD Graphics Skylake Desktop GT4"),
            (0x193a, "Intel(R) HD Graphics Skylake Server GT4"),
            (0x193b, "Intel(R) HD Graphics Skylake Halo GT4"),
            (0x193d, "Intel(R) HD Graphics Skylake Workstation GT4"),
        ],
        ..GEN9_CORE
    },
    Template {
        name: "bxt_18eu", eus: 18, subslices: 3,
        chips: &[
            (0x1a84, "Intel(R) HD Graphics Broxton 2"),
            (0x5a84, "Intel(R) HD Graphics Broxton 0"),
        ],
        ..GEN9
    },
    Template {
        name: "bxt_12eu", eus: 12, subslices: 2,
        chips: &[
            (0x1a85, "Intel(R) HD Graphics Broxton 3"),
            (0x5a85, "Intel(R) HD Graphics Broxton 1"),
        ],
        ..GEN9
    },
    Template {
        name: "kbl_gt1", eus: 12, subslices: 2,
        chips: &[
            (0x5902, "Intel(R) HD Graphics Kabylake Desktop GT1"),
            (0x5906, "Intel(R) HD Graphics Kabylake ULT GT1"),
            (0x590a, "Intel(R) HD Graphics Kabylake Server GT1"),
            (0x590b, "Intel(R) HD Graphics Kabylake Halo GT1"),
            (0x590e, "Intel(R) HD Graphics Kabylake ULX GT1"),
        ],
        ..GEN9_CORE
    },
    Template {
        name: "kbl_gt15", eus: 18, subslices: 3,
        chips: &[
            (0x5908, "Intel(R) HD Graphics Kabylake Halo GT1.5"),
            (0x5913, "Intel(R) HD Graphics Kabylake ULT GT1.5"),
            (0x5915, "Intel(R) HD Graphics Kabylake ULX GT1.5"),
            (0x5917, "Intel(R) HD Graphics Kabylake Desktop GT1.5"),
        ],
        ..GEN9_CORE
    },
    Template {
        name: "kbl_gt2", eus: 24, subslices: 3,
        chips: &[
            (0x5912, "Intel(R) HD Graphics Kabylake Desktop GT2"),
            (0x5916, "Intel(R) HD Graphics Kabylake ULT GT2"),
            (0x591a, "Intel(R) HD Graphics Kabylake Server GT2"),
            (0x591b, "Intel(R) HD Graphics Kabylake Halo GT2"),
            (0x591d, "Intel(R) HD Graphics Kabylake Workstation GT2"),
            (0x591e, "Intel(R) HD Graphics Kabylake ULX GT2"),
            (0x5921, "Intel(R) HD Graphics Kabylake ULT GT2"),
        ],
        ..GEN9_CORE
    },
    Template {
        name: "kbl_gt3", eus: 48, subslices: 6,
        chips: &[
            (0x5923, "Intel(R) HD Graphics Kabylake ULT GT3"),
            (0x5926, "Intel(R) HD Graphics Kabylake ULT GT3"),
            (0x5927, "Intel(R) HD Graphics Kabylake ULT GT3"),
        ],
        ..GEN9_CORE
    },
    Template {
        name: "kbl_gt4", eus: 72, subslices: 9,
        chips: &[
            (0x593b, "Intel(R) HD Graphics Kabylake ULT GT4"),
        ],
        ..GEN9_CORE
    },
    // Beignet stores the Gemini Lake names in the Broxton templates, so it never reports them.
    Template {
        name: "glk_18eu", eus: 18, subslices: 3,
        chips: &[
            (0x3184, "Intel HD Graphics Family"),
        ],
        ..GEN9
    },
    Template {
        name: "glk_12eu", eus: 12, subslices: 2,
        chips: &[
            (0x3185, "Intel HD Graphics Family"),
        ],
        ..GEN9
    },
    // Coffee Lake reached 1.3.2 as a Debian patch, with the final code's work-group size.
    Template {
        name: "cfl_gt1", eus: 12, subslices: 2, max_group_size_1_3: 256,
        chips: &[
            (0x3e90, "Intel(R) UHD Graphics Coffee Lake Desktop GT1"),
            (0x3e93, "Intel(R) UHD Graphics Coffee Lake Desktop GT1"),
            (0x3e99, "Intel(R) UHD Graphics Coffee Lake Desktop GT1"),
            (0x3ea1, "Intel(R) UHD Graphics Coffee Lake Mobile GT1"),
            (0x3ea4, "Intel(R) UHD Graphics Coffee Lake Mobile GT1"),
        ],
        ..GEN9_CORE
    },
    Template {
        name: "cfl_gt2", eus: 24, subslices: 3, max_group_size_1_3: 256,
        chips: &[
            (0x3e91, "Intel(R) UHD Graphics Coffee Lake Desktop GT2"),
            (0x3e92, "Intel(R) UHD Graphics Coffee Lake Desktop GT2"),
            (0x3e94, "Intel(R) UHD Graphics Coffee Lake Halo GT2"),
            (0x3e96, "Intel(R) UHD Graphics Coffee Lake Desktop GT2"),
            (0x3e9a, "Intel(R) UHD Graphics Coffee Lake Desktop GT2"),
            (0x3e9b, "Intel(R) UHD Graphics Coffee Lake Halo GT2"),
            (0x3ea0, "Intel(R) UHD Graphics Coffee Lake Mobile GT2"),
            (0x3ea3, "Intel(R) UHD Graphics Coffee Lake Mobile GT2"),
            (0x3ea9, "Intel(R) UHD Graphics Coffee Lake Mobile GT2"),
        ],
        ..GEN9_CORE
    },
    Template {
        name: "cfl_gt3", eus: 48, subslices: 6, max_group_size_1_3: 256,
        chips: &[
            (0x3ea2, "Intel(R) UHD Graphics Coffee Lake Mobile GT3"),
            (0x3ea5, "Intel(R) UHD Graphics Coffee Lake Mobile GT3"),
            (0x3ea6, "Intel(R) UHD Graphics Coffee Lake Mobile GT3"),
            (0x3ea7, "Intel(R) UHD Graphics Coffee Lake Mobile GT3"),
            (0x3ea8, "Intel(R) UHD Graphics Coffee Lake Mobile GT3"),
        ],
        ..GEN9_CORE
    },
];
