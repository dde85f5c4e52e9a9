//! Random loops with more accumulators than the registers hold, which are unrolled and tiled.

use crate::WIDTHS;
use crate::common::*;

/// A run of this many seeds is quick. `ACCUMULATION_SEEDS` in the environment asks for more.
const SEEDS: u64 = 16;
const ITEMS: usize = 32;
/// Some counters lead past the end of the buffer, which has this many words.
const WORDS: i64 = 200;

/// A loop whose counter `k` takes `iterations` values, from `start` on.
struct Accumulation {
    accumulators: usize,
    counter_type: &'static str,
    start: i64,
    step: i64,
    iterations: i64,
    /// Which way of writing the end test is used.
    form: usize,
    /// Each accumulator's new value comes from the old one this many places further on.
    rotation: usize,
}

impl Accumulation {
    fn random(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let (counter_type, lowest) =
            [("int", -5), ("uint", 0), ("long", -5), ("uchar", 0)][random.usize(..4)];
        Self {
            accumulators: random.usize(13..30),
            counter_type,
            start: random.i64(lowest..6),
            step: random.i64(1..4),
            iterations: [2, 3, 4, 6, 7, 8, 9, 16, 20][random.usize(..9)],
            form: random.usize(..3),
            rotation: random.usize(..2),
        }
    }

    fn source(&self) -> String {
        let Self {
            accumulators,
            counter_type,
            start,
            step,
            ..
        } = *self;
        let last = start + (self.iterations - 1) * step;
        let test = [
            format!("k < {}", last + 1),
            format!("k <= {last}"),
            format!("k != {}", last + step),
        ];
        let each = |text: &dyn Fn(usize) -> String| (0..accumulators).map(text).collect::<String>();
        format!(
            "kernel void k(global const uint *words, global uint *out) {{
                local uint tile[{length}];
                uint id = get_local_id(0), before = 0;
                for (int i = id; i < {length}; i += {ITEMS}) tile[i] = i * i + 1;
                barrier(CLK_LOCAL_MEM_FENCE);
                {declare}
                #pragma nounroll
                for ({counter_type} k = {start}; {test}; k += {step}) {{
                    uint x = words[(k - ({start})) * 4 + id], y = tile[k - ({start})];
                    before = a0;
                    {compute}
                    {assign}
                }}
                {combine}
                out[id] = before;
            }}",
            length = last - start + 1,
            test = test[self.form],
            declare = each(&|j| format!("uint a{j} = id + {j};")),
            compute = each(&|j| {
                let from = (j + self.rotation) % accumulators;
                format!("uint b{j} = (a{from} ^ x) * {} + y;", 2 * j + 3)
            }),
            assign = each(&|j| format!("a{j} = b{j};")),
            combine = each(&|j| format!("before = before * 31 + a{j};")),
        )
    }

    fn expected(&self, id: usize) -> u32 {
        let mut values = Vec::from_iter((0..self.accumulators).map(|j| (id + j) as u32));
        let mut before = 0;
        for distance in (0..self.iterations).map(|n| n * self.step) {
            let place = distance * 4 + id as i64;
            let x = if place < WORDS { place as u32 + 7 } else { 0 };
            let y = (distance * distance + 1) as u32;
            before = values[0];
            values.rotate_left(self.rotation);
            for (j, value) in (0..).zip(&mut values) {
                *value = (*value ^ x).wrapping_mul(2 * j + 3).wrapping_add(y);
            }
        }
        let combine = |hash: u32, &value: &u32| hash.wrapping_mul(31).wrapping_add(value);
        values.iter().fold(before, combine)
    }
}

#[test]
fn each_accumulator_takes_each_step_once() {
    in_child(&[("SOFTGEN_LANES", "32")], || {
        let gpus = WIDTHS.map(Gpu::new);
        let seeds = std::env::var("ACCUMULATION_SEEDS").map_or(SEEDS, |text| text.parse().unwrap());
        for seed in 0..seeds {
            let (gpu, case) = (&gpus[seed as usize % 2], Accumulation::random(seed));
            let words = gpu.buffer(&Vec::from_iter(7..7 + WORDS as u32));
            let (source, out) = (case.source(), gpu.zeroed::<u32>(ITEMS));
            gpu.kernel(&source, "")
                .run(&[&words, &out], &[ITEMS], Some(&[ITEMS]));
            let expected = Vec::from_iter((0..ITEMS).map(|id| case.expected(id)));
            assert_eq!(out.read(), expected, "seed {seed}: {source}");
        }
    });
}
