//! An OpenCL driver that presents an Intel GPU and runs its kernels on the CPU.

mod api;
pub mod build;
pub mod device;
pub mod exec;
mod runtime;
