//! Rewrites the calls of one function in another so that they share a single call.

use super::{Block, Module, Value};
use llvm_sys::core::*;
use llvm_sys::prelude::*;

const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

struct Builder(LLVMBuilderRef);

impl Builder {
    fn new(module: &Module) -> Self {
        Self(ffi!(LLVMCreateBuilderInContext(module.context().raw())))
    }

    fn at_end(&self, block: Block) -> LLVMBuilderRef {
        ffi!(LLVMPositionBuilderAtEnd(self.0, block.raw()));
        self.0
    }

    fn before(&self, instruction: Value) -> LLVMBuilderRef {
        ffi!(LLVMPositionBuilderBefore(self.0, instruction.raw()));
        self.0
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.0));
    }
}

impl Module {
    fn append_block<'m>(&'m self, function: Value<'m>) -> Block<'m> {
        Block::new(ffi!(LLVMAppendBasicBlockInContext(
            self.context().raw(),
            function.raw(),
            UNNAMED
        )))
    }

    /// Moves what follows `call` into a new block, to which it jumps. The function must have no phis.
    pub fn end_block_after<'m>(&'m self, call: Value<'m>) {
        let block = call.block().expect("a call is an instruction");
        let (builder, rest) = (Builder::new(self), self.append_block(block.function()));
        for instruction in block
            .instructions()
            .skip_while(|&each| each != call)
            .skip(1)
        {
            ffi!(LLVMInstructionRemoveFromParent(instruction.raw()));
            ffi!(LLVMInsertIntoBuilder(
                builder.at_end(rest),
                instruction.raw()
            ));
        }
        ffi!(LLVMBuildBr(builder.at_end(block), rest.raw()));
    }

    /// Each of `calls` passes its arguments through variables to one new call, after which a switch
    /// leads back. They must end their blocks, and no value may outlive its block.
    pub fn share_calls<'m>(&'m self, calls: &[Value<'m>]) {
        let builder = Builder::new(self);
        let function = calls[0]
            .block()
            .expect("a call is an instruction")
            .function();
        let first = function.instructions().next().expect("it has a call");
        let variable = |ty: LLVMTypeRef| ffi!(LLVMBuildAlloca(builder.before(first), ty, UNNAMED));
        let number_type = ffi!(LLVMInt32TypeInContext(self.context().raw()));
        let which = variable(number_type);
        let arguments: Vec<_> = calls[0]
            .arguments()
            .map(|argument| variable(argument.ty().raw()))
            .collect();

        let shared = self.append_block(function);
        let call = ffi!(LLVMInstructionClone(calls[0].raw()));
        for ((index, argument), &place) in (0..).zip(calls[0].arguments()).zip(&arguments) {
            let passed = ffi!(LLVMBuildLoad2(
                builder.at_end(shared),
                argument.ty().raw(),
                place,
                UNNAMED
            ));
            ffi!(LLVMSetOperand(call, index, passed));
        }
        ffi!(LLVMInsertIntoBuilder(builder.at_end(shared), call));
        let caller = ffi!(LLVMBuildLoad2(builder.0, number_type, which, UNNAMED));
        let returns: Vec<Block> = calls.iter().map(|_| self.append_block(function)).collect();
        let switch = ffi!(LLVMBuildSwitch(
            builder.0,
            caller,
            returns[0].raw(),
            calls.len() as u32
        ));

        for ((number, &old), back) in (0..).zip(calls).zip(returns) {
            let (block, number) = (
                old.block().expect("a call is an instruction"),
                ffi!(LLVMConstInt(number_type, number, 0)),
            );
            ffi!(LLVMAddCase(switch, number, back.raw()));
            // The store of the result and the jump onwards.
            for instruction in block.instructions().skip_while(|&each| each != old).skip(1) {
                ffi!(LLVMInstructionRemoveFromParent(instruction.raw()));
                ffi!(LLVMInsertIntoBuilder(
                    builder.at_end(back),
                    instruction.raw()
                ));
            }
            for (argument, &place) in old.arguments().zip(&arguments) {
                ffi!(LLVMBuildStore(builder.at_end(block), argument.raw(), place));
            }
            ffi!(LLVMBuildStore(builder.at_end(block), number, which));
            ffi!(LLVMBuildBr(builder.0, shared.raw()));
            old.replace_all_uses(Value::new(call));
            old.erase();
        }
    }
}
