//! One thread's part in a launch: its stack, its local and private memory, and its frame.

use super::check::{Checker, Watchdog};
use super::job::Job;
use super::mapping::Mapping;
use super::memory::Reach;
use super::printf::Output;
use super::services::{self, Services};
use super::surfaces::{self, Table};
use super::{Error, Result, enter, transfer};
use softgen_abi::frame::{Frame, Staging};
use std::cell::Cell;
use std::ops::Range;

/// Room for the spills of any kernel that compiles in a reasonable time. Unused pages are free.
const STACK_SIZE: usize = 64 << 20;
const MIN_ARENA: usize = 256 << 10;
/// A thread gives a larger arena back when its launch ends.
const MAX_KEPT_ARENA: usize = 16 << 20;
const ALIGN: u64 = align_of::<Staging>() as u64;

/// What a thread keeps from one launch to the next.
struct Workspace {
    stack: Mapping,
    /// Holds the staging area, the arguments, scratch memory and local memory, in that order.
    arena: Mapping,
    table: Table,
}

thread_local! {
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

impl Workspace {
    fn take(arena_size: usize) -> Result<Box<Self>> {
        let arena = || {
            Mapping::new(
                arena_size.max(MIN_ARENA),
                "a kernel's private and local memory",
            )
        };
        match WORKSPACE.try_with(Cell::take) {
            Ok(Some(mut kept)) => {
                if kept.arena.len() < arena_size {
                    kept.arena = arena()?;
                }
                Ok(kept)
            }
            _ => Ok(Box::new(Self {
                stack: Mapping::stack(STACK_SIZE)?,
                arena: arena()?,
                table: Table::default(),
            })),
        }
    }
}

pub struct Worker<'a> {
    job: &'a Job,
    output: &'a Output,
    watchdog: Option<&'a Watchdog>,
    checker: Option<Box<Checker<'a>>>,
    /// `None` only while it is dropped.
    workspace: Option<Box<Workspace>>,
    args: *mut u8,
    scratch: *mut u8,
}

impl<'a> Worker<'a> {
    /// # Safety
    ///
    /// As for [`Job::run`], for as long as the worker lives.
    pub unsafe fn new(
        job: &'a Job,
        output: &'a Output,
        watchdog: Option<&'a Watchdog>,
    ) -> Result<Self> {
        let code = job.code();
        let too_large =
            || Error("the kernel needs more private memory than can be addressed".into());
        let args = size_of::<Staging>() as u64;
        let scratch = (args + job.args.len() as u64).next_multiple_of(ALIGN);
        if code.compiled.vector_scratch >> 44 != 0 {
            return Err(too_large());
        }
        let local = scratch
            + code
                .compiled
                .scratch_size(job.version.variant.group, job.range.local);
        let mut workspace = Workspace::take((local + surfaces::local_size(job)) as usize)?;

        let at = |offset: u64| workspace.arena.start().wrapping_add(offset as usize);
        let (args, scratch, local) = (at(args), at(scratch), at(local));
        // SAFETY: the arena has room for the arguments at this offset.
        unsafe { args.copy_from_nonoverlapping(job.args.as_ptr(), job.args.len()) };
        workspace
            .table
            .bind(job, args, local, watchdog.map(Watchdog::flag));
        let checker = |rules| Box::new(Checker::new(job, rules, workspace.table.surfaces()));
        Ok(Self {
            job,
            output,
            watchdog,
            checker: job.rules.as_deref().map(checker),
            workspace: Some(workspace),
            args,
            scratch,
        })
    }

    pub fn run(&mut self, groups: Range<u64>) {
        if self.checker.is_none() && self.watchdog.is_none() {
            return self.enter(groups);
        }
        let watchdog = self.watchdog;
        let goes_on = || !watchdog.is_some_and(Watchdog::has_fired);
        for group in groups.take_while(|_| goes_on()) {
            self.checker
                .iter_mut()
                .for_each(|checker| checker.start_group(group));
            self.enter(group..group + 1);
            self.checker
                .iter_mut()
                .filter(|_| goes_on())
                .for_each(|checker| checker.end_group());
        }
    }

    fn enter(&mut self, groups: Range<u64>) {
        let (job, range) = (self.job, &self.job.range);
        let Some(workspace) = &self.workspace else {
            return;
        };
        let surfaces = workspace.table.surfaces();
        let unwatched = self
            .checker
            .as_ref()
            .map_or(&[][..], |checker| checker.unwatched())
            .as_ptr();
        let mut services = Services {
            job,
            memory: Reach::new(job, surfaces),
            output: self.output,
            checker: self.checker.as_deref_mut(),
            spare: 0,
        };
        let mut frame = Frame {
            work_dim: range.dims.into(),
            global_size: range.global,
            global_offset: range.offset,
            local_size: range.local,
            group_count: range.groups(),
            args: self.args,
            surfaces: surfaces.as_ptr(),
            scratch: self.scratch,
            staging: workspace.arena.start().cast(),
            transfer: transfer::transfer,
            host_call: services::host_call,
            driver: (&raw mut services).cast(),
            unwatched,
        };
        let stack = workspace.stack.start().wrapping_add(STACK_SIZE);
        // SAFETY: the frame is what the code's contract asks for, every surface covers memory that
        // is valid by the promise made to `new`, and the stack is this worker's own.
        unsafe {
            enter::call(
                job.code().object.entry(),
                &raw mut frame,
                groups,
                stack,
                job.flush_denormals,
            )
        };
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        if let Some(checker) = self.checker.take() {
            checker.finish();
        }
        let workspace = self
            .workspace
            .take()
            .filter(|kept| kept.arena.len() <= MAX_KEPT_ARENA);
        // On a thread that is exiting there is nowhere to keep it.
        let _ = WORKSPACE.try_with(|slot| slot.set(workspace));
    }
}
