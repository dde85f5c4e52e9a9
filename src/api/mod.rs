//! The C entry points: each checks its arguments, then makes one call down.

mod dispatch;
mod enqueue;
mod entry;
mod info;
mod object;
mod pointer;
mod transfer;

mod accelerator;
mod buffer;
mod context;
mod device;
mod event;
mod image;
mod image_commands;
mod kernel;
mod kernel_args;
mod kernel_info;
mod launch;
mod leaks;
mod memory;
mod native;
mod pipe;
mod platform;
mod program;
mod program_info;
mod queue;
mod sampler;
mod sharing;
mod svm;
mod usm;

/// Every module that defines entry points.
const ENTRY_POINTS: &[&[entry::EntryPoint]] = &[
    accelerator::ENTRY_POINTS,
    buffer::ENTRY_POINTS,
    context::ENTRY_POINTS,
    device::ENTRY_POINTS,
    event::ENTRY_POINTS,
    image::ENTRY_POINTS,
    image_commands::ENTRY_POINTS,
    kernel::ENTRY_POINTS,
    kernel_args::ENTRY_POINTS,
    kernel_info::ENTRY_POINTS,
    launch::ENTRY_POINTS,
    memory::ENTRY_POINTS,
    native::ENTRY_POINTS,
    pipe::ENTRY_POINTS,
    platform::ENTRY_POINTS,
    program::ENTRY_POINTS,
    program_info::ENTRY_POINTS,
    queue::ENTRY_POINTS,
    sampler::ENTRY_POINTS,
    sharing::ENTRY_POINTS,
    svm::ENTRY_POINTS,
    usm::ENTRY_POINTS,
];

/// What a module of entry points needs.
mod prelude {
    pub(super) use super::enqueue::{Enqueued, Submission};
    pub(super) use super::entry::{Address, Answer, Created, Pointer, Status, entry_points};
    pub(super) use super::info::Info;
    pub(super) use super::object::{Handle, Object};
    pub(super) use super::pointer::{In, Out, UserData};
    pub(super) use crate::error::{Error, Result, bail, ensure};
    pub(super) use crate::handle::Identity;
    pub(super) use crate::runtime::{context::Context, event::Event, memory::Memory, queue::Queue};
    pub(super) use opencl_sys::*;
    pub(super) use std::ffi::{c_char, c_void};
    pub(super) use std::sync::Arc;
}
