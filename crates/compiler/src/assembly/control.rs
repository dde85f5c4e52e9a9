//! Branches, loops and returns.

use super::function::{BranchHint, Label, Op};
use super::opcodes::{BinaryOp, Flag, Predicate};
use super::operand::Operand;
use super::types::Type;
use super::writer::Writer;

/// How often a condition holds. LLVM moves the rare side of a branch out of the way, and prefers to
/// spill registers there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likelihood {
    Likely,
    Unlikely,
    Unknown,
}

/// A loop that [`Writer::begin_loop`] has opened and [`Writer::end_loop`] has yet to close.
pub struct CountedLoop {
    /// The counter's value in the current iteration.
    pub index: Operand,
    variable: Operand,
    head: Label,
}

impl Writer {
    pub fn jump(&mut self, to: Label) {
        self.statement(Op::Jump(to), &[]);
    }

    /// Jumps to a block that [`Self::start_join`] starts, with an argument for each parameter.
    pub fn jump_with(&mut self, to: Label, args: Vec<Operand>) {
        self.pass(to, &args);
        self.statement(Op::Jump(to), &args);
    }

    /// Ends the current block and starts one that it falls into, such as the head of a loop.
    pub fn fall_through(&mut self) -> Label {
        let next = self.label();
        self.jump(next);
        self.start(next);
        next
    }

    pub fn branch(&mut self, condition: Operand, yes: Label, no: Label) {
        let hint = BranchHint::Holds(Likelihood::Unknown);
        self.statement(Op::Branch([yes, no], hint), &[condition]);
    }

    /// Branches to `target` if `condition` holds. What is written next runs if it does not.
    pub fn branch_if(&mut self, condition: Operand, target: Label) {
        let next = self.label();
        self.branch(condition, target, next);
        self.start(next);
    }

    /// Branches to a new block unless `condition` holds, and returns that block's label for the
    /// caller to start later. What is written next runs if the condition holds.
    pub fn branch_unless(&mut self, condition: Operand, holds: Likelihood) -> Label {
        let [yes, no] = [self.label(), self.label()];
        self.statement(
            Op::Branch([yes, no], BranchHint::Holds(holds)),
            &[condition],
        );
        self.start(yes);
        no
    }

    /// Writes `if (!condition) body()`.
    pub fn unless(&mut self, condition: Operand, body: impl FnOnce(&mut Self)) {
        let after = self.label();
        self.branch_if(condition, after);
        body(self);
        self.jump(after);
        self.start(after);
    }

    pub fn switch(
        &mut self,
        value: Operand,
        default: Label,
        cases: impl IntoIterator<Item = (u64, Label)>,
    ) {
        let cases = cases.into_iter().collect();
        self.statement(Op::Switch { default, cases }, &[value]);
    }

    /// Returns `value` from the function, or nothing if its type is `void`.
    pub fn ret(&mut self, value: Operand) {
        match value.ty {
            Type::VOID => self.ret_void(),
            _ => self.statement(Op::Return, &[value]),
        }
    }

    pub fn ret_void(&mut self) {
        self.statement(Op::Return, &[]);
    }

    pub fn unreachable(&mut self) {
        self.statement(Op::Unreachable, &[]);
    }

    /// Opens a loop that counts up from `first` and runs at least once.
    pub fn begin_loop(&mut self, first: Operand) -> CountedLoop {
        let variable = self.variable(first.ty);
        self.store(first, variable);
        let head = self.fall_through();
        CountedLoop {
            index: self.load(first.ty, variable),
            variable,
            head,
        }
    }

    /// Adds `step` to the counter, and repeats the loop while that is below `end`, unsigned.
    pub fn end_loop(&mut self, open: CountedLoop, step: u32, end: Operand) {
        let step = end.ty.constant(step.into());
        let next = self.binary_with(BinaryOp::Add, Flag::NoUnsignedWrap, open.index, step);
        self.store(next, open.variable);
        let has_more = self.compare(Predicate::Ult, next, end);
        self.branch_if(has_more, open.head);
    }

    /// Writes `for (i = first; i < end; i += step) body(i)`, unsigned. LLVM will not unroll it.
    pub fn rolled_loop(
        &mut self,
        first: Operand,
        end: Operand,
        step: Operand,
        body: impl FnOnce(&mut Self, Operand),
    ) {
        let [head, after] = [self.label(), self.label()];
        let has_any = self.compare(Predicate::Ult, first, end);
        self.pass(head, &[first]);
        let hint = BranchHint::Holds(Likelihood::Unknown);
        self.statement(Op::Branch([head, after], hint), &[has_any, first]);
        let index = self.start_join(head)[0];
        body(self, index);
        let next = self.binary_with(BinaryOp::Add, Flag::NoUnsignedWrap, index, step);
        let has_more = self.compare(Predicate::Ult, next, end);
        let repeat = Op::Branch([head, after], BranchHint::NeverUnrolled);
        self.statement(repeat, &[has_more, next]);
        self.start(after);
    }
}
