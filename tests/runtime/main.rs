//! Queues, events, memory objects and the driver's conduct in its host.

mod buffers;
mod calls;
#[path = "../common/mod.rs"]
mod common;
mod events;
mod guest;
mod images;
mod misaligned;
mod motion;
mod random;
mod shared;
