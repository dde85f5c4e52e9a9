//! Loads the machine code of one variant of a kernel.

use super::coverage::Coverage;
use super::error::{Error, Result};
use super::loader::LoadedObject;
use super::segment::Segment;
use softgen_abi::kernel::{CompiledKernel, Variant};
use softgen_abi::{delivery, settings};

/// A variant that is ready to run.
pub struct Code {
    /// The compiler's answer. Its object, constants and coverage have been moved to the fields below.
    pub(super) compiled: CompiledKernel,
    pub(super) object: LoadedObject,
    pub(super) constants: Segment,
    pub(super) coverage: Option<Coverage>,
}

impl Code {
    /// `pointer_bits` and `low_base` decide the address of the constants, as in [`Segment::new`].
    pub(super) fn load(
        name: &str,
        variant: &Variant,
        mut compiled: CompiledKernel,
        pointer_bits: u32,
        low_base: u64,
    ) -> Result<Self> {
        // Under a debugger the name belongs to the place where each work-item starts.
        let symbol = Some(name).filter(|_| !settings::DEBUG.get());
        let object = LoadedObject::new(&std::mem::take(&mut compiled.object), symbol)?;
        let constants = std::mem::take(&mut compiled.constants);
        let constants = Segment::new(&constants, pointer_bits, low_base)?;
        log::debug!(
            "loaded `{name}` with {} lanes in the tier {:?} for {variant:?}",
            compiled.lanes,
            compiled.tier
        );
        write_perf_map(name, &object);
        Ok(Self {
            coverage: compiled.coverage.take().map(Coverage::new),
            compiled,
            object,
            constants,
        })
    }

    /// Returns the machine code, which will run with the memory that was laid out for `other`.
    pub(super) fn into_replacement_for(mut self, other: &Self) -> Result<LoadedObject> {
        self.compiled.tier = other.compiled.tier;
        match self.compiled == other.compiled {
            true => Ok(self.object),
            false => Err(Error("the two tiers differ in what they need".into())),
        }
    }
}

/// With `SOFTGEN_PERF_MAP` set, names the code in the file that `perf` looks for.
fn write_perf_map(name: &str, object: &LoadedObject) {
    if !settings::PERF_MAP.get() {
        return;
    }
    let (start, size) = object.extent();
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let line = format!("{start:x} {size:x} {name}\n");
    if let Err(error) = delivery::append(path.as_ref(), line.as_bytes()) {
        log::warn!("cannot write {path}: {error}");
    }
}
