//! Turns a fault in a launch into a finding, with its source line, work-item and object.

use super::calls::{CallStacks, chain};
use super::probe::LaneProbe;
use super::targets::ReachedAllocations;
use crate::check::facts::LaunchFacts;
use crate::check::faults::{Description, FaultProbe};
use crate::check::report::Tally;
use crate::exec::{Job, Resolver};
use softgen_abi::check::fault::{KernelFault, MatrixRule};
use softgen_abi::check::{ProbeEvent, ProbeSite, ProbedAccess};
use softgen_abi::frame::FIRST_ARG_SURFACE;
use softgen_abi::program::ArgKind;
use softgen_abi::record::{Finding, FindingKind};

/// Makes the findings of one thread.
pub struct Reporter<'a> {
    job: &'a Job,
    facts: &'a LaunchFacts,
    reached: &'a ReachedAllocations,
    sites: &'a [ProbeSite],
    /// For each site, the kinds of finding that it has had. This keeps a fault that is repeated a
    /// million times from being put into words as often.
    reported: Vec<Vec<Repeats>>,
    pub calls: CallStacks,
    /// The shared allocations that the launch is known to be allowed to reach, by their surfaces.
    declared: Vec<bool>,
    /// The number of the current work-group.
    group: u64,
}

/// How often a site has had a finding again, after the same calls.
#[derive(Clone)]
struct Repeats {
    kind: FindingKind,
    /// The innermost of those calls. With more of them, a recursion would have no end of chains.
    calls: Vec<u32>,
    tally: Tally,
    count: u64,
}

impl Drop for Reporter<'_> {
    fn drop(&mut self) {
        for repeats in self.reported.iter().flatten() {
            repeats.tally.add(repeats.count);
        }
    }
}

impl<'a> Reporter<'a> {
    pub fn new(job: &'a Job, facts: &'a LaunchFacts, reached: &'a ReachedAllocations) -> Self {
        let sites = &job.compiled().probe_sites;
        Self {
            job,
            facts,
            reached,
            sites,
            reported: vec![Vec::new(); sites.len()],
            calls: CallStacks::default(),
            declared: Vec::new(),
            group: 0,
        }
    }

    /// Sets the work-group that the next faults are in, and returns its number of work-items.
    pub fn enter_group(&mut self, number: u64) -> usize {
        self.calls.clear();
        self.group = number;
        let (_, size) = self.place_of(number);
        size.iter().product::<u64>() as usize
    }

    /// Returns the global id of a work-group's first work-item, and the work-group's size.
    fn place_of(&self, mut group: u64) -> ([u64; 3], [u64; 3]) {
        let range = &self.job.range;
        let (mut origin, mut size) = ([0; 3], [0; 3]);
        for (dim, count) in range.groups().into_iter().enumerate() {
            let start = group % count * range.local[dim];
            origin[dim] = range.offset[dim] + start;
            size[dim] = range.local[dim].min(range.global[dim] - start);
            group /= count;
        }
        (origin, size)
    }

    /// Returns the global id of the work-item that has the local linear id `item` in `group`.
    pub fn global_id_in(&self, group: u64, item: usize) -> Vec<u64> {
        let (origin, [x, y, _]) = self.place_of(group);
        let item = item as u64;
        let local = [item % x, item / x % y, item / x / y];
        (0..self.job.range.dims as usize)
            .map(|dim| origin[dim] + local[dim])
            .collect()
    }

    pub fn sites(&self) -> &'a [ProbeSite] {
        self.sites
    }

    pub fn is_image(&self, surface: u32) -> bool {
        let args = &self.job.kernel.info.args;
        let arg = args.get(surface.wrapping_sub(FIRST_ARG_SURFACE) as usize);
        arg.is_some_and(|arg| matches!(arg.kind, ArgKind::Image(..)))
    }

    /// Reports a fault of one work-item. `message` is given the words for the access, such as
    /// "4-byte read", and those for the surface, such as "argument `x`".
    #[cold]
    pub fn report(
        &mut self,
        lane: LaneProbe,
        kind: FindingKind,
        message: impl FnOnce(&str, &str) -> String,
    ) {
        if self.count_repeat(lane, kind) {
            return;
        }
        let site = &self.sites[lane.site];
        let message = message(&describe_access(site), &self.describe_surface(lane.surface));
        let description = Description {
            message,
            object: self.job.surface_name(lane.surface).map(String::from),
            site: None,
        };
        self.deliver(lane, kind, description);
    }

    /// Reports a fault that the kernel has found by itself.
    pub fn fault(&mut self, resolver: &Resolver, lane: LaneProbe, fault: &KernelFault) {
        if let KernelFault::Matrix {
            rule: MatrixRule::SmallestSubGroup(size),
            ..
        } = *fault
            && self.facts.smallest_sub_group_size == Some(size as usize)
        {
            return;
        }
        let probe = FaultProbe {
            fault,
            surface: lane.surface,
            offset: lane.offset,
            detail: lane.detail,
        };
        if !self.count_repeat(lane, probe.kind()) {
            self.deliver(lane, probe.kind(), probe.describe(self.job, resolver));
        }
    }

    fn deliver(&mut self, lane: LaneProbe, kind: FindingKind, description: Description) {
        let site = description.site.unwrap_or(lane.site);
        let calls = chain(self.sites, site, self.calls.of(lane.item));
        let tally = self.facts.host.origin.report(&Finding {
            kernel: Some(self.job.kernel.info.name.clone()),
            location: calls[0].location.clone(),
            calls,
            work_item: Some(self.global_id_in(self.group, lane.item)),
            object: description.object,
            ..Finding::new(kind, description.message)
        });
        self.reported[lane.site].push(Repeats {
            kind,
            calls: self.calls.innermost(lane.item).to_vec(),
            tally,
            count: 0,
        });
    }

    /// Returns whether the fault has been reported already, and if so counts it.
    pub fn count_repeat(&mut self, lane: LaneProbe, kind: FindingKind) -> bool {
        let calls = self.calls.innermost(lane.item);
        let mut all = self.reported[lane.site].iter_mut();
        let repeats = all.find(|repeats| repeats.kind == kind && repeats.calls == calls);
        repeats.map(|repeats| repeats.count += 1).is_some()
    }

    /// Returns the words for a surface in a message.
    pub fn describe_surface(&self, surface: u32) -> String {
        let reached = self.reached.describe(surface);
        reached.unwrap_or_else(|| self.job.describe_surface(surface))
    }

    /// Checks an access through a stored pointer, which has led to the memory at `address`.
    pub fn check_declared(&mut self, lane: LaneProbe, address: usize) {
        let surface = lane.surface as usize;
        if self.declared.get(surface) == Some(&true) {
            return;
        }
        if (self.facts.host.is_declared)(address) {
            let length = self.declared.len().max(surface + 1);
            self.declared.resize(length, false);
            self.declared[surface] = true;
        } else {
            self.report(lane, FindingKind::UndeclaredMemory, |access, name| {
                format!(
                    "{access} in {name}, which is neither an argument nor declared with \
                     clSetKernelExecInfo, so a GPU need not make it resident"
                )
            });
        }
    }
}

/// Returns the words for the access that a site makes, or an empty string if it makes none.
pub fn describe_access(site: &ProbeSite) -> String {
    let (ProbeEvent::Access(access) | ProbeEvent::PrivateOverrun { access, .. }) = site.event
    else {
        return String::new();
    };
    let kind = match access {
        ProbedAccess { atomic: true, .. } => "atomic access",
        ProbedAccess { writes: true, .. } => "write",
        _ => "read",
    };
    format!("{}-byte {kind}", access.size)
}
