//! Says which lines and branches of the source the counters of a kernel stand for.
//!
//! A *count* is the number of times that a work-item has reached a block or taken an edge. The kernel
//! keeps only a few counts, in `Frame::counts`. The others follow from those, because as many
//! work-items leave a block as enter it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CoverageMap {
    /// The number of counts. The fields below name a count by its index.
    pub length: u32,
    /// The counts that the kernel does not keep. Each comes after those that it depends on.
    pub sums: Vec<Sum>,
    pub files: Vec<String>,
    pub points: Vec<Point>,
}

/// The count `result` is the total of `plus` less the total of `minus`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sum {
    pub result: u32,
    pub plus: Vec<u32>,
    pub minus: Vec<u32>,
}

/// Something in the source that has run as often as the highest of `counts` says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// An index into [`CoverageMap::files`].
    pub file: u32,
    pub line: u32,
    pub kind: PointKind,
    pub counts: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PointKind {
    Line,
    Function(String),
    /// One way out of a decision. The ways of all decisions at one column are numbered together.
    Branch {
        column: u32,
        way: u32,
    },
}

impl CoverageMap {
    /// Fills in the counts that the kernel does not keep.
    pub fn complete(&self, counts: &mut [u64]) {
        for sum in &self.sums {
            let total = |terms: &[u32]| terms.iter().map(|&it| counts[it as usize]).sum::<u64>();
            counts[sum.result as usize] = total(&sum.plus).saturating_sub(total(&sum.minus));
        }
    }
}
