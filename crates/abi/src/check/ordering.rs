//! The detail of a barrier, a fence or an atomic operation, which says what it orders.

/// The values of `cl_mem_fence_flags`.
pub const LOCAL_FENCE: u32 = 1;
const GLOBAL_FENCE: u32 = 2;
const IMAGE_FENCE: u32 = 4;

/// The values of OpenCL C's `memory_order`.
const ACQUIRE: u32 = 2;
const RELEASE: u32 = 3;
pub const ACQUIRE_RELEASE: u32 = 4;
/// The order of an atomic function of OpenCL C 1.2 that computes, as `atomic_inc` does. The
/// language gives it none, and programs put a fence before it only to reach other work-groups.
pub const COUNTING: u32 = 6;

/// The values of OpenCL C's `memory_scope` that reach beyond a work-group.
pub const DEVICE_SCOPE: u32 = 2;
const ALL_DEVICES_SCOPE: u32 = 3;

/// The sum of the fence flags, of an order times [`Self::ORDER`] and of a scope times [`Self::SCOPE`].
#[derive(Clone, Copy, Debug)]
pub struct Ordering(pub u32);

impl Ordering {
    pub const ORDER: u32 = 1 << 8;
    pub const SCOPE: u32 = 1 << 16;

    /// What an operation orders if nothing restricts it.
    pub const STRONGEST: Self = Self(
        LOCAL_FENCE + GLOBAL_FENCE + ACQUIRE_RELEASE * Self::ORDER + DEVICE_SCOPE * Self::SCOPE,
    );

    fn order(self) -> u32 {
        self.0 % Self::SCOPE / Self::ORDER
    }

    pub fn fences_local(self) -> bool {
        self.0 & LOCAL_FENCE != 0
    }

    /// Images count as global memory.
    pub fn fences_global(self) -> bool {
        self.0 & (GLOBAL_FENCE | IMAGE_FENCE) != 0
    }

    pub fn acquires(self) -> bool {
        self.order() == ACQUIRE || self.order() >= ACQUIRE_RELEASE
    }

    pub fn releases(self) -> bool {
        self.order() >= RELEASE
    }

    pub fn is_counting(self) -> bool {
        self.order() == COUNTING
    }

    pub fn reaches_other_groups(self) -> bool {
        matches!(self.0 / Self::SCOPE, DEVICE_SCOPE | ALL_DEVICES_SCOPE)
    }

    /// Returns the same flags and order, with the scope of the device.
    pub fn widened(self) -> Self {
        Self(self.0 % Self::SCOPE + DEVICE_SCOPE * Self::SCOPE)
    }
}
