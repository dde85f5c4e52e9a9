//! The wait of `clMemBlockingFreeINTEL`, for the commands that could be using an allocation.

use super::context::Context;
use super::event::{Event, scheduler};
use super::memory::SharedAllocation;
use opencl_sys::{CL_COMMAND_NDRANGE_KERNEL, CL_COMMAND_TASK, CL_COMPLETE};
use std::collections::HashSet;
use std::sync::Arc;

/// Returns when `allocation` can be freed without harm to a command of `context`.
///
/// Any kernel can find the allocation through a pointer in memory, so this waits for every command,
/// with one exception. A command that a user event holds back may have to wait for the very thread
/// that is freeing. Unless it was given the allocation, it is not waited for. If it is a launch, it
/// keeps the bytes alive instead.
pub fn wait_for_users(context: &Context, allocation: &Arc<SharedAllocation>) {
    let queues = context.queues.on_host();
    let commands: Vec<_> = queues
        .iter()
        .flat_map(|queue| queue.commands_beside_shared_memory())
        .filter(|command| !command.has_ended())
        .collect();
    if commands.is_empty() {
        return;
    }
    let held_back = held_back(context);
    // A thread that waits for a command also runs the earlier ones, so the newest goes first.
    for command in commands.iter().rev() {
        if !held_back.contains(&Arc::as_ptr(command)) || command.was_given(allocation) {
            scheduler().wait(command);
        } else if matches!(
            command.command_type,
            CL_COMMAND_NDRANGE_KERNEL | CL_COMMAND_TASK
        ) {
            let kept = context.shared_memory().keep_for_kernels(allocation);
            command.add_callback(CL_COMPLETE, Box::new(move |_, _| drop(kept)));
        }
    }
}

/// Returns the commands that cannot start until the application sets a user event.
fn held_back(context: &Context) -> HashSet<*const Event> {
    let mut found = HashSet::new();
    let mut unvisited = context.user_events.lock().to_vec();
    while let Some(event) = unvisited.pop() {
        let dependants = event.dependants().into_iter();
        unvisited.extend(dependants.filter(|dependant| found.insert(Arc::as_ptr(dependant))));
    }
    found
}
