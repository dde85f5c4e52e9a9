//! The plan of an access as data, and its text form.
//!
//! A rung prints on one line, as its action and then its tests: `gather runs if lanes-inside`.

use softgen_abi::frame::Addressing;
use std::fmt::{self, Display, Formatter};

/// One way to make an access, which is taken if all of its tests pass.
#[derive(Clone, Debug)]
pub struct Rung<Action> {
    pub action: Action,
    pub tests: Vec<Test>,
}

/// A condition that generated code tests before it takes a rung.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// The indices of the active lanes have the stride that was guessed.
    StrideHolds,
    /// The [`Window`] lies inside the surface. This is one scalar comparison.
    WindowInside,
    /// A 32-bit index does not wrap around within the batch. Only a large surface needs this.
    NoWrap,
    /// The run of each active lane lies inside the surface. This is one SIMD comparison.
    LanesInside,
    /// The element of the lowest active lane lies inside the surface.
    LowestInside,
    /// The element of the highest active lane lies inside the surface.
    HighestInside,
    /// The surface has at least four bytes.
    WordFits,
    /// No lane is idle.
    AllActive,
    /// The address of each lane is a multiple of the element's size, or of a private word's.
    Aligned,
    /// The pointer's surface is the private one, or is flat and so may lead there.
    IsPrivate,
    /// This iteration's part of the tile has been filled since the loop last moved past its end.
    TileFilled,
    /// The loop ran long enough last time to repay the filling of a tile. This guards the filling,
    /// which is a part of the tile's rung, so it appears in no plan.
    LoopIsLong,
}

/// The stretch of memory from the lowest byte that any lane touches to the highest, for lanes whose
/// offsets are evenly spaced. Idle lanes count too.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// The bytes from one lane's offset to the next one's. It may be 0 or negative.
    pub stride: i64,
    /// The length of the window, in bytes.
    pub span: u32,
    /// Whether the index is tested in place of the offset, which is cheaper in scalar code.
    pub by_index: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum LoadAction {
    /// The window holds the elements just as registers do, so the rung yields only its address.
    /// The other rungs of such a ladder yield the address of a copy, and one load follows them all.
    InPlace(Window),
    /// One masked load reads contiguous lanes, of which idle ones may overhang the surface.
    Overhang,
    /// All lanes read the same run, with scalar loads.
    Scalar(Window),
    /// SIMD loads read the whole window, and shuffles sort its elements into lanes.
    Vectors(Window),
    /// Each lane reads its own run, at a constant distance from the start of the window.
    Apart(Window),
    /// The run comes from a tile, a transposed copy of the next bytes of each lane's row.
    Tile,
    /// Each lane reads at its fixed place in a window.
    Pattern,
    /// One load reads the runs of this many neighbouring lanes.
    Segments(u32),
    /// Each lane reads at its own offset.
    Gather(GatherUnit),
    /// Each lane reads its own part of the private surface.
    Private,
    Driver(Addressing),
}

/// How much each lane reads at once in a gather.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GatherUnit {
    Elements,
    /// Its whole run, or four elements of that at a time.
    Runs,
    /// Words of 32 bits, from which its narrower elements are cut.
    Words,
}

#[derive(Clone, Copy, Debug)]
pub enum StoreAction {
    /// All lanes write the same run, so scalar stores write what the last active lane has.
    Scalar(Window),
    /// Shuffles put the elements in memory order, and SIMD stores write the window.
    Vectors(Window, StoreMask),
    /// One masked store writes contiguous lanes, of which idle ones may overhang the surface.
    Overhang,
    /// Each lane writes at its fixed place in a window.
    Pattern,
    /// One store writes the runs of this many neighbouring lanes.
    Segments(u32),
    /// Each active lane writes at its own offset.
    Scatter,
    /// Each active lane writes its own part of the private surface.
    Private,
    Driver(Addressing),
}

/// The parts of a window that a SIMD store must leave as they are.
#[derive(Clone, Copy, Debug)]
pub struct StoreMask {
    pub idle_lanes: bool,
    /// The bytes between one lane's run and the next.
    pub gaps: bool,
}

/// The rungs of an atomic only find host addresses. One [`AtomicMethod`] then works on those.
#[derive(Clone, Copy, Debug)]
pub enum LocateAction {
    /// All lanes have this one address.
    Scalar(Window),
    /// Each lane has its own offset from the start of the surface.
    Offsets,
    Driver(Addressing),
}

/// How the lanes of an atomic take their turns. The results are always those of lanes that go one
/// after another, from the lowest up.
#[derive(Clone, Copy, Debug)]
pub enum AtomicMethod {
    /// One load serves all lanes.
    OneLoad,
    /// The lanes' operands are combined, and one update applies their total.
    OneUpdate,
    /// The lanes take turns on a copy, and one compare-and-exchange publishes the outcome.
    OneExchange,
    /// Each active lane makes its own operation.
    EachLane,
    /// Like `EachLane`, in an unrolled loop and without results.
    EachLaneUnrolled,
    /// Each active lane updates its whole run of local memory at once.
    EachRun,
    /// If the lanes are contiguous, aligned and all active, one compare-and-exchange updates 16 bytes.
    /// Otherwise it is like `EachLane`.
    Packed,
}

impl<Action: Display> Display for Rung<Action> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}", self.action)?;
        for (index, test) in self.tests.iter().enumerate() {
            write!(out, "{} {test}", if index == 0 { " if" } else { "," })?;
        }
        Ok(())
    }
}

impl Display for Test {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::StrideHolds => "stride-holds",
            Self::WindowInside => "window-inside",
            Self::NoWrap => "no-wrap",
            Self::LanesInside => "lanes-inside",
            Self::LowestInside => "lowest-inside",
            Self::HighestInside => "highest-inside",
            Self::WordFits => "word-fits",
            Self::AllActive => "all-active",
            Self::Aligned => "aligned",
            Self::IsPrivate => "is-private",
            Self::TileFilled => "tile-filled",
            Self::LoopIsLong => "loop-is-long",
        })
    }
}

impl Display for Window {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.stride != 0 {
            write!(out, "stride={} ", self.stride)?;
        }
        let by_index = if self.by_index { " by-index" } else { "" };
        write!(out, "span={}{by_index}", self.span)
    }
}

fn write_driver(out: &mut Formatter, addressing: Addressing) -> fmt::Result {
    match addressing {
        Addressing::Strided(stride) => write!(out, "driver stride={stride}"),
        Addressing::Offsets => out.write_str("driver offsets"),
    }
}

impl Display for LoadAction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Self::InPlace(window) => write!(out, "in-place {window}"),
            Self::Overhang => out.write_str("overhang"),
            Self::Scalar(window) => write!(out, "scalar {window}"),
            Self::Vectors(window) => write!(out, "vectors {window}"),
            Self::Private => out.write_str("private"),
            Self::Pattern => out.write_str("pattern"),
            Self::Segments(lanes) => write!(out, "segments lanes={lanes}"),
            Self::Apart(window) => write!(out, "apart {window}"),
            Self::Tile => out.write_str("tile"),
            Self::Gather(GatherUnit::Elements) => out.write_str("gather elements"),
            Self::Gather(GatherUnit::Runs) => out.write_str("gather runs"),
            Self::Gather(GatherUnit::Words) => out.write_str("gather words"),
            Self::Driver(addressing) => write_driver(out, addressing),
        }
    }
}

impl Display for StoreAction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Scalar(window) => write!(out, "scalar {window}"),
            Self::Vectors(window, StoreMask { idle_lanes, gaps }) => {
                let idle_lanes = if idle_lanes { " mask-idle" } else { "" };
                let gaps = if gaps { " mask-gaps" } else { "" };
                write!(out, "vectors {window}{idle_lanes}{gaps}")
            }
            Self::Overhang => out.write_str("overhang"),
            Self::Private => out.write_str("private"),
            Self::Pattern => out.write_str("pattern"),
            Self::Segments(lanes) => write!(out, "segments lanes={lanes}"),
            Self::Scatter => out.write_str("scatter"),
            Self::Driver(addressing) => write_driver(out, addressing),
        }
    }
}

impl Display for LocateAction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Scalar(window) => write!(out, "scalar {window}"),
            Self::Offsets => out.write_str("offsets"),
            Self::Driver(addressing) => write_driver(out, addressing),
        }
    }
}

impl Display for AtomicMethod {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::OneLoad => "one-load",
            Self::OneUpdate => "one-update",
            Self::OneExchange => "one-exchange",
            Self::EachLane => "each-lane",
            Self::EachRun => "each-run",
            Self::Packed => "packed",
            Self::EachLaneUnrolled => "each-lane unrolled",
        })
    }
}
