//! Chooses the rungs of an access, and the tests of each, from its facts alone.
//!
//! Each function offers the rungs that could serve, from the fastest down, and the driver last. The
//! ladder ends at the first rung that needs no test.
//!
//! A rung that the program will hardly ever reach still costs compile time. If the stride is known,
//! a window that fails its test means that some lane, if only an idle one, is outside the surface.
//! That happens at most at the edge of a buffer, so the driver comes next and no gather is planned.
//!
//! Without AVX2, LLVM has to make all of the quick tier's code. That then keeps only the rungs that are
//! one move, and leaves the rest to the driver.

use super::facts::{AccessFacts, Stride, SurfaceKind};
use super::rungs::{
    AtomicMethod, GatherUnit, LoadAction, LocateAction, Rung, StoreAction, StoreMask, Test, Window,
};
use crate::backend::ir::{Atomic, Privacy};
use softgen_abi::frame::Addressing;
use softgen_abi::kernel::Tier;

/// The most elements from one lane's offset to the next for which SIMD moves of the whole window
/// are used, if each lane moves one element.
const WIDEST_PITCH: u32 = 8;
/// The same for lanes that move several elements, and so waste less of the window.
const WIDEST_PITCH_OF_RUNS: u32 = 16;

/// The bytes that [`AtomicMethod::Packed`] updates at once.
pub const PACKED_BYTES: u32 = 16;

pub fn plan_load(facts: &AccessFacts) -> Vec<Rung<LoadAction>> {
    let mut ladder = Ladder(Vec::new());
    if facts.privacy != Privacy::Always {
        offer_direct_loads(&mut ladder, facts);
    }
    if facts.privacy != Privacy::Never {
        ladder.offer(LoadAction::Private, private_tests(facts));
    }
    ladder.thin_out(facts, |action| match action {
        LoadAction::InPlace(_) | LoadAction::Scalar(_) => true,
        LoadAction::Private => facts.has_uniform_index,
        _ => facts.lanes == 1,
    });
    ladder.end_with(LoadAction::Driver(driver_addressing(facts)))
}

fn offer_direct_loads(ladder: &mut Ladder<LoadAction>, facts: &AccessFacts) {
    if let Stride::Known(stride) | Stride::Guessed(stride) = facts.stride
        && (stride == 0 || pitch(facts, stride).is_some_and(|pitch| pitch <= facts.lanes))
    {
        let (window, tests) = window(facts, stride);
        let is_in_register_order = facts.has_one_address() || is_contiguous(facts);
        if is_in_register_order
            && (facts.lanes > 1 || facts.run.count > 1)
            && facts.privacy == Privacy::Never
        {
            ladder.offer(LoadAction::InPlace(window), tests);
        } else if stride == 0 {
            ladder.offer(LoadAction::Scalar(window), tests);
        } else {
            ladder.offer(LoadAction::Vectors(window), tests);
        }
        if can_overhang(facts) {
            ladder.offer(LoadAction::Overhang, OVERHANG_TESTS);
        }
        if facts.stride == Stride::Known(stride) {
            return;
        }
    }
    // A tile is filled through 32-bit offsets.
    if facts.tile_step.is_some() && !facts.may_be_large {
        ladder.offer(LoadAction::Tile, [Test::TileFilled]);
    }
    if suits_pattern(facts, facts.processor.gathers(facts.lanes)) {
        ladder.offer(LoadAction::Pattern, window_inside(facts));
        if !facts.is_masked {
            return;
        }
    } else if let Some(tests) = segment_tests(facts) {
        ladder.offer(LoadAction::Segments(facts.segment_lanes), tests);
        if !facts.is_masked {
            return;
        }
    } else if let Stride::Known(stride @ 1..) = facts.stride
        && (!facts.processor.gathers(facts.lanes) || facts.run.bytes() > 8)
    {
        let (window, tests) = window(facts, stride);
        ladder.offer(LoadAction::Apart(window), tests);
        if !facts.is_masked {
            return;
        }
    }
    let unit = gather_unit(facts);
    let word_fits = (unit == GatherUnit::Words).then_some(Test::WordFits);
    let tests = lanes_inside(facts).into_iter().chain(word_fits);
    ladder.offer(LoadAction::Gather(unit), tests);
}

fn gather_unit(facts: &AccessFacts) -> GatherUnit {
    let is_narrow = facts.run.element.bytes() < 4;
    if is_narrow && facts.processor.gathers(facts.lanes) {
        GatherUnit::Words
    } else if facts.run.is_moved_in_vectors() {
        GatherUnit::Runs
    } else {
        GatherUnit::Elements
    }
}

pub fn plan_store(facts: &AccessFacts) -> Vec<Rung<StoreAction>> {
    let mut ladder = Ladder(Vec::new());
    if facts.privacy != Privacy::Always {
        if facts.has_uniform_index {
            let (window, tests) = window(facts, 0);
            ladder.offer(StoreAction::Scalar(window), tests);
        } else {
            offer_spread_stores(&mut ladder, facts);
        }
    }
    if facts.privacy != Privacy::Never {
        ladder.offer(StoreAction::Private, private_tests(facts));
    }
    ladder.thin_out(facts, |action| match action {
        StoreAction::Scalar(_) => true,
        StoreAction::Vectors(..) => is_contiguous(facts),
        StoreAction::Private => facts.has_uniform_index,
        _ => facts.lanes == 1,
    });
    ladder.end_with(StoreAction::Driver(driver_addressing(facts)))
}

/// Unlike a load, a store must not touch the gaps between runs or the elements of idle lanes.
fn offer_spread_stores(ladder: &mut Ladder<StoreAction>, facts: &AccessFacts) {
    let AccessFacts { processor, run, .. } = *facts;
    if let Stride::Known(stride) | Stride::Guessed(stride) = facts.stride
        && let Some(pitch) = pitch(facts, stride)
        && (pitch == run.count || pitch > run.count && processor.has_mask_registers)
    {
        let can_mask = processor.has_mask_registers
            || facts.surface == SurfaceKind::Local
            || processor.has_masked_moves(run.element.bytes()) && pitch == 1;
        let mask = StoreMask {
            idle_lanes: facts.is_masked && can_mask,
            gaps: pitch > run.count,
        };
        let needs_all_lanes = facts.is_masked && !can_mask;
        let (window, mut tests) = window(facts, stride);
        tests.extend(needs_all_lanes.then_some(Test::AllActive));
        ladder.offer(StoreAction::Vectors(window, mask), tests);
        if can_overhang(facts) {
            ladder.offer(StoreAction::Overhang, OVERHANG_TESTS);
        }
        if facts.stride == Stride::Known(stride) && !needs_all_lanes {
            return;
        }
    }
    if suits_pattern(facts, processor.scatters(facts.lanes)) {
        let all_active = facts.is_masked.then_some(Test::AllActive);
        ladder.offer(
            StoreAction::Pattern,
            window_inside(facts).into_iter().chain(all_active),
        );
        if !facts.is_masked {
            return;
        }
    } else if let Some(tests) = segment_tests(facts) {
        ladder.offer(StoreAction::Segments(facts.segment_lanes), tests);
        if !facts.is_masked {
            return;
        }
    }
    ladder.offer(StoreAction::Scatter, lanes_inside(facts));
}

/// Returns the tests of the private rung. A flat address that is inside the private surface needs no
/// other test to be private.
fn private_tests(facts: &AccessFacts) -> impl Iterator<Item = Test> {
    let inside = match facts.has_uniform_index {
        true => Test::WindowInside,
        false => Test::LanesInside,
    };
    let is_private = (facts.surface != SurfaceKind::Flat).then_some(Test::IsPrivate);
    let aligned = (facts.run.element.bytes() > 1).then_some(Test::Aligned);
    is_private.into_iter().chain([inside]).chain(aligned)
}

/// Plans how an atomic finds its host addresses. OpenCL leaves an atomic in private memory
/// undefined, so that has no rung of its own.
pub fn plan_locate(facts: &AccessFacts) -> Vec<Rung<LocateAction>> {
    let mut ladder = Ladder(Vec::new());
    // The processor's atomics need aligned addresses, but local memory does not use them.
    let aligned = (facts.surface != SurfaceKind::Local).then_some(Test::Aligned);
    if facts.has_one_address() && facts.run.count == 1 {
        let (window, tests) = window(facts, 0);
        let tests = tests.into_iter().chain(aligned);
        ladder.offer(LocateAction::Scalar(window), tests);
    } else {
        let tests = lanes_inside(facts).into_iter().chain(aligned);
        ladder.offer(LocateAction::Offsets, tests);
    }
    ladder.end_with(LocateAction::Driver(driver_addressing(facts)))
}

/// Returns the window and the tests of the rung that [`AtomicMethod::Packed`] tries before the others.
pub fn plan_packed(facts: &AccessFacts) -> (Window, Vec<Test>) {
    let (window, mut tests) = window(facts, facts.run.bytes().into());
    tests.push(Test::Aligned);
    tests.extend(facts.is_masked.then_some(Test::AllActive));
    (window, tests)
}

pub fn atomic_method(facts: &AccessFacts, kind: Atomic, is_result_used: bool) -> AtomicMethod {
    // Such an update is only a load, an operation and a store, as in a histogram.
    let is_short =
        facts.surface == SurfaceKind::Local && !is_result_used && facts.tier == Tier::Full;
    let can_pack = facts.surface != SurfaceKind::Local
        && !facts.surface_varies
        && is_contiguous(facts)
        && facts.lanes * facts.run.bytes() >= PACKED_BYTES
        && facts.processor.has_wide_exchange
        && facts.tier == Tier::Full;
    match kind {
        _ if facts.run.count > 1 => AtomicMethod::EachRun,
        Atomic::Load if facts.is_uniform() => AtomicMethod::OneLoad,
        // The total of floating-point operands would round as no order of the lanes does.
        Atomic::Update(op) if facts.is_uniform() && !op.is_float() => AtomicMethod::OneUpdate,
        _ if facts.is_uniform() && facts.lanes > 1 => AtomicMethod::OneExchange,
        Atomic::Update(_) if is_short => AtomicMethod::EachLaneUnrolled,
        Atomic::Update(_) if can_pack && !is_result_used => AtomicMethod::Packed,
        _ => AtomicMethod::EachLane,
    }
}

/// The rungs that have been chosen so far.
struct Ladder<Action>(Vec<Rung<Action>>);

impl<Action> Ladder<Action> {
    /// Adds a rung, unless it could never be reached because the one above it has no tests.
    fn offer(&mut self, action: Action, tests: impl IntoIterator<Item = Test>) {
        if self.0.last().is_none_or(|above| !above.tests.is_empty()) {
            let tests = tests.into_iter().collect();
            self.0.push(Rung { action, tests });
        }
    }

    /// Drops each rung whose code is not short, if LLVM is to make quick code of the ladder.
    fn thin_out(&mut self, facts: &AccessFacts, is_short: impl Fn(&Action) -> bool) {
        if facts.tier == Tier::Quick && !facts.processor.has_baseline_generator {
            self.0.retain(|rung| is_short(&rung.action));
        }
    }

    fn end_with(mut self, action: Action) -> Vec<Rung<Action>> {
        self.offer(action, []);
        self.0
    }
}

/// Returns the stride in elements, if it is short enough for SIMD moves of the whole window.
fn pitch(facts: &AccessFacts, stride: i64) -> Option<u32> {
    let size = facts.run.element.bytes();
    let distance = stride.unsigned_abs() as u32;
    let widest = match facts.run.count {
        1 => WIDEST_PITCH,
        _ => WIDEST_PITCH_OF_RUNS,
    };
    let pitch = distance / size;
    (distance.is_multiple_of(size) && (1..=widest).contains(&pitch)).then_some(pitch)
}

/// Describes the window of lanes that are `stride` bytes apart, and the tests that it needs.
fn window(facts: &AccessFacts, stride: i64) -> (Window, Vec<Test>) {
    let is_scaled_by_hardware = matches!(facts.scale, 1 | 2 | 4 | 8);
    let window = Window {
        stride,
        span: stride.unsigned_abs() as u32 * (facts.lanes - 1) + facts.run.bytes(),
        by_index: facts.lanes == 1
            && facts.starts_at_zero
            && is_scaled_by_hardware
            && !facts.may_be_large,
    };
    let mut tests = match facts.stride {
        // A proof covers the lanes' real offsets. Those of idle lanes need not follow the guess, so
        // it does not cover the window.
        Stride::Guessed(_) => vec![Test::StrideHolds, Test::WindowInside],
        _ if facts.is_proven => Vec::new(),
        _ => vec![Test::WindowInside],
    };
    tests.extend((facts.may_be_large && stride != 0).then_some(Test::NoWrap));
    (window, tests)
}

/// Tells whether the lanes have fixed places, and moves to those beat the processor's gather or scatter
/// instruction, if it `has_instruction`.
fn suits_pattern(facts: &AccessFacts, has_instruction: bool) -> bool {
    let is_dense = |span: u32| span <= facts.lanes * facts.run.bytes();
    let beats_instruction = |span: u32| facts.run.bytes() > 8 || is_dense(span);
    let span = facts.pattern_span;
    span.is_some_and(|span| !has_instruction || beats_instruction(span))
}

/// Returns the tests for moving whole segments, if the lanes form any. Only active lanes are tested
/// against the bounds, so all must be active.
fn segment_tests(facts: &AccessFacts) -> Option<impl Iterator<Item = Test>> {
    let all_active = facts.is_masked.then_some(Test::AllActive);
    let tests = lanes_inside(facts).into_iter().chain(all_active);
    (2..facts.lanes)
        .contains(&facts.segment_lanes)
        .then_some(tests)
}

fn window_inside(facts: &AccessFacts) -> Option<Test> {
    (!facts.is_proven).then_some(Test::WindowInside)
}

fn lanes_inside(facts: &AccessFacts) -> Option<Test> {
    (!facts.is_proven).then_some(Test::LanesInside)
}

/// Tells whether each lane is known to move the one element after that of the lane before it.
fn is_contiguous(facts: &AccessFacts) -> bool {
    facts.run.count == 1 && facts.stride == Stride::Known(facts.run.bytes().into())
}

const OVERHANG_TESTS: [Test; 2] = [Test::LowestInside, Test::HighestInside];

/// Tells whether to plan for idle lanes that lie outside the surface, as in `if (i < 5) tile[i]`.
/// In a small surface that may happen in every group. In a buffer it is too rare to repay the code.
fn can_overhang(facts: &AccessFacts) -> bool {
    facts.is_masked
        && facts.lanes > 1
        && is_contiguous(facts)
        && facts.surface != SurfaceKind::Buffer
        && !facts.may_be_large
        && facts.processor.has_masked_moves(facts.run.bytes())
        && !facts.may_wrap_into_surface()
}

/// Chooses the shortest description of the lanes' addresses that the driver will read rightly.
fn driver_addressing(facts: &AccessFacts) -> Addressing {
    match facts.stride {
        _ if facts.has_uniform_index => Addressing::Strided(0),
        Stride::Known(stride) if !facts.may_wrap_into_surface() && !facts.may_be_large => {
            Addressing::Strided(stride as i16)
        }
        _ => Addressing::Offsets,
    }
}
