//! The entry points of the OpenCL API.
//!
//! An entry point checks its arguments in the order of the specification's list of errors, and then
//! makes one call into the runtime. Handles and the application's pointers end at this layer.

// How calls reach the driver.
mod dispatch;
mod extensions;
mod shim;

// What several entry points share.
mod enqueue;
mod info;
mod leaks;
mod memory_flags;
mod memory_request;
mod object;
mod queue_properties;
mod shared_memory;
mod transfer;
mod yuv;

// The entry points.
mod accelerator;
mod buffer;
mod buffer_commands;
mod context;
mod device;
mod event;
mod image;
mod image_commands;
mod image_info;
mod kernel;
mod kernel_args;
mod kernel_info;
mod launch;
mod map;
mod marker;
mod memory;
mod native;
mod pipe;
mod platform;
mod program;
mod program_build;
mod program_info;
mod queue;
mod sampler;
mod sharing;
mod svm;
mod test_runner;
mod usm;

/// The C functions of all entry points, for the dispatch table and the list of extension functions.
mod c_functions {
    pub(super) use super::{
        accelerator::*, buffer::*, buffer_commands::*, context::*, device::*, event::*, image::*,
        image_commands::*, image_info::*, kernel::*, kernel_args::*, kernel_info::*, launch::*,
        map::*, marker::*, memory::*, native::*, pipe::*, platform::*, program::*,
        program_build::*, program_info::*, queue::*, sampler::*, sharing::*, svm::*, usm::*,
    };
}

/// What a module of entry points needs.
mod prelude {
    pub(super) use super::enqueue::{Enqueued, Submission};
    pub(super) use super::info::{Answer, Info};
    pub(super) use super::object::{Handle, Object};
    pub(super) use super::shim::{
        Address, Created, HostDestination, HostSource, In, InArray, InBytes, InProperties,
        InString, Out, OutArray, OutBytes, Pointer, Status, entry_points,
    };
    pub(super) use crate::device::Leniency;
    pub(super) use crate::error::{Error, Result, bail, ensure};
    pub(super) use crate::handle::Identity;
    pub(super) use crate::runtime::tolerate::{ensure_or_tolerate, tolerate};
    pub(super) use crate::runtime::{context::Context, event::Event, memory::Memory, queue::Queue};
    pub(super) use opencl_sys::*;
    pub(super) use std::ffi::{c_char, c_void};
    pub(super) use std::sync::Arc;
}
