//! Tests the built-ins that a real driver has beyond the specifications, or defines in its own way.

use crate::common::*;
use crate::images::Image;

/// Runs `body` in one work-group, and returns the `int` that each work-item gives to `result`.
/// `id` is the local id.
fn results(gpu: &Gpu, body: &str, items: usize) -> Vec<i32> {
    let source = format!(
        "kernel void k(global int *out) {{
            int id = get_local_id(0), result;
            {body}
            out[id] = result;
        }}"
    );
    let out = gpu.zeroed::<i32>(items);
    let program = gpu.build(source, "-Werror");
    program.kernel("k").run(&[&out], &[items], Some(&[items]));
    out.read()
}

/// Each row has an expression, and its value for a local id in a group of 40.
type Case = (&'static str, fn(i32) -> i32);

const GROUP_FUNCTIONS: [Case; 7] = [
    ("get_global_linear_id() + get_local_linear_id()", |id| {
        2 * id
    }),
    ("get_enqueued_local_size(0)", |_| 40),
    ("(work_group_barrier(CLK_LOCAL_MEM_FENCE), 1)", |_| 1),
    (
        "work_group_all(id < 39) + 2 * work_group_any(id == 39)",
        |_| 2,
    ),
    ("work_group_broadcast(id * 0.5f, 34)", |_| 17),
    ("work_group_reduce_max((long)id)", |_| 39),
    ("work_group_scan_exclusive_add(id)", |id| id * (id - 1) / 2),
];

#[test]
fn beignet_has_the_group_functions_of_opencl_2_in_1_2() {
    let (beignet, neo) = (Gpu::new(IVB), Gpu::new(SKL_NEO));
    for (text, reference) in GROUP_FUNCTIONS {
        let expected: Vec<_> = (0..40).map(reference).collect();
        let got = results(&beignet, &format!("result = {text};"), 40);
        assert_eq!(got, expected, "{text}");
        let program = neo.program(format!("int f(int id) {{ return {text}; }}"));
        assert_eq!(program.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
    }
}

#[test]
fn both_drivers_have_ctz_in_1_2() {
    for spec in [HSW, TGL] {
        let body = "result = ctz(id) + 100 * ctz((uchar2)id).y;";
        assert_eq!(results(&Gpu::new(spec), body, 5), [832, 0, 101, 0, 202]);
    }
}

#[test]
fn beignet_scans_shorts_as_shorts() {
    let gpu = Gpu::new(SKL);
    for (text, expected) in [
        ("sub_group_scan_exclusive_max((short)id)", [-32768, 0, 1]),
        ("sub_group_scan_exclusive_min((short)id)", [32767, 0, 0]),
        ("sub_group_scan_exclusive_min((ushort)id)", [65535, 0, 0]),
        ("sub_group_reduce_add((ushort)30000)", [24464; 3]),
        ("sizeof(sub_group_broadcast((short)id, 0))", [2; 3]),
        // The other types keep their overloads.
        ("sub_group_scan_exclusive_max(id)", [i32::MIN, 0, 1]),
        ("sub_group_reduce_add((uchar)200)", [600; 3]),
        ("sub_group_reduce_add(0.5f) * 2", [3; 3]),
    ] {
        let got = results(&gpu, &format!("result = {text};"), 3);
        assert_eq!(got, expected, "{text}");
    }
}

#[test]
fn beignet_exchanges_floats_with_atom_xchg() {
    let body = "local float f; local int i; f = 1.5f; i = 4;
        result = 2 * atom_xchg(&f, 8.0f) + atom_xchg(&i, 0);
        result += f;";
    assert_eq!(results(&Gpu::new(HSW), body, 1), [15]);
}

#[test]
fn beignet_caps_the_largest_sub_group_at_the_work_group() {
    let (beignet, neo) = (Gpu::new(SKL), Gpu::new(SKL_NEO));
    let size = "result = get_max_sub_group_size();";
    for (items, capped) in [(1, 1), (12, 12), (16, 16), (20, 16)] {
        assert_eq!(results(&beignet, size, items), vec![capped; items]);
    }
    assert_eq!(results(&neo, size, 12), [32; 12]);

    let down = "result = intel_sub_group_shuffle_down(id, 10 + id, 2);";
    assert_eq!(results(&beignet, down, 5), [2, 3, 4, 10, 11]);
    let up = "result = intel_sub_group_shuffle_up(10 + id, id, 2);";
    assert_eq!(results(&beignet, up, 5), [13, 14, 0, 1, 2]);
}

/// The real drivers refuse this, but release 0.1 built it.
#[test]
fn a_program_may_have_its_own_function_in_place_of_an_extra_one() {
    let gpu = Gpu::new(HSW);
    let source = "uint ctz(uint x) { return 7; } kernel void k(global int *p) { *p = ctz(1); }";
    let (program, out) = (gpu.build(source, ""), gpu.zeroed::<i32>(1));
    program.kernel("k").run(&[&out], &[1], None);
    assert_eq!(out.read(), [7]);
    assert!(program.log().starts_with("warning: "), "{}", program.log());
}

/// Returns an image of one row, with 16 pixels of four bytes.
fn row_image(gpu: &Gpu, access: cl_mem_flags) -> Image<'_> {
    let format = (CL_R, CL_UNSIGNED_INT32);
    Image::with_access(
        gpu,
        access,
        CL_MEM_OBJECT_IMAGE2D,
        format,
        [16, 1, 1],
        &[0_u32; 16],
    )
    .unwrap()
}

fn counting_pixels() -> Vec<u8> {
    (1..=16_u32).flat_map(u32::to_le_bytes).collect()
}

#[test]
fn beignet_writes_blocks_to_an_image_with_no_qualifier() {
    let source = "kernel void k(image2d_t image) {
        int2 corner = (int2)(4 * get_sub_group_id() * get_max_sub_group_size(), 0);
        intel_sub_group_block_write(image, corner, get_local_id(0) + 1);
    }";
    for spec in [SKL, SKL_1_4] {
        let gpu = Gpu::new(spec);
        let image = row_image(&gpu, CL_MEM_READ_WRITE);
        gpu.kernel(source, "")
            .run(&[&image.raw], &[16], Some(&[16]));
        assert_eq!(image.read(), counting_pixels());
    }
    let on_neo = Gpu::new(SKL_NEO).program(source).try_build("");
    assert_eq!(on_neo, Err(CL_BUILD_PROGRAM_FAILURE));
}

#[test]
fn only_beignet_writes_to_a_read_only_image() {
    let source = "kernel void k(write_only image2d_t image) {
        write_imageui(image, (int2)(get_global_id(0), 0), get_global_id(0) + 1);
    }";
    let beignet = Gpu::new(HSW);
    let image = row_image(&beignet, CL_MEM_READ_ONLY);
    beignet.kernel(source, "").run(&[&image.raw], &[16], None);
    assert_eq!(image.read(), counting_pixels());

    let neo = Gpu::new(SKL_NEO);
    let image = row_image(&neo, CL_MEM_READ_ONLY);
    assert_eq!(
        neo.kernel(source, "").try_set(0, &image.raw),
        Err(CL_INVALID_ARG_VALUE)
    );
}
