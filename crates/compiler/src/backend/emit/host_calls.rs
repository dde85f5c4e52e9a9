//! Emits the calls of `Frame::host_call`, which performs the driver's services.

use super::environment::{BatchMemory, Environment};
use super::simd::{each_lane, masks};
use crate::assembly::BinaryOp::{And, Mul, Sub};
use crate::assembly::{Operand, Predicate, Signature, Type, Writer};
use crate::backend::ir::Value;
use crate::llvm::{STATEMENT_MARK, VIEW_MARK};
use softgen_abi::debug::{MAY_STOP, Note};
use softgen_abi::frame::{Frame, PRIVATE_WORD, Staging};
use std::mem::offset_of;

/// Calls a service, such as `printf`, once for each active lane, and returns the lanes' results.
pub fn call_service(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    value: Value,
) -> Operand {
    let mask = env.values.mask(w, value);
    let operands: [Value; 7] = env.kernel.f.operands(value);
    let service_and_args = operands.map(|operand| env.values.vector(w, operand));
    let host_call = env.launch.pointer(w, offset_of!(Frame, host_call));
    let words = w.variable(Type::I64.vector(8));
    let private = env.launch.staging(w, offset_of!(Staging, private));
    let call = |w: &mut Writer, lane: Operand, scalars: &[Operand]| {
        store_words(w, &scalars[1..], words);
        // A service expects the private memory of the calling work-item, and not that of the batch.
        let before = w.binary_const(Mul, lane, PRIVATE_WORD.into());
        let own = w.offset(memory.surface, before);
        w.store(own, private);
        let args = [env.launch.frame, scalars[0], words];
        Some(w.call_pointer(host_call, Type::I64, &args))
    };
    let results = each_lane::for_each(w, &env.simd, mask, &service_and_args, call);
    w.store(memory.surface, private);
    let results = results.expect("each call gives a result");
    if env.kernel.f.as_const(operands[0]) == Some(Note::Statement as u64)
        && let Some(number) = env.kernel.f.as_const(operands[4])
    {
        mark_statement(w, number, results, mask);
    }
    results
}

/// Passes the one place in a statement at which a debugger stops, once for each lane that may stop and
/// with that lane's view. `answers` are those of the driver.
///
/// The loop leads back to that very place. If it led to any code of the line before, a debugger that
/// is stepping would take that for a step of the program.
fn mark_statement(w: &mut Writer, number: u64, answers: Operand, mask: Option<Operand>) {
    let mark = |w: &mut Writer, name, operand| {
        w.call(&Signature::new(name, Type::VOID, [Type::I64]), &[operand]);
    };
    let lanes = answers.ty.count();
    let views = w.binary_const(And, answers, !MAY_STOP);
    let show_lowest = |w: &mut Writer, bits| {
        let lane = masks::lowest_lane(w, bits);
        let view = w.extract(views, lane);
        mark(w, VIEW_MARK, view);
    };
    let active = masks::active_bits(w, lanes, mask);
    show_lowest(w, active);
    let may_stop = w.compare(Predicate::Ne, views, answers);
    let may_stop = masks::only_active(w, may_stop, mask);
    let first = masks::active_bits(w, lanes, Some(may_stop));

    let [stop, after] = [w.label(), w.label()];
    let remaining = w.variable(Type::I64);
    let stop_for_lowest = |w: &mut Writer, bits| {
        let is_done = w.compare_const(Predicate::Eq, bits, 0);
        w.branch_if(is_done, after);
        w.store(bits, remaining);
        show_lowest(w, bits);
        w.jump(stop);
    };
    stop_for_lowest(w, first);
    w.start(stop);
    mark(w, STATEMENT_MARK, Type::I64.constant(number));
    let bits = w.load(Type::I64, remaining);
    let below = w.binary_const(Sub, bits, 1);
    let others = w.binary(And, bits, below);
    stop_for_lowest(w, others);
    w.start(after);
}

fn store_words(w: &mut Writer, words: &[Operand], array: Operand) {
    for (index, &word) in (0..).zip(words) {
        let address = w.offset_by(array, index * word.ty.bytes());
        w.store(word, address);
    }
}
