//! The specs of the devices that every test process has.

pub const IVB: &str = "0x0166";
pub const HSW: &str = "0x0412";
pub const BDW: &str = "0x1616";
pub const SKL: &str = "0x1912";
pub const SKL_1_4: &str = "0x1912@beignet-1.4";
pub const SKL_NEO: &str = "0x1912@neo";
pub const BXT_NEO: &str = "0x5a84@neo";
pub const TGL: &str = "0x9a49";
pub const DG1: &str = "0x4905";
pub const DG2: &str = "0x56a0";
pub const BMG: &str = "0xe20b";

/// The devices of a test process, in the order in which the loader lists them.
pub const DEVICES: [&str; 11] = [
    IVB, HSW, BDW, SKL, SKL_1_4, SKL_NEO, BXT_NEO, TGL, DG1, DG2, BMG,
];
