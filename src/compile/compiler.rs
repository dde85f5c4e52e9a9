//! Makes requests of the compiler, and answers them from the disk cache where possible.

use super::{cache, locate, process};
use blake3::{Hash, Hasher};
use serde::Serialize;
use serde::de::DeserializeOwned;
use softgen_abi::coverage::CoverageMap;
use softgen_abi::file::FileDependency;
use softgen_abi::kernel::{CompiledKernel, Target, Tier, Variant};
use softgen_abi::program::{ProgramInfo, WidthFacts};
use softgen_abi::settings;
use softgen_abi::wire::{self, BuildOutput, Bytes, Input, Product, Remark, Reply, Request};
use std::path::PathBuf;
use std::time::Instant;

pub struct Compiler {
    executable: PathBuf,
    /// What tells this build of the compiler from any other. It is part of every cache key.
    identity: Vec<u8>,
}

impl Compiler {
    /// Finds the compiler. Every request does so anew, which takes microseconds, so that an upgrade
    /// under a running host does not cache the new compiler's answers as the old one's.
    pub fn find() -> Result<Self, String> {
        let executable = locate::compiler_path()?;
        let identity = locate::build_identity(&executable).map_err(|error| {
            format!("cannot read the compiler {}: {error}", executable.display())
        })?;
        Ok(Self {
            executable,
            identity,
        })
    }

    /// Compiles, links or checks a program. A cached answer counts while its included files are
    /// unchanged.
    pub fn program(&self, input: Input, executable: bool) -> Result<BuildOutput, String> {
        let request = Request::Program { input, executable };
        let is_fresh = |output: &BuildOutput| output.files.iter().all(FileDependency::still_holds);
        self.ask(self.key(&request), request, is_fresh)
    }

    /// Caches the answer to the request that loading this executable's binary will make, so that
    /// loading it needs no compiler.
    pub fn cache_for_reload(&self, bitcode: &[u8], info: &ProgramInfo, remarks: &[Remark]) {
        let input = Input::Finished(Bytes::new(bitcode));
        let key = self.key(&Request::Program {
            input,
            executable: true,
        });
        if cache::get(&key).is_none() {
            let product = Some(Product {
                bitcode: Vec::new(),
                info: Some(info.clone()),
                remarks: remarks.to_vec(),
            });
            let output = BuildOutput {
                product,
                log: String::new(),
                files: Vec::new(),
            };
            cache::put(&key, &wire::encode(&Reply::Ok(output)));
        }
    }

    /// Generates one kernel's machine code. `digest` is the hash of `bitcode`, and stands for it in
    /// the cache key, because hashing it again for each kernel would be slow. Full code that is in
    /// the cache also answers a request for quick code, unless the user has chosen the tier.
    pub fn kernel(
        &self,
        bitcode: &[u8],
        digest: &Hash,
        name: &str,
        variant: &Variant,
        (target, tier): (&Target, Tier),
    ) -> Result<CompiledKernel, String> {
        let request = |bitcode, tier| Request::Kernel {
            bitcode: Bytes::new(bitcode),
            name,
            variant: variant.clone(),
            target: target.clone(),
            tier,
        };
        let settings: Vec<_> = settings::for_kernel_key().collect();
        let key = |tier| self.key(&(request(digest.as_bytes(), tier), &settings));
        if tier == Tier::Quick
            && settings::TIER.get().is_none()
            && let Some(full) = cached(&key(Tier::Full))
        {
            return Ok(full);
        }
        self.ask(key(tier), request(bitcode, tier), |_| true)
    }

    /// Estimates what one kernel would ask of a GPU. The arguments are as for [`Self::kernel`].
    pub fn width_facts(
        &self,
        bitcode: &[u8],
        digest: &Hash,
        name: &str,
    ) -> Result<WidthFacts, String> {
        let request = |bitcode| Request::WidthFacts {
            bitcode: Bytes::new(bitcode),
            name,
        };
        let key = self.key(&request(digest.as_bytes()));
        self.ask(key, request(bitcode), |_| true)
    }

    /// Returns the main text of each source that `bitcode` was made from.
    pub fn sources(&self, bitcode: &[u8]) -> Result<Vec<Vec<u8>>, String> {
        let bitcode = Bytes::new(bitcode);
        let request = Request::Sources { bitcode };
        self.ask(self.key(&request), request, |_| true)
    }

    /// Returns all the lines and branches of a program. The arguments are as for [`Self::kernel`].
    pub fn coverage_map(&self, bitcode: &[u8], digest: &Hash) -> Result<CoverageMap, String> {
        let request = |bitcode| Request::Coverage {
            bitcode: Bytes::new(bitcode),
        };
        let key = self.key(&(request(digest.as_bytes()), settings::SAVE_PROGRAMS.get()));
        self.ask(key, request(bitcode), |_| true)
    }

    fn key(&self, request: &impl Serialize) -> Hash {
        let message = wire::encode(&(wire::FINGERPRINT, &self.identity, request));
        Hasher::new().update(&message).finalize()
    }

    /// Returns the cached answer if `is_fresh` accepts it, and otherwise the compiler's.
    fn ask<T: DeserializeOwned>(
        &self,
        key: Hash,
        request: Request,
        is_fresh: impl Fn(&T) -> bool,
    ) -> Reply<T> {
        if let Some(answer) = cached(&key).filter(is_fresh) {
            return Ok(answer);
        }
        let subject = match request {
            Request::Program { .. } => "a program".into(),
            Request::Kernel { name, .. } => format!("kernel {name}"),
            Request::WidthFacts { name, .. } => format!("the width facts of {name}"),
            Request::Coverage { .. } => "the map of coverage".into(),
            Request::Sources { .. } => "the list of sources".into(),
        };
        let start = Instant::now();
        let (connection, bytes) = process::exchange(&self.executable, &wire::frame(&request))?;
        let reply =
            wire::decode::<Reply<T>>(&bytes).ok_or("the compiler's answer makes no sense")?;
        log::debug!("compiled {subject} in {:.1?}", start.elapsed());
        if reply.is_ok() {
            connection.keep_idle();
            cache::put(&key, &bytes);
        }
        reply
    }
}

fn cached<T: DeserializeOwned>(key: &Hash) -> Option<T> {
    wire::decode::<Reply<T>>(&cache::get(key)?)?.ok()
}
