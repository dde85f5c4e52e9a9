//! Receives the records that the driver writes while a user's command runs.
//! [`softgen_abi::delivery`] says how they travel.

use crate::symbols;
use anyhow::{Context, Result};
use softgen_abi::delivery::{self, INBOX_PREFIX};
use softgen_abi::record::Record;
use softgen_abi::settings::{self, Assignment};
use softgen_abi::stderr::warn_user;
use softgen_abi::totals::{Summary, TotalsRecord};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixDatagram;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

/// This is more than Linux lets a socket send in one message by default.
const MAX_MESSAGE: usize = 1 << 20;

/// The inbox of one command. Dropping it removes its file.
pub struct Inbox {
    path: PathBuf,
    /// The file stays open, so its records survive a command that cleans the folder.
    file: Option<File>,
    listener: Option<Listener>,
}

impl Inbox {
    /// Makes an inbox, with its file in `folder` if there is one and it can be written.
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        // The standard library takes the hasher's key from the system's random numbers.
        let [high, low] = [0, 1].map(|half| RandomState::new().hash_one(half));
        let secret = format!("{INBOX_PREFIX}{high:016x}{low:016x}");
        // No file can lie below a device. The path is absolute since the command may change folder.
        let path = path::absolute(folder.unwrap_or("/dev/null".as_ref()))?.join(&secret);
        let file = File::create_new(&path).ok();
        let listener = match Listener::start(secret) {
            Err(error) if file.is_none() => {
                return Err(error).context("cannot make a file or a socket for the findings");
            }
            listener => listener.ok(),
        };
        Ok(Self {
            path,
            file,
            listener,
        })
    }

    /// Returns the variable that sends a command's records to this inbox.
    pub fn variable(&self) -> Assignment {
        settings::RECORDS.assign(self.path.clone())
    }

    /// Hands each record to `take`, and returns the sum of the totals. If the user has asked for
    /// records too, this passes them on.
    pub fn close(mut self, mut take: impl FnMut(Record)) -> Result<Summary> {
        let mut summary = Summary::default();
        let sent = self.listener.take().map(Listener::finish).transpose();
        let sent = sent.context("cannot receive the findings")?;
        let written = self.file.iter();
        let written = written.flat_map(|file| BufReader::new(file).split(b'\n'));
        let mut users_file = settings::RECORDS.get().as_deref();
        for line in written.chain(sent.into_iter().flatten().map(Ok)) {
            let line = line.with_context(|| format!("cannot read {}", self.path.display()))?;
            // A process that was killed may have left a line unfinished.
            if let Ok(record) = serde_json::from_slice(&line) {
                take(record);
            } else if let Ok(TotalsRecord { totals, of }) = serde_json::from_slice(&line) {
                summary.add(of, totals);
                if !settings::TOTALS.get() {
                    continue;
                }
            }
            if let Some(path) = users_file
                && let Err(error) = delivery::append(path, &[line.trim_ascii_end(), b"\n"].concat())
            {
                warn_user(format_args!("cannot write {}: {error}", path.display()));
                users_file = None;
            }
        }
        summary.demangle(|kernels| {
            let entry = |kernel: &str| Some((kernel.into(), symbols::demangled(kernel)?));
            kernels.into_iter().filter_map(entry).collect()
        });
        Ok(summary)
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        // The command may have removed the file already.
        let _ = fs::remove_file(&self.path);
    }
}

/// A thread that empties the socket while the command runs, since a full socket blocks its senders.
struct Listener {
    socket: Arc<UnixDatagram>,
    thread: JoinHandle<io::Result<Vec<Vec<u8>>>>,
}

impl Listener {
    fn start(secret: String) -> io::Result<Self> {
        let socket = Arc::new(UnixDatagram::bind_addr(&delivery::inbox_address(&secret)?)?);
        let shared = socket.clone();
        let thread = thread::Builder::new().spawn(move || receive(&shared, &secret))?;
        Ok(Self { socket, thread })
    }

    /// Returns every line that has been sent.
    fn finish(self) -> io::Result<Vec<Vec<u8>>> {
        self.socket.shutdown(Shutdown::Both)?;
        self.thread.join().expect("the listener does not panic")
    }
}

/// Collects the lines that come with `secret`, until the socket is shut down and empty.
fn receive(socket: &UnixDatagram, secret: &str) -> io::Result<Vec<Vec<u8>>> {
    let mut lines = Vec::new();
    let mut message = vec![0; MAX_MESSAGE];
    loop {
        match socket.recv(&mut message) {
            // An empty message reads just as the end does.
            Ok(0) if is_shut_down(socket) => break,
            Ok(size) => {
                let line = message[..size].strip_prefix(secret.as_bytes());
                lines.extend(line.map(Vec::from));
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(lines)
}

fn is_shut_down(socket: &UnixDatagram) -> bool {
    let mut entry = libc::pollfd {
        fd: socket.as_raw_fd(),
        events: libc::POLLRDHUP,
        revents: 0,
    };
    // SAFETY: there is one valid `pollfd`.
    unsafe { libc::poll(&mut entry, 1, 0) == 1 }
}
