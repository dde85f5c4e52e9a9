//! Identifies an AArch64 processor from each core's ID register (MIDR) and from Linux's hardware
//! capabilities.
//!
//! The table has the last word on a core that it knows: older Linux releases do not announce half
//! arithmetic or dot products, and some announce what only the boot core has.

use super::description::Host;
use softgen_abi::kernel::{Arch, Target};

/// The levels of the instruction set, in ascending order.
pub const LEVELS: &[&str] = &["armv8", "armv8.2", "sve"];

// These are bits of AT_HWCAP.
const LSE: u64 = 1 << 8;
const FP16: u64 = 3 << 9;
const DOT: u64 = 1 << 20;
const SVE: u64 = 1 << 22;

/// A row holds the capability bits, LLVM's name and the index of the level.
const FEATURES: &[(u64, &str, usize)] = &[
    (0, "neon", 0),
    (LSE, "lse", 1),
    (FP16, "fullfp16", 1),
    (DOT, "dotprod", 1),
    (SVE, "sve", 2),
];

const ARM: u32 = 0x41;
const HISILICON: u32 = 0x48;
const QUALCOMM: u32 = 0x51;

const V8_2: u64 = LSE | FP16 | DOT;

/// A row holds the implementer, the part number, the lowest major revision, our name, LLVM's name
/// and the capability bits.
type Core = (u32, u32, u32, &'static str, &'static str, u64);

/// The first row that matches counts, so later revisions come first. For one implementer the rows
/// ascend in speed, and the last that a system has is the one to tune for.
#[rustfmt::skip]
const CORES: &[Core] = &[
    (ARM, 0xd04, 0, "Cortex-A35", "cortex-a35", 0),
    (ARM, 0xd03, 0, "Cortex-A53", "cortex-a53", 0),
    (ARM, 0xd05, 1, "Cortex-A55 r1", "cortex-a55", V8_2),
    (ARM, 0xd05, 0, "Cortex-A55 r0", "cortex-a55", LSE),
    (ARM, 0xd46, 0, "Cortex-A510", "cortex-a510", V8_2 | SVE),
    (ARM, 0xd80, 0, "Cortex-A520", "cortex-a520", V8_2 | SVE),
    (ARM, 0xd07, 0, "Cortex-A57", "cortex-a57", 0),
    (ARM, 0xd08, 0, "Cortex-A72", "cortex-a72", 0),
    (ARM, 0xd09, 0, "Cortex-A73", "cortex-a73", 0),
    (ARM, 0xd0a, 1, "Cortex-A75 r1", "cortex-a75", V8_2),
    (ARM, 0xd0a, 0, "Cortex-A75 r0", "cortex-a75", LSE | FP16),
    (ARM, 0xd0b, 0, "Cortex-A76", "cortex-a76", V8_2),
    (ARM, 0xd0c, 0, "Neoverse N1", "neoverse-n1", V8_2),
    (ARM, 0xd0d, 0, "Cortex-A77", "cortex-a77", V8_2),
    (ARM, 0xd41, 0, "Cortex-A78", "cortex-a78", V8_2),
    (ARM, 0xd44, 0, "Cortex-X1", "cortex-x1", V8_2),
    (ARM, 0xd40, 0, "Neoverse V1", "neoverse-v1", V8_2 | SVE),
    (ARM, 0xd47, 0, "Cortex-A710", "cortex-a710", V8_2 | SVE),
    (ARM, 0xd49, 0, "Neoverse N2", "neoverse-n2", V8_2 | SVE),
    (ARM, 0xd4d, 0, "Cortex-A715", "cortex-a715", V8_2 | SVE),
    (ARM, 0xd81, 0, "Cortex-A720", "cortex-a720", V8_2 | SVE),
    (ARM, 0xd48, 0, "Cortex-X2", "cortex-x2", V8_2 | SVE),
    (ARM, 0xd4e, 0, "Cortex-X3", "cortex-x3", V8_2 | SVE),
    (ARM, 0xd4f, 0, "Neoverse V2", "neoverse-v2", V8_2 | SVE),
    (ARM, 0xd82, 0, "Cortex-X4", "cortex-x4", V8_2 | SVE),
    (HISILICON, 0xd01, 0, "HiSilicon TaiShan v110", "tsv110", V8_2),
    (HISILICON, 0xd40, 0, "HiSilicon Cortex-A76", "cortex-a76", V8_2),
    (QUALCOMM, 0x801, 0, "Kryo 2xx Silver", "cortex-a53", 0),
    (QUALCOMM, 0x803, 0, "Kryo 3xx Silver", "cortex-a55", LSE),
    (QUALCOMM, 0x805, 0, "Kryo 4xx Silver", "cortex-a55", V8_2),
    (QUALCOMM, 0x800, 0, "Kryo 2xx Gold", "cortex-a73", 0),
    (QUALCOMM, 0x802, 0, "Kryo 3xx Gold", "cortex-a75", LSE | FP16),
    (QUALCOMM, 0x804, 0, "Kryo 4xx Gold", "cortex-a76", V8_2),
    (QUALCOMM, 0xc00, 0, "Qualcomm Falkor", "falkor", 0),
    (QUALCOMM, 0x001, 0, "Qualcomm Oryon", "oryon-1", V8_2),
];

pub struct Registers {
    /// The MIDR of each core. The list is empty if Linux does not show them.
    midrs: Vec<u32>,
    hwcaps: u64,
}

/// Describes the processor, using no level above the one with the index `limit`.
pub fn decode(registers: &Registers, limit: usize) -> Host {
    let mut shared = if registers.midrs.is_empty() {
        registers.hwcaps
    } else {
        !0
    };
    let mut names = Vec::new();
    let mut fastest = None;
    for &midr in &registers.midrs {
        let implementer = midr >> 24;
        let revision = midr >> 20 & 0xf;
        let part = midr >> 4 & 0xfff;
        let row = CORES
            .iter()
            .position(|core| (core.0, core.1) == (implementer, part) && core.2 <= revision);
        fastest = fastest.max(row);
        let (name, capabilities) = match row.map(|row| CORES[row]) {
            Some((.., name, _, capabilities)) => (name.into(), capabilities),
            None => (
                format!("implementer {implementer:#x} part {part:#x}"),
                registers.hwcaps,
            ),
        };
        shared &= capabilities;
        if !names.contains(&name) {
            names.push(name);
        }
    }
    // SVE has registers of its own, which Linux saves only if it announces SVE.
    shared &= registers.hwcaps | !SVE;

    let usable = FEATURES
        .iter()
        .filter(|&&(bits, _, level)| shared & bits == bits && level <= limit);
    Host {
        model: if names.is_empty() {
            "AArch64".into()
        } else {
            names.join(" + ")
        },
        level: LEVELS[usable.clone().map(|feature| feature.2).max().unwrap_or(0)],
        target: Target {
            arch: Arch::Aarch64,
            tune: fastest.map_or("generic", |row| CORES[row].4).into(),
            features: usable.map(|feature| feature.1.into()).collect(),
            vector_bits: 128,
            fast_gather: false,
        },
    }
}

pub fn read() -> Registers {
    let cores = std::fs::read_dir("/sys/devices/system/cpu")
        .into_iter()
        .flatten()
        .flatten();
    let mut midrs: Vec<u32> = cores
        .filter_map(|core| {
            let path = core.path().join("regs/identification/midr_el1");
            let text = std::fs::read_to_string(path).ok()?;
            u32::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok()
        })
        .collect();
    midrs.sort_unstable();
    // SAFETY: `getauxval` has no preconditions.
    let hwcaps = unsafe { libc::getauxval(libc::AT_HWCAP) };
    Registers { midrs, hwcaps }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(midrs: &[u32], hwcaps: u64, limit: usize) -> Host {
        decode(
            &Registers {
                midrs: midrs.into(),
                hwcaps,
            },
            limit,
        )
    }

    fn features(midrs: &[u32], hwcaps: u64) -> String {
        host(midrs, hwcaps, 2).target.features.join(" ")
    }

    #[test]
    fn features_depend_on_the_revision() {
        assert_eq!(features(&[0x410f_d051], 0xff), "neon lse");
        assert_eq!(features(&[0x411f_d050], 0xff), "neon lse fullfp16 dotprod");
        assert_eq!(features(&[0x410f_d0a0], 0xff), "neon lse fullfp16");
        assert_eq!(features(&[0x412f_d0a1], 0xff), "neon lse fullfp16 dotprod");
    }

    #[test]
    fn a_mixed_system_has_what_all_its_cores_share() {
        let kryo = host(&[0x517f_803c, 0x517f_803c, 0x516f_802d], V8_2, 2);
        assert_eq!(kryo.model, "Kryo 3xx Silver + Kryo 3xx Gold");
        assert_eq!(kryo.target.tune, "cortex-a75");
        assert_eq!(kryo.target.features, ["neon", "lse"]);
    }

    #[test]
    fn sve_needs_linux_and_yields_to_a_limit() {
        let v1 = [0x411f_d401];
        assert_eq!(host(&v1, V8_2 | SVE, 2).level, "sve");
        assert_eq!(host(&v1, V8_2, 2).level, "armv8.2");
        assert_eq!(host(&v1, V8_2 | SVE, 0).target.features, ["neon"]);
    }

    #[test]
    fn the_implementer_tells_equal_parts_apart() {
        assert_eq!(host(&[0x481f_d400], V8_2, 2).target.tune, "cortex-a76");
        assert_eq!(host(&[0x481f_d010], V8_2, 2).target.tune, "tsv110");
    }

    #[test]
    fn an_unknown_core_has_what_linux_announces() {
        assert_eq!(features(&[0x611f_0221], LSE | DOT), "neon lse dotprod");
        assert_eq!(features(&[], FP16), "neon fullfp16");
        assert_eq!(host(&[0x611f_0221], 0, 2).target.tune, "generic");
    }
}
