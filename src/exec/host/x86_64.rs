//! Identifies an x86-64 processor from CPUID.

use super::description::Host;
use softgen_abi::kernel::{Arch, Target};

/// The levels of the instruction set, in ascending order. The constants below are indices into it.
pub const LEVELS: &[&str] = &["sse2", "sse4.2", "avx2", "avx512"];
const SSE42: usize = 1;
const AVX2: usize = 2;
const AVX512: usize = 3;

/// The raw facts that the processor and the operating system report.
#[derive(Clone, Copy, Default)]
pub struct Registers {
    vendor: [u8; 12],
    /// The value of EAX in leaf 1, which holds the CPU family and model.
    signature: u32,
    /// The words of feature bits, indexed by [`Word`].
    words: [u32; 4],
    /// The value of XCR0, which says which registers the operating system saves.
    saved_state: u64,
    /// Microcode against Gather Data Sampling is loaded, which makes gathers several times slower.
    gathers_throttled: bool,
}

#[derive(Clone, Copy)]
enum Word {
    Leaf1Ecx,
    Leaf7Ebx,
    Leaf7Ecx,
    ExtendedEcx,
}

struct Feature {
    name: &'static str,
    word: Word,
    bit: u32,
    level: usize,
    /// A processor that lacks this feature does not have its level.
    required: bool,
}

const fn required(level: usize, name: &'static str, word: Word, bit: u32) -> Feature {
    Feature {
        name,
        word,
        bit,
        level,
        required: true,
    }
}

const fn optional(level: usize, name: &'static str, word: Word, bit: u32) -> Feature {
    Feature {
        name,
        word,
        bit,
        level,
        required: false,
    }
}

const FEATURES: &[Feature] = &[
    required(SSE42, "sse3", Word::Leaf1Ecx, 0),
    required(SSE42, "ssse3", Word::Leaf1Ecx, 9),
    required(SSE42, "sse4.1", Word::Leaf1Ecx, 19),
    required(SSE42, "sse4.2", Word::Leaf1Ecx, 20),
    optional(SSE42, "popcnt", Word::Leaf1Ecx, 23),
    optional(SSE42, "cx16", Word::Leaf1Ecx, 13),
    required(AVX2, "avx", Word::Leaf1Ecx, 28),
    required(AVX2, "avx2", Word::Leaf7Ebx, 5),
    required(AVX2, "fma", Word::Leaf1Ecx, 12),
    required(AVX2, "f16c", Word::Leaf1Ecx, 29),
    optional(AVX2, "bmi", Word::Leaf7Ebx, 3),
    optional(AVX2, "bmi2", Word::Leaf7Ebx, 8),
    optional(AVX2, "lzcnt", Word::ExtendedEcx, 5),
    required(AVX512, "avx512f", Word::Leaf7Ebx, 16),
    // This is LLVM's name for the 512-bit registers themselves.
    required(AVX512, "evex512", Word::Leaf7Ebx, 16),
    required(AVX512, "avx512dq", Word::Leaf7Ebx, 17),
    required(AVX512, "avx512cd", Word::Leaf7Ebx, 28),
    required(AVX512, "avx512bw", Word::Leaf7Ebx, 30),
    required(AVX512, "avx512vl", Word::Leaf7Ebx, 31),
    optional(AVX512, "avx512vbmi", Word::Leaf7Ecx, 1),
    optional(AVX512, "avx512vbmi2", Word::Leaf7Ecx, 6),
    optional(AVX512, "avx512vnni", Word::Leaf7Ecx, 11),
    optional(AVX512, "avx512vpopcntdq", Word::Leaf7Ecx, 14),
];

/// The bits of XCR0 that each level needs.
const SAVED_STATE: [u64; 4] = [0, 0, 0x06, 0xe6];
/// The width of the SIMD registers at each level.
const VECTOR_BITS: [u32; 4] = [128, 128, 256, 512];

const INTEL: &[u8; 12] = b"GenuineIntel";
const AMD: &[u8; 12] = b"AuthenticAMD";

/// A row holds the vendor, the CPU family, inclusive ranges of models, our name, LLVM's name, and
/// whether gathers are fast.
type Model = (
    &'static [u8; 12],
    u32,
    &'static [(u32, u32)],
    &'static str,
    &'static str,
    bool,
);

/// The first row that matches counts.
#[rustfmt::skip]
const MODELS: &[Model] = &[
    (INTEL, 6, &[(0x1a, 0x1a), (0x1e, 0x1f), (0x25, 0x25), (0x2c, 0x2c), (0x2e, 0x2f)], "Intel Nehalem", "nehalem", false),
    (INTEL, 6, &[(0x2a, 0x2a), (0x2d, 0x2d), (0x3a, 0x3a), (0x3e, 0x3e)], "Intel Sandy Bridge", "sandybridge", false),
    (INTEL, 6, &[(0x3c, 0x3c), (0x3f, 0x3f), (0x45, 0x46)], "Intel Haswell", "haswell", false),
    (INTEL, 6, &[(0x3d, 0x3d), (0x47, 0x47), (0x4f, 0x4f), (0x56, 0x56)], "Intel Broadwell", "broadwell", false),
    (INTEL, 6, &[(0x4e, 0x4e), (0x5e, 0x5e), (0x8e, 0x8e), (0x9e, 0x9e), (0xa5, 0xa6)], "Intel Skylake", "skylake", true),
    (INTEL, 6, &[(0x55, 0x55)], "Intel Skylake server", "skylake-avx512", true),
    (INTEL, 6, &[(0x7d, 0x7e), (0xa7, 0xa7)], "Intel Ice Lake", "icelake-client", true),
    (INTEL, 6, &[(0x6a, 0x6a), (0x6c, 0x6c)], "Intel Ice Lake server", "icelake-server", true),
    (INTEL, 6, &[(0x8c, 0x8d)], "Intel Tiger Lake", "tigerlake", true),
    (INTEL, 6, &[(0x97, 0x97), (0x9a, 0x9a), (0xb7, 0xb7), (0xba, 0xba), (0xbf, 0xbf)], "Intel Alder Lake", "alderlake", true),
    (INTEL, 6, &[(0xaa, 0xaa), (0xac, 0xac)], "Intel Meteor Lake", "meteorlake", true),
    (INTEL, 6, &[(0x8f, 0x8f), (0xcf, 0xcf)], "Intel Sapphire Rapids", "sapphirerapids", true),
    (INTEL, 6, &[(0xad, 0xae)], "Intel Granite Rapids", "graniterapids", true),
    (AMD, 0x17, &[(0x00, 0x2f)], "AMD Zen", "znver1", false),
    (AMD, 0x17, &[(0x30, 0xff)], "AMD Zen 2", "znver2", false),
    (AMD, 0x19, &[(0x10, 0x1f), (0x60, 0x7f), (0xa0, 0xaf)], "AMD Zen 4", "znver4", false),
    (AMD, 0x19, &[(0x00, 0xff)], "AMD Zen 3", "znver3", false),
    (AMD, 0x1a, &[(0x00, 0xff)], "AMD Zen 5", "znver4", false),
];

/// Describes the processor, using no level above the one with the index `limit`.
pub fn decode(registers: &Registers, limit: usize) -> Host {
    let has = |feature: &Feature| registers.words[feature.word as usize] >> feature.bit & 1 == 1;
    let is_supported = |level: &usize| {
        let mut needed = FEATURES.iter().filter(|f| f.level == *level && f.required);
        needed.all(has) && registers.saved_state & SAVED_STATE[*level] == SAVED_STATE[*level]
    };
    let level = (0..=limit).take_while(is_supported).last().unwrap_or(0);
    let usable = FEATURES.iter().filter(|f| f.level <= level && has(f));
    let features = ["sse2"].into_iter().chain(usable.map(|f| f.name));

    let (cpu_family, number) = cpu_family_and_model(registers.signature);
    let known = MODELS.iter().find(|(vendor, row_family, models, ..)| {
        (**vendor, *row_family) == (registers.vendor, cpu_family)
            && models
                .iter()
                .any(|&(first, last)| (first..=last).contains(&number))
    });
    let (model, tune, fast_gather) = match known {
        Some(&(.., name, tune, fast_gather)) => (name.into(), tune, fast_gather),
        None => {
            let vendor = String::from_utf8_lossy(&registers.vendor);
            (
                format!("{vendor} family {cpu_family:#x} model {number:#x}"),
                "generic",
                false,
            )
        }
    };
    Host {
        model,
        level: LEVELS[level],
        target: Target {
            arch: Arch::X86_64,
            tune: tune.into(),
            features: features.map(String::from).collect(),
            vector_bits: VECTOR_BITS[level],
            fast_gather: fast_gather && level >= AVX2 && !registers.gathers_throttled,
        },
    }
}

fn cpu_family_and_model(signature: u32) -> (u32, u32) {
    let family = signature >> 8 & 0xf;
    let model = signature >> 4 & 0xf;
    let extended_model = signature >> 12 & 0xf0 | model;
    match family {
        0xf => (family + (signature >> 20 & 0xff), extended_model),
        6 => (family, extended_model),
        _ => (family, model),
    }
}

#[cfg(target_arch = "x86_64")]
pub fn read() -> Registers {
    use std::arch::x86_64::{__cpuid, __cpuid_count, _xgetbv};
    const OSXSAVE: u32 = 1 << 27;

    let leaf0 = __cpuid(0);
    let leaf1 = __cpuid(1);
    let leaf7 = (leaf0.eax >= 7).then(|| __cpuid_count(7, 0));
    let (leaf7_ebx, leaf7_ecx) = leaf7.map_or((0, 0), |leaf| (leaf.ebx, leaf.ecx));
    let vendor = [leaf0.ebx, leaf0.edx, leaf0.ecx].map(u32::to_le_bytes);
    let sampling = "/sys/devices/system/cpu/vulnerabilities/gather_data_sampling";
    Registers {
        vendor: std::array::from_fn(|i| vendor[i / 4][i % 4]),
        signature: leaf1.eax,
        words: [leaf1.ecx, leaf7_ebx, leaf7_ecx, __cpuid(0x8000_0001).ecx],
        saved_state: match leaf1.ecx & OSXSAVE {
            0 => 0,
            // SAFETY: OSXSAVE says that the instruction exists and is enabled.
            _ => unsafe { _xgetbv(0) },
        },
        gathers_throttled: std::fs::read_to_string(sampling)
            .is_ok_and(|state| state.starts_with("Mitigation: Microcode")),
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn read() -> Registers {
    Registers::default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// These values were recorded on a Xeon at 2.6 GHz under KVM.
    const ICE_LAKE: Registers = Registers {
        vendor: *INTEL,
        signature: 0x0006_06a6,
        words: [0xfffa3203, 0xf1bf27eb, 0x00415f5e, 0x00000121],
        saved_state: 0x2e7,
        gathers_throttled: false,
    };

    #[test]
    fn a_limit_removes_every_feature_above_it() {
        let widths = [128, 128, 256, 512];
        for (limit, width) in widths.into_iter().enumerate() {
            let host = decode(&ICE_LAKE, limit);
            assert_eq!(
                (host.level, host.target.vector_bits),
                (LEVELS[limit], width)
            );
            assert_eq!(host.target.tune, "icelake-server");
            assert_eq!(host.target.has("sse4.2"), limit >= SSE42);
            assert_eq!(host.target.has("fma"), limit >= AVX2);
            assert_eq!(host.target.fast_gather, limit >= AVX2);
            assert_eq!(host.target.has("avx512vbmi"), limit == AVX512);
        }
    }

    #[test]
    fn registers_that_the_system_does_not_save_are_not_used() {
        for (saved_state, level) in [(0x07, "avx2"), (0x03, "sse4.2"), (0, "sse4.2")] {
            let registers = Registers {
                saved_state,
                ..ICE_LAKE
            };
            assert_eq!(decode(&registers, AVX512).level, level);
        }
    }

    #[test]
    fn a_missing_feature_rules_out_its_level_and_those_above() {
        let mut registers = ICE_LAKE;
        registers.words[Word::Leaf1Ecx as usize] &= !(1 << 12);
        assert_eq!(decode(&registers, AVX512).level, "sse4.2");
    }

    #[test]
    fn microcode_can_make_gathers_slow() {
        let registers = Registers {
            gathers_throttled: true,
            ..ICE_LAKE
        };
        assert!(!decode(&registers, AVX512).target.fast_gather);
    }

    #[test]
    fn signatures_name_models() {
        for (vendor, signature, model, tune) in [
            (INTEL, 0x0003_06c3, "Intel Haswell", "haswell"),
            (
                INTEL,
                0x0008_06f8,
                "Intel Sapphire Rapids",
                "sapphirerapids",
            ),
            (AMD, 0x0083_0f10, "AMD Zen 2", "znver2"),
            (AMD, 0x00a0_0f11, "AMD Zen 3", "znver3"),
            (AMD, 0x00a6_0f12, "AMD Zen 4", "znver4"),
            (
                b"CentaurHauls",
                0x07b0,
                "CentaurHauls family 0x7 model 0xb",
                "generic",
            ),
        ] {
            let host = decode(
                &Registers {
                    vendor: *vendor,
                    signature,
                    ..ICE_LAKE
                },
                AVX2,
            );
            assert_eq!((&*host.model, &*host.target.tune), (model, tune));
        }
    }
}
