//! One launch of a kernel, and the choice of how many threads run it.

use super::check::{self, HangCheck, Rules};
use super::children::Enqueuer;
use super::code::Code;
use super::memory::SharedMemory;
use super::printf::Output;
use super::range::NdRange;
use super::state::KernelState;
use super::version::Version;
use super::worker::Worker;
use super::{Result, pool};
use softgen_abi::frame::{FIRST_ARG_SURFACE, ImageLayout};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// Work that one thread finishes sooner than it could wake another and wait for it.
const QUICK: Duration = Duration::from_micros(20);
/// A launch that is expected to be quick runs this fraction of its groups to find out.
const TRIAL_DIVISOR: u64 = 16;

/// What the surface of an argument covers.
#[derive(Clone, Copy, Debug)]
pub enum Binding {
    /// The argument's own bytes.
    Value,
    /// A buffer, image, pipe or shared allocation. A null pointer has size 0.
    Memory {
        host: *mut u8,
        size: u64,
        image: ImageLayout,
    },
    Local {
        size: u64,
    },
}

pub struct Job {
    pub kernel: Arc<KernelState>,
    pub version: Arc<Version>,
    pub range: NdRange,
    /// The block that `Frame::args` points to.
    pub args: Vec<u8>,
    /// One for each argument.
    pub bindings: Vec<Binding>,
    /// The allocations that pointers stored in memory may lead to.
    pub shared: Option<Arc<dyn SharedMemory>>,
    pub enqueuer: Option<Arc<dyn Enqueuer>>,
    /// Set in checking mode.
    pub rules: Option<Box<Rules>>,
    pub flush_denormals: bool,
    /// The most bytes that `printf` may produce.
    pub printf_limit: usize,
}

// SAFETY: the pointers in `bindings` are used only by `run`, whose caller vouches for them.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

impl Job {
    /// Whether the code's latest launch suggests that this one is not worth another thread.
    pub fn is_quick(&self) -> bool {
        let picoseconds = self
            .version
            .pace
            .load(Ordering::Relaxed)
            .saturating_mul(self.range.items());
        picoseconds < QUICK.as_nanos() as u64 * 1000
    }

    /// Runs every work-group, on this thread and on workers.
    ///
    /// # Safety
    ///
    /// The memory in `bindings` must be valid for reads and writes until this returns, and `version`
    /// must be what `kernel` gave for this range and these arguments.
    pub unsafe fn run(&self, hang_check: &mut HangCheck) -> Result<()> {
        self.version.code()?;
        let output = Output::new(self.printf_limit);
        let result = hang_check.watch(|watchdog| {
            // SAFETY: the caller's promise.
            self.distribute(&|| unsafe { Worker::new(self, &output, watchdog) })
        });
        output.flush();
        result
    }

    fn distribute<'a>(&self, new_worker: &(dyn Fn() -> Result<Worker<'a>> + Sync)) -> Result<()> {
        let count: u64 = self.range.groups().iter().product();
        let mut worker = new_worker()?;
        if self.rules.is_some() && self.range.items() < check::MIN_SHARED_ITEMS {
            worker.run(0..count);
            return Ok(());
        }

        let start = Instant::now();
        let mut done = 0;
        if count == 1 || self.is_quick() {
            // The same code can take far longer with other arguments.
            done = count.div_ceil(TRIAL_DIVISOR);
            worker.run(0..done);
            if done < count
                && start.elapsed().as_nanos() * u128::from(count / done) < QUICK.as_nanos() * 2
            {
                worker.run(done..count);
                done = count;
            }
        }
        let mut busy = start.elapsed();
        if done < count {
            let rest = done..count;
            let own = |chunks: pool::Chunks| {
                let start = Instant::now();
                for groups in chunks {
                    done += groups.end - groups.start;
                    worker.run(groups);
                }
                busy += start.elapsed();
            };
            // A worker that lacks the memory leaves its share to the others.
            pool::share(rest, own, &|chunks| {
                if let Ok(mut worker) = new_worker() {
                    chunks.for_each(|groups| worker.run(groups));
                }
            });
        }
        if done > 0 {
            // In integers: this may be the host's thread, whose floating-point exceptions may trap.
            let items = u128::from(self.range.items()) * u128::from(done) / u128::from(count);
            let pace = busy.as_nanos() * 1000 / items;
            self.version.pace.store(pace as u64 | 1, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Only for a job that is running.
    pub(super) fn code(&self) -> &Code {
        self.version
            .code()
            .expect("a job without code does not run")
    }

    /// Whether a surface is an `argument` or a `variable`, and its name.
    pub(super) fn surface_name(&self, surface: u32) -> Option<(&'static str, &str)> {
        let index = surface.checked_sub(FIRST_ARG_SURFACE)? as usize;
        let args = &self.kernel.info.args;
        if let Some(arg) = args.get(index) {
            return Some(("argument", &arg.name));
        }
        // Clang puts a function's name before those of its variables.
        let name = &self.code().compiled.variables.get(index - args.len())?.name;
        Some((
            "variable",
            name.split_once('.').map_or(name, |(_, own)| own),
        ))
    }

    pub(super) fn describe_surface(&self, surface: u32) -> String {
        self.surface_name(surface)
            .map_or("memory".into(), |(what, name)| format!("{what} `{name}`"))
    }
}
