//! Makes a kernel report a NaN or an infinity that it has made from finite values, when it stores one
//! outside private memory.
//!
//! Beside each floating-point value the kernel computes its *birth*, which matters only if the value
//! is not finite. It is then the line on which finite operands first gave such a result, or 0 if the
//! value goes back to one that was loaded, passed in or written as a constant. All of a function's
//! private memory shares one birth: that of the latest such value that was stored there.

use super::markers::Marker;
use super::probe::{ProbeOperands, Prober};
use super::sites::Sites;
use super::undefined::tags::{convert, element_bits, only_if};
use super::values::{is_phi, root_of, shuffle_like};
use crate::builtin::Primitive;
use crate::llvm::Opcode::*;
use crate::llvm::{Builder, Editor, IntPredicate, Type, Value};
use crate::space;
use rustc_hash::FxHashMap;
use softgen_abi::check::ProbeEvent;
use softgen_abi::check::fault::{IS_NAN, KernelFault};

/// Every birth has this bit, so that an unknown line does not make it 0.
const MADE: u64 = 1 << 29;
/// This bit tells an operand that is not finite and has no birth from a finite one.
const NOT_FINITE: u64 = 1 << 30;

struct Births<'e, 'm> {
    editor: &'e Editor<'m>,
    known: FxHashMap<Value<'m>, Value<'m>>,
    /// The variable that holds the birth of private memory.
    in_private: Value<'m>,
}

/// `instructions` are those of one function. Each but a phi comes after its operands.
pub fn probe<'m>(editor: &Editor<'m>, instructions: &[Value<'m>], sites: &mut Sites) {
    let entry = editor.before(instructions[0]);
    let in_private = entry.alloca(editor.int_type(32));
    entry.store(editor.int(32, 0), in_private);
    let mut births = Births {
        editor,
        known: FxHashMap::default(),
        in_private,
    };
    for &instruction in instructions {
        let (value, pointer) = match instruction.opcode() {
            Some(LLVMStore) => (instruction.operand(0), instruction.operand(1)),
            Some(LLVMAtomicRMW) => (instruction.operand(1), instruction.operand(0)),
            Some(LLVMAtomicCmpXchg) => (instruction.operand(2), instruction.operand(0)),
            _ if is_float(instruction) => {
                let birth = births.compute(instruction);
                births.known.insert(instruction, birth);
                continue;
            }
            _ => continue,
        };
        births.store(Prober::before(editor, instruction, sites), value, pointer);
    }
    for &phi in instructions.iter().filter(|&v| is_phi(v) && is_float(*v)) {
        let b = editor.before(phi);
        for (value, block) in phi.incoming() {
            b.add_incoming(births.known[&phi], births.of(value), block);
        }
    }
}

fn is_float(value: Value) -> bool {
    value.ty().scalar().bits().is_some() && !value.ty().has_int_elements()
}

fn is_private(pointer: Value) -> bool {
    root_of(pointer).ty().address_space() == Some(space::PRIVATE)
}

/// Compares the magnitude of each element with infinity, by its bits. A comparison of numbers would
/// be folded away under the options that promise finite math.
fn compare_with_infinity<'m>(
    b: &Builder<'_, 'm>,
    predicate: IntPredicate,
    value: Value<'m>,
) -> Value<'m> {
    let bits = element_bits(value);
    let ty = value.ty().with_int_elements(bits);
    let infinity = match bits {
        16 => 0x7c00,
        32 => f32::INFINITY.to_bits().into(),
        _ => f64::INFINITY.to_bits(),
    };
    let own = b.reinterpret(b.freeze(value), ty);
    let magnitude = b.each_const(LLVMAnd, own, u64::MAX >> (65 - bits));
    b.compare_each(predicate, magnitude, ty.splat(infinity))
}

fn is_not_finite<'m>(b: &Builder<'_, 'm>, value: Value<'m>) -> Value<'m> {
    compare_with_infinity(b, IntPredicate::LLVMIntUGE, value)
}

fn birth_type(value: Value) -> Type {
    value.ty().with_int_elements(32)
}

impl<'m> Births<'_, 'm> {
    fn of(&self, value: Value<'m>) -> Value<'m> {
        let known = self.known.get(&value).copied();
        known.unwrap_or_else(|| birth_type(value).zero())
    }

    fn compute(&self, inst: Value<'m>) -> Value<'m> {
        let b = &self.editor.before(inst);
        let ty = birth_type(inst);
        let operand = |index| self.of(inst.operand(index));
        match inst.opcode().expect("the value is an instruction") {
            LLVMPHI => b.phi(ty),
            LLVMFreeze | LLVMFNeg => operand(0),
            LLVMSelect => b.choose(inst.operand(0), operand(1), operand(2)),
            LLVMExtractElement => b.extract(operand(0), inst.operand(1)),
            LLVMInsertElement => b.insert(operand(0), operand(1), inst.operand(2)),
            LLVMShuffleVector => shuffle_like(b, inst, operand(0), operand(1)),
            LLVMLoad if is_private(inst.operand(0)) => {
                let latest = b.load(ty.scalar(), self.in_private);
                b.broadcast(latest, ty.vector_length())
            }
            LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem | LLVMFPTrunc | LLVMFPExt => {
                self.inherit(b, inst, inst.operands().collect())
            }
            LLVMCall => self.call(b, inst),
            _ => ty.zero(),
        }
    }

    fn call(&self, b: &Builder<'_, 'm>, call: Value<'m>) -> Value<'m> {
        let takes_pointer = || call.arguments().any(|a| a.ty().address_space().is_some());
        let is_called = call.callee().is_some_and(|f| !f.is_declaration());
        match (Marker::called_by(call), Primitive::called_by(call)) {
            (Some(Marker::Result), _) => self.inherit(b, call, call.arguments().skip(1).collect()),
            (Some(_), _) => self.of(call.operand(0)),
            // The result may come from another lane, which is not known to have had finite values.
            (_, Some(_)) => {
                let own = call.arguments().find(|each| each.ty() == call.ty());
                own.map_or(birth_type(call).zero(), |own| {
                    only_if(b, is_not_finite(b, own), self.of(own))
                })
            }
            _ if is_called && takes_pointer() => birth_type(call).zero(),
            _ => self.inherit(b, call, call.arguments().collect()),
        }
    }

    /// Returns the birth of an operand that is not finite, or else the line of `inst`.
    fn inherit(
        &self,
        b: &Builder<'_, 'm>,
        inst: Value<'m>,
        mut operands: Vec<Value<'m>>,
    ) -> Value<'m> {
        let ty = birth_type(inst);
        operands.retain(|&operand| is_float(operand));
        if operands.is_empty() {
            return ty.zero();
        }
        let inherited = operands.into_iter().fold(ty.zero(), |all, operand| {
            let flagged = b.each_const(LLVMOr, self.of(operand), NOT_FINITE);
            let own = only_if(b, is_not_finite(b, operand), flagged);
            b.larger(all, convert(b, own, ty))
        });
        let line = inst.location().map_or(0, |at| u64::from(at.line) % MADE);
        let passed_on = b.each_const(LLVMAnd, inherited, NOT_FINITE - 1);
        b.choose(b.is_set(inherited), passed_on, ty.splat(MADE | line))
    }

    fn store(&self, mut prober: Prober<'_, 'm>, mut value: Value<'m>, pointer: Value<'m>) {
        if value.opcode() == Some(LLVMBitCast) && !is_float(value) {
            value = value.operand(0);
        }
        let Some(&birth) = self.known.get(&value).filter(|birth| !birth.is_zero()) else {
            return;
        };
        let b = &prober.builder;
        let word = self.editor.int_type(32);
        let birth = only_if(b, is_not_finite(b, value), birth);
        if is_private(pointer) {
            let birth = convert(b, birth, word);
            let earlier = b.load(word, self.in_private);
            return b.store(b.choose(b.is_set(birth), birth, earlier), self.in_private);
        }
        let is_nan = compare_with_infinity(b, IntPredicate::LLVMIntUGT, value);
        let flag = only_if(b, is_nan, birth.ty().splat(IS_NAN.into()));
        let flagged = only_if(b, b.is_set(birth), b.each(LLVMOr, birth, flag));
        let found = convert(b, flagged, word);
        let operands = ProbeOperands {
            condition: Some(b.is_set(found)),
            detail: Some(b.each_const(LLVMAnd, found, !MADE)),
            pointer: Some(pointer),
        };
        prober.insert(ProbeEvent::Fault(KernelFault::NotFinite), operands);
    }
}
