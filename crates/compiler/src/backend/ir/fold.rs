//! Constant folding and the algebraic identities that the passes rely on.
//!
//! LLVM has already optimised the kernel, so these rules only clean up after the import and after
//! our own passes. They also undo two of LLVM's canonical forms, which hide a 32-bit index inside
//! 64-bit arithmetic:
//!
//! ```text
//! x & 0xffffffff     =>   zext(trunc(x))
//! (x << 32) >> 30    =>   sext(trunc(x)) << 2
//! ```
//!
//! Assumes: a fold gives the same value in every lane, and makes no instruction with a flag. The
//! one exception is `undef`, for which a select may take its other operand. A fold may compute a
//! pure value again at another place, even after a loop. It must not do so for an operation across
//! lanes, whose result depends on the lanes and the iteration that it runs in.

use super::*;
use softgen_abi::frame::FLAT_SURFACE;

impl Builder<'_> {
    /// Returns a simpler value that equals `inst`, if there is one. It may reorder the operands.
    pub fn fold(&mut self, inst: &mut Inst) -> Option<Value> {
        if matches!(inst.op, Op::Bin(op) if op.commutes()) && self.f.is_literal(inst.args[0]) {
            inst.args.swap(0, 1);
        }
        let args = &inst.args;
        match inst.op {
            Op::Copy => Some(args[0]),
            Op::Bin(op) if !inst.ty.is_float() => self.fold_bin(op, inst.ty, args[0], args[1]),
            Op::IntCmp(op) => self.fold_compare(op, args[0], args[1]),
            Op::Cast(cast) => self.fold_cast(cast, inst.ty, args[0]),
            Op::Select => self.fold_select(args[0], args[1], args[2]),
            Op::Surface(_) if self.f.as_const(args[0]) == Some(FLAT_SURFACE.into()) => {
                Some(self.f.constant(inst.ty, 0))
            }
            Op::Any if self.f.is_literal(args[0]) => Some(args[0]),
            Op::First | Op::Shuffle if self.f.is_literal(args[1]) => Some(args[1]),
            _ => None,
        }
    }

    fn fold_bin(&mut self, op: Bin, ty: Ty, a: Value, b: Value) -> Option<Value> {
        use Bin::*;
        if a == b && matches!(op, And | Or) {
            return Some(a);
        }
        if op == Shl && self.f.as_const(a) == Some(0) {
            return Some(a);
        }
        let right = self.f.as_const(b)?;
        match (op, right) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | UDiv, 1) => return Some(a),
            (Mul | And, 0) => return Some(b),
            (URem, 1) => return Some(self.f.constant(ty, 0)),
            _ if ty.bits() > 64 => return None,
            (And, ones) if ones == ty.wrap(u64::MAX) => return Some(a),
            (Or, ones) if ones == ty.wrap(u64::MAX) => return Some(b),
            _ => {}
        }
        if let Some(left) = self.f.as_const(a) {
            return evaluate::binary(op, ty, left, right).map(|bits| self.f.constant(ty, bits));
        }
        let inner = &self.f[a];
        match (op, ty, right) {
            (Xor, ..) if inner.op == Op::Bin(Xor) && inner.args[1] == b => Some(inner.args[0]),
            (And, I64, 0xffff_ffff) => {
                let low = self.cast(Cast::Trunc, a, I32);
                Some(self.cast(Cast::ZExt, low, I64))
            }
            (AShr, I64, 27..=32) if self.low_half_is_zero(a, 4) => {
                let high = self.high_half(a);
                let index = self.cast(Cast::SExt, high, I64);
                Some(self.bin_const(Shl, index, 32 - right))
            }
            _ => None,
        }
    }

    fn low_half_is_zero(&self, value: Value, depth: u32) -> bool {
        let Inst { op, args, .. } = &self.f[value];
        match op {
            Op::Const(bits) => *bits as u32 == 0,
            _ if depth == 0 => false,
            Op::Bin(Bin::Shl) => matches!(self.f.as_const(args[1]), Some(32..64)),
            Op::Bin(Bin::Mul) => self.low_half_is_zero(args[1], depth - 1),
            Op::Bin(Bin::Add | Bin::Sub) => args
                .iter()
                .all(|&arg| self.low_half_is_zero(arg, depth - 1)),
            _ => false,
        }
    }

    /// The upper 32 bits of a value that passed `low_half_is_zero`.
    fn high_half(&mut self, value: Value) -> Value {
        let Inst { op, args, .. } = self.f[value].clone();
        let Op::Bin(op) = op else {
            return self
                .f
                .constant(I32, self.f.as_const(value).unwrap_or(0) >> 32);
        };
        let left = match op {
            Bin::Shl | Bin::Mul => self.cast(Cast::Trunc, args[0], I32),
            _ => self.high_half(args[0]),
        };
        let right = match op {
            Bin::Shl => self
                .f
                .constant(I32, self.f.as_const(args[1]).unwrap_or(32) - 32),
            _ => self.high_half(args[1]),
        };
        self.bin(op, left, right)
    }

    fn fold_compare(&mut self, op: IntCmp, a: Value, b: Value) -> Option<Value> {
        let (left, right) = match a == b {
            true => (0, 0),
            false => (self.f.as_const(a)?, self.f.as_const(b)?),
        };
        let holds = evaluate::compare(op, self.ty(a), left, right);
        Some(self.f.boolean(holds))
    }

    fn fold_cast(&mut self, cast: Cast, ty: Ty, value: Value) -> Option<Value> {
        use Cast::*;
        let from = self.ty(value);
        if from == ty {
            return Some(value);
        }
        match (cast, self.f[value].op) {
            // Converting before the shuffle lets one conversion serve the broadcasts of all lanes.
            // The new shuffle must run with the same lanes in the same iteration as the old one.
            (FromHalf | Bits, Op::Shuffle)
                if self.f.is_literal(self.f[value].args[2]) && self.is_in_block(value) =>
            {
                let mut shuffle = self.f[value].clone();
                shuffle.ty = ty;
                shuffle.args[1] = self.cast(cast, shuffle.args[1], ty);
                Some(self.inst(shuffle))
            }
            (Trunc | Bits, Op::Undef) => Some(self.f.undef(ty)),
            (Trunc | ZExt | Bits, Op::Const(bits)) => Some(self.f.constant(ty, bits)),
            (SExt, Op::Const(bits)) if ty.bits() <= 64 => {
                Some(self.f.constant(ty, from.signed(bits) as u64))
            }
            (Trunc, Op::Cast(inner @ (ZExt | SExt))) => {
                Some(self.resize(self.f[value].args[0], ty, inner == SExt))
            }
            (Bits, Op::Cast(inner @ Bits))
            | (ZExt | SExt, Op::Cast(inner @ ZExt))
            | (SExt, Op::Cast(inner @ SExt)) => Some(self.cast(inner, self.f[value].args[0], ty)),
            _ => None,
        }
    }

    fn is_in_block(&self, value: Value) -> bool {
        // An operand is usually among the latest instructions.
        let mut latest_first = self.f[self.block].insts.iter().rev();
        latest_first.any(|&other| other == value)
    }

    fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(holds) = self.f.as_const(condition) {
            return Some(if holds == 1 { a } else { b });
        }
        if a == b || self.f.is_undef(b) {
            return Some(a);
        }
        if self.f.is_undef(a) {
            return Some(b);
        }
        if self.ty(a) != BOOL {
            return None;
        }
        match (self.f.as_const(a), self.f.as_const(b)) {
            (_, Some(0)) => Some(self.bin(Bin::And, condition, a)),
            (Some(1), _) => Some(self.bin(Bin::Or, condition, b)),
            (Some(0), _) => {
                let otherwise = self.not(condition);
                Some(self.bin(Bin::And, otherwise, b))
            }
            _ => None,
        }
    }
}
