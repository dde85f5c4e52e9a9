//! The C entry points: each checks its arguments, then makes one call down.

mod dispatch;
mod entry;
mod info;
mod object;
mod pointer;

mod device;
mod kernel;
mod launch;
mod platform;
mod program;

/// Every module that defines entry points.
const ENTRY_POINTS: &[&[entry::EntryPoint]] = &[
    device::ENTRY_POINTS,
    kernel::ENTRY_POINTS,
    launch::ENTRY_POINTS,
    platform::ENTRY_POINTS,
    program::ENTRY_POINTS,
];

/// What a module of entry points needs.
mod prelude {
    pub(super) use super::entry::{Address, Answer, Created, Pointer, Status, entry_points};
    pub(super) use super::info::Info;
    pub(super) use super::object::{Handle, Object};
    pub(super) use super::pointer::{In, Out, UserData};
    pub(super) use crate::error::{Error, Result, bail, ensure};
    pub(super) use crate::handle::Identity;
    pub(super) use opencl_sys::*;
    pub(super) use std::ffi::{c_char, c_void};
    pub(super) use std::sync::Arc;
}
