//! The commands and events of one family, and the order that they impose on one another.
//!
//! A command becomes ready when its parent has run and its wait list has completed. It completes
//! when it has run and all its children have completed, and it fails if any of these has failed.

use crate::runtime::event::now;
use opencl_sys::{CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, cl_int};
use std::collections::HashMap;

/// Names a command or a user event, and is the handle of its event. It is never used again.
pub type Id = u64;

pub struct Graph<C> {
    nodes: HashMap<Id, Node<C>>,
    last_id: Id,
    /// Last in, first out: going deep first keeps the queues short.
    ready: Vec<Id>,
    running: Id,
    /// The commands that the running one has enqueued.
    newborn: Vec<Id>,
    /// The events that kernels hold references to.
    pub held_events: usize,
    /// Addresses that are due the nanoseconds from a command's start to its end and completion.
    pub captured: Vec<(u64, [[u8; 8]; 2])>,
}

struct Node<C> {
    /// `None` for a user event, and once the command has started.
    command: Option<C>,
    /// `None` for a user event and for the first command.
    parent: Option<Id>,
    is_user_event: bool,
    /// Conditions still to be met before it is ready.
    unmet: usize,
    /// Things still to end before it is complete: its own run, and each child.
    open: usize,
    /// The first error, if there is one.
    status: cl_int,
    dependants: Vec<Id>,
    references: usize,
    /// Of its start, its end and its completion.
    times: [u64; 3],
    capture: Option<u64>,
}

/// The command that the host enqueued.
const FIRST: Id = 1;

impl<C> Graph<C> {
    /// The first command is running.
    pub fn new() -> Self {
        let mut graph = Self {
            nodes: HashMap::new(),
            last_id: FIRST - 1,
            ready: Vec::new(),
            running: FIRST,
            newborn: Vec::new(),
            held_events: 0,
            captured: Vec::new(),
        };
        graph.insert(None, None);
        graph
    }

    fn insert(&mut self, command: Option<C>, parent: Option<Id>) -> Id {
        self.last_id += 1;
        let node = Node {
            is_user_event: parent.is_none() && self.last_id != FIRST,
            command,
            parent,
            unmet: 1,
            open: 1,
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

    /// An event that kernels may use. Handles come from them, so any number is possible.
    fn event(&mut self, id: Id) -> Option<&mut Node<C>> {
        self.nodes.get_mut(&id).filter(|node| node.references > 0)
    }

    pub fn is_event(&mut self, id: Id) -> bool {
        self.event(id).is_some()
    }

    /// Adds a child of the running command. All in `wait_list` must be events.
    pub fn enqueue(&mut self, command: C, wait_list: &[Id], with_event: bool) -> Id {
        // A command whose completion nothing can see leaves its children to its own parent. A chain
        // then keeps no node for each link, and an endless one does not fill the host's memory.
        let running = self.node(self.running);
        let is_seen =
            running.references > 0 || !running.dependants.is_empty() || running.capture.is_some();
        let parent = running.parent.filter(|_| !is_seen).unwrap_or(self.running);
        let id = self.insert(Some(command), Some(parent));
        self.node(parent).open += 1;
        self.newborn.push(id);
        for &earlier in wait_list {
            let earlier = self.node(earlier);
            if earlier.open > 0 {
                earlier.dependants.push(id);
                self.node(id).unmet += 1;
            } else if earlier.status != CL_COMPLETE {
                self.node(id).status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
            }
        }
        if with_event {
            self.hold(id);
        }
        id
    }

    pub fn create_user_event(&mut self) -> Id {
        let id = self.insert(None, None);
        self.hold(id);
        id
    }

    fn hold(&mut self, id: Id) {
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
            let needed = event.open > 0 && !event.is_user_event;
            self.held_events -= 1;
            if !needed {
                self.nodes.remove(&id);
            }
        }
    }

    pub fn set_user_event(&mut self, id: Id, status: cl_int) {
        let unset = self
            .event(id)
            .is_some_and(|event| event.is_user_event && event.open > 0);
        if unset && status <= CL_COMPLETE {
            self.close(id, status);
        }
    }

    pub fn capture_times(&mut self, id: Id, address: u64) {
        let Some(event) = self.event(id) else { return };
        event.capture = Some(address);
        if event.open == 0 {
            self.deliver_times(id);
        }
    }

    fn deliver_times(&mut self, id: Id) {
        let node = self.node(id);
        let [start, end, complete] = node.times;
        let due = node.capture.take().filter(|_| !node.is_user_event);
        self.captured.extend(due.map(|address| {
            (
                address,
                [end, complete].map(|time| (time - start).to_le_bytes()),
            )
        }));
    }

    /// Ends the run of the running command.
    pub fn finish(&mut self, status: cl_int) {
        self.node(self.running).times[1] = now();
        while let Some(child) = self.newborn.pop() {
            self.meet(child);
        }
        self.close(self.running, status);
    }

    /// Makes a ready command the running one. With it comes whether its wait list has succeeded.
    pub fn start(&mut self) -> Option<(C, bool)> {
        self.running = self.ready.pop()?;
        let node = self.node(self.running);
        node.times[0] = now();
        Some((node.command.take()?, node.status == CL_COMPLETE))
    }

    /// The status of the whole family, once it is complete.
    pub fn status(&self) -> Option<cl_int> {
        let first = &self.nodes[&FIRST];
        (first.open == 0).then_some(first.status)
    }

    fn meet(&mut self, id: Id) {
        let node = self.node(id);
        node.unmet -= 1;
        if node.unmet == 0 {
            self.ready.push(id);
        }
    }

    /// Counts one thing that a node waits for as ended. This may complete a long line of parents.
    fn close(&mut self, mut id: Id, mut status: cl_int) {
        loop {
            let node = self.node(id);
            node.open -= 1;
            if node.status == CL_COMPLETE {
                node.status = status;
            }
            if node.open > 0 {
                return;
            }
            node.times[2] = now();
            status = node.status;
            let (parent, unused) = (node.parent, node.references == 0 && id != FIRST);
            for dependant in std::mem::take(&mut node.dependants) {
                if status != CL_COMPLETE {
                    self.node(dependant).status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
                }
                self.meet(dependant);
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
            assert!(graph.nodes.len() <= 4 && graph.node(head).open > 0);
        }
        graph.finish(CL_COMPLETE);
        graph.start().unwrap();
        assert_eq!(graph.status(), None);
        graph.finish(-5);
        assert_eq!((graph.node(head).status, graph.status()), (-5, Some(-5)));
    }
}
