//! Emits the calls of `Frame::host_call`, which performs the driver's services.

use super::environment::{BatchMemory, Environment};
use super::simd::each_lane;
use crate::assembly::BinaryOp::Mul;
use crate::assembly::{Operand, Type, Writer};
use crate::backend::ir::Value;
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
    results.expect("each call gives a result")
}

fn store_words(w: &mut Writer, words: &[Operand], array: Operand) {
    for (index, &word) in (0..).zip(words) {
        let address = w.offset_by(array, index * word.ty.bytes());
        w.store(word, address);
    }
}
