//! Keeps the machine code of a program's kernels, and decides which versions of it to make.

use super::code::Code;
use super::range::NdRange;
use super::segment::Segment;
use super::surfaces::LOW_GLOBAL_START;
use super::version::Version;
use super::{Error, Result, check};
use parking_lot::{Mutex, RwLock};
use softgen_abi::frame::MAX_LANES;
use softgen_abi::kernel::{ArgConstant, CompiledKernel, GroupShape, Variant};
use softgen_abi::program::{KernelInfo, ProgramInfo};
use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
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
    versions: RwLock<Vec<Arc<Version>>>,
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

/// Gives the code of the kernel with this name, or the cause of its failure.
pub trait Compile:
    FnOnce(&str, &Variant) -> std::result::Result<CompiledKernel, String> + Send + 'static
{
}

impl<F> Compile for F where
    F: FnOnce(&str, &Variant) -> std::result::Result<CompiledKernel, String> + Send + 'static
{
}

impl KernelState {
    /// The version to run `range` with, which `compile` makes if it is new. The range is regrouped if
    /// the kernel cannot tell.
    pub fn version_for(
        self: &Arc<Self>,
        range: &mut NdRange,
        specialisation: Specialisation,
        compile: impl Compile,
    ) -> Arc<Version> {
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
        if let Some(version) = find(&self.versions.read(), &variant) {
            return version;
        }

        let mut versions = self.versions.write();
        // A compiler that was killed deserves another try.
        versions.retain(|version| !version.has_failed());
        limit_versions(&versions, &mut variant, range);
        find(&versions, &variant).unwrap_or_else(|| {
            let (kernel, wanted) = (self.clone(), variant.clone());
            let version =
                Version::order(variant, Box::new(move || kernel.generate(&wanted, compile)));
            versions.push(version.clone());
            version
        })
    }

    fn generate(&self, variant: &Variant, compile: impl Compile) -> Result<Code> {
        let compiled = compile(&self.info.name, variant).map_err(Error);
        compiled
            .and_then(|compiled| Code::load(self, variant, compiled))
            .map_err(|Error(cause)| {
                let message = format!(
                    "cannot generate code for kernel `{}`: {cause}",
                    self.info.name
                );
                // The application has seen a successful build, and will not look at its log.
                super::warn_user(format_args!("{message}"));
                Error(message)
            })
    }
}

fn find(versions: &[Arc<Version>], variant: &Variant) -> Option<Arc<Version>> {
    let suits = |version: &&Arc<Version>| version.variant == *variant && !version.has_failed();
    versions.iter().find(suits).cloned()
}

/// Makes `variant` more general where too many special cases of it exist already.
fn limit_versions(versions: &[Arc<Version>], variant: &mut Variant, range: &NdRange) {
    let variants = || versions.iter().map(|version| &version.variant);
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

fn forced_lanes() -> Option<u32> {
    static LANES: OnceLock<Option<u32>> = OnceLock::new();
    *LANES.get_or_init(|| {
        let valid = |lanes: &usize| lanes.is_power_of_two() && *lanes <= MAX_LANES;
        let lanes = super::number_from_env("SOFTGEN_LANES", valid, "a power of two up to 64");
        lanes.map(|lanes| lanes as u32)
    })
}
