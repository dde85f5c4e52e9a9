//! Turns a fault in a launch into a finding, with its source line, work-item and object.

use super::order::{AccessStamp, RaceScope};
use super::probe::LaneProbe;
use super::targets::ReachedAllocations;
use crate::check::facts::LaunchFacts;
use crate::check::report::report;
use crate::exec::Job;
use softgen_abi::check::{MAIN_FILE, ProbeEvent, ProbeSite, ProbedAccess};
use softgen_abi::record::{Finding, FindingKind, Location};

/// Makes the findings of one thread.
pub struct Reporter<'a> {
    job: &'a Job,
    facts: &'a LaunchFacts,
    reached: &'a ReachedAllocations,
    sites: &'a [ProbeSite],
    /// For each site, a bit for each kind of finding that it has had. This keeps a fault that is
    /// repeated a million times from being put into words as often.
    reported: Vec<u64>,
    /// The global id of the current work-group's first work-item.
    origin: [u64; 3],
    /// The size of the current work-group.
    size: [u64; 3],
}

impl<'a> Reporter<'a> {
    pub fn new(job: &'a Job, facts: &'a LaunchFacts, reached: &'a ReachedAllocations) -> Self {
        let sites = &job.compiled().probe_sites;
        Self {
            job,
            facts,
            reached,
            sites,
            reported: vec![0; sites.len()],
            origin: [0; 3],
            size: [0; 3],
        }
    }

    /// Sets the work-group that the next faults are in, and returns its number of work-items.
    pub fn enter_group(&mut self, mut number: u64) -> usize {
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
        if self.has_reported(lane.site, kind) {
            return;
        }
        self.reported[lane.site] |= 1 << kind as u32;
        let site = &self.sites[lane.site];
        let name = self.reached.describe(lane.surface);
        let name = name.unwrap_or_else(|| self.job.describe_surface(lane.surface));
        let message = message(&describe_access(site), &name);
        report(&Finding {
            kernel: Some(self.job.kernel.info.name.clone()),
            location: Some(Location::new(&site.file, site.line, self.source_line(site))),
            work_item: Some(self.global_id(lane.item)),
            object: self.job.surface_name(lane.surface).map(String::from),
            ..Finding::new(kind, message)
        });
    }

    fn has_reported(&self, site: usize, kind: FindingKind) -> bool {
        self.reported[site] >> kind as u32 & 1 == 1
    }

    /// Returns the text of a site's line, from the program or from the header that it names.
    fn source_line(&self, site: &ProbeSite) -> Option<String> {
        match &*site.file {
            MAIN_FILE => line_of(self.facts.program.as_ref()?.source_text()?, site.line),
            header => line_of(&std::fs::read(header).ok()?, site.line),
        }
    }

    /// Reports that the access of `lane` races with an `earlier` one.
    #[cold]
    pub fn race(&mut self, lane: LaneProbe, earlier: AccessStamp, scope: RaceScope) {
        if self.has_reported(lane.site, FindingKind::Race) {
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

/// Returns line `number` of `text`, counted from 1.
fn line_of(text: &[u8], number: u32) -> Option<String> {
    let line = text
        .split(|&byte| byte == b'\n')
        .nth(number.checked_sub(1)? as usize)?;
    Some(String::from_utf8_lossy(line).into())
}
