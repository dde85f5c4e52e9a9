//! The work-items of a launch, and how they are cut into groups.

use super::threads::thread_count;
use softgen_abi::frame::MAX_LANES;
use softgen_abi::kernel::GroupShape;

/// Every batch size divides this one.
const MAX_BATCH: u64 = MAX_LANES as u64;
/// A *tile* is a work-group whose size the driver chose. With this many work-items, the cost of
/// starting one vanishes.
const MAX_TILE: u64 = 4096;
/// With this many tiles each, the threads finish at about the same time.
const TILES_PER_THREAD: u64 = 32;
/// The length of the rows of a tile that has several. On 3200-wide arrays, a matrix product and a
/// transposition took 2.3 to 2.7 times as long with whole rows, and a sum of two arrays took twice
/// as long with rows of 64.
const TILE_ROW: u64 = 256;
/// A row of fewer work-items leaves too many lanes idle to be worth its contiguous accesses.
const MIN_ROW: u64 = 16;

/// The index space of a launch. Unused dimensions have size 1 and offset 0. No size is 0, and the
/// product of the global sizes fits in 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dims: u32,
    pub global: [u64; 3],
    pub offset: [u64; 3],
    pub local: [u64; 3],
}

impl NdRange {
    /// Returns the number of work-items.
    pub fn items(&self) -> u64 {
        self.global.iter().product()
    }

    /// Returns the number of work-groups in each dimension.
    pub fn groups(&self) -> [u64; 3] {
        // A short launch asks several times, and most dimensions need no division.
        std::array::from_fn(|dim| match self.global[dim] == self.local[dim] {
            true => 1,
            false => self.global[dim].div_ceil(self.local[dim]),
        })
    }

    /// Returns the number of work-groups in all.
    pub fn group_count(&self) -> u64 {
        self.groups().iter().product()
    }

    /// Returns whether every work-group has the full local size.
    pub fn is_uniform(&self) -> bool {
        (0..3).all(|dim| self.global[dim].is_multiple_of(self.local[dim]))
    }

    /// Returns the value of `Variant::small_ids`.
    pub fn has_small_ids(&self) -> bool {
        (0..3).all(|dim| self.offset[dim].saturating_add(self.global[dim]) < 1 << 31)
    }

    /// Returns the shape for code that is compiled for this local size, if every group has it.
    pub fn fixed_shape(&self) -> Option<GroupShape> {
        let size = self.local.map(|extent| extent as u32);
        self.is_uniform().then_some(GroupShape::Fixed(size))
    }

    /// Returns the shape for code that reads the local size as it runs.
    pub fn any_shape(&self) -> GroupShape {
        let dim = self
            .local
            .iter()
            .position(|&extent| extent > 1)
            .unwrap_or(0);
        self.shape_along(dim)
    }

    fn shape_along(&self, dim: usize) -> GroupShape {
        let whole =
            self.local[dim].is_multiple_of(MAX_BATCH) && self.global[dim].is_multiple_of(MAX_BATCH);
        GroupShape::Any {
            dim: dim as u8,
            whole,
        }
    }

    /// Replaces the local size, for a kernel that cannot observe its work-groups. The new groups are
    /// tiles that are as large as the balance between threads allows.
    pub fn regroup(&mut self) -> GroupShape {
        self.regroup_with(TILE_ROW)
    }

    /// Like [`Self::regroup`], with the same shape but rows that are as long as they can be. The
    /// processor then reads ahead better, which makes a stencil on 768 columns a third faster.
    pub fn regroup_in_long_rows(&mut self) {
        self.regroup_with(MAX_TILE);
    }

    /// Returns a range that gives each thread a share of the work-items, if there are too few of them
    /// for tiles to do that. Its groups are uniform, so that a batch can be made to fit them.
    pub fn spread_thinly(&self) -> Option<Self> {
        let threads = thread_count() as u64;
        let dim = (0..3).rev().max_by_key(|&dim| self.global[dim])?;
        let (length, items) = (self.global[dim], self.items());
        (items < MAX_BATCH * threads).then(|| {
            let mut sizes = (1..=length.min(items / threads)).rev();
            let mut local = [1; 3];
            local[dim] = sizes.find(|size| length % size == 0).unwrap_or(1);
            Self { local, ..*self }
        })
    }

    fn regroup_with(&mut self, shortest_row: u64) -> GroupShape {
        let longest = (0..3)
            .rev()
            .max_by_key(|&dim| self.global[dim])
            .unwrap_or(0);
        let dim = (0..3)
            .find(|&dim| self.global[dim] >= MIN_ROW)
            .unwrap_or(longest);
        if self.items() <= MAX_BATCH {
            self.local = self.global;
            return self.shape_along(dim);
        }
        let share = self.items() / (thread_count() as u64 * TILES_PER_THREAD);
        let mut capacity = share.clamp(MAX_BATCH, MAX_TILE) / MAX_BATCH * MAX_BATCH;
        let rows = self.items() / self.global[dim];
        self.local[dim] = (capacity / rows / MAX_BATCH * MAX_BATCH)
            .max(shortest_row)
            .min(capacity)
            .min(self.global[dim]);
        capacity /= self.local[dim];
        for next in [(dim + 1) % 3, (dim + 2) % 3] {
            self.local[next] = self.global[next].min(capacity);
            capacity /= self.local[next];
        }
        self.shape_along(dim)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn regrouped(global: [u64; 3]) -> (NdRange, GroupShape) {
        let mut range = NdRange {
            dims: 3,
            global,
            offset: [0; 3],
            local: [1; 3],
        };
        let shape = range.regroup();
        (range, shape)
    }

    #[test]
    fn lanes_run_along_the_first_dimension_that_fills_them() {
        for (global, dim, whole) in [
            ([1, 1, 1], 0, false),
            ([1000, 1, 1], 0, false),
            ([1 << 20, 1, 1], 0, true),
            ([16, 4096, 1], 0, false),
            ([3, 640, 480], 1, true),
            ([2, 3, 5], 2, false),
        ] {
            assert_eq!(
                regrouped(global).1,
                GroupShape::Any { dim, whole },
                "{global:?}"
            );
        }
    }

    #[test]
    fn rows_are_stacked_into_tiles() {
        assert_eq!(regrouped([128, 1 << 30, 1]).0.local, [128, 32, 1]);
        assert_eq!(regrouped([1 << 15, 1 << 15, 1]).0.local, [256, 16, 1]);
        assert_eq!(regrouped([3, 1 << 30, 1]).0.local, [3, 1344, 1]);
        assert_eq!(regrouped([1 << 30, 1, 1]).0.local, [4096, 1, 1]);
    }
}
