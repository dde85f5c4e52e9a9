//! The floating-point types, and the arguments at which functions are tried.

use crate::common::Plain;
use fastrand::Rng;
use half::f16;
use std::f64::consts::{FRAC_PI_2, LN_2};

/// A floating-point type, in the terms of `float.h`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Format {
    pub digits: i32,
    pub max_exponent: i32,
}

impl Format {
    pub fn smallest_normal(self) -> f64 {
        2f64.powi(2 - self.max_exponent)
    }
}

pub trait Real: Plain + Into<f64> {
    const NAME: &str;
    /// The unsigned integer of the same size.
    const WORD: &str;
    const FORMAT: Format;
    fn nearest(value: f64) -> Self;
    fn from_low_bits(bits: u64) -> Self;
}

macro_rules! real {
    ($type:ty, $name:literal, $word:literal, $nearest:expr) => {
        impl Real for $type {
            const NAME: &str = $name;
            const WORD: &str = $word;
            const FORMAT: Format = Format {
                digits: <$type>::MANTISSA_DIGITS as i32,
                max_exponent: <$type>::MAX_EXP,
            };
            fn nearest(value: f64) -> Self {
                $nearest(value)
            }
            fn from_low_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }
        }
    };
}

real!(f16, "half", "ushort", f16::from_f64);
real!(f32, "float", "uint", |value| value as f32);
real!(f64, "double", "ulong", |value| value);

/// The arguments of any function. Each is a value of the type under test.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub n: i32,
}

/// Returns the arguments at which functions have special values, change their method, or lose most
/// to cancellation.
fn landmarks(format: Format) -> Vec<f64> {
    let epsilon = 2f64.powi(1 - format.digits);
    let tiny = format.smallest_normal();
    let top = f64::from(format.max_exponent);
    #[rustfmt::skip]
    let sizes = [
        0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 35.001, 171.5, 183.5, f64::INFINITY, f64::NAN,
        tiny * epsilon, tiny * (1.0 - epsilon), tiny, (2.0 - epsilon) * 2f64.powf(top - 1.0),
        0.5 - epsilon / 4.0, 1.0 - epsilon / 2.0, 1.0 + epsilon, 1.0 / epsilon + 1.0,
        top * LN_2, (top + 0.9) * LN_2,
        // These are the float and the double that are nearest to a multiple of pi / 2.
        16_367_173.0 * 2f64.powi(72), 6_381_956_970_095_103.0 * 2f64.powi(797),
    ];
    sizes.iter().flat_map(|&size| [size, -size]).collect()
}

fn random_value<T: Real>(rng: &mut Rng) -> f64 {
    let size = match rng.u8(..7) {
        0 | 1 => T::from_low_bits(rng.u64(..)).into(),
        2 => 2.0 * rng.f64(),
        3 => (14.0 * rng.f64() - 3.0).exp2(),
        4 => (80.0 * rng.f64() - 40.0).exp2(),
        5 => 1.0 + (rng.f64() - 0.5) * 0.5f64.powi(rng.i32(0..T::FORMAT.digits)),
        _ => (44.0 * rng.f64()).exp2().floor() * FRAC_PI_2,
    };
    if rng.bool() { size } else { -size }
}

/// Returns every pair of landmarks, and then `random` seeded points.
pub fn points<T: Real>(random: usize) -> Vec<Point> {
    const INTEGERS: [i32; 11] = [0, 1, -1, 2, -2, 3, -3, 150, -1075, i32::MAX, i32::MIN];
    let point = |[x, y, z]: [f64; 3], n| {
        // A signalling NaN is left out: fmin and fmax may treat it either way.
        let round = |v: f64| T::nearest(if v.is_nan() { f64::NAN } else { v }).into();
        let [x, y, z] = [x, y, z].map(round);
        Point { x, y, z, n }
    };
    let mut rng = Rng::with_seed(0x5eed);
    let marks = landmarks(T::FORMAT);
    let mut points = Vec::new();
    for &x in &marks {
        for (&y, &n) in marks.iter().zip(INTEGERS.iter().cycle()) {
            points.push(point([x, y, marks[rng.usize(..marks.len())]], n));
        }
    }
    for _ in 0..random {
        let [x, y, z] = [(); 3].map(|()| random_value::<T>(&mut rng));
        // This exponent takes x anywhere in the type's range, where pow is hardest.
        let power = (2.2 * rng.f64() - 1.1) * f64::from(T::FORMAT.max_exponent) / x.abs().log2();
        points.push(match rng.u8(..4) {
            0 => point([x, power, z], power as i32),
            1 => point([x, y, -x * y], rng.i32(-9..10)),
            _ => point([x, y, z], rng.i32(..) >> rng.u8(..32)),
        });
    }
    points
}
