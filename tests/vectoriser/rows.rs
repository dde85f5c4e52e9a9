//! Loops in which each work-item reads a row of its own.

use crate::WIDTHS;
use crate::common::*;

const ITEMS: usize = 150;

fn mix(hash: u32, bytes: &[u8]) -> u32 {
    let step = |hash: u32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    bytes.iter().fold(hash, step)
}

#[test]
fn rows_of_any_type_and_length_are_read_in_order_and_give_zeros_past_the_end() {
    let mut random = fastrand::Rng::with_seed(7);
    let data: Vec<u8> = (0..4096).map(|_| random.u8(..)).collect();
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let types = [
            ("uchar", 1, 1),
            ("uchar", 1, 2),
            ("ushort", 2, 1),
            ("float", 4, 1),
            ("uint", 4, 4),
            ("uchar4", 4, 1),
            ("ulong", 8, 1),
            ("short8", 16, 1),
            ("long2", 16, 1),
        ];
        for (ty, size, step) in types {
            // Without the rounds the loop would be run one work-item at a time.
            let source = format!(
                "kernel void k(global const {ty} *data, global const int2 *rows, global uint *out, int least) {{
                    int2 row = rows[get_global_id(0)];
                    uint hash = 0;
                    for (int k = 0; k < least + row.y; k++) {{
                        union {{ {ty} value; uchar bytes[{size}]; }} element = {{ data[row.x + k * {step}] }};
                        for (int b = 0; b < {size}; b++) hash = hash * 31 + element.bytes[b];
                        for (int round = 0; round < 8; round++) hash = rotate(hash, 5u) ^ round;
                    }}
                    out[get_global_id(0)] = hash;
                }}"
            );
            let kernel = gpu.kernel(source, "");
            let elements = (data.len() / size) as i32;
            for (least, spread, reach) in [
                (70, 1, elements / 8),
                (1, 40, elements / 4),
                (2, 1, elements),
                (20, 60, elements),
            ] {
                let rows: Vec<[i32; 2]> = (0..ITEMS)
                    .map(|_| [random.i32(0..reach), random.i32(0..spread)])
                    .collect();
                let expected = |&[start, extra]: &[i32; 2]| {
                    (0..least + extra).fold(0, |hash, k| {
                        let at = (start + k * step) as usize * size;
                        let hash = mix(hash, data.get(at..at + size).unwrap_or(&[0; 16][..size]));
                        (0..8).fold(hash, |hash, round| hash.rotate_left(5) ^ round)
                    })
                };
                let out = gpu.zeroed::<u32>(ITEMS);
                kernel.run(
                    &[
                        &gpu.buffer(&data),
                        &gpu.buffer(rows.as_flattened()),
                        &out,
                        &least,
                    ],
                    &[ITEMS],
                    None,
                );
                assert_eq!(
                    out.read(),
                    rows.iter().map(expected).collect::<Vec<_>>(),
                    "{spec} {ty} {step} {least}"
                );
            }
        }
    }
}

#[test]
fn a_row_that_changes_between_walks_or_wraps_is_not_read_from_an_old_copy() {
    const LENGTH: usize = 300;
    let source = "kernel void k(global uint *data, global uint *out, int n, uchar first) {
        global uint *row = data + get_global_id(0) * n;
        uint hash = 0;
        for (int round = 0; round < 3; round++) {
            uchar at = first;
            for (int k = 0; k < n / 10; k++) hash = rotate(hash, 3u) * 31 + row[at++];
            for (int k = 0; k < n / 30; k++) hash = rotate(hash, 3u) * 31 + row[k];
            row[first + 1] = row[1] = hash;
        }
        out[get_global_id(0)] = hash;
    }";
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let mut data: Vec<u32> = (0..(ITEMS * LENGTH) as u32).collect();
        let (out, first) = (gpu.zeroed::<u32>(ITEMS), 250_u8);
        gpu.kernel(source, "").run(
            &[&gpu.buffer(&data), &out, &(LENGTH as i32), &first],
            &[ITEMS],
            None,
        );
        let expected = |row: &mut [u32]| {
            (0..3).fold(0_u32, |hash, _| {
                let places = (0..30).map(|k| first.wrapping_add(k).into()).chain(0..10);
                let hash = places.fold(hash, |hash, at: usize| {
                    hash.rotate_left(3).wrapping_mul(31).wrapping_add(row[at])
                });
                (row[usize::from(first) + 1], row[1]) = (hash, hash);
                hash
            })
        };
        assert_eq!(
            out.read(),
            data.chunks_mut(LENGTH).map(expected).collect::<Vec<_>>(),
            "{spec}"
        );
    }
}

/// Such a loop does little but chase indices, and is run one work-item at a time.
#[test]
fn a_counted_loop_reads_zeros_beyond_either_end_of_its_buffer() {
    const LENGTH: i32 = 9;
    let table: Vec<i32> = (0..16).map(|at| at * at + 1).collect();
    let places: Vec<i32> = (1..=LENGTH).collect();
    let bounds = -3..LENGTH + 4;
    let ranges: Vec<[i32; 2]> = bounds
        .clone()
        .flat_map(|start| bounds.clone().map(move |end| [start, end]))
        .collect();
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        for (place, shift) in [("k", 0), ("k + shift", -2), ("k + shift", 3), ("k + 1", 1)] {
            let source = format!(
                "kernel void k(global const int2 *ranges, global const int *places, global const int *table, global int *out, int shift) {{
                    int2 range = ranges[get_global_id(0)];
                    int sum = 0, k = range.x;
                    do sum += table[places[{place}]]; while (++k < range.y);
                    out[get_global_id(0)] = sum;
                }}"
            );
            let out = gpu.zeroed::<i32>(ranges.len());
            let inputs = [ranges.as_flattened(), &places, &table].map(|values| gpu.buffer(values));
            gpu.kernel(source, "").run(
                &[&inputs[0], &inputs[1], &inputs[2], &out, &shift],
                &[ranges.len()],
                None,
            );
            let term = |k: i32| table[*places.get((k + shift) as usize).unwrap_or(&0) as usize];
            let expected =
                |&[start, end]: &[i32; 2]| (start..end.max(start + 1)).map(term).sum::<i32>();
            assert_eq!(
                out.read(),
                ranges.iter().map(expected).collect::<Vec<_>>(),
                "{spec} {place} {shift}"
            );
        }
    }
}

#[test]
fn an_index_with_any_step_reads_zeros_wherever_it_leaves_its_buffer() {
    /// An index in terms of the counter `i`, its second counter `j` and the arguments `a` and `b`.
    type Index = (&'static str, fn(i32, i32, i32) -> i64);
    const INDICES: [Index; 5] = [
        ("b + i * a", |i, a, b| (b + i * a).into()),
        ("b - i", |i, _, b| (b - i).into()),
        ("j", |i, a, b| (b + (i - 2) * a).into()),
        ("(long)(i << 1) + b", |i, _, b| (i * 2 + b).into()),
        ("(long)i * a + 3", |i, a, _| (i * a + 3).into()),
    ];
    const LENGTH: i64 = 60;
    in_child(&[("SOFTGEN_LANES", "1")], || {
        for (spec, (text, index)) in WIDTHS
            .into_iter()
            .flat_map(|spec| INDICES.map(|it| (spec, it)))
        {
            let source = format!(
                "kernel void k(global const uint *in, global uint *out) {{
                    int id = get_global_id(0), a = id % 7 - 3, b = id / 7 % 23 * 3 - 4, end = id / 161;
                    uint sum = 0;
                    for (int i = 2, j = b; i <= end; i++, j += a) sum = sum * 3 + in[{text}];
                    out[id] = sum;
                }}"
            );
            let expected = (0..161 * 32).map(|id| {
                let places = (2..=id / 161).map(|i| index(i, id % 7 - 3, id / 7 % 23 * 3 - 4));
                let words = places.map(|at| {
                    if (0..LENGTH).contains(&at) {
                        at as u32 + 1
                    } else {
                        0
                    }
                });
                words.fold(0_u32, |sum, word| sum.wrapping_mul(3).wrapping_add(word))
            });
            let gpu = Gpu::new(spec);
            let (words, out) = (
                Vec::from_iter(1..=LENGTH as u32),
                gpu.zeroed::<u32>(161 * 32),
            );
            gpu.kernel(&source, "")
                .run(&[&gpu.buffer(&words), &out], &[161 * 32], None);
            assert_eq!(out.read(), Vec::from_iter(expected), "{spec} {text}");
        }
    });
}

#[test]
fn neighbours_that_step_through_large_records_read_zeros_past_the_end() {
    const ITEMS: usize = 32;
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        for (pitch, count) in [(9, 9), (11, 1), (19, 3), (40, 2)] {
            let source = format!(
                "kernel void k(global const uint *records, global uint *out, int n) {{
                    uint hash = 0;
                    for (int k = get_local_id(0); k < n; k += {ITEMS})
                        for (int i = 0; i < {count}; i++) hash = hash * 31 + (records + {pitch} * k)[i];
                    out[get_local_id(0)] = hash;
                }}"
            );
            let kernel = gpu.kernel(&source, "");
            // The last batch has idle lanes beyond the buffer, active ones there, or none.
            for (n, length) in [
                (70, 70 * pitch),
                (70, 69 * pitch + 1),
                (96, 95 * pitch + count),
            ] {
                let records = Vec::from_iter(1..=length as u32);
                let out = gpu.zeroed::<u32>(ITEMS);
                kernel.run(
                    &[&gpu.buffer(&records), &out, &(n as i32)],
                    &[ITEMS],
                    Some(&[ITEMS]),
                );
                let expected = |id: usize| {
                    let places = (id..n)
                        .step_by(ITEMS)
                        .flat_map(|k| k * pitch..k * pitch + count);
                    let read = places.map(|at| *records.get(at).unwrap_or(&0));
                    read.fold(0_u32, |hash, it| hash.wrapping_mul(31).wrapping_add(it))
                };
                assert_eq!(
                    out.read(),
                    Vec::from_iter((0..ITEMS).map(expected)),
                    "{spec} {pitch} {n} {length}"
                );
            }
        }
    }
}
