//! A linked program, whose kernels get their machine code when they are first launched.

use super::compiler::Compiler;
use super::{Binary, Flags};
use softgen_abi::kernel::{CompiledKernel, Target, Variant};
use softgen_abi::program::ProgramInfo;
use std::sync::Arc;

pub struct Executable {
    pub info: ProgramInfo,
    pub flags: Flags,
    binary: Arc<Binary>,
    /// Of the bitcode.
    digest: blake3::Hash,
}

impl Executable {
    pub(super) fn new(binary: Arc<Binary>, info: ProgramInfo) -> Self {
        let digest = blake3::hash(&binary.bitcode);
        Self {
            info,
            flags: binary.flags,
            binary,
            digest,
        }
    }

    /// One kernel's machine code, from the disk cache or the compiler. The error names the cause.
    pub fn kernel(
        &self,
        name: &str,
        variant: &Variant,
        target: &Target,
    ) -> Result<CompiledKernel, String> {
        Compiler::find()?.kernel((&self.binary.bitcode, &self.digest), name, variant, target)
    }

    /// Spares whoever loads this program's binary a start of the compiler.
    pub fn expect_reload(&self) {
        if let Ok(compiler) = Compiler::find() {
            compiler.expect_reload(&self.binary.bitcode, &self.info);
        }
    }
}
