//! Puts into words two accesses that nothing orders, and what would have ordered them.

use super::order::{Gap, Order, Space};
use super::probe::LaneProbe;
use super::recorder::Race;
use super::reporter::{Reporter, describe_access};
use softgen_abi::check::{ProbeEvent, ProbeSite, ProbedAccess};
use softgen_abi::record::FindingKind;

/// Reports that the access of `lane`, which may be part of an asynchronous copy, has met a `race`.
#[cold]
pub fn report_race(
    reporter: &mut Reporter,
    order: &Order,
    space: Space,
    lane: LaneProbe,
    is_copy: bool,
    Race { earlier, gap, .. }: Race,
) {
    let kind = match gap {
        Gap::Unfenced(_) => FindingKind::MissingFence,
        Gap::PendingCopy => FindingKind::AsyncCopy,
        Gap::WithinGroup if is_copy => FindingKind::AsyncCopy,
        _ => FindingKind::Race,
    };
    if reporter.count_repeat(lane, kind) {
        return;
    }
    let sites = reporter.sites();
    let actor = order.format.actor(earlier);
    let who = match (order.copies.is_copy(actor), order.group_of(earlier)) {
        (true, _) => "the asynchronous copy".into(),
        (false, Some(group)) => format!("work-item {:?}", reporter.global_id_in(group, actor)),
        (false, None) => "a work-item".into(),
    };
    let group = match order.is_in_this_group(earlier) {
        true => "",
        false => " of another work-group",
    };
    let is_read = matches!(
        sites[lane.site].event,
        ProbeEvent::Access(ProbedAccess { writes: false, .. })
    );
    let remark = match gap {
        Gap::BetweenGroups => String::new(),
        Gap::WithinSubGroup if is_read => {
            "; only a sub-group that runs in lock step hides this".into()
        }
        Gap::WithinSubGroup | Gap::WithinGroup => "; no barrier lies between them".into(),
        Gap::Unfenced(barrier) => {
            let flag = match space {
                Space::Local => "CLK_LOCAL_MEM_FENCE",
                Space::Global if reporter.is_image(lane.surface) => "CLK_IMAGE_MEM_FENCE",
                Space::Global => "CLK_GLOBAL_MEM_FENCE",
            };
            format!(
                "; the barrier{} between them lacks {flag}",
                place(&sites[barrier])
            )
        }
        Gap::WeakAtomics => "; the atomics between them do not release and acquire that write, \
            for lack of a fence or of a stronger memory order or scope"
            .into(),
        Gap::PendingCopy => "; no wait_group_events for that copy lies between them".into(),
    };
    let other = &sites[order.format.site(earlier)];
    reporter.report(lane, kind, |own, name| {
        let by = if is_copy { " by an asynchronous copy" } else { "" };
        let (offset, access, place) = (lane.offset, describe_access(other), place(other));
        format!("{own}{by} at byte {offset} of {name} races with the {access} by {who}{group}{place}{remark}")
    });
}

/// Returns the words for the line of a site, or none if the program has no line tables.
fn place(ProbeSite { file, line, .. }: &ProbeSite) -> String {
    match line {
        0 => String::new(),
        _ => format!(" at {file}:{line}"),
    }
}
