//! The functions that the driver exports for a test runner, such as the pytest plugin.

use super::prelude::*;
use super::shim::Void;
use crate::check::Checker;
use crate::device;
use crate::handle::HandleCell;
use crate::runtime::event::scheduler;

entry_points!(
    // Returns the device that has this place in `SOFTGEN_DEVICE`. The loader lists devices by
    // platform, and two of them may give the same answer to every query.
    #[unsafe(no_mangle)]
    fn softgenGetDevice(index: cl_uint) -> Address {
        let mut devices = device::platforms().iter().flat_map(|it| &it.devices);
        let device = devices.find(|device| device.index == index as usize);
        Ok(device.map_or(std::ptr::null_mut(), Object::handle))
    }

    // Lets the commands that can run do so, and then has each finding reported again when it is
    // next made.
    #[unsafe(no_mangle)]
    fn softgenEndTest() -> Void {
        for object in HandleCell::referenced_objects() {
            object
                .downcast_ref::<Queue>()
                .inspect(|queue| queue.flush());
        }
        scheduler().settle();
        Checker::forget_findings();
        Ok(())
    }
);
