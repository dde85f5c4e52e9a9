//! How a work-group is cut into batches.
//!
//! Generated code walks through a work-group with one cursor for each dimension. The lane cursor
//! advances by a whole batch at a time, and the others by one. Usually a batch lies within one row of
//! the group. If rows are short, or sub-groups must span several of them, batches are cut from the
//! linear local id instead, and only cursor 0 is used.
//!
//! Assumes: the driver launches a variant only with the work-groups that its shape allows. The
//! ranges of the cursors rest on that, and so does leaving out the mask when batches are full.

use softgen_abi::frame::MAX_LANES;
use softgen_abi::kernel::{GroupShape, Variant};

/// A row shorter than this leaves too many lanes idle to be a batch of its own.
const SHORTEST_ROW: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Grouping {
    pub shape: GroupShape,
    /// Batches are cut from the linear local id. Otherwise each batch lies in one row, where one
    /// local id is contiguous and the others are uniform.
    pub linear: bool,
    /// The number of lanes, if the compiler is not free to choose it.
    pub required_lanes: Option<u32>,
    /// Global ids are below 2^31.
    pub small_ids: bool,
    /// The global offset may be other than 0.
    pub has_offset: bool,
}

impl Grouping {
    pub fn new(variant: &Variant) -> Self {
        let linear = match (variant.group, variant.sub_group_size) {
            (GroupShape::Any { .. }, sub_group_size) => sub_group_size.is_some(),
            (GroupShape::Fixed(size), sub_group_size) => {
                let row = size[variant.group.lane_dim()];
                let is_one_row = row == size.iter().product();
                !is_one_row && sub_group_size.map_or(row < SHORTEST_ROW, |lanes| row % lanes != 0)
            }
        };
        Self {
            small_ids: variant.small_ids,
            has_offset: variant.has_offset,
            shape: variant.group,
            linear,
            required_lanes: variant.sub_group_size.or(variant.lanes),
        }
    }

    /// The cursor that advances by a batch at a time.
    pub fn lane_cursor(self) -> usize {
        if self.linear {
            0
        } else {
            self.shape.lane_dim()
        }
    }

    /// The size of every work-group, if the variant fixes it.
    pub fn local_size(self) -> Option<[u32; 3]> {
        match self.shape {
            GroupShape::Fixed(size) => Some(size),
            GroupShape::Any { .. } => None,
        }
    }

    /// Where a cursor stops, if that is a constant.
    pub fn extent(self, cursor: usize) -> Option<u32> {
        match (self.linear, cursor) {
            (true, 0) => self.local_size().map(|size| size.iter().product()),
            (true, _) => Some(1),
            (false, _) => self.local_size().map(|size| size[cursor]),
        }
    }

    /// Whether every lane of every batch is a work-item.
    pub fn fills(self, lanes: u32) -> bool {
        let whole = !self.linear && matches!(self.shape, GroupShape::Any { whole: true, .. });
        let extent =
            self.extent(self.lane_cursor())
                .unwrap_or(if whole { MAX_LANES as u32 } else { 1 });
        extent.is_multiple_of(lanes)
    }
}
