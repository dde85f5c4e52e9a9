//! Adapts the driver to a host that is short of memory, that frees memory too early, or that runs under
//! a sanitizer.

pub mod pages;
pub mod reserve;
pub mod sanitizer;
