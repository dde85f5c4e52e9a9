//! Translates arithmetic, comparisons and casts, element by element.
//!
//! `half` arithmetic is done in `float`, which has enough bits for the rounded result to be exact.
//!
//! Assumes: an instruction that breaks one of LLVM's flags gives poison, on which no valid result
//! depends. `nsw` and `nuw` are kept with that meaning. `or disjoint` becomes a sum, and `zext
//! nneg` may become a sign extension, since they differ only where they are poison. Of the
//! fast-math flags only those that [`Flags`] names and `afn` are read. All others, `exact` and
//! `inbounds` among them, are dropped.

use super::values::{is_half, is_pointer, scalar_type};
use super::*;
use crate::llvm::{FloatPredicate, IntPredicate};
use crate::space;
use llvm_sys::{
    LLVMFastMathAllowContract, LLVMFastMathApproxFunc, LLVMFastMathNoInfs, LLVMFastMathNoNaNs,
};

pub fn flags(inst: llvm::Value) -> Flags {
    Flags {
        no_signed_wrap: inst.has_no_signed_wrap() || inst.is_disjoint_or(),
        no_unsigned_wrap: inst.has_no_unsigned_wrap() || inst.is_disjoint_or(),
        contract: inst.has_fast_math(LLVMFastMathAllowContract),
        relaxed: inst.has_fast_math(LLVMFastMathNoNaNs | LLVMFastMathNoInfs),
    }
}

impl<'m> Importer<'_, 'm> {
    /// Applies `apply` to the first elements of all `operands`, then to the second, and so on. `apply`
    /// sees a `half` as a `float`, and its result is rounded if `inst` has the type `half`.
    pub fn each(
        &mut self,
        inst: llvm::Value<'m>,
        operands: &[llvm::Value<'m>],
        apply: impl Fn(&mut Builder, &[Value]) -> Value,
    ) -> Result<Vec<Value>> {
        let mut columns = Vec::new();
        for &operand in operands {
            let mut parts = self.parts(operand)?;
            if is_half(operand.ty()) {
                parts
                    .iter_mut()
                    .for_each(|part| *part = self.b().cast(Cast::FromHalf, *part, Ty::F32));
            }
            columns.push(parts);
        }
        let mut b = self.b();
        let results = (0..columns[0].len()).map(|at| {
            let result = apply(
                &mut b,
                &columns.iter().map(|column| column[at]).collect::<Vec<_>>(),
            );
            if is_half(inst.ty()) {
                round_to_half(&mut b, result)
            } else {
                result
            }
        });
        Ok(results.collect())
    }

    /// Applies `op` to each element of `operands`.
    pub fn apply(
        &mut self,
        inst: llvm::Value<'m>,
        op: Op,
        operands: &[llvm::Value<'m>],
    ) -> Result<Vec<Value>> {
        let flags = flags(inst);
        self.each(inst, operands, |b, args| {
            let ty = if matches!(op, Op::Bin(_) | Op::Math(_)) {
                b.ty(args[0])
            } else {
                BOOL
            };
            b.inst(Inst {
                flags,
                ..Inst::new(op, ty, args)
            })
        })
    }

    pub fn arithmetic(&mut self, inst: llvm::Value<'m>, opcode: Opcode) -> Result<Vec<Value>> {
        use Opcode::*;
        let operands: Vec<_> = inst.operands().collect();
        let op = match opcode {
            LLVMOr if inst.is_disjoint_or() => Op::Bin(Bin::Add),
            LLVMFDiv => return self.divide(inst, &operands),
            LLVMFNeg => Op::Math(Math::Neg),
            LLVMFCmp => Op::FloatCmp(float_predicate(inst.float_predicate())),
            LLVMICmp if is_pointer(operands[0].ty()) => return self.compare_pointers(inst),
            LLVMICmp => Op::IntCmp(int_predicate(inst.int_predicate())),
            _ => match binary(opcode) {
                Some(op) => Op::Bin(op),
                None => return self.cast(inst, opcode),
            },
        };
        self.apply(inst, op, &operands)
    }

    fn divide(
        &mut self,
        inst: llvm::Value<'m>,
        operands: &[llvm::Value<'m>],
    ) -> Result<Vec<Value>> {
        let may_approximate = inst.has_fast_math(LLVMFastMathApproxFunc)
            || inst.block().is_some() && inst.metadata("fpmath").is_some();
        self.each(inst, operands, |b, args| {
            let is_one =
                b.f[args[0]].op == Op::Const(1.0_f32.to_bits().into()) && b.ty(args[0]) == Ty::F32;
            match b.f[args[1]].op {
                Op::Math(Math::Sqrt) if may_approximate && is_one => {
                    b.math(Math::Rsqrt, &[b.f[args[1]].args[0]])
                }
                _ => b.bin(Bin::FDiv, args[0], args[1]),
            }
        })
    }

    fn compare_pointers(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let op = int_predicate(inst.int_predicate());
        let (left, right) = (self.parts(inst.operand(0))?, self.parts(inst.operand(1))?);
        let space = scalar_type(inst.operand(0).ty()).address_space();
        let may_be_private = !matches!(space, Some(space::GLOBAL | space::CONSTANT | space::LOCAL));
        let is_signed = matches!(op, IntCmp::Sgt | IntCmp::Sge | IntCmp::Slt | IntCmp::Sle);
        let results = left.chunks(2).zip(right.chunks(2)).map(|(left, right)| {
            let addresses = (self.address(left), self.address(right));
            let mut b = self.b();
            let apart = b.compare(op, addresses.0, addresses.1);
            if is_signed && !may_be_private {
                // The program has cast the pointers to signed integers, so their addresses decide.
                return apart;
            }
            // Within one surface the offsets are compared, since taking an address would make a private
            // variable escape. The bias keeps a pointer that has gone past the start below the others.
            let ty = b.ty(left[1]);
            let bias = if is_signed || matches!(op, IntCmp::Eq | IntCmp::Ne) {
                b.f.constant(ty, 0)
            } else if may_be_private {
                b.f.constant(ty, 1 << 16)
            } else {
                // This puts the surface in the middle of the address space. A flat pointer gets none.
                let size = b.op(Op::Surface(Field::Size), ty, &[left[0]]);
                let zero = b.f.constant(ty, 0);
                let spare = b.bin(Bin::Sub, zero, size);
                b.bin_const(Bin::LShr, spare, 1)
            };
            let offsets = (
                b.bin(Bin::Add, left[1], bias),
                b.bin(Bin::Add, right[1], bias),
            );
            let together = b.compare(op, offsets.0, offsets.1);
            let same = b.compare(IntCmp::Eq, left[0], right[0]);
            b.select(same, together, apart)
        });
        Ok(results.collect())
    }

    fn cast(&mut self, inst: llvm::Value<'m>, opcode: Opcode) -> Result<Vec<Value>> {
        use Opcode::*;
        let types = self.types(inst.ty())?;
        let cast = match opcode {
            LLVMBitCast | LLVMPtrToInt | LLVMIntToPtr => {
                return self.reinterpret(inst.operand(0), inst.ty());
            }
            LLVMTrunc => Cast::Trunc,
            LLVMZExt if !inst.extends_non_negative() => Cast::ZExt,
            LLVMZExt if !self.prefers_signed(inst.operand(0)) => Cast::ZExt,
            LLVMZExt | LLVMSExt => Cast::SExt,
            LLVMFPExt => Cast::FpExt,
            LLVMFPTrunc if is_half(inst.ty()) => {
                return self.each(inst, &[inst.operand(0)], |_, args| args[0]);
            }
            LLVMFPTrunc => Cast::FpTrunc,
            LLVMFPToUI => Cast::FpToUi,
            LLVMFPToSI => Cast::FpToSi,
            LLVMUIToFP => Cast::UiToFp,
            LLVMSIToFP => Cast::SiToFp,
            _ => return Err(unsupported(inst)),
        };
        let ty = if is_half(inst.ty()) {
            Ty::F32
        } else {
            types[0]
        };
        self.each(inst, &[inst.operand(0)], |b, args| {
            b.cast(cast, args[0], ty)
        })
    }

    /// Whether an address can be taken apart further through a sign extension of `index`.
    fn prefers_signed(&self, index: llvm::Value<'m>) -> bool {
        index.has_no_signed_wrap() && !index.has_no_unsigned_wrap()
    }

    /// Reads the bits of `value` as another type. A pointer counts as its address, and may change width.
    pub fn reinterpret(
        &mut self,
        value: llvm::Value<'m>,
        to: llvm::Type<'m>,
    ) -> Result<Vec<Value>> {
        let (parts, types) = (self.parts(value)?, self.types(to)?);
        Ok(match (is_pointer(value.ty()), is_pointer(to)) {
            (true, true) => parts,
            (false, true) => parts
                .into_iter()
                .flat_map(|address| self.pointer_at(address))
                .collect(),
            (true, false) => {
                let resize = |pointer| {
                    let address = self.address(pointer);
                    self.b().resize(address, types[0], false)
                };
                parts.chunks(2).map(resize).collect()
            }
            (false, false) => self.b().regroup(&parts, types[0], types.len()),
        })
    }
}

/// A `double` is first rounded to the odd one of its two nearest floats, so that the second
/// rounding cannot mistake it for a tie.
pub fn round_to_half(b: &mut Builder, mut value: Value) -> Value {
    if b.ty(value) == Ty::F64 {
        let nearest = b.cast(Cast::FpTrunc, value, Ty::F32);
        let back = b.cast(Cast::FpExt, nearest, Ty::F64);
        let sizes = [back, value].map(|number| b.math(Math::Fabs, &[number]));
        let [above, inexact] = [FloatCmp::Ogt, FloatCmp::One].map(|op| {
            let holds = b.op(Op::FloatCmp(op), BOOL, &sizes);
            b.cast(Cast::ZExt, holds, I32)
        });
        let bits = b.cast(Cast::Bits, nearest, I32);
        let towards_zero = b.bin(Bin::Sub, bits, above);
        let odd = b.bin(Bin::Or, towards_zero, inexact);
        value = b.cast(Cast::Bits, odd, Ty::F32);
    }
    b.cast(Cast::ToHalf, value, I16)
}

fn binary(opcode: Opcode) -> Option<Bin> {
    Bin::from_name(
        &format!("{opcode:?}")
            .strip_prefix("LLVM")?
            .to_ascii_lowercase(),
    )
}

fn int_predicate(predicate: IntPredicate) -> IntCmp {
    use IntCmp::*;
    [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
        [predicate as usize - IntPredicate::LLVMIntEQ as usize]
}

fn float_predicate(predicate: FloatPredicate) -> FloatCmp {
    use FloatCmp::*;
    [
        False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True,
    ][predicate as usize]
}
