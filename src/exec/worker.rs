//! One thread's part in a job: its stack, its local and private memory, and its frame.

use super::coverage::Coverage;
use super::error::{Error, Result};
use super::group_order::GroupOrder;
use super::job::Job;
use super::junk::Junk;
use super::observer::{Observer, ThreadObserver};
use super::pages::Pages;
use super::pointees::Pointees;
use super::printf::Output;
use super::resolver::Resolver;
use super::services::{self, Services};
use super::shadows::ShadowTable;
use super::surfaces::{self, SurfaceTable};
use super::time_limit::Watchdog;
use super::views::Views;
use super::{enter, transfer};
use softgen_abi::frame::{Extent, FLAT_CACHES, Frame, STACK_SIZE, Staging};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

const MIN_ARENA: usize = 256 << 10;
/// A thread frees an arena that is larger than this when its job ends.
const MAX_CACHED_ARENA: usize = 16 << 20;
/// One batch may have less scratch memory than this, so that a work-group's total cannot overflow.
const BATCH_SCRATCH_LIMIT: u64 = 1 << 44;
const SCRATCH_ALIGN: u64 = align_of::<Staging>() as u64;

/// The memory that a thread reuses from one job to the next.
struct Workspace {
    stack: Pages,
    /// The arena holds the staging area, the arguments, scratch memory and local memory, in that order.
    arena: Pages,
    table: SurfaceTable,
}

thread_local! {
    static CACHED_WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

impl Workspace {
    /// Takes this thread's workspace, or makes one. Its arena has at least `arena_size` bytes.
    fn take(arena_size: usize) -> Result<Box<Self>> {
        let new_arena = || {
            Pages::new(
                arena_size.max(MIN_ARENA),
                "a kernel's private and local memory",
            )
        };
        match CACHED_WORKSPACE.try_with(Cell::take) {
            Ok(Some(mut cached)) => {
                if cached.arena.len() < arena_size {
                    cached.arena = new_arena()?;
                }
                Ok(cached)
            }
            _ => Ok(Box::new(Self {
                stack: Pages::stack(STACK_SIZE)?,
                arena: new_arena()?,
                table: SurfaceTable::default(),
            })),
        }
    }
}

/// Runs work-groups of one job on the thread that made it.
pub struct Worker<'a> {
    job: &'a Job,
    /// The number of work-groups in each dimension.
    group_count: [u64; 3],
    output: &'a Output,
    /// The `Frame::fault` of whichever thread has failed the launch, or 0.
    fault: &'a AtomicU32,
    watchdog: Option<&'a Watchdog>,
    observer: Option<Box<dyn ThreadObserver + 'a>>,
    /// This is set for a checked variant, and then holds the table that the kernel sees.
    shadows: Option<ShadowTable<'a>>,
    /// This is empty unless the kernel counts for coverage.
    counts: Vec<u64>,
    views: Views,
    /// This is `None` only while the worker is dropped.
    workspace: Option<Box<Workspace>>,
    args: *mut u8,
    scratch: *mut u8,
    /// The start of the bytes that [`surfaces::local_memory_size`] counts.
    local: *mut u8,
}

impl<'a> Worker<'a> {
    /// # Safety
    ///
    /// `job` must meet the conditions of [`run`](super::run) for as long as the worker lives.
    pub unsafe fn new(
        job: &'a Job,
        pointees: &'a Pointees,
        output: &'a Output,
        fault: &'a AtomicU32,
        observer: Option<&'a dyn Observer>,
        watchdog: Option<&'a Watchdog>,
    ) -> Result<Self> {
        let compiled = job.compiled();
        if compiled.batch_scratch >= BATCH_SCRATCH_LIMIT {
            let message = "the kernel needs more private memory than can be addressed";
            return Err(Error(message.into()));
        }
        let args_offset = size_of::<Staging>() as u64;
        let scratch_offset = (args_offset + job.args.len() as u64).next_multiple_of(SCRATCH_ALIGN);
        let local_offset =
            scratch_offset + compiled.scratch_size(job.variant.key.group, job.range.local);
        let arena_size = local_offset + surfaces::local_memory_size(job);
        let mut workspace = Workspace::take(arena_size as usize)?;

        let [args, scratch, local] = [args_offset, scratch_offset, local_offset]
            .map(|offset| workspace.arena.start().wrapping_add(offset as usize));
        // SAFETY: the arena has room for the arguments at this offset.
        unsafe { args.copy_from_nonoverlapping(job.args.as_ptr(), job.args.len()) };
        workspace
            .table
            .bind(job, pointees, args, local, watchdog.map(Watchdog::flag));
        let surfaces = workspace.table.surfaces();
        let shadows = (job.variant.key.checked).then(|| ShadowTable::new(job, observer, surfaces));
        let observer = observer.map(|observer| observer.start_thread(job, surfaces));
        Ok(Self {
            job,
            group_count: job.range.groups(),
            output,
            fault,
            watchdog,
            observer,
            shadows,
            counts: (job.code().coverage.as_ref()).map_or_else(Vec::new, Coverage::new_counts),
            views: Views::default(),
            workspace: Some(workspace),
            args,
            scratch,
            local,
        })
    }

    /// Runs the work-groups with these numbers, unless the launch fails or the watchdog fires first.
    /// Under a [`GroupOrder`], the numbers are those of their turns.
    pub fn run(&mut self, groups: Range<u64>) {
        let count = self.group_count.iter().product();
        assert!(groups.start < groups.end && groups.end <= count);
        let Self {
            watchdog, fault, ..
        } = *self;
        let may_go_on =
            || fault.load(Ordering::Relaxed) == 0 && !watchdog.is_some_and(Watchdog::has_fired);
        let order = GroupOrder::of(self.job);
        let junk = Junk::get();
        let is_plain =
            self.observer.is_none() && watchdog.is_none() && order.is_none() && junk.is_none();
        if is_plain && may_go_on() {
            return self.enter(groups);
        }
        for turn in groups.take_while(|_| may_go_on()) {
            let group = order.map_or(turn, |order| order.group_at(turn));
            if let Some(junk) = junk {
                let size = surfaces::local_memory_size(self.job) as usize;
                // SAFETY: the arena has that many bytes of local memory, which no group is using.
                unsafe { junk.fill(self.local, size, group) };
            }
            if let Some(observer) = &mut self.observer {
                observer.start_group(group);
            }
            if let Some(shadows) = &mut self.shadows {
                shadows.start_group();
            }
            self.enter(group..group + 1);
            if let Some(observer) = &mut self.observer
                && may_go_on()
            {
                observer.end_group();
            }
        }
    }

    /// Calls the kernel once, for all of `groups`.
    fn enter(&mut self, groups: Range<u64>) {
        let job = self.job;
        let Some(workspace) = &self.workspace else {
            return;
        };
        let surfaces = workspace.table.surfaces();
        let log = (self.observer.as_deref()).map_or(std::ptr::null_mut(), ThreadObserver::log);
        let table = self
            .shadows
            .as_ref()
            .map_or(surfaces, ShadowTable::surfaces)
            .as_ptr();
        let mut services = Services {
            job,
            // SAFETY: each surface covers a binding, which the caller of `new` vouches for, or else
            // memory that the workspace, the job, the pointees or the watchdog own.
            resolver: unsafe { Resolver::new(job, surfaces) },
            output: self.output,
            observer: self.observer.as_deref_mut(),
            shadows: self.shadows.as_mut(),
            views: &mut self.views,
            spare: 0,
        };
        let mut frame = Frame {
            work_dim: job.range.dims.into(),
            global_size: job.range.global,
            global_offset: job.range.offset,
            local_size: job.range.local,
            group_count: self.group_count,
            args: self.args,
            surfaces: table,
            scratch: self.scratch,
            staging: workspace.arena.start().cast(),
            transfer: transfer::transfer,
            host_call: services::host_call,
            driver: (&raw mut services).cast(),
            probe: services::probe,
            log,
            counts: self.counts.as_mut_ptr(),
            fault: 0,
            found: [MaybeUninit::uninit(); FLAT_CACHES],
        };
        // Emptying all the caches would take a sixth of the time of a short launch.
        for cache in frame
            .found
            .iter_mut()
            .take(job.compiled().flat_caches as usize)
        {
            cache.write(Extent::EMPTY);
        }
        let entry = job.entry();
        let stack = workspace.stack.start().wrapping_add(STACK_SIZE);
        // SAFETY: the frame meets the contract of `Frame`, the surfaces are valid as above, `run`
        // has checked the groups, and the stack is this worker's own.
        unsafe { enter::call(entry, &raw mut frame, groups, stack, job.flush_denormals) };
        if frame.fault != 0 {
            self.fault.store(frame.fault, Ordering::Relaxed);
        }
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        if let Some(observer) = self.observer.take() {
            observer.finish();
        }
        // The counts of work-items that were stopped halfway do not add up.
        if let Some(coverage) = &self.job.code().coverage
            && self.fault.load(Ordering::Relaxed) == 0
            && !self.watchdog.is_some_and(Watchdog::has_fired)
        {
            coverage.add(&mut self.counts);
        }
        let workspace = self
            .workspace
            .take()
            .filter(|workspace| workspace.arena.len() <= MAX_CACHED_ARENA);
        // A thread that is exiting has nowhere to keep the workspace, so there it is freed.
        let _ = CACHED_WORKSPACE.try_with(|cached| cached.set(workspace));
    }
}
