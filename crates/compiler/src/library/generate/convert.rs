//! Generates `convert_TYPE[N][_sat][_ROUNDING]`.
//!
//! No instruction rounds in a given direction on conversion to floating point. Those conversions
//! are in `builtins/rounding.cl`, which the linker tries first.

use super::function::{Generator, scalar_type, vector_type};
use crate::assembly::{self, CastOp, Intrinsic, Operand, Predicate, Writer};
use crate::builtin::signature::{Class, Scalar, Signature, Type, split_width};

/// Each row has the suffix of a rounding mode, and the intrinsic that rounds to an integer in that
/// mode. Rounding towards zero needs none, because the conversion itself truncates.
const ROUNDINGS: [(&str, Option<Intrinsic>); 4] = [
    ("_rte", Some(Intrinsic::RoundEven)),
    ("_rtz", None),
    ("_rtp", Some(Intrinsic::Ceil)),
    ("_rtn", Some(Intrinsic::Floor)),
];

#[derive(Clone, Copy)]
struct Conversion {
    from: Scalar,
    to: Scalar,
    elements: u32,
    saturates: bool,
    rounding: Option<Intrinsic>,
}

/// Splits the suffix of a rounding mode off a name. The suffix is empty if the name has none.
pub fn split_rounding(name: &str) -> (&str, &str) {
    let stem = ROUNDINGS.iter().find_map(|row| name.strip_suffix(row.0));
    name.split_at(stem.unwrap_or(name).len())
}

/// Returns the name of the same conversion for scalars.
pub fn scalar_name(name: &str) -> String {
    name.replace(|c: char| c.is_ascii_digit(), "")
}

/// Whether a conversion from floating point to this integer type saturates even without `_sat`.
///
/// The GPU's instruction does so for every type. Everyday values are out of range for the narrow and
/// the unsigned types, but not for `int`, which inner loops compute their indices in. Saturating
/// that too made the benchmark's `tomography` 11% slower with AVX2.
pub fn always_saturates(to: Scalar) -> bool {
    to != Scalar::new(Class::Signed, 32)
}

pub fn generator(overload: &Signature) -> Option<Generator> {
    let (name, mode) = split_rounding(overload.name.strip_prefix("convert_")?);
    let unsaturated = name.strip_suffix("_sat");
    let (to, elements) = split_width(unsaturated.unwrap_or(name))?;
    let from = match overload.params[..] {
        [Type::Number(from, given)] if given == elements => from,
        _ => return None,
    };
    let conversion = Conversion {
        from,
        to: Scalar::from_name(to)?,
        elements,
        saturates: unsaturated.is_some(),
        rounding: ROUNDINGS
            .iter()
            .find(|row| row.0 == mode)
            .and_then(|row| row.1),
    };
    Some(Box::new(move |w| {
        let value = conversion.apply(w, w.param(0));
        w.ret(value);
    }))
}

/// Returns the least and the greatest value of an integer type.
fn range(integer: Scalar) -> (i128, i128) {
    match integer.class {
        Class::Signed => (-1 << (integer.bits - 1), (1 << (integer.bits - 1)) - 1),
        _ => (0, (1 << integer.bits) - 1),
    }
}

/// Returns an integer constant of the same type as `like`.
fn integer_like(like: Operand, value: i128) -> Operand {
    like.ty.constant(value as u64)
}

impl Conversion {
    fn apply(self, w: &mut Writer, x: Operand) -> Operand {
        let to = scalar_type(self.to);
        match (self.from.class, self.to.class) {
            (Class::Float, Class::Float) if self.from.bits < self.to.bits => {
                w.cast(CastOp::FpExt, x, to)
            }
            (Class::Float, Class::Float) => w.cast(CastOp::FpTrunc, x, to),
            (Class::Float, _) => self.float_to_integer(w, x),
            (_, Class::Float) => self.integer_to_float(w, x),
            _ => self.integer_to_integer(w, x),
        }
    }

    fn integer_to_integer(self, w: &mut Writer, mut x: Operand) -> Operand {
        let is_signed = self.from.class == Class::Signed;
        let (from_min, from_max) = range(self.from);
        let (min, max) = range(self.to);
        if self.saturates && from_min < min {
            x = w.intrinsic(Intrinsic::SMax, &[x, integer_like(x, min)]);
        }
        if self.saturates && from_max > max {
            let minimum = match is_signed {
                true => Intrinsic::SMin,
                false => Intrinsic::UMin,
            };
            x = w.intrinsic(minimum, &[x, integer_like(x, max)]);
        }
        w.resize(x, scalar_type(self.to), is_signed)
    }

    fn integer_to_float(self, w: &mut Writer, x: Operand) -> Operand {
        let op = match self.from.class {
            Class::Signed => CastOp::SiToFp,
            _ => CastOp::UiToFp,
        };
        if self.to != Scalar::HALF {
            return w.cast(op, x, scalar_type(self.to));
        }
        // This rounds only once: an integer that a float cannot hold exactly overflows a half.
        let wide = w.cast(op, x, assembly::Type::FLOAT);
        w.cast(CastOp::FpTrunc, wide, assembly::Type::HALF)
    }

    fn float_to_integer(self, w: &mut Writer, mut x: Operand) -> Operand {
        let mut from = self.from;
        if from == Scalar::HALF {
            from = Scalar::FLOAT;
            x = w.cast(CastOp::FpExt, x, assembly::Type::FLOAT);
        }
        if let Some(rounding) = self.rounding {
            x = w.intrinsic(rounding, &[x]);
        }
        let to = scalar_type(self.to);
        if !self.saturates && !always_saturates(self.to) {
            // For an argument out of range, OpenCL asks for some value, while LLVM gives poison.
            let value = w.cast(CastOp::FpToSi, x, to);
            return w.freeze(value);
        }
        let (min, max) = range(self.to);
        let bound = |value: i128| vector_type(from, self.elements).float_constant(value as f64);
        // Each comparison with its selection is one minimum or maximum instruction.
        let limit = |w: &mut Writer, x: Operand, is_inside: Predicate, limit: i128| {
            let is_inside = w.compare(is_inside, x, bound(limit));
            w.select(is_inside, x, bound(limit))
        };
        let raised = limit(w, x, Predicate::FOgt, min);
        let value = if self.to.bits < 32 {
            let inside = limit(w, raised, Predicate::FOlt, max);
            let wide = w.cast(CastOp::FpToSi, inside, assembly::Type::I32);
            w.cast(CastOp::Trunc, wide, to)
        } else {
            let op = match self.to.class {
                Class::Signed => CastOp::FpToSi,
                _ => CastOp::FpToUi,
            };
            // A float cannot hold `max`, so that limit is applied to the integer.
            let value = w.cast(op, raised, to);
            let is_high = w.compare(Predicate::FOge, x, bound(max + 1));
            w.select(is_high, integer_like(value, max), value)
        };
        if min == 0 {
            return value;
        }
        // A NaN must give 0, but the steps above have turned it into `min`.
        let is_nan = w.compare(Predicate::FUno, x, x);
        w.select(is_nan, integer_like(value, 0), value)
    }
}
