//! Command queues.
//!
//! A queue holds no commands. It only gives each command the dependencies that the queue's order
//! implies, and the graph of events does the rest.

mod call_name;
mod deferral;
mod failure;
mod list;
mod object;
mod order;
mod submit;

pub use deferral::Deferral;
pub(super) use failure::Cause;
pub use list::Queues;
pub use object::{Queue, QueueOptions};
pub use submit::Command;
