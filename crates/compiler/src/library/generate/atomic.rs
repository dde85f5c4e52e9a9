//! Generates the atomic functions: those of OpenCL 1.1, their `atom_` spellings, those of C11, and
//! those of `cl_ext_float_atomics`.
//!
//! All are sequentially consistent, which satisfies any order and scope that a call may name.
//! Except in arithmetic, they treat a floating-point object as its bits.

use super::function::{Generator, scalar_type};
use crate::assembly::{AtomicOp, AtomicOrdering, CastOp, Predicate, Type, Writer};
use crate::builtin::signature::{Class, Scalar, Signature};
use crate::builtin::{AtomicOperation, AtomicUpdate};
use AtomicOperation::*;

pub fn generator(operation: AtomicOperation, overload: &Signature) -> Option<Generator> {
    let (scalar, elements) = overload.params.first()?.pointee()?;
    let needs_integer = matches!(
        operation,
        UpdateByOne(_) | Update(AtomicUpdate::And | AtomicUpdate::Or | AtomicUpdate::Xor)
    );
    let takes_type = match scalar.class {
        Class::Float => !needs_integer,
        _ => scalar.bits >= 32,
    };
    let is_valid = elements == 1 && takes_type && overload.params.len() > operation.operand_count();
    is_valid.then(|| Box::new(move |w: &mut Writer| generate(w, operation, scalar)) as Generator)
}

fn opcode(update: AtomicUpdate, class: Class) -> AtomicOp {
    match (update, class) {
        (AtomicUpdate::Add, Class::Float) => AtomicOp::FAdd,
        (AtomicUpdate::Sub, Class::Float) => AtomicOp::FSub,
        (AtomicUpdate::Min, Class::Float) => AtomicOp::FMin,
        (AtomicUpdate::Max, Class::Float) => AtomicOp::FMax,
        (AtomicUpdate::Add, _) => AtomicOp::Add,
        (AtomicUpdate::Sub, _) => AtomicOp::Sub,
        (AtomicUpdate::And, _) => AtomicOp::And,
        (AtomicUpdate::Or, _) => AtomicOp::Or,
        (AtomicUpdate::Xor, _) => AtomicOp::Xor,
        (AtomicUpdate::Min, Class::Signed) => AtomicOp::SMin,
        (AtomicUpdate::Min, _) => AtomicOp::UMin,
        (AtomicUpdate::Max, Class::Signed) => AtomicOp::SMax,
        (AtomicUpdate::Max, _) => AtomicOp::UMax,
        (AtomicUpdate::Exchange, _) => AtomicOp::Exchange,
    }
}

fn generate(w: &mut Writer, operation: AtomicOperation, scalar: Scalar) {
    const ORDER: AtomicOrdering = AtomicOrdering::Sequential;
    let object = w.param(0);
    let integer = Type::int(scalar.bits);
    let bits_of = |w: &mut Writer, param| w.cast(CastOp::Bitcast, w.param(param), integer);
    let old = match operation {
        Update(update) => {
            let value = match update {
                AtomicUpdate::Exchange => bits_of(w, 1),
                _ => w.param(1),
            };
            w.atomic_update(opcode(update, scalar.class), object, value)
        }
        UpdateByOne(update) => {
            w.atomic_update(opcode(update, scalar.class), object, integer.constant(1))
        }
        Load => w.load_atomic(integer, object, ORDER),
        CompareExchange => {
            let expected = bits_of(w, 1);
            let new = bits_of(w, 2);
            w.compare_exchange(object, expected, new)
        }
        CompareExchangeC11 => {
            let expected = w.load_aligned(integer, w.param(1), scalar.bytes());
            let new = bits_of(w, 2);
            let old = w.compare_exchange(object, expected, new);
            let found = w.compare(Predicate::Eq, old, expected);
            w.unless(found, |w| w.store_aligned(old, w.param(1), scalar.bytes()));
            return w.ret(found);
        }
        Store => {
            let value = bits_of(w, 1);
            w.store_atomic(value, object, ORDER);
            return w.ret_void();
        }
        Clear => {
            w.store_atomic(integer.constant(0), object, ORDER);
            return w.ret_void();
        }
        TestAndSet => {
            let old = w.atomic_update(AtomicOp::Exchange, object, integer.constant(1));
            let was_set = w.compare_const(Predicate::Ne, old, 0);
            return w.ret(was_set);
        }
    };
    let old = w.cast(CastOp::Bitcast, old, scalar_type(scalar));
    w.ret(old);
}
