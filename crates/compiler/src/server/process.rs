//! How the compiler process starts, is limited and ends.

use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use softgen_abi::wire::{self, MAX_COMPILER_MEMORY, Reply};
use std::ffi::{CStr, c_char, c_int};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;
use std::{io, panic, ptr};

const SOCKET: c_int = libc::STDIN_FILENO;

/// Encoded ahead of time, since a signal handler cannot allocate.
static LAST_WORDS: OnceLock<Vec<(c_int, Vec<u8>)>> = OnceLock::new();

/// The socket to the driver. Other descriptors that the host leaked to us are closed.
pub fn socket() -> Option<UnixStream> {
    // SAFETY: nothing in this process owns a descriptor above 2 yet.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
    socket.local_addr().is_ok().then_some(socket)
}

/// Goes on in a grandchild of the host, so that a host which waits for all its children does not
/// wait for this process.
pub fn detach() {
    // SAFETY: there is only one thread so far.
    match unsafe { libc::fork() } {
        0 => (),
        -1 => give_up(&format!(
            "the compiler cannot fork: {}",
            io::Error::last_os_error()
        )),
        _ => exit(0),
    }
}

pub fn limit_resources() {
    for (resource, size) in [
        (libc::RLIMIT_DATA, MAX_COMPILER_MEMORY),
        (libc::RLIMIT_CORE, 0),
    ] {
        let limit = libc::rlimit {
            rlim_cur: size,
            rlim_max: size,
        };
        // SAFETY: `limit` is valid. The call fails only if a lower limit is in force, which stays.
        unsafe { libc::setrlimit(resource, &limit) };
    }
    // The heap of a second thread would grow one system call a page.
    // SAFETY: these only tune the allocator.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_TOP_PAD, 4 << 20);
    }
}

/// Makes a panic, a fatal error in LLVM or a fault the reply to the request that caused it.
pub fn report_crashes() {
    panic::set_hook(Box::new(|panic| {
        give_up(&format!("the compiler has a bug: it {panic}"))
    }));
    // SAFETY: the handler does not return, as LLVM asks.
    unsafe { LLVMInstallFatalErrorHandler(Some(on_fatal_error)) };

    let memory = MAX_COMPILER_MEMORY >> 30;
    let abort = format!("SIGABRT, as it does when it needs more than its {memory} GiB of memory");
    let causes = [
        (libc::SIGABRT, abort.as_str()),
        (libc::SIGBUS, "SIGBUS"),
        (libc::SIGFPE, "SIGFPE"),
        (libc::SIGILL, "SIGILL"),
        (libc::SIGSEGV, "SIGSEGV"),
        (libc::SIGTRAP, "SIGTRAP"),
    ];
    let words = causes.map(|(signal, cause)| {
        (
            signal,
            refusal(&format!("the compiler crashed with {cause}")),
        )
    });
    for &(signal, _) in LAST_WORDS.get_or_init(|| words.into()) {
        // SAFETY: all zeros is a valid `sigaction` and an empty signal set, and the handler makes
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
    give_up(&format!("the compiler failed in LLVM: {reason}"));
}

extern "C" fn on_signal(signal: c_int) {
    let mut words = LAST_WORDS.get().into_iter().flatten();
    let found = words.find(|(number, _)| *number == signal);
    send_and_exit(found.map_or(&[], |(_, message)| message));
}

/// An error is encoded in the same way whatever the answer would have been.
fn refusal(reason: &str) -> Vec<u8> {
    wire::frame(&Reply::<()>::Err(reason.to_owned()))
}

pub fn give_up(reason: &str) -> ! {
    send_and_exit(&refusal(reason))
}

fn send_and_exit(message: &[u8]) -> ! {
    // SAFETY: the pointer and length are those of `message`.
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

pub fn wait_for_hang_up() {
    let mut socket = libc::pollfd {
        fd: SOCKET,
        events: libc::POLLRDHUP,
        revents: 0,
    };
    // SAFETY: there is one valid `pollfd`.
    while unsafe { libc::poll(&mut socket, 1, -1) } < 1 {}
}

/// Skips LLVM's destructors, which the other thread may still need.
pub fn exit(status: c_int) -> ! {
    // SAFETY: it ends the process.
    unsafe { libc::_exit(status) }
}
