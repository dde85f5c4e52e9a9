//! The sorts of claim that an [`Op::Check`] can test, and what is said when one proves false.

use super::op::named;
use super::*;

named! {
    Claim {
        /// A parameter is uniform or strided in the lanes that reach it, before `linearise`.
        Join = "join",
        Uniform = "uniform",
        Stride = "stride",
        /// An index, or an offset into a private variable, lies in its range.
        Range = "range",
        /// A mask has an active lane.
        Mask = "mask",
        /// A surface number that is chosen at run time has an entry in the table, in every lane.
        Surface = "surface",
        /// An access that is taken never to be private is outside the private surface.
        Shared = "shared",
        /// An access that `prove_bounds` has marked is inside its surface.
        Inside = "inside",
        /// An access that `loop_versioning` has marked is inside its surface.
        InsideLoop = "inside_loop",
    }
}

impl Claim {
    /// The pass or analysis that makes the claim, and what it has claimed.
    fn maker_and_statement(self) -> (&'static str, &'static str) {
        match self {
            Self::Join => ("shapes", "lanes agree on a value where their paths join"),
            Self::Uniform => ("shapes", "a value is uniform"),
            Self::Stride => ("shapes", "a value is strided"),
            Self::Range => ("ranges", "an index lies in its range"),
            Self::Mask => ("linearise", "a mask has an active lane"),
            Self::Surface => ("import", "a surface is in the table"),
            Self::Shared => ("private_memory", "an access is not private"),
            Self::Inside => ("prove_bounds", "an access is inside its surface"),
            Self::InsideLoop => ("loop_versioning", "an access is inside its surface"),
        }
    }
}

impl Function {
    /// If `value` is a check, says who has proved what, and where in the source.
    pub fn describe_check(&self, value: Value) -> Option<String> {
        let Op::Check(claim) = self[value].op else {
            return None;
        };
        let (maker, statement) = claim.maker_and_statement();
        let place = self.location(value).map_or(String::new(), |location| {
            let LocationData { file, line, .. } = self.source[location];
            format!(" at {}:{line}", &self.source[file])
        });
        Some(format!("`{maker}` proved that {statement}{place}"))
    }
}
