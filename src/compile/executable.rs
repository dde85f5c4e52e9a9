//! A linked program, whose kernels get their machine code when they are first launched.

use super::binary::Binary;
use super::compiler::Compiler;
use super::options::ProgramFlags;
use softgen_abi::coverage::CoverageMap;
use softgen_abi::kernel::{CompiledKernel, Target, Tier, Variant};
use softgen_abi::program::{ProgramInfo, WidthFacts};
use softgen_abi::settings;
use softgen_abi::stderr::warn_user;
use softgen_abi::wire::Remark;
use std::sync::{Arc, OnceLock};

pub struct Executable {
    pub info: ProgramInfo,
    pub flags: ProgramFlags,
    /// The remarks that the bitcode holds.
    remarks: Vec<Remark>,
    binary: Arc<Binary>,
    /// The hash of the binary's bitcode.
    digest: blake3::Hash,
    /// The width facts of each kernel and then of each enqueued block, once they have been asked for.
    width_facts: Vec<OnceLock<WidthFacts>>,
}

impl Executable {
    pub(super) fn new(binary: Arc<Binary>, info: ProgramInfo, remarks: Vec<Remark>) -> Self {
        let digest = blake3::hash(&binary.bitcode);
        Self {
            width_facts: vec![OnceLock::new(); info.kernels.len() + info.blocks.len()],
            info,
            flags: binary.flags,
            remarks,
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
        tier: Tier,
    ) -> Result<CompiledKernel, String> {
        Compiler::find()?.kernel(
            &self.binary.bitcode,
            &self.digest,
            name,
            variant,
            (target, tier),
        )
    }

    /// Returns one kernel's width facts. `index` counts the kernels, and then the enqueued blocks.
    /// Queries and launches must agree, so the answer never changes, even if the compiler has failed.
    pub fn width_facts(&self, index: usize, name: &str) -> &WidthFacts {
        self.width_facts[index].get_or_init(|| {
            let ask = |compiler: Compiler| compiler.width_facts(&self.binary.bitcode, &self.digest, name);
            Compiler::find().and_then(ask).unwrap_or_else(|cause| {
                warn_user(format_args!(
                    "cannot estimate the SIMD width of kernel `{name}`, so it gets the widest: {cause}"
                ));
                WidthFacts::default()
            })
        })
    }

    /// Returns all the program's lines and branches, if coverage is wanted.
    pub fn coverage_map(&self) -> Option<CoverageMap> {
        settings::COVERAGE.get().as_ref()?;
        let ask = |compiler: Compiler| compiler.coverage_map(&self.binary.bitcode, &self.digest);
        let map = Compiler::find().and_then(ask).inspect_err(|cause| {
            warn_user(format_args!(
                "cannot list a program's lines for coverage: {cause}"
            ))
        });
        map.ok()
    }

    /// Prepares the cache, so that a later load of this program's binary starts no compiler.
    pub fn cache_for_reload(&self) {
        if let Ok(compiler) = Compiler::find() {
            compiler.cache_for_reload(&self.binary.bitcode, &self.info, &self.remarks);
        }
    }
}
