//! Computes the tags of an instruction's result from those of its operands.

use super::Tracker;
use super::tags::{self, element_bits, only_if, only_whole, set_bytes};
use crate::builtin::{LaneOperation, Primitive};
use crate::check::markers::Marker;
use crate::check::values::{across_lanes, shuffle_like};
use crate::llvm::Opcode::{self, *};
use crate::llvm::{Builder, IntPredicate, Type, Value};
use softgen_abi::check::shadow::repeated;

impl<'m> Tracker<'_, '_, 'm> {
    /// Returns the tags of an instruction that does not access memory.
    pub(super) fn compute(&mut self, inst: Value<'m>) -> Value<'m> {
        let layout = self.editor.module().layout();
        let ty = tags::type_for(layout, inst.ty()).expect("the flow has only values with tags");
        let b = &self.before(inst);
        let opcode = inst.opcode().expect("the value is an instruction");
        let operand = |index| self.operand_tags(b, inst, inst.operand(index));
        match opcode {
            LLVMPHI => b.phi(ty),
            LLVMFreeze | LLVMAddrSpaceCast => operand(0),
            LLVMBitCast => b.reinterpret(operand(0), ty),
            LLVMTrunc if tags::is_condition(inst.ty()) => {
                tags::convert(b, b.resize_each(operand(0), 8), ty)
            }
            LLVMZExt | LLVMSExt if tags::is_condition(inst.operand(0).ty()) => {
                tags::convert(b, operand(0), ty)
            }
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMPtrToInt | LLVMIntToPtr => {
                b.resize_each(operand(0), element_bits(ty.zero()))
            }
            LLVMSelect => {
                let chosen = b.choose(inst.operand(0), operand(1), operand(2));
                let alternatives = [inst.operand(1), inst.operand(2)];
                self.with_choice(b, inst, chosen, inst.operand(0), Some(&alternatives))
            }
            LLVMExtractElement => {
                let index = inst.operand(1);
                self.with_control(b, inst, b.extract(operand(0), index), index)
            }
            LLVMInsertElement => b.insert(operand(0), operand(1), inst.operand(2)),
            LLVMShuffleVector => shuffle_like(b, inst, operand(0), operand(1)),
            LLVMAnd | LLVMOr => b.larger(self.masked(b, inst, 0), self.masked(b, inst, 1)),
            LLVMShl | LLVMLShr | LLVMAShr => self.shift(b, inst, opcode),
            LLVMXor => self.exclusive_or(b, inst, ty),
            LLVMSub if inst.operand(0) == inst.operand(1) => ty.zero(),
            LLVMMul => b.larger(self.factor(b, inst, 0), self.factor(b, inst, 1)),
            LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem => {
                b.larger(only_whole(b, operand(0)), operand(1))
            }
            LLVMICmp => self.comparison(b, inst, ty),
            LLVMCall => self.call(b, inst, ty),
            _ => self.all_of(b, inst.operands(), ty),
        }
    }

    /// Returns the tags, of type `ty`, of a result that depends on all of `values`.
    fn all_of(
        &self,
        b: &Builder<'_, 'm>,
        values: impl Iterator<Item = Value<'m>>,
        ty: Type<'m>,
    ) -> Value<'m> {
        let known = values.filter_map(|value| self.tags.get(&value));
        known.fold(ty.zero(), |all, &tags| {
            b.larger(all, tags::convert(b, tags, ty))
        })
    }

    /// Adds to `own` the tags of `control`, which has decided what `inst` moves where.
    fn with_control(
        &self,
        b: &Builder<'_, 'm>,
        inst: Value<'m>,
        own: Value<'m>,
        control: Value<'m>,
    ) -> Value<'m> {
        let mut added = self.all_of(b, [control].into_iter(), own.ty());
        if self.flow.may_be_copy(inst) {
            added = tags::mark_computed(b, added);
        }
        b.larger(own, added)
    }

    /// Is like [`Self::with_control`], for a `condition` that has chosen the value of `inst`. It does
    /// not matter if all the `alternatives` are equal.
    pub(super) fn with_choice(
        &self,
        b: &Builder<'_, 'm>,
        inst: Value<'m>,
        own: Value<'m>,
        condition: Value<'m>,
        alternatives: Option<&[Value<'m>]>,
    ) -> Value<'m> {
        let controlled = self.with_control(b, inst, own, condition);
        let (Some([first, others @ ..]), Some(bits)) = (alternatives, inst.ty().scalar().bits())
        else {
            return controlled;
        };
        if controlled == own {
            return own;
        }
        let ty = inst.ty().with_int_elements(bits);
        let first = b.reinterpret(*first, ty);
        let differences = others.iter().fold(ty.zero(), |all, &other| {
            b.each(
                LLVMOr,
                all,
                b.each(LLVMXor, first, b.reinterpret(other, ty)),
            )
        });
        b.choose(b.is_set(differences), controlled, own)
    }

    /// Returns the tags that one operand of an `and` or an `or` passes on, given the other's value.
    fn masked(&self, b: &Builder<'_, 'm>, inst: Value<'m>, side: u32) -> Value<'m> {
        let own = self.operand_tags(b, inst, inst.operand(side));
        let other = inst.operand(1 - side);
        if own.is_zero() {
            return own;
        }
        let invert = |value| b.each_const(LLVMXor, value, u64::MAX);
        let is_and = inst.opcode() == Some(LLVMAnd);
        // This has the bits at which the result follows `own`.
        let open = if is_and { other } else { invert(other) };
        if tags::is_condition(inst.ty()) {
            let is_undefined = b.is_set(self.tags_of(other));
            only_if(b, b.each(LLVMOr, open, is_undefined), own)
        } else if is_and && !self.flow.is_merged(inst) {
            b.each(LLVMAnd, own, set_bytes(b, open))
        } else if other.is_constant() {
            b.each(LLVMAnd, own, invert(set_bytes(b, invert(open))))
        } else {
            // Testing each byte would make hash functions several times as long.
            only_if(b, b.equals(open, u64::MAX), own)
        }
    }

    /// A byte of the result is undefined if both of the bytes that it comes from are.
    fn shift(&self, b: &Builder<'_, 'm>, inst: Value<'m>, opcode: Opcode) -> Value<'m> {
        let own = self.operand_tags(b, inst, inst.operand(0));
        let count = inst.operand(1);
        if tags::is_condition(inst.ty()) {
            return own;
        }
        let bits = element_bits(own);
        let direction = if opcode == LLVMShl { LLVMShl } else { LLVMLShr };
        let whole_bytes = b.each_const(LLVMAnd, count, (bits - 8).into());
        let mut moved = b.each(direction, own, whole_bytes);
        let is_exact = b.equals(b.each_const(LLVMAnd, count, 7), 0);
        if self.flow.is_merged(inst) {
            let next = match bits {
                8 => own.ty().zero(),
                _ => b.each_const(direction, moved, 8),
            };
            moved = b.choose(is_exact, moved, b.each(LLVMAnd, moved, next));
        } else {
            let whole = b.each(direction, only_whole(b, own), whole_bytes);
            moved = b.choose(is_exact, moved, whole);
        }
        self.with_control(b, inst, moved, count)
    }

    /// `x ^ x` is defined, and `x ^ ((x ^ y) & mask)` takes each bit from either `x` or `y`.
    fn exclusive_or(&self, b: &Builder<'_, 'm>, inst: Value<'m>, ty: Type<'m>) -> Value<'m> {
        let orders = |value: Value<'m>, opcode| {
            let pair = (value.opcode() == Some(opcode)).then(|| [0, 1].map(|at| value.operand(at)));
            pair.into_iter().flat_map(|[a, b]| [(a, b), (b, a)])
        };
        let cancels = |(x, rest)| {
            let mut differences = orders(rest, LLVMAnd).flat_map(|(a, _)| orders(a, LLVMXor));
            rest == x || differences.any(|(a, _)| a == x)
        };
        match orders(inst, LLVMXor).any(cancels) {
            true => ty.zero(),
            false => self.all_of(b, inst.operands(), ty),
        }
    }

    /// Returns the tags that one factor of an integer product passes on. A defined 0 hides them.
    fn factor(&self, b: &Builder<'_, 'm>, inst: Value<'m>, side: u32) -> Value<'m> {
        let own = self.tags_of(inst.operand(side));
        let other = inst.operand(1 - side);
        if own.is_zero() || tags::is_condition(inst.ty()) {
            return own;
        }
        only_if(b, b.is_set(b.each(LLVMOr, other, self.tags_of(other))), own)
    }

    /// Two integers are certain to be unequal if their defined bytes differ.
    fn comparison(&self, b: &Builder<'_, 'm>, inst: Value<'m>, ty: Type<'m>) -> Value<'m> {
        use IntPredicate::{LLVMIntEQ, LLVMIntNE};
        let (x, y) = (inst.operand(0), inst.operand(1));
        let may_be_partial = self.flow.may_be_copy(x) || self.flow.may_be_copy(y);
        let is_number = x.ty().has_int_elements() && !tags::is_condition(x.ty());
        if !may_be_partial || !is_number || !matches!(inst.int_predicate(), LLVMIntEQ | LLVMIntNE) {
            return self.all_of(b, inst.operands(), ty);
        }
        let (of_x, of_y) = (self.tags_of(x), self.tags_of(y));
        let undefined = set_bytes(b, b.each(LLVMOr, of_x, of_y));
        let defined = b.each_const(LLVMXor, undefined, u64::MAX);
        let difference = b.each(LLVMAnd, b.each(LLVMXor, x, y), defined);
        let tags = only_if(b, b.equals(difference, 0), b.larger(of_x, of_y));
        tags::convert(b, tags, ty)
    }

    fn call(&mut self, b: &Builder<'_, 'm>, call: Value<'m>, ty: Type<'m>) -> Value<'m> {
        match (Marker::called_by(call), Primitive::called_by(call)) {
            (Some(marker @ Marker::Unwritten), _) => {
                ty.splat(repeated(self.origin_of(call, marker)))
            }
            (Some(marker @ Marker::Quotient), _) => {
                let undefined = ty.splat(repeated(self.origin_of(call, marker)));
                let divisor = call.operand(1);
                // A divisor that is itself undefined is not known to be 0.
                let is_zero = b.equals(b.each(LLVMOr, divisor, self.tags_of(divisor)), 0);
                b.choose(is_zero, undefined, self.tags_of(call.operand(0)))
            }
            (Some(_), _) => self.all_of(b, call.arguments().skip(1), ty),
            (_, Some(primitive @ (Primitive::Shuffle | Primitive::First))) => {
                let own = self.operand_tags(b, call, call.operand(0));
                let arguments: Vec<_> = [own].into_iter().chain(call.arguments().skip(1)).collect();
                across_lanes(b, primitive, &arguments, ty)
            }
            (_, Some(primitive)) => {
                let largest = self.editor.int(32, LaneOperation::UMax as u64);
                across_lanes(b, primitive, &[largest, self.tags_of(call.operand(1))], ty)
            }
            _ => self.intrinsic(b, call, ty),
        }
    }

    fn intrinsic(&self, b: &Builder<'_, 'm>, call: Value<'m>, ty: Type<'m>) -> Value<'m> {
        let name = call.callee().map_or("", Value::name);
        let is = |names: &[&str]| names.contains(&name.split('.').nth(1).unwrap_or(name));
        if is(&["fshl", "fshr"]) && call.operand(0) != call.operand(1) {
            return ty.zero();
        }
        let tags = self.all_of(b, call.arguments(), ty);
        match is(&["fshl", "fshr", "bswap", "bitreverse", "ctlz", "cttz"]) {
            true => only_whole(b, tags),
            false => tags,
        }
    }
}
