//! The command that runs a kernel.

use super::checked_launch::host_launch;
use super::command::Work;
use super::device_enqueue::LaunchTree;
use super::job::PreparedJob;
use super::kernel::Kernel;
use super::launch_range::LaunchSizes;
use super::queue::Queue;
use super::snapshot::Snapshot;
use crate::Result;
use crate::check::{Footprint, HangCheck};
use crate::exec::NdRange;
use crate::handle::AnyObject;
use softgen_abi::totals::{LaunchShape, Subject};
use std::sync::Arc;

/// A launch by the host. The default value is a launch over an empty range, which does nothing.
#[derive(Default)]
pub struct Launch {
    prepared: Option<PreparedJob>,
    /// The local size that the application gave. The job may run with another.
    local_size: Option<[usize; 3]>,
    /// This is set if the kernel may enqueue others.
    tree: Option<Arc<LaunchTree>>,
    hang_check: Option<HangCheck>,
    /// The objects that the job's bindings point into.
    owners: Vec<Arc<AnyObject>>,
}

impl Launch {
    /// Validates a launch, takes a snapshot of its arguments, and requests its code if that is new.
    pub fn new(queue: &Queue, kernel: &Kernel, sizes: &LaunchSizes) -> Result<Self> {
        let (build, mut snapshot) = Snapshot::take(queue, kernel)?;
        let Some(range) = sizes.check(build)? else {
            return Ok(Self::default());
        };
        build.check_resources(snapshot.local_memory)?;
        let context = kernel.context();
        snapshot.host = context.checker().map(|_| {
            // A finding gives the local size that the device would choose, not one that will do.
            let local = sizes.local.or_else(|| sizes.suggest(build).ok());
            let local = local.map_or(range.local, |local| local.map(|size| size as u64));
            host_launch(kernel, build, NdRange { local, ..range }, &snapshot)
        });
        let owners = std::mem::take(&mut snapshot.owners);
        let mut prepared = PreparedJob::new(context, build, range, snapshot);
        let tree = LaunchTree::new(context, build);
        prepared.job.enqueuer = tree.clone().map(|tree| tree as _);
        Ok(Self {
            prepared: Some(prepared),
            local_size: sizes.local,
            tree,
            hang_check: context.hang_check(),
            owners,
        })
    }
}

impl Work for Launch {
    fn prepare(&self) {
        if let Some(prepared) = &self.prepared {
            // If code generation has failed, `run` returns the error.
            let _ = prepared.job.await_code();
        }
    }

    fn run(&self) -> Result<()> {
        let Some(prepared) = &self.prepared else {
            return Ok(());
        };
        let name = &prepared.job.kernel.info.name;
        let host = prepared.host.as_deref();
        let mut time_limit = self.hang_check.map(|check| check.time_limit(name, host));
        // SAFETY: `new` took the snapshot from this kernel, and the owners keep its memory valid.
        unsafe {
            match &self.tree {
                Some(tree) => tree.run(prepared, time_limit.as_mut()),
                None => prepared.run(time_limit.as_mut()),
            }
        }
    }

    fn may_block(&self) -> bool {
        let may_enqueue = self.tree.as_deref().is_some_and(LaunchTree::has_blocks);
        let may_wait = |prepared: &PreparedJob| prepared.job.kernel.info.may_wait;
        may_enqueue || self.prepared.as_ref().is_some_and(may_wait)
    }

    fn is_short(&self) -> bool {
        let may_enqueue = self.tree.as_deref().is_some_and(LaunchTree::has_blocks);
        let is_short = |prepared: &PreparedJob| prepared.job.is_short();
        !may_enqueue && self.prepared.as_ref().is_none_or(is_short)
    }

    fn launch_subject(&self) -> Option<Subject> {
        let job = &self.prepared.as_ref()?.job;
        let dims = job.range.dims as usize;
        let shape = Some(LaunchShape {
            global_size: job.range.global.map(|size| size as usize)[..dims].into(),
            local_size: self.local_size.map(|sizes| sizes[..dims].into()),
            sub_group_size: job.variant.sub_group_size(),
        });
        let kernel = job.kernel.info.name.clone();
        Some(Subject::Launch { kernel, shape })
    }

    fn footprint(&self) -> Footprint {
        let host = self.prepared.as_ref().and_then(|it| it.host.clone());
        host.map(Footprint::of_launch).unwrap_or_default()
    }

    fn was_given(&self, object: &AnyObject) -> bool {
        let mut owners = self.owners.iter();
        owners.any(|owner| std::ptr::addr_eq(&**owner, object))
    }
}

/// Returns the local size that a launch would get. The specification gives this query the same
/// errors as a launch.
pub fn suggest_local_size(
    queue: &Queue,
    kernel: &Kernel,
    sizes: &LaunchSizes,
) -> Result<[usize; 3]> {
    let (build, _) = Snapshot::take(queue, kernel)?;
    sizes.suggest(build)
}
