//! Keeps a host's ThreadSanitizer from reporting races that do not exist.
//!
//! The sanitizer sees the driver's calls of `malloc` and `memcpy`, but not its locks and atomics,
//! because the driver is not instrumented. So it is told to ignore a thread while that runs the
//! driver's code, and to watch again in each callback.
//!
//! It is also told of the order that OpenCL gives to the application's own code: a callback follows
//! the calls that came before it, and a call may have waited for a callback or a user event. Other
//! calls do not order threads, so a race between two threads that use OpenCL is still reported.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;

/// An annotation takes a file and a line, which it does not use.
type Switch = unsafe extern "C" fn(*const c_char, c_int);
type Edge = unsafe extern "C" fn(*const c_char, c_int, *const u8);

struct Sanitizer {
    /// This pair nests, and covers reads too.
    ignore: Switch,
    watch: Switch,
    happens_before: Edge,
    happens_after: Edge,
}

/// The sanitizer uses only the addresses of these. The first stands for all calls so far, and the
/// second for all callbacks that have returned and all user events that have been set.
static CALLS: u8 = 0;
static COMPLETIONS: u8 = 0;

thread_local! {
    /// How often this thread has entered the driver without leaving it.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

static SANITIZER: LazyLock<Option<Sanitizer>> = LazyLock::new(|| {
    // `make racecheck` instruments the driver itself.
    if option_env!("INSTRUMENTED_DRIVER").is_some() {
        return None;
    }
    let find = |name: &CStr| {
        // SAFETY: the name is a C string.
        let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
        if address.is_null() {
            // SAFETY: the call has no preconditions. It clears an error that is not the host's.
            unsafe { libc::dlerror() };
        }
        (!address.is_null()).then_some(address)
    };
    // Other libraries define the annotations too, for other tools.
    find(c"__tsan_init")?;
    // SAFETY: these are the types that the sanitizer's interface gives to these functions.
    unsafe {
        let switch = |name| Some(std::mem::transmute::<*mut c_void, Switch>(find(name)?));
        let edge = |name| Some(std::mem::transmute::<*mut c_void, Edge>(find(name)?));
        Some(Sanitizer {
            ignore: switch(c"AnnotateIgnoreWritesBegin")?,
            watch: switch(c"AnnotateIgnoreWritesEnd")?,
            happens_before: edge(c"AnnotateHappensBefore")?,
            happens_after: edge(c"AnnotateHappensAfter")?,
        })
    }
});

impl Sanitizer {
    /// Passes from the application's code to the driver's. What the thread has done precedes `point`.
    #[cold]
    fn enter_driver(&self, point: &'static u8) {
        DEPTH.set(DEPTH.get() + 1);
        // SAFETY: the functions follow no pointer but the file's name.
        unsafe {
            (self.happens_before)(c"".as_ptr(), 0, point);
            (self.ignore)(c"".as_ptr(), 0);
        }
    }

    /// Passes from the driver's code to the application's, which then follows `points`.
    #[cold]
    fn leave_driver(&self, points: &[&'static u8]) {
        DEPTH.set(DEPTH.get() - 1);
        // SAFETY: the functions follow no pointer but the file's name.
        unsafe {
            (self.watch)(c"".as_ptr(), 0);
            for &point in points {
                (self.happens_after)(c"".as_ptr(), 0, point);
            }
        }
    }
}

/// While this lives, its thread runs the driver's code.
pub struct InDriver(Option<&'static Sanitizer>);

impl InDriver {
    /// Marks the life of one of the driver's threads.
    #[inline]
    pub fn enter() -> Self {
        let sanitizer = SANITIZER.as_ref();
        if let Some(sanitizer) = sanitizer {
            sanitizer.enter_driver(&CALLS);
        }
        Self(sanitizer)
    }

    /// Marks a call of the entry point `name`.
    #[inline]
    pub fn call(name: &str) -> Self {
        if let Some(sanitizer) = &*SANITIZER
            && name == "clSetUserEventStatus"
        {
            // SAFETY: the function follows no pointer but the file's name.
            unsafe { (sanitizer.happens_before)(c"".as_ptr(), 0, &COMPLETIONS) };
        }
        Self::enter()
    }
}

impl Drop for InDriver {
    #[inline]
    fn drop(&mut self) {
        if let Some(sanitizer) = self.0 {
            sanitizer.leave_driver(&[&COMPLETIONS]);
        }
    }
}

/// Calls a function of the application.
pub fn in_application(function: impl FnOnce()) {
    let Some(sanitizer) = &*SANITIZER else {
        return function();
    };
    // The thread may be outside any call, as it is at `exit`, and the sanitizer aborts if it is told
    // to watch a thread that it does not ignore.
    let depth = DEPTH.get();
    (0..depth).for_each(|_| sanitizer.leave_driver(&[&CALLS, &COMPLETIONS]));
    function();
    (0..depth).for_each(|_| sanitizer.enter_driver(&COMPLETIONS));
}
