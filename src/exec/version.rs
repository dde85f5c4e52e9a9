//! Machine code that is generated in the background, or by the first thread that needs it.
//!
//! Enqueuing only orders the code. So a program that enqueues many new kernels before it waits,
//! as an inference engine does, has them compiled on all cores.

use super::code::Code;
use super::threads::{PerProcess, fork_generation, spawn_thread, thread_count};
use super::{Error, Result};
use softgen_abi::kernel::Variant;
use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

type Generator = Box<dyn FnOnce() -> Result<Code> + Send>;

pub struct Version {
    pub(super) variant: Variant,
    code: LazyLock<Result<Code>, Generator>,
    /// Of the process that ordered it.
    generation: u64,
    /// Picoseconds that one work-item took in the latest launch; `u64::MAX` before the first.
    pub(super) pace: AtomicU64,
}

impl Version {
    pub(super) fn order(variant: Variant, generate: Generator) -> Arc<Self> {
        let version = Arc::new(Self {
            variant,
            code: LazyLock::new(generate),
            generation: fork_generation(),
            pace: u64::MAX.into(),
        });
        let mut backlog = Backlog::lock();
        backlog.waiting.push_back(version.clone());
        // Without a thread, the launch generates its own code.
        if backlog.threads < thread_count()
            && spawn_thread("softgen-compile", Backlog::work).is_ok()
        {
            backlog.threads += 1;
        }
        version
    }

    /// Waits for the code.
    pub fn code(&self) -> Result<&Code> {
        self.code.as_ref().map_err(Error::clone)
    }

    /// Code that was on its way when the process forked never arrives in the child.
    pub(super) fn has_failed(&self) -> bool {
        LazyLock::get(&self.code)
            .map_or_else(|| self.generation != fork_generation(), Result::is_err)
    }
}

#[derive(Default)]
struct Backlog {
    threads: usize,
    waiting: VecDeque<Arc<Version>>,
}

impl Backlog {
    fn lock() -> MutexGuard<'static, Self> {
        static BACKLOG: PerProcess<Mutex<Backlog>> = PerProcess::new();
        BACKLOG.get().lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work() {
        loop {
            let mut backlog = Self::lock();
            let Some(version) = backlog.waiting.pop_front() else {
                backlog.threads -= 1;
                return;
            };
            drop(backlog);
            LazyLock::force(&version.code);
        }
    }
}
