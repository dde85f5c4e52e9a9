//! Conversions between types.

use super::arithmetic::{for_floats, for_lanes, operand_size};
use super::code::{PIECE, RAX, Register, UNUSED, YMM0, YMM1};
use super::function::Generator;
use super::opcodes::*;
use super::values::{Place, Value, is_mask, is_simd, lane_size, pieces, size};
use crate::assembly::BinaryOp::{And, FAdd, LShr, Or};
use crate::assembly::{CastOp, Predicate, Type};

/// This makes `VCVTPS2PH` round to nearest.
const TO_NEAREST: u8 = 0;
/// With this, `VSHUFPS` takes the even words of two registers, in each half by itself.
const EVEN_WORDS: u8 = 0b10_00_10_00;
/// With this, `VPERMQ` puts in order what was packed in each half by itself.
const JOIN_HALVES: u8 = 0b11_01_10_00;

impl Generator<'_> {
    pub fn cast(&mut self, op: CastOp, a: Value, ty: Type) -> Value {
        match (op, a.ty.element_bits(), ty.element_bits()) {
            (CastOp::Bitcast, ..) => self.reinterpret(a, ty),
            (CastOp::FpExt, 16, _) => {
                let floats = self.widen(VCVTPH2PS, a, Type::FLOAT);
                self.cast(op, floats, ty)
            }
            (CastOp::FpExt, 32, 64) => self.widen(VCVTPS2PD, a, ty),
            (CastOp::FpExt, ..) => a,
            (CastOp::FpTrunc, 64, _) => self.narrow(VCVTPD2PS, a, ty),
            (CastOp::FpTrunc, ..) => self.narrow_with(a, ty, |g, piece, to| {
                let floats = g.r.piece_in_register(a, piece, YMM1);
                g.r.code.vex(VCVTPS2PH, size(a.ty), floats, UNUSED, to);
                g.r.code.bytes(&[TO_NEAREST]);
            }),
            (CastOp::FpToSi, ..) => self.float_to_integer(a, ty),
            (CastOp::SiToFp | CastOp::UiToFp, ..) => {
                self.integer_to_float(a, ty, op == CastOp::SiToFp)
            }
            _ => self.resize(a, ty, op == CastOp::SExt),
        }
    }

    /// Truncates or extends each integer to the type `element`.
    pub fn resize(&mut self, a: Value, element: Type, is_signed: bool) -> Value {
        let ty = a.ty.with_element(element);
        let (from, to) = (a.ty.element_bits(), ty.element_bits());
        if let Place::Constant(bits) = a.place {
            let high = bits << (64 - from);
            let signed = (high as i64 >> (64 - from)) as u64;
            return Value::constant(
                ty,
                if is_signed {
                    signed
                } else {
                    high >> (64 - from)
                },
            );
        }
        if from == to || from < to && !is_signed && !ty.is_vector() {
            return Value { ty, ..a };
        }
        if !ty.is_vector() {
            return self.integer(ty, |g, register| g.resize_scalar(a, register, ty));
        }
        if from == 1 {
            let mut words = a.with_element(Type::I32);
            if !is_signed {
                words = self.binary(And, words, words.like(1));
            }
            return self.resize(words, element, true);
        }
        if to == 1 {
            let words = self.resize(a, Type::I32, false);
            let lowest = self.binary(And, words, words.like(1));
            return self.compare(Predicate::Eq, lowest, words.like(1));
        }
        if from < to {
            return self.widen(vpmovx(from / 8, to / 8, is_signed), a, ty);
        }
        let halves = self.truncate_to_halves(a);
        self.resize(halves, element, false)
    }

    /// Truncates an integer, or extends its sign.
    fn resize_scalar(&mut self, a: Value, register: Register, ty: Type) {
        let from = a.ty.element_bits();
        self.r.copy_integer(a, register);
        if from == 32 && ty.element_bits() > from {
            self.r.code.integer(MOVSXD, 8, register, register);
        } else if ty.element_bits() > from {
            self.r.code.shift(SHL, register, 64 - from);
            self.r.code.shift(SAR, register, 64 - from);
        }
        self.clear_high_bits(register, ty);
    }

    fn truncate_to_halves(&mut self, mut a: Value) -> Value {
        let bits = a.ty.element_bits() / 2;
        let pack = for_lanes(VPACKUS, a.ty);
        if pack.is_some() {
            // The instruction saturates.
            a = self.binary(And, a, a.like((1 << bits) - 1));
        }
        self.piecewise(a.ty.with_element(Type::int(bits)), |g, piece, to| {
            let low = g.r.piece_in_register(a, 2 * piece, YMM0);
            let high = g.r.piece(a, (2 * piece + 1).min(pieces(a.ty) - 1));
            g.r.code.vex(pack.unwrap_or(VSHUFPS), PIECE, to, low, high);
            if pack.is_none() {
                g.r.code.bytes(&[EVEN_WORDS]);
            }
            g.r.code.vex(VPERMQ, PIECE, to, UNUSED, to);
            g.r.code.bytes(&[JOIN_HALVES]);
        })
    }

    /// Applies an instruction that fills a register from fewer bytes.
    fn widen(&mut self, op: Vex, a: Value, element: Type) -> Value {
        let ty = a.ty.with_element(element);
        let step = PIECE * lane_size(a.ty) / lane_size(ty);
        self.piecewise(ty, |g, piece, to| {
            let source = match piece * step {
                start if start % PIECE == 0 || g.r.is_splat(a) => g.r.piece(a, start / PIECE),
                start => g.r.memory(a).plus(start).into(),
            };
            g.r.code.vex(op, size(ty), to, UNUSED, source);
        })
    }

    /// Applies an instruction that makes half a register from a whole one.
    fn narrow(&mut self, op: Vex, a: Value, ty: Type) -> Value {
        self.narrow_with(a, ty, |g, piece, to| {
            let source = g.r.piece(a, piece);
            g.r.code.vex(op, size(a.ty), to, UNUSED, source);
        })
    }

    /// `write` makes the lower half of a given register from the piece of `a` with a given number.
    fn narrow_with(
        &mut self,
        a: Value,
        ty: Type,
        write: impl Fn(&mut Self, u32, Register),
    ) -> Value {
        self.piecewise(ty, |g, piece, to| {
            write(g, 2 * piece, to);
            if 2 * piece + 1 < pieces(a.ty) {
                write(g, 2 * piece + 1, YMM0);
                g.r.code.vex(VINSERTI128, PIECE, to, to, YMM0);
                g.r.code.bytes(&[1]);
            }
        })
    }

    fn float_to_integer(&mut self, a: Value, ty: Type) -> Value {
        match (a.ty.element_bits(), ty.element_bits()) {
            (_, to) if !ty.is_vector() => self.integer(ty, |g, register| {
                let source = g.r.piece(a, 0);
                let op = for_floats(VCVTT2SI, a.ty).wide_if(to == 64);
                g.r.code.vex(op, 0, register, UNUSED, source);
            }),
            (32, 32) => self.apply_unary(VCVTTPS2DQ, &[], a).with_element(ty),
            (_, 32) => self.narrow(VCVTTPD2DQ, a, ty),
            _ => self.map_lanes(ty, [a], |g, [a]| g.float_to_integer(a, ty.scalar())),
        }
    }

    fn integer_to_float(&mut self, a: Value, ty: Type, is_signed: bool) -> Value {
        let float = |value: f64| Value::from_float(ty, value);
        match (a.ty.element_bits(), is_signed, ty.element_bits()) {
            (64, ..) if ty.is_vector() => self.map_lanes(ty, [a], |g, [a]| {
                g.integer_to_float(a, ty.scalar(), is_signed)
            }),
            // A number above the signed range is halved. Its lowest bit stays, so that it rounds the same.
            (64, false, _) => {
                let (half, lowest) = (
                    self.binary(LShr, a, a.like(1)),
                    self.binary(And, a, a.like(1)),
                );
                let half = self.binary(Or, half, lowest);
                let [small, half] = [a, half].map(|it| self.integer_to_float(it, ty, true));
                let large = self.binary(FAdd, half, half);
                let is_large = self.compare(Predicate::Slt, a, a.like(0));
                self.select(is_large, large, small)
            }
            _ if !ty.is_vector() => {
                let wide = self.resize(a, Type::I64, is_signed);
                self.piecewise(ty, |g, _, to| {
                    let source = g.r.integer(wide, RAX);
                    g.r.code
                        .vex(for_floats(VCVTSI2, ty).wide_if(true), 0, to, YMM0, source);
                })
            }
            (..32, ..) => {
                let words = self.resize(a, Type::I32, is_signed);
                self.integer_to_float(words, ty, true)
            }
            (_, true, 32) => self.apply_unary(VCVTDQ2PS, &[], a).with_element(ty),
            (_, true, _) => self.widen(VCVTDQ2PD, a, ty),
            // Both halves convert exactly, so the result is rounded only once.
            (_, false, _) => {
                let halves = [
                    self.binary(LShr, a, a.like(16)),
                    self.binary(And, a, a.like(0xffff)),
                ];
                let [high, low] = halves.map(|it| self.integer_to_float(it, ty, true));
                self.multiply_add(high, float(65536.0), low)
            }
        }
    }

    /// Reads the bits of the whole value as the type `ty`.
    pub fn reinterpret(&mut self, a: Value, ty: Type) -> Value {
        let whole = Type::int(a.ty.element_bits() * a.ty.count());
        let has_same_lanes = a.ty.count() == ty.count();
        if a.ty == ty
            || has_same_lanes
                && matches!(a.place, Place::Constant(_))
                && !is_mask(a.ty)
                && !is_mask(ty)
        {
            Value { ty, ..a }
        } else if is_mask(a.ty) {
            let bits = self.sign_bits(a, whole);
            self.reinterpret(bits, ty)
        } else if is_mask(ty) {
            let bits = self.reinterpret(a, whole);
            self.mask_from_bits(bits)
        } else if !is_simd(a.ty) {
            self.piecewise(ty, |g, _, to| {
                let source = g.r.integer(a, RAX);
                g.r.code.vex(VMOVD.wide_if(true), 0, to, UNUSED, source);
            })
        } else if !is_simd(ty) {
            self.integer(ty, |g, to| {
                let source = g.r.piece_in_register(a, 0, YMM0);
                g.r.code
                    .vex(VMOVD_STORE.wide_if(true), 0, source, UNUSED, to);
                g.clear_high_bits(to, ty);
            })
        } else if self.r.is_splat(a) && !has_same_lanes {
            Value {
                ty,
                ..self.copy_in_memory(a)
            }
        } else {
            Value { ty, ..a }
        }
    }

    /// Returns the integer whose bits are the signs of the first 32-bit words of `a`.
    pub fn sign_bits(&mut self, a: Value, ty: Type) -> Value {
        self.integer(ty, |g, to| {
            for piece in 0..pieces(a.ty) {
                let words = g.r.piece_in_register(a, piece, YMM0);
                let bits = if piece == 0 { to } else { RAX };
                g.r.code.vex(VMOVMSKPS, size(a.ty), bits, UNUSED, words);
                if piece > 0 {
                    g.r.code.shift(SHL, bits, 8 * piece);
                    g.r.code.integer(OR, operand_size(ty), to, bits);
                }
            }
            g.clear_high_bits(to, ty);
        })
    }

    /// Returns the conditions whose lane `l` is bit `l` of `bits`.
    pub fn mask_from_bits(&mut self, bits: Value) -> Value {
        let lanes = bits.ty.element_bits();
        let whole = self.resize(bits, Type::int(8 * operand_size(bits.ty)), false);
        let all = self.splat(whole, lanes);
        let own = self.constant_vector(all.ty, &Vec::from_iter((0..lanes).map(|lane| 1 << lane)));
        let kept = self.binary(And, all, own);
        self.compare(Predicate::Eq, kept, own)
    }
}
