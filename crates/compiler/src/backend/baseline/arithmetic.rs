//! Binary operators, comparisons and selections, for scalars and vectors.

use super::code::{RAX, RCX, RDX, Register, UNUSED, YMM0, YMM1};
use super::function::Generator;
use super::opcodes::*;
use super::values::{
    Place, Value, is_float, is_mask, is_simd, lane_integer, lane_size, pieces, size,
};
use crate::assembly::BinaryOp::{self, *};
use crate::assembly::{Predicate, Type};

/// Returns the form of an instruction for the lanes of `ty`, if there is one.
pub fn for_lanes(forms: BySize, ty: Type) -> Option<Vex> {
    forms[lane_size(ty).ilog2() as usize]
}

/// Returns the form of a floating-point instruction for `ty`.
pub fn for_floats(op: Vex, ty: Type) -> Vex {
    let prefix = u8::from(ty.count() == 1) << 1 | u8::from(ty.element_bits() == 64);
    Vex { prefix, ..op }
}

/// Returns the bytes that instructions on general registers work with for `ty`.
pub fn operand_size(ty: Type) -> u32 {
    if ty.element_bits() > 32 { 8 } else { 4 }
}

impl Generator<'_> {
    /// Makes a value for SIMD registers. `write` makes the piece with a given number in a given register.
    pub fn piecewise(
        &mut self,
        ty: Type,
        mut write: impl FnMut(&mut Self, u32, Register),
    ) -> Value {
        let result = self.r.fresh(ty);
        for piece in 0..pieces(ty) {
            let to = self.r.define(result, piece);
            write(self, piece, to);
        }
        result
    }

    /// Applies an instruction, which may end with `immediate` bytes, to each piece of `a` and `b`.
    pub fn apply(&mut self, op: Vex, immediate: &[u8], a: Value, b: Value) -> Value {
        self.piecewise(a.ty, |g, piece, to| {
            let (a, b, size) = (
                g.r.piece_in_register(a, piece, YMM0),
                g.r.piece(b, piece),
                size(a.ty),
            );
            g.r.code.vex(op, size, to, a, b);
            g.r.code.bytes(immediate);
        })
    }

    /// Like [`Self::apply`], for an instruction that has one source.
    pub fn apply_unary(&mut self, op: Vex, immediate: &[u8], a: Value) -> Value {
        self.piecewise(a.ty, |g, piece, to| {
            let source = g.r.piece(a, piece);
            g.r.code.vex(op, size(a.ty), to, UNUSED, source);
            g.r.code.bytes(immediate);
        })
    }

    /// Makes an integer. `write` leaves it in the given register, with zeros above its own bits.
    pub fn integer(&mut self, ty: Type, write: impl FnOnce(&mut Self, Register)) -> Value {
        let result = self.r.fresh(ty);
        let to = self.r.define(result, 0);
        write(self, to);
        result
    }

    pub fn clear_high_bits(&mut self, register: Register, ty: Type) {
        match ty.element_bits() {
            64 => {}
            32 => self.r.code.integer(MOV, 4, register, register),
            bits @ ..32 => {
                self.r
                    .code
                    .with_immediate(AND, 4, register, (u32::MAX >> (32 - bits)) as i32)
            }
            bits => {
                self.r.code.shift(SHL, register, 64 - bits);
                self.r.code.shift(SHR, register, 64 - bits);
            }
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let ty = a.ty;
        if !is_simd(ty) {
            return self.scalar_binary(op, a, b);
        }
        let instruction = match op {
            And => for_lanes(VPAND, ty),
            Or => for_lanes(VPOR, ty),
            Xor => for_lanes(VPXOR, ty),
            _ if is_mask(ty) => None,
            Add => for_lanes(VPADD, ty),
            Sub => for_lanes(VPSUB, ty),
            Mul => for_lanes(VPMULL, ty),
            Shl => for_lanes(VPSLLV, ty).map(|op| op.wide_if(lane_size(ty) == 8)),
            LShr => for_lanes(VPSRLV, ty).map(|op| op.wide_if(lane_size(ty) == 8)),
            AShr => for_lanes(VPSRAV, ty),
            FAdd => Some(for_floats(VADD, ty)),
            FSub => Some(for_floats(VSUB, ty)),
            FMul => Some(for_floats(VMUL, ty)),
            FDiv => Some(for_floats(VDIV, ty)),
            UDiv | SDiv | URem | SRem | FRem => None,
        };
        match (instruction, op, ty.element_bits()) {
            (Some(instruction), ..) => self.apply(instruction, &[], a, b),
            (_, _, ..32) => self.binary_as(Type::I32, op, a, b),
            (_, Mul, _) => {
                let [high_a, high_b] = [a, b].map(|it| self.binary(LShr, it, a.like(32)));
                let [low, left, right] = [(a, b), (high_a, b), (a, high_b)]
                    .map(|(x, y)| self.apply(VPMULUDQ, &[], x, y));
                let middle = self.binary(Add, left, right);
                let middle = self.binary(Shl, middle, a.like(32));
                self.binary(Add, low, middle)
            }
            (_, AShr, _) => {
                let signs = self.integer_lanes(VPCMPGT, a.like(0), a);
                let positive = self.binary(Xor, a, signs);
                let shifted = self.binary(LShr, positive, b);
                self.binary(Xor, shifted, signs)
            }
            _ => self.map_lanes(ty, [a, b], |g, [a, b]| g.binary(op, a, b)),
        }
    }

    /// Applies an instruction that exists for lanes of every size.
    fn integer_lanes(&mut self, forms: BySize, a: Value, b: Value) -> Value {
        self.apply(for_lanes(forms, a.ty).expect("all forms exist"), &[], a, b)
    }

    /// Applies `op` to integers that have been extended to the type `wide`.
    fn binary_as(&mut self, wide: Type, op: BinaryOp, a: Value, b: Value) -> Value {
        let is_signed = matches!(op, AShr | SDiv | SRem);
        let [x, y] = [a, b].map(|it| self.resize(it, wide, is_signed));
        let result = self.binary(op, x, y);
        self.resize(result, a.ty, false)
    }

    fn scalar_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let size = operand_size(a.ty);
        let is_partial = a.ty.element_bits() < 8 * size;
        if is_partial && matches!(op, AShr | SDiv | SRem) {
            return self.binary_as(Type::int(8 * size), op, a, b);
        }
        self.integer(a.ty, |g, to| {
            g.r.copy_integer(a, to);
            match op {
                Add => g.combine(ADD, to, b),
                Sub => g.combine(SUB, to, b),
                And => g.combine(AND, to, b),
                Or => g.combine(OR, to, b),
                Xor => g.combine(XOR, to, b),
                Mul => {
                    let b = g.r.integer(b, RAX);
                    g.r.code.integer(IMUL, size, to, b);
                }
                Shl => g.shift(SHL, to, b),
                LShr => g.shift(SHR, to, b),
                AShr => g.shift(SAR, to, b),
                _ => g.divide(op, to, b),
            }
            if is_partial && !matches!(op, And | Or | Xor) {
                g.clear_high_bits(to, a.ty);
            }
        })
    }

    /// Applies one of the instructions from `ADD` to `CMP` to `register` and `b`.
    fn combine(&mut self, opcode: Opcode, register: Register, b: Value) {
        let size = operand_size(b.ty);
        match b.place {
            Place::Constant(bits) if size == 4 || i32::try_from(bits as i64).is_ok() => self
                .r
                .code
                .with_immediate(opcode, size, register, bits as i32),
            _ => {
                let b = self.r.integer(b, RCX);
                self.r.code.integer(opcode, size, register, b);
            }
        }
    }

    fn shift(&mut self, instruction: Unary, register: Register, count: Value) {
        self.r.copy_integer(count, RCX);
        self.r
            .code
            .unary(instruction, operand_size(count.ty), register);
    }

    fn divide(&mut self, op: BinaryOp, register: Register, divisor: Value) {
        let size = operand_size(divisor.ty);
        let divisor = self.r.integer(divisor, RCX);
        let code = &mut *self.r.code;
        code.integer(MOV, size, RAX, register);
        if matches!(op, SDiv | SRem) {
            code.bytes(if size == 8 { CQO } else { CDQ });
            code.unary(IDIV, size, divisor);
        } else {
            code.load_immediate(RDX, 0);
            code.unary(DIV, size, divisor);
        }
        let result = if matches!(op, UDiv | SDiv) { RAX } else { RDX };
        code.integer(MOV, size, register, result);
    }

    pub fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        if !is_simd(a.ty) {
            return self.scalar_compare(predicate, a, b);
        }
        let lanes = match is_float(a.ty) {
            true => self.apply(for_floats(VCMP, a.ty), &[float_test(predicate)], a, b),
            false => self.compare_integer_lanes(predicate, a, b),
        };
        let result = if a.ty.is_vector() {
            let lanes = lanes.with_element(lane_integer(a.ty));
            self.resize(lanes, Type::I32, true).with_element(Type::BOOL)
        } else {
            self.sign_bits(lanes, Type::BOOL)
        };
        self.comparison = Some((result, predicate, [a, b]));
        result
    }

    /// Returns lanes as wide as those of `a`, with all bits set where `predicate` holds.
    fn compare_integer_lanes(&mut self, predicate: Predicate, mut a: Value, mut b: Value) -> Value {
        use Predicate::*;
        if matches!(predicate, Ugt | Uge | Ult | Ule) {
            [a, b] = [a, b].map(|it| self.binary(Xor, it, it.sign_bit()));
        }
        let lanes = match predicate {
            Eq | Ne => self.integer_lanes(VPCMPEQ, a, b),
            Sgt | Ugt | Sle | Ule => self.integer_lanes(VPCMPGT, a, b),
            _ => self.integer_lanes(VPCMPGT, b, a),
        };
        match predicate {
            Ne | Sle | Ule | Sge | Uge => self.binary(Xor, lanes, lanes.like(u64::MAX)),
            _ => lanes,
        }
    }

    fn scalar_compare(&mut self, predicate: Predicate, mut a: Value, mut b: Value) -> Value {
        use Predicate::*;
        let condition = match predicate {
            Eq => Condition::Equal,
            Ne => Condition::NotEqual,
            Ugt => Condition::Above,
            Uge => Condition::AboveOrEqual,
            Ult => Condition::Below,
            Ule => Condition::BelowOrEqual,
            Sgt => Condition::Greater,
            Sge => Condition::GreaterOrEqual,
            Slt => Condition::Less,
            _ => Condition::LessOrEqual,
        };
        if matches!(predicate, Sgt | Sge | Slt | Sle) {
            let whole = Type::int(8 * operand_size(a.ty));
            [a, b] = [a, b].map(|it| self.resize(it, whole, true));
        }
        self.integer(Type::BOOL, |g, to| {
            let a = g.r.integer_in_register(a, RAX);
            g.combine(CMP, a, b);
            g.r.code.set_al_if(condition);
            g.r.code.integer(MOVZX_BYTE, 4, to, RAX);
        })
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let ty = yes.ty;
        if !is_simd(ty) {
            return self.integer(ty, |g, to| {
                g.r.copy_integer(yes, to);
                let (condition, no) = (g.r.integer(condition, RAX), g.r.integer(no, RCX));
                g.r.code.with_immediate(CMP, 4, condition, 0);
                g.r.code.integer(CMOVE, 8, to, no);
            });
        }
        // LLVM uses these instructions too. Unlike a blend, they flush denormals if the kernel does.
        for (predicate, instruction) in [(Predicate::FOlt, VMIN), (Predicate::FOgt, VMAX)] {
            if self.comparison == Some((condition, predicate, [yes, no])) {
                return self.apply(for_floats(instruction, ty), &[], yes, no);
            }
        }
        let mut lanes = self.resize(condition, lane_integer(ty), true);
        if !lanes.ty.is_vector() {
            lanes = self.splat(lanes, ty.count());
        }
        let blend = if lane_size(ty) < 4 {
            VPBLENDVB
        } else {
            VBLENDVPS
        };
        self.piecewise(ty, |g, piece, to| {
            let chooser = g.r.piece_in_register(lanes, piece, YMM1);
            let (no, yes) = (
                g.r.piece_in_register(no, piece, YMM0),
                g.r.piece(yes, piece),
            );
            g.r.code.vex(blend, size(ty), to, no, yes);
            g.r.code.bytes(&[chooser.0 << 4]);
        })
    }
}

/// Returns the number by which `VCMP` knows a predicate.
fn float_test(predicate: Predicate) -> u8 {
    use Predicate::*;
    let tests = [
        FOeq, FOlt, FOle, FUno, FUne, FUge, FUgt, FOrd, FUeq, FUlt, FUle, FFalse, FOne, FOge, FOgt,
        FTrue,
    ];
    let number = tests.iter().position(|&test| test == predicate);
    number.expect("the predicate compares floats") as u8
}
