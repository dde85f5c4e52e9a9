//! Tests the sub-group and work-group functions, and block reads and writes.

use crate::common::*;
use crate::images::Image;

/// What one work-item can see: the values of those that take part, in order, and its own position.
struct View<'a> {
    values: &'a [i32],
    /// The sub-group or local ids of the same work-items.
    ids: &'a [usize],
    position: usize,
}

impl View<'_> {
    fn before(&self) -> impl Iterator<Item = i32> {
        self.values[..self.position].iter().copied()
    }

    fn through(&self) -> impl Iterator<Item = i32> {
        self.values[..=self.position].iter().copied()
    }

    fn all(&self) -> impl Iterator<Item = i32> {
        self.values.iter().copied()
    }

    fn ballot(&self) -> u32 {
        self.all()
            .zip(self.ids)
            .map(|(x, id)| u32::from(x > 0) << id)
            .sum()
    }
}

type Case = (&'static str, fn(&View) -> i32);

/// Groups have 7 x 3 x 2 work-items, so sub-groups span rows and the last one is partial.
const GROUP: [usize; 3] = [7, 3, 2];

/// No device reports the extension, whose functions serve SPIR-V, but its macro declares them.
const OPENCL_3: &str = "-cl-std=CL3.0 -Dcl_khr_work_group_uniform_arithmetic";

/// Evaluates each case among `span` neighbouring work-items; if `sparse`, only where `x` is odd.
fn check(device: &str, lanes: usize, span: usize, sparse: bool, cases: &[Case]) {
    let items: usize = GROUP.iter().product();
    let mut source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        __attribute__((intel_reqd_sub_group_size({lanes})))
        kernel void k(global int *in, global int *out) {{
            local int all[{items}];
            size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
            size_t i = row * get_global_size(0) + get_global_id(0);
            int x = in[i], lane = get_sub_group_local_id();
            if ({sparse} && x % 2 == 0)
                return;\n"
    );
    for (column, (text, _)) in cases.iter().enumerate() {
        source += &format!("out[i * {} + {column}] = {text};\n", cases.len());
    }
    let mut random = fastrand::Rng::with_seed(lanes as u64);
    let input: Vec<_> = (0..3 * items).map(|_| random.i32(-60..60)).collect();
    let gpu = Gpu::new(device);
    let output = gpu.zeroed::<i32>(input.len() * cases.len());
    let kernel = gpu.kernel(source + "}", if device == IVB { "" } else { OPENCL_3 });
    kernel.run(&[&gpu.buffer(&input), &output], &[7, 3, 6], Some(&GROUP));

    let output = output.read();
    let mut rows = output.chunks(cases.len());
    for together in input.chunks(items).flat_map(|group| group.chunks(span)) {
        let rows: Vec<_> = rows.by_ref().take(together.len()).collect();
        let active = together
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, x)| !sparse || x % 2 != 0);
        let (ids, values): (Vec<_>, Vec<_>) = active.unzip();
        for (position, &id) in ids.iter().enumerate() {
            let view = View {
                values: &values,
                ids: &ids,
                position,
            };
            for ((text, reference), &got) in cases.iter().zip(rows[id]) {
                assert_eq!(got, reference(&view), "{text} in {id} of {together:?}");
            }
        }
    }
}

#[test]
fn intel_sub_groups_in_opencl_1_2() {
    let cases: &[Case] = &[
        ("lane", |v| v.position as i32),
        ("get_sub_group_size()", |v| v.ids.len() as i32),
        ("get_num_sub_groups()", |_| 6),
        ("sub_group_all(x > -50)", |v| {
            v.all().all(|x| x > -50).into()
        }),
        ("sub_group_any(x > 50)", |v| v.all().any(|x| x > 50).into()),
        ("sub_group_broadcast((long)x, 1)", |v| v.values[1]),
        ("sub_group_reduce_add((float)x)", |v| v.all().sum()),
        ("sub_group_reduce_max((uint)x)", |v| {
            v.all().max_by_key(|&x| x as u32).unwrap()
        }),
        ("sub_group_scan_inclusive_max(x)", |v| {
            v.through().max().unwrap()
        }),
        ("sub_group_scan_exclusive_min(x)", |v| {
            v.before().min().unwrap_or(i32::MAX)
        }),
        ("intel_sub_group_scan_exclusive_add((short)x)", |v| {
            v.before().sum()
        }),
        ("intel_sub_group_shuffle_xor((float4)x, 1).z", |v| {
            v.values[v.position ^ 1]
        }),
        ("intel_sub_group_shuffle((short2)x, lane / 3).y", |v| {
            v.values[v.position / 3]
        }),
        ("intel_sub_group_shuffle_down(x, -x, 9 - lane)", |v| {
            -v.values[1]
        }),
        ("intel_sub_group_shuffle_down(x, -x, ~lane & 1)", |v| {
            v.values[v.position | 1]
        }),
        (
            "intel_sub_group_shuffle_up(-x, x, lane < 2 ? 8 : 2)",
            |v| match v.position {
                0 | 1 => -v.values[v.position],
                _ => v.values[v.position - 2],
            },
        ),
    ];
    check(IVB, 8, 8, false, cases);
}

#[test]
fn non_uniform_functions_see_only_active_work_items() {
    let cases: &[Case] = &[
        ("sub_group_elect()", |v| (v.position == 0).into()),
        ("sub_group_broadcast_first((half)x)", |v| v.values[0]),
        ("sub_group_non_uniform_all_equal(x & 1)", |_| 1),
        ("sub_group_non_uniform_all_equal(x)", |v| {
            v.all().all(|x| x == v.values[0]).into()
        }),
        ("sub_group_ballot(x > 0).x", |v| v.ballot() as i32),
        ("sub_group_ballot_bit_count(sub_group_ballot(x > 0))", |v| {
            v.ballot().count_ones() as i32
        }),
        (
            "sub_group_ballot_exclusive_scan(sub_group_ballot(1))",
            |v| v.position as i32,
        ),
        (
            "popcount(sub_group_ballot(x > 0).x & 0xffff & ~(~0u << get_sub_group_local_id()))",
            |v| (v.ballot() & 0xffff & !(!0 << v.ids[v.position])).count_ones() as i32,
        ),
        ("sub_group_ballot_find_msb(sub_group_ballot(1))", |v| {
            v.ids[v.ids.len() - 1] as i32
        }),
        (
            "sub_group_inverse_ballot(get_sub_group_ge_mask() & get_sub_group_le_mask())",
            |_| 1,
        ),
        ("sub_group_non_uniform_reduce_mul((char)x)", |v| {
            (v.all().fold(1, i32::wrapping_mul) as i8).into()
        }),
        (
            "sub_group_non_uniform_reduce_logical_xor(x > 0 ? x : 0)",
            |v| v.ballot().count_ones() as i32 % 2,
        ),
        ("sub_group_non_uniform_scan_inclusive_xor(x)", |v| {
            v.through().fold(0, |a, b| a ^ b)
        }),
        ("sub_group_non_uniform_scan_exclusive_and(x)", |v| {
            v.before().fold(-1, |a, b| a & b)
        }),
        ("sub_group_non_uniform_scan_exclusive_add((double)x)", |v| {
            v.before().sum()
        }),
        ("sub_group_clustered_reduce_add(x, 8)", |v| {
            let cluster = v
                .all()
                .zip(v.ids)
                .filter(|&(_, id)| id / 8 == v.ids[v.position] / 8);
            cluster.map(|(x, _)| x).sum()
        }),
    ];
    for lanes in [16, 32] {
        check(SKL_NEO, lanes, lanes, true, cases);
    }
}

#[test]
fn work_group_functions() {
    let cases: &[Case] = &[
        ("work_group_all(x > -59)", |v| {
            v.all().all(|x| x > -59).into()
        }),
        ("work_group_any(x > 57)", |v| v.all().any(|x| x > 57).into()),
        ("work_group_broadcast((float)x, 4, 2, 1)", |v| v.values[39]),
        ("work_group_reduce_add((long)x)", |v| v.all().sum()),
        ("work_group_reduce_min((half)x)", |v| v.all().min().unwrap()),
        ("work_group_scan_inclusive_add(x)", |v| v.through().sum()),
        ("work_group_scan_exclusive_max(x)", |v| {
            v.before().max().unwrap_or(i32::MIN)
        }),
        ("work_group_reduce_mul(x | 1)", |v| {
            v.all().fold(1, |a, x| a.wrapping_mul(x | 1))
        }),
        ("work_group_scan_exclusive_mul(x < 0 ? -1.0f : 1.0f)", |v| {
            v.before().map(|x| if x < 0 { -1 } else { 1 }).product()
        }),
        ("work_group_scan_inclusive_xor((ulong)x)", |v| {
            v.through().fold(0, |a, x| a ^ x)
        }),
        ("work_group_scan_exclusive_and(x | 0x7c)", |v| {
            v.before().fold(-1, |a, x| a & (x | 0x7c))
        }),
        ("work_group_reduce_logical_xor(x & 6)", |v| {
            v.all().filter(|x| x & 6 != 0).count() as i32 % 2
        }),
        ("work_group_scan_exclusive_logical_and(x + 55 & ~3)", |v| {
            v.before().all(|x| (x + 55) & !3 != 0).into()
        }),
        (
            "({ all[i % 42] = x;
                intel_work_group_barrier_arrive(CLK_LOCAL_MEM_FENCE);
                intel_work_group_barrier_wait(CLK_LOCAL_MEM_FENCE); all[41 - i % 42]; })",
            |v| v.values[41 - v.position],
        ),
    ];
    check(TGL, 8, 42, false, cases);
}

#[test]
fn blocks_of_buffers_are_strided_by_the_sub_group_size() {
    let gpu = Gpu::new(TGL);
    let source = "__attribute__((intel_reqd_sub_group_size(16)))
    kernel void k(global ushort *in, global ushort4 *items, global uchar *out, global ulong *longs) {
        local uint shared[32];
        ushort4 block = intel_sub_group_block_read_us4(in + 2);
        items[get_global_id(1)] = block;
        intel_sub_group_block_write_ul2(longs, intel_sub_group_block_read_ul2(longs).yx);
        intel_sub_group_block_write2(shared, convert_uint2(block.wx));
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        intel_sub_group_block_write_uc(out, intel_sub_group_block_read(shared + 8));
    }";
    let input = gpu.buffer(&Vec::from_iter(0..66u16));
    let longs = gpu.buffer(&Vec::from_iter((0..32u64).map(|n| n << 40)));
    let items = gpu.zeroed::<[u16; 4]>(16);
    let output = gpu.zeroed::<u8>(16);
    gpu.kernel(source, "")
        .run(&[&input, &items, &output, &longs], &[1, 16], Some(&[1, 16]));
    assert_eq!(
        items.read(),
        Vec::from_iter((2..18).map(|n| [n, n + 16, n + 32, n + 48]))
    );
    assert_eq!(output.read(), Vec::from_iter((58..66).chain(2..10)));
    assert_eq!(
        longs.read(),
        Vec::from_iter((0..32).map(|n| (n ^ 16) << 40))
    );
}

#[test]
fn blocks_of_images_repeat_the_edge_and_drop_what_is_outside() {
    let gpu = Gpu::new(SKL_NEO);
    let source = "__attribute__((intel_reqd_sub_group_size(8)))
    kernel void k(read_only image2d_t in, write_only image2d_t out, global uint2 *rows, global ushort2 *media) {
        size_t i = get_global_id(0);
        rows[i] = intel_sub_group_block_read2(in, (int2)(-6, 2));
        media[i] = intel_sub_group_media_block_read_us2((int2)(12, -1), 4, 4, in);
        intel_sub_group_block_write_us(out, (int2)(8, 0), (ushort)(i + 1));
        intel_sub_group_media_block_write_uc2((int2)(4, 1), 4, 3, (uchar2)(i, i + 8), out);
    }";
    // A row has 16 bytes, and a pixel has 2.
    let image = |bytes: &[u8]| {
        Image::new(
            &gpu,
            CL_MEM_OBJECT_IMAGE2D,
            (CL_R, CL_UNSIGNED_INT16),
            [8, 3, 1],
            bytes,
        )
    };
    let input = image(&Vec::from_iter(0..48));
    let output = image(&[0; 48]);
    let rows = gpu.zeroed::<[[u8; 4]; 2]>(8);
    let media = gpu.zeroed::<[[u8; 2]; 2]>(8);
    gpu.kernel(source, "")
        .run(&[&input.raw, &output.raw, &rows, &media], &[8], Some(&[8]));

    let byte = |x: i32, y: i32| (16 * y.clamp(0, 2) + (x & !1).clamp(0, 14) + (x & 1)) as u8;
    let row = |lane: i32| [2, 3].map(|y| [0, 1, 2, 3].map(|b| byte(4 * lane - 6 + b, y)));
    assert_eq!(rows.read(), Vec::from_iter((0..8).map(row)));
    let item = |n: i32| [0, 1].map(|b| byte(12 + n % 4 * 2 + b, n / 4 - 1));
    assert_eq!(
        media.read(),
        Vec::from_iter((0..8).map(|lane| [item(lane), item(lane + 8)]))
    );

    let mut expected = [0; 48];
    expected[8..16].copy_from_slice(&[1, 0, 2, 0, 3, 0, 4, 0]);
    expected[20..24].copy_from_slice(&[0, 1, 2, 3]);
    expected[36..40].copy_from_slice(&[4, 5, 6, 7]);
    assert_eq!(output.read(), expected);
}
