//! Emits the counts of coverage. Each thread has its own, so an addition needs no lock.

use super::environment::Environment;
use super::simd::masks;
use crate::assembly::{BinaryOp, CastOp, Intrinsic, Type, Writer};
use crate::backend::ir::{Block, Function, Op, Value};
use rustc_hash::FxHashMap;
use softgen_abi::frame::Frame;
use std::mem::offset_of;

/// An unrolled loop repeats its counts. This returns the last of each set of equal counts in `block`,
/// and how many it stands for.
pub fn merged(f: &Function, block: Block) -> FxHashMap<Value, u64> {
    let mut sets: FxHashMap<&[Value], (Value, u64)> = FxHashMap::default();
    for &value in f[block].insts.iter().filter(|&&it| f[it].op == Op::Count) {
        let set = sets.entry(&f[value].args[..]).or_insert((value, 0));
        *set = (value, set.1 + 1);
    }
    sets.into_values().collect()
}

/// Adds `times` to a count for each active lane whose condition holds.
pub fn add(w: &mut Writer, env: &Environment, value: Value, times: u64) {
    let (f, values) = (&env.kernel.f, &env.values);
    let [index, condition] = f.operands(value);
    let index = f.as_const(index).expect("import has made it a constant");
    let mut mask = values.mask(w, value);
    let is_uniform = values.is_uniform(condition);
    if !is_uniform {
        let holds = values.vector(w, condition);
        mask = Some(masks::only_active(w, holds, mask));
    }
    let bits = masks::active_bits(w, env.simd.lanes, mask);
    let mut lanes = w.intrinsic(Intrinsic::Ctpop, &[bits]);
    if is_uniform {
        let holds = values.compact(w, condition);
        let holds = w.cast(CastOp::ZExt, holds, Type::I64);
        lanes = w.binary(BinaryOp::Mul, lanes, holds);
    }
    let more = w.binary_const(BinaryOp::Mul, lanes, times);
    let counts = env.launch.pointer(w, offset_of!(Frame, counts));
    let address = w.offset_by(counts, index * size_of::<u64>() as u64);
    let old = w.load(Type::I64, address);
    let new = w.binary(BinaryOp::Add, old, more);
    w.store(new, address);
}
