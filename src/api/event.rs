//! The calls on events, and those that read profiling times and timers.

use super::prelude::*;
use super::shim::EventCallback;
use crate::activity::now;
use crate::device::{Device, Version};

impl Object for Event {
    const NAME: &'static str = "event";
    const INVALID: cl_int = CL_INVALID_EVENT;

    fn identity(&self) -> &Identity {
        &self.identity
    }

    /// A callback is given the handle, even after the last release.
    fn outlives_release(&self) -> bool {
        self.has_callbacks()
    }
}

entry_points!(
    fn clCreateUserEvent(context: Arc<Context>) -> Created<Event> {
        Ok(Event::user(context))
    }

    fn clSetUserEventStatus(event: Arc<Event>, status: cl_int) -> Status {
        ensure!(
            event.queue().is_none(),
            CL_INVALID_EVENT,
            "it is no user event"
        );
        ensure!(
            status <= CL_COMPLETE,
            CL_INVALID_VALUE,
            "status {status} is neither CL_COMPLETE nor negative"
        );
        event.set_user_status(status)
    }

    fn clWaitForEvents(count: cl_uint, #[len(count)] list: InArray<Handle>) -> Status {
        let events = Event::from_handles(&list.non_empty("event_list")?)?;
        for event in &events {
            events[0].context().check_same(event.context(), "event")?;
        }
        Event::wait_for_all(&events)
    }

    fn clSetEventCallback(
        event: Arc<Event>,
        status: cl_int,
        #[user_data(data)] callback: EventCallback,
        data: *mut c_void,
    ) -> Status {
        ensure!(!callback.is_null(), CL_INVALID_VALUE, "pfn_notify is null");
        ensure!(
            matches!(status, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE),
            CL_INVALID_VALUE,
            "there are no callbacks for status {status}"
        );
        let call = move |event: &Arc<Event>, status| {
            event.host_learns(status);
            callback.call(event.handle(), status)
        };
        event.add_callback(status, Box::new(call));
        Ok(())
    }

    fn clRetainEvent(event: Arc<Event>) -> Status {
        event.retain();
        Ok(())
    }

    fn clReleaseEvent(event: Arc<Event>) -> Status {
        event.release()
    }

    fn clGetEventInfo(event: Arc<Event>, name: cl_event_info) -> Answer {
        Ok(match name {
            CL_EVENT_COMMAND_QUEUE => Info::handle(event.queue()),
            CL_EVENT_CONTEXT => Info::of::<Handle>(event.context().handle()),
            CL_EVENT_COMMAND_TYPE => Info::of::<cl_command_type>(event.command_type),
            CL_EVENT_COMMAND_EXECUTION_STATUS => {
                if !event.has_ended() {
                    event.note_poll();
                }
                Info::of::<cl_int>(event.reveal_status())
            }
            CL_EVENT_REFERENCE_COUNT => Info::of::<cl_uint>(event.references()),
            _ => return Err(Info::unknown(name)),
        })
    }

    fn clGetEventProfilingInfo(event: Arc<Event>, name: cl_profiling_info) -> Answer {
        let status = match name {
            CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
            CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
            CL_PROFILING_COMMAND_START => CL_RUNNING,
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
            _ => return Err(Info::unknown(name)),
        };
        match event.time(status) {
            Some(time) => {
                event.host_learns(CL_COMPLETE);
                Ok(Info::of::<cl_ulong>(time))
            }
            None => bail!(
                CL_PROFILING_INFO_NOT_AVAILABLE,
                "it is no complete command of a queue that profiles"
            ),
        }
    }

    fn clGetDeviceAndHostTimer(
        device: Arc<Device>,
        device_time: Out<cl_ulong>,
        host_time: Out<cl_ulong>,
    ) -> Status {
        read_timers(&device, &[device_time, host_time])
    }

    fn clGetHostTimer(device: Arc<Device>, host_time: Out<cl_ulong>) -> Status {
        read_timers(&device, &[host_time])
    }
);

/// Sets all `timers` to the same time, because the device has the host's clock.
fn read_timers(device: &Device, timers: &[Out<cl_ulong>]) -> Status {
    ensure!(
        device.platform().version() >= Version::V2_1,
        CL_INVALID_OPERATION,
        "the timers are from OpenCL 2.1"
    );
    ensure!(
        !timers.iter().any(Out::is_null),
        CL_INVALID_VALUE,
        "a timestamp pointer is null"
    );
    let time = now();
    timers.iter().for_each(|timer| timer.set(time));
    Ok(())
}
