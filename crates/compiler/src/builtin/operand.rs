//! The constants with which the library selects what a primitive does.
//!
//! The build script includes this file and writes each enum as a C enum for the library, so the
//! file must import nothing. `IdQuery::GlobalId` is `SG_GLOBAL_ID` in C.

macro_rules! operands {
    ($($(#[$doc:meta])* enum $name:ident { $($(#[$case_doc:meta])* $case:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$case_doc])* $case,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case),*];

            /// Returns the case that the library passes as `number`.
            pub fn from_number(number: u64) -> Option<Self> {
                Self::ALL.iter().copied().find(|&case| case as u64 == number)
            }
        }
    )*};
}

operands! {
    /// What `__sg_id` is asked for. The cases from `WorkDim` on have no dimension.
    enum IdQuery {
        GlobalId,
        LocalId,
        GroupId,
        GlobalSize,
        LocalSize,
        EnqueuedLocalSize,
        GroupCount,
        GlobalOffset,
        WorkDim,
        LocalLinearId,
        SubGroupId,
        /// The work-item's position in its sub-group.
        Lane,
        /// The most work-items that a sub-group has, which is a constant of the variant.
        Lanes,
    }

    /// How `__sg_reduce` and `__sg_scan` combine the values of lanes. `Add` and `Mul` serve
    /// integers and floating-point numbers alike.
    enum LaneOperation {
        Add,
        Mul,
        And,
        Or,
        Xor,
        SMin,
        SMax,
        UMin,
        UMax,
        FMin,
        FMax,
    }

    /// The field of an image's `ImageLayout` that `__sg_image_field` reads.
    enum ImageField {
        Width,
        Height,
        Depth,
        ArraySize,
        RowPitch,
        SlicePitch,
        ChannelOrder,
        ChannelType,
        Levels,
    }
}
