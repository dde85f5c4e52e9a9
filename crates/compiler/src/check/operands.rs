//! Tests the arguments of the built-ins whose result is undefined for some of them.

mod matrices;

use super::calls::cast_handle;
use super::probe::{ProbeOperands, Prober};
use super::values::call_primitive;
use crate::builtin::signature::{Class, Type};
use crate::builtin::{Builtin, ImageField, Operands, Primitive, Role, Signature};
use crate::llvm::{Effects, IntPredicate, Opcode};
use crate::space;
use softgen_abi::check::ProbeEvent;
use softgen_abi::check::fault::KernelFault;

/// The three signed integer channel types start here, and the three unsigned ones follow them.
const CL_SIGNED_INT8: u64 = 0x10d7;
const CL_UNSIGNED_INT8: u64 = 0x10da;

pub fn probe(prober: Prober) {
    let Some(builtin) = Builtin::called_by(prober.instruction) else {
        return;
    };
    match builtin.properties().operands {
        Operands::Factors24 => factors(prober, builtin),
        Operands::Block { writes } => block(prober, writes),
        Operands::Matrices => matrices::product(prober, builtin),
        Operands::Block2d { element_bytes } => matrices::block(prober, builtin, element_bytes),
        _ if builtin.properties().role == Role::PixelAccess => channel_type(prober, builtin),
        _ => {}
    }
}

fn factors(mut prober: Prober, builtin: Builtin) {
    let call = prober.instruction;
    let signature = call.callee().and_then(|f| Signature::demangle(f.name()));
    let Some(&Type::Number(scalar, _)) = signature.as_ref().and_then(|s| s.params.first()) else {
        return;
    };
    let is_signed = scalar.class == Class::Signed;
    let (editor, b) = (prober.editor, &prober.builder);
    // This is an operand that does not fit, or else 0, which does.
    let mut culprit = editor.int(32, 0);
    for factor in call.arguments().take(2).flat_map(|each| b.elements(each)) {
        let factor = b.to_int(factor, 32);
        let biased = b.each_const(Opcode::LLVMAdd, factor, u64::from(is_signed) << 23);
        let fits = b.compare(IntPredicate::LLVMIntULT, biased, editor.int(32, 1 << 24));
        culprit = b.choose(fits, culprit, factor);
    }
    let operands = ProbeOperands {
        condition: Some(b.is_set(culprit)),
        detail: Some(culprit),
        pointer: None,
    };
    let fault = KernelFault::Mul24Range {
        function: builtin.name().into(),
        is_signed,
    };
    prober.insert(ProbeEvent::Fault(fault), operands);
}

/// `cl_intel_subgroups` asks for 4 bytes in a read and for 16 in a write. In local memory, both
/// need 16.
fn block(mut prober: Prober, writes: bool) {
    let pointer = prober.instruction.operand(0);
    let align = match pointer.ty().address_space() {
        None => return,
        Some(space) if writes || space == space::LOCAL => 16,
        Some(_) => 4,
    };
    let b = &prober.builder;
    let excess = b.each_const(Opcode::LLVMAnd, b.low_address(pointer), (align - 1).into());
    let operands = ProbeOperands {
        condition: Some(b.is_set(excess)),
        pointer: Some(pointer),
        detail: None,
    };
    let fault = KernelFault::MisalignedBlock { writes, align };
    prober.insert(ProbeEvent::Fault(fault), operands);
}

/// The end of an image function's name says which types of channel it is for.
fn channel_type(mut prober: Prober, builtin: Builtin) {
    let pointer = prober.editor.pointer_type(space::GENERIC);
    let image = cast_handle(&prober, prober.instruction.operand(0), pointer);
    let (editor, b) = (prober.editor, &prober.builder);
    let arguments = [image, editor.int(32, ImageField::ChannelType as u64)];
    let word = editor.int_type(32);
    let own = call_primitive(b, Primitive::ImageField, &arguments, word, Effects::None);
    let compare = |predicate, first: u64, count: u64| {
        let distance = b.each_const(Opcode::LLVMSub, own, first);
        b.compare(predicate, distance, editor.int(32, count))
    };
    let is_wrong = match builtin.name() {
        name if name.ends_with("ui") => compare(IntPredicate::LLVMIntUGE, CL_UNSIGNED_INT8, 3),
        name if name.ends_with('i') => compare(IntPredicate::LLVMIntUGE, CL_SIGNED_INT8, 3),
        _ => compare(IntPredicate::LLVMIntULT, CL_SIGNED_INT8, 6),
    };
    let operands = ProbeOperands {
        condition: Some(is_wrong),
        pointer: Some(image),
        detail: None,
    };
    let function = builtin.name().into();
    let fault = KernelFault::ImageType { function };
    prober.insert(ProbeEvent::Fault(fault), operands);
}
