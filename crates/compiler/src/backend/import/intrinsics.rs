//! Translates LLVM's intrinsics: those that the built-in library uses and those that optimisation introduces.
//!
//! Assumes: nothing that an intrinsic promises. `assume` is dropped, and so is the operand that
//! lets `abs`, `ctlz` and `cttz` give poison.

use super::arithmetic::round_to_half;
use super::values::is_half;
use super::*;

/// These intrinsics only describe the program to the optimiser, and do nothing.
const HINTS: [&str; 11] = [
    "lifetime.",
    "dbg.",
    "assume",
    "experimental.noalias.",
    "invariant.",
    "prefetch",
    "donothing",
    "sideeffect",
    "trap",
    "debugtrap",
    "clear_cache",
];

impl<'m> Importer<'_, 'm> {
    /// Translates a call of the intrinsic `llvm.NAME`.
    pub fn intrinsic(&mut self, call: llvm::Value<'m>, name: &str) -> Result<Vec<Value>> {
        let args: Vec<_> = call.arguments().collect();
        if HINTS.iter().any(|hint| name.starts_with(hint)) {
            return Ok(self
                .types(call.ty())?
                .into_iter()
                .map(|ty| self.f.undef(ty))
                .collect());
        }
        let is_type = |word: &&str| word.contains(|letter: char| letter.is_ascii_digit());
        let name = name
            .split('.')
            .take_while(|word| !is_type(word))
            .collect::<Vec<_>>()
            .join(".");
        let name = name.as_str();
        match name {
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.copy_or_fill(call, name)
            }
            "expect" | "expect.with.probability" | "canonicalize" | "arithmetic.fence" => {
                self.parts(args[0])
            }
            "is.constant" => Ok(vec![self.f.boolean(false)]),
            "allow.runtime.check" => Ok(vec![self.f.boolean(true)]),
            // This is C's number for rounding to nearest.
            "get.rounding" => Ok(vec![self.f.constant(I32, 1)]),
            // The size is not known, so the answer is the bound that the second operand asks for.
            "objectsize" => {
                let ty = self.types(call.ty())?[0];
                let bound = if args[1].is_zero() { u64::MAX } else { 0 };
                Ok(vec![self.f.constant(ty, bound)])
            }
            "abs" | "ctlz" | "cttz" => self.apply(
                call,
                Op::Math(Math::from_name(name).ok_or_else(|| unsupported(call))?),
                &args[..1],
            ),
            "trunc" => self.apply(call, Op::Math(Math::Truncate), &args),
            "roundeven" | "nearbyint" => self.apply(call, Op::Math(Math::Rint), &args),
            "fabs" | "copysign" if is_half(call.ty()) => self.half_sign(&args),
            "fma" if is_half(call.ty()) => self.each(call, &args, |b, args| {
                let wide: Vec<Value> = args
                    .iter()
                    .map(|&arg| b.cast(Cast::FpExt, arg, Ty::F64))
                    .collect();
                b.math(Math::MulAdd, &wide)
            }),
            "is.fpclass" => self.classify(call, args[0], args[1].as_u64().unwrap_or(0) as u16),
            "ptrmask" => {
                let pointer = self.parts(args[0])?;
                let (address, mask) = (self.address(&pointer), self.scalar(args[1])?);
                let mut b = self.b();
                let masked = b.bin(Bin::And, address, mask);
                let dropped = b.bin(Bin::Sub, address, masked);
                Ok(vec![pointer[0], b.bin(Bin::Sub, pointer[1], dropped)])
            }
            "scmp" | "ucmp" => {
                let ty = self.types(call.ty())?[0];
                let orders = if name == "scmp" {
                    [IntCmp::Sgt, IntCmp::Slt]
                } else {
                    [IntCmp::Ugt, IntCmp::Ult]
                };
                self.each(call, &args, |b, args| {
                    let [above, below] = orders.map(|order| {
                        let holds = b.compare(order, args[0], args[1]);
                        b.cast(Cast::ZExt, holds, ty)
                    });
                    b.bin(Bin::Sub, above, below)
                })
            }
            _ if name.ends_with(".with.overflow") => self.with_overflow(call, name),
            _ if name.starts_with("vector.reduce.") => {
                let op = match &name["vector.reduce.".len()..] {
                    "fmin" => Bin::FMin,
                    "fmax" => Bin::FMax,
                    other => Bin::from_name(other)
                        .filter(|op| op.commutes())
                        .ok_or_else(|| unsupported(call))?,
                };
                let mut parts = self.parts(args[0])?;
                let mut b = self.b();
                let is_half = is_half(call.ty());
                if is_half {
                    parts
                        .iter_mut()
                        .for_each(|part| *part = b.cast(Cast::FromHalf, *part, Ty::F32));
                }
                let result = parts
                    .into_iter()
                    .reduce(|left, right| b.bin(op, left, right));
                let narrow = |wide| {
                    if is_half {
                        round_to_half(&mut b, wide)
                    } else {
                        wide
                    }
                };
                Ok(Vec::from_iter(result.map(narrow)))
            }
            _ => {
                let op = Bin::from_name(name)
                    .map(Op::Bin)
                    .or(Math::from_name(name).map(Op::Math));
                self.apply(call, op.ok_or_else(|| unsupported(call))?, &args)
            }
        }
    }

    /// Translates `fabs` or `copysign` for `half`. Both must leave the other bits of a NaN alone.
    fn half_sign(&mut self, args: &[llvm::Value<'m>]) -> Result<Vec<Value>> {
        let mut parts = self.parts(args[0])?;
        parts
            .iter_mut()
            .for_each(|part| *part = self.b().bin_const(Bin::And, *part, 0x7fff));
        if let Some(&signs) = args.get(1) {
            for (part, sign) in parts.iter_mut().zip(self.parts(signs)?) {
                let sign = self.b().bin_const(Bin::And, sign, 0x8000);
                *part = self.b().bin(Bin::Or, *part, sign);
            }
        }
        Ok(parts)
    }

    fn classify(
        &mut self,
        call: llvm::Value<'m>,
        number: llvm::Value<'m>,
        classes: u16,
    ) -> Result<Vec<Value>> {
        if !is_half(number.ty()) {
            return self.apply(call, Op::FloatClass(classes), &[number]);
        }
        // Conversion would make a subnormal half normal, so its fields are moved into a float's instead.
        let parts = self.parts(number)?;
        let mut b = self.b();
        let results = parts.into_iter().map(|half| {
            let wide = b.cast(Cast::SExt, half, I32);
            let shifted = b.bin_const(Bin::Shl, wide, 13);
            let finite = b.bin_const(Bin::And, shifted, 0x8fff_e000);
            let special = b.bin_const(Bin::Or, finite, 0x7000_0000);
            let exponent = b.bin_const(Bin::And, wide, 0x7c00);
            let is_special = b.compare_const(IntCmp::Eq, exponent, 0x7c00);
            let bits = b.select(is_special, special, finite);
            let float = b.cast(Cast::Bits, bits, Ty::F32);
            b.op(Op::FloatClass(classes), BOOL, &[float])
        });
        Ok(results.collect())
    }

    /// Does the operation at twice the width. It has overflowed if truncation changes its result.
    fn with_overflow(&mut self, call: llvm::Value<'m>, name: &str) -> Result<Vec<Value>> {
        let signed = name.starts_with('s');
        let op = Bin::from_name(&name[1..4]).ok_or_else(|| unsupported(call))?;
        let (mut results, mut overflows) = (Vec::new(), Vec::new());
        for (left, right) in self
            .parts(call.operand(0))?
            .into_iter()
            .zip(self.parts(call.operand(1))?)
        {
            let mut b = self.b();
            let (ty, wide) = (b.ty(left), Ty::int(b.ty(left).bits() * 2));
            let (left, right) = (b.resize(left, wide, signed), b.resize(right, wide, signed));
            let exact = b.bin(op, left, right);
            let result = b.resize(exact, ty, signed);
            let back = b.resize(result, wide, signed);
            overflows.push(b.compare(IntCmp::Ne, back, exact));
            results.push(result);
        }
        Ok([results, overflows].concat())
    }
}
