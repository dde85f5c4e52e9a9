//! Runs compiled kernels on the host.
