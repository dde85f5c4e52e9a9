//! A context: a set of devices, with the queues, shared allocations and checker that belong to it.

use super::destructors::Destructors;
use super::event::Event;
use super::memory::SharedAllocations;
use super::queue::Queues;
use super::weak_list::WeakList;
use crate::check::{Checker, HangCheck};
use crate::device::{Device, Version};
use crate::error::ensure;
use crate::handle::Identity;
use crate::{Error, Result};
use opencl_sys::*;
use parking_lot::Mutex;
use std::sync::Arc;

/// The application's callback for errors and hints.
pub type Notify = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    pub identity: Identity,
    /// The property list as the application gave it.
    pub properties: Vec<cl_context_properties>,
    pub destructors: Destructors,
    pub queues: Queues,
    pub(super) user_events: Mutex<WeakList<Event>>,
    devices: Vec<Arc<Device>>,
    shared: Arc<SharedAllocations>,
    notify: Option<Notify>,
    /// The `CL_CONTEXT_DIAGNOSTICS_LEVEL_*_INTEL` of the hints that the application asked for.
    hint_levels: u64,
    checker: Option<Checker>,
    hang_check: Option<HangCheck>,
}

impl Context {
    /// `devices` must not be empty, and must not hold a device twice.
    pub fn new(
        devices: Vec<Arc<Device>>,
        properties: Vec<cl_context_properties>,
        notify: Option<Notify>,
        hint_levels: u64,
    ) -> Arc<Self> {
        Arc::new(Self {
            identity: Identity::default(),
            properties,
            destructors: Destructors::default(),
            queues: Queues::default(),
            user_events: Mutex::default(),
            devices,
            shared: Arc::default(),
            notify,
            hint_levels,
            checker: Checker::from_settings().inspect(Checker::context_created),
            hang_check: HangCheck::from_settings(),
        })
    }

    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    /// Returns the checker, if checking mode is on.
    pub fn checker(&self) -> Option<&Checker> {
        self.checker.as_ref()
    }

    /// Returns the hang check, if launches have a time limit.
    pub fn hang_check(&self) -> Option<HangCheck> {
        self.hang_check
    }

    /// Returns the OpenCL version of the context's platform.
    pub fn version(&self) -> Version {
        self.devices[0].platform().version()
    }

    pub fn any_device(&self, test: impl Fn(&Device) -> bool) -> bool {
        self.devices.iter().any(|device| test(device))
    }

    /// Fails with `CL_INVALID_OPERATION` unless some device has the feature.
    pub fn require(&self, feature: &str, has: impl Fn(&Device) -> bool) -> Result<()> {
        ensure!(
            self.any_device(has),
            CL_INVALID_OPERATION,
            "no device of the context has {feature}"
        );
        Ok(())
    }

    /// Succeeds if `check` does for any device. Otherwise it returns the error for the first device.
    pub fn check_some_device(&self, check: impl Fn(&Device) -> Result<()>) -> Result<()> {
        check(&self.devices[0]).or_else(|error| {
            self.any_device(|device| check(device).is_ok())
                .then_some(())
                .ok_or(error)
        })
    }

    pub fn check_device(&self, device: &Device) -> Result<()> {
        let found = self.any_device(|own| own.index == device.index);
        ensure!(
            found,
            CL_INVALID_DEVICE,
            "device {} is not in the context",
            device.spec
        );
        Ok(())
    }

    /// Checks that `other`, the context of the object called `what`, is this one.
    pub fn check_same(&self, other: &Self, what: &str) -> Result<()> {
        ensure!(
            std::ptr::eq(self, other),
            CL_INVALID_CONTEXT,
            "the {what} belongs to another context"
        );
        Ok(())
    }

    /// Returns the context's SVM and USM allocations.
    pub fn shared_memory(&self) -> &Arc<SharedAllocations> {
        &self.shared
    }

    /// Tells the application of an error that no call can return.
    pub fn notify(&self, error: &Error) {
        if let Some(notify) = &self.notify {
            notify(&error.to_string());
        }
    }

    /// Gives the application a hint of `cl_intel_driver_diagnostics`, if it asked for that level.
    pub fn hint(&self, level: u64, text: &str) {
        if let Some(notify) = self
            .notify
            .as_ref()
            .filter(|_| self.hint_levels & level != 0)
        {
            notify(&format!("Performance hint: {text}"));
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.destructors.run();
    }
}
