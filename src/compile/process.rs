//! Compiler processes: starting them, talking to them and keeping idle ones for the next request.
//!
//! A compiler detaches itself and ends when its socket closes, so the driver never signals one
//! and the host does not find it among its children. A host that adopts orphans would find it there
//! all the same. Its compilers therefore serve one request each, and the driver reaps them.

use crate::logging::records;
use parking_lot::Mutex;
use softgen_abi::record::Record;
use softgen_abi::wire::{self, FINGERPRINT};
use softgen_abi::{descriptor, settings};
use std::cell::Cell;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::mem::{self, ManuallyDrop};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant};

/// The time allowed for one request: a program's front end, or one kernel's machine code.
const TIME_LIMIT: Duration = Duration::from_secs(300);
/// The most that one wait counts towards the limit. A host that a shell or a debugger has stopped
/// therefore loses little of its time.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// The idle compilers. Nothing waits for these locks, because after a `fork` the thread that holds
/// one may not exist.
static IDLE: [Mutex<Option<Connection>>; 8] = [const { Mutex::new(None) }; 8];

pub struct Connection {
    socket: ManuallyDrop<UnixStream>,
    /// The socket's device and inode. They tell whether the descriptor is still this socket, since a
    /// host may close every descriptor and reuse the numbers.
    inode: Option<(u64, u64)>,
    /// The process that may talk on it. A forked child must start a compiler of its own.
    owner: u32,
    /// The user that the compiler runs as. A host that has become another must not use its rights.
    user: libc::uid_t,
    /// The compiler's process group, if the host has adopted it.
    adopted_group: Option<libc::pid_t>,
}

/// Sends a framed message to a compiler and returns its answer.
pub fn exchange(executable: &Path, message: &[u8]) -> Result<(Connection, Vec<u8>), String> {
    // An idle compiler may have ended or been killed since its last request.
    if let Some(connection) = take_idle() {
        match connection.exchange(message) {
            Ok(answer) => return Ok((connection, answer)),
            Err(error) if hung_up(&error) => (),
            Err(error) => return Err(describe_failure(&error)),
        }
    }
    let connection = Connection::start(executable).map_err(|error| {
        format!(
            "cannot start the compiler {}: {error}",
            executable.display()
        )
    })?;
    let answer = connection
        .exchange(message)
        .map_err(|error| describe_failure(&error))?;
    Ok((connection, answer))
}

/// Ends the idle compilers.
pub fn unload() {
    while take_idle().is_some() {}
}

fn take_idle() -> Option<Connection> {
    let mut idle = IDLE.iter().filter_map(|slot| slot.try_lock()?.take());
    idle.find(|idle| idle.owner == process::id() && idle.user == user() && idle.is_intact())
}

fn user() -> libc::uid_t {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

/// Returns whether this process is a subreaper or the first of its container.
fn adopts_orphans() -> bool {
    let mut is_subreaper: libc::c_int = 0;
    // SAFETY: this option writes one `int`.
    unsafe { libc::prctl(libc::PR_GET_CHILD_SUBREAPER, &raw mut is_subreaper) };
    is_subreaper != 0 || process::id() == 1
}

fn hung_up(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset
    )
}

fn describe_failure(error: &io::Error) -> String {
    if hung_up(error) {
        "the compiler ended without an answer: it was killed, perhaps for lack of memory".into()
    } else if error.kind() == ErrorKind::TimedOut {
        format!(
            "the compiler took more than its limit of {} seconds",
            TIME_LIMIT.as_secs()
        )
    } else {
        format!("cannot talk to the compiler: {error}")
    }
}

impl Connection {
    fn start(executable: &Path) -> io::Result<Self> {
        let (mut ours, theirs) = UnixStream::pair()?;
        if ours.as_raw_fd() <= libc::STDERR_FILENO {
            // The host has closed a standard stream, but may yet print to it.
            ours = ours.try_clone()?;
        }
        ours.set_nonblocking(true)?;
        let shows_stderr = log::log_enabled!(log::Level::Warn) || *settings::TIME_PASSES.get();
        records::emit(|| Record::CompilerStarted);
        log::debug!("starting the compiler {}", executable.display());
        // With these settings the standard library uses `posix_spawn`.
        let mut child = Command::new(executable)
            .args([wire::SUBCOMMAND, &FINGERPRINT.to_string()])
            .env_remove("LD_PRELOAD")
            .envs(settings::for_compiler())
            .stdin(OwnedFd::from(theirs))
            .stdout(discard())
            .stderr(if shows_stderr {
                Stdio::inherit()
            } else {
                discard()
            })
            // A Ctrl-C that the host survives must not end its compiler.
            .process_group(0)
            .spawn()?;
        // This fails if the host ignores SIGCHLD or has reaped the child itself.
        if let Ok(status) = child.wait()
            && !status.success()
        {
            return Err(io::Error::other(format!("it ended with {status}")));
        }
        Ok(Self {
            inode: inode(&ours),
            socket: ManuallyDrop::new(ours),
            owner: process::id(),
            user: user(),
            adopted_group: adopts_orphans().then_some(child.id() as libc::pid_t),
        })
    }

    /// Keeps the compiler for a later request, if there is room.
    pub fn keep_idle(self) {
        if self.adopted_group.is_some() {
            return;
        }
        let mut slots = IDLE.iter().filter_map(Mutex::try_lock);
        if let Some(mut slot) = slots.find(|slot| slot.is_none()) {
            *slot = Some(self);
        }
    }

    /// Returns whether the descriptor still refers to this socket.
    fn is_intact(&self) -> bool {
        inode(&self.socket) == self.inode
    }

    fn exchange(&self, mut message: &[u8]) -> io::Result<Vec<u8>> {
        let timed = TimedSocket {
            socket: &self.socket,
            left: Cell::new(TIME_LIMIT),
        };
        // The current folder goes with the first bytes. `O_PATH` needs no right to read it.
        let folder = File::options()
            .read(true)
            .custom_flags(libc::O_PATH)
            .open(".");
        let mut folder = folder.ok();
        while !message.is_empty() {
            let send = || descriptor::send(&self.socket, message, folder.as_ref().map(File::as_fd));
            message = &message[timed.retry(libc::POLLOUT, send)?..];
            folder = None;
        }
        wire::receive(timed)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.is_intact() {
            if self.owner == process::id() {
                // Children of the host may hold copies of the descriptor.
                let _ = self.socket.shutdown(std::net::Shutdown::Both);
            }
            // SAFETY: the socket is not used again.
            unsafe { ManuallyDrop::drop(&mut self.socket) };
            if let Some(group) = self.adopted_group {
                reap(group);
            }
        }
    }
}

/// Waits for the end of an adopted compiler, which has been hung up on. The host may reap it first.
fn reap(group: libc::pid_t) {
    // SAFETY: the call may be given no place for the status.
    while unsafe { libc::waitpid(-group, std::ptr::null_mut(), 0) } < 0
        && io::Error::last_os_error().kind() == ErrorKind::Interrupted
    {}
}

/// Discards the compiler's output. In a bare chroot without `/dev/null` it inherits the host's
/// stream, to which it prints next to nothing.
fn discard() -> Stdio {
    let null = File::options().write(true).open("/dev/null");
    null.map_or_else(|_| Stdio::inherit(), Stdio::from)
}

fn inode(socket: &UnixStream) -> Option<(u64, u64)> {
    // SAFETY: all zeros is a valid `stat`, and `fstat` takes any number as a descriptor.
    unsafe {
        let mut status: libc::stat = mem::zeroed();
        (libc::fstat(socket.as_raw_fd(), &mut status) == 0)
            .then_some((status.st_dev, status.st_ino))
    }
}

/// A non-blocking socket whose waits share one time limit, however often signals interrupt them.
struct TimedSocket<'a> {
    socket: &'a UnixStream,
    /// The time that remains of the limit.
    left: Cell<Duration>,
}

impl TimedSocket<'_> {
    fn retry(&self, events: i16, mut call: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
        loop {
            match call() {
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                result => return result,
            }
            let started = Instant::now();
            let mut socket = libc::pollfd {
                fd: self.socket.as_raw_fd(),
                events,
                revents: 0,
            };
            // SAFETY: there is one valid `pollfd`.
            unsafe { libc::poll(&mut socket, 1, LONGEST_WAIT.as_millis() as i32) };
            let waited = started.elapsed().min(LONGEST_WAIT);
            let left = self.left.get().checked_sub(waited);
            self.left.set(left.ok_or(ErrorKind::TimedOut)?);
        }
    }
}

impl Read for TimedSocket<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut socket = self.socket;
        self.retry(libc::POLLIN, || socket.read(buffer))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;
    use std::{fs, thread};

    fn read_within(socket: &UnixStream, limit: Duration) -> io::Result<usize> {
        socket.set_nonblocking(true)?;
        let left = Cell::new(limit);
        TimedSocket { socket, left }.read(&mut [0])
    }

    #[test]
    fn a_silent_compiler_runs_out_of_time() {
        let (host, _compiler) = UnixStream::pair().unwrap();
        let limit = LONGEST_WAIT * 3 / 2;
        let start = Instant::now();
        let error = read_within(&host, limit).unwrap_err();
        assert!(error.kind() == ErrorKind::TimedOut && start.elapsed() >= limit);
    }

    #[test]
    fn the_time_that_the_host_is_stopped_does_not_count() {
        let limit = 5 * LONGEST_WAIT;
        let (socket, mut compiler) = UnixStream::pair().unwrap();
        // SAFETY: the child makes only system calls, and ends without unwinding.
        let host = unsafe {
            match libc::fork() {
                0 => libc::_exit(read_within(&socket, limit).is_err().into()),
                host => host,
            }
        };
        assert!(host > 0);
        let is_running = || {
            let status = fs::read_to_string(format!("/proc/{host}/status")).unwrap();
            !["State:\tS", "State:\tZ"]
                .iter()
                .any(|s| status.contains(s))
        };
        // The host's only sleep is the wait for an answer.
        while is_running() {
            thread::sleep(Duration::from_millis(1));
        }
        let mut status = -1;
        // SAFETY: `host` is this test's child until the last call, and `status` is valid.
        unsafe {
            libc::kill(host, libc::SIGSTOP);
            libc::waitpid(host, &mut status, libc::WUNTRACED);
            assert!(libc::WIFSTOPPED(status));
            thread::sleep(limit);
            compiler.write_all(&[1]).unwrap();
            libc::kill(host, libc::SIGCONT);
            libc::waitpid(host, &mut status, 0);
        }
        assert_eq!(status, 0, "the host gave up on an answer that had come");
    }
}
