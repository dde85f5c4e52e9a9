//! Generates the machine code of a variant, in the background or on the first thread that needs it.
//!
//! Enqueuing a kernel only requests its code. So a program that enqueues many new kernels before it
//! waits, as an inference engine does, has them compiled on all cores.

use super::code::Code;
use super::error::{Error, Result};
use super::threads::{PerProcess, fork_count, spawn_thread, thread_count};
use softgen_abi::kernel::Variant;
use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

type Generator = Box<dyn FnOnce() -> Result<Code> + Send>;

/// One variant of a kernel: its code, which may not be ready yet, and its measured speed.
pub struct VariantState {
    pub(super) key: Variant,
    code: LazyLock<Result<Code>, Generator>,
    /// The [`fork_count`] of the process that requested the code.
    fork_count: u64,
    /// The time that one work-item took in the latest launch, or `u64::MAX` before the first.
    pub(super) picoseconds_per_item: AtomicU64,
}

impl VariantState {
    /// Queues `generate` for a background thread, and returns at once.
    pub(super) fn request(key: Variant, generate: Generator) -> Arc<Self> {
        let variant = Arc::new(Self {
            key,
            code: LazyLock::new(generate),
            fork_count: fork_count(),
            picoseconds_per_item: u64::MAX.into(),
        });
        let mut backlog = Backlog::lock();
        backlog.waiting.push_back(variant.clone());
        // If no thread can be started, the launch generates its own code.
        if backlog.threads < thread_count()
            && spawn_thread("softgen-compile", Backlog::work).is_ok()
        {
            backlog.threads += 1;
        }
        variant
    }

    /// Returns the sub-group size, if the kernel uses sub-groups.
    pub fn sub_group_size(&self) -> Option<u32> {
        self.key.sub_group_size
    }

    /// Waits for the code, or generates it if no other thread has started to.
    pub fn code(&self) -> Result<&Code> {
        self.code.as_ref().map_err(Error::clone)
    }

    /// Returns whether the code will never arrive. In the child of a `fork`, that includes code
    /// that was still being generated in the parent.
    pub(super) fn has_failed(&self) -> bool {
        LazyLock::get(&self.code).map_or_else(|| self.fork_count != fork_count(), Result::is_err)
    }
}

/// The variants that wait for a background thread, and the number of those threads.
#[derive(Default)]
struct Backlog {
    threads: usize,
    waiting: VecDeque<Arc<VariantState>>,
}

impl Backlog {
    fn lock() -> MutexGuard<'static, Self> {
        static BACKLOG: PerProcess<Mutex<Backlog>> = PerProcess::new();
        BACKLOG.get().lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Generates code until no variant is waiting.
    fn work() {
        loop {
            let mut backlog = Self::lock();
            let Some(variant) = backlog.waiting.pop_front() else {
                backlog.threads -= 1;
                return;
            };
            drop(backlog);
            LazyLock::force(&variant.code);
        }
    }
}
