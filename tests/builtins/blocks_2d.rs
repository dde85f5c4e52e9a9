//! Tests every 2D block function against the layout that `SPV_INTEL_2d_block_io` describes.

use crate::common::*;

const WIDTH: usize = 132;
const HEIGHT: usize = 37;
const PITCH: usize = 144;
/// The corners of the blocks, in bytes and rows. Each work-group takes one. The blocks lie inside the
/// matrix, across each of its edges, and far outside.
const CORNERS: [[i32; 2]; 7] = [
    [4, 2],
    [-8, -3],
    [120, 34],
    [68, 5],
    [72, 0],
    [i32::MIN, 0],
    [0, i32::MAX],
];
/// A work-item's share of a call has at most so many bytes.
const SHARE: usize = 128;

#[derive(Clone, Copy, Debug)]
struct Shape {
    kind: &'static str,
    bytes: usize,
    rows: usize,
    columns: usize,
    blocks: usize,
}

/// Returns every combination.
fn shapes(
    kind: &'static str,
    bytes: usize,
    rows: &[usize],
    columns: usize,
    blocks: &[usize],
) -> Vec<Shape> {
    let with_rows = |&rows| {
        blocks.iter().map(move |&blocks| Shape {
            kind,
            bytes,
            rows,
            columns,
            blocks,
        })
    };
    rows.iter().flat_map(with_rows).collect()
}

fn plain_shapes(kind: &'static str) -> Vec<Shape> {
    let rows = [1, 2, 4, 8, 16, 32];
    [
        shapes(kind, 1, &rows, 32, &[1, 2]),
        shapes(kind, 1, &rows[3..], 16, &[4]),
        shapes(kind, 2, &rows, 16, &[1, 2]),
        shapes(kind, 4, &rows, 8, &[1, 2]),
        shapes(kind, 4, &rows, 16, &[1]),
    ]
    .concat()
}

impl Shape {
    /// Returns a call on `matrix`, which ends with `share` if that is not empty.
    fn call(self, matrix: &str, share: &str) -> String {
        let Self {
            kind,
            bytes,
            rows,
            columns,
            blocks,
        } = self;
        format!(
            "intel_sub_group_2d_block_{kind}_{}b_{rows}r{columns}x{blocks}c({matrix}, {WIDTH}, {HEIGHT}, {PITCH}, \
            corner / (int2)({bytes}, 1){share});\n",
            8 * bytes
        )
    }

    /// Returns, for each work-item, the offset in the matrix of each byte of its share. A byte outside
    /// the matrix has none.
    fn offsets(self, [x, y]: [i32; 2]) -> Vec<Vec<Option<usize>>> {
        let offset = |row: usize, byte: usize| {
            let (x, y) = (i64::from(x) + byte as i64, i64::from(y) + row as i64);
            let is_inside = (0..WIDTH as i64).contains(&x) && (0..HEIGHT as i64).contains(&y);
            is_inside.then(|| y as usize * PITCH + x as usize)
        };
        let mut shares = vec![Vec::new(); 16];
        for block in 0..self.blocks {
            let element = |row, column| {
                let first = (block * self.columns + column) * self.bytes;
                Vec::from_iter((first..first + self.bytes).map(|byte| offset(row, byte)))
            };
            let grid = |rows: usize,
                        columns: usize,
                        cell: &dyn Fn(usize, usize) -> Vec<Option<usize>>| {
                Vec::from_iter(
                    (0..rows)
                        .map(|row| Vec::from_iter((0..columns).map(|column| cell(row, column)))),
                )
            };
            let packed = 4 / self.bytes;
            let grid = match self.kind {
                "read_transpose" => {
                    grid(self.columns, self.rows, &|row, column| element(column, row))
                }
                "read_transform" => grid(self.rows / packed, self.columns, &|row, column| {
                    (0..packed)
                        .flat_map(|k| element(row * packed + k, column))
                        .collect()
                }),
                _ => grid(self.rows, self.columns, &element),
            };
            let each = grid[0].len().div_ceil(16);
            for (number, cells) in grid.concat().chunks(each).enumerate() {
                shares[number % 16].extend(cells.concat());
            }
        }
        shares
    }
}

fn run(gpu: &Gpu, calls: &str, matrices: &[u8], shares: &[u8]) -> [Vec<u8>; 2] {
    let source = format!(
        "__attribute__((intel_reqd_sub_group_size(16)))
        kernel void k(global uchar *matrices, global ulong16 *shares, global int2 *corners) {{
            int2 corner = corners[get_group_id(0)];
            ulong16 share;
            {calls}
        }}"
    );
    let buffers = [matrices, shares].map(|bytes| gpu.buffer(bytes));
    gpu.kernel(source, "").run(
        &[&buffers[0], &buffers[1], &gpu.buffer(&CORNERS)],
        &[16 * CORNERS.len()],
        Some(&[16]),
    );
    buffers.map(|buffer| buffer.read())
}

/// No byte is 0.
fn random_bytes(count: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(2);
    (0..count).map(|_| random.u8(1..)).collect()
}

#[test]
fn every_read_gives_zeros_outside_the_matrix() {
    let all = [
        plain_shapes("read"),
        shapes("read_transform", 1, &[32], 16, &[1, 2, 4]),
        shapes("read_transform", 2, &[16, 32], 16, &[1, 2]),
        shapes("read_transpose", 4, &[16, 32], 8, &[1]),
    ];
    let (gpu, matrix) = (Gpu::new(BMG), random_bytes(PITCH * HEIGHT));
    let items = 16 * CORNERS.len();
    for shapes in all.concat().chunks(8) {
        let calls = shapes.iter().enumerate().map(|(number, shape)| {
            let call = shape.call("matrices", ", (private void *)&share");
            format!("share = 0; {call} shares[{number} * {items} + get_global_id(0)] = share;\n")
        });
        let [_, shares] = run(
            &gpu,
            &calls.collect::<String>(),
            &matrix,
            &vec![0; shapes.len() * items * SHARE],
        );
        let mut shares = shares.chunks(SHARE);
        for shape in shapes {
            for corner in CORNERS {
                for (lane, offsets) in shape.offsets(corner).iter().enumerate() {
                    let mut expected: Vec<u8> = offsets
                        .iter()
                        .map(|at| at.map_or(0, |at| matrix[at]))
                        .collect();
                    expected.resize(SHARE, 0);
                    assert_eq!(
                        shares.next().unwrap(),
                        expected,
                        "{shape:?} at {corner:?} in lane {lane}"
                    );
                }
            }
        }
    }
}

#[test]
fn every_write_stays_inside_the_matrix() {
    let shapes = [(1, 16), (1, 32), (2, 16), (4, 16)]
        .map(|(bytes, columns)| shapes("write", bytes, &[1, 2, 4, 8], columns, &[1]));
    let (shapes, shares) = (shapes.concat(), random_bytes(16 * SHARE));
    // Each call of each work-group has a matrix of its own, with a spare row.
    let size = (PITCH * (HEIGHT + 1)).next_multiple_of(64);
    let calls = shapes.iter().enumerate().map(|(number, shape)| {
        let matrix =
            format!("matrices + {size} * ({number} * get_num_groups(0) + get_group_id(0))");
        shape.call(&matrix, ", (private void *)&share")
    });
    let calls = format!(
        "share = shares[get_local_id(0)]; {}",
        calls.collect::<String>()
    );
    let [matrices, _] = run(
        &Gpu::new(BMG),
        &calls,
        &vec![0; shapes.len() * CORNERS.len() * size],
        &shares,
    );
    let mut matrices = matrices.chunks(size);
    for shape in shapes {
        for corner in CORNERS {
            let mut expected = vec![0; size];
            for (offsets, share) in shape.offsets(corner).iter().zip(shares.chunks(SHARE)) {
                for (at, &byte) in offsets.iter().zip(share) {
                    at.iter().for_each(|&at| expected[at] = byte);
                }
            }
            assert!(
                matrices.next().unwrap() == expected,
                "{shape:?} at {corner:?}"
            );
        }
    }
}

#[test]
fn prefetches_change_nothing() {
    let shapes = [
        plain_shapes("prefetch"),
        shapes("prefetch", 1, &[32], 16, &[1, 2]),
    ]
    .concat();
    let mut calls: String = shapes
        .iter()
        .map(|shape| shape.call("matrices", ""))
        .collect();
    for (ty, suffix) in [
        ("uchar", "uc16"),
        ("ushort", "us"),
        ("uint", "ui8"),
        ("ulong", "ul2"),
    ] {
        calls += &format!(
            "intel_sub_group_block_prefetch_{suffix}((global {ty} *)matrices + corner.y);\n"
        );
    }
    let matrix = random_bytes(PITCH * HEIGHT);
    assert!(run(&Gpu::new(BMG), &calls, &matrix, &[0; SHARE])[0] == matrix);
}
