//! Starts threads that do not disturb the host program, and keeps state that survives a `fork`.

use crate::guest::sanitizer::InDriver;
use softgen_abi::{frame, rlimit, settings};
use std::io;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{Once, OnceLock};
use std::thread::JoinHandle;

/// The application's callbacks run on our threads, so these get as much stack as the C library's.
const STACK_SIZE: usize = 8 << 20;
/// The address space that a worker takes: its own stack, the stack for kernels, and the heap that
/// glibc reserves for each thread.
const WORKER_ADDRESS_SPACE: u64 = (STACK_SIZE + frame::STACK_SIZE + (64 << 20)) as u64;
/// Under a limit on memory, the workers take at most one part in this many of what is left.
const WORKERS_SHARE: u64 = 4;
/// These stay unblocked, since a blocked fault ends the process without calling the host's handler.
const FAULT_SIGNALS: [libc::c_int; 6] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGTRAP,
    libc::SIGSYS,
];

/// Starts a thread that blocks all signals but its own faults, so that it gets none meant for the host.
pub fn spawn_thread<T: Send + 'static>(
    name: &str,
    body: impl FnOnce() -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    // A new thread inherits the mask of the thread that starts it.
    let mut all = MaybeUninit::uninit();
    let mut previous = MaybeUninit::uninit();
    // SAFETY: `sigfillset` initialises `all`, and `pthread_sigmask` initialises `previous`.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        for fault in FAULT_SIGNALS {
            libc::sigdelset(all.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), previous.as_mut_ptr());
    }
    let thread = std::thread::Builder::new()
        .name(name.into())
        .stack_size(STACK_SIZE)
        .spawn(|| {
            let _in_driver = InDriver::enter();
            body()
        });
    // SAFETY: `previous` was initialised above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), std::ptr::null_mut()) };
    thread
}

/// Returns how many `fork`s lie between this process and the one that first called this function.
/// The threads that were started under a lower count do not exist in this process.
pub fn fork_count() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    static REGISTER: Once = Once::new();
    extern "C" fn in_child() {
        COUNT.fetch_add(1, Ordering::Relaxed);
    }
    // SAFETY: the handler is async-signal-safe, and the driver is never unloaded.
    REGISTER.call_once(|| unsafe {
        libc::pthread_atfork(None, None, Some(in_child));
    });
    COUNT.load(Ordering::Relaxed)
}

/// A static of which each process has its own copy. The child of a `fork` abandons its parent's
/// copy, which may be locked by threads that the child lacks.
pub struct PerProcess<T>(AtomicPtr<(u64, T)>);

impl<T: Default + Sync> PerProcess<T> {
    #[allow(clippy::new_without_default, reason = "it is only for statics")]
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    pub fn get(&'static self) -> &'static T {
        let forks = fork_count();
        loop {
            let current = self.0.load(Ordering::Acquire);
            // SAFETY: the pointer is null, or comes from the `Box::leak` below.
            if let Some((_, value)) = unsafe { current.as_ref() }.filter(|own| own.0 == forks) {
                return value;
            }
            let fresh = Box::leak(Box::new((forks, T::default())));
            // Whoever loses this race uses the winner's value.
            let _ = self
                .0
                .compare_exchange(current, fresh, Ordering::Release, Ordering::Relaxed);
        }
    }
}

/// Returns how many threads work on one launch, including the calling thread.
pub fn thread_count() -> usize {
    static COUNT: OnceLock<usize> = OnceLock::new();
    *COUNT.get_or_init(|| {
        let wanted = settings::THREADS
            .get()
            // With more, a debugger would jump between work-groups.
            .or(settings::DEBUG.get().then_some(1))
            // This honours the affinity mask and the cgroup's quota.
            .or_else(|| std::thread::available_parallelism().ok().map(usize::from))
            .unwrap_or(1);
        // The calling thread is there anyway.
        let affordable = address_space_left().map_or(u64::MAX, |left| {
            1 + left / WORKERS_SHARE / WORKER_ADDRESS_SPACE
        });
        if affordable < wanted as u64 {
            log::warn!("the limit on memory leaves room for {affordable} of {wanted} threads");
            return affordable as usize;
        }
        wanted
    })
}

/// Returns how many more bytes the process may map, if `ulimit -v` or `ulimit -d` limits that.
fn address_space_left() -> Option<u64> {
    let left_under = |(resource, field)| {
        let limit = rlimit::current(resource)?;
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let used = status.lines().find_map(|line| line.strip_prefix(field));
        let kibibytes = used.and_then(|text| text.split_whitespace().next()?.parse::<u64>().ok());
        Some(limit.saturating_sub(kibibytes.unwrap_or(0) << 10))
    };
    [(libc::RLIMIT_AS, "VmSize:"), (libc::RLIMIT_DATA, "VmData:")]
        .into_iter()
        .filter_map(left_under)
        .min()
}
