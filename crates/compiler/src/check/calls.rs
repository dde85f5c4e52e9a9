//! Probes the calls of built-ins that have rules of their own. The table of built-ins gives each
//! one's [`Role`].

use super::probe::{ProbeOperands, Prober};
use crate::builtin::{Builtin, Role, Signature};
use crate::library::CAST_PREFIX;
use crate::llvm::{Type, Value};
use crate::space;
use softgen_abi::check::ProbeEvent;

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
    let pointer = Some(cast_handle(&prober, call.operand(0), pointer));
    for (&axis, coordinate) in axes.iter().zip(prober.builder.elements(call.operand(1))) {
        let operands = ProbeOperands {
            pointer,
            detail: Some(coordinate),
            condition: None,
        };
        prober.insert(ProbeEvent::Coordinate(axis), operands);
    }
}

/// Converts a value to or from an opaque type, through a cast function that the library will define.
/// An image becomes the start of its surface.
pub fn cast_handle<'m>(prober: &Prober<'_, 'm>, value: Value<'m>, to: Type<'m>) -> Value<'m> {
    let name = |ty: Type| format!("{ty:?}").replace(|c: char| !c.is_alphanumeric(), "");
    let symbol = format!("{CAST_PREFIX}{}.{}.probe", name(value.ty()), name(to));
    prober.builder.call_named(&symbol, to, &[value])
}
