//! Translates Intel's matrix and 2D block instructions. Their constant operands choose a built-in.

use super::binary::Operands;
use super::builtin_calls::{Argument, Passing};
use super::fault::{Fault, Result, require};
use super::translator::Translator;
use super::types::Type;
use super::value::Value;
use crate::builtin::signature::{Class, Scalar};
use spirv::MatrixMultiplyAccumulateOperands as Flags;

/// Translates `OpSubgroupMatrixMultiplyAccumulateINTEL`.
pub fn multiply(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let depth = t.constant(operands.word(0)?)?;
    let [a, b, c] = t.operands(operands.from(1))?;
    let flags = operands.get(4).unwrap_or(0);
    let flags =
        Flags::from_bits(flags).ok_or_else(|| Fault::unsupported("these formats of matrices"))?;
    let is_bfloat16 = ty.is_int() && ty.bits()? == 16;
    let bfloat16_flags = [
        Flags::MATRIX_CB_FLOAT16_INTEL,
        Flags::MATRIX_RESULT_B_FLOAT16_INTEL,
    ];
    if c.ty != *ty
        || bfloat16_flags
            .iter()
            .any(|&flag| flags.contains(flag) != is_bfloat16)
    {
        return Err(Fault::unsupported("a matrix product with this accumulator"));
    }
    // Each flag for the second matrix is the bit above the one for the first.
    let (a_format, a_class) = format(flags)?;
    let (b_format, b_class) = format(Flags::from_bits_retain(flags.bits() >> 1))?;
    let name = format!("intel_sub_group_{a_format}_{b_format}_matrix_mad_k{depth}");
    let arguments = [
        t.argument(a, a_class)?,
        t.argument(b, b_class)?,
        t.argument(c, Class::Signed)?,
    ];
    t.builtin(&name, ty, &arguments)
}

/// Returns the name of the first matrix's format, and the class of the integers that carry it.
fn format(flags: Flags) -> Result<(&'static str, Class)> {
    let is_signed = flags.contains(Flags::MATRIX_A_SIGNED_COMPONENTS_INTEL);
    let integers = |signed, unsigned| match is_signed {
        true => (signed, Class::Signed),
        false => (unsigned, Class::Unsigned),
    };
    let formats = [
        (Flags::MATRIX_A_PACKED_INT8_INTEL, integers("i8", "u8")),
        (Flags::MATRIX_A_PACKED_INT4_INTEL, integers("i4", "u4")),
        (Flags::MATRIX_A_PACKED_FLOAT16_INTEL, ("f16", Class::Signed)),
        (
            Flags::MATRIX_A_PACKED_B_FLOAT16_INTEL,
            ("bf16", Class::Signed),
        ),
        (Flags::MATRIX_ATF32INTEL, ("tf32", Class::Signed)),
    ];
    let found = formats.into_iter().find(|&(flag, _)| flags.contains(flag));
    found
        .map(|(_, format)| format)
        .ok_or_else(|| Fault::unsupported("matrices that are not packed"))
}

/// What a 2D block instruction does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Read,
    Transform,
    Transpose,
    Write,
    Prefetch,
}

/// The operands are the block's shape, the matrix and the block's corner. A read ends with a pointer to
/// the work-item's share, and a write has that pointer before the matrix.
pub fn block(t: &mut Translator, operands: Operands, transfer: Transfer) -> Result<()> {
    use Transfer::*;
    let [bytes, columns, rows, blocks] = [0, 1, 2, 3].map(|at| t.constant(operands.word(at)?));
    let (bytes, columns, rows, blocks) = (bytes?, columns?, rows?, blocks?);
    require!(
        matches!(bytes, 1 | 2 | 4 | 8),
        "an element has {bytes} bytes"
    );
    let (kind, matrix_at, share_at) = match transfer {
        Read => ("read", 4, Some(9)),
        Transform => ("read_transform", 4, Some(9)),
        Transpose => ("read_transpose", 4, Some(9)),
        Write => ("write", 5, Some(4)),
        Prefetch => ("prefetch", 4, None),
    };
    let bits = 8 * bytes as u32;
    let name = format!("intel_sub_group_2d_block_{kind}_{bits}b_{rows}r{columns}x{blocks}c");

    let (void, matrix) = (Type::void(), operands.from(matrix_at));
    let mut arguments = vec![Argument::pointer(t.operand(matrix, 0)?, "v")?];
    for passing in [
        Passing::Integer(1),
        Passing::Integer(2),
        Passing::Integer(3),
        Passing::Integer(4),
    ] {
        arguments.push(passing.apply(t, &void, matrix)?);
    }
    if let Some(at) = share_at {
        // The built-ins count the share in the units that a work-item gets at a time.
        let unit_bits = match transfer {
            Transform => 32,
            _ if columns == 32 && bits == 8 => 16,
            _ => bits,
        };
        let unit = Scalar::new(Class::Unsigned, unit_bits).mangle(1);
        arguments.push(Argument::pointer(t.operand(operands, at)?, &unit)?);
    }
    t.builtin(&name, &void, &arguments).map(drop)
}
