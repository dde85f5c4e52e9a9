//! What the API and the runtime tell the checker. These types are plain data, so that checking
//! does not depend on the runtime's objects.

use super::host_launch::HostLaunch;
use softgen_abi::check::ProbedAccess;
use softgen_abi::frame::FIRST_ARG_SURFACE;
use softgen_abi::record::FindingKind;
use std::ops::Range;
use std::sync::Arc;

/// Describes a command at the time that it is enqueued.
pub struct CommandFacts {
    /// The command writes bytes that the host has mapped, or reads bytes that it has mapped for writing.
    pub uses_mapped_bytes: bool,
}

/// Describes a launch, beyond what its job says.
pub struct LaunchFacts {
    /// The restrictions on each argument. The list may end early if the remaining arguments have none.
    pub restrictions: Vec<Restrictions>,
    /// The sub-group size on the device, whether or not the kernel uses sub-groups.
    pub sub_group_size: u32,
    /// The smallest sub-group size that the device has, if it lists any.
    pub smallest_sub_group_size: Option<usize>,
    /// The host's launch that this one is, or descends from.
    pub host: Arc<HostLaunch>,
}

/// What a command does with some bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

impl Use {
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite)
    }
}

/// The limits on what a kernel may do with the memory object of an argument.
#[derive(Default)]
pub struct Restrictions {
    pub read_only: bool,
    pub write_only: bool,
    /// Each range of bytes that the host has mapped, and whether it is mapped for writing.
    pub mapped: Vec<(Range<usize>, bool)>,
}

impl LaunchFacts {
    pub(super) fn restrictions_of(&self, surface: u32) -> Option<&Restrictions> {
        self.restrictions
            .get(surface.wrapping_sub(FIRST_ARG_SURFACE) as usize)
    }
}

impl Restrictions {
    pub(super) fn is_restricted(&self) -> bool {
        self.read_only || self.may_forbid_reads()
    }

    pub(super) fn may_forbid_reads(&self) -> bool {
        self.write_only || !self.mapped.is_empty()
    }

    /// Returns whether there may be an offset at which this access is forbidden.
    pub(super) fn may_forbid(&self, access: ProbedAccess) -> bool {
        !self.mapped.is_empty() || self.violation(access, 0).is_some()
    }

    /// If the access is forbidden at `offset`, returns the kind of finding and the end of its
    /// message, which follows "in argument `x`, which".
    pub(super) fn violation(
        &self,
        access: ProbedAccess,
        offset: usize,
    ) -> Option<(FindingKind, &'static str)> {
        let end = offset + access.size as usize;
        let forbids = |(range, for_writing): &(Range<usize>, bool)| {
            (*for_writing || access.writes) && range.start < end && offset < range.end
        };
        if self.read_only && access.writes {
            Some((FindingKind::ReadOnly, "was created with CL_MEM_READ_ONLY"))
        } else if self.write_only && access.reads {
            Some((FindingKind::WriteOnly, "was created with CL_MEM_WRITE_ONLY"))
        } else if self.mapped.iter().any(forbids) {
            Some((FindingKind::Mapped, "the host has mapped"))
        } else {
            None
        }
    }
}
