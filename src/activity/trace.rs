//! Writes events in the Trace Event format. [`softgen_abi::trace_file`] describes the file.
//!
//! A slice is a pair of events, one at its beginning and one at its end. So the trace of a process
//! that has crashed or hung shows what the process was doing.

use super::fields::Fields;
use super::mapping::FileMapping;
use crate::exec::{PerProcess, fork_count};
use crate::logging::warn_user;
use parking_lot::Mutex;
use softgen_abi::{settings, trace_file};
use std::cell::Cell;
use std::path::Path;
use std::sync::atomic::{Ordering, compiler_fence};
use std::{fs, io, process};

/// A process first takes this much room in the file, and twice as much each time, up to the limit.
const FIRST_ROOM: usize = 8 << 10;
const MAX_ROOM: usize = 256 << 10;
/// The room ends with a space and a line feed, which no event may replace.
const ROOM_END: usize = 2;

#[inline]
pub fn is_on() -> bool {
    super::WANTED.trace
}

/// A row of the trace, on which slices nest. The number stands where the format has a thread's id.
#[derive(Clone, Copy)]
pub struct Track(pub(super) u64);

/// A moment inside a slice, at which an arrow can start or end.
#[derive(Clone, Copy)]
pub struct Point {
    pub track: Track,
    pub time: u64,
}

impl Track {
    pub fn of_thread() -> Self {
        thread_local! {
            /// The thread's track, with the [`fork_count`] of the process in which it holds.
            static OWN: Cell<Option<(u64, Track)>> = const { Cell::new(None) };
        }
        let forks = fork_count();
        if let Some((_, track)) = OWN.get().filter(|own| own.0 == forks) {
            return track;
        }
        // SAFETY: the call has no preconditions.
        let track = Self(unsafe { libc::syscall(libc::SYS_gettid) } as u64);
        OWN.set(Some((forks, track)));
        track.name(&name_in("/proc/thread-self/comm"));
        track
    }

    pub(super) fn name(self, name: &str) {
        writer().name(self, "thread_name", name);
    }

    pub fn begin(self, time: u64, category: &str, name: &str, args: impl FnOnce(&mut Fields)) {
        writer().event("B", self, time, |event| {
            event.add("cat", category);
            event.add("name", name);
            event.add_object("args", args);
        });
    }

    /// Ends the innermost slice. Viewers show these arguments together with those of its beginning.
    pub fn end(self, time: u64, args: impl FnOnce(&mut Fields)) {
        writer().event("E", self, time, |event| event.add_object("args", args));
    }
}

pub(super) fn arrow(from: Point, to: Point) {
    let mut writer = writer();
    writer.arrows += 1;
    // An id must be unique among all processes, and small enough for JavaScript.
    let id = (u64::from(writer.process) << 31) + writer.arrows;
    for (phase, Point { track, time }) in [("s", from), ("f", to)] {
        writer.event(phase, track, time, |event| {
            event.add("cat", "event");
            event.add("name", "wait list");
            event.add("id", id);
            event.add("bp", "e");
        });
    }
}

fn name_in(path: &str) -> String {
    let name = fs::read(path).unwrap_or_default();
    String::from_utf8_lossy(name.trim_ascii_end()).into()
}

struct Writer {
    process: u32,
    /// This is `None` once the file could not be written.
    path: Option<&'static Path>,
    room: Option<FileMapping>,
    used: usize,
    /// The event that is being put together.
    line: Vec<u8>,
    arrows: u64,
}

impl Default for Writer {
    fn default() -> Self {
        Self {
            process: process::id(),
            path: settings::TRACE.get().as_deref(),
            room: None,
            used: 0,
            line: Vec::new(),
            arrows: 0,
        }
    }
}

fn writer() -> parking_lot::MutexGuard<'static, Writer> {
    static WRITER: PerProcess<Mutex<Writer>> = PerProcess::new();
    let mut writer = WRITER.get().lock();
    if writer.line.is_empty() {
        let (program, device) = (name_in("/proc/self/comm"), settings::DEVICE.get());
        let name = match settings::VARY.get() {
            Some(variation) => format!("{program} on {device} --vary {variation}"),
            None => format!("{program} on {device}"),
        };
        let main_thread = Track(writer.process.into());
        writer.name(main_thread, "process_name", &name);
    }
    writer
}

impl Writer {
    fn name(&mut self, track: Track, kind: &str, name: &str) {
        self.event("M", track, 0, |event| {
            event.add("name", kind);
            event.add_object("args", |args| args.add("name", name));
        });
    }

    fn event(&mut self, phase: &str, track: Track, time: u64, rest: impl FnOnce(&mut Fields)) {
        self.line.clear();
        self.line.push(b',');
        Fields(&mut self.line).object(|event| {
            event.add("ph", phase);
            event.add("pid", self.process);
            event.add("tid", track.0);
            event.add_time("ts", time);
            rest(event);
        });
        if let Some(path) = self.path
            && let Err(error) = self.store_line(path)
        {
            warn_user(format_args!("cannot write {}: {error}", path.display()));
            self.path = None;
        }
    }

    fn store_line(&mut self, path: &Path) -> io::Result<()> {
        let needed = self.line.len() + 1 + ROOM_END;
        let room = match &mut self.room {
            Some(room) if self.used + needed <= room.size() => room,
            room => {
                let size = room.take().map_or(FIRST_ROOM, |full| 2 * full.size());
                let size = size.min(MAX_ROOM).max(needed);
                let (file, offset) = trace_file::take_room(path, size)?;
                self.used = 0;
                room.insert(FileMapping::new(&file, offset, size)?)
            }
        };
        room.write(self.used, &self.line);
        self.used += self.line.len();
        compiler_fence(Ordering::Release);
        room.write(self.used, b"\n");
        self.used += 1;
        Ok(())
    }
}
