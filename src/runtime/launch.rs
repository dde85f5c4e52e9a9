//! Kernel launches.
