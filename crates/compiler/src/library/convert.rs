//! Generates `convert_TYPE[N][_sat][_ROUNDING]`.
//!
//! The conversions to floating point that no instruction rounds rightly are in `rounding.cl`,
//! where they are found first.

use super::Generator;
use super::signature::{Class, Scalar, Signature, Type, split_width};
use super::text::{Function, Operand};

/// Splits a rounding mode, such as `_rtz`, off the end of a name.
pub fn split_rounding(name: &str) -> (&str, &str) {
    let modes = ["_rte", "_rtz", "_rtp", "_rtn"];
    let stem = modes.iter().find_map(|mode| name.strip_suffix(mode));
    name.split_at(stem.unwrap_or(name).len())
}

/// The name of a conversion without its vector width.
pub fn scalar_name(name: &str) -> Option<String> {
    name.starts_with("convert_")
        .then(|| name.replace(|c: char| c.is_ascii_digit(), ""))
}

pub fn generator(call: &Signature) -> Option<Generator> {
    let (name, rounding) = split_rounding(call.name.strip_prefix("convert_")?);
    let unsaturated = name.strip_suffix("_sat");
    let (to, elements) = split_width(unsaturated.unwrap_or(name))?;
    let (to, saturate) = (Scalar::from_name(to)?, unsaturated.is_some());
    let [Type::Number(from, given)] = call.params[..] else {
        return None;
    };
    let round = match rounding {
        "_rte" => Some("roundeven"),
        "_rtp" => Some("ceil"),
        "_rtn" => Some("floor"),
        _ => None,
    };
    let generate = move |f: &mut Function| {
        let x = f.param(0);
        let value = match (from.class, to.class) {
            (Class::Float, Class::Float) if from.bits < to.bits => f.cast("fpext", &x, to),
            (Class::Float, Class::Float) => f.cast("fptrunc", &x, to),
            (Class::Float, _) => float_to_integer(f, &x, from, to, round, saturate),
            (_, Class::Float) => integer_to_float(f, &x, from, to),
            _ if saturate => {
                let x = clamp_integer(f, x, from, to);
                resize(f, &x, from, to)
            }
            _ => resize(f, &x, from, to),
        };
        f.ret(&value);
    };
    (given == elements).then(|| Box::new(generate) as Generator)
}

fn range(integer: Scalar) -> (i128, i128) {
    match integer.class {
        Class::Signed => (-1 << (integer.bits - 1), (1 << (integer.bits - 1)) - 1),
        _ => (0, (1 << integer.bits) - 1),
    }
}

fn resize(f: &mut Function, x: &Operand, from: Scalar, to: Scalar) -> Operand {
    let op = match from.class {
        _ if from.bits > to.bits => "trunc",
        Class::Signed => "sext",
        _ => "zext",
    };
    f.cast(op, x, to)
}

fn clamp_integer(f: &mut Function, mut x: Operand, from: Scalar, to: Scalar) -> Operand {
    let ((from_min, from_max), (min, max)) = (range(from), range(to));
    if from_min < min {
        x = f.intrinsic("smax", &[x.clone(), x.splat(min)]);
    }
    if from_max > max {
        let op = if from.class == Class::Signed {
            "smin"
        } else {
            "umin"
        };
        x = f.intrinsic(op, &[x.clone(), x.splat(max)]);
    }
    x
}

fn integer_to_float(f: &mut Function, x: &Operand, from: Scalar, to: Scalar) -> Operand {
    let op = if from.class == Class::Signed {
        "sitofp"
    } else {
        "uitofp"
    };
    if to != Scalar::HALF {
        return f.cast(op, x, to);
    }
    // This rounds once: what a float cannot hold exactly overflows a half in any case.
    let wide = f.cast(op, x, Scalar::FLOAT);
    f.cast("fptrunc", &wide, to)
}

fn float_to_integer(
    f: &mut Function,
    x: &Operand,
    from: Scalar,
    to: Scalar,
    round: Option<&str>,
    saturate: bool,
) -> Operand {
    let mut x = match from {
        Scalar::HALF => f.cast("fpext", x, Scalar::FLOAT),
        _ => x.clone(),
    };
    if let Some(round) = round {
        x = f.intrinsic(round, &[x]);
    }
    let (min, max) = range(to);
    let bound = |value: i128| x.splat(format!("{value}.0"));
    let nan = (saturate && min != 0).then(|| f.compare("fcmp uno", &x, &x));

    let value = if to.bits < 32 {
        // Each comparison with its selection is one minimum or maximum instruction.
        let mut x = x.clone();
        for (test, limit) in [("fcmp ogt", min), ("fcmp olt", max)]
            .into_iter()
            .filter(|_| saturate)
        {
            let inside = f.compare(test, &x, &bound(limit));
            x = f.select(&inside, &x, &bound(limit));
        }
        let wide = f.cast("fptosi", &x, "i32");
        f.cast("trunc", &wide, to)
    } else {
        // A float cannot hold `max`, so the limits are put in afterwards.
        let mut value = f.cast(if min == 0 { "fptoui" } else { "fptosi" }, &x, to);
        if saturate {
            let high = f.compare("fcmp oge", &x, &bound(max + 1));
            value = f.select(&high, &value.splat(max), &value);
            let low = f.compare("fcmp ule", &x, &bound(min));
            value = f.select(&low, &value.splat(min), &value);
        }
        value
    };
    match nan {
        // A NaN has become `min` so far.
        Some(nan) => f.select(&nan, &value.splat(0), &value),
        None if saturate => value,
        // Out of range, OpenCL asks for some value, while LLVM gives poison.
        None => f.value(&value.ty, format!("freeze {value}")),
    }
}
