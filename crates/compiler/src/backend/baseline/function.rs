//! Walks one function, and hands each instruction to the file that knows it.

use super::code::{self, Code, RBP, RSP};
use super::control::{argument_offsets, receive_arguments};
use super::dwarf::Placed;
use super::liveness::{Liveness, Position};
use super::opcodes::{AND, MFENCE, MOV, SUB};
use super::registers::Registers;
use super::values::{Place, Storage, Value, without_pointers};
use crate::assembly::{
    AtomicOrdering, BinaryOp, Element, Function, Instruction, Metadata, Name, Op, Operand,
    Predicate, Type,
};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The alignment of every frame, which is the most that a variable may ask for.
const FRAME_ALIGN: u32 = 64;

pub struct Generator<'a> {
    pub r: Registers<'a>,
    pub function: &'a Function,
    pub liveness: &'a Liveness<'a>,
    /// The start of each function, by name.
    pub starts: &'a FxHashMap<&'a str, code::Label>,
    /// The start of each of [`Liveness::blocks`].
    pub labels: Vec<code::Label>,
    /// The place among those of the block that is being written.
    pub block: usize,
    pub position: Position,
    /// The latest comparison in SIMD registers: its result, its predicate and its operands.
    pub comparison: Option<(Value, Predicate, [Value; 2])>,
    /// Each place in the code at which the source location changes.
    locations: Vec<(u64, Metadata)>,
    params: Vec<Value>,
    temporaries: Vec<Option<Value>>,
    /// When each live temporary gives up its storage.
    ends: BinaryHeap<Reverse<(Position, Storage)>>,
}

impl Generator<'_> {
    /// Appends `function` to `code`, and returns its place and the bytes of its frame.
    pub fn append(
        code: &mut Code,
        function: &Function,
        starts: &FxHashMap<&str, code::Label>,
    ) -> (Placed, usize) {
        let liveness = Liveness::new(function);
        let start = code.position() as u64;
        code.place(starts[function.signature.name.as_str()]);
        code.push(RBP);
        let pushed = code.position() as u64;
        code.integer(MOV, 8, RBP, RSP);
        let prologue = [pushed, code.position() as u64];
        let param_places = receive_arguments(code, &function.signature);
        code.with_immediate(SUB, 8, RSP, 0);
        let frame_size_end = code.position();
        code.with_immediate(AND, 8, RSP, -(FRAME_ALIGN as i32));

        let labels = liveness.blocks.iter().map(|_| code.label()).collect();
        let mut r = Registers::new(code, largest_arguments(function));
        let params = function.signature.param_operands();
        let params = params.iter().zip(param_places);
        let params = params
            .map(|(param, place)| r.permanent(without_pointers(param.ty), place))
            .collect();
        let mut generator = Generator {
            r,
            function,
            liveness: &liveness,
            starts,
            labels,
            block: 0,
            position: 0,
            comparison: None,
            locations: Vec::new(),
            params,
            temporaries: vec![None; function.names as usize],
            ends: BinaryHeap::new(),
        };
        generator.write_blocks();
        let (frame_size, locations) = (generator.r.frame_size, generator.locations);
        code.patch(frame_size_end, frame_size as i32);
        let placed = Placed {
            start,
            prologue,
            end: code.position() as u64,
            source: function.source,
            locations,
        };
        (placed, (frame_size + FRAME_ALIGN) as usize)
    }

    /// Attributes the code from `start` on to the place of `instruction` in the source.
    fn note_location(&mut self, start: usize, instruction: &Instruction) {
        let previous = self.locations.last().map(|&(_, location)| location);
        if start < self.r.code.position() && instruction.location != previous {
            self.locations
                .extend(instruction.location.map(|it| (start as u64, it)));
        }
    }

    fn write_blocks(&mut self) {
        let mut args = Vec::new();
        for (place, block) in self.liveness.blocks.iter().enumerate() {
            self.block = place;
            self.r.code.place(self.labels[place]);
            let (last, others) = block.instructions.split_last().expect("a block has an end");
            for instruction in others {
                self.position += 1;
                if instruction.op.has_effect() || self.liveness.end(instruction.result).is_some() {
                    let start = self.r.code.position();
                    args.clear();
                    let operands = self.function.operands(instruction);
                    args.extend(operands.iter().map(|&operand| self.value(operand)));
                    if let Some(result) = self.instruction(instruction, &args) {
                        self.bind(instruction.result, result);
                    }
                    self.free_dead_values();
                    self.note_location(start, instruction);
                }
            }
            self.position += 1;
            let start = self.r.code.position();
            self.leave_block(last);
            self.note_location(start, last);
            self.position += 1;
            self.free_dead_values();
        }
    }

    pub fn value(&self, operand: Operand) -> Value {
        let ty = without_pointers(operand.ty);
        match operand.name {
            Name::Temporary(_) => self.bound(operand).expect("a definition precedes its uses"),
            Name::Param(position, _) => self.params[position as usize],
            Name::Constant(bits) => Value::constant(ty, bits),
            Name::Poison => Value::constant(ty, 0),
            Name::Global(_) => unreachable!("emitted code has no variables"),
        }
    }

    /// Returns the value of `temporary`, if it has been given one.
    pub fn bound(&self, temporary: Operand) -> Option<Value> {
        self.temporaries[temporary.number()?]
    }

    /// Makes `value` that of `temporary`, and keeps it for as long as that is live.
    pub fn bind(&mut self, temporary: Operand, value: Value) {
        debug_assert_eq!(value.ty, without_pointers(temporary.ty));
        if let (Some(number), Some(end)) = (temporary.number(), self.liveness.end(temporary)) {
            self.temporaries[number] = Some(value);
            let kept = self.r.retain(value);
            self.ends
                .extend(kept.map(|storage| Reverse((end, storage))));
        }
    }

    /// Frees what is not needed after the current position.
    pub fn free_dead_values(&mut self) {
        self.r.end_instruction();
        while let Some(&Reverse((end, storage))) = self.ends.peek()
            && end <= self.position
        {
            self.ends.pop();
            self.r.release(storage);
        }
    }

    fn instruction(&mut self, instruction: &Instruction, args: &[Value]) -> Option<Value> {
        let ty = without_pointers(instruction.result.ty);
        Some(match (&instruction.op, args) {
            (&Op::Binary(op, _), &[a, b]) => self.binary(op, a, b),
            (Op::NegateFloat, &[a]) => self.binary(BinaryOp::Xor, a, a.sign_bit()),
            (&Op::Compare(predicate), &[a, b]) => self.compare(predicate, a, b),
            (Op::Select, &[condition, yes, no]) => self.select(condition, yes, no),
            (Op::Freeze, &[a]) => a,
            (&Op::Cast(op), &[a]) => self.cast(op, a, ty),
            (&Op::Intrinsic(name), _) => self.intrinsic(name, ty, args)?,

            (Op::Constant(lanes), []) => self.constant_vector(ty, lanes),
            (Op::BuildVector, _) => self.build_vector(ty, args),
            (Op::Splat, &[scalar]) => self.splat(scalar, ty.count()),
            (&Op::Insert(lane), &[vector, scalar]) => self.insert(vector, scalar, lane),
            (Op::Extract, &[vector, lane]) => self.extract(vector, lane),
            (Op::Shuffle(picks), &[a, b]) => self.shuffle([a, b], picks),

            (&Op::Variable { ty: stored, align }, []) => {
                let size = stride(stored) as u32;
                let align = align.unwrap_or(size.min(FRAME_ALIGN));
                let place = Place::Address(self.r.reserve(size, align));
                Value { ty, place }
            }
            (&Op::ElementAddress { element, .. }, &[start, index]) => {
                self.element_address(start, index, stride(element))
            }
            (Op::Load(_), &[address]) => self.load(ty, address),
            (Op::Store(_), &[value, address]) => {
                self.store(value, address);
                return None;
            }
            (&Op::AtomicUpdate(op), &[address, value]) => self.atomic_update(op, address, value),
            (Op::CompareExchange, &[address, old, new]) => self.compare_exchange(address, old, new),
            (&Op::Fence(order), []) => {
                // The processor keeps every weaker order by itself.
                if order == AtomicOrdering::Sequential {
                    self.r.code.bytes(MFENCE);
                }
                return None;
            }

            (Op::Call(call), _) => self.call(&call.0, args)?,
            (Op::CallPointer, &[function, ref args @ ..]) => {
                self.call_pointer(function, ty, args)?
            }
            _ => unreachable!("only the last instruction of a block leaves it"),
        })
    }
}

/// Returns the distance between the elements of an array of `ty`, as in LLVM's layout for x86-64.
fn stride(ty: Type) -> u64 {
    match ty.element {
        Element::Bytes(length) => length,
        _ => without_pointers(ty).bytes().next_power_of_two().into(),
    }
}

/// Returns the bytes that `function` needs for the arguments of any of its calls.
fn largest_arguments(function: &Function) -> u32 {
    let instructions = function.blocks.iter().flat_map(|block| &block.instructions);
    let calls = instructions.filter(|it| matches!(it.op, Op::Call(_)));
    let ends = calls.filter_map(|call| Some(argument_offsets(function.operands(call)).last()?.end));
    ends.max().unwrap_or(0)
}
