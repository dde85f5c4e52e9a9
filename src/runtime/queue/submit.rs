//! Puts commands into a queue, and waits for a queue to become empty.

use super::call_name::call_name;
use super::deferral::Deferral;
use super::failure::earlier_failure;
use super::object::Queue;
use crate::activity::{self, CommandActivity};
use crate::check::{Placement, QueueWatch};
use crate::error::{bail, catch_panic};
use crate::runtime::command::Work;
use crate::runtime::event::{Dependency, Event, scheduler};
use crate::{Error, Result};
use opencl_sys::*;
use softgen_abi::totals::Subject;
use std::sync::Arc;

/// A command on its way into a queue.
pub struct Command {
    pub command_type: cl_command_type,
    pub work: Box<dyn Work>,
    /// Whether the enqueue call returns only when the command has ended.
    pub blocking: bool,
}

/// The work of a command that has already run without an event, and has failed.
struct Failed(Error);

impl Work for Failed {
    fn run(&self) -> Result<()> {
        Err(self.0.clone())
    }

    fn is_short(&self) -> bool {
        true
    }
}

impl Queue {
    /// Enqueues `command` to run after the events of `wait_list`. If the application wants the command's
    /// event, `publish` is given that before the command can run or, if it blocks, once it has
    /// succeeded. Only a blocking command can return an error.
    pub fn submit(
        self: &Arc<Self>,
        command: Command,
        wait_list: &[Arc<Event>],
        mut publish: Option<impl FnOnce(&Arc<Event>)>,
    ) -> Result<()> {
        let Command {
            command_type,
            mut work,
            blocking,
        } = command;
        let is_short = work.is_short();
        let deferral = Deferral::get().map(|deferral| (deferral, work.may_block()));
        // A marker or barrier without a wait list waits for everything, even out of order.
        let is_in_order = !self.has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let after_all = is_in_order
            || (matches!(command_type, CL_COMMAND_MARKER | CL_COMMAND_BARRIER)
                && wait_list.is_empty());
        let examine = |watch: &QueueWatch| watch.examine(call_name(command_type), work.footprint());
        let examined = self.watch.as_ref().map(examine);
        let activity = activity::is_recorded().then(|| {
            let subject = work.launch_subject().unwrap_or_else(|| Subject::Command {
                call: call_name(command_type).into(),
            });
            let earlier = wait_list.iter().filter_map(|event| event.activity.get());
            CommandActivity::new(
                subject,
                work.bytes_written() as u64,
                earlier.map(Box::as_ref),
            )
        });

        let is_unobserved =
            publish.is_none() && deferral.is_none() && examined.is_none() && activity.is_none();
        let needs_no_event =
            is_unobserved && is_in_order && is_short && wait_list.is_empty() && !work.may_block();

        // Dropping the work can run the application's callbacks, so that waits until the lock is released.
        let _finished;
        let mut order = self.order.lock();
        // An event would take a quarter of a short command's time. The lock keeps the order in its place.
        if needs_no_event && order.is_idle() && !self.failures.is_stopped() {
            let Err(error) = catch_panic(|| work.run()) else {
                drop(order);
                drop(work);
                if blocking {
                    scheduler().wait_for_callbacks();
                }
                return Ok(());
            };
            _finished = std::mem::replace(&mut work, Box::new(Failed(error)));
        }
        let watch = self.watch.as_ref().zip(examined).map(|(watch, examined)| {
            let placement = Placement {
                after_all,
                is_barrier: command_type == CL_COMMAND_BARRIER,
            };
            let earlier = wait_list.iter().filter_map(|event| event.stamp());
            watch.place(examined, placement, earlier)
        });
        let position = order.next_position();
        self.failures.resume_for(position, command_type);
        let event = Event::command(self.clone(), position, command_type, work);
        if let Some(activity) = activity {
            _ = event.activity.set(activity);
        }
        order.append(&event, after_all);
        if self.context().shared_memory().was_used() {
            order.beside_shared_memory.push(&event);
        }
        if let Some((deferral, may_block)) = deferral {
            deferral.hold(&event, may_block);
        }
        drop(order);

        if let Some(watch) = watch {
            if !blocking {
                watch.watch_source();
            }
            event.set_watch(watch);
        }
        for earlier in wait_list {
            event.depend_on(earlier, Dependency::WaitList);
        }
        if let Some(publish) = publish.take_if(|_| !blocking) {
            publish(&event);
        }
        if event.finish_enqueuing() {
            if blocking || is_short {
                scheduler().run(event.clone(), |_| false);
            } else {
                scheduler().post(vec![event.clone()]);
            }
        }
        if blocking {
            self.block_on(&event)?;
            if let Some(publish) = publish {
                publish(&event);
            }
        } else if let Some((deferral, _)) = deferral {
            deferral.finish_enqueuing(&event);
        }
        Ok(())
    }

    /// Makes sure that the commands which were enqueued so far will run.
    pub fn flush(&self) {
        scheduler().flush();
        if let Some(deferral) = Deferral::get() {
            deferral.flush(self);
        }
    }

    /// Waits for a blocking command, and returns the result of its enqueue call.
    fn block_on(&self, event: &Event) -> Result<()> {
        scheduler().wait(event);
        scheduler().wait_for_callbacks();
        match (event.reveal_status(), event.cause()) {
            (CL_COMPLETE, _) => self.failures.check(),
            (status, Some(cause)) => Err(earlier_failure(cause).with_code(status)),
            (_, None) => bail!(
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "an event of the wait list has failed"
            ),
        }
    }

    /// Returns the commands that may still use SVM or USM, from the oldest to the newest.
    pub(in crate::runtime) fn commands_beside_shared_memory(&self) -> Vec<Arc<Event>> {
        self.order.lock().beside_shared_memory.to_vec()
    }

    /// Does what `clFinish` does: waits until every command that was enqueued so far has ended, and
    /// fails if a failure has stopped the queue.
    pub fn finish(&self) -> Result<()> {
        let order = self.order.lock();
        let frontier = order.frontier();
        let tell_checker = self.watch.as_ref().map(QueueWatch::finishing);
        drop(order);
        // A thread that waits for a command also runs the earlier ones, so the newest goes first.
        for event in frontier.iter().rev() {
            scheduler().wait(event);
        }
        if let Some(tell_checker) = tell_checker {
            tell_checker();
        }
        scheduler().wait_for_callbacks();
        self.failures.check()
    }
}
