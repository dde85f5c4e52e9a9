//! Generates the machine code of a variant, in the background or on the first thread that needs it.
//!
//! Enqueuing a kernel only requests its code. So a program that enqueues many new kernels before it
//! waits, as an inference engine does, has them compiled on all cores.

use super::code::Code;
use super::error::{Error, Result};
use super::loader::LoadedObject;
use super::threads::{PerProcess, fork_count, spawn_thread, thread_count};
use softgen_abi::frame::Entry;
use softgen_abi::kernel::{Tier, Variant};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

type Generator<T> = Box<dyn FnOnce() -> T + Send>;

/// One variant of a kernel: its code, which may not be ready yet, and its measured speed.
pub struct VariantState {
    pub(super) key: Variant,
    code: Arc<Promise<Result<Code>>>,
    /// The full tier, once it has been requested in place of quick code. It holds `None` if it could
    /// not be made.
    replacement: OnceLock<Arc<Promise<Option<LoadedObject>>>>,
    /// The time that one work-item took in the latest launch, or `u64::MAX` before the first.
    pub(super) picoseconds_per_item: AtomicU64,
    /// The time that all threads have spent in quick code.
    pub(super) quick_nanoseconds: AtomicU64,
}

impl VariantState {
    /// Queues `generate` for a background thread, and returns at once.
    pub(super) fn request(key: Variant, generate: Generator<Result<Code>>) -> Arc<Self> {
        Arc::new(Self {
            key,
            code: Promise::request(generate),
            replacement: OnceLock::new(),
            picoseconds_per_item: u64::MAX.into(),
            quick_nanoseconds: 0.into(),
        })
    }

    /// Returns the sub-group size, if the kernel uses sub-groups.
    pub fn sub_group_size(&self) -> Option<u32> {
        self.key.sub_group_size
    }

    /// Waits for the code, or generates it if no other thread has started to.
    pub(super) fn code(&self) -> Result<&Code> {
        self.code.value.as_ref().map_err(Error::clone)
    }

    /// Returns whether a launch of `items` would take so long that it repays a variant of its own.
    pub(super) fn is_slow_with(&self, items: u64) -> bool {
        const SLOW_PICOSECONDS: u64 = 500_000_000;
        let per_item = self.picoseconds_per_item.load(Ordering::Relaxed);
        per_item != u64::MAX
            && per_item.saturating_mul(items) > SLOW_PICOSECONDS
            && self.quick_code().is_none()
    }

    /// Returns the bytes of machine code, if that is ready.
    pub(super) fn code_size(&self) -> Option<usize> {
        Some(self.code.get()?.as_ref().ok()?.object.extent().1)
    }

    /// Returns whether the code is ready, and is fastest on long rows.
    pub(super) fn streams(&self) -> bool {
        matches!(self.code.get(), Some(Ok(code)) if code.compiled.streams)
    }

    /// Returns the code if it is quick, and may yet be replaced.
    pub(super) fn quick_code(&self) -> Option<&Code> {
        let code = self.code.get()?.as_ref().ok()?;
        let is_settled = || self.replacement.get().is_some_and(|it| it.get().is_some());
        (code.compiled.tier == Tier::Quick && !is_settled()).then_some(code)
    }

    /// Queues `generate` for a background thread, unless a replacement has been requested before.
    pub(super) fn request_replacement(
        &self,
        generate: impl FnOnce() -> Option<LoadedObject> + Send + 'static,
    ) {
        self.replacement
            .get_or_init(|| Promise::request(Box::new(generate)));
    }

    /// Waits for the replacement that has been requested.
    pub(super) fn await_replacement(&self) {
        if let Some(replacement) = self.replacement.get() {
            replacement.fulfil();
        }
    }

    /// Returns the entry point of the replacement, if that is ready.
    pub(super) fn replacement_entry(&self) -> Option<Entry> {
        Some(self.replacement.get()?.get()?.as_ref()?.entry())
    }

    /// Returns whether the code, or a replacement that was requested, will never arrive.
    pub(super) fn has_failed(&self) -> bool {
        self.code.get().is_some_and(Result::is_err)
            || self.code.is_lost()
            || self.replacement.get().is_some_and(|it| it.is_lost())
    }
}

/// A value that a background thread makes, unless another thread needs it first.
struct Promise<T> {
    value: LazyLock<T, Generator<T>>,
    /// The [`fork_count`] of the process that requested the value.
    fork_count: u64,
}

impl<T: Send + Sync + 'static> Promise<T> {
    fn request(generate: Generator<T>) -> Arc<Self> {
        let promise = Arc::new(Self {
            value: LazyLock::new(generate),
            fork_count: fork_count(),
        });
        let mut backlog = Backlog::lock();
        backlog.waiting.push_back(promise.clone());
        // If no thread can be started, the launch generates its own code.
        if backlog.threads < thread_count()
            && spawn_thread("softgen-compile", Backlog::work).is_ok()
        {
            backlog.threads += 1;
        }
        promise
    }

    fn get(&self) -> Option<&T> {
        LazyLock::get(&self.value)
    }

    /// Returns whether this is the child of a `fork`, whose parent was still making the value.
    fn is_lost(&self) -> bool {
        self.get().is_none() && self.fork_count != fork_count()
    }
}

/// A [`Promise`] of any type.
trait Pending: Send + Sync {
    fn fulfil(&self);
}

impl<T: Send + Sync> Pending for Promise<T> {
    fn fulfil(&self) {
        LazyLock::force(&self.value);
    }
}

/// The code that waits for a background thread, and the number of those threads.
#[derive(Default)]
struct Backlog {
    threads: usize,
    waiting: VecDeque<Arc<dyn Pending>>,
}

impl Backlog {
    fn lock() -> MutexGuard<'static, Self> {
        static BACKLOG: PerProcess<Mutex<Backlog>> = PerProcess::new();
        BACKLOG.get().lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Generates code until none is waiting.
    fn work() {
        loop {
            let mut backlog = Self::lock();
            let Some(promise) = backlog.waiting.pop_front() else {
                backlog.threads -= 1;
                return;
            };
            drop(backlog);
            promise.fulfil();
        }
    }
}
