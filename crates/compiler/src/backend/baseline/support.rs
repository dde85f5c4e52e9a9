//! Decides whether the baseline generator can compile a module.
//!
//! It lacks what is rare and would take much code: integers of over 64 bits, vectors of odd integers,
//! arithmetic in `half` itself, and whatever LLVM would turn into a call of a library function.

use super::control::C_ARGUMENTS;
use super::values::{is_simd, without_pointers};
use crate::assembly::{
    Access, Assembly, BinaryOp, CastOp, Element, Function, Instruction, Intrinsic, Name, Op,
    Operand, Type,
};
use softgen_abi::kernel::Target;

/// Whether the processor has all the instructions that the generator uses.
pub fn serves(target: &Target) -> bool {
    ["avx2", "fma", "f16c", "popcnt"]
        .iter()
        .all(|feature| target.has(feature))
}

pub fn covers(assembly: &Assembly, target: &Target) -> bool {
    let covers_function = |function: &Function| {
        let mut instructions = function.blocks.iter().flat_map(|block| &block.instructions);
        instructions.all(|it| covers_instruction(assembly, it, function.operands(it)))
    };
    serves(target) && assembly.functions().iter().all(covers_function)
}

fn covers_instruction(
    assembly: &Assembly,
    instruction: &Instruction,
    operands: &[Operand],
) -> bool {
    let result = instruction.result.ty;
    let types = || operands.iter().map(|it| it.ty).chain([result]);
    let has_halves = || types().any(|ty| ty.element == Element::Half);
    let is_integer = |ty: Type| !is_simd(ty);
    let covers_op = match &instruction.op {
        Op::Binary(BinaryOp::FRem, _) | Op::Store(Access::Atomic(_)) => false,
        Op::Intrinsic(Intrinsic::Minimum | Intrinsic::Maximum) => false,
        Op::Intrinsic(Intrinsic::MaskedLoad | Intrinsic::MaskedGather) => {
            operands[3].as_constant() == Some(0) && result.element_bits() > 1
        }
        Op::Intrinsic(Intrinsic::MaskedStore) => operands[0].ty.element_bits() > 1,
        Op::Binary(..) | Op::Compare(_) | Op::Intrinsic(_) | Op::AtomicUpdate(_) => !has_halves(),
        Op::Cast(CastOp::FpToUi) => false,
        Op::Cast(CastOp::FpToSi) => !has_halves() && matches!(result.element_bits(), 32 | 64),
        Op::Cast(CastOp::SiToFp | CastOp::UiToFp) => !has_halves(),
        Op::Cast(CastOp::FpTrunc) => operands[0].ty.element_bits() == 2 * result.element_bits(),
        Op::Cast(CastOp::Bitcast) | Op::Load(_) | Op::Store(_) => {
            let is_bitcast = matches!(instruction.op, Op::Cast(_));
            types().all(|ty| match (ty.element_bits(), ty.lanes) {
                (1, Some(lanes)) => lanes <= 64 && (is_bitcast || ty.bytes().is_power_of_two()),
                (1.., None) => is_bitcast || ty.bytes().is_power_of_two(),
                _ => true,
            })
        }
        Op::Variable { ty, .. } | Op::ElementAddress { element: ty, .. } => {
            matches!(ty.element, Element::Bytes(_)) || covers_type(*ty)
        }
        Op::Call(call) => {
            let mut functions = assembly.functions().iter();
            is_integer(result) && functions.any(|it| it.signature.name == call.0.name)
        }
        Op::CallPointer => types().all(is_integer) && operands.len() <= 1 + C_ARGUMENTS.len(),
        Op::Branch(..) => operands.len() == 1,
        _ => true,
    };
    let names_variable = operands.iter().any(|it| matches!(it.name, Name::Global(_)));
    covers_op && !names_variable && types().all(covers_type)
}

fn covers_type(ty: Type) -> bool {
    match without_pointers(ty).element {
        Element::Int(bits) if ty.is_vector() => matches!(bits, 1 | 8 | 16 | 32 | 64),
        Element::Int(bits) => bits <= 64,
        Element::Void | Element::Half | Element::Float | Element::Double => true,
        _ => false,
    }
}
