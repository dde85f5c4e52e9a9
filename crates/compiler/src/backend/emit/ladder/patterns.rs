//! The rungs for lanes that each have a fixed place in a window, as in `tile[lane % 4][lane / 4]`.
//!
//! The places are constants of the machine code. So one scalar comparison tests all lanes, and no
//! offset has to be taken out of a SIMD vector.

use super::addresses::LaneAddresses;
use super::facts::Run;
use super::guard::Guard;
use super::rungs::Test;
use super::{bounds, segments};
use crate::assembly::{Operand, Writer};
use crate::backend::analysis::segments::Segments;
use crate::backend::ir::AccessOperands;
use crate::backend::unit::Vectorised;

/// A longer window would hardly ever lie inside its surface while some lanes are idle.
const LONGEST_WINDOW: i128 = 1 << 24;

/// The fixed places of the lanes of one access.
pub struct Pattern {
    /// The bytes from the access's start to its window.
    pub lowest: i64,
    /// The bytes from the start of the window to each lane's run.
    places: Vec<u32>,
    /// The length of the window, in bytes.
    pub span: u32,
}

impl Pattern {
    pub fn of(kernel: &Vectorised, operands: &AccessOperands) -> Option<Self> {
        let AccessOperands {
            access,
            base,
            index,
            ..
        } = *operands;
        let ty = kernel.f[index].ty;
        let offset = |&number: &i64| match ty != kernel.f[base].ty && !access.signed_index {
            true => i128::from(ty.wrap(number as u64)) * i128::from(access.scale),
            false => i128::from(number) * i128::from(access.scale),
        };
        let numbers = kernel.lane_constants.of(index)?;
        let offsets: Vec<i128> = numbers.iter().map(offset).collect();
        let (&lowest, &highest) = (offsets.iter().min()?, offsets.iter().max()?);
        (highest - lowest < LONGEST_WINDOW).then(|| Self {
            lowest: lowest as i64,
            places: offsets.iter().map(|each| (each - lowest) as u32).collect(),
            span: (highest - lowest) as u32 + operands.bytes(),
        })
    }

    fn planned(at: &LaneAddresses) -> Self {
        Self::of(at.env.kernel, &at.operands).expect("the plan rests on this pattern")
    }

    /// Returns the most lanes, as a power of two, whose runs always follow each other without a gap.
    fn segment_lanes(&self, run: Run) -> u32 {
        let places = self.places.iter().map(|&place| place.into());
        let Segments { length, stride } = Segments::of_numbers(&Vec::from_iter(places));
        if stride == run.bytes() as i32 {
            length
        } else {
            1
        }
    }

    fn addresses(&self, window: Operand) -> impl Fn(&mut Writer, u32) -> Operand {
        move |w, lane| w.offset_by(window, self.places[lane as usize])
    }
}

pub fn load(w: &mut Writer, at: &LaneAddresses, mut guard: Guard) {
    let pattern = Pattern::planned(at);
    let window = bounds::pattern(w, at, &mut guard, &pattern);
    let (run, lanes) = (at.facts.run, at.facts.lanes);
    let size = run.element.bytes();
    let is_aligned = pattern.places.iter().all(|place| place % size == 0);
    guard.then(w, |w| {
        if is_aligned && pattern.span <= lanes * size {
            let all = w.load(run.element.vector(pattern.span / size), window);
            let place = |lane: u32| pattern.places[lane as usize] / size;
            let column = |element| w.permute(all, lanes, |lane| place(lane) + element);
            return (0..run.count).map(column).collect();
        }
        segments::read(w, at, pattern.segment_lanes(run), pattern.addresses(window))
    });
}

pub fn store(w: &mut Writer, at: &LaneAddresses, mut guard: Guard, data: &[Operand]) {
    let pattern = Pattern::planned(at);
    let window = bounds::pattern(w, at, &mut guard, &pattern);
    guard.test(Test::AllActive, || at.all_active(w));
    guard.then(w, |w| {
        let length = pattern.segment_lanes(at.facts.run);
        segments::write(w, at, length, pattern.addresses(window), data);
        Vec::new()
    });
}
