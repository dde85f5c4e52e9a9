//! Turns a kernel, a range and a snapshot of arguments into a job. Launches by the host and by
//! kernels both come through here.

use super::context::Context;
use super::kernel::KernelBuild;
use super::program::BuiltProgram;
use super::snapshot::Snapshot;
use crate::Result;
use crate::activity;
use crate::check::{HostLaunch, LaunchChecker, LaunchFacts};
use crate::exec::{
    self, Binding, Compile, Job, NdRange, Observer, SharedMemory, Specialisation, TimeLimit,
};
use softgen_abi::kernel::{CompiledKernel, Tier, Variant};
use std::sync::Arc;

/// A job whose code has been requested, together with its observer in checking mode.
pub struct PreparedJob {
    pub job: Job,
    /// In checking mode, the host's launch that this one is, or descends from.
    pub host: Option<Arc<HostLaunch>>,
    checker: Option<Box<LaunchChecker>>,
}

impl PreparedJob {
    pub fn new(
        context: &Context,
        build: &KernelBuild,
        mut range: NdRange,
        snapshot: Snapshot,
    ) -> Self {
        let device = &build.device;
        let checker = context
            .checker()
            .zip(snapshot.host.clone())
            .map(|(checker, host)| {
                Box::new(checker.launch_prepared(LaunchFacts {
                    restrictions: snapshot.restrictions,
                    sub_group_size: build.sub_group_size() as u32,
                    smallest_sub_group_size: device.info.sub_group_sizes.iter().copied().min(),
                    host,
                }))
            });
        let group_items = range.local.iter().product::<u64>() as usize;
        let (sub_group_size, max_sub_group_size) = build.sub_groups_to_run(group_items);
        // Which shared allocations a stored pointer leads to is not known before the kernel runs.
        let large_surfaces = build.state.pointer_bits == 64
            && (snapshot.bindings.iter().any(Binding::is_large)
                || context.shared_memory().has_large());
        let has_time_limit = context.hang_check().is_some();
        let specialisation = Specialisation {
            sub_group_size,
            max_sub_group_size,
            lanes: build.lanes_to_run(),
            independent_sub_groups: device.info.sub_group_independent_forward_progress,
            interior_pointers: snapshot.interior_pointers,
            large_surfaces,
            constants: snapshot.constants,
            checked: checker.is_some(),
            interruptible: has_time_limit,
        };
        let compiler: Arc<dyn Compile> = build.built.clone();
        let first_tier =
            |range: &_| exec::first_tier(build.info(), range, &snapshot.args, has_time_limit);
        let variant = (build.state).variant_for(&mut range, specialisation, &compiler, first_tier);
        // A shared allocation has its host address, which the kernel's pointers must be able to hold.
        let can_address_shared =
            device.supports_svm() && (build.state.pointer_bits == 64 || device.always_32_bit());
        let job = Job {
            kernel: build.state.clone(),
            variant,
            compiler,
            range,
            args: snapshot.args,
            bindings: snapshot.bindings,
            shared: can_address_shared
                .then(|| context.shared_memory().clone() as Arc<dyn SharedMemory>),
            enqueuer: None,
            // The host has one switch for both precisions, and only the option lets `double` flush.
            flush_denormals: build.built.executable.flags.denorms_are_zero
                || (device.flushes_denormals() && device.info.double_fp_config == 0),
            printf_limit: device.info.printf_buffer_size,
        };
        job.request_better_code();
        Self {
            job,
            host: snapshot.host,
            checker,
        }
    }

    /// Runs every work-group of the job.
    ///
    /// # Safety
    ///
    /// The snapshot must have been one of this kernel's arguments, and the memory in its bindings
    /// must be valid until this returns. Of the job, only `shared` and `enqueuer` may have changed.
    pub unsafe fn run(&self, time_limit: Option<&mut TimeLimit>) -> Result<()> {
        let observer = self
            .checker
            .as_deref()
            .map(|checker| checker as &dyn Observer);
        // SAFETY: `new` chose the variant for this range and these arguments, and the caller vouches
        // for the rest.
        Ok(unsafe { exec::run(&self.job, observer, time_limit) }?)
    }
}

impl Compile for BuiltProgram {
    fn compile(
        &self,
        name: &str,
        variant: &Variant,
        tier: Tier,
    ) -> std::result::Result<CompiledKernel, String> {
        activity::compile(name, || {
            self.executable
                .kernel(name, variant, exec::host::target(), tier)
        })
    }
}
