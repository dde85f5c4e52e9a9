//! Queues, events, memory objects and the driver's conduct in its host. None of it needs a compiler.

mod buffers;
mod calls;
#[path = "../common/mod.rs"]
mod common;
mod events;
mod guest;
mod images;
mod random;
mod shared;
