//! Turns a fault of a launch into a report.

use super::lanes::Lane;
use super::order::{Rival, Stamp};
use super::report::{Place, Report};
use super::{Rules, line_of};
use crate::exec::job::Job;
use softgen_abi::check::{MAIN_FILE, ProbeEvent, ProbeSite, ProbedAccess};

#[derive(Clone, Copy)]
pub enum Fault {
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

pub struct Reporter<'a> {
    job: &'a Job,
    rules: &'a Rules,
    sites: &'a [ProbeSite],
    /// By site: a bit for each fault that has been reported.
    reported: Vec<u8>,
    /// The global id of the current group's first work-item, and that group's size.
    origin: [u64; 3],
    size: [u64; 3],
}

impl<'a> Reporter<'a> {
    pub fn new(job: &'a Job, rules: &'a Rules) -> Self {
        let sites = &job.code().compiled.sites;
        Self {
            job,
            rules,
            sites,
            reported: vec![0; sites.len()],
            origin: [0; 3],
            size: [0; 3],
        }
    }

    /// Says which group the next faults are in, and gives its number of work-items.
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
        let ([x, y, _], item) = (self.size, item as u64);
        let local = [item % x, item / x % y, item / x / y];
        (0..self.job.range.dims as usize)
            .map(|dim| self.origin[dim] + local[dim])
            .collect()
    }

    /// `message` is given the words for the lane's access, if it makes one, and for its surface.
    #[cold]
    pub fn report(&mut self, lane: Lane, fault: Fault, message: impl FnOnce(&str, &str) -> String) {
        if self.is_known(lane.site, fault) {
            return;
        }
        self.reported[lane.site] |= 1 << fault as u8;
        let site = &self.sites[lane.site];
        let source = match &*site.file {
            MAIN_FILE => (self.rules.source_line)(site.line),
            header => std::fs::read(header)
                .ok()
                .and_then(|text| line_of(&text, site.line)),
        };
        Report {
            kernel: Some(self.job.kernel.info.name.clone()),
            place: Some(Place::new(&site.file, site.line, source)),
            work_item: Some(self.global_id(lane.item)),
            object: self
                .job
                .surface_name(lane.surface)
                .map(|(_, name)| name.into()),
            ..Report::new(
                KINDS[fault as usize],
                message(&action(site), &self.job.describe_surface(lane.surface)),
            )
        }
        .emit();
    }

    fn is_known(&self, site: usize, fault: Fault) -> bool {
        self.reported[site] >> fault as u8 & 1 == 1
    }

    #[cold]
    pub fn race(&mut self, lane: Lane, earlier: Stamp, rival: Rival) {
        if self.is_known(lane.site, Fault::Race) {
            return;
        }
        let who = match (rival, earlier.item()) {
            (Rival::OtherGroup, _) => "another work-group".into(),
            (_, item) if item == lane.item => "another work-item".into(),
            (_, item) => format!("work-item {:?}", self.global_id(item)),
        };
        let remark = match (rival, &self.sites[lane.site].event) {
            (Rival::OtherGroup, _) => "",
            (Rival::Neighbour, ProbeEvent::Access(ProbedAccess { writes: false, .. })) => {
                "; only a sub-group that runs in lock step hides this"
            }
            _ => "; no barrier lies between them",
        };
        let other @ ProbeSite { file, line, .. } = &self.sites[usize::from(earlier.site)];
        self.report(lane, Fault::Race, |own, name| {
            let (offset, other) = (lane.offset, action(other));
            format!("{own} at byte {offset} of {name} races with the {other} by {who} at {file}:{line}{remark}")
        });
    }
}

fn action(site: &ProbeSite) -> String {
    let (ProbeEvent::Access(touch) | ProbeEvent::PrivateOverrun { touch, .. }) = site.event else {
        return String::new();
    };
    let kind = match touch {
        ProbedAccess { atomic: true, .. } => "atomic access",
        ProbedAccess { writes: true, .. } => "write",
        _ => "read",
    };
    format!("{}-byte {kind}", touch.size)
}
