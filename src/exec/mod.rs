//! Runs compiled kernels on the host.
//!
//! A [`ProgramState`] holds the machine code of each variant of each kernel. A [`Job`] is one
//! variant with a range and arguments. [`run`] gives each thread a table of surfaces and hands out
//! the work-groups.
//!
//! This module knows nothing of OpenCL objects or of checking mode. It reaches the layers above it
//! through three interfaces: [`SharedMemory`], [`Enqueuer`] and [`Observer`].

mod addresses;
mod code;
pub mod coverage;
mod enqueuer;
mod enter;
mod error;
mod group_order;
pub mod host;
mod inherited;
mod job;
mod junk;
pub mod loader;
mod observer;
mod pages;
mod pointees;
mod pool;
mod printf;
mod private;
mod range;
mod resolver;
mod schedule;
mod segment;
mod services;
mod shadows;
mod shared;
mod state;
mod surfaces;
mod threads;
mod tiers;
mod time_limit;
mod transfer;
mod variant;
mod views;
mod worker;

pub use addresses::LOW_SHARED_WINDOW;
pub use enqueuer::{CallerMemory, Enqueuer};
pub use error::{Error, Result};
pub use inherited::InheritedMemory;
pub use job::{Binding, Job};
pub use junk::Junk;
pub use observer::{Observer, ThreadObserver};
pub use pages::{MAX_PAGE, Pages};
pub use pool::for_each_chunk;
pub use range::NdRange;
pub use resolver::Resolver;
pub use schedule::run;
pub use shadows::Shadow;
pub use shared::{Allocation, SharedMemory};
pub use state::{Compile, KernelState, ProgramState, Specialisation};
pub use threads::{PerProcess, fork_count, spawn_thread, thread_count};
pub use tiers::first_tier;
pub use time_limit::TimeLimit;
