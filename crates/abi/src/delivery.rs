//! Delivers lines to the files that the settings name, and to the command line.
//!
//! The command line receives its records in an *inbox*: a file with a secret name, and a datagram
//! socket for a process that cannot write that file. Such a process may have become another user or
//! changed its root, or there may be no writable folder. The socket has an abstract address, which
//! needs no file system and no permission. Any process can send to it, so each message starts with
//! the secret. The file is still needed for a process in another network namespace.

use crate::rlimit;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::Path;

/// The name of an inbox's file starts with this, and the whole name is the secret.
pub const INBOX_PREFIX: &str = "softgen-inbox-";

/// Returns the address of the socket of the inbox with this secret. Every user can list the
/// addresses in use, so it is a hash.
pub fn inbox_address(secret: &str) -> io::Result<SocketAddr> {
    let hash = blake3::hash(secret.as_bytes()).to_hex();
    SocketAddr::from_abstract_name(format!("softgen-{hash}"))
}

/// Appends `line`, with its line feed, to the file or the inbox at `path`.
///
/// One call writes the line, which keeps the lines of different processes apart. No descriptor stays
/// open, because a host may close those that it does not own.
pub fn append(path: &Path, line: &[u8]) -> io::Result<()> {
    match secret_of(path) {
        // If the file has been removed, the command line would not read a new one.
        Some(secret) => write(path, false, line).or_else(|_| send(secret, line)),
        None => write(path, true, line),
    }
}

/// Appends `line` if `path` is the file of an inbox, which never shrinks and can therefore be
/// mapped. Returns the file and the offset of the line.
pub fn append_for_update(path: &Path, line: &[u8]) -> Option<(File, u64)> {
    secret_of(path)?;
    let mut file = File::options().read(true).append(true).open(path).ok()?;
    write_to(&file, line).ok()?;
    let end = file.stream_position().ok()?;
    Some((file, end.checked_sub(line.len() as u64)?))
}

fn secret_of(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str();
    name.filter(|name| name.starts_with(INBOX_PREFIX))
}

fn write(path: &Path, may_create: bool, line: &[u8]) -> io::Result<()> {
    write_to(
        &File::options().append(true).create(may_create).open(path)?,
        line,
    )
}

fn write_to(mut file: &File, line: &[u8]) -> io::Result<()> {
    let metadata = file.metadata()?;
    if metadata.is_file() {
        rlimit::check_file_size(metadata.len() + line.len() as u64)?;
    }
    file.write_all(line)
}

fn send(secret: &str, line: &[u8]) -> io::Result<()> {
    let socket = UnixDatagram::unbound()?;
    let address = inbox_address(secret)?;
    let message = [secret.as_bytes(), line].concat();
    loop {
        match socket.send_to_addr(&message, &address) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result.map(drop),
        }
    }
}
