//! Watches the application's memory while commands depend on it.
//!
//! The source of a non-blocking transfer is hashed at the enqueue, and again when the host learns
//! that the transfer has ended. Until then only other commands may change it. A transfer that
//! another replaces before anything has used its bytes is let off, since no result depends on it.
//! So are the unused transfers before it.

use super::clock::{Clock, CommandNumber};
use super::command::Command;
use super::footprint::{
    Allocation, AllocationKind, Borrowed, Footprint, Operand, Role, Rows, bounds, overlap,
};
use crate::check::host_launch::HostLaunch;
use crate::guest::pages::is_mapped;
use softgen_abi::record::{Finding, FindingKind};
use std::collections::VecDeque;
use std::ptr::without_provenance_mut;
use std::sync::Arc;

/// The most sources that are watched at a time.
const MAX_SOURCES: usize = 256;
/// How many bytes are copied at a time to be hashed.
const PIECE_SIZE: usize = 64 << 10;

struct Source {
    number: CommandNumber,
    command: Arc<Command>,
    rows: Rows,
    destination: Rows,
    /// Whether a later command may use the destination.
    is_used: bool,
    /// The allocations of the source and of the destination, where they have one.
    allocations: [Option<Allocation>; 2],
    /// This is `None` while the bytes may still change by right.
    hash: Option<blake3::Hash>,
    has_run: bool,
}

/// The sources of the transfers that the host has not waited for, oldest first.
#[derive(Default)]
pub struct Sources(VecDeque<Source>);

/// The transfers whose sources were found to have changed.
#[derive(Default)]
#[must_use]
pub struct Changed(Vec<Arc<Command>>);

impl Sources {
    /// Starts to watch the source of a non-blocking command, if the host can reach that.
    pub fn watch(
        &mut self,
        number: CommandNumber,
        command: &Arc<Command>,
        footprint: &Footprint,
    ) -> Changed {
        let [from, to] = &footprint.operands[..] else {
            return Changed::default();
        };
        if (from.allocation.as_ref()).is_some_and(|from| from.kind != AllocationKind::Shared) {
            return Changed::default();
        }
        self.0.push_back(Source {
            number,
            command: command.clone(),
            rows: from.rows.clone(),
            destination: to.rows.clone(),
            is_used: false,
            allocations: [from.allocation.clone(), to.allocation.clone()],
            hash: hash(&from.rows),
            has_run: false,
        });
        let oldest = (self.0.len() > MAX_SOURCES).then(|| self.0.pop_front());
        Changed(Vec::from_iter(
            oldest
                .flatten()
                .filter(Source::has_changed)
                .map(|source| source.command),
        ))
    }

    /// Notes what a new command, which is ordered after `before`, does with the destinations.
    pub fn note_enqueued(&mut self, before: &Clock, footprint: &Footprint) {
        for source in &mut self.0 {
            source.is_used |= source.may_be_used_by(footprint);
        }
        let is_idle = |source: &Source| !source.is_used && before.contains(source.number);
        let is_replaced = |source: &Source| source.is_replaced_by(footprint) && is_idle(source);
        // The host has given up the work that it was preparing, and so its other inputs as well.
        if let Some(last) = self.0.iter().rposition(is_replaced) {
            let mut later = self.0.split_off(last + 1);
            self.0.retain(|source| !is_idle(source));
            self.0.append(&mut later);
        }
    }

    /// Notes that a command is about to read its source. If user events have held it back, the host
    /// may have filled the source since the enqueue.
    pub fn start(&mut self, number: CommandNumber, was_held_back: bool) {
        if let Some(source) = self.0.iter_mut().rfind(|source| source.number == number) {
            source.has_run = true;
            if was_held_back || source.hash.is_none() {
                source.hash = hash(&source.rows);
            }
        }
    }

    /// Makes way for the command `number`, which is ordered after `before` and may change sources.
    /// It is called both before and after that command runs.
    pub fn allow_changes(
        &mut self,
        number: CommandNumber,
        before: &Clock,
        footprint: &Footprint,
    ) -> Changed {
        let written = footprint.operands.iter().filter(|operand| operand.writes);
        let written = written.map(|operand| bounds(&operand.rows));
        let written: Vec<_> = written
            .chain(footprint.may_change.iter().cloned())
            .collect();
        let is_indirect = (footprint.launch.as_ref()).is_some_and(|launch| launch.is_indirect);
        self.finish_if(|source| {
            let bytes = bounds(&source.rows);
            let may_change = footprint.calls_host
                || (is_indirect && source.allocations[0].is_some())
                || written.iter().any(|written| overlap(written, &bytes));
            let is_over = may_change && before.contains(source.number);
            if may_change && !is_over && source.number != number {
                source.hash = None;
            }
            is_over
        })
    }

    /// Ends the watch on the sources of the commands that the host knows to have ended.
    pub fn finish_known(&mut self, known: &Clock) -> Changed {
        self.finish_if(|source| known.contains(source.number))
    }

    fn finish_if(&mut self, mut is_over: impl FnMut(&mut Source) -> bool) -> Changed {
        let mut changed = Vec::new();
        self.0.retain_mut(|source| {
            let is_over = is_over(source);
            if is_over && source.has_changed() {
                changed.push(source.command.clone());
            }
            !is_over
        });
        Changed(changed)
    }
}

impl Source {
    fn may_be_used_by(&self, footprint: &Footprint) -> bool {
        let destination = bounds(&self.destination);
        let is_seen = |operand: &&Operand| !operand.writes || footprint.mapping.is_some();
        let seen = footprint.operands.iter().filter(is_seen);
        let mut seen = seen.map(|operand| bounds(&operand.rows));
        let reaches = |launch: &HostLaunch| {
            launch.is_indirect || launch.bound.iter().any(|it| overlap(it, &destination))
        };
        footprint.calls_host
            || footprint.launch.as_deref().is_some_and(reaches)
            || seen.any(|bytes| overlap(&bytes, &destination))
    }

    /// Tells whether a command overwrites the destination. So does a shorter transfer between the
    /// same addresses, for which the host has refilled only the start of the source.
    fn is_replaced_by(&self, footprint: &Footprint) -> bool {
        let ([from, to], [source], [destination]) = (
            &footprint.operands[..],
            &self.rows[..],
            &self.destination[..],
        ) else {
            return false;
        };
        let ([from], [to]) = (&from.rows[..], &to.rows[..]) else {
            return false;
        };
        (to.start <= destination.start && destination.end <= to.end)
            || (to.start == destination.start && from.start == source.start)
    }

    fn has_changed(&self) -> bool {
        // The callback that announces the end of the destination also says that the command is over.
        let is_freed = self.allocations.iter().flatten().any(Allocation::is_freed);
        self.has_run && !is_freed && self.hash.is_some() && hash(&self.rows) != self.hash
    }
}

impl Changed {
    pub fn report(self) {
        for command in self.0 {
            let message = format!(
                "the host memory given to a non-blocking {} was changed or freed before the \
                 program had waited for that command",
                command.call
            );
            command.report(
                Finding::new(FindingKind::HostMemoryChanged, message),
                |_| (),
            );
        }
    }
}

impl Borrowed {
    /// Looks at the memory at once, before the driver maps anything for the command.
    pub fn new(rows: Rows, role: Role) -> Self {
        Self {
            was_there: are_mapped(&rows),
            rows,
            role,
        }
    }
}

/// Reports the first of `borrowed` that has left the address space, and returns the message.
pub fn find_missing(command: &Command, borrowed: &[Borrowed]) -> Option<String> {
    let is_there = |borrowed: &Borrowed| borrowed.was_there && are_mapped(&borrowed.rows);
    let missing = borrowed.iter().find(|borrowed| !is_there(borrowed))?;
    let (what, object) = match &missing.role {
        Role::Pointer => ("a pointer".into(), None),
        Role::Object => ("a CL_MEM_USE_HOST_PTR object".into(), None),
        Role::Argument(name) => (format!("argument `{name}`"), Some(name.clone())),
    };
    let name = command.name();
    let message =
        format!("{name} uses {what}, whose host memory is no longer mapped in the process");
    let finding = Finding {
        object,
        ..Finding::new(FindingKind::HostMemoryGone, &message)
    };
    command.report(finding, |_| ());
    Some(message)
}

fn are_mapped(rows: &Rows) -> bool {
    is_mapped(&bounds(rows)) || rows.iter().all(is_mapped)
}

/// Hashes bytes that may have been freed. Linux copies them, and fails where a load would crash.
fn hash(rows: &Rows) -> Option<blake3::Hash> {
    let pieces = rows.iter().flat_map(|row| {
        let starts = row.clone().step_by(PIECE_SIZE);
        starts.map(|start| libc::iovec {
            iov_base: without_provenance_mut(start),
            iov_len: PIECE_SIZE.min(row.end - start),
        })
    });
    let pieces: Vec<_> = pieces.collect();
    // The first piece is the longest.
    let longest = pieces.first()?.iov_len;
    let per_call = (PIECE_SIZE / longest).min(libc::UIO_MAXIOV as usize);
    let mut hasher = blake3::Hasher::new();
    let mut buffer = Vec::<u8>::new();
    for pieces in pieces.chunks(per_call) {
        buffer.resize(pieces.iter().map(|piece| piece.iov_len).sum(), 0);
        let to = libc::iovec {
            iov_base: buffer.as_mut_ptr().cast(),
            iov_len: buffer.len(),
        };
        // SAFETY: the call writes only to `buffer`, and checks the addresses that it reads from.
        let copied = unsafe {
            libc::process_vm_readv(
                libc::getpid(),
                &to,
                1,
                pieces.as_ptr(),
                pieces.len() as _,
                0,
            )
        };
        if copied != buffer.len() as isize {
            return None;
        }
        hasher.update(&buffer);
    }
    Some(hasher.finalize())
}
