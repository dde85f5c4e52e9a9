//! The freedom `accuracy`: fast math is no better than it must be, and no worse.

use crate::common::*;
use crate::{assert_exposed, run_on};
use softgen_abi::settings;

#[test]
fn a_native_function_is_not_exact() {
    assert_exposed("1:accuracy", |mended| {
        let source = "kernel void k(global float *p) { *p = MENDED ? sqrt(*p) : native_sqrt(*p); }";
        (run_on(TGL, source, mended, &[2f32], 1)[0] - 2f32.sqrt()).abs() < 1e-6
    });
}

#[test]
fn a_fast_product_uses_24_bits() {
    assert_exposed("1:accuracy", |mended| {
        let source = "kernel void k(global int4 *p) {
            int4 x = *p;
            uint product = mul24((uint)x.w, 2u);
            *p = (int4)(MENDED ? x.x * 3 : mad24(x.xx, (int2)3, (int2)0).y, mul24(x.yz, x.zy), product);
        }";
        let values = [[1 << 24, -(1 << 23), 2, (1 << 24) - 1]];
        run_on(BDW, source, mended, &values, 1)
            == [[3 << 24, -(1 << 24), -(1 << 24), (1 << 25) - 2]]
    });
}

#[test]
fn mad_is_fused_under_one_seed_and_not_under_another() {
    let x = 1.0 + f32::EPSILON;
    for (seed, error) in [("1:accuracy", 0.0), ("2:accuracy", x.mul_add(x, -x * x))] {
        in_child(&[(settings::VARY.name(), seed)], || {
            let source = "kernel void k(global float4 *p) {
                p->xy = mad(p->xx, p->xx, p->yy);
                p->z = fma(p->z, p->z, p->w);
            }";
            let result = run_on(TGL, source, true, &[[x, -x * x, x, -x * x]], 1)[0];
            assert_eq!(result[..3], [error, error, x.mul_add(x, -x * x)]);
        });
    }
}

/// A function, its exact value, and the error that the specification allows at an argument.
type Bounded = (&'static str, fn(f64) -> f64, fn(f64, f64) -> f64);

fn ulp(exact: f64) -> f64 {
    2f64.powf(exact.abs().log2().floor() - 23.0)
}

const REDUCED: [Bounded; 3] = [
    ("half_sin", f64::sin, |_, y| 8192.0 * ulp(y)),
    ("native_exp2", f64::exp2, |_, y| 8192.0 * ulp(y)),
    ("half_recip", f64::recip, |_, y| 8192.0 * ulp(y)),
];
const RELAXED: [Bounded; 5] = [
    ("atan", f64::atan, |_, y| 4096.0 * ulp(y)),
    ("cbrt", f64::cbrt, |_, y| 8192.0 * ulp(y)),
    ("cos", f64::cos, |_, _| 2f64.powi(-11)),
    ("exp", f64::exp, |x, y| (3.0 + (2.0 * x).floor()) * ulp(y)),
    ("log", f64::ln, |x, y| {
        if (0.5..=2.0).contains(&x) {
            2f64.powi(-21)
        } else {
            3.0 * ulp(y)
        }
    }),
];

/// Returns the largest share of the allowed error that a function uses.
fn worst_share(gpu: &Gpu, (name, exact, allowed): Bounded, options: &str) -> f64 {
    let source =
        format!("kernel void k(global float2 *p) {{ p += get_global_id(0); *p = {name}(*p); }}");
    let end = if name.starts_with("exp") { 40.0 } else { 3.1 };
    let arguments: Vec<f32> = (1..=4000).map(|i| end * i as f32 / 4000.0).collect();
    let buffer = gpu.buffer(&arguments);
    gpu.kernel(source, options).run(&[&buffer], &[2000], None);
    let share = |(&x, found): (&f32, f32)| {
        let y = exact(x.into());
        (f64::from(found) - y).abs() / allowed(x.into(), y)
    };
    arguments
        .iter()
        .zip(buffer.read())
        .map(share)
        .fold(0.0, f64::max)
}

#[test]
fn errors_are_large_but_within_their_bounds() {
    in_child(&[(settings::VARY.name(), "4:accuracy")], || {
        let gpu = Gpu::new(SKL_NEO);
        let reduced = REDUCED.map(|function| (function, ""));
        let relaxed = RELAXED.map(|function| (function, "-cl-fast-relaxed-math"));
        for (function, options) in reduced.into_iter().chain(relaxed) {
            let share = worst_share(&gpu, function, options);
            assert!((0.25..=1.0).contains(&share), "{}: {share}", function.0);
        }
        assert!(worst_share(&gpu, RELAXED[0], "") < 5.0 / 4096.0);
    });
}
