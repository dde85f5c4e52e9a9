//! Tests the rules of Intel's matrix and 2D block functions.

use crate::builtin::signature::mangle;
use crate::builtin::{Builtin, Primitive, Role};
use crate::check::probe::{ProbeOperands, Prober};
use crate::check::values::across_lanes;
use crate::llvm::{IntPredicate, Opcode, Value};
use softgen_abi::check::ProbeEvent;
use softgen_abi::check::fault::{KernelFault, MatrixRule};

/// A matrix in memory has at most so many rows, and so many bytes in each.
const MOST_EXTENT: u64 = 1 << 24;
/// A matrix starts on a cache line, and its rows fill at least one.
const CACHE_LINE: u64 = 64;

/// Inserts the tests of one call.
struct Rules<'e, 'm> {
    prober: Prober<'e, 'm>,
    builtin: Builtin,
}

/// A work-item holds 32 bits of a row of the first matrix in a sub-group of 8, and 16 bits in one of
/// 16. The functions for tf32, which take `float`, are only for the latter.
pub fn product(prober: Prober, builtin: Builtin) {
    let element = prober.instruction.operand(0).ty().scalar();
    let size = match element.has_int_elements() && element.bits() == Some(32) {
        true => 8,
        false => 16,
    };
    let mut rules = Rules { prober, builtin };
    rules.sub_group(size);
    if size == 16 {
        // Only the driver knows whether the device has smaller sub-groups.
        rules.report(MatrixRule::SmallestSubGroup(size), None, None);
    }
    if builtin.properties().role == Role::PairCollective {
        let count = rules.query("get_num_sub_groups");
        rules.multiple(MatrixRule::Pairs, count, 2);
    }
}

pub fn block(prober: Prober, builtin: Builtin, element_bytes: u32) {
    let [base, width, height, pitch, corner] =
        [0, 1, 2, 3, 4].map(|at| prober.instruction.operand(at));
    let mut rules = Rules { prober, builtin };
    rules.sub_group(16);

    let b = &rules.prober.builder;
    let (address, corner) = (b.low_address(base), b.elements(corner));
    let mut differences = rules.prober.editor.int(32, 0);
    for value in [address, width, height, pitch, corner[0], corner[1]] {
        let first = across_lanes(b, Primitive::First, &[value], value.ty());
        let difference = b.each(Opcode::LLVMXor, value, first);
        differences = b.each(Opcode::LLVMOr, differences, difference);
    }
    let differs = b.is_set(differences);
    let is_narrow = b.compare(IntPredicate::LLVMIntSLT, pitch, width);
    rules.report(MatrixRule::SameArguments, Some(differs), None);
    rules.report(MatrixRule::PitchBelowWidth, Some(is_narrow), Some(pitch));
    rules.multiple(MatrixRule::BaseAlignment, address, CACHE_LINE);
    rules.range(MatrixRule::WidthRange, width, CACHE_LINE);
    rules.range(MatrixRule::HeightRange, height, 1);
    rules.multiple(MatrixRule::WidthMultiple, width, 4);
    rules.multiple(MatrixRule::PitchMultiple, pitch, 16);
    let per_word = 4 / element_bytes;
    rules.multiple(
        MatrixRule::ColumnMultiple(per_word),
        corner[0],
        per_word.into(),
    );
}

impl<'m> Rules<'_, 'm> {
    fn report(
        &mut self,
        rule: MatrixRule,
        condition: Option<Value<'m>>,
        detail: Option<Value<'m>>,
    ) {
        let first = self.prober.instruction.operand(0);
        let operands = ProbeOperands {
            condition,
            detail,
            pointer: first.ty().address_space().map(|_| first),
        };
        let function = self.builtin.name().into();
        let fault = KernelFault::Matrix { function, rule };
        self.prober.insert(ProbeEvent::Fault(fault), operands);
    }

    /// Calls a work-item function that has no parameters.
    fn query(&self, name: &str) -> Value<'m> {
        let word = self.prober.editor.int_type(32);
        self.prober
            .builder
            .call_named(&mangle(name, "v"), word, &[])
    }

    /// The kernel's sub-groups must have `size` work-items, and this one must be full.
    fn sub_group(&mut self, size: u32) {
        let [most, own] = ["get_max_sub_group_size", "get_sub_group_size"].map(|it| self.query(it));
        let b = &self.prober.builder;
        let found = b.choose(b.equals(most, size.into()), own, most);
        let is_wrong = b.is_set(b.each_const(Opcode::LLVMXor, found, size.into()));
        self.report(MatrixRule::SubGroupSize(size), Some(is_wrong), Some(found));
    }

    /// `factor` is a power of two.
    fn multiple(&mut self, rule: MatrixRule, value: Value<'m>, factor: u64) {
        let b = &self.prober.builder;
        let has_rest = b.is_set(b.each_const(Opcode::LLVMAnd, value, factor - 1));
        self.report(rule, Some(has_rest), Some(value));
    }

    fn range(&mut self, rule: MatrixRule, value: Value<'m>, least: u64) {
        let b = &self.prober.builder;
        let above = b.each_const(Opcode::LLVMSub, value, least);
        let span = self.prober.editor.int(32, MOST_EXTENT - least);
        let is_outside = b.compare(IntPredicate::LLVMIntUGT, above, span);
        self.report(rule, Some(is_outside), Some(value));
    }
}
