//! Writes the functions through which a kernel calls the driver on its rare paths.
//!
//! An ordinary call would force LLVM to keep values out of the registers that a callee may change,
//! also on the fast paths. So the call goes through a trampoline that preserves every register.

use super::processor::{Processor, function_attributes};
use crate::assembly::{Attribute, CastOp, Convention, Intrinsic, Param, Signature, Type, Writer};
use softgen_abi::kernel::Target;

/// Describes a trampoline that takes the `Frame`, and then an `i64` for each of `words`.
///
/// Each must fill its register. The trampoline does not preserve those of its parameters, and for a
/// narrower one LLVM's caller would go on believing that the whole register is preserved.
pub fn signature(name: &str, words: &[&'static str], processor: Processor) -> Signature {
    let words = words.iter().map(|word| Param::named(word, Type::I64));
    let params = std::iter::once(Param::named("frame", Type::POINTER)).chain(words);
    let signature = Signature::new(name, Type::VOID, params).internal();
    if processor.is_x86 {
        signature.with_attributes([Attribute::NoCallerSavedRegisters])
    } else {
        signature.with_convention(Convention::PreserveAll)
    }
}

/// Writes a trampoline to the function at `field` in the `Frame`, whose third parameter is a `u32`.
pub fn write(signature: Signature, field: usize, target: &Target) -> Writer {
    let processor = Processor::new(target);
    let mut signature = signature
        .with_attributes(function_attributes(target))
        .with_attributes([Attribute::NoInline]);
    if processor.is_x86 {
        // LLVM would otherwise clear the upper halves of the registers that it has just restored.
        let features = target.features.iter().map(|name| format!("+{name},"));
        let features = features.collect::<String>() + "-vzeroupper";
        signature = signature.with_attributes([Attribute::TargetFeatures(features)]);
    }
    let mut w = Writer::new(signature);
    let mut args = w.params();
    args[2] = w.cast(CastOp::Trunc, args[2], Type::I32);
    let field = w.offset_by(args[0], field as u64);
    let driver = w.load(Type::POINTER, field);
    if processor.has_avx {
        // The driver is SSE code, which is slow while the upper halves of registers are in use.
        w.typed_intrinsic(Intrinsic::X86ZeroUpper, Type::VOID, &[]);
    }
    w.call_pointer(driver, Type::VOID, &args);
    w.ret_void();
    w
}
