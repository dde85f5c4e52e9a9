//! The command that runs a kernel: a snapshot of its arguments, with the code for them.

use super::command::Work;
use super::context::Context;
use super::family::Family;
use super::kernel::{Kernel, KernelBuild};
use super::launch_range::Sizes;
use super::queue::Queue;
use super::snapshot::Snapshot;
use crate::Result;
use crate::error::ensure;
use crate::exec::check::{self, Finished, HangCheck, Rules};
use crate::exec::{self, Job, NdRange, SharedMemory, Specialisation};
use crate::handle::AnyObject;
use opencl_sys::CL_OUT_OF_RESOURCES;
use std::sync::Arc;

#[derive(Default)]
pub struct Launch {
    /// `None` for an empty range.
    job: Option<Job>,
    /// Set if the kernel may enqueue others.
    family: Option<Arc<Family>>,
    /// What the job's bindings point into.
    _owners: Vec<Arc<AnyObject>>,
}

impl Work for Launch {
    fn prepare(&self) {
        // `run` gives the error.
        let _ = self.job.as_ref().map(|job| job.version.code());
    }

    fn run(&self) -> Result<()> {
        let Some(job) = &self.job else { return Ok(()) };
        let hang_check = &mut HangCheck::new(&job.kernel.info.name);
        // SAFETY: the owners keep all bound memory valid, and `prepare` chose the code for this job.
        unsafe {
            match &self.family {
                Some(family) => family.run(job, hang_check),
                None => Ok(job.run(hang_check)?),
            }
        }
    }

    fn is_quick(&self) -> bool {
        let has_children = self.family.as_deref().is_some_and(Family::has_blocks);
        !has_children && self.job.as_ref().is_none_or(Job::is_quick)
    }
}

/// Checks a launch, and orders its code if that is new.
pub fn prepare(queue: &Queue, kernel: &Kernel, sizes: &Sizes) -> Result<Launch> {
    let (build, mut snapshot) = Snapshot::take(queue, kernel)?;
    let Some(range) = sizes.check(build)? else {
        return Ok(Launch::default());
    };
    check_resources(build, snapshot.local_memory)?;
    let owners = std::mem::take(&mut snapshot.owners);
    let mut job = job(kernel.context(), build, range, snapshot);
    let family = Family::of(kernel.context(), build);
    job.enqueuer = family.clone().map(|family| family as _);
    Ok(Launch {
        job: Some(job),
        family,
        _owners: owners,
    })
}

/// `local_memory` counts the kernel's variables and its arguments.
pub(super) fn check_resources(build: &KernelBuild, local_memory: u64) -> Result<()> {
    build.fits.clone()?;
    let limit = build.device.info.local_mem_size;
    ensure!(
        local_memory <= limit,
        CL_OUT_OF_RESOURCES,
        "kernel `{}` needs {local_memory} bytes of local memory, over this device's {limit}",
        build.info().name
    );
    Ok(())
}

pub(super) fn job(
    context: &Context,
    build: &KernelBuild,
    mut range: NdRange,
    snapshot: Snapshot,
) -> Job {
    let (device, info) = (&build.device, build.info());
    let specialisation = Specialisation {
        sub_group_size: info.uses_sub_groups.then(|| device.sub_group_size(info)),
        independent_sub_groups: device.info.sub_group_independent_forward_progress,
        interior_pointers: snapshot.interior_pointers,
        constants: snapshot.constants,
    };
    let built = build.built.clone();
    let compile =
        move |name: &str, variant: &_| built.executable.kernel(name, variant, exec::host::target());
    let version = build.state.version_for(&mut range, specialisation, compile);
    let reaches_shared =
        device.supports_svm() && (build.state.pointer_bits == 64 || device.always_32_bit());
    Job {
        kernel: build.state.clone(),
        version,
        range,
        args: snapshot.block,
        bindings: snapshot.bindings,
        shared: reaches_shared.then(|| context.shared_memory().clone() as Arc<dyn SharedMemory>),
        enqueuer: None,
        rules: check::enabled().then(|| {
            Box::new(Rules {
                guards: snapshot.guards,
                finished: Finished::default(),
                sub_group_size: device.sub_group_size(info),
                source_line: Box::new(move |line| {
                    check::line_of(snapshot.program.as_ref()?.source()?, line)
                }),
            })
        }),
        // The host has one switch for both precisions, and only the option lets `double` flush.
        flush_denormals: build.built.executable.flags.denorms_are_zero
            || (device.flushes_denormals() && device.info.double_fp_config == 0),
        printf_limit: device.info.printf_buffer_size,
    }
}

/// The local size that `prepare` would choose. The specification gives both the same errors.
pub fn suggest_local_size(queue: &Queue, kernel: &Kernel, sizes: &Sizes) -> Result<[usize; 3]> {
    sizes.suggest(Snapshot::take(queue, kernel)?.0)
}
