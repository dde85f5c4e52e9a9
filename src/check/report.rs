//! Decides whether a finding is delivered. Every finding of the driver passes through here.
//!
//! Like findings form a *group*. Its first finding is delivered at once, and the others are counted.

use super::host_stack::HostStack;
use super::{cpp_names, files};
use crate::logging::{records, warn_user};
use parking_lot::Mutex;
use softgen_abi::record::{Finding, Frame, GroupKey, Record};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

struct Group {
    first: Finding,
    count: AtomicU64,
    /// How much of the count has gone into the records.
    recorded: AtomicU64,
}

/// Counts further findings of a group. It has no group if the finding was suppressed.
#[derive(Clone)]
pub struct Tally(Option<Arc<Group>>);

/// A group, and the calls in the kernel and on the host by which one of its findings was reached.
/// Suppressions can tell these apart.
type Route = (GroupKey, Vec<Frame>, HostStack);

struct Reported {
    groups: BTreeMap<GroupKey, Arc<Group>>,
    routes: BTreeMap<Route, Tally>,
}

static REPORTED: Mutex<Reported> = Mutex::new(Reported {
    groups: BTreeMap::new(),
    routes: BTreeMap::new(),
});

/// Reports a finding that has all its details.
pub fn report(finding: &Finding) {
    report_from(finding, &HostStack::default(), |_| ());
}

/// Reports a finding that the host's call at `stack` has caused. `add_details` is called only if
/// the finding may be delivered, and what it adds has no say in the grouping.
pub fn report_from(
    finding: &Finding,
    stack: &HostStack,
    add_details: impl FnOnce(&mut Finding),
) -> Tally {
    let route = (finding.group_key(), finding.calls.clone(), stack.clone());
    let known = REPORTED.lock().routes.get(&route).cloned();
    if let Some(tally) = known {
        tally.add(1);
        return tally;
    }
    let mut finding = finding.clone();
    finding.host_stack.extend(stack.frames());
    add_details(&mut finding);
    cpp_names::demangle(&mut finding);

    if files::is_suppressed(&finding) {
        REPORTED.lock().routes.insert(route, Tally(None));
        return Tally(None);
    }

    let mut reported = REPORTED.lock();
    let groups_before = reported.groups.len();
    let group = reported.groups.entry(route.0.clone()).or_insert_with(|| {
        records::emit_finding(&finding);
        Arc::new(Group {
            first: finding,
            count: 0.into(),
            recorded: 1.into(),
        })
    });
    let tally = Tally(Some(group.clone()));
    reported.routes.insert(route, tally.clone());
    tally.add(1);
    // The files are kept up to date for a process that crashes, as far as that stays cheap.
    let groups = reported.groups.len();
    if groups > groups_before && (groups < 64 || groups.is_power_of_two()) {
        reported.write_files();
    }
    tally
}

impl Reported {
    fn deliver_counts(&self) {
        self.write_files();
        self.groups.values().for_each(|group| group.record_count());
    }

    fn write_files(&self) {
        if files::are_written() && !self.groups.is_empty() {
            let with_count = |group: &Arc<Group>| Finding {
                count: group.count.load(Relaxed),
                ..group.first.clone()
            };
            files::add(&Vec::from_iter(self.groups.values().map(with_count)));
        }
    }
}

impl Tally {
    pub fn add(&self, more: u64) {
        if let Some(group) = &self.0 {
            let count = group.count.fetch_add(more, Relaxed) + more;
            // A process that crashes has then recorded at least half of its count.
            if count / 2 >= group.recorded.load(Relaxed) {
                group.record_count();
            }
        }
    }
}

impl Group {
    fn record_count(&self) {
        let count = self.count.load(Relaxed);
        if let more @ 1.. = count.saturating_sub(self.recorded.fetch_max(count, Relaxed)) {
            records::emit(|| {
                Record::FindingRepeated(Finding {
                    count: more,
                    ..self.first.clone()
                })
            });
        }
    }
}

/// Delivers the count of each group, and starts again with no group.
pub fn forget() {
    let mut reported = REPORTED.lock();
    reported.deliver_counts();
    reported.groups.clear();
    reported.routes.clear();
}

/// Delivers the final count of each group, when the process exits.
pub fn finish() {
    let reported = REPORTED.lock();
    reported.deliver_counts();
    // Whoever reads the records tells the user the rest, for all processes together.
    if records::are_wanted() {
        return;
    }
    for group in reported.groups.values() {
        let Finding { kind, message, .. } = &group.first;
        let location = group.first.location.as_ref().filter(|at| at.is_known());
        match (group.count.load(Relaxed), location) {
            (..2, _) => {}
            (count, Some(at)) => {
                warn_user(format_args!("note: found {count} times: {kind} at {at}"))
            }
            (count, None) => warn_user(format_args!("note: found {count} times: {message}")),
        }
    }
    files::note_unused();
}
