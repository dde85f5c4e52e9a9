//! Everything that the threads of one launch share: the code, the range and the arguments.

use super::code::Code;
use super::enqueuer::Enqueuer;
use super::error::Result;
use super::range::NdRange;
use super::shared::SharedMemory;
use super::state::{Compile, KernelState};
use super::tiers::QuickJob;
use super::variant::VariantState;
use softgen_abi::frame::{
    Entry, Extent, FIRST_ARG_SURFACE, ImageLayout, LARGE_SURFACE, PRIVATE_SURFACE,
};
use softgen_abi::kernel::CompiledKernel;
use softgen_abi::program::ArgInfo;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

/// One thread finishes this much work sooner than it could wake another thread and wait for it.
pub(super) const SHORT: Duration = Duration::from_micros(20);

/// The memory that the surface of an argument covers.
#[derive(Clone, Copy, Debug)]
pub enum Binding {
    /// The argument is passed by value, and its surface covers its own bytes.
    Value,
    /// The argument is a buffer, an image, a pipe or a shared allocation. A null pointer has size 0.
    Memory {
        host: *mut u8,
        size: u64,
        image: ImageLayout,
    },
    /// The argument points to local memory, of which each thread gets its own.
    Local { size: u64 },
}

impl Binding {
    /// Returns whether only a variant with `large_surfaces` may be given this binding.
    pub fn is_large(&self) -> bool {
        matches!(*self, Self::Memory { size, .. } if size >= LARGE_SURFACE)
    }
}

/// One launch of a kernel. It is plain data, which [`run`](super::run) executes.
pub struct Job {
    pub kernel: Arc<KernelState>,
    pub variant: Arc<VariantState>,
    /// Makes the full code, if the variant proves to need it.
    pub compiler: Arc<dyn Compile>,
    pub range: NdRange,
    /// The bytes that `Frame::args` points to.
    pub args: Vec<u8>,
    /// Each argument has one binding.
    pub bindings: Vec<Binding>,
    /// The allocations that pointers stored in memory may lead to.
    pub shared: Option<Arc<dyn SharedMemory>>,
    /// This is set if the kernel may enqueue others.
    pub enqueuer: Option<Arc<dyn Enqueuer>>,
    pub flush_denormals: bool,
    /// The most bytes that `printf` may produce.
    pub printf_limit: usize,
}

// SAFETY: only unsafe functions use the pointers in `bindings`, and their callers vouch for them.
unsafe impl Send for Job {}
// SAFETY: the same holds through a shared reference.
unsafe impl Sync for Job {}

impl Job {
    /// Returns whether this job will take less than [`SHORT`], judging by the variant's previous one.
    pub fn is_short(&self) -> bool {
        self.forecast_nanoseconds() < SHORT.as_nanos() as u64
    }

    /// Returns the time that one thread would take for this job, judging by the variant's latest one.
    pub(super) fn forecast_nanoseconds(&self) -> u64 {
        let per_item = self.variant.picoseconds_per_item.load(Ordering::Relaxed);
        per_item.saturating_mul(self.range.items()) / 1000
    }

    /// Has full code made in the background, if the variant has run its quick code for long enough.
    pub fn request_better_code(&self) {
        QuickJob::of(self).map(QuickJob::request_if_hot);
    }

    /// Waits for the code that the job is to start with.
    pub fn await_code(&self) -> Result<()> {
        self.variant.code()?;
        if let Some(quick) = QuickJob::of(self) {
            quick.before_start();
        }
        Ok(())
    }

    /// Returns the entry point of the best code that a running job has.
    pub(super) fn entry(&self) -> Entry {
        (self.variant.replacement_entry()).unwrap_or_else(|| self.code().object.entry())
    }

    /// Returns the code of a running job. A job whose code could not be generated never runs.
    pub(super) fn code(&self) -> &Code {
        self.variant
            .code()
            .expect("a job without code does not run")
    }

    /// Returns the compiler's description of the code of a running job.
    pub fn compiled(&self) -> &CompiledKernel {
        &self.code().compiled
    }

    /// Returns whether the code may access `extent` by itself. A large allocation that was made after
    /// the variant was chosen is left to the driver.
    pub(super) fn suits(&self, extent: &Extent) -> bool {
        extent.size < LARGE_SURFACE || self.variant.key.large_surfaces
    }

    /// Returns the numbers of the surfaces that pointers inside by-value arguments lead to.
    pub fn pointee_surfaces(&self) -> Range<u32> {
        let compiled = self.compiled();
        let first = FIRST_ARG_SURFACE + (self.bindings.len() + compiled.variables.len()) as u32;
        first..first + compiled.pointees.len() as u32
    }

    /// For a pointee, returns the argument that holds the pointer, and the pointer's offset in it.
    fn pointer_to(&self, surface: u32) -> Option<(&ArgInfo, u32)> {
        let index = surface.checked_sub(self.pointee_surfaces().start)?;
        let offset = *self.compiled().pointees.get(index as usize)?;
        let mut args = self.kernel.info.args.iter();
        let arg = args.find(|arg| (arg.offset..arg.offset + arg.size).contains(&offset))?;
        Some((arg, offset - arg.offset))
    }

    /// Returns the name of the argument or variable that a surface belongs to.
    pub fn surface_name(&self, surface: u32) -> Option<&str> {
        let index = surface.checked_sub(FIRST_ARG_SURFACE)? as usize;
        let args = &self.kernel.info.args;
        let holder = || self.pointer_to(surface).map(|(arg, _)| arg);
        if let Some(arg) = args.get(index).or_else(holder) {
            return Some(&arg.name);
        }
        // Clang names a function's variable `function.variable`.
        let name = &self.compiled().variables.get(index - args.len())?.name;
        Some(name.split_once('.').map_or(name, |(_, own)| own))
    }

    /// Returns the words for a surface in a message, such as ``argument `x` ``.
    pub fn describe_surface(&self, surface: u32) -> String {
        if let Some((ArgInfo { name, .. }, offset)) = self.pointer_to(surface) {
            return format!(
                "the allocation behind the pointer at offset {offset} in argument `{name}`"
            );
        }
        let first_variable = FIRST_ARG_SURFACE as usize + self.kernel.info.args.len();
        match self.surface_name(surface) {
            Some(name) if (surface as usize) < first_variable => format!("argument `{name}`"),
            Some(name) => format!("variable `{name}`"),
            None if surface == PRIVATE_SURFACE => "private memory".into(),
            None => "the program's variables".into(),
        }
    }
}
