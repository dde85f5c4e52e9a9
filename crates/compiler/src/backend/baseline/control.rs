//! Jumps, branches, calls and returns.
//!
//! The entry point is a C function. The others take their arguments on the stack, return in `rax`, and
//! preserve only `rbx`, `rsp`, `rbp` and the address of the constants.

use super::code::{Code, Memory, POOL, RAX, RBP, RCX, RDI, RDX, RSI, RSP, Register};
use super::function::Generator;
use super::opcodes::{CALL, CMP, Condition, LEAVE, MOV, RET, UD2, VZEROUPPER};
use super::values::{Value, slot_size, without_pointers};
use crate::assembly::{Instruction, Label, Op, Operand, Signature, Type};
use softgen_abi::kernel::ENTRY_SYMBOL;
use std::ops::Range;

/// The registers in which a C function takes integers.
pub const C_ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, Register(8), Register(9)];

/// Returns the place of each argument of a generated function, from the bottom of the caller's frame.
pub fn argument_offsets(args: &[Operand]) -> impl Iterator<Item = Range<u32>> {
    args.iter().scan(0, |end, arg| {
        let start = *end;
        *end += slot_size(without_pointers(arg.ty));
        Some(start..*end)
    })
}

/// The registers that a C function must preserve, and that generated code changes.
const PRESERVED: [Register; 4] = [Register(12), Register(13), Register(14), POOL];

/// Returns the place of what is pushed after `rbp` and this many other registers.
fn pushed(before: usize) -> Memory {
    Memory::at(RBP, -8 * (before as i32 + 1))
}

/// Follows the setting of `rbp` at the start of a function, and returns the place of each argument.
pub fn receive_arguments(code: &mut Code, signature: &Signature) -> Vec<Memory> {
    let params = signature.param_operands();
    if signature.name != ENTRY_SYMBOL {
        // The arguments lie beyond the saved `rbp` and the return address.
        let first = Memory::at(RBP, 16);
        return argument_offsets(&params)
            .map(|at| first.plus(at.start))
            .collect();
    }
    for &register in PRESERVED.iter().chain(&C_ARGUMENTS[..params.len()]) {
        code.push(register);
    }
    code.load_pool_address(POOL);
    (PRESERVED.len()..).take(params.len()).map(pushed).collect()
}

impl Generator<'_> {
    /// Writes the last instruction of a block.
    pub fn leave_block(&mut self, last: &Instruction) {
        let operands = self.function.operands(last);
        if let Op::Jump(to) = last.op {
            self.pass(to, operands);
        } else if let &[operand] = operands {
            self.r.copy_integer(self.value(operand), RAX);
        }
        self.free_dead_values();
        self.r.write_all_back();
        let next = self.block + 1;
        let place = |label: Label| self.liveness.places[label.number()];
        let mut reaches_next = false;
        let mut jump = |condition: Option<Condition>, code: &mut Code, to: Label| {
            reaches_next |= place(to) == next;
            match condition {
                Some(condition) => code.jump_if(condition, self.labels[place(to)]),
                None if place(to) == next => {}
                None => code.jump(self.labels[place(to)]),
            }
        };
        let code = &mut *self.r.code;
        match last.op {
            Op::Jump(to) => jump(None, code, to),
            Op::Branch([yes, no], _) => {
                code.with_immediate(CMP, 4, RAX, 0);
                let (condition, first, second) = match place(yes) == next {
                    true => (Condition::Equal, no, yes),
                    false => (Condition::NotEqual, yes, no),
                };
                jump(Some(condition), code, first);
                jump(None, code, second);
            }
            Op::Switch { default, ref cases } => {
                for &(key, to) in cases {
                    code.load_immediate(RCX, key);
                    code.integer(CMP, 8, RAX, RCX);
                    jump(Some(Condition::Equal), code, to);
                }
                jump(None, code, default);
            }
            Op::Return => {
                if self.function.signature.name == ENTRY_SYMBOL {
                    for (before, register) in PRESERVED.into_iter().enumerate() {
                        code.integer(MOV, 8, register, pushed(before));
                    }
                    code.bytes(VZEROUPPER);
                }
                code.bytes(LEAVE);
                code.bytes(RET);
            }
            _ => code.bytes(UD2),
        }
        // The registers keep their contents only if there is no other way into the next block.
        if !reaches_next || self.liveness.predecessors[next] > 1 {
            self.r.forget();
        }
    }

    /// Writes `args` to the slots of the parameters of the block `to`.
    fn pass(&mut self, to: Label, args: &[Operand]) {
        let place = self.liveness.places[to.number()];
        let mut moves = Vec::new();
        for (&param, &arg) in self.liveness.blocks[place].params.iter().zip(args) {
            if self.liveness.end(param).is_some() {
                if self.bound(param).is_none() {
                    let value = self.r.fresh(without_pointers(param.ty));
                    self.bind(param, value);
                }
                moves.push((self.value(param), self.value(arg)));
            }
        }
        moves.retain(|(param, arg)| param.place != arg.place);
        // At the end of a loop, one parameter may take the old value of another.
        if place <= self.block {
            let mut written: Vec<_> = moves
                .iter()
                .filter_map(|(param, _)| param.storage())
                .collect();
            written.sort_unstable();
            for (_, arg) in &mut moves {
                if arg
                    .storage()
                    .is_some_and(|it| written.binary_search(&it).is_ok())
                {
                    *arg = self.copy_in_memory(*arg);
                }
            }
        }
        for (param, arg) in moves {
            let slot = self.r.memory(param);
            self.write_slot(arg, slot);
        }
    }

    pub fn call(&mut self, callee: &Signature, args: &[Value]) -> Option<Value> {
        for (&arg, at) in args.iter().zip(argument_offsets(&callee.param_operands())) {
            self.write_slot(arg, Memory::at(RSP, 0).plus(at.start));
        }
        self.r.spill();
        self.r.code.call(self.starts[callee.name.as_str()]);
        self.returned(callee.result)
    }

    pub fn call_pointer(&mut self, function: Value, result: Type, args: &[Value]) -> Option<Value> {
        self.r.spill();
        for (&arg, register) in args.iter().zip(C_ARGUMENTS) {
            self.r.copy_integer(arg, register);
        }
        self.r.copy_integer(function, RAX);
        // The driver is SSE code, which is slow while the upper halves of registers are in use.
        self.r.code.bytes(VZEROUPPER);
        self.r.code.unary(CALL, 4, RAX);
        self.returned(result)
    }

    fn returned(&mut self, ty: Type) -> Option<Value> {
        let result = (ty != Type::VOID).then(|| self.r.fresh(without_pointers(ty)))?;
        let to = self.r.define(result, 0);
        self.r.code.integer(MOV, 8, to, RAX);
        self.clear_high_bits(to, result.ty);
        Some(result)
    }
}
