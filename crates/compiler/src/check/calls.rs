//! Probes the calls of built-ins that have rules of their own. The table of built-ins gives each
//! one's [`Role`].

use super::probe::{ProbeOperands, Prober};
use super::values::call_primitive;
use crate::builtin::{Builtin, ImageField, Primitive, Role, Signature};
use crate::library::CAST_PREFIX;
use crate::llvm::{Effects, IntPredicate, Opcode, Type, Value};
use crate::space;
use softgen_abi::check::fault::KernelFault;
use softgen_abi::check::{Axis, ProbeEvent};

pub fn probe(mut prober: Prober) {
    let Some(builtin) = Builtin::called_by(prober.instruction) else {
        return;
    };
    let no_operands = ProbeOperands::default();
    match builtin.properties().role {
        // `ordering.rs` probes the calls that order accesses.
        Role::None | Role::Barrier | Role::Fence | Role::CopyWait | Role::SubGroupBarrier => {}
        Role::SubGroupCollective | Role::PairCollective | Role::NamedBarrier => {
            prober.insert(ProbeEvent::SubGroupFunction, no_operands)
        }
        Role::PixelAccess => probe_coordinates(prober),
    }
}

/// Probes each coordinate that must lie inside the image.
fn probe_coordinates(mut prober: Prober) {
    let call = prober.instruction;
    let signature = call.callee().and_then(|f| Signature::demangle(f.name()));
    let axes = signature.map_or(&[][..], |signature| signature.unsampled_axes());
    if axes.is_empty() {
        return;
    }
    let pointer = prober.editor.pointer_type(space::GENERIC);
    let image = cast_handle(&prober, call.operand(0), pointer);
    let elements = prober.builder.elements(call.operand(1));
    let mut coordinates: Vec<_> = axes.iter().copied().zip(elements).collect();
    // Only a write with a mip level has four arguments and no sampler.
    if call.arguments().count() == 4 {
        let scaled = coordinates.extract_if(.., |(axis, _)| *axis != Axis::Layer);
        probe_level(&mut prober, image, call.operand(2), scaled.collect());
    }
    let pointer = Some(image);
    for (axis, coordinate) in coordinates {
        let operands = ProbeOperands {
            pointer,
            detail: Some(coordinate),
            condition: None,
        };
        prober.insert(ProbeEvent::Coordinate(axis), operands);
    }
}

/// Tests that the image has a mip level, and that the first of its coordinates lie inside that.
fn probe_level<'m>(
    prober: &mut Prober<'_, 'm>,
    image: Value<'m>,
    level: Value<'m>,
    coordinates: Vec<(Axis, Value<'m>)>,
) {
    let (editor, b) = (prober.editor, &prober.builder);
    let field = |field: ImageField| {
        let arguments = [image, editor.int(32, field as u64)];
        call_primitive(
            b,
            Primitive::ImageField,
            &arguments,
            level.ty(),
            Effects::None,
        )
    };
    let reaches = |index, count| {
        b.compare(
            IntPredicate::LLVMIntUGE,
            index,
            b.larger(count, editor.int(32, 1)),
        )
    };
    let mut is_outside = reaches(level, field(ImageField::Levels));
    let shift = b.each_const(Opcode::LLVMAnd, level, 31);
    let extents = [ImageField::Width, ImageField::Height, ImageField::Depth];
    for ((_, coordinate), extent) in coordinates.into_iter().zip(extents) {
        let extent = b.each(Opcode::LLVMLShr, field(extent), shift);
        is_outside = b.each(Opcode::LLVMOr, is_outside, reaches(coordinate, extent));
    }
    let operands = ProbeOperands {
        pointer: Some(image),
        detail: Some(level),
        condition: Some(is_outside),
    };
    prober.insert(ProbeEvent::Fault(KernelFault::OutsideLevel), operands);
}

/// Converts a value to or from an opaque type, through a cast function that the library will define.
/// An image becomes the start of its surface.
pub fn cast_handle<'m>(prober: &Prober<'_, 'm>, value: Value<'m>, to: Type<'m>) -> Value<'m> {
    let name = |ty: Type| format!("{ty:?}").replace(|c: char| !c.is_alphanumeric(), "");
    let symbol = format!("{CAST_PREFIX}{}.{}.probe", name(value.ty()), name(to));
    prober.builder.call_named(&symbol, to, &[value])
}
