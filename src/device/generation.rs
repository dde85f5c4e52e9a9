//! The table of GPU generations.

use std::fmt;

/// How program binaries identify the generation that they were built for. These numbers are stored
/// in users' files, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BinaryClass {
    /// The number in softgen's own section. A binary loads only on devices that have the same one.
    pub id: u32,
    /// The number by which Intel's binaries name the core. OpenVINO reads it.
    pub intel_core: u32,
}

/// What the table says about one generation.
struct GenerationRow {
    number: u32,
    name: &'static str,
    typical_chip: u16,
    binary_class: BinaryClass,
}

macro_rules! generations {
    ($($generation:ident: $number:literal, $name:literal, $chip:literal, ($id:literal, $core:literal);)*) => {
        /// A generation of Intel's GPUs. An older generation compares as less than a newer one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Generation {
            $($generation,)*
        }

        impl Generation {
            /// Every generation, from the oldest to the newest.
            pub const ALL: &[Self] = &[$(Self::$generation,)*];

            const fn row(self) -> GenerationRow {
                match self {
                    $(Self::$generation => GenerationRow {
                        number: $number,
                        name: $name,
                        typical_chip: $chip,
                        binary_class: BinaryClass { id: $id, intel_core: $core },
                    },)*
                }
            }
        }
    };
}

// The order of the rows is the order of the generations. Those after Gen12 share a binary class,
// because NEO rebuilds a binary that was made for another chip. Programs rely on that when they key
// a cache by the device's name, which Meteor Lake and Lunar Lake have in common.
generations! {
    //     number  name       typical chip  binary class (ID, Intel's core)
    Gen7:  7,      "gen7",    0x0166,       (7, 9);
    Gen75: 75,     "gen75",   0x0412,       (75, 10);
    Gen8:  8,      "gen8",    0x1616,       (8, 11);
    Gen9:  9,      "gen9",    0x1912,       (9, 12);
    Gen11: 11,     "gen11",   0x8a52,       (11, 15);
    Gen12: 12,     "gen12",   0x9a49,       (12, 18);
    XeHpg: 127,    "xe-hpg",  0x56a0,       (127, 0x0c07);
    XeHpc: 128,    "xe-hpc",  0x0bda,       (127, 0x0c08);
    Xe2:   20,     "xe2",     0xe20b,       (127, 0x0c09);
    Xe3:   30,     "xe3",     0xb080,       (127, 0x1e00);
}

impl Generation {
    /// Returns the number that users see. It is only a label: Gen7.5 has the number 75, and Xe-HPG,
    /// which Intel also numbers 12.7, has 127.
    pub const fn number(self) -> u32 {
        self.row().number
    }

    pub fn from_number(number: u32) -> Option<Self> {
        let mut all = Self::ALL.iter().copied();
        all.find(|generation| generation.number() == number)
    }

    /// Returns the name by which a device spec selects the generation's typical chip.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// Returns the PCI ID of a well-known chip that stands for the generation.
    pub fn typical_chip(self) -> u16 {
        self.row().typical_chip
    }

    pub fn binary_class(self) -> BinaryClass {
        self.row().binary_class
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generations_are_ordered_by_age_and_not_by_number() {
        assert!(Generation::Gen7 < Generation::Gen75 && Generation::Gen75 < Generation::Gen8);
        // Intel numbers its cores in the order in which they appeared.
        let cores = Generation::ALL.iter().map(|g| g.binary_class().intel_core);
        assert!(cores.is_sorted());
    }

    #[test]
    fn a_number_identifies_one_generation() {
        for &generation in Generation::ALL {
            assert_eq!(
                Generation::from_number(generation.number()),
                Some(generation)
            );
        }
        assert_eq!(Generation::from_number(10), None);
    }
}
