//! Checks what lies between the commands of a context: their order, and the host's part in it.
//!
//! Each command gets its place in the [`Order`] when it is enqueued. Once it has run, the bytes that
//! it used are compared with those of the earlier commands in the [`History`]. Every list has a
//! limit, so the time and the memory for a command do not grow with the number of commands.

mod clock;
mod command;
mod footprint;
mod history;
mod host_memory;
mod maps;
mod order;

pub use footprint::{
    Allocation, AllocationKind, Borrowed, Footprint, MapChange, MappingName, Operand, Role, Rows,
};
pub use order::{Placement, Stamp};

use clock::Clock;
use command::Command;
use footprint::bounds;
use history::{History, Race};
use host_memory::{Sources, find_missing};
use maps::Maps;
use order::{Lane, Order};
use parking_lot::Mutex;
use softgen_abi::record::{Finding, FindingKind};
use std::sync::Arc;

/// The checker of one context's commands.
#[derive(Clone, Default)]
pub struct Commands(Arc<Mutex<State>>);

/// Findings are reported after the lock on this has been released.
#[derive(Default)]
struct State {
    order: Order,
    history: History,
    sources: Sources,
    maps: Maps,
    queues: u64,
    has_out_of_order_queue: bool,
    enqueued: u64,
    /// The number of commands that have been enqueued, and have not ended.
    unfinished: usize,
}

impl Commands {
    pub fn queue_created(&self, is_out_of_order: bool) -> QueueWatch {
        let mut state = self.0.lock();
        state.queues += 1;
        state.has_out_of_order_queue |= is_out_of_order;
        QueueWatch {
            commands: self.clone(),
            number: state.queues,
            lane: state.order.open_lane().into(),
        }
    }

    /// Returns whether the context has had the queues that it takes for two commands to race.
    pub fn may_race(&self) -> bool {
        let state = self.0.lock();
        state.has_out_of_order_queue || state.order.has_several_lanes()
    }

    pub fn user_event_created(&self) -> Arc<Stamp> {
        Arc::new(self.0.lock().order.stamp_user_event())
    }

    /// Is called before the event lets any command start.
    pub fn user_event_set(&self, event: &Stamp) {
        self.0.lock().order.set_user_event(event);
    }

    /// Notes that the host is about to learn that a command has started, or that it `has_ended`.
    pub fn host_learns(&self, command: &Stamp, has_ended: bool) {
        self.learn(|known| match has_ended {
            true => command.add_to(known),
            false => known.join(&command.before),
        });
    }

    fn learn(&self, add: impl FnOnce(&mut Clock)) {
        let mut state = self.0.lock();
        let State { order, sources, .. } = &mut *state;
        add(&mut order.known);
        let changed = sources.finish_known(&order.known);
        drop(state);
        changed.report();
    }
}

/// The checker's view of one queue for the host's commands.
pub struct QueueWatch {
    commands: Commands,
    number: u64,
    lane: Mutex<Lane>,
}

impl QueueWatch {
    /// Examines a command that this thread is enqueuing through `call`.
    pub fn examine(&self, call: &'static str, mut footprint: Footprint) -> Examined {
        if let Some((name, change)) = &footprint.mapping {
            if *change == MapChange::Unmap {
                let mapped = self.commands.0.lock().maps.remove(name);
                footprint.operands.extend(mapped);
            }
            // The host sees the bytes at the mapping's pointer, from a map to its unmap.
            let size = footprint
                .operands
                .first()
                .map_or(0, |it| bounds(&it.rows).len());
            footprint.may_change.push(name.pointer..name.pointer + size);
            // The end of a mapping for reading does nothing to the bytes.
            (footprint.operands).retain(|operand| operand.writes || *change == MapChange::Map);
        }
        let launch = footprint.launch.as_ref();
        let launch = launch.map(|launch| launch.origin.clone());
        let uses_memory = launch.is_some() || !footprint.operands.is_empty();
        let command = uses_memory.then(|| Command::new(call, self.number, launch));
        if let (Some(command), Some((name, MapChange::Map))) = (&command, &footprint.mapping) {
            self.add_mapping(command, name, footprint.operands[0].clone());
        }
        Examined { command, footprint }
    }

    /// Gives a command its place. The calls must come in the order of the queue.
    pub fn place<'a>(
        &self,
        examined: Examined,
        placement: Placement,
        wait_list: impl Iterator<Item = &'a Stamp>,
    ) -> Box<CommandWatch> {
        let mut state = self.commands.0.lock();
        let stamp = (state.order).stamp_command(&mut self.lane.lock(), placement, wait_list);
        (state.sources).note_enqueued(&stamp.before, &examined.footprint);
        state.enqueued += 1;
        state.unfinished += 1;
        Box::new(CommandWatch {
            commands: self.commands.clone(),
            stamp: Arc::new(stamp),
            sequence: state.enqueued,
            examined,
            has_run: false,
        })
    }

    /// Returns a function to call once the commands that are now in the queue have ended.
    pub fn finishing(&self) -> impl FnOnce() {
        let all = self.lane.lock().all.clone();
        move || self.commands.learn(|known| known.join(&all))
    }

    /// Notes the mapping that `command` makes of `bytes`.
    fn add_mapping(&self, command: &Arc<Command>, name: &MappingName, bytes: Operand) {
        let other = self
            .commands
            .0
            .lock()
            .maps
            .add(name, bytes, command.clone());
        // A mapping of SVM is no copy, and drivers accept a second one.
        if let Some(other) = other.filter(|_| name.object != 0) {
            let message = format!(
                "{} maps bytes that are still mapped, and one of the two mappings is for writing",
                command.call
            );
            let finding = Finding::new(FindingKind::OverlappingMaps, message);
            command.report(finding, |finding| finding.other = Some(other.origin()));
        }
    }
}

impl Drop for QueueWatch {
    fn drop(&mut self) {
        self.commands.0.lock().order.close_lane(self.lane.get_mut());
    }
}

/// A command that has no place yet.
pub struct Examined {
    /// This is `None` for a command that uses no memory.
    command: Option<Arc<Command>>,
    footprint: Footprint,
}

/// Follows a command from its enqueue to its end.
pub struct CommandWatch {
    commands: Commands,
    pub stamp: Arc<Stamp>,
    sequence: u64,
    examined: Examined,
    has_run: bool,
}

impl CommandWatch {
    /// Starts to watch the source of a command that does not block. It must not have run yet.
    pub fn watch_source(&self) {
        if let Some(command) = &self.examined.command {
            let mut state = self.commands.0.lock();
            let changed =
                (state.sources).watch(self.stamp.number, command, &self.examined.footprint);
            drop(state);
            changed.report();
        }
    }

    /// Runs the command's `work`. The error says why it could not be run without a crash.
    pub fn observe<T>(&mut self, work: impl FnOnce() -> T) -> Result<T, String> {
        let Examined { command, footprint } = &self.examined;
        let number = self.stamp.number;
        if let Some(command) = command
            && let Some(message) = find_missing(command, &footprint.borrowed)
        {
            return Err(message);
        }
        let mut state = self.commands.0.lock();
        let State { order, sources, .. } = &mut *state;
        let mut before = self.stamp.before.clone();
        let known = order.known_at_release(&self.stamp);
        known.inspect(|known| before.join(known));
        sources.start(number, known.is_some());
        let changed = sources.allow_changes(number, &before, footprint);
        drop(state);
        changed.report();
        if footprint.calls_host {
            self.commands.host_learns(&self.stamp, false);
        }

        let result = work();
        self.has_run = true;

        let visits = command
            .iter()
            .flat_map(|command| history::visits(footprint, command, number, self.sequence));
        let visits: Vec<_> = visits.collect();
        let mut state = self.commands.0.lock();
        let State {
            order,
            history,
            sources,
            unfinished,
            ..
        } = &mut *state;
        let changed = sources.allow_changes(number, &before, footprint);
        // Whatever is enqueued from here on is ordered after all that the host knows.
        let settled = (*unfinished == 1).then_some(&order.known);
        let races = visits
            .into_iter()
            .flat_map(|visit| history.add(visit, &before, settled));
        let races: Vec<_> = races.collect();
        drop(state);
        changed.report();
        races.iter().for_each(Race::report);
        Ok(result)
    }
}

impl Drop for CommandWatch {
    fn drop(&mut self) {
        let mut state = self.commands.0.lock();
        state.unfinished -= 1;
        if let (false, Some((name, MapChange::Map))) =
            (self.has_run, &self.examined.footprint.mapping)
        {
            state.maps.remove(name);
        }
    }
}
