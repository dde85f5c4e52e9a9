//! What checking mode is told of a launch by the host.

use super::kernel::{Kernel, KernelBuild};
use super::snapshot::Snapshot;
use crate::check::{HostLaunch, LaunchOrigin};
use crate::exec::NdRange;
use std::sync::Arc;

pub fn host_launch(
    _kernel: &Kernel,
    build: &KernelBuild,
    range: NdRange,
    snapshot: &Snapshot,
) -> Arc<HostLaunch> {
    let Snapshot { args, bindings, .. } = snapshot;
    Arc::new(HostLaunch {
        origin: LaunchOrigin::new(build.state.clone(), range, args, bindings),
        is_declared: Box::new(|_| true),
        touches: None,
    })
}
