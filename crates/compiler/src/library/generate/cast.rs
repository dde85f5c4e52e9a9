//! Converts among pointers, integers and OpenCL's opaque types, such as images, samplers and events.
//!
//! Clang gives the opaque types `target("spirv.*")` types in LLVM, which no instruction converts.
//! [`Primitive::Cast`] does.

use super::function::callee;
use crate::assembly::{Attribute, CastOp, Operand, Type, Writer};
use crate::builtin::Primitive;

/// Writes a function that returns its only argument as the type of its result.
pub fn return_argument(w: &mut Writer) {
    if let [value] = w.params()[..] {
        let value = coerce(w, value, w.signature().result);
        w.ret(value);
    }
}

/// Converts a pointer to another address space, or a value to or from an opaque type. Any other
/// value is returned as it is.
pub fn coerce(w: &mut Writer, value: Operand, ty: Type) -> Operand {
    if value.ty.is_pointer() && ty.is_pointer() {
        w.cast(CastOp::AddrSpaceCast, value, ty)
    } else if value.ty != ty && (value.ty.is_opaque() || ty.is_opaque()) {
        let mut types = format!("{}_to_{ty}", value.ty);
        types.retain(|c| c.is_alphanumeric() || c == '_');
        let symbol = format!("{}.{types}", Primitive::Cast.name());
        let pure = [Attribute::WillReturn, Attribute::NoMemory];
        w.call(
            &callee(&symbol, ty, &[value]).with_attributes(pure),
            &[value],
        )
    } else {
        value
    }
}
