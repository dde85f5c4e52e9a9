//! What a launch is checked against.

use super::history::History;
use super::reporter::Fault;
use softgen_abi::check::ProbedAccess;
use softgen_abi::frame::FIRST_ARG_SURFACE;
use std::ops::Range;

/// The history of the threads that have done their part of a launch.
#[derive(Default)]
pub struct Finished(pub(super) parking_lot::Mutex<Option<History>>);

/// What checking a launch needs besides the launch itself.
pub struct Rules {
    /// By argument; those at the end may be missing.
    pub guards: Vec<Guard>,
    /// The device's, whether or not the kernel uses sub-groups.
    pub sub_group_size: u32,
    /// Gives a line of the program's own text, counted from 1.
    pub source_line: Box<dyn Fn(u32) -> Option<String> + Send + Sync>,
    pub finished: Finished,
}

/// What a kernel may do with an argument's memory.
#[derive(Default)]
pub struct Guard {
    pub read_only: bool,
    pub write_only: bool,
    /// The bytes that the host has mapped, and whether for writing.
    pub mapped: Vec<(Range<usize>, bool)>,
}

impl Rules {
    pub(super) fn guard(&self, surface: u32) -> Option<&Guard> {
        self.guards
            .get(surface.wrapping_sub(FIRST_ARG_SURFACE) as usize)
    }
}

impl Guard {
    pub(super) fn restricts_reads(&self) -> bool {
        self.write_only || !self.mapped.is_empty()
    }

    pub(super) fn concerns(&self, touch: ProbedAccess) -> bool {
        !self.mapped.is_empty() || self.forbids(touch, 0).is_some()
    }

    /// The fault, and the words for the state of the object.
    pub(super) fn forbids(
        &self,
        touch: ProbedAccess,
        offset: usize,
    ) -> Option<(Fault, &'static str)> {
        let mut mapped = self
            .mapped
            .iter()
            .filter(|(_, for_writing)| *for_writing || touch.writes);
        if self.read_only && touch.writes {
            Some((Fault::ReadOnly, "was created with CL_MEM_READ_ONLY"))
        } else if self.write_only && touch.reads {
            Some((Fault::WriteOnly, "was created with CL_MEM_WRITE_ONLY"))
        } else {
            let hit = mapped
                .any(|(range, _)| range.start < offset + touch.size as usize && offset < range.end);
            hit.then_some((Fault::Mapped, "the host has mapped"))
        }
    }
}
