//! A linked program, whose kernels get their machine code when they are first launched.

use super::binary::Binary;
use super::compiler::Compiler;
use super::options::ProgramFlags;
use softgen_abi::kernel::{CompiledKernel, Target, Variant};
use softgen_abi::program::ProgramInfo;
use std::sync::Arc;

pub struct Executable {
    pub info: ProgramInfo,
    pub flags: ProgramFlags,
    binary: Arc<Binary>,
    /// The hash of the binary's bitcode.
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

    /// Returns one kernel's machine code, from the disk cache or the compiler. The error names
    /// the cause.
    pub fn kernel(
        &self,
        name: &str,
        variant: &Variant,
        target: &Target,
    ) -> Result<CompiledKernel, String> {
        Compiler::find()?.kernel(&self.binary.bitcode, &self.digest, name, variant, target)
    }

    /// Prepares the cache, so that a later load of this program's binary starts no compiler.
    pub fn cache_for_reload(&self) {
        if let Ok(compiler) = Compiler::find() {
            compiler.cache_for_reload(&self.binary.bitcode, &self.info);
        }
    }
}
