//! Tests the relational, common and geometric functions, and the vector forms of math functions.

use crate::common::*;
use crate::elementwise::{Exact, FLOATS, SAMPLES, Type, evaluate, suffix};

type Test = fn(f64, f64) -> bool;

const TESTS: &[(&str, Test)] = &[
    ("isequal(x, y)", |x, y| x == y),
    ("isnotequal(x, y)", |x, y| x != y),
    ("isgreater(x, y)", |x, y| x > y),
    ("isgreaterequal(x, y)", |x, y| x >= y),
    ("isless(x, y)", |x, y| x < y),
    ("islessequal(x, y)", |x, y| x <= y),
    ("islessgreater(x, y)", |x, y| {
        x != y && !x.is_nan() && !y.is_nan()
    }),
    ("isordered(x, y)", |x, y| x.partial_cmp(&y).is_some()),
    ("isunordered(x, y)", |x, y| x.partial_cmp(&y).is_none()),
    ("isfinite(x)", |x, _| x.is_finite()),
    ("isinf(x)", |x, _| x.is_infinite()),
    ("isnan(x)", |x, _| x.is_nan()),
    ("signbit(x)", |x, _| x.is_sign_negative()),
];

fn least_normal(ty: Type) -> f64 {
    ty.to_real(match ty.bits {
        16 => 1 << 10,
        32 => 1 << 23,
        _ => 1 << 52,
    })
}

#[test]
fn exact_functions_with_special_values() {
    let gpu = Gpu::new(SKL_NEO);
    for (ty, width) in FLOATS.into_iter().flat_map(|ty| [(ty, 1), (ty, 2)]) {
        let mut exact = Exact::new(ty, width);
        let reals = move |operands: [u64; 3]| operands.map(|bits| ty.to_real(bits));
        let (result, truth) = if width == 1 { (32, 1) } else { (ty.bits, -1) };
        let result = Type::integer(result, true);
        let answer = move |holds: bool| Some(result.wrap(truth * i128::from(holds)));
        for &(text, test) in TESTS {
            exact.add(result, text, move |operands| {
                let [x, y, _] = reals(operands);
                answer(test(x, y))
            });
        }
        exact.add(result, "isnormal(x)", move |operands| {
            answer((least_normal(ty)..f64::INFINITY).contains(&reals(operands)[0].abs()))
        });

        let mut add = |text: &str, function: fn(f64, f64) -> f64| {
            exact.add(ty, text.replace('T', ty.name), move |operands| {
                let [x, y, _] = reals(operands);
                Some(ty.nearest(function(x, y)))
            });
        };
        add("step(x, y)", |edge, x| if x < edge { 0.0 } else { 1.0 });
        add("sign(x)", |x, _| {
            if x.is_nan() {
                0.0
            } else if x == 0.0 {
                x
            } else {
                x.signum()
            }
        });
        add("clamp(x * 2, (T)-3, (T)7)", |x, _| {
            if x.is_nan() {
                -3.0
            } else {
                (x * 2.0).clamp(-3.0, 7.0)
            }
        });
        exact.add(ty, "bitselect(x, y, z)", |[x, y, z]| Some(x & !z | y & z));
        exact.check(&gpu);
    }
}

fn epsilon(ty: Type) -> f64 {
    ty.to_real(ty.nearest(1.0) + 1) - 1.0
}

type Formula = fn(&[f64], &[f64], usize) -> f64;

fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// A formula takes two vectors and an index, and returns that element of the result.
const FORMULAS: &[(&str, Formula)] = &[
    ("(V)dot(x, y)", |x, y, _| dot(x, y)),
    ("(V)length(x)", |x, _, _| dot(x, x).sqrt()),
    ("(V)distance(x, y)", |x, y, _| {
        (dot(x, x) - 2.0 * dot(x, y) + dot(y, y)).sqrt()
    }),
    ("normalize(x)", |x, _, k| x[k] / dot(x, x).sqrt()),
    ("cross(x, y)", |x, y, k| {
        x[(k + 1) % 3] * y[(k + 2) % 3] - x[(k + 2) % 3] * y[(k + 1) % 3]
    }),
    ("mix(x, y, (T)0.25)", |x, y, k| 0.75 * x[k] + 0.25 * y[k]),
    ("degrees(x) / 64", |x, _, k| x[k].to_degrees() / 64.0),
    ("radians(x) * 64", |x, _, k| x[k].to_radians() * 64.0),
    ("smoothstep((T)0.25, (T)0.75, x)", |x, _, k| {
        let t = (2.0 * x[k] - 0.5).clamp(0.0, 1.0);
        3.0 * t * t - 2.0 * t * t * t
    }),
];

#[test]
fn geometric_and_common_functions_follow_their_formulas() {
    let gpu = Gpu::new(SKL_NEO);
    let mut random = fastrand::Rng::with_seed(4);
    for ty in FLOATS {
        // The operands have opposite signs, so that the reference for `distance` does not cancel.
        let mut column = |sign: f64| {
            (0..SAMPLES)
                .map(|_| ty.nearest(sign * random.f64()))
                .collect::<Vec<_>>()
        };
        let operands = [column(1.0), column(-1.0)];
        let spell = |text: &str| text.replace('V', "T3").replace('T', ty.name);
        let expressions: Vec<_> = FORMULAS.iter().map(|(text, _)| (ty, spell(text))).collect();
        let results = evaluate(&gpu, (ty, 3), &operands, &expressions);

        let [xs, ys] = operands.map(|column| {
            column
                .iter()
                .map(|&bits| ty.to_real(bits))
                .collect::<Vec<_>>()
        });
        for ((text, formula), got) in FORMULAS.iter().zip(results) {
            for (index, &bits) in got.iter().enumerate() {
                let vector = index - index % 3..index - index % 3 + 3;
                let expected = formula(&xs[vector.clone()], &ys[vector], index % 3);
                let got = ty.to_real(bits);
                assert!(
                    (got - expected).abs() <= 4.0 * epsilon(ty),
                    "{} {text}: {got} for {expected}",
                    ty.name
                );
            }
        }
    }
}

#[test]
fn lengths_neither_overflow_nor_underflow() {
    let [_, float, double] = FLOATS;
    for (device, ty, exponent) in [(IVB, float, 120), (SKL_NEO, double, 1020)] {
        let large = 2f64.powi(exponent);
        let infinity = f64::INFINITY;
        // Each case has a vector, its length and its direction.
        let cases = [
            ([3.0 * large, -4.0 * large], 5.0 * large, [0.6, -0.8]),
            ([3.0 / large, -4.0 / large], 5.0 / large, [0.6, -0.8]),
            ([0.0, 0.0], 0.0, [0.0, 0.0]),
            ([-infinity, large], infinity, [-1.0, 0.0]),
        ];
        let operands = [cases
            .iter()
            .flat_map(|case| case.0.map(|x| ty.nearest(x)))
            .collect()];
        let expressions =
            [format!("({}2)length(x)", ty.name), "normalize(x)".into()].map(|text| (ty, text));
        let results = evaluate(&Gpu::new(device), (ty, 2), &operands, &expressions);
        for (index, (vector, length, direction)) in cases.into_iter().enumerate() {
            assert_eq!(ty.to_real(results[0][2 * index]), length, "{vector:?}");
            for (&got, expected) in results[1][2 * index..].iter().zip(direction) {
                assert!(
                    (ty.to_real(got) - expected).abs() <= epsilon(ty),
                    "{vector:?}"
                );
            }
        }
    }
}

#[test]
fn normalizing_a_huge_vector_keeps_its_tiny_elements() {
    let float = FLOATS[1];
    let operands = [[2f64.powi(64), 1023.0 * 2f64.powi(-84)]
        .map(|x| float.nearest(x))
        .into()];
    let results = evaluate(
        &Gpu::new(SKL_NEO),
        (float, 2),
        &operands,
        &[(float, "normalize(x)".into())],
    );
    assert_eq!(
        results,
        [[1.0, 1023.0 * 2f64.powi(-148)].map(|x| float.nearest(x))]
    );
}

/// Long vectors of large functions go through a loop, and the others do not.
#[test]
fn vector_forms_agree_with_scalars() {
    let gpu = Gpu::new(SKL_NEO);
    let float = FLOATS[1];
    let operands = [5, 6].map(|seed| float.samples(seed));
    let results = |width| {
        let texts = [
            "fmax(x, 2.0f)",
            "atan2(x, y)",
            "ldexp(x, 3)",
            "({ floatN c; sincos(x, &c); c; })",
            "({ intN q; remquo(x, y, &q); convert_floatN(q); })",
            "({ floatN whole; modf(x, &whole) - whole; })",
        ];
        let expressions = texts.map(|text| (float, text.replace('N', &suffix(width))));
        let results = evaluate(&gpu, (float, width), &operands, &expressions).concat();
        let canonical = |bits| {
            if float.to_real(bits).is_nan() {
                u64::MAX
            } else {
                bits
            }
        };
        results.into_iter().map(canonical).collect::<Vec<_>>()
    };
    let scalars = results(1);
    assert!(results(3) == scalars);
    assert!(results(8) == scalars);
}
