//! Seeded arithmetic on ids, as indices, conditions and loop counters. The compiler splits it into
//! uniform parts and constants, and moves the elements in patterns and segments.

use super::WIDTHS;
use crate::common::*;
use fastrand::Rng;

/// A run of this many seeds is quick. `ID_SEEDS` in the environment asks for more.
const SEEDS: u64 = 24;
const GROUPS: usize = 3;
/// The number of elements that each work-group may write. The buffer that is read has as many.
const ROOM: usize = 700;
const GROUP_SIZES: [[usize; 2]; 8] = [
    [64, 1],
    [48, 1],
    [20, 1],
    [4, 8],
    [2, 16],
    [8, 4],
    [16, 3],
    [96, 1],
];

/// What an expression may refer to. `width` and `k` are unknown to the compiler.
#[derive(Clone, Copy)]
struct Item {
    x: u32,
    y: u32,
    global: u32,
    k: u32,
    width: u32,
}

/// An expression of type `uint`, as text and as a function.
type Expression = (String, Box<dyn Fn(Item) -> u32>);
type Operation = Box<dyn Fn(u32, Item) -> u32>;

fn expression(random: &mut Rng, depth: u32) -> Expression {
    if depth == 0 {
        return match random.u32(..7) {
            0..3 => ("x".into(), Box::new(|item| item.x)),
            3 => ("y".into(), Box::new(|item| item.y)),
            4 => ("global_id".into(), Box::new(|item| item.global)),
            _ => ("k".into(), Box::new(|item| item.k)),
        };
    }
    let (text, value) = expression(random, depth - 1);
    let c: u32 = random
        .choice([1, 2, 3, 4, 5, 7, 8, 12, 15, 16, 24, 31, 32, 48, 60])
        .unwrap();
    let by = random.u32(1..6);
    let (op, apply): (String, Operation) = match random.u32(..17) {
        0 => (
            format!("({text} + {c})"),
            Box::new(move |v, _| v.wrapping_add(c)),
        ),
        1 => (
            format!("({text} - {c})"),
            Box::new(move |v, _| v.wrapping_sub(c)),
        ),
        2 => (
            format!("({text} * {c})"),
            Box::new(move |v, _| v.wrapping_mul(c)),
        ),
        3 => (format!("({text} / {c})"), Box::new(move |v, _| v / c)),
        4 => (format!("({text} % {c})"), Box::new(move |v, _| v % c)),
        5 => (format!("({text} & {c})"), Box::new(move |v, _| v & c)),
        6 => (format!("({text} | {c})"), Box::new(move |v, _| v | c)),
        7 => (format!("({text} ^ {c})"), Box::new(move |v, _| v ^ c)),
        8 => (format!("({text} >> {by})"), Box::new(move |v, _| v >> by)),
        9 => (
            format!("(uint)((int){text} / {c})"),
            Box::new(move |v, _| (v as i32 / c as i32) as u32),
        ),
        10 => (
            format!("(uint)((int){text} % {c})"),
            Box::new(move |v, _| (v as i32 % c as i32) as u32),
        ),
        11 => (
            format!("(uint)(char){text}"),
            Box::new(|v, _| v as i8 as u32),
        ),
        12 => (
            format!("({c} - {text})"),
            Box::new(move |v, _| c.wrapping_sub(v)),
        ),
        13 => (
            format!("({text} * width)"),
            Box::new(|v, item| v.wrapping_mul(item.width)),
        ),
        _ => {
            let (other_text, other) = expression(random, depth - 1);
            (
                format!("({text} + {other_text})"),
                Box::new(move |v, item| v.wrapping_add(other(item))),
            )
        }
    };
    (op, Box::new(move |item| apply(value(item), item)))
}

/// Many indices are a row and a column of one id, which lie inside the buffer.
fn index(random: &mut Rng) -> Expression {
    if random.bool() {
        let depth = random.u32(1..4);
        return expression(random, depth);
    }
    let (text, id) = expression(random, 0);
    let row: u32 = random.choice([2, 4, 8, 16]).unwrap();
    match random.u32(..3) {
        0 => (
            format!("({text} / {row} * width + {text} % {row})"),
            Box::new(move |it| id(it) / row * it.width + id(it) % row),
        ),
        1 => (
            format!("({text} % {row} * 9 + {text} / {row})"),
            Box::new(move |it| id(it) % row * 9 + id(it) / row),
        ),
        _ => (
            "(y * width + x)".into(),
            Box::new(|it| it.y * it.width + it.x),
        ),
    }
}

fn condition(random: &mut Rng) -> (String, Box<dyn Fn(Item) -> bool>) {
    let depth = random.u32(..3);
    let (text, value) = expression(random, depth);
    let c: u32 = random.choice([7, 8, 15, 16, 17, 31, 32, 40]).unwrap();
    match random.u32(..7) {
        0 => (format!("{text} < {c}"), Box::new(move |it| value(it) < c)),
        1 => (format!("{text} > {c}"), Box::new(move |it| value(it) > c)),
        2 => (
            format!("(int){text} <= {c}"),
            Box::new(move |it| value(it) as i32 <= c as i32),
        ),
        3 => (
            format!("width * 4 > {text}"),
            Box::new(move |it| it.width * 4 > value(it)),
        ),
        _ => ("1".into(), Box::new(|_| true)),
    }
}

fn run_seed(gpu: &Gpu, seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let size = random.choice(GROUP_SIZES).unwrap();
    let count: usize = random.choice([1, 1, 1, 2, 3, 4, 4, 8]).unwrap();
    let (step, end): (u32, u32) = (
        random.choice([8, 16, 20, 32, 64]).unwrap(),
        random.u32(1..5) * 32,
    );
    let [(from_text, from), (to_text, to)] = [(); 2].map(|()| index(random));
    let (value_text, value) = expression(random, 3);
    let (test_text, test) = condition(random);
    let width = random.u32(17..22);
    // Each work-item stores once, so the highest wins where several have the same place.
    let source = format!(
        "kernel void k(global const uint *in, global uint *sums, global uint *out, uint width) {{
            local uint tile[{ROOM}];
            uint x = get_local_id(0), y = get_local_id(1), global_id = get_global_id(0), k, sum[{count}] = {{0}};
            uint linear = y * {0} + x;
            for (k = linear; k < {ROOM}; k += {1}) tile[k] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (k = x; k < {end}; k += {step})
                if ({test_text})
                    for (int i = 0; i < {count}; i++) sum[i] = sum[i] * 3 + (in + {from_text} * {count})[i] + {value_text};
            k = x;
            for (int i = 0; i < {count}; i++) sums[(get_group_id(0) * {1} + linear) * {count} + i] = sum[i];
            if ({test_text})
                for (int i = 0; i < {count}; i++) (tile + {to_text} * {count})[i] = sum[i] + linear;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (k = linear; k < {ROOM}; k += {1}) out[get_group_id(0) * {ROOM} + k] = tile[k];
        }}",
        size[0],
        size[0] * size[1],
    );

    let input: Vec<u32> = (0..ROOM).map(|_| random.u32(..)).collect();
    // An offset has 32 bits on one of the devices, and 64 on the other.
    let wraps = gpu.info::<u32>(CL_DEVICE_ADDRESS_BITS) == 32;
    let place = |index: u32, i: usize| {
        let element = index.wrapping_mul(count as u32) as usize + i;
        if wraps { element % (1 << 30) } else { element }
    };
    let (mut sums, mut out) = (Vec::new(), vec![0; GROUPS * ROOM]);
    for (group, tile) in out.chunks_mut(ROOM).enumerate() {
        for linear in 0..(size[0] * size[1]) as u32 {
            let (x, y) = (linear % size[0] as u32, linear / size[0] as u32);
            let global = (group * size[0]) as u32 + x;
            let item = |k| Item {
                x,
                y,
                global,
                k,
                width,
            };
            for i in 0..count {
                let items = (x..end)
                    .step_by(step as usize)
                    .map(item)
                    .filter(|&it| test(it));
                let sum = items.fold(0_u32, |sum, it| {
                    let read = input.get(place(from(it), i)).copied().unwrap_or(0);
                    sum.wrapping_mul(3)
                        .wrapping_add(read)
                        .wrapping_add(value(it))
                });
                sums.push(sum);
                if let Some(cell) = tile
                    .get_mut(place(to(item(x)), i))
                    .filter(|_| test(item(x)))
                {
                    *cell = sum.wrapping_add(linear);
                }
            }
        }
    }
    let (found_sums, found) = (gpu.zeroed::<u32>(sums.len()), gpu.zeroed::<u32>(out.len()));
    let args: [&dyn Arg; 4] = [&gpu.buffer(&input), &found_sums, &found, &width];
    gpu.kernel(&source, "")
        .run(&args, &[size[0] * GROUPS, size[1]], Some(&size));
    assert!(
        found_sums.read() == sums,
        "sums of seed {seed}, {size:?}:\n{source}"
    );
    assert!(
        found.read() == out,
        "stores of seed {seed}, {size:?}:\n{source}"
    );
}

#[test]
fn arithmetic_on_ids_gives_each_work_item_its_own_places() {
    let seeds = std::env::var("ID_SEEDS").map_or(SEEDS, |text| text.parse().unwrap());
    let gpus = WIDTHS.map(Gpu::new);
    for seed in 0..seeds {
        run_seed(&gpus[seed as usize % 2], seed);
    }
}

#[test]
fn a_bound_on_a_wide_counter_holds_where_the_counter_wraps() {
    let source = "kernel void k(global uint *out, ulong first, ulong bound) {
        ulong i = first + get_global_id(0) * 3;
        uint id = get_global_id(0);
        if (i < bound) out[id] |= 1;
        if ((long)i > (long)bound) out[id] |= 2;
        if ((uint)i <= (uint)bound) out[id] |= 4;
        if ((int)bound > (int)(uint)i && id < 61) out[id] |= 8;
    }";
    let gpu = Gpu::new(SKL_NEO);
    let kernel = gpu.kernel(source, "");
    let edges = [0_u64, 1 << 31, 1 << 32, 1 << 62, 1 << 63];
    let numbers = edges
        .map(|edge| [edge.wrapping_sub(100), edge.wrapping_sub(1), edge + 50])
        .concat();
    for (first, bound) in numbers
        .iter()
        .flat_map(|&a| numbers.iter().map(move |&b| (a, b)))
    {
        let out = gpu.zeroed::<u32>(70);
        kernel.run(&[&out, &first, &bound], &[70], None);
        let expected = (0..70).map(|id| {
            let i = first.wrapping_add(id * 3);
            let tests = [
                i < bound,
                i as i64 > bound as i64,
                i as u32 <= bound as u32,
                bound as i32 > i as i32 && id < 61,
            ];
            (0..4).map(|bit| u32::from(tests[bit]) << bit).sum::<u32>()
        });
        assert_eq!(out.read(), Vec::from_iter(expected), "{first:x} {bound:x}");
    }
}
