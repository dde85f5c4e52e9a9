//! One function on its way through the passes, with the analyses that still hold for it.

use super::analysis::guesses::Guesses;
use super::analysis::lane_constants::LaneConstants;
use super::analysis::ranges::Ranges;
use super::analysis::shapes::Shapes;
use super::analysis::suspensions::{Suspension, suspensions};
use super::grouping::Grouping;
use super::ir::{AccessOperands, Cfg, Function};
use super::surfaces::Surfaces;
use crate::Error;
use softgen_abi::kernel::{Target, Variant};
use softgen_abi::settings;
use std::cell::OnceCell;
use std::rc::Rc;

/// A kernel or a function that it calls, what it is compiled for, and what the passes have decided so far.
///
/// An analysis is computed when it is first asked for, and is then cached. The function can only be
/// changed through [`Unit::edit`], which drops the analyses that the change may spoil. Analyses are
/// handed out as shared snapshots, so a pass can go on reading them while it edits.
pub struct Unit<'a> {
    function: Function,
    pub surfaces: &'a Surfaces<'a>,
    pub variant: &'a Variant,
    pub target: &'a Target,
    pub grouping: Grouping,
    pub private: PrivateLayout,
    /// This is `None` for the kernel itself.
    pub caller: Option<Caller>,
    /// For a kernel that makes calls: the bytes of all the private variables that its callees declare.
    pub private_in_callees: Option<u64>,
    /// Whether the code is to test at run time what has been proved about it.
    pub checks_proofs: bool,
    /// Whether `register_tiling` has chosen an order of instructions, which LLVM is to keep.
    pub has_tiled_registers: bool,
    /// The function as it was before `split_ids`, whose result holds for only one number of lanes.
    pub unsplit: Option<Function>,
    lanes: Option<u32>,
    cfg: OnceCell<Rc<Cfg>>,
    values: ValueAnalyses,
}

#[derive(Default)]
struct ValueAnalyses {
    shapes: OnceCell<Rc<Shapes>>,
    guesses: OnceCell<Rc<Guesses>>,
    lane_constants: OnceCell<Rc<LaneConstants>>,
    ranges: OnceCell<Rc<Ranges>>,
}

/// What an edit may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Anything,
    /// Instructions and parameters change, but no block or edge is added or removed.
    Instructions,
    /// Blocks are cut where a batch stops, but no value is added or changed.
    ///
    /// The analyses of values need loops in their usual form, which such cuts destroy. So they are
    /// computed before the edit, and stay valid after it.
    Suspensions,
    /// Only attributes that no analysis reads change.
    Attributes,
}

/// What a called function takes over from the functions that may be running above it.
#[derive(Clone, Copy, Debug)]
pub struct Caller {
    pub lanes: u32,
    /// Whether every call is made by all lanes.
    pub has_full_mask: bool,
    /// Whether any of them may have variables in the private surface.
    pub has_private_surface: bool,
}

/// The bytes of private memory that one work-item needs for a function's own variables.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PrivateLayout {
    /// The variables in the private surface.
    pub addressable: u32,
    /// The variables in the function's frame.
    pub interleaved: u32,
}

/// Offsets into a batch's private memory have to fit in 31 bits, with up to 64 lanes.
pub const MOST_PRIVATE_BYTES: u64 = 1 << 25;

pub fn too_much_private_memory() -> Error {
    Error::new(format!(
        "a work-item needs more than {MOST_PRIVATE_BYTES} bytes of private memory"
    ))
}

/// A function whose branches are all uniform, with all that emission needs to know about it.
pub struct Vectorised {
    pub f: Function,
    pub cfg: Rc<Cfg>,
    pub shapes: Rc<Shapes>,
    pub guesses: Rc<Guesses>,
    pub lane_constants: Rc<LaneConstants>,
    pub ranges: Rc<Ranges>,
    pub grouping: Grouping,
    pub lanes: u32,
    pub private: PrivateLayout,
    pub suspensions: Vec<Suspension>,
    pub has_tiled_registers: bool,
}

impl<'a> Unit<'a> {
    pub fn new(
        function: Function,
        surfaces: &'a Surfaces<'a>,
        variant: &'a Variant,
        target: &'a Target,
    ) -> Self {
        Self {
            function,
            surfaces,
            variant,
            target,
            grouping: Grouping::new(variant),
            private: PrivateLayout::default(),
            caller: None,
            private_in_callees: None,
            checks_proofs: *settings::CHECK_PROOFS.get(),
            has_tiled_registers: false,
            unsplit: None,
            lanes: None,
            cfg: OnceCell::new(),
            values: ValueAnalyses::default(),
        }
    }

    /// Makes this the unit of a called function.
    pub fn set_caller(&mut self, caller: Caller) {
        self.grouping.required_lanes = Some(caller.lanes);
        self.caller = Some(caller);
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Opens the function for a change of the given kind.
    pub fn edit(&mut self, change: Change) -> &mut Function {
        match change {
            Change::Anything | Change::Instructions => self.values = ValueAnalyses::default(),
            Change::Suspensions => drop((self.guesses(), self.ranges())),
            Change::Attributes => {}
        }
        if matches!(change, Change::Anything | Change::Suspensions) {
            self.cfg.take();
        }
        &mut self.function
    }

    /// The number of work-items in a batch. Only the passes after `choose_lanes` may ask.
    pub fn lanes(&self) -> u32 {
        self.lanes.expect("`choose_lanes` has run")
    }

    pub fn set_lanes(&mut self, lanes: u32) {
        self.values.guesses.take();
        self.values.lane_constants.take();
        self.values.ranges.take();
        if (self.lanes == Some(1)) != (lanes == 1) {
            self.values.shapes.take();
        }
        self.lanes = Some(lanes);
    }

    pub fn cfg(&self) -> Rc<Cfg> {
        cached(&self.cfg, || Cfg::new(&self.function))
    }

    pub fn shapes(&self) -> Rc<Shapes> {
        cached(&self.values.shapes, || match self.lanes {
            Some(1) => Shapes::of_single_lane(),
            _ => Shapes::new(&self.function, &self.cfg()),
        })
    }

    pub fn guesses(&self) -> Rc<Guesses> {
        cached(&self.values.guesses, || {
            Guesses::new(&self.function, &self.cfg(), &self.shapes(), self.lanes())
        })
    }

    pub fn lane_constants(&self) -> Rc<LaneConstants> {
        cached(&self.values.lane_constants, || {
            LaneConstants::new(&self.function, &self.cfg(), &self.shapes(), self.lanes())
        })
    }

    pub fn ranges(&self) -> Rc<Ranges> {
        cached(&self.values.ranges, || {
            Ranges::new(
                &self.function,
                &self.cfg(),
                &self.shapes(),
                &self.lane_constants(),
                self.grouping,
                self.lanes(),
            )
        })
    }

    /// Verifies the function, and that no edit has changed more than it said it would.
    pub fn verify(&self) -> Result<(), String> {
        self.function.verify()?;
        if self
            .cfg
            .get()
            .is_some_and(|cfg| **cfg != Cfg::new(&self.function))
        {
            return Err("the control flow has changed in an edit that promised to keep it".into());
        }
        if self
            .values
            .ranges
            .get()
            .is_some_and(|ranges| !ranges.covers(&self.function))
        {
            return Err("values were added in an edit that promised to add none".into());
        }
        Ok(())
    }

    /// Hands the function over to emission. Every branch and every base must be uniform.
    pub fn finish(self) -> Result<Vectorised, String> {
        let cfg = self.cfg();
        let shapes = self.shapes();
        if cfg
            .order
            .iter()
            .any(|&block| shapes.diverges(&self.function, block))
        {
            return Err("a branch still diverges".into());
        }
        // The bases were chosen by the shapes before `linearise`, and emission reads only one lane.
        let f = &self.function;
        let varies = |access: AccessOperands| !shapes.is_uniform(access.base);
        if cfg.insts(f).filter_map(|value| f.access(value)).any(varies) {
            return Err("the base of an access is not uniform".into());
        }
        Ok(Vectorised {
            suspensions: suspensions(&self.function, &cfg),
            cfg,
            shapes,
            guesses: self.guesses(),
            lane_constants: self.lane_constants(),
            ranges: self.ranges(),
            grouping: self.grouping,
            lanes: self.lanes(),
            private: self.private,
            has_tiled_registers: self.has_tiled_registers,
            f: self.function,
        })
    }
}

fn cached<T>(cell: &OnceCell<Rc<T>>, compute: impl FnOnce() -> T) -> Rc<T> {
    cell.get_or_init(|| Rc::new(compute())).clone()
}
