//! LLVM's intrinsics. Most are built from other operations, and so serve scalars and vectors alike.

use super::arithmetic::{for_floats, for_lanes};
use super::code::{RAX, UNUSED, YMM0};
use super::function::Generator;
use super::opcodes::*;
use super::values::{Value, lane_integer, lane_size, size};
use crate::assembly::BinaryOp::{Add, And, FAdd, LShr, Or, Shl, Sub, URem, Xor};
use crate::assembly::{Intrinsic, Predicate, Type};

/// The modes of `VROUNDPS`, none of which signals an inexact result.
#[derive(Clone, Copy)]
enum Rounding {
    Nearest = 8,
    Down,
    Up,
    TowardZero,
}

impl Generator<'_> {
    /// Returns the result, which has the type `ty`, unless that is `void`.
    pub fn intrinsic(&mut self, name: Intrinsic, ty: Type, args: &[Value]) -> Option<Value> {
        use Intrinsic::*;
        Some(match (name, args) {
            (SMin, &[a, b]) => self.extreme(VPMINS, Predicate::Slt, a, b),
            (SMax, &[a, b]) => self.extreme(VPMAXS, Predicate::Sgt, a, b),
            (UMin, &[a, b]) => self.extreme(VPMINU, Predicate::Ult, a, b),
            (UMax, &[a, b]) => self.extreme(VPMAXU, Predicate::Ugt, a, b),
            (Abs, &[a, _]) => {
                let negated = self.binary(Sub, a.like(0), a);
                self.extreme(VPMAXS, Predicate::Sgt, a, negated)
            }
            (UAddSat, &[a, b]) => {
                let room = self.binary(Xor, a, a.like(u64::MAX));
                let step = self.extreme(VPMINU, Predicate::Ult, b, room);
                self.binary(Add, a, step)
            }
            (USubSat, &[a, b]) => {
                let step = self.extreme(VPMINU, Predicate::Ult, a, b);
                self.binary(Sub, a, step)
            }
            (SAddSat | SSubSat, &[a, b]) => self.saturate_signed(name == SAddSat, a, b),
            (Fshl | Fshr, &[high, low, count]) => self.funnel_shift(name == Fshl, high, low, count),
            (BitReverse, &[a]) => self.reverse_bits(a),
            (Ctlz | Cttz | Ctpop | Bswap, &[a, ..]) if ty.is_vector() => {
                self.map_lanes(ty, [a], |g, [a]| g.scan_bits(name, a))
            }
            (Ctlz | Cttz | Ctpop | Bswap, &[a, ..]) => self.scan_bits(name, a),

            (Sqrt, &[a]) => self.apply_unary(for_floats(VSQRT, ty), &[], a),
            (Fabs, &[a]) => self.magnitude(a),
            (CopySign, &[a, b]) => self.copy_sign(a, b),
            (Floor, &[a]) => self.round(Rounding::Down, a),
            (Ceil, &[a]) => self.round(Rounding::Up, a),
            (Trunc, &[a]) => self.round(Rounding::TowardZero, a),
            (Rint | RoundEven, &[a]) => self.round(Rounding::Nearest, a),
            (Round, &[a]) => {
                // With a whole half, the largest number below one half would reach 1.
                let half = Value::from_float(ty, 0.5).as_constant()?;
                let nudge = self.copy_sign(a.like(half - 1), a);
                let sum = self.binary(FAdd, a, nudge);
                self.round(Rounding::TowardZero, sum)
            }
            (Fma | FMulAdd, &[a, b, c]) => self.multiply_add(a, b, c),
            (MinNum | MaxNum, &[a, b]) => self.float_extreme(name == MinNum, a, b),
            (IsFpClass, &[a, classes]) => self.is_in_classes(a, classes.as_constant()?),
            (ArithmeticFence, &[a]) => a,

            (MaskedLoad, &[address, _, mask, _]) => self.masked_load(ty, address, mask),
            (MaskedGather, &[addresses, _, mask, _]) => self.gather(ty, addresses, mask),
            (MaskedStore, &[values, address, _, mask]) => {
                self.masked_store(values, address, mask);
                return None;
            }
            (MaskedScatter, &[values, addresses, _, mask]) => {
                self.scatter(values, addresses, mask);
                return None;
            }
            (Trap, []) => {
                self.r.code.bytes(UD2);
                return None;
            }
            // Every call of a C function does this.
            (X86ZeroUpper, []) => return None,
            (X86Permute256 | X86Permute512, &[words, picks]) => self.permute(words, picks),
            (X86Rsqrt256 | X86Rsqrt512, &[a, ..]) => self.piecewise(ty, |g, piece, to| {
                let source = g.r.piece(a, piece);
                g.r.code.vex(VMOVUPS, size(ty), YMM0, UNUSED, source);
                g.r.code.bytes(VRSQRT14PS_YMM0);
                g.r.code.vex(VMOVUPS, size(ty), to, UNUSED, YMM0);
            }),
            _ => unreachable!("`{name}` is left to LLVM"),
        })
    }

    /// Returns `a` where it stands in the relation `wins` to `b`, and otherwise `b`.
    fn extreme(&mut self, forms: BySize, wins: Predicate, a: Value, b: Value) -> Value {
        if let Some(op) = a.ty.is_vector().then(|| for_lanes(forms, a.ty)).flatten() {
            return self.apply(op, &[], a, b);
        }
        let takes_first = self.compare(wins, a, b);
        self.select(takes_first, a, b)
    }

    /// Returns the lesser or the greater number. A NaN counts only if both are NaNs.
    fn float_extreme(&mut self, is_minimum: bool, a: Value, b: Value) -> Value {
        let op = for_floats(if is_minimum { VMIN } else { VMAX }, a.ty);
        let first_if_unordered = self.apply(op, &[], b, a);
        let is_nan = self.compare(Predicate::FUno, a, a);
        self.select(is_nan, b, first_if_unordered)
    }

    fn saturate_signed(&mut self, adds: bool, a: Value, b: Value) -> Value {
        let zero = a.like(0);
        let wrapped = self.binary(if adds { Add } else { Sub }, a, b);
        let should_fall = self.compare(if adds { Predicate::Slt } else { Predicate::Sgt }, b, zero);
        let has_fallen = self.compare(Predicate::Slt, wrapped, a);
        let overflows = self.binary(Xor, should_fall, has_fallen);
        let greatest = a.like((1 << (a.ty.element_bits() - 1)) - 1);
        let limit = self.select(should_fall, a.sign_bit(), greatest);
        self.select(overflows, limit, wrapped)
    }

    fn funnel_shift(&mut self, is_left: bool, high: Value, low: Value, count: Value) -> Value {
        let bits = u64::from(high.ty.element_bits());
        let count = match count.as_constant() {
            Some(constant) => count.like(constant % bits),
            None if bits.is_power_of_two() => self.binary(And, count, count.like(bits - 1)),
            None => self.binary(URem, count, count.like(bits)),
        };
        let [(op, kept), (other_op, other)] = match is_left {
            true => [(Shl, high), (LShr, low)],
            false => [(LShr, low), (Shl, high)],
        };
        let kept = self.binary(op, kept, count);
        let other = match count.as_constant() {
            Some(constant @ 1..) => self.binary(other_op, other, count.like(bits - constant)),
            // This takes two steps, because a shift by the whole width would be undefined.
            _ => {
                let rest = self.binary(Sub, count.like(bits - 1), count);
                let other = self.binary(other_op, other, other.like(1));
                self.binary(other_op, other, rest)
            }
        };
        self.binary(Or, kept, other)
    }

    /// Swaps neighbouring bits, then pairs of bits, and so on.
    fn reverse_bits(&mut self, a: Value) -> Value {
        let bits = a.ty.element_bits();
        let whole = bits.next_power_of_two();
        let mut x = self.resize(a, Type::int(whole), false);
        for distance in (0..whole.ilog2()).map(|step| 1 << step) {
            let (lower, count) = (x.like(u64::MAX / ((1 << distance) + 1)), x.like(distance));
            let shifted = self.binary(LShr, x, count);
            let [low, high] = [shifted, x].map(|it| self.binary(And, it, lower));
            let high = self.binary(Shl, high, count);
            x = self.binary(Or, low, high);
        }
        let x = self.binary(LShr, x, x.like((whole - bits).into()));
        self.resize(x, a.ty, false)
    }

    /// Counts the bits of a scalar, or reverses its bytes.
    fn scan_bits(&mut self, name: Intrinsic, a: Value) -> Value {
        let bits = a.ty.element_bits();
        self.integer(a.ty, |g, to| {
            g.r.copy_integer(a, RAX);
            let code = &mut *g.r.code;
            match name {
                Intrinsic::Ctpop => {
                    code.bytes(REP);
                    code.integer(POPCNT, 8, to, RAX);
                }
                Intrinsic::Cttz => {
                    code.integer(BSF, 8, to, RAX);
                    code.load_immediate(RAX, bits.into());
                    code.integer(CMOVE, 8, to, RAX);
                }
                Intrinsic::Ctlz => {
                    code.integer(BSR, 8, RAX, RAX);
                    code.load_immediate(to, u64::MAX);
                    code.integer(CMOVE, 8, RAX, to);
                    code.load_immediate(to, (bits - 1).into());
                    code.integer(SUB, 8, to, RAX);
                }
                _ => {
                    code.bytes(BSWAP_RAX);
                    code.shift(SHR, RAX, 64 - bits);
                    code.integer(MOV, 8, to, RAX);
                }
            }
        })
    }

    fn magnitude(&mut self, a: Value) -> Value {
        self.binary(And, a, a.like((1 << (a.ty.element_bits() - 1)) - 1))
    }

    fn copy_sign(&mut self, a: Value, sign: Value) -> Value {
        let (magnitude, sign) = (self.magnitude(a), self.binary(And, sign, sign.sign_bit()));
        self.binary(Or, magnitude, sign)
    }

    fn round(&mut self, mode: Rounding, a: Value) -> Value {
        let op = if lane_size(a.ty) == 8 {
            VROUNDPD
        } else {
            VROUNDPS
        };
        self.apply_unary(op, &[mode as u8], a)
    }

    /// Returns `a * b + c`, rounded once.
    pub fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        let ty = a.ty;
        let op = if ty.count() == 1 {
            VFMADD231S
        } else {
            VFMADD231P
        };
        self.piecewise(ty, |g, piece, to| {
            let c = g.r.piece(c, piece);
            g.r.code.vex(VMOVUPS, size(ty), to, UNUSED, c);
            let (a, b) = (g.r.piece_in_register(a, piece, YMM0), g.r.piece(b, piece));
            g.r.code
                .vex(op.wide_if(lane_size(ty) == 8), size(ty), to, a, b);
        })
    }

    /// Each of the ten bits of `classes` stands for a range of the number's bits, apart from the sign of a NaN.
    fn is_in_classes(&mut self, a: Value, classes: u64) -> Value {
        let sign = 1 << (a.ty.element_bits() - 1);
        let least_normal = 1 << if lane_size(a.ty) == 8 { 52 } else { 23 };
        let infinity = sign - least_normal;
        let quiet = infinity + least_normal / 2;
        let numbers = [
            (0, 0),
            (1, least_normal - 1),
            (least_normal, infinity - 1),
            (infinity, infinity),
        ];
        let negative = numbers
            .iter()
            .rev()
            .map(|&(low, high)| (sign | low, sign | high));
        let ranges = [(infinity + 1, quiet - 1), (quiet, sign - 1)];
        let ranges = ranges.into_iter().chain(negative).chain(numbers);

        let integers = a.ty.with_element(lane_integer(a.ty));
        let [unsigned, signed] = [self.magnitude(a), a].map(|it| self.reinterpret(it, integers));
        let mut result = Value::constant(a.ty.with_element(Type::BOOL), 0);
        for (class, (low, high)) in ranges
            .enumerate()
            .filter(|(class, _)| classes >> class & 1 == 1)
        {
            let bits = if class < 2 { unsigned } else { signed };
            let above = self.binary(Sub, bits, bits.like(low));
            let is_inside = self.compare(Predicate::Ule, above, bits.like(high - low));
            result = self.binary(Or, result, is_inside);
        }
        result
    }
}
