//! Threads that the host program does not notice.

use std::io;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{Once, OnceLock};
use std::thread::JoinHandle;

const MAX_THREADS: usize = 1024;

/// As the C library's threads have; the application's callbacks run on ours.
const STACK_SIZE: usize = 8 << 20;
/// A blocked fault would end the process without the host's handler seeing it.
const FAULTS: [libc::c_int; 6] = [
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
    let (mut all, mut previous) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `sigfillset` initialises `all`, and `pthread_sigmask` initialises `previous`.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        for fault in FAULTS {
            libc::sigdelset(all.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), previous.as_mut_ptr());
    }
    let thread = std::thread::Builder::new()
        .name(name.into())
        .stack_size(STACK_SIZE)
        .spawn(body);
    // SAFETY: `previous` was initialised above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), std::ptr::null_mut()) };
    thread
}

/// A number that changes in the child of a `fork`, where threads that were started before are gone.
pub fn fork_generation() -> u64 {
    static GENERATION: AtomicU64 = AtomicU64::new(0);
    static WATCH: Once = Once::new();
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    // SAFETY: the handler is async-signal-safe, and the driver is never unloaded.
    WATCH.call_once(|| unsafe {
        libc::pthread_atfork(None, None, Some(in_child));
    });
    GENERATION.load(Ordering::Relaxed)
}

/// A value of which each process has its own. One that is inherited through `fork` may be locked
/// by threads that are gone, so it is abandoned.
pub struct PerProcess<T>(AtomicPtr<(u64, T)>);

impl<T: Default + Sync> PerProcess<T> {
    #[allow(clippy::new_without_default, reason = "it is only for statics")]
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    pub fn get(&'static self) -> &'static T {
        let generation = fork_generation();
        loop {
            let current = self.0.load(Ordering::Acquire);
            // SAFETY: it is null or was leaked below.
            if let Some((_, value)) = unsafe { current.as_ref() }.filter(|own| own.0 == generation)
            {
                return value;
            }
            let fresh = Box::leak(Box::new((generation, T::default())));
            // Whoever loses this race uses the winner's value.
            let _ = self
                .0
                .compare_exchange(current, fresh, Ordering::Release, Ordering::Relaxed);
        }
    }
}

/// How many threads work on one launch, the calling one included.
pub fn thread_count() -> usize {
    static COUNT: OnceLock<usize> = OnceLock::new();
    *COUNT.get_or_init(|| {
        let valid = |count: &usize| (1..=MAX_THREADS).contains(count);
        super::number_from_env("SOFTGEN_THREADS", valid, "a number from 1 to 1024")
            // This honours the affinity mask and the cgroup's quota.
            .or_else(|| std::thread::available_parallelism().ok().map(usize::from))
            .unwrap_or(1)
    })
}
