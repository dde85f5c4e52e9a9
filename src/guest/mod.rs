//! Adapts the driver to a host that is short of memory, or that runs under a sanitizer.

pub mod reserve;
pub mod sanitizer;
