//! Applies the relocations of position-independent code in the small code model.

use object::elf::{self, RelocationType};
use softgen_abi::kernel::Arch;

pub const STUB_SIZE: u64 = 16;
/// The offset in a stub of the address that it jumps to.
pub const STUB_ADDRESS_OFFSET: u64 = 8;

/// Returns a stub: a jump to `target`, followed by that address itself. It serves as an entry of
/// both the procedure linkage table and the global offset table.
pub fn stub(arch: Arch, target: u64) -> [u8; STUB_SIZE as usize] {
    let jump = match arch {
        // jmp *2(%rip); ud2
        Arch::X86_64 => 0x0b0f_0000_0002_25ff_u64,
        // ldr x16, #8; br x16
        Arch::Aarch64 => 0xd61f_0200_5800_0050,
    };
    (u128::from(target) << 64 | u128::from(jump)).to_le_bytes()
}

/// Returns whether the relocation refers to its symbol's entry in the global offset table.
pub fn uses_got(arch: Arch, kind: u32) -> bool {
    matches!(
        (arch, RelocationType(kind)),
        (
            Arch::X86_64,
            elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX
        ) | (
            Arch::Aarch64,
            elf::R_AARCH64_ADR_GOT_PAGE | elf::R_AARCH64_LD64_GOT_LO12_NC
        )
    )
}

/// The error completes a sentence whose subject is the relocation.
type RelocationResult<T = ()> = Result<T, &'static str>;

/// Patches the start of `field`, which will lie at `field_address`, to refer to `target`.
pub fn apply(
    arch: Arch,
    kind: u32,
    field: &mut [u8],
    field_address: u64,
    target: u64,
) -> RelocationResult {
    let distance = target.wrapping_sub(field_address) as i64;
    match (arch, RelocationType(kind)) {
        (Arch::X86_64, elf::R_X86_64_64) | (Arch::Aarch64, elf::R_AARCH64_ABS64) => {
            store(field, target.to_le_bytes())
        }
        (Arch::X86_64, elf::R_X86_64_PC64) | (Arch::Aarch64, elf::R_AARCH64_PREL64) => {
            store(field, distance.to_le_bytes())
        }
        (Arch::X86_64, elf::R_X86_64_PC32 | elf::R_X86_64_PLT32)
        | (Arch::Aarch64, elf::R_AARCH64_PREL32) => {
            store(field, signed(distance, 32)?.to_le_bytes())
        }
        (Arch::X86_64, _) if uses_got(arch, kind) => {
            store(field, signed(distance, 32)?.to_le_bytes())
        }
        (Arch::X86_64, _) => Err(UNKNOWN),
        (Arch::Aarch64, kind) => {
            let instruction = u32::from_le_bytes(*field.first_chunk().ok_or(OUTSIDE)?);
            store(
                field,
                (instruction | immediate(kind, field_address, target)?).to_le_bytes(),
            )
        }
    }
}

const UNKNOWN: &str = "is not supported";
const OUTSIDE: &str = "lies outside its section";

/// Returns the operand bits of an AArch64 instruction, which the assembler left clear.
fn immediate(kind: RelocationType, field_address: u64, target: u64) -> RelocationResult<u32> {
    let distance = target.wrapping_sub(field_address) as i64;
    let split = |value: u32| (value & 3) << 29 | value >> 2 << 5;
    let page_offset = |scale: u32| match target as u32 & 0xfff {
        offset if offset.trailing_zeros() >= scale => Ok(offset >> scale << 10),
        _ => Err("is misaligned"),
    };
    match kind {
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => signed(distance >> 2, 26),
        elf::R_AARCH64_CONDBR19 | elf::R_AARCH64_LD_PREL_LO19 => {
            Ok(signed(distance >> 2, 19)? << 5)
        }
        elf::R_AARCH64_ADR_PREL_LO21 => signed(distance, 21).map(split),
        elf::R_AARCH64_ADR_PREL_PG_HI21 | elf::R_AARCH64_ADR_GOT_PAGE => {
            signed((target >> 12) as i64 - (field_address >> 12) as i64, 21).map(split)
        }
        elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC => page_offset(0),
        elf::R_AARCH64_LDST16_ABS_LO12_NC => page_offset(1),
        elf::R_AARCH64_LDST32_ABS_LO12_NC => page_offset(2),
        elf::R_AARCH64_LDST64_ABS_LO12_NC | elf::R_AARCH64_LD64_GOT_LO12_NC => page_offset(3),
        elf::R_AARCH64_LDST128_ABS_LO12_NC => page_offset(4),
        _ => Err(UNKNOWN),
    }
}

/// Returns `value` in two's complement in the low `bits` bits, if it fits there.
fn signed(value: i64, bits: u32) -> RelocationResult<u32> {
    match value >> (bits - 1) {
        0 | -1 => Ok(value as u32 & u32::MAX >> (32 - bits)),
        _ => Err("is out of range"),
    }
}

fn store<const N: usize>(field: &mut [u8], bytes: [u8; N]) -> RelocationResult {
    *field.first_chunk_mut().ok_or(OUTSIDE)? = bytes;
    Ok(())
}
