//! Follows the probes of one launch.

use super::order::{Order, Rival, Stamp};
use super::report::{Place, Report};
use super::shadow::{self, Shadow};
use super::{Guard, Rules};
use crate::exec::job::Job;
use crate::exec::surfaces::{Memory, address_space};
use softgen_abi::check::{Axis, DETAILS, Event, MAIN_FILE, Touch};
use softgen_abi::frame::{FIRST_ARG_SURFACE, FLAT_SURFACE, PRIVATE_SURFACE, Staging, Surface};
use softgen_abi::program::{ArgKind, ImageAccess, Space};
use softgen_abi::service::AddressSpace;
use std::sync::atomic::Ordering;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fault {
    OutOfBounds,
    Misaligned,
    ReadOnly,
    WriteOnly,
    Mapped,
    Unwritten,
    Race,
    Divergence,
}

/// By [`Fault`].
const KINDS: [&str; 8] = [
    "out-of-bounds",
    "misaligned",
    "read-only",
    "write-only",
    "mapped",
    "unwritten",
    "race",
    "divergence",
];

/// One work-item's part in a probe.
#[derive(Clone, Copy)]
struct Lane {
    site: usize,
    item: usize,
    surface: u32,
    offset: u64,
    detail: u32,
}

/// Where the cells of a surface are.
#[derive(Clone, Copy)]
struct Tracking {
    shadow: usize,
    start: usize,
    global: bool,
}

pub struct Checker<'a> {
    job: &'a Job,
    rules: &'a Rules,
    order: Order,
    /// By surface; `None` for memory that cannot be raced on.
    tracking: Vec<Option<Tracking>>,
    shadows: Vec<Shadow>,
    shadow_bytes: usize,
    /// By site: a bit for each fault that has been reported.
    reported: Vec<u8>,
    /// The global id of the running group's first work-item, and that group's size.
    origin: [u64; 3],
    size: [u64; 3],
    /// The first work-item at the barrier that is not yet complete, and how many are there.
    waiting: Option<(Lane, usize)>,
}

impl<'a> Checker<'a> {
    pub fn new(job: &'a Job, rules: &'a Rules, surfaces: &[Surface]) -> Self {
        let (tracking, shadows) = plan_shadows(job, surfaces);
        Self {
            job,
            rules,
            order: Order::new(rules.sub_group_size.next_power_of_two() as usize),
            tracking,
            shadows: (0..shadows).map(|_| Shadow::default()).collect(),
            shadow_bytes: 0,
            reported: vec![0; job.code().compiled.sites.len()],
            origin: [0; 3],
            size: [0; 3],
            waiting: None,
        }
    }

    pub fn start_group(&mut self, mut number: u64) {
        let range = &self.job.range;
        for (dim, count) in range.groups().into_iter().enumerate() {
            let start = number % count * range.local[dim];
            self.origin[dim] = range.offset[dim] + start;
            self.size[dim] = range.local[dim].min(range.global[dim] - start);
            number /= count;
        }
        self.order.start_group(self.items());
    }

    pub fn end_group(&mut self) {
        self.abandon_barrier();
        if self.shadow_bytes >= shadow::BUDGET {
            let kernel = &self.job.kernel.info.name;
            let message =
                format!("kernel `{kernel}` touches too much memory to look for races in all of it");
            Report::warning("incomplete", message).emit();
        }
    }

    fn items(&self) -> usize {
        self.size.iter().product::<u64>() as usize
    }

    pub fn probe(&mut self, memory: &mut Memory, staging: &Staging, site: usize, mask: u64) {
        let (words, _) = staging.data.as_chunks();
        let last_item = self.items() - 1;
        let mut rest = mask;
        let mut lanes = std::iter::from_fn(|| {
            let lane = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            let item = (u32::from_le_bytes(words[lane]) as usize).min(last_item);
            let detail = u32::from_le_bytes(words[DETAILS / 4 + lane]);
            Some(Lane {
                site,
                item,
                surface: staging.surfaces[lane],
                offset: staging.offsets[lane],
                detail,
            })
        });
        let count = mask.count_ones() as usize;
        match self.job.code().compiled.sites[site].event {
            Event::Access(touch) => lanes.for_each(|lane| self.access(memory, lane, touch)),
            Event::PrivateOverrun { touch, size } => lanes.take(1).for_each(|lane| {
                let (action, offset) = (action(touch), lane.detail as i32);
                self.out_of_bounds(
                    lane,
                    format!("{action} at byte {offset} of a private variable of {size} bytes"),
                );
            }),
            Event::Coordinate(axis) => lanes.for_each(|lane| self.coordinate(memory, lane, axis)),
            Event::Barrier => lanes.take(1).for_each(|lane| self.barrier(lane, count)),
            Event::SubGroupBarrier => lanes.take(1).for_each(|lane| {
                self.sub_group_function(lane, count);
                self.order.pass_sub_group_barrier(lane.item);
            }),
            Event::SubGroupFunction => lanes
                .next()
                .into_iter()
                .for_each(|lane| self.sub_group_function(lane, count)),
        }
    }

    #[inline]
    fn access(&mut self, memory: &mut Memory, mut lane: Lane, touch: Touch) {
        let size = u64::from(touch.size);
        lane.offset = memory.wrap(lane.offset);
        if lane.surface <= PRIVATE_SURFACE {
            let is_private =
                address_space(lane.offset, self.job.kernel.pointer_bits) == AddressSpace::Private;
            if lane.surface != FLAT_SURFACE || is_private {
                return;
            }
            (lane.surface, lane.offset) = memory
                .owner(lane.offset)
                .unwrap_or((FLAT_SURFACE, lane.offset));
        }
        if memory
            .locate(lane.surface, lane.offset, size, std::ptr::null_mut())
            .is_none()
        {
            if self.is_new(lane, Fault::OutOfBounds) {
                self.out_of_bounds(
                    lane,
                    format!(
                        "{} {}",
                        action(touch),
                        memory.describe(self.job, lane.surface, lane.offset)
                    ),
                );
            }
            return;
        }
        let name = |checker: &Self| checker.job.describe_surface(lane.surface);
        let offset = lane.offset.wrapping_sub(touch.skew.into());
        if offset & u64::from(touch.align.saturating_sub(1)) != 0 {
            self.report(lane, Fault::Misaligned, |checker| {
                let (action, align) = (action(touch), touch.align);
                format!(
                    "{action} at byte {offset} of {}, which is no multiple of {align}",
                    name(checker)
                )
            });
        }
        let argument = lane.surface.wrapping_sub(FIRST_ARG_SURFACE) as usize;
        if let Some(guard) = self.rules.guards.get(argument) {
            self.check_guard(lane, touch, guard);
        }
        if let Some(&Some(tracking)) = self.tracking.get(lane.surface as usize) {
            self.check_history(lane, touch, tracking);
        }
    }

    #[inline]
    fn check_guard(&mut self, lane: Lane, touch: Touch, guard: &Guard) {
        let bytes = lane.offset as usize..lane.offset as usize + touch.size as usize;
        let mut mapped = guard
            .mapped
            .iter()
            .filter(|(_, for_writing)| *for_writing || touch.writes);
        let (fault, state) = match () {
            _ if guard.read_only && touch.writes => {
                (Fault::ReadOnly, "was created with CL_MEM_READ_ONLY")
            }
            _ if guard.write_only && touch.reads => {
                (Fault::WriteOnly, "was created with CL_MEM_WRITE_ONLY")
            }
            _ if mapped.any(|(range, _)| range.start < bytes.end && bytes.start < range.end) => {
                (Fault::Mapped, "the host has mapped")
            }
            _ => return,
        };
        self.report(lane, fault, |checker| {
            format!(
                "{} in {}, which {state}",
                action(touch),
                checker.job.describe_surface(lane.surface)
            )
        });
    }

    #[inline]
    fn check_history(
        &mut self,
        lane: Lane,
        touch: Touch,
        Tracking {
            shadow,
            start,
            global,
        }: Tracking,
    ) {
        if touch.atomic {
            self.order.note_atomic(lane.item, global);
        }
        let (order, sites) = (&self.order, &self.job.code().compiled.sites);
        let now = order.stamp(lane.item, lane.site);
        let (mut written, mut race) = (global || !touch.reads, None);
        let mut against = |earlier: Stamp, same_value: bool| {
            if let Some(rival) = order.rival(earlier, lane.item, global)
                && let Event::Access(other) = sites[usize::from(earlier.site)].event
                && conflict(other, touch, global, same_value)
                && (touch.atomic
                    || (other.atomic && !global)
                    || !order.may_be_synchronised(earlier, lane.item))
            {
                race = Some((earlier, other, rival));
            }
        };
        self.shadows[shadow].visit(
            start + lane.offset as usize,
            touch.size as usize,
            &mut self.shadow_bytes,
            |cell| {
                written |= order.is_in_this_group(cell.write);
                against(cell.write, cell.value == lane.detail);
                if touch.writes {
                    against(cell.read, false);
                    (cell.write, cell.value) = (now, lane.detail);
                } else {
                    cell.read = order.join_reads(cell.read, now, global);
                }
            },
        );

        if let Some((earlier, other, rival)) = race {
            self.report(lane, Fault::Race, |checker| {
                checker.describe_race(lane, touch, earlier, other, rival)
            });
        } else if !written && self.shadow_bytes < shadow::BUDGET {
            self.report(lane, Fault::Unwritten, |checker| {
                let (action, name) = (action(touch), checker.job.describe_surface(lane.surface));
                format!(
                    "{action} at byte {} of {name}, which this work-group has not written",
                    lane.offset
                )
            });
        }
    }

    fn describe_race(
        &self,
        lane: Lane,
        touch: Touch,
        earlier: Stamp,
        other: Touch,
        rival: Rival,
    ) -> String {
        let site = &self.job.code().compiled.sites[usize::from(earlier.site)];
        let who = match (rival, earlier.item()) {
            (Rival::OtherGroup, _) => "another work-group".into(),
            (_, item) if item == lane.item => "another work-item".into(),
            (_, item) => format!("work-item {:?}", self.global_id(item)),
        };
        let remark = match rival {
            Rival::SameSubGroup if !touch.writes => {
                "; only a sub-group that runs in lock step hides this"
            }
            Rival::SameSubGroup | Rival::SameGroup => "; no barrier lies between them",
            Rival::OtherGroup => "",
        };
        let (name, deed) = (
            self.job.describe_surface(lane.surface),
            if other.writes { "write" } else { "read" },
        );
        let (action, offset, file, line) = (action(touch), lane.offset, &site.file, site.line);
        format!(
            "{action} at byte {offset} of {name} races with a {deed} by {who} at {file}:{line}{remark}"
        )
    }

    fn coordinate(&mut self, memory: &Memory, lane: Lane, axis: Axis) {
        let image = memory.surface(lane.surface).image;
        let (coordinate, extent, limit) = match axis {
            Axis::X => ("x", "width", image.width),
            Axis::Y => ("y", "height", image.height),
            Axis::Z => ("z", "depth", image.depth),
            Axis::Layer => ("layer", "array size", image.array_size),
        };
        if lane.surface >= FIRST_ARG_SURFACE && lane.detail >= limit {
            self.report(lane, Fault::OutOfBounds, |checker| {
                let (value, name) = (
                    lane.detail as i32,
                    checker.job.describe_surface(lane.surface),
                );
                format!("{coordinate} is {value} in {name}, whose {extent} is {limit}")
            });
        }
    }

    /// `count` work-items, of which `lane` is the first, arrive at a barrier.
    fn barrier(&mut self, lane: Lane, count: usize) {
        // Vectors arrive in order, so one that is not later than the first has gone on alone.
        if self
            .waiting
            .is_some_and(|(first, _)| first.site != lane.site || lane.item <= first.item)
        {
            self.abandon_barrier();
        }
        let (first, before) = self.waiting.take().unwrap_or((lane, 0));
        match before + count >= self.items() {
            true => self.order.pass_barrier(),
            false => self.waiting = Some((first, before + count)),
        }
    }

    fn abandon_barrier(&mut self) {
        if let Some((first, count)) = self.waiting.take() {
            let items = self.items();
            self.report(first, Fault::Divergence, |_| {
                format!("only {count} of the work-group's {items} work-items reach a barrier")
            });
            // The races that would follow have this one cause.
            self.order.pass_barrier();
        }
    }

    fn sub_group_function(&mut self, lane: Lane, count: usize) {
        let full = self.rules.sub_group_size as usize;
        let members = full.min(self.items() - lane.item / full * full);
        if count < members {
            self.report(lane, Fault::Divergence, |_| {
                format!("only {count} of the sub-group's {members} work-items reach a sub-group function")
            });
        }
    }

    fn global_id(&self, item: usize) -> Vec<u64> {
        let ([x, y, _], item) = (self.size, item as u64);
        let local = [item % x, item / x % y, item / x / y];
        (0..self.job.range.dims as usize)
            .map(|dim| self.origin[dim] + local[dim])
            .collect()
    }

    fn out_of_bounds(&mut self, lane: Lane, message: String) {
        // This takes the place of the usual warning.
        self.job.kernel.warned.store(true, Ordering::Relaxed);
        self.report(lane, Fault::OutOfBounds, |_| message);
    }

    fn is_new(&self, lane: Lane, fault: Fault) -> bool {
        self.reported[lane.site] >> fault as u8 & 1 == 0
    }

    #[cold]
    fn report(&mut self, lane: Lane, fault: Fault, message: impl FnOnce(&Self) -> String) {
        if !self.is_new(lane, fault) {
            return;
        }
        self.reported[lane.site] |= 1 << fault as u8;
        let site = &self.job.code().compiled.sites[lane.site];
        let source = match &*site.file {
            MAIN_FILE => (self.rules.source_line)(site.line),
            header => std::fs::read(header)
                .ok()
                .and_then(|text| super::line_of(&text, site.line)),
        };
        Report {
            kernel: Some(self.job.kernel.info.name.clone()),
            place: Some(Place::new(&site.file, site.line, source)),
            work_item: Some(self.global_id(lane.item)),
            object: self
                .job
                .surface_name(lane.surface)
                .map(|(_, name)| name.into()),
            ..Report::new(KINDS[fault as usize], message(self))
        }
        .emit();
    }
}

fn action(touch: Touch) -> String {
    let kind = match touch {
        Touch { atomic: true, .. } => "atomic access",
        Touch { writes: true, .. } => "write",
        _ => "read",
    };
    format!("{}-byte {kind}", touch.size)
}

/// Whether two accesses of one byte, of which one writes, need an order.
fn conflict(earlier: Touch, later: Touch, global: bool, same_value: bool) -> bool {
    match (earlier.atomic, later.atomic) {
        (true, true) => false,
        // Work-items often all store one flag.
        (false, false) => !(same_value && later.writes && earlier.size == later.size),
        // A compare-and-exchange loop starts with a plain read.
        _ => !global || (earlier.writes && later.writes),
    }
}

/// Gives surfaces that overlap one shadow, and none to memory that no surface may write.
fn plan_shadows(job: &Job, surfaces: &[Surface]) -> (Vec<Option<Tracking>>, usize) {
    let may_write =
        |index: usize| match job.kernel.info.args.get(index - FIRST_ARG_SURFACE as usize) {
            Some(arg) => match arg.kind {
                ArgKind::Pointer(space) => {
                    space == Space::Local || (space == Space::Global && !arg.is_const)
                }
                ArgKind::Image(_, access) => access != ImageAccess::Read,
                _ => false,
            },
            None => job
                .surface_name(index as u32)
                .is_some_and(|(_, name)| name != "work_group_scratch"),
        };
    let mut by_address: Vec<_> = (FIRST_ARG_SURFACE as usize..surfaces.len())
        .filter(|&index| surfaces[index].size > 0)
        .collect();
    by_address.sort_by_key(|&index| surfaces[index].host);
    let mut runs: Vec<(std::ops::Range<usize>, Vec<usize>)> = Vec::new();
    for index in by_address {
        let (start, size) = (surfaces[index].host.addr(), surfaces[index].size as usize);
        match runs.last_mut() {
            Some((run, members)) if start < run.end => {
                run.end = run.end.max(start + size);
                members.push(index);
            }
            _ => runs.push((start..start + size, vec![index])),
        }
    }
    runs.retain(|(_, members)| members.iter().any(|&index| may_write(index)));

    let mut tracking = vec![None; surfaces.len()];
    for (shadow, (run, members)) in runs.iter().enumerate() {
        for &index in members {
            let Surface { host, base, .. } = surfaces[index];
            let global = address_space(base, job.kernel.pointer_bits) == AddressSpace::Global;
            tracking[index] = Some(Tracking {
                shadow,
                start: host.addr() - run.start,
                global,
            });
        }
    }
    (tracking, runs.len())
}
