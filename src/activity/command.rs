//! Records each command as it runs: in the totals, and as a slice on a track of its queue.

use super::trace::{self, Point, Track};
use super::{Fields, now, totals};
use crate::Result;
use crate::exec::fork_count;
use softgen_abi::totals::{Subject, Totals};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

/// Linux gives no thread an id as high as this.
const FIRST_QUEUE_TRACK: u64 = 1 << 23;
const TRACKS_PER_QUEUE: u64 = u64::BITS as u64;

/// The tracks of one queue. Slices on a track may not overlap, so an out-of-order queue gets a
/// further track whenever more of its commands run at once than before.
pub struct QueueTracks {
    /// Queues are counted from 1.
    number: u64,
    /// These two have a bit for each track.
    busy: AtomicU64,
    named: AtomicU64,
    /// The [`fork_count`] of the process that has given the names.
    named_in: AtomicU64,
}

impl Default for QueueTracks {
    fn default() -> Self {
        static QUEUES: AtomicU64 = AtomicU64::new(1);
        Self {
            number: QUEUES.fetch_add(1, SeqCst),
            busy: 0.into(),
            named: 0.into(),
            named_in: 0.into(),
        }
    }
}

impl QueueTracks {
    /// Returns the first track that is free, and the bit that keeps it busy.
    fn occupy(&self, device: &str) -> (Track, u64) {
        let is_free = |index: &u64| self.busy.fetch_or(1 << index, SeqCst) & (1 << index) == 0;
        let index = (0..TRACKS_PER_QUEUE).find(is_free).unwrap_or(0);
        let track = Track(FIRST_QUEUE_TRACK + self.number * TRACKS_PER_QUEUE + index);
        if self.named_in.swap(fork_count(), SeqCst) != fork_count() {
            self.named.store(0, SeqCst);
        }
        if self.named.fetch_or(1 << index, SeqCst) & (1 << index) == 0 {
            track.name(&format!("queue {} on {device}", self.number));
        }
        (track, 1 << index)
    }
}

/// What is recorded of a command or a user event.
pub struct CommandActivity {
    subject: Subject,
    bytes: u64,
    enqueued: u64,
    /// Where the arrows start that lead to the commands which wait for this one.
    point: Arc<OnceLock<Point>>,
    /// The points of the events in the wait list.
    after: Vec<Arc<OnceLock<Point>>>,
}

impl CommandActivity {
    pub fn new<'a>(
        subject: Subject,
        bytes: u64,
        wait_list: impl Iterator<Item = &'a Self>,
    ) -> Box<Self> {
        Box::new(Self {
            subject,
            bytes,
            enqueued: now(),
            point: Arc::default(),
            after: wait_list.map(|earlier| earlier.point.clone()).collect(),
        })
    }

    pub fn of_user_event() -> Box<Self> {
        let call = "clCreateUserEvent".into();
        Self::new(Subject::Command { call }, 0, std::iter::empty())
    }

    /// Lets the arrows of a user event start in the call that this thread is in.
    pub fn user_event_set(&self) {
        if trace::is_on() {
            let track = Track::of_thread();
            _ = self.point.set(Point { track, time: now() });
        }
    }

    /// Runs the command, which belongs to the queue that has `tracks` and is on `device`.
    pub fn record(
        &self,
        tracks: &QueueTracks,
        device: &str,
        run: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        // A command counts even if the process ends inside it.
        let started = Totals {
            count: 1,
            nanoseconds: 0,
            bytes: self.bytes,
        };
        let row = totals::add(&self.subject, started);
        let place = trace::is_on().then(|| tracks.occupy(device));
        let start = now();
        if let Some((track, _)) = place {
            self.begin(Point { track, time: start });
        }
        let result = run();
        let end = now();
        if let Some((track, bit)) = place {
            track.end(end, |args| {
                if let Err(error) = &result {
                    args.add("error", error.to_string());
                }
            });
            tracks.busy.fetch_and(!bit, SeqCst);
        }
        if let Some(row) = row {
            row.add_time(end - start);
        }
        result
    }

    fn begin(&self, point: Point) {
        let (category, name) = match &self.subject {
            Subject::Launch { kernel, .. } => ("kernel", &**kernel),
            Subject::Command { call } => ("command", call.trim_start_matches("clEnqueue")),
            _ => ("command", ""),
        };
        (point.track).begin(point.time, category, name, |args| self.describe(args));
        _ = self.point.set(point);
        for earlier in self.after.iter().filter_map(|earlier| earlier.get()) {
            trace::arrow(*earlier, point);
        }
    }

    fn describe(&self, args: &mut Fields) {
        args.add_time("enqueued", self.enqueued);
        if let Subject::Launch {
            shape: Some(shape), ..
        } = &self.subject
        {
            args.add("global_size", &shape.global_size);
            args.add("local_size", &shape.local_size);
            if let Some(size) = shape.sub_group_size {
                args.add("sub_group_size", size);
            }
        } else if self.bytes > 0 {
            args.add("bytes", self.bytes);
        }
    }
}
