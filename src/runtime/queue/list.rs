//! The queues of one context, and which of them are the default device queues.

use super::object::Queue;
use crate::Result;
use crate::device::Device;
use crate::error::ensure;
use crate::runtime::weak_list::WeakList;
use opencl_sys::{CL_OUT_OF_RESOURCES, CL_QUEUE_ON_DEVICE, CL_QUEUE_ON_DEVICE_DEFAULT};
use parking_lot::Mutex;
use std::sync::{Arc, Weak};

/// The references are weak, because each queue keeps its context alive.
#[derive(Default)]
pub struct Queues(Mutex<Lists>);

#[derive(Default)]
struct Lists {
    on_host: WeakList<Queue>,
    /// The device queues, of which a device allows only a few.
    on_device: Vec<Weak<Queue>>,
    /// The default device queues, of which each device has at most one.
    defaults: Vec<Weak<Queue>>,
}

impl Queues {
    /// Adds a new queue. If it is a second default queue of its device, returns the first instead.
    pub(super) fn add(&self, queue: Queue) -> Result<Arc<Queue>> {
        let mut lists = self.0.lock();
        lists.on_device.retain(|queue| queue.strong_count() > 0);
        let device = queue.device();
        let is_default = queue.has(CL_QUEUE_ON_DEVICE_DEFAULT);
        if is_default && let Some(existing) = device_queues(&lists.defaults, device).next() {
            return Ok(existing);
        }
        let limit = device.info.max_on_device_queues;
        ensure!(
            !queue.has(CL_QUEUE_ON_DEVICE)
                || device_queues(&lists.on_device, device).count() < limit as usize,
            CL_OUT_OF_RESOURCES,
            "this device allows {limit} device queues in a context"
        );
        let queue = Arc::new(queue);
        match queue.has(CL_QUEUE_ON_DEVICE) {
            true => lists.on_device.push(Arc::downgrade(&queue)),
            false => lists.on_host.push(&queue),
        }
        if is_default {
            lists.set_default(&queue);
        }
        Ok(queue)
    }

    /// Returns the queues for the host's commands.
    pub fn on_host(&self) -> Vec<Arc<Queue>> {
        self.0.lock().on_host.to_vec()
    }

    /// Returns the queues that kernels of `device` can enqueue to.
    pub fn on_device(&self, device: &Device) -> Vec<Arc<Queue>> {
        device_queues(&self.0.lock().on_device, device).collect()
    }

    pub fn default_for(&self, device: &Device) -> Option<Arc<Queue>> {
        device_queues(&self.0.lock().defaults, device).next()
    }

    /// Makes `queue` the default device queue of its device.
    pub fn set_default(&self, queue: &Arc<Queue>) {
        self.0.lock().set_default(queue);
    }
}

impl Lists {
    fn set_default(&mut self, queue: &Arc<Queue>) {
        let of_other_device = |other: Arc<Queue>| other.device().index != queue.device().index;
        self.defaults
            .retain(|other| other.upgrade().is_some_and(of_other_device));
        self.defaults.push(Arc::downgrade(queue));
    }
}

/// Returns those of `queues` that still exist and belong to `device`.
fn device_queues(queues: &[Weak<Queue>], device: &Device) -> impl Iterator<Item = Arc<Queue>> {
    let alive = queues.iter().filter_map(Weak::upgrade);
    alive.filter(|queue| queue.device().index == device.index)
}
