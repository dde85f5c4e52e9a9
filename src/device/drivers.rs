//! The table of the real drivers that softgen imitates.
//!
//! A release is a constant that states what differs from its nearest relative. Device specs,
//! profiles and the command line take everything that they know about drivers from here.

use super::driver::{Driver, Family, Rules};
use super::generation::Generation;
use super::language::rules as language;
use super::quote::quote;
use super::units::MIB;
use super::version::Version;
use super::{beignet, leniency, neo};
use softgen_abi::wire::ExtraBuiltins::*;

/// Every driver. A spec that names none gets the first of these that accepts the chip, so a new
/// release goes last in order to leave the meaning of existing specs unchanged.
pub static ALL: &[&Driver] = &[
    &BEIGNET_1_3,
    &BEIGNET_1_4,
    &NEO_22_43,
    &NEO_26_31,
    &NEO_22_43_LATER,
];

/// Beignet 1.3.2, as Debian shipped it.
const BEIGNET_1_3: Driver<beignet::Release> = Driver {
    name: "beignet",
    aliases: &["beignet-1.3", "beignet-1.3.2"],
    family: Family::Beignet,
    rules: Rules {
        default_simd_width: 16,
        opencl_c_2_has_64_bit_pointers: true,
        allows_recursion: false,
        extra_builtins: &[
            EarlyCtz,
            EarlyGroupFunctions,
            ShortCollectives,
            FloatExchange,
            UnqualifiedBlockWrites,
        ],
        language: &language::BEIGNET,
        leniencies: leniency::BEIGNET,
        needs_device_queue: false,
        max_chosen_group_size: Some(256),
        max_chosen_group_extent: Some(64),
        group_size_caps_sub_group_size: true,
        reports_chosen_sub_group_size: true,
        reports_half_config_without_fp16: true,
        platform_has_device_extensions: false,
        extension_string_suffix: "",
        partition_list_length: 3,
        usm_version: Version::V1_0,
        uuid_has_pci_address: false,
    },
    release: beignet::Release {
        number: "1.3",
        templates: beignet::TEMPLATES,
        added_extensions: &[],
        avc_motion_estimation: false,
        max_group_size: |template| template.max_group_size_1_3,
    },
};

/// Beignet's final code, which was never released.
const BEIGNET_1_4: Driver<beignet::Release> = Driver {
    name: "beignet-1.4",
    aliases: &[],
    release: beignet::Release {
        number: "1.4",
        added_extensions: &[
            "cl_intel_required_subgroup_size",
            "cl_intel_media_block_io",
            "cl_intel_planar_yuv",
        ],
        avc_motion_estimation: true,
        max_group_size: |template| template.max_group_size,
        ..BEIGNET_1_3.release
    },
    ..BEIGNET_1_3
};

/// NEO 22.43, for the chips up to Tiger Lake and DG1. The values come from running the real driver
/// over a simulated kernel interface, and the trailing spaces are its own.
pub(super) const NEO_22_43: Driver<neo::Release> = Driver {
    name: "neo",
    aliases: &["neo-22.43"],
    family: Family::Neo,
    rules: Rules {
        default_simd_width: 32,
        opencl_c_2_has_64_bit_pointers: false,
        allows_recursion: true,
        extra_builtins: &[EarlyCtz],
        language: &language::NEO_22_43,
        leniencies: leniency::NEO_22_43,
        needs_device_queue: true,
        max_chosen_group_size: None,
        max_chosen_group_extent: None,
        group_size_caps_sub_group_size: false,
        reports_chosen_sub_group_size: false,
        reports_half_config_without_fp16: false,
        platform_has_device_extensions: true,
        extension_string_suffix: " ",
        partition_list_length: 1,
        usm_version: Version::V1_0,
        uuid_has_pci_address: false,
    },
    release: neo::Release {
        driver_version: "22.43.24595",
        platform_name: "Intel(R) OpenCL HD Graphics",
        conformance_version: "v2022-04-22-00",
        il_version: "SPIR-V_1.2 ",
        spir_versions: "1.2 ",
        tables: &[neo::GEN8_TO_GEN11, neo::TGL_AND_DG1],
        knows: neo::knows_22_43,
        extensions: neo::extensions_22_43,
        engines: neo::engines_22_43,
        device_name: neo::name_22_43,
        // The only record of a Max under this release has no cache size.
        cache_kib: |template| match template.architecture.generation {
            Generation::XeHpc => 0,
            _ => template.cache_kib,
        },
        host_usm_atomics: |architecture| architecture.generation <= Generation::Gen12,
        ip_version: |architecture| {
            let minor = match architecture.generation {
                Generation::XeHpg => 7,
                Generation::XeHpc => 8,
                _ => 0,
            };
            let is_discrete = architecture.card_memory.is_some();
            architecture.ip_version[0] << 16 | minor << 8 | u32::from(is_discrete)
        },
        usable_ram: |ram| ram * 8 / 10,
        double_vector_width_without_fp64: 1,
    },
};

/// NEO 26.31. The values come from its source.
const NEO_26_31: Driver<neo::Release> = Driver {
    name: "neo-26.31",
    aliases: &["neo"],
    rules: Rules {
        language: &language::NEO_26_31,
        usm_version: Version::V1_2,
        uuid_has_pci_address: true,
        ..NEO_22_43.rules
    },
    release: neo::Release {
        driver_version: "26.31.39395.13",
        platform_name: "Intel(R) OpenCL Graphics",
        conformance_version: "v2026-04-28-00",
        il_version: "SPIR-V_1.5 SPIR-V_1.4 SPIR-V_1.3 SPIR-V_1.2 SPIR-V_1.1 SPIR-V_1.0 ",
        spir_versions: "",
        tables: &[neo::TGL_AND_DG1, neo::LATER],
        knows: neo::knows_26_31,
        extensions: neo::extensions_26_31,
        engines: neo::engines_26_31,
        device_name: neo::name_26_31,
        cache_kib: |template| template.cache_kib,
        host_usm_atomics: |architecture| {
            architecture.card_memory.is_none() || architecture.generation >= Generation::Xe2
        },
        ip_version: |architecture| {
            let [major, release, revision] = architecture.ip_version;
            major << 22 | release << 14 | revision
        },
        usable_ram: |ram| (ram * 94 / 100).saturating_sub(450 * MIB),
        double_vector_width_without_fp64: 0,
    },
    ..NEO_22_43
};

/// NEO 22.43, for the later chips that it knows. This entry follows NEO 26.31, which is their
/// default.
const NEO_22_43_LATER: Driver<neo::Release> = Driver {
    name: "neo-22.43",
    aliases: &["neo"],
    release: neo::Release {
        tables: &[neo::LATER],
        ..NEO_22_43.release
    },
    ..NEO_22_43
};

/// Returns the first driver that is called `name`. The error lists the names of all drivers.
pub fn find(name: &str) -> Result<&'static Driver, String> {
    let found = ALL.iter().copied().find(|driver| driver.is_called(name));
    found.ok_or_else(|| {
        let known = names().join(", ");
        format!("unknown driver {}; the drivers are {known}", quote(name))
    })
}

/// Returns the name of each driver, without the aliases.
pub fn names() -> Vec<&'static str> {
    ALL.iter().map(|driver| driver.name).collect()
}
