//! Runs each operation for each type and length, and compares the lanes with Rust's own arithmetic.

mod harness;

use crate::assembly::{AtomicOp, BinaryOp, CastOp, Intrinsic, Operand, Predicate, Type, Writer};
use harness::*;

fn integer_types() -> impl Iterator<Item = Type> {
    INTEGERS.into_iter().chain([3, 31, 33, 48]).map(Type::int)
}

#[test]
fn integer_operators_and_comparisons() {
    use {BinaryOp::*, Predicate::*};
    for ty in integer_types() {
        let (bits, s) = (u64::from(ty.element_bits()), |bits| signed(ty, bits));
        for op in [Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr] {
            check(
                [ty; 2],
                |w, [a, b]| w.binary(op, a, b),
                |[a, b]| match op {
                    Add => Some(a.wrapping_add(b)),
                    Sub => Some(a.wrapping_sub(b)),
                    Mul => Some(a.wrapping_mul(b)),
                    And => Some(a & b),
                    Or => Some(a | b),
                    Xor => Some(a ^ b),
                    _ if b >= bits => None,
                    Shl => Some(a << b),
                    LShr => Some(a >> b),
                    _ => Some((s(a) >> b) as u64),
                },
            );
        }
        for op in [UDiv, URem, SDiv, SRem].into_iter().filter(|_| bits > 1) {
            // The divisor becomes neither 0 nor -1.
            let divide = |w: &mut Writer, [a, b]: [Operand; 2]| {
                let even = w.binary_const(And, b, !1);
                let divisor = w.binary_const(Or, even, 2);
                w.binary(op, a, divisor)
            };
            check([ty; 2], divide, |[a, b]| {
                let b = b & !1 | 2;
                Some(match op {
                    UDiv => a / b,
                    URem => a % b,
                    SDiv => (s(a) / s(b)) as u64,
                    _ => (s(a) % s(b)) as u64,
                })
            });
        }
        for (at, test) in [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
            .into_iter()
            .enumerate()
        {
            check(
                [ty; 2],
                |w, [a, b]| w.compare(test, a, b),
                |[a, b]| {
                    let (x, y) = (s(a), s(b));
                    Some(
                        [
                            a == b,
                            a != b,
                            a > b,
                            a >= b,
                            a < b,
                            a <= b,
                            x > y,
                            x >= y,
                            x < y,
                            x <= y,
                        ][at]
                            .into(),
                    )
                },
            );
        }
    }
}

#[test]
fn integer_intrinsics() {
    use Intrinsic::*;
    for ty in integer_types() {
        let (bits, s) = (ty.element_bits(), |bits| signed(ty, bits));
        let clamp = |x: i128| x.clamp(s(ones(ty) / 2 + 1), (ones(ty) / 2).into()) as u64;
        let names = [SMin, SMax, UMin, UMax, SAddSat, SSubSat, UAddSat, USubSat];
        for (at, name) in names.into_iter().enumerate() {
            check(
                [ty; 2],
                |w, args| w.intrinsic(name, &args),
                |[a, b]| {
                    let (x, y, sum) = (s(a), s(b), a.saturating_add(b).min(ones(ty)));
                    let all = [
                        x.min(y) as u64,
                        x.max(y) as u64,
                        a.min(b),
                        a.max(b),
                        clamp(x + y),
                        clamp(x - y),
                        sum,
                        a.saturating_sub(b),
                    ];
                    Some(all[at])
                },
            );
        }
        for name in [Abs, Ctlz, Cttz, Ctpop, Bswap] {
            let flag = Some(Type::BOOL.constant(0)).filter(|_| !matches!(name, Ctpop | Bswap));
            let write = |w: &mut Writer, [a]: [Operand; 1]| {
                w.intrinsic(name, &Vec::from_iter([a].into_iter().chain(flag)))
            };
            check([ty], write, |[a]| match name {
                Abs => Some(s(a).unsigned_abs() as u64),
                Ctlz => Some((a.leading_zeros() - (64 - bits)).into()),
                Cttz => Some(a.trailing_zeros().min(bits).into()),
                Ctpop => Some(a.count_ones().into()),
                _ => (bits % 16 == 0).then(|| a.swap_bytes() >> (64 - bits)),
            });
        }
        check(
            [ty],
            |w, args| w.intrinsic(BitReverse, &args),
            |[a]| Some(a.reverse_bits() >> (64 - bits)),
        );
        for name in [Fshl, Fshr] {
            check(
                [ty; 3],
                |w, args| w.intrinsic(name, &args),
                |[a, b, c]| {
                    let (both, count) =
                        (u128::from(a) << bits | u128::from(b), c % u64::from(bits));
                    Some(
                        (if name == Fshl {
                            both << count >> bits
                        } else {
                            both >> count
                        }) as u64,
                    )
                },
            );
        }
    }
}

#[test]
fn floating_point_operations() {
    use {BinaryOp::*, Intrinsic::*, Predicate::*};
    for ty in FLOATS {
        let f = |bits| number(ty, bits);
        for (at, op) in [FAdd, FSub, FMul, FDiv].into_iter().enumerate() {
            check(
                [ty; 2],
                |w, [a, b]| w.binary(op, a, b),
                |args| {
                    let [a, b] = args.map(f);
                    Some(bits_of(ty, [a + b, a - b, a * b, a / b][at]))
                },
            );
        }
        for (at, name) in [Sqrt, Fabs, Floor, Ceil, Trunc, Rint, Round]
            .into_iter()
            .enumerate()
        {
            check(
                [ty],
                |w, args| w.intrinsic(name, &args),
                |[a]| {
                    let all = [
                        f64::sqrt,
                        f64::abs,
                        f64::floor,
                        f64::ceil,
                        f64::trunc,
                        f64::round_ties_even,
                        f64::round,
                    ];
                    Some(bits_of(ty, all[at](f(a))))
                },
            );
        }
        for (at, name) in [CopySign, MinNum, MaxNum].into_iter().enumerate() {
            check(
                [ty; 2],
                |w, args| w.intrinsic(name, &args),
                |[a, b]| {
                    let result = [f64::copysign, f64::min, f64::max][at](f(a), f(b));
                    (name == CopySign || result != 0.0).then(|| bits_of(ty, result))
                },
            );
        }
        check(
            [ty; 3],
            |w, args| w.intrinsic(Fma, &args),
            |args| {
                let [a, b, c] = args.map(f);
                let narrow = (a as f32).mul_add(b as f32, c as f32).into();
                Some(bits_of(
                    ty,
                    if ty == Type::FLOAT {
                        narrow
                    } else {
                        a.mul_add(b, c)
                    },
                ))
            },
        );
        check(
            [ty],
            |w, [a]| w.negate_float(a),
            |[a]| Some(bits_of(ty, -f(a))),
        );
        // LLVM numbers the predicates by the relations in which they hold: equal, greater, less and unordered.
        let tests = [
            FFalse, FOeq, FOgt, FOge, FOlt, FOle, FOne, FOrd, FUno, FUeq, FUgt, FUge, FUlt, FUle,
            FUne, FTrue,
        ];
        for (relations, test) in (0..).zip(tests) {
            let holds = |a, b| {
                relations
                    >> f(a)
                        .partial_cmp(&f(b))
                        .map_or(3, |it| [2, 0, 1][(it as i8 + 1) as usize])
                    & 1
            };
            check(
                [ty; 2],
                |w, [a, b]| w.compare(test, a, b),
                |[a, b]| Some(holds(a, b)),
            );
            let choose = |w: &mut Writer, [a, b]: [Operand; 2]| {
                let condition = w.compare(test, a, b);
                w.select(condition, a, b)
            };
            check([ty; 2], choose, |[a, b]| {
                Some(if holds(a, b) == 1 { a } else { b })
            });
        }
        for classes in [
            0b11,
            0b10_0000_0100,
            0b01_0001_0000,
            0b00_1010_1000,
            0b00_0100_0000,
        ] {
            let write = |w: &mut Writer, [a]: [Operand; 1]| {
                w.typed_intrinsic(
                    IsFpClass,
                    a.ty.with_element(Type::BOOL),
                    &[a, Type::I32.constant(classes)],
                )
            };
            check([ty], write, |[a]| {
                use std::num::FpCategory::*;
                let category = if ty == Type::FLOAT {
                    (f(a) as f32).classify()
                } else {
                    f(a).classify()
                };
                let rank = [Zero, Subnormal, Normal, Infinite]
                    .iter()
                    .position(|&it| it == category);
                let class = rank.map_or(0, |rank| {
                    if signed(ty, a) < 0 {
                        5 - rank
                    } else {
                        6 + rank
                    }
                });
                Some(classes >> class & 1)
            });
        }
    }
}

#[test]
fn conversions() {
    use CastOp::*;
    for (from, is_signed) in integer_types().flat_map(|ty| [(ty, false), (ty, true)]) {
        let value = |bits| {
            if is_signed {
                signed(from, bits)
            } else {
                bits.into()
            }
        };
        for to in INTEGERS.map(Type::int) {
            check(
                [from],
                |w, [a]| w.resize(a, to, is_signed),
                |[a]| Some(value(a) as u64),
            );
        }
        let op = if is_signed { SiToFp } else { UiToFp };
        check(
            [from],
            |w, [a]| w.cast(op, a, Type::FLOAT),
            |[a]| Some((value(a) as f32).to_bits().into()),
        );
        check(
            [from],
            |w, [a]| w.cast(op, a, Type::DOUBLE),
            |[a]| Some((value(a) as f64).to_bits()),
        );
    }
    for from in FLOATS {
        for to in [Type::I32, Type::I64] {
            // The processor gives the least integer for whatever is out of range.
            let least = ones(to) / 2 + 1;
            check(
                [from],
                |w, [a]| w.cast(FpToSi, a, to),
                |[a]| {
                    let x = number(from, a);
                    Some(if x.trunc().abs() < least as f64 {
                        x as i64 as u64
                    } else {
                        least
                    })
                },
            );
        }
    }
    for (op, [from, to]) in [(FpExt, FLOATS), (FpTrunc, [Type::DOUBLE, Type::FLOAT])] {
        check(
            [from],
            |w, [a]| w.cast(op, a, to),
            |[a]| Some(bits_of(to, number(from, a))),
        );
    }
    for to in FLOATS {
        let value = |bits| half::f16::from_bits(bits as u16).to_f64_const();
        check(
            [Type::HALF],
            |w, [a]| w.cast(FpExt, a, to),
            |[a]| Some(bits_of(to, value(a))),
        );
    }
    check(
        [Type::FLOAT],
        |w, [a]| w.cast(FpTrunc, a, Type::HALF),
        |[a]| {
            let rounded = half::f16::from_f32_const(f32::from_bits(a as u32));
            (!rounded.is_nan()).then(|| rounded.to_bits().into())
        },
    );
}

#[test]
fn rearranged_lanes() {
    let vectors = &LENGTHS[1..];
    for ty in INTEGERS
        .map(Type::int)
        .into_iter()
        .chain(FLOATS)
        .chain([Type::HALF])
    {
        check(
            [Type::BOOL, ty, ty],
            |w, [c, a, b]| w.select(c, a, b),
            |[c, a, b]| Some(if c == 1 { a } else { b }),
        );
        let choose_all = |w: &mut Writer, [c, a, b]: [Operand; 3]| {
            let first = w.extract_at(c, 0);
            w.select(first, a, b)
        };
        check_lanes(vectors, [Type::BOOL, ty, ty], choose_all, |[c, a, b], l| {
            Some(if c[0] == 1 { a[l] } else { b[l] })
        });
        for (lanes, first, step) in [
            (1, 1, 1),
            (4, 3, 1),
            (16, 0, 1),
            (32, 5, 1),
            (5, 0, 2),
            (64, 1, 37),
        ] {
            let pick = |lane: usize, count: usize| (first + lane * step) % (2 * count);
            let shuffle = |w: &mut Writer, [a, b]: [Operand; 2]| {
                w.shuffle(a, b, lanes, |lane| {
                    pick(lane as usize, a.ty.count() as usize) as u32
                })
            };
            check_lanes(vectors, [ty; 2], shuffle, |both, lane| {
                Some(both.concat()[pick(lane, both[0].len())])
            });
        }
        let rebuild = |w: &mut Writer, [a, picks]: [Operand; 2]| {
            let lanes = (0..a.ty.count()).map(|lane| {
                let pick = w.extract_at(picks, lane);
                w.extract(a, pick)
            });
            let lanes: Vec<_> = lanes.collect();
            let vector = w.build_vector(&lanes);
            w.insert(vector, ty.constant(1), 0)
        };
        check_lanes(
            vectors,
            [ty, Type::I32],
            rebuild,
            |[a, picks], lane| match lane {
                0 => Some(1),
                _ => a.get(picks[lane] as usize).copied(),
            },
        );
    }
    for (name, lanes) in [
        (Intrinsic::X86Permute256, 8),
        (Intrinsic::X86Permute512, 16),
    ] {
        check_lanes(
            &[Some(lanes)],
            [Type::I32; 2],
            |w, args| w.intrinsic(name, &args),
            |[a, picks], lane| Some(a[picks[lane] as usize % a.len()]),
        );
    }
}

#[test]
fn reinterpreted_vectors_keep_their_bits() {
    for (from, to) in INTEGERS
        .into_iter()
        .flat_map(|from| INTEGERS.map(|to| (from, to)))
    {
        let lengths = [8, 16, 64]
            .into_iter()
            .filter(|lanes| lanes * from >= to && (to > 1 || lanes * from <= 64));
        let write = |w: &mut Writer, [a]: [Operand; 1]| {
            let lanes = Some(a.ty.count() * from / to).filter(|&lanes| lanes > 1);
            w.reinterpret(a, Type::int(to).with_lanes(lanes))
        };
        check_lanes(
            &Vec::from_iter(lengths.map(Some)),
            [Type::int(from)],
            write,
            |[a], lane| {
                let bit = |at: usize| a[at / from as usize] >> (at % from as usize) & 1;
                Some(
                    (0..to as usize)
                        .map(|at| bit(lane * to as usize + at) << at)
                        .sum(),
                )
            },
        );
    }
}

#[test]
fn masked_accesses_and_atomics() {
    use Intrinsic::*;
    let align = Type::I32.constant(1);
    for ty in [8, 16, 32, 64].map(Type::int) {
        for (load, store) in [(MaskedLoad, MaskedStore), (MaskedGather, MaskedScatter)] {
            let write = |w: &mut Writer, [old, new, stored, loaded]: [Operand; 4]| {
                let mut place = w.variable(old.ty);
                w.store(old, place);
                if load == MaskedGather {
                    let lanes = w.constant_vector(old.ty.with_element(Type::I32), u64::from);
                    place = w.element_address(ty, place, lanes);
                }
                w.typed_intrinsic(store, Type::VOID, &[new, place, align, stored]);
                w.typed_intrinsic(load, old.ty, &[place, align, loaded, old.ty.constant(0)])
            };
            check_lanes(
                &LENGTHS[1..],
                [ty, ty, Type::BOOL, Type::BOOL],
                write,
                |[old, new, stored, loaded], l| {
                    Some([old[l], new[l]][stored[l] as usize] * loaded[l])
                },
            );
        }
        for (at, op) in [
            AtomicOp::Exchange,
            AtomicOp::Sub,
            AtomicOp::SMin,
            AtomicOp::UMax,
        ]
        .into_iter()
        .enumerate()
        {
            let write = |w: &mut Writer, [a, b]: [Operand; 2]| {
                let place = w.variable(ty);
                w.store(a, place);
                let old = w.atomic_update(op, place, b);
                let new = w.compare_exchange(place, b, a);
                let last = w.load(ty, place);
                w.build_vector(&[old, new, last])
            };
            check_lanes(&[None], [ty; 2], write, |[a, b], lane| {
                let (a, b) = (a[0], b[0]);
                let new = [
                    b,
                    a.wrapping_sub(b),
                    signed(ty, a).min(signed(ty, b)) as u64,
                    a.max(b),
                ][at]
                    & ones(ty);
                Some([a, new, if new == b { a } else { new }][lane])
            });
        }
    }
}

/// More values are live than the registers hold, some are made before the loop and last used in it, and
/// the loop's parameters change places.
#[test]
fn values_survive_a_loop() {
    const TERMS: u64 = 40;
    let write = |w: &mut Writer, [a, b]: [Operand; 2]| {
        let terms: Vec<_> = (0..TERMS)
            .map(|term| w.binary_const(BinaryOp::Xor, a, term))
            .collect();
        let [head, after] = [w.label(), w.label()];
        w.jump_with(head, vec![a, b, Type::I32.constant(0)]);
        let [x, y, round] = w.start_join(head)[..] else {
            unreachable!()
        };
        let is_done = w.compare_const(Predicate::Eq, round, 3);
        w.branch_if(is_done, after);
        let parts: Vec<_> = terms
            .iter()
            .map(|&term| w.binary(BinaryOp::Mul, term, y))
            .collect();
        let sum = parts
            .into_iter()
            .fold(x, |sum, part| w.binary(BinaryOp::Add, sum, part));
        let (same, next) = (w.freeze(x), w.binary_const(BinaryOp::Add, round, 1));
        w.jump_with(head, vec![sum, same, next]);
        w.start(after);
        w.binary(BinaryOp::Sub, x, y)
    };
    check([Type::I64; 2], write, |[a, b]| {
        let step = |(x, y): (u64, u64), _| {
            (
                (0..TERMS).fold(x, |sum, term| sum.wrapping_add((a ^ term).wrapping_mul(y))),
                x,
            )
        };
        let (x, y) = (0..3).fold((a, b), step);
        Some(x.wrapping_sub(y))
    });
}
