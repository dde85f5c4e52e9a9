//! Keeps the machine code of a program's kernels, and decides which versions of it to make.

use super::loader::LoadedObject;
use super::range::NdRange;
use super::segment::Segment;
use super::surfaces::LOW_GLOBAL_START;
use super::{Error, Result, check};
use parking_lot::{Mutex, RwLock};
use softgen_abi::frame::MAX_LANES;
use softgen_abi::kernel::{ArgConstant, CompiledKernel, GroupShape, Variant};
use softgen_abi::program::{KernelInfo, ProgramInfo};
use std::collections::HashSet;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

/// Local sizes that get code of their own. Tuners try hundreds.
const MAX_FIXED_SHAPES: usize = 4;
/// Combinations of image formats and samplers that get code of their own.
const MAX_CONSTANT_SETS: usize = 16;

/// What a program that is built for one device accumulates by running.
#[derive(Default)]
pub struct ProgramState(Mutex<Vec<Arc<KernelState>>>);

impl ProgramState {
    /// The state that all objects of a kernel share. `index` counts the kernels, then the blocks.
    pub fn kernel(&self, info: &ProgramInfo, index: usize) -> Result<Arc<KernelState>> {
        let mut kernels = self.0.lock();
        if kernels.is_empty() {
            let pointer_bits = info.pointer_bits;
            let globals = Arc::new(Segment::new(&info.globals, pointer_bits, LOW_GLOBAL_START)?);
            kernels.extend(info.kernels.iter().chain(&info.blocks).map(|info| {
                Arc::new(KernelState {
                    info: info.clone(),
                    pointer_bits,
                    globals: globals.clone(),
                    versions: RwLock::default(),
                    compiling: Mutex::default(),
                    warned: false.into(),
                })
            }));
        }
        Ok(kernels[index].clone())
    }
}

pub struct KernelState {
    pub info: KernelInfo,
    pub pointer_bits: u32,
    pub(super) globals: Arc<Segment>,
    versions: RwLock<Vec<Arc<Code>>>,
    /// Keeps two threads from making the same version.
    compiling: Mutex<()>,
    /// An access outside a surface has been reported.
    pub(super) warned: AtomicBool,
}

/// The facts of a [`Variant`] that come from the device and the arguments.
pub struct Specialisation {
    pub sub_group_size: Option<u32>,
    pub independent_sub_groups: bool,
    pub interior_pointers: bool,
    pub constants: Vec<(u32, ArgConstant)>,
}

/// One version of a kernel, ready to run.
pub struct Code {
    pub(super) variant: Variant,
    /// Without its object and its constants, which follow.
    pub(super) compiled: CompiledKernel,
    pub(super) object: LoadedObject,
    pub(super) constants: Segment,
    /// Picoseconds that one work-item took in the latest launch; `u64::MAX` before the first.
    pub(super) pace: AtomicU64,
}

impl KernelState {
    /// The code to run `range` with, which `compile` makes if it is new. The range is regrouped if
    /// the kernel cannot tell.
    pub fn code_for(
        &self,
        range: &mut NdRange,
        specialisation: Specialisation,
        compile: impl FnOnce(&Variant) -> std::result::Result<CompiledKernel, String>,
    ) -> Result<Arc<Code>> {
        let group = match self.info.observes_groups {
            true => range.fixed_shape().unwrap_or_else(|| range.any_shape()),
            false => range.retile(),
        };
        let mut variant = Variant {
            group,
            sub_group_size: specialisation.sub_group_size,
            lanes: forced_lanes().filter(|_| specialisation.sub_group_size.is_none()),
            small_ids: range.has_small_ids(),
            interior_pointers: specialisation.interior_pointers,
            independent_sub_groups: specialisation.independent_sub_groups,
            constants: specialisation.constants,
            checked: check::enabled(),
            interruptible: check::hang_limit().is_some(),
        };
        if let Some(code) = self.find(&variant) {
            return Ok(code);
        }

        let _only_one = self.compiling.lock();
        self.limit_versions(&mut variant, range);
        if let Some(code) = self.find(&variant) {
            return Ok(code);
        }
        let code = compile(&variant)
            .map_err(Error)
            .and_then(|compiled| self.load(variant, compiled));
        let code = Arc::new(code.map_err(|Error(cause)| {
            let message = format!(
                "cannot generate code for kernel `{}`: {cause}",
                self.info.name
            );
            // The application has seen a successful build, and will not look at its log.
            super::warn_user(format_args!("{message}"));
            Error(message)
        })?);
        self.versions.write().push(code.clone());
        Ok(code)
    }

    fn find(&self, variant: &Variant) -> Option<Arc<Code>> {
        let versions = self.versions.read();
        versions
            .iter()
            .find(|code| code.variant == *variant)
            .cloned()
    }

    /// Makes `variant` more general where too many special cases of it exist already.
    fn limit_versions(&self, variant: &mut Variant, range: &NdRange) {
        let versions = self.versions.read();
        let variants = || versions.iter().map(|code| &code.variant);
        let is_fixed = |shape: &GroupShape| matches!(shape, GroupShape::Fixed(_));
        let shapes: HashSet<_> = variants()
            .map(|other| other.group)
            .filter(is_fixed)
            .collect();
        if is_fixed(&variant.group)
            && shapes.len() >= MAX_FIXED_SHAPES
            && !shapes.contains(&variant.group)
        {
            variant.group = range.any_shape();
        }
        let sets: HashSet<_> = variants().map(|other| &other.constants).collect();
        if sets.len() >= MAX_CONSTANT_SETS && !sets.contains(&variant.constants) {
            variant.constants.clear();
        }
    }

    fn load(&self, variant: Variant, mut compiled: CompiledKernel) -> Result<Code> {
        let object = LoadedObject::new(&std::mem::take(&mut compiled.object))?;
        let constants = std::mem::take(&mut compiled.constants);
        let constants = Segment::new(&constants, self.pointer_bits, self.globals.next_base())?;
        log::debug!(
            "loaded `{}` with {} lanes for {variant:?}",
            self.info.name,
            compiled.lanes
        );
        tell_profiler(&self.info.name, &object);
        Ok(Code {
            variant,
            compiled,
            object,
            constants,
            pace: u64::MAX.into(),
        })
    }
}

fn forced_lanes() -> Option<u32> {
    static LANES: OnceLock<Option<u32>> = OnceLock::new();
    *LANES.get_or_init(|| {
        let valid = |lanes: &usize| lanes.is_power_of_two() && *lanes <= MAX_LANES;
        let lanes = super::number_from_env("SOFTGEN_LANES", valid, "a power of two up to 64");
        lanes.map(|lanes| lanes as u32)
    })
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
