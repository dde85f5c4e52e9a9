//! What must hold for every plan. The text cases in `tests/passes/cases/ladder/` pin single ones.

use super::facts::{AccessFacts, Run, Stride, SurfaceKind};
use super::planning::{plan_load, plan_locate, plan_store};
use super::rungs::{Rung, Test};
use crate::assembly::Type;
use crate::backend::emit::processor::Processor;
use crate::backend::ir::Privacy;
use softgen_abi::kernel::{Arch, Target, Tier};
use std::fmt::Display;

fn processors() -> [Processor; 3] {
    [
        "sse4.2",
        "avx avx2 fma f16c popcnt",
        "avx avx2 fma f16c popcnt avx512bw avx512vl",
    ]
    .map(|features| {
        Processor::new(&Target {
            arch: Arch::X86_64,
            tune: String::new(),
            features: features.split(' ').map(String::from).collect(),
            vector_bits: 256,
            fast_gather: true,
        })
    })
}

/// Returns each of `all` once with each of `values`.
fn vary<T: Copy>(
    all: Vec<AccessFacts>,
    values: &[T],
    set: impl Fn(&mut AccessFacts, T),
) -> Vec<AccessFacts> {
    let mut varied = Vec::new();
    for mut facts in all {
        for &value in values {
            set(&mut facts, value);
            varied.push(facts);
        }
    }
    varied
}

/// Returns the facts of many accesses, none of which is proven.
fn accesses() -> Vec<AccessFacts> {
    use Stride::{Guessed, Irregular, Known};
    use SurfaceKind::{Buffer, Flat, Local, MaybeFlat, Other};
    let all = processors().map(|processor| AccessFacts {
        processor,
        tier: Tier::Full,
        lanes: 8,
        run: Run {
            element: Type::I32,
            count: 1,
        },
        is_masked: false,
        surface: Buffer,
        surface_varies: false,
        may_be_large: false,
        privacy: Privacy::Never,
        stride: Irregular,
        pattern_span: None,
        segment_lanes: 1,
        has_uniform_index: false,
        scale: 4,
        starts_at_zero: true,
        has_large_unsigned_index: false,
        is_proven: false,
        tile_step: None,
    });
    let mut strides = vec![Irregular];
    for bytes in [0, 1, 4, -4, 6, 8, 16, 64, 4096] {
        strides.extend([Known(bytes), Guessed(bytes)]);
    }
    let all = vary(all.into(), &strides, |facts, stride| {
        facts.stride = stride;
        facts.has_uniform_index = stride == Known(0);
    });
    let surfaces = [Buffer, Local, Flat, MaybeFlat, Other];
    let all = vary(all, &surfaces, |facts, surface| facts.surface = surface);
    let privacies = [Privacy::Never, Privacy::Maybe, Privacy::Always];
    let all = vary(all, &privacies, |facts, privacy| facts.privacy = privacy);
    let all = vary(all, &[1, 8, 64], |facts, lanes| facts.lanes = lanes);
    let all = vary(all, &[1, 3, 4], |facts, count| facts.run.count = count);
    let all = vary(all, &[Tier::Quick, Tier::Full], |facts, tier| {
        facts.tier = tier
    });
    let elements = [Type::I8, Type::I32];
    let all = vary(all, &elements, |facts, ty| facts.run.element = ty);
    let all = vary(all, &[None, Some(4)], |facts, step| facts.tile_step = step);
    let places = [(None, 1), (Some(16), 1), (Some(4096), 4), (None, 4)];
    let all = vary(all, &places, |facts, (span, lanes)| {
        (facts.pattern_span, facts.segment_lanes) = (span, lanes)
    });
    vary(all, &[false, true], |facts, is| facts.is_masked = is)
}

fn assert_is_contained(plan: &[Rung<impl Display>], facts: &AccessFacts) {
    // A tile holds only pieces that were found to be inside the surface.
    let bounds_tests: [&[Test]; 4] = [
        &[Test::WindowInside],
        &[Test::LanesInside],
        &[Test::LowestInside, Test::HighestInside],
        &[Test::TileFilled],
    ];
    let (last, others) = plan.split_last().unwrap();
    let is_driver = last.action.to_string().starts_with("driver");
    assert!(is_driver && last.tests.is_empty(), "{last}: {facts:?}");
    for rung in others {
        let has_all = |tests: &&[Test]| tests.iter().all(|test| rung.tests.contains(test));
        assert!(bounds_tests.iter().any(has_all), "{rung}: {facts:?}");
        let is_private = rung.action.to_string() == "private" && facts.surface != SurfaceKind::Flat;
        assert_eq!(rung.tests.contains(&Test::IsPrivate), is_private, "{rung}");
    }
}

#[test]
fn without_a_proof_each_rung_tests_bounds_and_the_driver_comes_last() {
    for facts in accesses() {
        assert_is_contained(&plan_load(&facts), &facts);
        assert_is_contained(&plan_store(&facts), &facts);
        assert_is_contained(&plan_locate(&facts), &facts);
    }
}

#[test]
fn with_a_proof_only_a_guessed_window_is_tested() {
    for mut facts in accesses() {
        // Only an access to a variable or an argument is ever proven.
        (facts.is_proven, facts.privacy) = (true, Privacy::Never);
        let mut tests: Vec<Vec<Test>> = Vec::new();
        tests.extend(plan_load(&facts).into_iter().map(|rung| rung.tests));
        tests.extend(plan_store(&facts).into_iter().map(|rung| rung.tests));
        tests.extend(plan_locate(&facts).into_iter().map(|rung| rung.tests));
        for tests in tests {
            let is_guess = tests.contains(&Test::StrideHolds);
            assert_eq!(tests.contains(&Test::WindowInside), is_guess, "{facts:?}");
            assert!(!tests.contains(&Test::LanesInside), "{facts:?}");
        }
    }
}

#[test]
fn no_rung_of_a_large_surface_relies_on_offsets_that_have_wrapped() {
    for mut facts in accesses() {
        facts.may_be_large = true;
        let (loads, stores) = (plan_load(&facts), plan_store(&facts));
        assert_is_contained(&loads, &facts);
        assert_is_contained(&stores, &facts);
        let loads = loads.iter().map(ToString::to_string);
        for rung in loads.chain(stores.iter().map(ToString::to_string)) {
            let is_spread = rung.contains("stride=") && !rung.contains("stride=0");
            assert_eq!(rung.contains("no-wrap"), is_spread, "{rung}: {facts:?}");
            assert!(!rung.starts_with("tile") && !rung.starts_with("overhang"));
        }
    }
}
