//! Computes integer instructions whose operands are known.

use super::*;

impl Function {
    /// Computes `value` from the numbers that `operand` gives, all read as signed. Returns `None` if an
    /// operand is unknown, or if the instruction's result is left to the processor.
    pub fn evaluate(&self, value: Value, operand: impl Fn(Value) -> Option<i64>) -> Option<i64> {
        let Inst { op, ty, args, .. } = &self[value];
        let is_integer = |ty: Ty| matches!(ty, Ty::Int(..=64));
        let bits = |position: usize| {
            let ty = Some(self[args[position]].ty).filter(|&ty| is_integer(ty))?;
            Some(ty.wrap(operand(args[position])? as u64))
        };
        let result = match *op {
            _ if !is_integer(*ty) => return None,
            Op::Copy | Op::Cast(Cast::Trunc | Cast::ZExt) => bits(0)?,
            Op::Cast(Cast::SExt) => operand(args[0])? as u64,
            Op::Bin(op) => binary(op, *ty, bits(0)?, bits(1)?)?,
            Op::IntCmp(op) => compare(op, self[args[0]].ty, bits(0)?, bits(1)?).into(),
            Op::Select => [bits(2)?, bits(1)?][bits(0)? as usize],
            _ => return None,
        };
        Some(ty.signed(result))
    }
}

/// Computes an integer operation on the bits of two numbers. The caller wraps the result to `ty`.
pub(super) fn binary(op: Bin, ty: Ty, a: u64, b: u64) -> Option<u64> {
    let shift = (b < ty.bits().into()).then_some(b);
    let [signed_a, signed_b] = [a, b].map(|bits| ty.signed(bits));
    match op {
        Bin::Add => Some(a.wrapping_add(b)),
        Bin::Sub => Some(a.wrapping_sub(b)),
        Bin::Mul => Some(a.wrapping_mul(b)),
        Bin::UDiv => a.checked_div(b),
        Bin::URem => a.checked_rem(b),
        Bin::SDiv if signed_b > 0 => Some((signed_a / signed_b) as u64),
        Bin::SRem if signed_b > 0 => Some((signed_a % signed_b) as u64),
        Bin::And => Some(a & b),
        Bin::Or => Some(a | b),
        Bin::Xor => Some(a ^ b),
        Bin::UMin => Some(a.min(b)),
        Bin::UMax => Some(a.max(b)),
        Bin::SMin => Some(signed_a.min(signed_b) as u64),
        Bin::SMax => Some(signed_a.max(signed_b) as u64),
        Bin::Shl => shift.map(|shift| a << shift),
        Bin::LShr => shift.map(|shift| a >> shift),
        Bin::AShr => shift.map(|shift| (signed_a >> shift) as u64),
        _ => None,
    }
}

/// Compares the bits of two numbers of type `ty`.
pub(super) fn compare(op: IntCmp, ty: Ty, a: u64, b: u64) -> bool {
    use IntCmp::*;
    let order = match op {
        Sgt | Sge | Slt | Sle if ty.bits() <= 64 => ty.signed(a).cmp(&ty.signed(b)),
        _ => a.cmp(&b),
    };
    match op {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}
