//! The devices that random kernels run on, and what a kernel may use on each.

use crate::common::{BDW, BXT_NEO, DG1, HSW, IVB, SKL, SKL_1_4, SKL_NEO, TGL};

/// A device, with the version of OpenCL C that programs are built for.
#[derive(Clone, Copy)]
pub struct Device {
    pub spec: &'static str,
    pub language: &'static str,
    pub pointer_bits: u32,
    pub sub_group_sizes: &'static [usize],
    pub has_half: bool,
    pub is_neo: bool,
}

impl Device {
    pub fn has_generic_pointers(self) -> bool {
        self.language != "CL1.2"
    }

    /// Whether a struct that is passed to a kernel can hold a pointer of the host's.
    pub fn shares_pointers(self) -> bool {
        self.has_generic_pointers() && self.pointer_bits == 64
    }

    pub fn options(self) -> String {
        format!("-w -cl-std={}", self.language)
    }
}

const GEN7: Device = Device {
    spec: IVB,
    language: "CL1.2",
    pointer_bits: 32,
    sub_group_sizes: &[],
    has_half: false,
    is_neo: false,
};
const GEN8: Device = Device {
    spec: BDW,
    sub_group_sizes: &[8, 16],
    has_half: true,
    ..GEN7
};
const NEO: Device = Device {
    spec: SKL_NEO,
    language: "CL3.0",
    pointer_bits: 64,
    sub_group_sizes: &[8, 16, 32],
    has_half: true,
    is_neo: true,
};

#[rustfmt::skip]
pub const DEVICES: [Device; 10] = [
    GEN7,
    Device { spec: HSW, ..GEN7 },
    GEN8,
    Device { spec: SKL_1_4, ..GEN8 },
    Device { spec: SKL, language: "CL2.0", pointer_bits: 64, ..GEN8 },
    NEO,
    Device { language: "CL1.2", ..NEO },
    Device { spec: BXT_NEO, language: "CL1.2", pointer_bits: 32, ..NEO },
    Device { spec: TGL, language: "CL2.0", ..NEO },
    Device { spec: DG1, ..NEO },
];
