//! Invalid kernels. Their results mean nothing, but a value must stay within its type and an access
//! within its surface. A stray access here is far enough out to kill the test, or else it fails the
//! run in which proofs are checked.

use crate::WIDTHS;
use crate::common::*;

#[test]
fn an_unset_index_stays_inside() {
    let index = "(out[0] & 1) + (16 - l) * 1000";
    let ways_to_skip_it = [
        format!("if (flag[0]) {{ i = {index}; out[100 + l] = 1; }}"),
        format!("if (flag[l]) {{ i = {index}; out[100 + l] = 1; }}"),
        format!("for (int k = 0; k < flag[0]; k++) {{ out[100 + l] = i; i = {index}; }}"),
    ];
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        for (space, way) in ["local", "private"].iter().flat_map(|space| {
            let ways = ways_to_skip_it.iter();
            ways.map(move |way| (space, way))
        }) {
            let source = format!(
                "kernel void k(global int *out, global const int *flag) {{
                    {space} int tile[16 * 1000 + 2];
                    int l = get_local_id(0), i;
                    {way}
                    tile[i] = 1;
                    barrier(CLK_LOCAL_MEM_FENCE);
                    out[16 + l] = tile[l];
                    out[32 + l] = l;
                }}"
            );
            let out = gpu.zeroed::<i32>(200);
            gpu.kernel(&source, "-w")
                .run(&[&out, &gpu.zeroed::<i32>(16)], &[16], Some(&[16]));
            assert!(out.read()[32..48].iter().copied().eq(0..16), "{source}");
        }
    }
}

#[test]
fn an_index_that_overflows_stays_inside() {
    let source = "__attribute__((intel_reqd_sub_group_size(16)))
    kernel void k(global int *out, int base, long period) {
        local int table[16 * 1000];
        long wide = base + (int)get_sub_group_local_id();
        table[(wide + 0x80000000L) / 0x10000001L * 1000 + 999] = 1;
        table[(ulong)(wide + 0x80000000L) / 0x4000000UL * 250 + 249] = 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0)] = table[wide % period & 1] * 0 + get_local_id(0);
        out[16] = table[out[16]];
    }";
    let gpu = Gpu::new(SKL_NEO);
    let out = gpu.zeroed::<i32>(17);
    gpu.kernel(source, "")
        .run(&[&out, &(i32::MAX - 3), &5_i64], &[16], Some(&[16]));
    assert!(out.read()[..16].iter().copied().eq(0..16));
}

/// An index of a narrow type is proved to be small, so it must be small whatever it was made from.
#[test]
fn a_result_that_is_undefined_still_fits_its_type() {
    let source =
        "kernel void k(global const float *f, global const uchar *b, global const ushort *s,
                                global int *out) {
        int i = get_global_id(0);
        out += 8 * (i + get_local_id(1));
        out[0] = convert_uchar(f[i]);
        out[1] = convert_char(f[i]) + 128;
        out[2] = (uchar)(b[i + 1] / b[0]);
        out[3] = (uchar)(b[i + 1] / b[i]);
        out[4] = convert_ushort(f[i]);
        out[5] = convert_short(f[i]) + 32768;
        out[6] = (ushort)(s[i + 1] / s[0]);
        out[7] = (ushort)(s[i + 1] / s[i]);
    }";
    let wild = [1e9, -1e9, 3e38, f32::NAN, f32::INFINITY, -300.0, 7e4, 256.0].repeat(8);
    let run = || {
        let gpu = Gpu::new(BDW);
        let kernel = gpu.kernel(source, "");
        let floats = gpu.buffer(&wild);
        let bytes = gpu.buffer(&[0, 200_u8].repeat(33));
        let shorts = gpu.buffer(&[0, 50_000_u16].repeat(33));
        // A work-group of one work-item gets scalar code.
        for size in [1, 4, 64] {
            let out = gpu.zeroed::<i32>(8 * 64);
            kernel.run(&[&floats, &bytes, &shorts, &out], &[64], Some(&[size]));
            for (at, value) in out.read().into_iter().enumerate() {
                let end = if at % 8 < 4 { 1 << 8 } else { 1 << 16 };
                assert!((0..end).contains(&value), "{size}: {value} at {at}");
            }
        }
    };
    in_child(&[], run);
    if cfg!(target_arch = "x86_64") {
        for level in ["sse4.2", "avx2"] {
            in_child(&[("SOFTGEN_HOST_CPU", level)], run);
        }
    }
}

/// The broadcast hides the constant until emission. If its conversion were then folded to poison, a
/// bounds test and its access could each see another number.
#[test]
fn a_result_that_is_undefined_is_the_same_at_each_use() {
    let source = r#"kernel void k(global int *out, int quiet) {
        int wild[] = {
            convert_int(sub_group_broadcast(1e30f, 0)),
            get_sub_group_local_id() / sub_group_broadcast(0, 0),
            convert_int(fmin(sub_group_broadcast(NAN, 0), as_float(quiet))),
        };
        out += 6 * get_global_id(0);
        for (int n = 0; n < 3; n++) out[n] = wild[n];
        if (quiet) printf("%s", "");
        for (int n = 0; n < 3; n++) out[3 + n] = wild[n];
    }"#;
    let gpu = Gpu::new(SKL_NEO);
    for options in ["-cl-std=CL3.0", "-cl-std=CL3.0 -cl-fast-relaxed-math -w"] {
        let out = gpu.zeroed::<i32>(6 * 16);
        gpu.kernel(source, options)
            .run(&[&out, &1], &[16], Some(&[16]));
        for own in out.read().chunks(6) {
            assert_eq!(own[..3], own[3..], "{options}");
        }
    }
}
