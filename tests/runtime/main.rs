//! Tests queues, events, memory objects and the driver's behaviour in its host's process.

mod buffers;
mod callbacks;
mod calls;
mod checking;
#[path = "../common/mod.rs"]
mod common;
mod events;
mod failures;
mod guest;
mod images;
mod large;
mod leniency;
mod mipmaps;
mod misaligned;
mod motion;
mod random;
mod shared;
mod unwritten;
mod yuv;
