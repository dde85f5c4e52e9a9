//! The objects behind the handles: contexts, memory, programs, kernels, queues and events.

pub mod blocking_free;
mod checked_launch;
pub mod command;
pub mod context;
pub mod destructors;
mod device_enqueue;
pub mod event;
mod job;
pub mod kernel;
mod kernel_allocations;
pub mod kernel_args;
mod kernel_width;
pub mod launch;
pub mod launch_range;
pub mod memory;
pub mod motion;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod scheduler;
mod snapshot;
pub mod tolerate;
mod weak_list;
