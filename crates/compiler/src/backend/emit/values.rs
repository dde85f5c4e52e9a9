//! How each value of the IR is represented in LLVM, and the conversions between representations.
//!
//! A value's *compact* form is the smallest that describes all of its lanes. It is what is held in
//! registers, passed between blocks and saved at a barrier. Its *vector* form has every lane, and
//! is made from the compact form wherever it is needed. With four lanes:
//!
//! | Shape | Compact form | Vector form |
//! | --- | --- | --- |
//! | uniform | `i32 n` | `<n, n, n, n>` |
//! | strided by 2 | `i32 i`, the first lane | `<i, i + 2, i + 4, i + 6>` |
//! | varying | `<4 x i32>` | the same |
//! | a varying condition | `<4 x i32>` with lanes of 0 or -1 | `<4 x i1>` |
//!
//! The last row applies to processors without mask registers. Their comparisons give such words
//! and their blends take them, but LLVM would pack a `<4 x i1>` into bytes at the end of each block.

use super::processor::Processor;
use crate::assembly::{BinaryOp, CastOp, Operand, Type, Writer};
use crate::backend::analysis::shapes::Shape;
use crate::backend::ir::{BOOL, Op, Ty, Value};
use crate::backend::unit::Vectorised;
use rustc_hash::FxHashMap;

impl From<Ty> for Type {
    fn from(ty: Ty) -> Self {
        match ty {
            Ty::Void => Self::VOID,
            Ty::Int(bits) => Self::int(bits.into()),
            Ty::F32 => Self::FLOAT,
            Ty::F64 => Self::DOUBLE,
        }
    }
}

/// Where the compact form of a value is found.
#[derive(Clone, Copy)]
enum Binding {
    /// It is this operand.
    Direct(Operand),
    /// It is in this stack variable. A value that is restored after a suspension is defined in two
    /// places, and LLVM's `mem2reg` then works out the phis.
    InVariable(Operand),
}

/// The LLVM operands of the values that have been emitted so far.
pub struct Values<'a> {
    kernel: &'a Vectorised,
    has_mask_registers: bool,
    bindings: FxHashMap<Value, Binding>,
    /// A copy on the stack of each SIMD vector whose lanes are broadcast one at a time.
    stack_copies: FxHashMap<Value, Operand>,
}

impl<'a> Values<'a> {
    pub fn new(w: &mut Writer, kernel: &'a Vectorised, processor: Processor) -> Self {
        let mut values = Self {
            kernel,
            has_mask_registers: processor.has_mask_registers,
            bindings: FxHashMap::default(),
            stack_copies: FxHashMap::default(),
        };
        values.reserve_stack_copies(w);
        values.reserve_variables(w);
        values
    }

    fn reserve_stack_copies(&mut self, w: &mut Writer) {
        let Vectorised { f, cfg, .. } = self.kernel;
        for value in cfg.insts(f) {
            if f[value].op == Op::Shuffle
                && let [source, lane] = f.operands(value)
                && self.is_uniform(lane)
                && self.is_varying(source)
            {
                let ty = self.compact_type(source);
                let copy = self.stack_copies.entry(source);
                copy.or_insert_with(|| w.variable(ty));
            }
        }
    }

    fn reserve_variables(&mut self, w: &mut Writer) {
        let suspensions = self.kernel.suspensions.iter();
        for &value in suspensions.flat_map(|suspension| &suspension.restored) {
            let ty = self.compact_type(value);
            let binding = self.bindings.entry(value);
            binding.or_insert_with(|| Binding::InVariable(w.variable(ty)));
        }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.kernel.shapes.is_uniform(value)
    }

    pub fn is_varying(&self, value: Value) -> bool {
        self.kernel.shapes[value] == Shape::Varying
    }

    /// Tells whether the compact form of a varying value of this type has a word for each lane.
    fn is_held_as_words(&self, ty: Ty) -> bool {
        ty == BOOL && !self.has_mask_registers
    }

    pub fn compact_type(&self, value: Value) -> Type {
        let ty = self.kernel.f[value].ty;
        match self.is_varying(value) {
            true if self.is_held_as_words(ty) => Type::I32.vector(self.kernel.lanes),
            true => Type::from(ty).vector(self.kernel.lanes),
            false => ty.into(),
        }
    }

    /// Records the result of `value`, which may be given in either form.
    pub fn define(&mut self, w: &mut Writer, value: Value, mut result: Operand) {
        let compact = self.compact_type(value);
        if result.ty.is_vector() && !compact.is_vector() {
            result = w.extract_at(result, 0);
        }
        // Only a condition that is held as words changes its type here.
        let result = w.cast(CastOp::SExt, result, compact);
        if let Some(&copy) = self.stack_copies.get(&value) {
            w.store(result, copy);
        }
        match self.bindings.get(&value) {
            Some(&Binding::InVariable(variable)) => w.store(result, variable),
            _ => drop(self.bindings.insert(value, Binding::Direct(result))),
        }
    }

    /// Returns the compact form of `value`. An undefined value is 0.
    pub fn compact(&self, w: &mut Writer, value: Value) -> Operand {
        let f = &self.kernel.f;
        match self.bindings.get(&value) {
            Some(&Binding::Direct(operand)) => operand,
            Some(&Binding::InVariable(variable)) => w.load(self.compact_type(value), variable),
            None => Type::from(f[value].ty).constant(f.as_const(value).unwrap_or(0)),
        }
    }

    /// Returns the vector form of `value`.
    pub fn vector(&self, w: &mut Writer, value: Value) -> Operand {
        let compact = self.compact(w, value);
        let shape = self.kernel.shapes[value];
        if self.is_held_as_words(self.kernel.f[value].ty) {
            let words = match shape {
                Shape::Varying => compact,
                Shape::Strided(_) => self.splat_as_words(w, compact),
            };
            return w.conditions_of(words);
        }
        match shape {
            Shape::Varying => compact,
            Shape::Strided(stride) => strided_vector(w, compact, stride, self.kernel.lanes),
        }
    }

    /// Returns a scalar if `value` is uniform, and otherwise its vector form.
    pub fn scalar_or_vector(&self, w: &mut Writer, value: Value) -> Operand {
        if self.is_uniform(value) {
            self.compact(w, value)
        } else {
            self.vector(w, value)
        }
    }

    /// Returns `value` as it would be held if it had the shape of `like`.
    pub fn compact_like(&self, w: &mut Writer, value: Value, like: Value) -> Operand {
        if !self.is_varying(like) || self.is_varying(value) {
            return self.compact(w, value);
        }
        if self.compact_type(like).scalar() == self.kernel.f[value].ty.into() {
            return self.vector(w, value);
        }
        let condition = self.compact(w, value);
        self.splat_as_words(w, condition)
    }

    fn splat_as_words(&self, w: &mut Writer, condition: Operand) -> Operand {
        let word = w.cast(CastOp::SExt, condition, Type::I32);
        w.splat(word, self.kernel.lanes)
    }

    /// Returns the active lanes of the masked operation `value`, or `None` if all are active. Code
    /// runs only while some lane is active, so a uniform mask is a full one.
    pub fn mask(&self, w: &mut Writer, value: Value) -> Option<Operand> {
        let mask = self.kernel.f.mask(value).expect("the operation is masked");
        (!self.is_uniform(mask)).then(|| self.vector(w, mask))
    }

    /// Returns the address of the copy of `value` on the stack, if it has one.
    pub fn stack_copy(&self, value: Value) -> Option<Operand> {
        self.stack_copies.get(&value).copied()
    }
}

/// Returns the SIMD vector whose lane `l` is `first + l * stride`.
pub fn strided_vector(w: &mut Writer, first: Operand, stride: i64, lanes: u32) -> Operand {
    let firsts = w.splat(first, lanes);
    if stride == 0 {
        return firsts;
    }
    let steps = w.constant_vector(firsts.ty, |lane| stride.wrapping_mul(lane.into()) as u64);
    w.binary(BinaryOp::Add, firsts, steps)
}
