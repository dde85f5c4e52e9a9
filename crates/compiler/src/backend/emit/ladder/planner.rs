//! Collects the facts about each access from the kernel's analyses, and prints the plans.

use super::facts::{AccessFacts, Run, Stride, SurfaceKind};
use super::patterns::Pattern;
use super::planning::{atomic_method, plan_load, plan_locate, plan_store};
use crate::assembly::Type;
use crate::backend::analysis::segments::SegmentFinder;
use crate::backend::analysis::shapes::Shape;
use crate::backend::emit::processor::Processor;
use crate::backend::ir::{AccessOperands, Op, Value};
use crate::backend::surfaces::Surfaces;
use crate::backend::unit::Vectorised;
use rustc_hash::FxHashSet;
use softgen_abi::frame::FLAT_SURFACE;
use softgen_abi::kernel::{Target, Tier};

/// A longer stride, in bytes, is treated as irregular. The driver takes strides as 16 bits.
const LONGEST_STRIDE: u64 = 1 << 12;

/// Answers questions about the accesses of one kernel.
pub struct Planner<'a> {
    kernel: &'a Vectorised,
    surfaces: &'a Surfaces<'a>,
    processor: Processor,
    tier: Tier,
    /// The values that are an operand of something.
    used: FxHashSet<Value>,
}

impl<'a> Planner<'a> {
    pub fn new(
        kernel: &'a Vectorised,
        surfaces: &'a Surfaces<'a>,
        processor: Processor,
        tier: Tier,
    ) -> Self {
        let blocks = kernel.cfg.order.iter();
        Self {
            kernel,
            surfaces,
            processor,
            tier,
            used: blocks.flat_map(|&block| kernel.f.uses(block)).collect(),
        }
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.used.contains(&value)
    }

    pub fn facts(&self, operands: &AccessOperands) -> AccessFacts {
        let Vectorised { shapes, ranges, .. } = self.kernel;
        let AccessOperands { access, index, .. } = *operands;
        let surface = self.surface_kind(operands.surface);
        let surface_varies = !shapes.is_uniform(operands.surface);
        let is_narrow_index = self.kernel.f[index].ty != self.surfaces.pointer;
        let number = self.literal(operands.surface).map(|number| number as u32);
        let may_be_large = self.surfaces.may_be_large(number);
        AccessFacts {
            processor: self.processor,
            tier: self.tier,
            lanes: self.kernel.lanes,
            run: Run {
                element: operands.element.into(),
                count: access.count.into(),
            },
            is_masked: !shapes.is_uniform(operands.mask) || surface_varies,
            surface,
            surface_varies,
            may_be_large,
            privacy: access.privacy,
            stride: self.stride(index, access.scale),
            pattern_span: Pattern::of(self.kernel, operands).map(|pattern| pattern.span),
            segment_lanes: self.segment_lanes(operands),
            has_uniform_index: shapes.is_uniform(index),
            scale: access.scale,
            starts_at_zero: self.literal(operands.base) == Some(0)
                && access.displacement == 0
                && !matches!(surface, SurfaceKind::Flat | SurfaceKind::MaybeFlat),
            has_large_unsigned_index: is_narrow_index
                && !access.signed_index
                && ranges[index].low < 0,
            is_proven: access.proven && !may_be_large,
            tile_step: operands
                .tile
                .filter(|tile| shapes.is_uniform(tile.iteration))
                .map(|tile| tile.step),
        }
    }

    /// Returns the bits that emission gives a constant or an undefined value.
    fn literal(&self, value: Value) -> Option<u64> {
        let f = &self.kernel.f;
        f.is_literal(value).then(|| f.as_const(value).unwrap_or(0))
    }

    fn surface_kind(&self, surface: Value) -> SurfaceKind {
        match self.literal(surface).map(|number| number as u32) {
            Some(FLAT_SURFACE) => SurfaceKind::Flat,
            Some(number) if self.surfaces.is_buffer(number) => SurfaceKind::Buffer,
            Some(number) if self.surfaces.is_local(number) => SurfaceKind::Local,
            None if self.surfaces.has_flat_pointers() => SurfaceKind::MaybeFlat,
            _ => SurfaceKind::Other,
        }
    }

    fn segment_lanes(&self, operands: &AccessOperands) -> u32 {
        let finder = SegmentFinder {
            f: &self.kernel.f,
            shapes: &self.kernel.shapes,
            constants: &self.kernel.lane_constants,
            lanes: self.kernel.lanes,
        };
        finder.contiguous_lanes(operands)
    }

    fn stride(&self, index: Value, scale: i64) -> Stride {
        let shapes = &self.kernel.shapes;
        let step = match self.kernel.lane_constants.of(index) {
            Some(_) => shapes[index].stride(),
            None => self.kernel.guesses.of(shapes, index),
        };
        let bytes = step.and_then(|step| step.checked_mul(scale));
        match bytes.filter(|bytes| bytes.unsigned_abs() <= LONGEST_STRIDE) {
            None => Stride::Irregular,
            Some(bytes) if shapes[index] == Shape::Varying => Stride::Guessed(bytes),
            Some(bytes) => Stride::Known(bytes),
        }
    }
}

/// Prints the plan of every access in `kernel`, in the order of the IR's text and with its names:
///
/// ```text
/// b2: load 1 x float, surface 4:i32, index v7
///   in-place stride=4 span=32 if window-inside
///   driver stride=4
/// ```
pub fn access_plans(
    kernel: &Vectorised,
    surfaces: &Surfaces,
    target: &Target,
    tier: Tier,
) -> String {
    fn lines(rungs: Vec<impl ToString>) -> Vec<String> {
        rungs.iter().map(ToString::to_string).collect()
    }
    let Vectorised { f, cfg, .. } = kernel;
    let planner = Planner::new(kernel, surfaces, Processor::new(target), tier);
    let name = f.namer(cfg);
    let mut text = String::new();
    for (position, &block) in cfg.order.iter().enumerate() {
        for &value in &f[block].insts {
            let Some(operands) = f.access(value) else {
                continue;
            };
            let facts = planner.facts(&operands);
            let (operation, plan) = match f[value].op {
                Op::Atomic(kind, _) => {
                    let method = atomic_method(&facts, kind, planner.is_used(value));
                    let mut plan = lines(plan_locate(&facts));
                    plan.push(format!("then {method}"));
                    ("atomic", plan)
                }
                Op::Store(_) => ("store", lines(plan_store(&facts))),
                _ => ("load", lines(plan_load(&facts))),
            };
            text += &format!(
                "b{position}: {operation} {} x {}, surface {}, index {}{}\n  {}\n",
                facts.run.count,
                Type::from(operands.element),
                name(operands.surface),
                name(operands.index),
                if facts.surface_varies {
                    ", in turns"
                } else {
                    ""
                },
                plan.join("\n  "),
            );
        }
    }
    text
}
