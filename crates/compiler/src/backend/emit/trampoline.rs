//! Writes the functions through which a kernel calls the driver on its rare paths.
//!
//! An ordinary call would force LLVM to keep values out of the registers that a callee may change,
//! also on the fast paths. So the call goes through a trampoline that preserves every register.
//! Its arguments lie in a block on the stack, because the registers that carried them would not be preserved.

use super::launch::{BLOCK_WORDS, Launch};
use super::processor::{Processor, function_attributes};
use crate::assembly::{
    Assembly, Attribute, CastOp, Convention, Intrinsic, Operand, Param, Signature, Type, Writer,
};
use softgen_abi::frame::Frame;
use softgen_abi::kernel::Target;
use std::mem::offset_of;

/// The way to one of the driver's functions. That takes the `Frame` and then `WORDS` integers, of which
/// the second is a `u32` and the others have 64 bits.
pub struct Trampoline<const WORDS: usize> {
    name: &'static str,
    /// The offset of the function's address in the `Frame`.
    field: usize,
}

pub const TRANSFER: Trampoline<4> = Trampoline {
    name: "transfer",
    field: offset_of!(Frame, transfer),
};
pub const PROBE: Trampoline<2> = Trampoline {
    name: "probe",
    field: offset_of!(Frame, probe),
};

impl<const WORDS: usize> Trampoline<WORDS> {
    pub fn call(
        &self,
        w: &mut Writer,
        launch: &Launch,
        processor: Processor,
        words: [Operand; WORDS],
    ) {
        const { assert!(WORDS < BLOCK_WORDS) };
        let block = launch.argument_block(w);
        for (position, word) in (1..).zip(words) {
            let word = w.cast(CastOp::ZExt, word, Type::I64);
            let address = w.offset_by(block, position * Type::I64.bytes());
            w.store(word, address);
        }
        w.call(&self.signature(processor), &[block]);
    }

    /// Adds the trampoline to `assembly`, if the code there calls it.
    pub fn define(&self, assembly: &mut Assembly, target: &Target) {
        if assembly.uses(self.name) {
            assembly.define(self.write(target));
        }
    }

    fn signature(&self, processor: Processor) -> Signature {
        let block = Param::named("arguments", Type::POINTER);
        let signature = Signature::new(self.name, Type::VOID, [block]).internal();
        if processor.is_x86 {
            signature.with_attributes([Attribute::NoCallerSavedRegisters])
        } else {
            signature.with_convention(Convention::PreserveAll)
        }
    }

    fn write(&self, target: &Target) -> Writer {
        let processor = Processor::new(target);
        let mut signature = self
            .signature(processor)
            .with_attributes(function_attributes(target))
            .with_attributes([Attribute::NoInline]);
        if processor.is_x86 {
            // LLVM would otherwise clear the upper halves of the registers that it has just restored.
            let features = target.features.iter().map(|name| format!("+{name},"));
            let features = features.collect::<String>() + "-vzeroupper";
            signature = signature.with_attributes([Attribute::TargetFeatures(features)]);
        }
        let mut w = Writer::new(signature);
        let block = w.param(0);
        let mut args = vec![w.load(Type::POINTER, block)];
        for position in 1..=WORDS as u32 {
            let address = w.offset_by(block, position * Type::I64.bytes());
            args.push(w.load(Type::I64, address));
        }
        args[2] = w.cast(CastOp::Trunc, args[2], Type::I32);
        let field = w.offset_by(args[0], self.field as u64);
        let driver = w.load(Type::POINTER, field);
        if processor.has_avx {
            // The driver is SSE code, which is slow while the upper halves of registers are in use.
            w.typed_intrinsic(Intrinsic::X86ZeroUpper, Type::VOID, &[]);
        }
        w.call_pointer(driver, Type::VOID, &args);
        w.ret_void();
        w
    }
}
