//! The file of `SOFTGEN_TRACE`, which many processes write at once and which is JSON at all times.
//!
//! ```text
//! {"displayTimeUnit":"ns","traceEvents":[
//! {the first event}
//! ,{an event of process 1}
//! ,{an event of process 1}
//!                                  <- what is left of the room of process 1
//! ,{an event of process 2}
//!
//! ]}
//! ```
//!
//! A process takes *room* by putting a line of spaces before the closing brackets. It then writes
//! events over those spaces through a shared mapping, so an event costs no system call and outlives
//! a crash. The line feed of an event is written last, and the room always keeps a last space. An
//! event that was cut short is therefore a line that ends with a space.

use crate::rlimit;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

/// Each later event starts with a comma, so there must be a first one.
const HEAD: &[u8] = br#"{"displayTimeUnit":"ns","traceEvents":[
{"name":"process_name","ph":"M","pid":0,"tid":0,"ts":0,"args":{"name":"softgen"}}
"#;
const TAIL: &[u8] = b"]}\n";

/// Adds a line of `size` bytes to the trace, which is created if need be. Returns the file, and the
/// offset of the line. A file that holds anything but a trace is left alone.
pub fn take_room(path: &Path, size: usize) -> io::Result<(File, u64)> {
    let file = open(path)?;
    file.lock()?;
    let result = extend(&file, size);
    // Closing the file would leave the lock with its mappings, and with any forked child.
    file.unlock()?;
    Ok((file, result?))
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    let file = options.custom_flags(libc::O_NONBLOCK).open(path)?;
    match file.metadata()?.is_file() {
        true => Ok(file),
        false => Err(io::Error::other("it is no ordinary file")),
    }
}

fn extend(file: &File, size: usize) -> io::Result<u64> {
    let mut length = file.metadata()?.len();
    rlimit::check_file_size(length + (HEAD.len() + size + TAIL.len()) as u64)?;
    if length == 0 {
        file.write_all_at(&[HEAD, TAIL].concat(), 0)?;
        length = (HEAD.len() + TAIL.len()) as u64;
    }
    let mut head = [0; HEAD.len()];
    if file.read_exact_at(&mut head, 0).is_err() || head != HEAD {
        return Err(io::Error::other("it holds something other than a trace"));
    }
    let start = length - TAIL.len() as u64;
    let mut room = vec![b' '; size + TAIL.len()];
    room[size - 1] = b'\n';
    room[size..].copy_from_slice(TAIL);
    // On a full disk, the trace ends where it did before.
    file.write_all_at(&room, start).inspect_err(|_| {
        _ = (file.set_len(length)).and_then(|()| file.write_all_at(TAIL, start));
    })?;
    Ok(start)
}

/// Makes sure that `path` is a trace that can be added to. With `afresh`, it then has no events.
pub fn prepare(path: &Path, afresh: bool) -> io::Result<()> {
    // A process of an earlier run may still write to the file, and would crash if that shrank.
    if afresh && open(path)?.metadata()?.len() > 0 {
        fs::remove_file(fs::canonicalize(path)?)?;
    }
    take_room(path, 1).map(drop)
}

/// Undoes the write that a process was making when it was killed.
pub fn mend(path: &Path) -> io::Result<()> {
    let file = open(path)?;
    file.lock()?;
    let mut reader = BufReader::with_capacity(1 << 16, &file);
    let (mut line, mut offset) = (Vec::new(), 0);
    while reader.read_until(b'\n', &mut line)? > 0 {
        if line.ends_with(b" \n") && !line.trim_ascii().is_empty() {
            file.write_all_at(&vec![b' '; line.len() - 1], offset)?;
        } else if !line.ends_with(b"\n") {
            // The process was taking room.
            return file.write_all_at(&[b"\n", TAIL].concat(), offset + line.len() as u64);
        }
        offset += line.len() as u64;
        line.clear();
    }
    Ok(())
}
