//! Makes a program's fast math no better than it must be, for the freedom `accuracy` of `--vary`.
//!
//! Needs: built-ins that are still calls, so that the library's own arithmetic stays exact.
//! Leaves: calls of small helper functions, which are inlined as built-ins are.
//!
//! ```text
//! y = native_sin(x)   =>   y = add_error(native_sin(x))
//! y = mul24(a, b)     =>   y = mul24(low_24_bits(a), low_24_bits(b))
//! y = mad(a, b, c)    =>   y = multiply_then_add(a, b, c)     or     y = fma(a, b, c)
//! ```
//!
//! An error is a function of the seed and of the exact result, so equal calls give equal results.

use crate::Result;
use crate::assembly::BinaryOp::{AShr, Add, And, FAdd, FMul, LShr, Mul, Shl, Sub, Xor};
use crate::assembly::{
    Assembly, CastOp, Convention, Intrinsic, Operand, Predicate, Signature, Type, Writer,
};
use crate::builtin::signature::{self, Class, mangle, split_name};
use crate::builtin::{Builtin, ErrorBound, Latitude};
use crate::llvm::{Editor, Module, Value};
use llvm_sys::LLVMFastMathApproxFunc;
use rustc_hash::FxHashMap;
use softgen_abi::settings::Choices;

const FRACTION_BITS: u64 = 23;
const EXPONENT_BIAS: u64 = 127;
const SMALLEST_NORMAL: u64 = 1 << FRACTION_BITS;
const INFINITY: u64 = 0xff << FRACTION_BITS;
const MAGNITUDE: u64 = 0x7fff_ffff;

/// What is done to one call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    AddError(ErrorBound),
    Narrow { is_signed: bool },
    Unfuse,
    Fuse,
}

pub fn apply(module: &mut Module, choices: Choices) -> Result<()> {
    // A plain run fuses on nearly every host, so the first seed does not.
    let fuses = choices.seed().is_multiple_of(2);
    let mut assembly = Assembly::default();
    module.edit(|editor| {
        let mut helpers = FxHashMap::default();
        let instructions = editor.module().functions().flat_map(Value::instructions);
        for call in instructions.collect::<Vec<_>>() {
            let Some(change) = change_for(call, fuses) else {
                continue;
            };
            let number = helpers.len();
            let helper = helpers
                .entry((change, call.ty()))
                .or_insert_with(|| define_helper(&mut assembly, change, call, number, choices));
            rewrite(editor, call, change, helper);
        }
    });
    if assembly.is_empty() {
        return Ok(());
    }
    module.link_all(Module::parse_text(module.context(), &assembly.to_string())?)
}

fn change_for(call: Value, fuses: bool) -> Option<Change> {
    let callee = call.callee()?;
    // This is `a * b + c` in the source, which the compiler is free to contract.
    if callee.name().starts_with("llvm.fmuladd.") {
        return (!fuses).then_some(Change::Unfuse);
    }
    let latitude = Builtin::declared_by(callee)?.latitude()?;
    let overload = signature::Signature::demangle(callee.name())?;
    let &signature::Type::Number(scalar, _) = overload.params.first()? else {
        return None;
    };
    let is_float = Type::from(call.ty()).scalar() == Type::FLOAT;
    match latitude {
        Latitude::Relaxed(_) if !call.has_fast_math(LLVMFastMathApproxFunc) => None,
        Latitude::Reduced(bound) | Latitude::Relaxed(bound) => {
            is_float.then_some(Change::AddError(bound))
        }
        Latitude::Product24 => Some(Change::Narrow {
            is_signed: scalar.class == Class::Signed,
        }),
        Latitude::MultiplyAdd if fuses => Some(Change::Fuse),
        Latitude::MultiplyAdd => Some(Change::Unfuse),
    }
}

fn rewrite<'m>(editor: &Editor<'m>, call: Value<'m>, change: Change, helper: &str) {
    let builder = editor.before(call);
    let help = |arguments: &[Value<'m>]| builder.call_named(helper, call.ty(), arguments);
    let result = match change {
        Change::AddError(_) => help(&[builder.copy(call)]),
        Change::Fuse | Change::Unfuse => help(&call.arguments().collect::<Vec<_>>()),
        Change::Narrow { .. } => {
            for index in 0..2 {
                editor.set_operand(call, index, help(&[call.operand(index)]));
            }
            return;
        }
    };
    editor.replace_uses(call, result);
    editor.erase(call);
}

/// Adds the function that makes `change` to calls of this type, and returns its symbol.
fn define_helper(
    assembly: &mut Assembly,
    change: Change,
    call: Value,
    number: usize,
    choices: Choices,
) -> String {
    let symbol = format!("softgen.inexact.{number}");
    let ty = Type::from(call.ty());
    let arity = if change == Change::Unfuse { 3 } else { 1 };
    let signature = Signature::new(symbol.as_str(), ty, vec![ty; arity]);
    let mut w = Writer::new(signature.with_convention(Convention::SpirFunction));
    let params = w.params();
    let result = match change {
        Change::Fuse => {
            let overload = call.callee().and_then(|callee| split_name(callee.name()));
            return mangle("fma", overload.map_or("", |(_, params)| params));
        }
        Change::Unfuse => {
            let product = w.binary(FMul, params[0], params[1]);
            w.binary(FAdd, product, params[2])
        }
        Change::Narrow { is_signed } => {
            let high = w.binary_const(Shl, params[0], 8);
            w.binary_const(if is_signed { AShr } else { LShr }, high, 8)
        }
        Change::AddError(bound) => add_error(&mut w, params[0], bound, choices),
    };
    w.ret(result);
    assembly.define(w);
    symbol
}

/// Returns `exact` with an error that is safely within `bound`, even with the library's own error
/// and where the size of an ulp changes. Zeros, denormals, infinities and NaNs stay as they are.
fn add_error(w: &mut Writer, exact: Operand, bound: ErrorBound, choices: Choices) -> Operand {
    let words = exact.ty.with_element(Type::I32);
    let bits = w.reinterpret(exact, words);
    let magnitude = w.binary_const(And, bits, MAGNITUDE);
    let keyed = w.binary_const(Xor, magnitude, choices.bits(0));
    let random = w.binary_const(Mul, keyed, choices.bits(1) | 1);
    let is_negative = w.compare_const(Predicate::Slt, random, 0);
    let signed = |w: &mut Writer, size: Operand| {
        let negated = w.binary(Sub, words.constant(0), size);
        w.select(is_negative, negated, size)
    };
    // This is from 2048 to 3578, which is between a quarter and seven sixteenths of 8192.
    let byte = w.binary_const(LShr, random, 23);
    let byte = w.binary_const(And, byte, 0xff);
    let spread = w.binary_const(Mul, byte, 6);
    let share = w.binary_const(Add, spread, 2048);
    let add_ulps = |w: &mut Writer, size: Operand| {
        let error = signed(w, size);
        w.binary(Add, bits, error)
    };
    // The error is less than 2 to the given power.
    let add_absolute = |w: &mut Writer, power: i32| {
        let error = signed(w, share);
        let error = w.cast(CastOp::SiToFp, error, Type::FLOAT);
        let error = w.binary(FMul, error, exact.ty.float_constant(2_f64.powi(power - 12)));
        let sum = w.binary(FAdd, exact, error);
        w.reinterpret(sum, words)
    };
    let changed = match bound {
        ErrorBound::Ulps(ulps) => {
            let size = w.binary_const(LShr, share, (8192 / ulps).ilog2().into());
            add_ulps(w, size)
        }
        ErrorBound::Trigonometric => add_absolute(w, -11),
        ErrorBound::Exponential => {
            // Half of the result's exponent is less than the argument.
            let biased = w.binary_const(LShr, magnitude, FRACTION_BITS);
            let exponent = w.binary_const(Sub, biased, EXPONENT_BIAS);
            let negated = w.binary(Sub, words.constant(0), exponent);
            let distance = w.intrinsic(Intrinsic::SMax, &[exponent, negated]);
            let size = w.binary_const(LShr, distance, 1);
            add_ulps(w, size)
        }
        ErrorBound::Logarithmic => {
            // In each base, a logarithm below a quarter has its argument between 0.5 and 2.
            let is_small = w.compare_const(Predicate::Ult, magnitude, 0.25_f32.to_bits().into());
            let changed = add_absolute(w, -21);
            w.select(is_small, changed, bits)
        }
    };
    let [was_normal, stays_normal] = [bits, changed].map(|bits| is_normal(w, bits));
    let applies = w.binary(And, was_normal, stays_normal);
    let result = w.select(applies, changed, bits);
    w.reinterpret(result, exact.ty)
}

fn is_normal(w: &mut Writer, bits: Operand) -> Operand {
    let magnitude = w.binary_const(And, bits, MAGNITUDE);
    let above = w.binary_const(Sub, magnitude, SMALLEST_NORMAL);
    w.compare_const(Predicate::Ult, above, INFINITY - SMALLEST_NORMAL)
}
