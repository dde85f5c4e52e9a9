//! Makes a program's casts from floating point to integers saturate.
//!
//! C leaves a cast undefined if its value is out of range, and LLVM gives poison. The real drivers
//! compile the cast to one instruction of the GPU, which gives the nearest value of the type, and 0
//! for a NaN. Programs rely on that, as in `(uchar)(255 * brightness)`. So a cast to a type that
//! [`always_saturates`] becomes a call of the built-in conversion. The library's own casts are in
//! range, and stay as they are.

use super::generate::always_saturates;
use super::provides;
use crate::builtin::signature::{Class, Scalar, mangle};
use crate::llvm::{Editor, Opcode, Type, Value};

pub fn saturate(editor: &Editor) {
    for cast in editor.module().functions().flat_map(Value::instructions) {
        if let Some(symbol) = conversion_for(cast) {
            let call = editor
                .before(cast)
                .call_named(&symbol, cast.ty(), &[cast.operand(0)]);
            editor.replace_uses(cast, call);
            editor.erase(cast);
        }
    }
}

/// Returns the symbol of the built-in that does the work of `instruction`, if that is such a cast
/// between types of OpenCL C.
fn conversion_for(instruction: Value) -> Option<String> {
    let class = match instruction.opcode()? {
        Opcode::LLVMFPToSI => Class::Signed,
        Opcode::LLVMFPToUI => Class::Unsigned,
        _ => return None,
    };
    let (to, elements) = shape(instruction.ty(), class).filter(|&(to, _)| always_saturates(to))?;
    let (from, _) = shape(instruction.operand(0).ty(), Class::Float)?;
    let name = match elements {
        1 => format!("convert_{}_sat", to.name()?),
        _ => format!("convert_{}{elements}_sat", to.name()?),
    };
    Some(mangle(&name, &from.mangle(elements))).filter(|symbol| provides(symbol))
}

/// Returns the type of a scalar or of a vector's elements, and their number.
fn shape(ty: Type, class: Class) -> Option<(Scalar, u32)> {
    let (element, count) = ty.elements().unwrap_or((ty, 1));
    Some((Scalar::new(class, element.bits()?), count.try_into().ok()?))
}
