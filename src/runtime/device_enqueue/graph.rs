//! The commands and events of one launch tree, and the order that they impose on one another.
//!
//! A command becomes ready when its parent has run and its wait list has completed. It completes
//! when it has run and all its children have completed, and it fails if any of these has failed.

use crate::activity::now;
use opencl_sys::{CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, cl_int};
use std::collections::HashMap;

/// Names a command or a user event, and serves as the handle of its event. No id is used twice.
pub type Id = u64;

/// The dependencies between commands of type `C`, of which one is running at any time.
pub struct Graph<C> {
    nodes: HashMap<Id, Node<C>>,
    last_id: Id,
    /// The commands that can run. The latest runs first, since going deep keeps the queues short.
    ready: Vec<Id>,
    running: Id,
    /// The commands that the running one has enqueued.
    new_children: Vec<Id>,
    /// The number of events that kernels hold references to.
    pub held_events: usize,
    /// The profiling results that the owner must still store. Each has an address, and the
    /// nanoseconds from a command's start to its end and to its completion.
    pub due_times: Vec<(u64, [[u8; 8]; 2])>,
}

/// A command or a user event.
struct Node<C> {
    /// This is `None` for a user event, and once the command has started.
    command: Option<C>,
    /// This is `None` for a user event and for the root.
    parent: Option<Id>,
    is_user_event: bool,
    /// How many things must still happen before it is ready: the end of the run that enqueued it,
    /// and the completion of each event in its wait list.
    unmet_conditions: usize,
    /// How many things must still end before it is complete: its own run, and each child.
    unfinished: usize,
    /// The first error, or else `CL_COMPLETE`.
    status: cl_int,
    /// The commands whose wait lists hold this one.
    dependants: Vec<Id>,
    /// The kernels' count of references to its event.
    references: usize,
    /// The times of its start, its end and its completion.
    times: [u64; 3],
    /// The address that `capture_event_profiling_info` wants the times stored at.
    capture: Option<u64>,
}

/// The command that the host enqueued.
const ROOT: Id = 1;

impl<C> Graph<C> {
    /// Makes a graph in which the root is running.
    pub fn new() -> Self {
        let mut graph = Self {
            nodes: HashMap::new(),
            last_id: ROOT - 1,
            ready: Vec::new(),
            running: ROOT,
            new_children: Vec::new(),
            held_events: 0,
            due_times: Vec::new(),
        };
        graph.insert(None, None);
        graph
    }

    fn insert(&mut self, command: Option<C>, parent: Option<Id>) -> Id {
        self.last_id += 1;
        let node = Node {
            is_user_event: parent.is_none() && self.last_id != ROOT,
            command,
            parent,
            unmet_conditions: 1,
            unfinished: 1,
            status: CL_COMPLETE,
            dependants: Vec::new(),
            references: 0,
            times: [0; 3],
            capture: None,
        };
        self.nodes.insert(self.last_id, node);
        self.last_id
    }

    fn node(&mut self, id: Id) -> &mut Node<C> {
        self.nodes
            .get_mut(&id)
            .expect("a node stays until it is complete")
    }

    /// Returns the event with this handle, if kernels may use it. A kernel can pass any number.
    fn event(&mut self, id: Id) -> Option<&mut Node<C>> {
        self.nodes.get_mut(&id).filter(|node| node.references > 0)
    }

    pub fn is_event(&mut self, id: Id) -> bool {
        self.event(id).is_some()
    }

    /// Adds a child of the running command. Each id in `wait_list` must pass `is_event`.
    pub fn enqueue(&mut self, command: C, wait_list: &[Id], with_event: bool) -> Id {
        // A command whose completion nothing can see hands its children to its own parent. A chain
        // then keeps no node for each link, and an endless one does not fill the host's memory.
        let running = self.node(self.running);
        let is_observed =
            running.references > 0 || !running.dependants.is_empty() || running.capture.is_some();
        let parent = running
            .parent
            .filter(|_| !is_observed)
            .unwrap_or(self.running);
        let id = self.insert(Some(command), Some(parent));
        self.node(parent).unfinished += 1;
        self.new_children.push(id);
        for &earlier in wait_list {
            let earlier = self.node(earlier);
            if earlier.unfinished > 0 {
                earlier.dependants.push(id);
                self.node(id).unmet_conditions += 1;
            } else if earlier.status != CL_COMPLETE {
                self.node(id).status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
            }
        }
        if with_event {
            self.create_event(id);
        }
        id
    }

    pub fn create_user_event(&mut self) -> Id {
        let id = self.insert(None, None);
        self.create_event(id);
        id
    }

    /// Gives a node the first reference to its event.
    fn create_event(&mut self, id: Id) {
        self.node(id).references = 1;
        self.held_events += 1;
    }

    pub fn retain(&mut self, id: Id) {
        if let Some(event) = self.event(id) {
            event.references += 1;
        }
    }

    pub fn release(&mut self, id: Id) {
        let Some(event) = self.event(id) else { return };
        event.references -= 1;
        if event.references == 0 {
            // Nothing can set a user event any more, so only its dependants could need it.
            let needed = event.unfinished > 0 && !event.is_user_event;
            self.held_events -= 1;
            if !needed {
                self.nodes.remove(&id);
            }
        }
    }

    pub fn set_user_event(&mut self, id: Id, status: cl_int) {
        let unset = self
            .event(id)
            .is_some_and(|event| event.is_user_event && event.unfinished > 0);
        if unset && status <= CL_COMPLETE {
            self.finish_part(id, status);
        }
    }

    pub fn capture_times(&mut self, id: Id, address: u64) {
        let Some(event) = self.event(id) else { return };
        event.capture = Some(address);
        if event.unfinished == 0 {
            self.deliver_times(id);
        }
    }

    fn deliver_times(&mut self, id: Id) {
        let node = self.node(id);
        let [start, end, complete] = node.times;
        let due = node.capture.take().filter(|_| !node.is_user_event);
        self.due_times.extend(due.map(|address| {
            (
                address,
                [end, complete].map(|time| (time - start).to_le_bytes()),
            )
        }));
    }

    /// Ends the run of the running command.
    pub fn finish(&mut self, status: cl_int) {
        self.node(self.running).times[1] = now();
        while let Some(child) = self.new_children.pop() {
            self.meet_condition(child);
        }
        self.finish_part(self.running, status);
    }

    /// Makes a ready command the running one. Returns it, and whether its wait list has succeeded.
    pub fn start(&mut self) -> Option<(C, bool)> {
        self.running = self.ready.pop()?;
        let node = self.node(self.running);
        node.times[0] = now();
        Some((node.command.take()?, node.status == CL_COMPLETE))
    }

    /// Returns the status of the whole tree, once that is complete.
    pub fn status(&self) -> Option<cl_int> {
        let root = &self.nodes[&ROOT];
        (root.unfinished == 0).then_some(root.status)
    }

    /// Counts one of the things that a command waits for as done.
    fn meet_condition(&mut self, id: Id) {
        let node = self.node(id);
        node.unmet_conditions -= 1;
        if node.unmet_conditions == 0 {
            self.ready.push(id);
        }
    }

    /// Counts the run or a child of a node as ended. This may complete a long line of ancestors.
    fn finish_part(&mut self, mut id: Id, mut status: cl_int) {
        loop {
            let node = self.node(id);
            node.unfinished -= 1;
            if node.status == CL_COMPLETE {
                node.status = status;
            }
            if node.unfinished > 0 {
                return;
            }
            node.times[2] = now();
            status = node.status;
            let parent = node.parent;
            let unused = node.references == 0 && id != ROOT;
            for dependant in std::mem::take(&mut node.dependants) {
                if status != CL_COMPLETE {
                    self.node(dependant).status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
                }
                self.meet_condition(dependant);
            }
            self.deliver_times(id);
            if unused {
                self.nodes.remove(&id);
            }
            let Some(parent) = parent else { return };
            id = parent;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_keeps_few_nodes_and_passes_its_failure_up() {
        let mut graph = Graph::new();
        let head = graph.enqueue((), &[], true);
        for _ in 0..100 {
            graph.finish(CL_COMPLETE);
            assert_eq!(graph.start(), Some(((), true)));
            graph.enqueue((), &[], false);
            assert!(graph.nodes.len() <= 4 && graph.node(head).unfinished > 0);
        }
        graph.finish(CL_COMPLETE);
        graph.start().unwrap();
        assert_eq!(graph.status(), None);
        graph.finish(-5);
        assert_eq!((graph.node(head).status, graph.status()), (-5, Some(-5)));
    }
}
