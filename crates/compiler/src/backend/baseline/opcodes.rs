//! The opcodes of the x86-64 instructions that the generator uses, under their names in the manuals.

/// An instruction on general registers. Unless noted, it computes `register = register op operand`.
pub type Opcode = &'static [u8];

pub const ADD: Opcode = &[0x03];
pub const OR: Opcode = &[0x0b];
pub const AND: Opcode = &[0x23];
pub const SUB: Opcode = &[0x2b];
pub const XOR: Opcode = &[0x33];
pub const CMP: Opcode = &[0x3b];
pub const IMUL: Opcode = &[0x0f, 0xaf];
pub const BSF: Opcode = &[0x0f, 0xbc];
pub const BSR: Opcode = &[0x0f, 0xbd];
/// This needs [`REP`] before it.
pub const POPCNT: Opcode = &[0x0f, 0xb8];
pub const CMOVE: Opcode = &[0x0f, 0x44];
pub const LEA: Opcode = &[0x8d];
pub const MOV: Opcode = &[0x8b];
pub const MOVZX_BYTE: Opcode = &[0x0f, 0xb6];
pub const MOVZX_WORD: Opcode = &[0x0f, 0xb7];
pub const MOVSXD: Opcode = &[0x63];

// These write the operand. For a single byte, the last bit of the opcode is clear.
pub const STORE: Opcode = &[0x89];
pub const STORE_BYTE: Opcode = &[0x88];
pub const CMPXCHG: Opcode = &[0x0f, 0xb1];
pub const CMPXCHG_BYTE: Opcode = &[0x0f, 0xb0];

/// An instruction that has only one operand, and more bits of opcode in place of the register.
#[derive(Clone, Copy)]
pub struct Unary(pub u8, pub u8);

// These shift by `cl`.
pub const SHL: Unary = Unary(0xd3, 4);
pub const SHR: Unary = Unary(0xd3, 5);
pub const SAR: Unary = Unary(0xd3, 7);
pub const DIV: Unary = Unary(0xf7, 6);
pub const IDIV: Unary = Unary(0xf7, 7);
pub const CALL: Unary = Unary(0xff, 2);

// These are complete instructions and prefixes.
pub const BSWAP_RAX: &[u8] = &[0x48, 0x0f, 0xc8];
pub const CDQ: &[u8] = &[0x99];
pub const CQO: &[u8] = &[0x48, 0x99];
pub const LEAVE: &[u8] = &[0xc9];
pub const LOCK: &[u8] = &[0xf0];
pub const MFENCE: &[u8] = &[0x0f, 0xae, 0xf0];
pub const REP: &[u8] = &[0xf3];
pub const RET: &[u8] = &[0xc3];
pub const UD2: &[u8] = &[0x0f, 0x0b];
pub const VRSQRT14PS_YMM0: &[u8] = &[0x62, 0xf2, 0x7d, 0x28, 0x4e, 0xc0];
pub const VZEROUPPER: &[u8] = &[0xc5, 0xf8, 0x77];

/// A test of the flags, with its number in the opcodes of jumps.
#[derive(Clone, Copy)]
pub enum Condition {
    Below = 2,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Less = 12,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

/// An instruction with a VEX prefix.
#[derive(Clone, Copy)]
pub struct Vex {
    /// The implied prefix: 0 for none, 1 for `66`, 2 for `F3` and 3 for `F2`.
    pub prefix: u8,
    /// The opcode map: 1 for `0F`, 2 for `0F 38` and 3 for `0F 3A`.
    pub map: u8,
    pub opcode: u8,
    /// The bit `W`, which mostly selects 64-bit elements.
    pub is_wide: bool,
}

const fn vex(prefix: u8, map: u8, opcode: u8) -> Vex {
    Vex {
        prefix,
        map,
        opcode,
        is_wide: false,
    }
}

impl Vex {
    pub const fn wide_if(self, is_wide: bool) -> Self {
        Self { is_wide, ..self }
    }
}

/// The forms of an instruction for elements of 1, 2, 4 and 8 bytes. Some forms may not exist.
pub type BySize = [Option<Vex>; 4];

/// Takes the map and the opcode of each form, with 0 for none.
const fn by_size(forms: [u16; 4]) -> BySize {
    let mut all = [None; 4];
    let mut size = 0;
    while size < 4 {
        if let [map @ (1..), opcode] = forms[size].to_be_bytes() {
            all[size] = Some(vex(1, map, opcode));
        }
        size += 1;
    }
    all
}

pub const VPADD: BySize = by_size([0x1fc, 0x1fd, 0x1fe, 0x1d4]);
pub const VPSUB: BySize = by_size([0x1f8, 0x1f9, 0x1fa, 0x1fb]);
pub const VPMULL: BySize = by_size([0, 0x1d5, 0x240, 0]);
pub const VPAND: BySize = by_size([0x1db; 4]);
pub const VPOR: BySize = by_size([0x1eb; 4]);
pub const VPXOR: BySize = by_size([0x1ef; 4]);
pub const VPSLLV: BySize = by_size([0, 0, 0x247, 0x247]);
pub const VPSRLV: BySize = by_size([0, 0, 0x245, 0x245]);
pub const VPSRAV: BySize = by_size([0, 0, 0x246, 0]);
pub const VPMINS: BySize = by_size([0x238, 0x1ea, 0x239, 0]);
pub const VPMAXS: BySize = by_size([0x23c, 0x1ee, 0x23d, 0]);
pub const VPMINU: BySize = by_size([0x1da, 0x23a, 0x23b, 0]);
pub const VPMAXU: BySize = by_size([0x1de, 0x23e, 0x23f, 0]);
pub const VPCMPEQ: BySize = by_size([0x174, 0x175, 0x176, 0x229]);
pub const VPCMPGT: BySize = by_size([0x164, 0x165, 0x166, 0x237]);
pub const VPBROADCAST: BySize = by_size([0x278, 0x279, 0x258, 0x259]);
/// These take the size of the elements that they read.
pub const VPACKUS: BySize = by_size([0, 0x167, 0x22b, 0]);

/// Returns the instruction that extends integers of `from` bytes to `to` bytes.
pub fn vpmovx(from: u32, to: u32, is_signed: bool) -> Vex {
    let sizes = [(1, 2), (1, 4), (1, 8), (2, 4), (2, 8), (4, 8)];
    let form = sizes.iter().position(|&each| each == (from, to));
    let first = if is_signed { 0x20 } else { 0x30 };
    vex(1, 2, first + form.expect("the integers grow") as u8)
}

// The prefix of these selects between `float` and `double`, and between one element and all.
pub const VADD: Vex = vex(0, 1, 0x58);
pub const VSUB: Vex = vex(0, 1, 0x5c);
pub const VMUL: Vex = vex(0, 1, 0x59);
pub const VDIV: Vex = vex(0, 1, 0x5e);
pub const VMIN: Vex = vex(0, 1, 0x5d);
pub const VMAX: Vex = vex(0, 1, 0x5f);
pub const VSQRT: Vex = vex(0, 1, 0x51);
pub const VCMP: Vex = vex(0, 1, 0xc2);
pub const VCVTSI2: Vex = vex(0, 1, 0x2a);
pub const VCVTT2SI: Vex = vex(0, 1, 0x2c);

pub const VFMADD231P: Vex = vex(1, 2, 0xb8);
pub const VFMADD231S: Vex = vex(1, 2, 0xb9);
pub const VROUNDPS: Vex = vex(1, 3, 0x08);
pub const VROUNDPD: Vex = vex(1, 3, 0x09);
pub const VPMULUDQ: Vex = vex(1, 1, 0xf4);

pub const VCVTDQ2PS: Vex = vex(0, 1, 0x5b);
pub const VCVTDQ2PD: Vex = vex(2, 1, 0xe6);
pub const VCVTTPS2DQ: Vex = vex(2, 1, 0x5b);
pub const VCVTTPD2DQ: Vex = vex(1, 1, 0xe6);
pub const VCVTPS2PD: Vex = vex(0, 1, 0x5a);
pub const VCVTPD2PS: Vex = vex(1, 1, 0x5a);
pub const VCVTPH2PS: Vex = vex(1, 2, 0x13);
/// This writes its operand.
pub const VCVTPS2PH: Vex = vex(1, 3, 0x1d);

pub const VBLENDVPS: Vex = vex(1, 3, 0x4a);
pub const VPBLENDVB: Vex = vex(1, 3, 0x4c);
pub const VPBLENDD: Vex = vex(1, 3, 0x02);
pub const VPERMD: Vex = vex(1, 2, 0x36);
pub const VPERMQ: Vex = vex(1, 3, 0x00).wide_if(true);
pub const VSHUFPS: Vex = vex(0, 1, 0xc6);
pub const VINSERTI128: Vex = vex(1, 3, 0x38);
pub const VMOVMSKPS: Vex = vex(0, 1, 0x50);

pub const VMOVUPS: Vex = vex(0, 1, 0x10);
/// This is `vmovq` if it is wide.
pub const VMOVD: Vex = vex(1, 1, 0x6e);
pub const VMASKMOVPS: Vex = vex(1, 2, 0x2c);
// These write their operand.
pub const VMOVUPS_STORE: Vex = vex(0, 1, 0x11);
pub const VMOVD_STORE: Vex = vex(1, 1, 0x7e);
pub const VMASKMOVPS_STORE: Vex = vex(1, 2, 0x2e);
