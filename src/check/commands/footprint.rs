//! What the runtime tells the checker of the memory that a command uses.

use crate::check::host_launch::HostLaunch;
use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// Runs of the host's addresses, in ascending order.
pub type Rows = Vec<Range<usize>>;

#[derive(Default)]
pub struct Footprint {
    /// The bytes that a transfer, a fill or a map uses.
    pub operands: Vec<Operand>,
    pub launch: Option<Arc<HostLaunch>>,
    /// The bytes that the host can see and that the command may change, other than its operands.
    pub may_change: Rows,
    /// The application's own memory that the command needs.
    pub borrowed: Vec<Borrowed>,
    /// The command calls a function of the application.
    pub calls_host: bool,
    pub mapping: Option<(MappingName, MapChange)>,
}

/// Names a mapping, as the call that ends it does.
#[derive(Clone)]
pub struct MappingName {
    pub allocation: Allocation,
    /// Tells apart the memory objects that share the allocation. It is 0 for a mapping of SVM.
    pub object: usize,
    pub pointer: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MapChange {
    /// The command maps its one operand.
    Map,
    /// The command has no operand. The checker knows the bytes from the map.
    Unmap,
}

#[derive(Clone)]
pub struct Operand {
    /// This is `None` for the application's own memory.
    pub allocation: Option<Allocation>,
    pub rows: Rows,
    pub writes: bool,
}

/// A memory object with no parent, or an allocation of SVM or USM.
#[derive(Clone)]
pub struct Allocation {
    /// Holding this keeps its address from being used again, as that of the bytes may be.
    pub owner: Weak<dyn Any + Send + Sync>,
    pub bytes: Range<usize>,
    pub kind: AllocationKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AllocationKind {
    MemoryObject,
    /// SVM or USM that the host can access.
    Shared,
    DeviceUsm,
}

#[derive(Clone)]
pub struct Borrowed {
    pub(super) rows: Rows,
    pub(super) role: Role,
    /// Whether it was mapped at the enqueue. Something else may be mapped in its place later.
    pub(super) was_there: bool,
}

/// What a command needs the application's memory for.
#[derive(Clone)]
pub enum Role {
    /// The call was given a pointer to it.
    Pointer,
    /// It is behind an operand with `CL_MEM_USE_HOST_PTR`.
    Object,
    /// It is behind the kernel's argument of this name.
    Argument(String),
}

impl Footprint {
    pub fn of_launch(launch: Arc<HostLaunch>) -> Self {
        Self {
            may_change: launch.bound.clone(),
            borrowed: launch.borrowed.clone(),
            launch: Some(launch),
            ..Self::default()
        }
    }
}

impl Allocation {
    pub(super) fn key(&self) -> usize {
        self.owner.as_ptr().addr()
    }

    pub(super) fn is_freed(&self) -> bool {
        self.owner.strong_count() == 0
    }
}

/// Returns the addresses from the first byte of `rows` to just past the last.
pub fn bounds(rows: &[Range<usize>]) -> Range<usize> {
    let ends = rows.first().zip(rows.last());
    ends.map_or(0..0, |(first, last)| first.start..last.end)
}

pub fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// Returns the first two items that share a byte. Each list must be sorted by its first bytes.
pub fn first_overlap<'a, T>(
    mut ours: &'a [T],
    mut theirs: &'a [T],
    bytes: impl Fn(&T) -> &Range<usize>,
) -> Option<(&'a T, &'a T)> {
    loop {
        let (a, b) = (ours.first()?, theirs.first()?);
        if overlap(bytes(a), bytes(b)) {
            return Some((a, b));
        } else if bytes(a).end <= bytes(b).end {
            ours = &ours[1..];
        } else {
            theirs = &theirs[1..];
        }
    }
}
