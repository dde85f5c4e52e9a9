//! Links, validates and describes modules in the common form, whichever input they came from.

mod arguments;
mod data;
mod dead_calls;
mod describe;
mod enqueued_blocks;
mod link;
mod references;
pub mod remarks;
mod unsupported;
mod validate;
mod waiting;

pub use data::{SHARED_PREFIX, data_segment, shared_variables};
pub use describe::{describe, expected_group_size};
pub use link::link;
pub use unsupported::{UNSUPPORTED_PREFIX, omit_unsupported_kernels};
pub use validate::make_executable;
