//! Device-side enqueue, by which a kernel of OpenCL C 2.0 launches other kernels.
//!
//! A launch by the host and all its descendants form a [`LaunchTree`]. The whole tree runs inside
//! the host's command, one launch at a time and each on all threads. A child starts only when its
//! parent has run to its end, which satisfies every enqueue flag.

mod child;
mod graph;
mod operands;
mod tree;

pub use tree::LaunchTree;
