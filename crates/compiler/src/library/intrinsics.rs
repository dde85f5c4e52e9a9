//! Turns LLVM's math intrinsics into calls of the built-in functions.
//!
//! Clang emits them for `__builtin_sinf` and its relatives. Those that are listed here are the ones
//! that Intel's compiler implements.

use super::provides;
use crate::builtin::signature::{Class, Scalar, mangle};
use crate::llvm::{Editor, Type, TypeKind, Value};

/// These intrinsics have the name and the meaning of a built-in.
const SAME_NAMES: [&str; 8] = ["sin", "cos", "exp", "exp2", "log", "log2", "log10", "pow"];

pub fn lower(editor: &Editor) {
    for intrinsic in editor.module().functions() {
        let Some(symbol) = builtin_for(intrinsic) else {
            continue;
        };
        for call in intrinsic.users().filter(|user| user.callee().is_some()) {
            let arguments: Vec<_> = call.arguments().collect();
            let builder = editor.before(call);
            editor.replace_uses(call, builder.call_named(&symbol, call.ty(), &arguments));
            editor.erase(call);
        }
    }
}

/// Returns the symbol of the built-in that does the work of `function`, if that is such an
/// intrinsic.
pub fn builtin_for(function: Value) -> Option<String> {
    let stem = function.name().strip_prefix("llvm.")?.split('.').next()?;
    let name = match stem {
        "powi" => "pown",
        _ => SAME_NAMES.into_iter().find(|&name| name == stem)?,
    };
    let params = function.params().map(|param| mangle_scalar(param.ty()));
    Some(mangle(name, &params.collect::<Option<String>>()?)).filter(|symbol| provides(symbol))
}

fn mangle_scalar(ty: Type) -> Option<String> {
    use TypeKind::*;
    let class = match ty.kind() {
        LLVMHalfTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind => Class::Float,
        LLVMIntegerTypeKind => Class::Signed,
        _ => return None,
    };
    Some(Scalar::new(class, ty.bits()?).mangle(1))
}
