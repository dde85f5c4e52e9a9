//! One version of a kernel, ready to run.

use super::Result;
use super::loader::LoadedObject;
use super::segment::Segment;
use super::state::KernelState;
use softgen_abi::kernel::{CompiledKernel, Variant};
use std::io::Write;

pub struct Code {
    /// Without its object and its constants, which follow.
    pub(super) compiled: CompiledKernel,
    pub(super) object: LoadedObject,
    pub(super) constants: Segment,
}

impl Code {
    pub(super) fn load(
        kernel: &KernelState,
        variant: &Variant,
        mut compiled: CompiledKernel,
    ) -> Result<Self> {
        let object = LoadedObject::new(&std::mem::take(&mut compiled.object))?;
        let constants = std::mem::take(&mut compiled.constants);
        let constants = Segment::new(&constants, kernel.pointer_bits, kernel.globals.next_base())?;
        let name = &kernel.info.name;
        log::debug!(
            "loaded `{name}` with {} lanes for {variant:?}",
            compiled.lanes
        );
        tell_profiler(name, &object);
        Ok(Self {
            compiled,
            object,
            constants,
        })
    }
}

/// With `SOFTGEN_PERF_MAP` set, names the code in the file that `perf` looks for.
fn tell_profiler(name: &str, object: &LoadedObject) {
    if std::env::var_os("SOFTGEN_PERF_MAP").is_none() {
        return;
    }
    let (start, size) = object.extent();
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let file = std::fs::File::options()
        .append(true)
        .create(true)
        .open(&path);
    if let Err(error) = file.and_then(|mut file| writeln!(file, "{start:x} {size:x} {name}")) {
        log::warn!("cannot write {path}: {error}");
    }
}
