//! Reads functions and their basic blocks.

use super::ffi::walk;
use super::view::{Block, Value};
use llvm_sys::LLVMCallConv::LLVMSPIRKERNELCallConv;
use llvm_sys::core::*;

impl<'m> Value<'m> {
    pub fn is_function(self) -> bool {
        self.is(LLVMIsAFunction)
    }

    pub fn is_kernel(self) -> bool {
        self.is_function()
            // SAFETY: The value is a function.
            && unsafe { LLVMGetFunctionCallConv(self.raw()) } == LLVMSPIRKERNELCallConv as u32
    }

    pub fn is_parameter(self) -> bool {
        self.is(LLVMIsAArgument)
    }

    /// Returns the parameters of a function.
    pub fn params(self) -> impl ExactSizeIterator<Item = Value<'m>> {
        let function = self.expect(LLVMIsAFunction);
        // SAFETY: The value is a function.
        let count = unsafe { LLVMCountParams(function) };
        // SAFETY: The index is in range, and a parameter lives as long as its function.
        (0..count).map(move |index| unsafe { Self::from_raw(LLVMGetParam(function, index)) })
    }

    /// Returns the blocks of a function, starting with its entry block.
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        let function = self.expect(LLVMIsAFunction);
        // SAFETY: The value is a function, and no block is freed while the module is borrowed.
        unsafe {
            walk(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
                .map(|block| Block::from_raw(block))
        }
    }

    /// Returns the instructions of a function, block by block.
    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        self.blocks().flat_map(Block::instructions)
    }
}

impl<'m> Block<'m> {
    pub fn function(self) -> Value<'m> {
        // SAFETY: A live block is in a function of the same module.
        unsafe { Value::from_raw(LLVMGetBasicBlockParent(self.raw())) }
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: The block is live, and no instruction is freed while the module is borrowed.
        unsafe {
            walk(LLVMGetFirstInstruction(self.raw()), LLVMGetNextInstruction)
                .map(|instruction| Value::from_raw(instruction))
        }
    }

    /// Returns the instruction that ends the block, and panics if the block is unfinished.
    pub fn terminator(self) -> Value<'m> {
        // SAFETY: The block is live, and the result is null or one of its instructions.
        unsafe { Value::from_nullable(LLVMGetBasicBlockTerminator(self.raw())) }
            .expect("the block is complete")
    }

    /// Returns the blocks that can follow. A conditional branch lists its target for true first.
    pub fn successors(self) -> impl ExactSizeIterator<Item = Block<'m>> {
        let terminator = self.terminator().raw();
        // SAFETY: The value is a terminator.
        let count = unsafe { LLVMGetNumSuccessors(terminator) };
        // SAFETY: The index is in range, and a successor is a block of the same module.
        (0..count).map(move |index| unsafe { Self::from_raw(LLVMGetSuccessor(terminator, index)) })
    }
}
