//! The launch of an enqueued block, which a kernel has asked for.

use super::operands::{read_bytes, read_words};
use crate::Result;
use crate::error::{bail, ensure};
use crate::exec::{Binding, CallerMemory, Enqueuer, InheritedMemory, NdRange, TimeLimit};
use crate::runtime::context::Context;
use crate::runtime::job::PreparedJob;
use crate::runtime::kernel::KernelBuild;
use crate::runtime::launch_range::LaunchSizes;
use crate::runtime::snapshot::Snapshot;
use opencl_sys::*;
use softgen_abi::frame::{ImageLayout, MAX_ACCESS};
use softgen_abi::service::Enqueue;
use std::sync::Arc;

/// A launch that has been validated, and waits for its turn.
pub struct Child {
    /// The kernel that the compiler has made of the enqueued block.
    block: KernelBuild,
    /// This is `None` for an empty range.
    range: Option<NdRange>,
    /// The block literal, which holds the variables that the enqueued block has captured.
    literal: Vec<u8>,
    /// The size of each argument in local memory.
    local_sizes: Vec<u64>,
}

/// Finds the enqueued block of `kernel`'s program whose name is the C string at `address`.
pub fn find_block(
    kernel: &KernelBuild,
    address: u64,
    memory: &mut dyn CallerMemory,
) -> Result<KernelBuild> {
    let info = &kernel.built.executable.info;
    for (index, block) in (info.kernels.len()..).zip(&info.blocks) {
        let found = memory.read(address, block.name.len() as u64 + 1);
        if found.is_some_and(|found| found.strip_suffix(&[0]) == Some(block.name.as_bytes())) {
            return KernelBuild::new(kernel.device.clone(), kernel.built.clone(), index);
        }
    }
    bail!(CL_INVALID_KERNEL, "the program has no such block");
}

impl Child {
    /// Checks the launch, and copies what it needs from the work-item that asks for it.
    pub fn new(
        kernel: &KernelBuild,
        request: &Enqueue,
        memory: &mut dyn CallerMemory,
    ) -> Result<Self> {
        let block = find_block(kernel, request.block, memory)?;
        let range = sizes(request)?.check(&block)?;
        let local_sizes = read_words(
            memory,
            request.local_sizes,
            request.local_count,
            "list of sizes",
        )?;
        ensure!(
            local_sizes.len() + 1 == block.info().args.len() && !local_sizes.contains(&0),
            CL_INVALID_ARG_SIZE,
            "{local_sizes:?} are not the sizes of the block's local arguments"
        );
        let local_memory = local_sizes
            .iter()
            .fold(block.info().local_size, |sum, &size| {
                sum.saturating_add(size)
            });
        block.check_resources(local_memory)?;

        // The literal starts with its size, in the lower half of this word.
        let size = read_words(memory, request.literal, 1, "block")?[0] as u32;
        let literal = read_bytes(memory, request.literal, size.into(), "block")?;
        Ok(Self {
            block,
            range,
            literal,
            local_sizes,
        })
    }

    pub fn literal_size(&self) -> usize {
        self.literal.len()
    }

    /// Runs the launch, which descends from `root`. `enqueuer` serves the launches that it asks for in turn.
    pub fn run(
        self,
        context: &Context,
        root: &PreparedJob,
        enqueuer: Arc<dyn Enqueuer>,
        inherited: &Arc<InheritedMemory>,
        time_limit: Option<&mut TimeLimit>,
    ) -> Result<()> {
        let Some(range) = self.range else {
            return Ok(());
        };
        // No type is aligned to more than the largest access.
        let mut storage = vec![0; self.literal.len() + MAX_ACCESS];
        let padding = storage.as_ptr().align_offset(MAX_ACCESS);
        let literal = &mut storage[padding..][..self.literal.len()];
        literal.copy_from_slice(&self.literal);

        let literal = Binding::Memory {
            host: literal.as_mut_ptr(),
            size: literal.len() as u64,
            image: ImageLayout::default(),
        };
        let locals = self.local_sizes.iter().map(|&size| Binding::Local { size });
        let bindings = std::iter::once(literal).chain(locals).collect();
        let mut snapshot = Snapshot::of_pointers(self.block.info(), bindings);
        snapshot.host = root.host.clone();
        let mut prepared = PreparedJob::new(context, &self.block, range, snapshot);
        prepared.job.shared = Some(inherited.clone());
        prepared.job.enqueuer = Some(enqueuer);
        inherited.add_constants(&prepared.job);
        // SAFETY: `new` has checked that there is a binding for each argument. The only one that
        // points to memory points into `storage`, which outlives the run.
        unsafe { prepared.run(time_limit) }
    }
}

/// Returns the sizes of a request, padded to three dimensions.
fn sizes(request: &Enqueue) -> Result<LaunchSizes> {
    let dims = request.work_dim as usize;
    ensure!(
        (1..=3).contains(&dims),
        CL_INVALID_WORK_DIMENSION,
        "the range has {dims} dimensions"
    );
    let fill = |given: [u64; 3], unused| {
        std::array::from_fn(|dim| {
            if dim < dims {
                given[dim] as usize
            } else {
                unused
            }
        })
    };
    Ok(LaunchSizes {
        dims,
        offset: fill(request.global_offset, 0),
        global: fill(request.global_size, 1),
        local: (request.local_size != [0; 3]).then(|| fill(request.local_size, 1)),
    })
}
