//! Turns a fault in a launch into a finding, with its source line, work-item and object.

use super::calls::{CallStacks, chain};
use super::order::{AccessStamp, RaceScope};
use super::probe::LaneProbe;
use super::targets::ReachedAllocations;
use crate::check::facts::LaunchFacts;
use crate::check::report::Tally;
use crate::exec::Job;
use softgen_abi::check::{ProbeEvent, ProbeSite, ProbedAccess};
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
    /// The global id of the current work-group's first work-item.
    origin: [u64; 3],
    /// The size of the current work-group.
    size: [u64; 3],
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
            origin: [0; 3],
            size: [0; 3],
        }
    }

    /// Sets the work-group that the next faults are in, and returns its number of work-items.
    pub fn enter_group(&mut self, mut number: u64) -> usize {
        self.calls.clear();
        let range = &self.job.range;
        for (dim, count) in range.groups().into_iter().enumerate() {
            let start = number % count * range.local[dim];
            self.origin[dim] = range.offset[dim] + start;
            self.size[dim] = range.local[dim].min(range.global[dim] - start);
            number /= count;
        }
        self.size.iter().product::<u64>() as usize
    }

    fn global_id(&self, item: usize) -> Vec<u64> {
        let [x, y, _] = self.size;
        let item = item as u64;
        let local = [item % x, item / x % y, item / x / y];
        (0..self.job.range.dims as usize)
            .map(|dim| self.origin[dim] + local[dim])
            .collect()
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
        let calls = chain(self.sites, lane.site, self.calls.of(lane.item));
        let tally = self.facts.host.origin.report(&Finding {
            kernel: Some(self.job.kernel.info.name.clone()),
            location: calls[0].location.clone(),
            calls,
            work_item: Some(self.global_id(lane.item)),
            object: self.job.surface_name(lane.surface).map(String::from),
            ..Finding::new(kind, message)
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

    /// Reports that the access of `lane` races with an `earlier` one.
    #[cold]
    pub fn race(&mut self, lane: LaneProbe, earlier: AccessStamp, scope: RaceScope) {
        if self.count_repeat(lane, FindingKind::Race) {
            return;
        }
        let who = match (scope, earlier.item()) {
            (RaceScope::BetweenGroups, _) => "another work-group".into(),
            (_, item) if item == lane.item => "another work-item".into(),
            (_, item) => format!("work-item {:?}", self.global_id(item)),
        };
        let remark = match (scope, &self.sites[lane.site].event) {
            (RaceScope::BetweenGroups, _) => "",
            (RaceScope::WithinSubGroup, ProbeEvent::Access(ProbedAccess { writes: false, .. })) => {
                "; only a sub-group that runs in lock step hides this"
            }
            _ => "; no barrier lies between them",
        };
        let other @ ProbeSite { file, line, .. } = &self.sites[usize::from(earlier.site)];
        self.report(lane, FindingKind::Race, |own, name| {
            let offset = lane.offset;
            let other = describe_access(other);
            format!("{own} at byte {offset} of {name} races with the {other} by {who} at {file}:{line}{remark}")
        });
    }
}

/// Returns the words for the access that a site makes, or an empty string if it makes none.
fn describe_access(site: &ProbeSite) -> String {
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
