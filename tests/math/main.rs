//! Tests that the math functions meet the specification's ulp limits and special values.
//!
//! With `--nocapture` each test prints its worst errors. `MATH_POINTS` sets the number of random
//! arguments.

#[path = "../common/mod.rs"]
mod common;
mod functions;
mod points;
mod reference;

use common::*;
use functions::{FULL, Function, REDUCED, ROUNDED};
use half::f16;
use points::{Format, Point, Real, points};
use reference::{Exact, Reference, references};

/// Returns the results of each function in turn, at all the points.
fn evaluate<T: Real>(gpu: &Gpu, functions: &[&Function], points: &[Point]) -> Vec<T> {
    let mut source = format!("typedef {} T; typedef {} U;\n", T::NAME, T::WORD);
    if T::NAME == "half" {
        source.insert_str(0, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    }
    source +=
        "kernel void all(global T *xs, global T *ys, global T *zs, global int *ns, global T *out) {
        size_t i = get_global_id(0), count = get_global_size(0);
        T x = xs[i], y = ys[i], z = zs[i], near = fabs((float)x) > 65536 ? (T)1 : x, w;
        int n = ns[i], e;\n";
    for (row, function) in functions.iter().enumerate() {
        source += &format!("out[{row} * count + i] = {};\n", function.call);
    }
    source += "}";

    let column = |field: fn(&Point) -> f64| {
        let values: Vec<T> = points.iter().map(|p| T::nearest(field(p))).collect();
        gpu.buffer(&values)
    };
    let xs = column(|p| p.x);
    let ys = column(|p| p.y);
    let zs = column(|p| p.z);
    let ns = gpu.buffer(&points.iter().map(|p| p.n).collect::<Vec<_>>());
    let out = gpu.zeroed::<T>(functions.len() * points.len());
    let kernel = gpu.kernel(source, "");
    kernel.run(&[&xs, &ys, &zs, &ns, &out], &[points.len()], None);
    out.read()
}

/// Judges the results of one function.
struct Judge<'a> {
    function: &'a Function,
    reference: Reference,
    limit: f64,
    format: Format,
    flushes: bool,
}

impl Judge<'_> {
    /// Returns the error in ulps, or infinity if the specification prescribes another result.
    fn strict_error(&self, point: &Point, exact: Exact, got: f64) -> f64 {
        let error = exact.error(got, self.format);
        let is_special = |value: f64| value == 0.0 || value.is_infinite();
        let special =
            is_special(point.x) || (self.function.call.contains("x, y") && is_special(point.y));
        let wrong = if self.limit == ROUNDED {
            error == ROUNDED && !exact.is_even(got, self.format)
        } else {
            error != 0.0 && special && exact.is_representable(self.format)
        };
        if wrong { f64::INFINITY } else { error }
    }

    /// Returns the error, allowing a device without denormals to flush any argument and the result.
    fn error(&self, point: &Point, got: f64) -> f64 {
        let exact = (self.reference)(point, self.format);
        let error = self.strict_error(point, exact, got);
        if !self.flushes || error <= ROUNDED {
            return error;
        }
        let choices = |value: f64| {
            let denormal = value != 0.0 && value.abs() < self.format.smallest_normal();
            [value, 0.0, -0.0]
                .into_iter()
                .take(if denormal { 3 } else { 1 })
        };
        let mut least = error;
        for (x, y) in choices(point.x).flat_map(|x| choices(point.y).map(move |y| (x, y))) {
            for z in choices(point.z) {
                let flushed = Point { x, y, z, ..*point };
                let exact = (self.reference)(&flushed, self.format);
                if got == 0.0 && exact.is_denormal(self.format) {
                    return 0.0;
                }
                least = least.min(self.strict_error(&flushed, exact, got));
            }
        }
        least
    }
}

fn check<T: Real>(spec: &str, host: &str) {
    let gpu = Gpu::new(spec);
    let (config, reduced) = match T::NAME {
        "half" => (CL_DEVICE_HALF_FP_CONFIG, &[][..]),
        "float" => (CL_DEVICE_SINGLE_FP_CONFIG, REDUCED),
        _ => (CL_DEVICE_DOUBLE_FP_CONFIG, &[][..]),
    };
    let flushes = gpu.info::<cl_device_fp_config>(config) & CL_FP_DENORM == 0;
    let name = format!("{}-{spec}-{host}", T::NAME);
    let functions: Vec<_> = FULL.iter().chain(reduced).collect();
    let random = std::env::var("MATH_POINTS").map_or(5488, |count| count.parse().unwrap());
    let points = points::<T>(random);
    let results = evaluate::<T>(&gpu, &functions, &points);

    let mut failures = Vec::new();
    let rows = results.chunks(points.len());
    for ((function, reference), row) in functions
        .iter()
        .zip(references(&functions, &name))
        .zip(rows)
    {
        let limit = if T::NAME == "half" {
            function.half_limit
        } else {
            function.limit
        };
        let judge = Judge {
            function,
            reference,
            limit,
            format: T::FORMAT,
            flushes,
        };
        let judged = points.iter().zip(row).map(|(point, &got)| {
            let got: f64 = got.into();
            (judge.error(point, got), point, got)
        });
        let (error, point, got) = judged.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let call = function.call;
        println!("{name}\t{call}\t{error:.2}");
        if error > limit {
            let want = reference(point, T::FORMAT).approximately();
            failures.push(format!(
                "{call} at {point:?} is {got:?}, not {want:?}: {error:.2} ulp"
            ));
        }
    }
    assert!(failures.is_empty(), "{name}:\n{}", failures.join("\n"));
}

#[test]
fn float_with_denormals() {
    check::<f32>(SKL_NEO, "host");
}

#[test]
fn float_without_denormals() {
    check::<f32>(BDW, "host");
}

#[test]
fn double() {
    check::<f64>(SKL_NEO, "host");
}

#[test]
fn half() {
    check::<f16>(SKL_NEO, "host");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn float_and_double_on_a_host_without_fma() {
    let printed = in_child(&[("SOFTGEN_HOST_CPU", "sse4.2")], || {
        check::<f32>(SKL_NEO, "sse4.2");
        check::<f64>(SKL_NEO, "sse4.2");
    });
    print!("{}", printed.map(|p| p.stdout).unwrap_or_default());
}

/// The sums lie just off a tie, where rounding first to a wider type would land on it.
#[test]
fn fma_rounds_once() {
    fn sums<T: Real>() {
        let epsilon = 2f64.powi(1 - T::FORMAT.digits);
        let tiny = T::FORMAT.smallest_normal() * epsilon;
        // The product is 96 + 1.5 ulps, and 96 + 4.5 ulps.
        let cases = [(1.0, -tiny, 1.0), (3.0, tiny, 5.0)];
        let points = cases.map(|(k, z, _)| Point {
            x: 1.0 + k * epsilon,
            y: 96.0,
            z,
            n: 0,
        });
        let fma = FULL.iter().find(|f| f.call == "fma(x, y, z)").unwrap();
        let got = evaluate::<T>(&Gpu::new(SKL_NEO), &[fma], &points);
        let want = cases.map(|(.., ulps)| 96.0 + ulps * 64.0 * epsilon);
        assert_eq!([got[0].into(), got[1].into()], want, "{}", T::NAME);
    }
    let all = || {
        sums::<f16>();
        sums::<f32>();
        sums::<f64>();
    };
    if cfg!(target_arch = "x86_64") {
        in_child(&[("SOFTGEN_HOST_CPU", "sse4.2")], all);
    }
    all();
}

#[test]
fn reduced_sines_stay_bounded_beyond_their_domain() {
    let gpu = Gpu::new(BDW);
    let angles: Vec<f32> = (17 * 8..128 * 8).map(|i| (i as f32 / 8.0).exp2()).collect();
    let out = gpu.zeroed::<[f32; 4]>(angles.len());
    let source = "kernel void bounded(global float *angles, global float4 *out) {
        float x = angles[get_global_id(0)];
        out[get_global_id(0)] = (float4)(half_sin(x), half_cos(x), native_sin(-x), native_cos(-x));
    }";
    let kernel = gpu.kernel(source, "");
    kernel.run(&[&gpu.buffer(&angles), &out], &[angles.len()], None);
    for (angle, values) in angles.iter().zip(out.read()) {
        let on_circle = |s: f32, c: f32| (s.hypot(c) - 1.0).abs() < 1e-3;
        let [a, b, c, d] = values;
        assert!(values.iter().all(|v| v.abs() <= 1.0), "{angle}: {values:?}");
        assert!(on_circle(a, b) && on_circle(c, d), "{angle}: {values:?}");
    }
}

#[test]
fn the_other_tests_also_pass_in_the_quick_tier() {
    use softgen_abi::{kernel::Tier, settings};
    run_other_tests_with(settings::TIER.assign(Tier::Quick));
}
