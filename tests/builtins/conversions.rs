//! Tests the conversions between all types, in every rounding mode, against integer arithmetic.

use crate::common::*;
use crate::elementwise::{Exact, FLOATS, INTEGERS, Type, suffix};

/// A finite number, whose absolute value is `magnitude * 2^exponent`.
#[derive(Clone, Copy)]
struct Finite {
    negative: bool,
    magnitude: u128,
    exponent: i32,
}

impl Finite {
    fn of(ty: Type, bits: u64) -> Option<Self> {
        if !ty.is_float() {
            let value = ty.to_integer(bits);
            return Some(Self {
                negative: value < 0,
                magnitude: value.unsigned_abs(),
                exponent: 0,
            });
        }
        let real = ty.to_real(bits);
        let biased = real.abs().to_bits() >> 52;
        let fraction = real.to_bits() & ((1 << 52) - 1);
        real.is_finite().then_some(Self {
            negative: real.is_sign_negative(),
            magnitude: (fraction | biased.min(1) << 52).into(),
            exponent: biased.max(1) as i32 - 1075,
        })
    }

    fn rounds_away(self, mode: &str) -> bool {
        mode == if self.negative { "_rtn" } else { "_rtp" }
    }

    /// Returns the magnitude, rounded to a number of units of `2^unit`. The result saturates far
    /// above the range of any integer type.
    fn units(self, unit: i32, mode: &str) -> u128 {
        let dropped = (unit - self.exponent).clamp(-60, 100);
        if dropped <= 0 {
            return self.magnitude << -dropped;
        }
        let whole = self.magnitude >> dropped;
        let rest = self.magnitude % (1 << dropped);
        let tie = 1 << (dropped - 1);
        let up = match mode {
            "_rte" => rest + whole % 2 > tie,
            _ => rest != 0 && self.rounds_away(mode),
        };
        whole + u128::from(up)
    }

    fn to_integer(self, mode: &str) -> i128 {
        self.units(0, mode) as i128 * if self.negative { -1 } else { 1 }
    }

    fn to_float(self, to: Type, mode: &str) -> u64 {
        let (precision, least_unit) = match to.bits {
            16 => (11, -24),
            32 => (24, -149),
            _ => (53, -1074),
        };
        let sign = u64::from(self.negative) << (to.bits - 1);
        let Some(top) = self.magnitude.checked_ilog2() else {
            return sign;
        };
        let unit = (self.exponent + top as i32 + 1 - precision).max(least_unit);
        // The leading bit, and any carry, add to the exponent field.
        let bits = (((unit - least_unit) as u128) << (precision - 1)) + self.units(unit, mode);
        let overflows_to_infinity = mode == "_rte" || self.rounds_away(mode);
        let largest = to.nearest(f64::INFINITY) - u64::from(!overflows_to_infinity);
        sign | bits.min(largest.into()) as u64
    }
}

fn convert(from: Type, bits: u64, to: Type, saturate: bool, mode: &str) -> Option<u64> {
    let value = Finite::of(from, bits);
    if to.is_float() {
        let mode = if mode.is_empty() { "_rte" } else { mode };
        return Some(value.map_or_else(
            || to.nearest(from.to_real(bits)),
            |value| value.to_float(to, mode),
        ));
    }
    // Rust's cast gives 0 for a NaN and the limit for an infinity, as saturation does.
    let integer = value.map_or_else(
        || from.to_real(bits) as i128,
        |value| value.to_integer(mode),
    );
    if !saturate && !from.is_float() {
        return Some(to.wrap(integer));
    }
    // Conversions from floating point saturate even if they are not asked to, except those to `int`.
    let in_range = value.is_some() && to.saturate(integer) == integer;
    (saturate || in_range || to.name != "int").then(|| to.wrap(to.saturate(integer)))
}

const MODES: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

fn add(exact: &mut Exact, from: Type, to: Type, width: usize, saturate: bool, mode: &'static str) {
    let sat = if saturate { "_sat" } else { "" };
    let text = format!("convert_{}{}{sat}{mode}(x)", to.name, suffix(width));
    exact.add(to, text, move |[x, ..]| {
        convert(from, x, to, saturate, mode)
    });
}

#[test]
fn between_all_scalar_types() {
    let gpu = Gpu::new(SKL_NEO);
    let types = || INTEGERS.into_iter().chain(FLOATS);
    for from in types() {
        let mut exact = Exact::new(from, 1);
        for to in types() {
            // Among integers there is nothing to round.
            let modes = if from.is_float() || to.is_float() {
                &MODES[..]
            } else {
                &MODES[3..4]
            };
            for mode in modes {
                add(&mut exact, from, to, 1, false, mode);
                if !to.is_float() {
                    add(&mut exact, from, to, 1, true, mode);
                }
            }
        }
        exact.check(&gpu);
    }
}

#[test]
fn casts_from_floating_point_saturate() {
    let gpu = Gpu::new(SKL_NEO);
    for from in FLOATS {
        let mut exact = Exact::new(from, 1);
        for to in INTEGERS {
            let expected = move |[x, ..]: [u64; 3]| convert(from, x, to, false, "");
            exact.add(to, format!("({})x", to.name), expected);
        }
        exact.check(&gpu);
    }
    let ([_, float, _], [_, uchar, ..]) = (FLOATS, INTEGERS);
    let mut exact = Exact::new(float, 4);
    exact.add(
        uchar,
        "__builtin_convertvector(x, uchar4)",
        move |[x, ..]| convert(float, x, uchar, true, ""),
    );
    exact.check(&gpu);
}

/// Flushing applies to `float` alone, so the denormals of `half` must survive it.
#[test]
fn vectors_on_a_device_that_flushes_denormals() {
    let ([half, float, _], [_, uchar, _, _, int, ..]) = (FLOATS, INTEGERS);
    let mut exact = Exact::new(float, 3);
    for mode in MODES {
        exact.add(half, format!("convert_half3{mode}(x)"), move |[x, ..]| {
            convert(float, x, half, false, mode)
                .filter(|_| !f32::from_bits(x as u32).is_subnormal())
        });
    }
    add(&mut exact, float, uchar, 3, true, "_rte");
    add(&mut exact, float, int, 3, true, "");
    exact.check(&Gpu::new(BDW));
}

#[test]
fn bfloat16_agrees_with_the_half_crate() {
    let mut random = fastrand::Rng::with_seed(16);
    let lower_halves = [0, 1, 0x7fff, 0x8000, 0x8001, 0xffff];
    let upper_halves = [0, 0x7f7f, 0x7f80, 0xff80, 0x7fff, 0xffff].into_iter();
    let upper_halves = upper_halves.chain((0..250).map(|_| random.u32(..1 << 16)));
    let input = upper_halves.flat_map(|upper| lower_halves.map(|lower| upper << 16 | lower));
    let input: Vec<u32> = input.collect();
    let source = "kernel void k(global float *p) {
        size_t i = get_global_id(0);
        float4 x = vload4(i, p);
        x.x = intel_convert_as_bfloat16_float(intel_convert_bfloat16_as_ushort(x.x));
        x.yzw = intel_convert_as_bfloat163_float3(intel_convert_bfloat163_as_ushort3(x.yzw));
        vstore4(x, i, p);
    }";
    let gpu = Gpu::new(DG2);
    let data = gpu.buffer(&input);
    gpu.kernel(source, "")
        .run(&[&data], &[input.len() / 4], None);
    let round = |&bits| u32::from(half::bf16::from_f32(f32::from_bits(bits)).to_bits()) << 16;
    assert_eq!(data.read(), Vec::from_iter(input.iter().map(round)));
}
