//! Puts commands into a queue, and waits for a queue to become empty.

use super::object::Queue;
use crate::Result;
use crate::runtime::command::Work;
use crate::runtime::event::{Dependency, Event, scheduler};
use opencl_sys::*;
use std::sync::Arc;

/// A command on its way into a queue.
pub struct Command {
    pub command_type: cl_command_type,
    pub work: Box<dyn Work>,
    /// Whether the enqueue call returns only when the command has ended.
    pub blocking: bool,
}

impl Queue {
    /// Enqueues `command` to run after the events of `wait_list`. `publish` is given the command's
    /// event before the command can run. Only a blocking command can return an error.
    pub fn submit(
        self: &Arc<Self>,
        command: Command,
        wait_list: &[Arc<Event>],
        publish: impl FnOnce(&Arc<Event>),
    ) -> Result<()> {
        let Command {
            command_type,
            work,
            blocking,
        } = command;
        let run_here = blocking || work.is_quick();
        // A marker or barrier without a wait list waits for everything, even out of order.
        let after_all = !self.has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
            || (matches!(command_type, CL_COMMAND_MARKER | CL_COMMAND_BARRIER)
                && wait_list.is_empty());

        let mut order = self.order.lock();
        let event = Event::command(self.clone(), order.next_position(), command_type, work);
        order.append(&event, after_all);
        drop(order);

        for earlier in wait_list {
            event.depend_on(earlier, Dependency::WaitList);
        }
        publish(&event);
        if event.finish_enqueuing() {
            if run_here {
                scheduler().run(event.clone(), |_| false);
            } else {
                scheduler().post(vec![event.clone()]);
            }
        }
        if blocking {
            Event::wait_for_all(&[event])?;
            self.take_failure()?;
        }
        Ok(())
    }

    /// Returns when every command that was enqueued so far has ended.
    pub fn drain(&self) {
        let frontier = self.order.lock().frontier();
        // A thread that waits for a command also runs the earlier ones, so the newest goes first.
        for event in frontier.iter().rev() {
            scheduler().wait(event);
        }
    }

    /// Does what `clFinish` does: drains the queue, and returns any failure that is unreported.
    pub fn finish(&self) -> Result<()> {
        self.drain();
        scheduler().wait_for_callbacks();
        self.take_failure()
    }
}
