//! Starts, limits and ends the compiler process, and turns its crashes into replies.

use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use softgen_abi::rlimit;
use softgen_abi::wire::{self, MAX_COMPILER_MEMORY, Reply};
use std::ffi::{CStr, c_char, c_int};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;
use std::{env, fs, io, panic, ptr};

const SOCKET: c_int = libc::STDIN_FILENO;

/// The reply for each fatal signal. It is encoded in advance, since a signal handler cannot
/// allocate.
static CRASH_REPLIES: OnceLock<Vec<(c_int, Vec<u8>)>> = OnceLock::new();

/// Returns the socket to the driver, and closes the descriptors that were inherited from the host.
pub fn take_socket() -> Option<UnixStream> {
    close_inherited_descriptors();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
    socket.local_addr().is_ok().then_some(socket)
}

fn close_inherited_descriptors() {
    const FIRST: c_int = libc::STDERR_FILENO + 1;
    // SAFETY: Nothing in this process owns a descriptor above 2 yet.
    if unsafe { libc::syscall(libc::SYS_close_range, FIRST, u32::MAX, 0) } == 0 {
        return;
    }
    // Linux before 5.9 lacks that call, and the filters of older container engines refuse it. Trying
    // each number is the last resort, since the limit can be a billion.
    let last = match fs::read_dir("/proc/self/fd") {
        Ok(entries) => entries
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
            .max(),
        Err(_) => rlimit::current(libc::RLIMIT_NOFILE).map(|limit| limit.min(1 << 20) as c_int),
    };
    for descriptor in FIRST..=last.unwrap_or(0) {
        // SAFETY: Nothing in this process owns a descriptor above 2 once the listing has ended.
        unsafe { libc::close(descriptor) };
    }
}

/// Makes `folder` the current folder, or else the root. The compiler is in the root between
/// requests, so that it keeps no file system busy and no relative path finds a file of an earlier
/// build.
pub fn enter_folder(folder: Option<OwnedFd>) {
    // SAFETY: The call takes no pointer.
    if folder.is_none_or(|folder| unsafe { libc::fchdir(folder.as_raw_fd()) } != 0) {
        let _ = env::set_current_dir("/");
    }
}

/// Returns how many bytes the compiler may allocate, which is less under a limit of the user's.
pub fn memory_limit() -> u64 {
    let limits = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(rlimit::current);
    limits
        .into_iter()
        .flatten()
        .fold(MAX_COMPILER_MEMORY, u64::min)
}

/// Continues in a grandchild of the host, so that a host which waits for all its children does not
/// wait for this process.
pub fn detach() {
    // SAFETY: There is only one thread so far.
    match unsafe { libc::fork() } {
        0 => (),
        -1 => fail(&format!(
            "the compiler cannot fork: {}",
            io::Error::last_os_error()
        )),
        _ => exit(0),
    }
}

/// Caps the memory of this process, turns core dumps off, and tunes the allocator.
pub fn limit_resources() {
    for (resource, size) in [(libc::RLIMIT_DATA, memory_limit()), (libc::RLIMIT_CORE, 0)] {
        let limit = libc::rlimit {
            rlim_cur: size,
            rlim_max: size,
        };
        // SAFETY: `limit` is valid.
        unsafe { libc::setrlimit(resource, &limit) };
    }
    // The worker thread would otherwise get a heap of its own, which grows by one system call a
    // page. SAFETY: These calls only tune the allocator.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_TOP_PAD, 4 << 20);
    }
}

/// Makes a panic, a fatal error in LLVM or a fault the reply to the request that caused it.
pub fn report_crashes() {
    panic::set_hook(Box::new(|panic| {
        fail(&format!("the compiler has a bug: it {panic}"))
    }));
    // SAFETY: The handler does not return, as LLVM asks.
    unsafe { LLVMInstallFatalErrorHandler(Some(on_fatal_error)) };

    let memory = match memory_limit() {
        MAX_COMPILER_MEMORY => format!("{} GiB", MAX_COMPILER_MEMORY >> 30),
        lower => format!("{} MiB", lower >> 20),
    };
    let abort = format!("SIGABRT, as it does when it needs more than its {memory} of memory");
    let causes = [
        (libc::SIGABRT, abort.as_str()),
        (libc::SIGBUS, "SIGBUS"),
        (libc::SIGFPE, "SIGFPE"),
        (libc::SIGILL, "SIGILL"),
        (libc::SIGSEGV, "SIGSEGV"),
        (libc::SIGTRAP, "SIGTRAP"),
    ];
    let replies = causes.map(|(signal, cause)| {
        (
            signal,
            error_reply(&format!("the compiler crashed with {cause}")),
        )
    });
    for &(signal, _) in CRASH_REPLIES.get_or_init(|| replies.into()) {
        // SAFETY: All zeros is a valid `sigaction` and an empty signal set, and the handler makes
        // only async-signal-safe calls. Rust gives each thread the stack that SA_ONSTACK asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_ONSTACK;
            libc::sigaction(signal, &action, ptr::null_mut());
            libc::sigprocmask(libc::SIG_SETMASK, &action.sa_mask, ptr::null_mut());
        }
    }
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a string that ends with a NUL.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    fail(&format!("the compiler failed in LLVM: {reason}"));
}

extern "C" fn on_signal(signal: c_int) {
    let mut replies = CRASH_REPLIES.get().into_iter().flatten();
    let found = replies.find(|(number, _)| *number == signal);
    send_and_exit(found.map_or(&[], |(_, message)| message));
}

/// Encodes an error. Its bytes are the same whatever type of answer the driver expects.
fn error_reply(reason: &str) -> Vec<u8> {
    wire::frame(&Reply::<()>::Err(reason.to_owned()))
}

/// Sends `reason` as the reply to the current request, and ends the process.
pub fn fail(reason: &str) -> ! {
    send_and_exit(&error_reply(reason))
}

fn send_and_exit(message: &[u8]) -> ! {
    // SAFETY: The pointer and length are those of `message`.
    unsafe {
        libc::send(
            SOCKET,
            message.as_ptr().cast(),
            message.len(),
            libc::MSG_NOSIGNAL,
        )
    };
    exit(1)
}

/// Returns when the driver has closed its end of the socket.
pub fn wait_for_hang_up() {
    let mut socket = libc::pollfd {
        fd: SOCKET,
        events: libc::POLLRDHUP,
        revents: 0,
    };
    // SAFETY: There is one valid `pollfd`.
    while unsafe { libc::poll(&mut socket, 1, -1) } < 1 {}
}

/// Ends the process without running LLVM's destructors, whose objects the other thread may be
/// using.
pub fn exit(status: c_int) -> ! {
    // SAFETY: The call has no preconditions, and does not return.
    unsafe { libc::_exit(status) }
}
