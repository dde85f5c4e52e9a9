//! Tests the integer functions, and the relational ones that work on bits.

use crate::common::*;
use crate::elementwise::{Exact, INTEGERS, Type, suffix};

/// Returns the upper half of a product. The product of two `ulong`s does not fit in an `i128`.
fn mul_hi(ty: Type, x: i128, y: i128) -> i128 {
    match ty.is_signed() {
        true => (x * y) >> ty.bits,
        false => ((x as u128 * y as u128) >> ty.bits) as i128,
    }
}

type Function = fn(Type, i128, i128, i128) -> i128;

const SAME_TYPE: &[(&str, Function)] = &[
    ("min(x, y)", |_, x, y, _| x.min(y)),
    ("max(x, y)", |_, x, y, _| x.max(y)),
    ("clamp(x, min(y, z), max(y, z))", |_, x, y, z| {
        x.clamp(y.min(z), y.max(z))
    }),
    ("add_sat(x, y)", |ty, x, y, _| ty.saturate(x + y)),
    ("sub_sat(x, y)", |ty, x, y, _| ty.saturate(x - y)),
    ("hadd(x, y)", |_, x, y, _| (x + y) >> 1),
    ("rhadd(x, y)", |_, x, y, _| (x + y + 1) >> 1),
    ("mul_hi(x, y)", |ty, x, y, _| mul_hi(ty, x, y)),
    ("mad_hi(x, y, z)", |ty, x, y, z| mul_hi(ty, x, y) + z),
    ("mad_sat(x, y, z)", |ty, x, y, z| {
        ty.saturate(x.saturating_mul(y).saturating_add(z))
    }),
    ("clz(x)", |ty, x, _, _| {
        (ty.wrap(x).leading_zeros() + ty.bits - 64).into()
    }),
    ("popcount(x)", |ty, x, _, _| ty.wrap(x).count_ones().into()),
    ("bitselect(x, y, z)", |_, x, y, z| x & !z | y & z),
    ("rotate(x, y)", |ty, x, y, _| {
        let shifted = u128::from(ty.wrap(x)) << y.rem_euclid(ty.bits.into());
        (shifted | shifted >> ty.bits) as i128
    }),
];

fn check(gpu: &Gpu, ty: Type, width: usize) {
    let mut exact = Exact::new(ty, width);
    let mut add = |result: Type, text: &str, function: Function| {
        exact.add(result, text, move |operands| {
            let [x, y, z] = operands.map(|bits| ty.to_integer(bits));
            Some(result.wrap(function(ty, x, y, z)))
        });
    };
    for &(text, function) in SAME_TYPE {
        add(ty, text, function);
    }
    let unsigned = Type::integer(ty.bits, false);
    add(unsigned, "abs(x)", |_, x, _, _| x.abs());
    add(unsigned, "abs_diff(x, y)", |_, x, y, _| (x - y).abs());
    add(ty, &format!("max(x, ({})9)", ty.name), |_, x, _, _| {
        x.max(9)
    });
    if width == 1 {
        add(
            ty,
            "select(x, y, z)",
            |_, x, y, z| if z != 0 { y } else { x },
        );
    } else {
        add(ty, "select(x, y, z)", |ty, x, y, z| {
            if z >> (ty.bits - 1) != 0 { y } else { x }
        });
    }
    if ty.bits < 64 {
        let text = format!("upsample(x, as_{}{}(y))", unsigned.name, suffix(width));
        let wide = Type::integer(ty.bits * 2, ty.is_signed());
        add(wide, &text, |ty, x, y, _| {
            x << ty.bits | i128::from(ty.wrap(y))
        });
    }
    if ty.bits == 32 {
        add(ty, "mad24(x >> 8, y >> 8, z)", |_, x, y, z| {
            (x >> 8) * (y >> 8) + z
        });
    }
    exact.check(gpu);
}

#[test]
fn scalars_and_vectors_of_every_type() {
    let gpu = Gpu::new(BDW);
    for (ty, width) in INTEGERS.into_iter().zip([3, 1, 1, 4, 2, 1, 1, 2]) {
        check(&gpu, ty, width);
    }
}

#[test]
fn any_and_all_look_at_the_top_bits() {
    let gpu = Gpu::new(IVB);
    let source = "kernel void k(global short *in, global int4 *out) {
        size_t i = get_global_id(0);
        short3 x = vload3(i, in);
        out[i] = (int4)(any(x), all(x), any(x.x), all((short16)(x.x, (short8)-1, x, (short4)-9)));
    }";
    let input = gpu.buffer(&[[1i16, 2, 3], [-1, 0, 0], [0, 0, -5], [-1, -2, i16::MIN]]);
    let output = gpu.zeroed::<[i32; 4]>(4);
    gpu.kernel(source, "").run(&[&input, &output], &[4], None);
    assert_eq!(output.read(), [[0; 4], [1, 0, 1, 0], [1, 0, 0, 0], [1; 4]]);
}

#[test]
fn bit_fields_of_every_type() {
    let gpu = Gpu::new(DG2);
    for (ty, width) in INTEGERS.into_iter().zip([3, 1, 1, 4, 2, 1, 1, 2]) {
        let mut exact = Exact::new(ty, width);
        let bits = ty.bits;
        let [signed, unsigned] = [true, false].map(|is_signed| Type::integer(bits, is_signed));
        for (offset, count) in [(0, bits), (bits, 0), (0, 0), (3, 4), (bits - 5, 5), (1, 1)] {
            // The sum hides the constants from the compiler.
            let range = format!("{offset} + get_global_offset(0), {count} + get_global_offset(0)");
            let bit = |x: u64, at: u32| x >> at & 1;
            let from_bits =
                move |each: &dyn Fn(u32) -> u64| Some((0..bits).map(|at| each(at) << at).sum());
            exact.add(
                ty,
                format!("bitfield_insert(x, y, {range})"),
                move |[x, y, _]| {
                    from_bits(&|at| {
                        if (offset..offset + count).contains(&at) {
                            bit(y, at - offset)
                        } else {
                            bit(x, at)
                        }
                    })
                },
            );
            exact.add(
                unsigned,
                format!("bitfield_extract_unsigned(x, {range})"),
                move |[x, ..]| from_bits(&|at| if at < count { bit(x, offset + at) } else { 0 }),
            );
            exact.add(
                signed,
                format!("bitfield_extract_signed(x, {range})"),
                move |[x, ..]| {
                    from_bits(&|at| {
                        if count > 0 {
                            bit(x, offset + at.min(count - 1))
                        } else {
                            0
                        }
                    })
                },
            );
        }
        exact.add(ty, "bit_reverse(x)", move |[x, ..]| {
            Some(x.reverse_bits() >> (64 - bits))
        });
        exact.check(&gpu);
    }
}

#[test]
fn dot_products_of_bytes() {
    let mut exact = Exact::new(Type::integer(32, false), 1);
    for (signs, left, right) in [
        ("uu", false, false),
        ("ss", true, true),
        ("us", false, true),
        ("su", true, false),
    ] {
        let [a, b] = [left, right].map(|is_signed| Type::integer(8, is_signed));
        let result = Type::integer(32, left || right);
        let dot = move |x: u64, y: u64| -> i128 {
            let product = |at: u32| a.to_integer(x >> at & 255) * b.to_integer(y >> at & 255);
            [0, 8, 16, 24].map(product).iter().sum()
        };
        let vectors = format!("(as_{}4(x), as_{}4(y)", a.name, b.name);
        for call in [vectors, format!("_4x8packed_{signs}_{}(x, y", result.name)] {
            exact.add(result, format!("dot{call})"), move |[x, y, _]| {
                Some(result.wrap(dot(x, y)))
            });
            exact.add(
                result,
                format!("dot_acc_sat{call}, ({})z)", result.name),
                move |[x, y, z]| {
                    Some(result.wrap(result.saturate(dot(x, y) + result.to_integer(z))))
                },
            );
        }
    }
    exact.check(&Gpu::new(DG2));
}
