//! The objects behind the handles: contexts, memory, programs, kernels, queues and events.

pub mod kernel;
pub mod launch;
pub mod program;
