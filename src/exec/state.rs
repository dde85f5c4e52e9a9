//! Holds the machine code of a program's kernels, and decides which variants of it to make.

use super::addresses::LOW_GLOBAL_START;
use super::code::Code;
use super::error::{Error, Result};
use super::loader::LoadedObject;
use super::range::NdRange;
use super::segment::Segment;
use super::variant::VariantState;
use crate::logging::records;
use parking_lot::{Mutex, RwLock};
use softgen_abi::kernel::{ArgConstant, CompiledKernel, GroupShape, Tier, Variant};
use softgen_abi::program::{KernelInfo, ProgramInfo};
use softgen_abi::record::Record;
use softgen_abi::settings::{self, Freedom};
use softgen_abi::stderr::warn_user;
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// This many local sizes get code of their own. Tuning programs try hundreds.
const MAX_FIXED_SHAPES: usize = 4;
/// A kernel with more bytes of code takes most of a second to compile, so only its first size does.
const LARGE_CODE: usize = 128 << 10;
/// This many combinations of image formats and samplers get code of their own.
const MAX_CONSTANT_SETS: usize = 16;

/// The variables and the machine code of a program that is built for one device.
#[derive(Default)]
pub struct ProgramState(Mutex<Vec<Arc<KernelState>>>);

impl ProgramState {
    /// Returns the state of one kernel. `index` counts the kernels, and then the enqueued blocks.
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
                    variants: RwLock::default(),
                    warned: false.into(),
                })
            }));
        }
        Ok(kernels[index].clone())
    }
}

/// The state that all kernel objects for one function share.
pub struct KernelState {
    pub info: KernelInfo,
    pub pointer_bits: u32,
    /// The program-scope variables, which all kernels of the program share.
    pub(super) globals: Arc<Segment>,
    variants: RwLock<Vec<Arc<VariantState>>>,
    /// The user has been told of an access outside a surface.
    warned: AtomicBool,
}

/// The facts of a [`Variant`] that come from the context, the device and the arguments.
pub struct Specialisation {
    pub sub_group_size: Option<u32>,
    pub max_sub_group_size: Option<u32>,
    pub lanes: Option<u32>,
    pub independent_sub_groups: bool,
    pub interior_pointers: bool,
    pub large_surfaces: bool,
    pub constants: Vec<(u32, ArgConstant)>,
    pub checked: bool,
    pub interruptible: bool,
}

/// A program that can have the machine code of its kernels made.
pub trait Compile: Send + Sync {
    /// Returns the code of the kernel `name`, or the cause of its failure.
    fn compile(
        &self,
        name: &str,
        variant: &Variant,
        tier: Tier,
    ) -> std::result::Result<CompiledKernel, String>;
}

impl KernelState {
    /// Returns the variant to run `range` with, and has `compiler` generate it if it is new, in the
    /// tier that `first_tier` gives. If the kernel cannot observe its work-groups, this also changes
    /// the local size of `range`.
    pub fn variant_for(
        self: &Arc<Self>,
        range: &mut NdRange,
        specialisation: Specialisation,
        compiler: &Arc<dyn Compile>,
        first_tier: impl FnOnce(&NdRange) -> Tier,
    ) -> Arc<VariantState> {
        // A debugger shows the program's own groups, and one work-item at a time where it can.
        let debugs = *settings::DEBUG.get();
        let keeps_groups = self.info.observes_groups || debugs;
        let group = match keeps_groups {
            true => range.fixed_shape().unwrap_or_else(|| range.any_shape()),
            false => range.regroup(),
        };
        let mut key = Variant {
            group,
            sub_group_size: specialisation.sub_group_size,
            max_sub_group_size: specialisation.max_sub_group_size,
            lanes: settings::LANES
                .get()
                .or(specialisation.lanes)
                .or(debugs.then_some(1))
                .filter(|_| specialisation.sub_group_size.is_none()),
            small_ids: range.has_small_ids(),
            has_offset: range.offset != [0; 3],
            interior_pointers: specialisation.interior_pointers,
            large_surfaces: specialisation.large_surfaces,
            // Only a kernel that can tell its sub-groups apart may wait for one. Any other then has the same
            // code on more devices.
            independent_sub_groups: specialisation.independent_sub_groups
                && self.info.observes_groups,
            constants: specialisation.constants,
            checked: specialisation.checked,
            finds_nan: specialisation.checked && *settings::FIND_NAN.get(),
            interruptible: specialisation.interruptible,
        };
        // What is known of a variant by now is chance, on which no finding and no seed may depend.
        let is_plain_run = !key.checked && Freedom::Order.choices().is_none();
        let may_regroup = is_plain_run && !keeps_groups;
        if let Some(variant) = find(&self.variants.read(), &key) {
            match may_regroup.then(|| regroup_for(&variant, range)).flatten() {
                Some(group) => key.group = group,
                None => return variant,
            }
        }

        let mut variants = self.variants.write();
        // A failure is not remembered, because the compiler may only have been killed.
        variants.retain(|variant| !variant.has_failed());
        generalise(&mut key, &variants, range, is_plain_run);
        find(&variants, &key).unwrap_or_else(|| {
            let (kernel, wanted, compiler) = (self.clone(), key.clone(), compiler.clone());
            let tier = first_tier(range);
            let generate = Box::new(move || kernel.generate(&wanted, tier, &*compiler));
            let variant = VariantState::request(key, generate);
            variants.push(variant.clone());
            variant
        })
    }

    /// Returns true the first time that it is called. Whoever gets that answer tells the user of an
    /// out-of-bounds access, so that each kernel warns only once.
    #[inline]
    pub fn claim_bounds_warning(&self) -> bool {
        // Loading first keeps the threads from fighting over the cache line.
        !self.warned.load(Ordering::Relaxed) && !self.warned.swap(true, Ordering::Relaxed)
    }

    /// Compiles and loads one variant, and tells the user if that fails.
    fn generate(&self, key: &Variant, tier: Tier, compiler: &dyn Compile) -> Result<Code> {
        self.load(key, tier, compiler).map_err(|Error(cause)| {
            let name = &self.info.name;
            let message = format!("cannot generate code for kernel `{name}`: {cause}");
            // The application has seen a successful build, and will not look at its log.
            warn_user(format_args!("{message}"));
            records::emit(|| Record::CodeGenerationFailed {
                kernel: name.clone(),
                message: cause,
            });
            Error(message)
        })
    }

    /// Returns the full code for a variant that has quick code. If there is none, the quick code
    /// goes on serving.
    pub(super) fn generate_replacement(
        &self,
        quick: &VariantState,
        compiler: &dyn Compile,
    ) -> Option<LoadedObject> {
        let full = self.load(&quick.key, Tier::Full, compiler);
        let object = full.and_then(|full| full.into_replacement_for(quick.code()?));
        let name = &self.info.name;
        let warn =
            |Error(cause): &Error| log::warn!("kernel `{name}` keeps its quick code: {cause}");
        object.inspect_err(warn).ok()
    }

    fn load(&self, key: &Variant, tier: Tier, compiler: &dyn Compile) -> Result<Code> {
        let name = &self.info.name;
        let start = Instant::now();
        let compiled = compiler.compile(name, key, tier).map_err(Error)?;
        let compile_time = start.elapsed();
        let hash = records::are_wanted().then(|| blake3::hash(&compiled.object));
        let code = Code::load(
            name,
            key,
            compiled,
            self.pointer_bits,
            self.globals.next_base(),
        )?;
        records::emit(|| Record::KernelLoaded {
            kernel: name.clone(),
            lanes: code.compiled.lanes,
            sub_group_size: key.sub_group_size,
            tier: code.compiled.tier,
            compile_seconds: compile_time.as_secs_f64(),
            code_hash: hash.map(|hash| hash.to_string()).unwrap_or_default(),
        });
        Ok(code)
    }
}

fn find(variants: &[Arc<VariantState>], key: &Variant) -> Option<Arc<VariantState>> {
    let suits = |variant: &&Arc<VariantState>| variant.key == *key && !variant.has_failed();
    variants.iter().find(suits).cloned()
}

/// Regroups `range` by what is known of `variant` by now. Returns the shape of the new groups, if they
/// are worth another variant.
fn regroup_for(variant: &VariantState, range: &mut NdRange) -> Option<GroupShape> {
    if variant.is_slow_with(range.items())
        && let Some(thin) = range.spread_thinly()
    {
        *range = thin;
        return thin.fixed_shape();
    }
    if range.dims > 1 && variant.streams() {
        range.regroup_in_long_rows();
    }
    None
}

/// Drops from `key` each specialisation of which too many exist already.
fn generalise(
    key: &mut Variant,
    existing: &[Arc<VariantState>],
    range: &NdRange,
    goes_by_size: bool,
) {
    let keys = || existing.iter().map(|variant| &variant.key);
    let is_fixed = |shape: &GroupShape| matches!(shape, GroupShape::Fixed(_));
    let shapes: HashSet<_> = keys().map(|other| other.group).filter(is_fixed).collect();
    let is_large = || {
        existing
            .iter()
            .any(|variant| variant.code_size() > Some(LARGE_CODE))
    };
    let has_enough = shapes.len() >= MAX_FIXED_SHAPES || goes_by_size && is_large();
    if is_fixed(&key.group) && has_enough && !shapes.contains(&key.group) {
        key.group = range.any_shape();
    }
    let sets: HashSet<_> = keys().map(|other| &other.constants).collect();
    if sets.len() >= MAX_CONSTANT_SETS && !sets.contains(&key.constants) {
        key.constants.clear();
    }
}
