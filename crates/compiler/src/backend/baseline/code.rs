//! Encodes x86-64 instructions, and keeps the labels and the constants that they refer to.

use super::opcodes::{Condition, LEA, Opcode, Unary, Vex};
use rustc_hash::FxHashMap;

/// The bytes in a SIMD register.
pub const PIECE: u32 = 32;

/// A general or a SIMD register. The instruction decides which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u8);

pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
/// This always holds the address of the constants.
pub const POOL: Register = Register(15);
pub const YMM0: Register = Register(0);
pub const YMM1: Register = Register(1);
/// This stands in the second place of an instruction that has only one source.
pub const UNUSED: Register = Register(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub base: Register,
    /// A register and its factor, which is 1, 2, 4 or 8.
    pub index: Option<(Register, u8)>,
    pub offset: i32,
}

/// The operand of an instruction that may lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Register(Register),
    Memory(Memory),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(usize);

/// The label of the constants.
const POOL_START: Label = Label(0);

pub struct Code {
    text: Vec<u8>,
    /// The position of each label that has been placed.
    labels: Vec<usize>,
    /// The end of each 32-bit distance to a label.
    references: Vec<(usize, Label)>,
    pool: Vec<u8>,
    /// The offset in the pool of each constant.
    constants: FxHashMap<Box<[u8]>, i32>,
}

impl Memory {
    pub fn at(base: Register, offset: i32) -> Self {
        let index = None;
        Self {
            base,
            index,
            offset,
        }
    }

    pub fn plus(self, bytes: u32) -> Self {
        let offset = self.offset + bytes as i32;
        Self { offset, ..self }
    }
}

impl From<Register> for Source {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<Memory> for Source {
    fn from(memory: Memory) -> Self {
        Self::Memory(memory)
    }
}

impl Code {
    pub fn new() -> Self {
        Self {
            text: Vec::new(),
            labels: vec![0],
            references: Vec::new(),
            pool: Vec::new(),
            constants: FxHashMap::default(),
        }
    }

    /// Returns the instructions, followed by the constants.
    pub fn finish(mut self) -> Vec<u8> {
        let padded = self.text.len().next_multiple_of(PIECE as usize);
        self.text.resize(padded, 0);
        self.place(POOL_START);
        for (end, label) in std::mem::take(&mut self.references) {
            self.patch(end, self.labels[label.0] as i32 - end as i32);
        }
        // A whole register may be read from any lane of the last constant.
        [&self.text, &self.pool, &[0; PIECE as usize][..]].concat()
    }

    /// Returns the place of a constant with these bytes.
    pub fn constant(&mut self, bytes: &[u8]) -> Memory {
        if let Some(&offset) = self.constants.get(bytes) {
            return Memory::at(POOL, offset);
        }
        let offset = self.pool.len() as i32;
        self.constants.insert(bytes.into(), offset);
        self.pool.extend_from_slice(bytes);
        let padded = self.pool.len().next_multiple_of(PIECE as usize);
        self.pool.resize(padded, 0);
        Memory::at(POOL, offset)
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label.0] = self.position();
    }

    pub fn position(&self) -> usize {
        self.text.len()
    }

    /// Replaces the four bytes before `end`.
    pub fn patch(&mut self, end: usize, value: i32) {
        self.text[end - 4..end].copy_from_slice(&value.to_le_bytes());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.text.extend_from_slice(bytes);
    }

    pub fn jump(&mut self, to: Label) {
        self.refer(&[0xe9], to);
    }

    pub fn jump_if(&mut self, condition: Condition, to: Label) {
        self.refer(&[0x0f, 0x80 + condition as u8], to);
    }

    pub fn call(&mut self, function: Label) {
        self.refer(&[0xe8], function);
    }

    pub fn load_pool_address(&mut self, Register(to): Register) {
        self.refer(
            &[0x48 | to >> 3 << 2, LEA[0], (to & 7) << 3 | 5],
            POOL_START,
        );
    }

    fn refer(&mut self, start: &[u8], label: Label) {
        self.bytes(start);
        self.bytes(&[0; 4]);
        self.references.push((self.position(), label));
    }

    pub fn push(&mut self, Register(number): Register) {
        self.bytes(&[0x40 | number >> 3, 0x50 | number & 7]);
    }

    /// Sets a general register. This leaves the flags as they are.
    pub fn load_immediate(&mut self, Register(number): Register, value: u64) {
        let (wide, size) = if value >> 32 == 0 { (0, 4) } else { (8, 8) };
        self.bytes(&[0x40 | wide | number >> 3, 0xb8 | number & 7]);
        self.bytes(&value.to_le_bytes()[..size]);
    }

    /// Sets the lowest byte of `rax` to 0 or 1.
    pub fn set_al_if(&mut self, condition: Condition) {
        self.bytes(&[0x0f, 0x90 + condition as u8, 0xc0]);
    }

    /// Writes an instruction on integers of `size` bytes.
    pub fn integer(
        &mut self,
        opcode: &[u8],
        size: u32,
        register: Register,
        source: impl Into<Source>,
    ) {
        let source = source.into();
        if size == 2 {
            self.text.push(0x66);
        }
        // Even an empty prefix matters, since it selects the lowest byte of `rsi` and `rdi`.
        let wide = u8::from(size == 8) << 3;
        self.text.push(0x40 | wide | high_bits(register, source));
        self.bytes(opcode);
        self.operands(register, source);
    }

    /// Writes one of the instructions from `ADD` to `CMP` with a constant, which takes the last four bytes.
    pub fn with_immediate(&mut self, opcode: Opcode, size: u32, to: impl Into<Source>, value: i32) {
        self.unary(Unary(0x81, opcode[0] >> 3), size, to);
        self.bytes(&value.to_le_bytes());
    }

    pub fn unary(&mut self, Unary(opcode, more): Unary, size: u32, source: impl Into<Source>) {
        self.integer(&[opcode], size, Register(more), source);
    }

    /// Shifts all 64 bits of `register` by a constant.
    pub fn shift(&mut self, Unary(_, kind): Unary, register: Register, count: u32) {
        self.unary(Unary(0xc1, kind), 8, register);
        self.text.push(count as u8);
    }

    /// Writes `register = op(first, source)`, on whole SIMD registers if `size` is over 16 bytes.
    pub fn vex(
        &mut self,
        op: Vex,
        size: u32,
        register: Register,
        first: Register,
        source: impl Into<Source>,
    ) {
        let source = source.into();
        let length = u8::from(size > 16) << 2;
        self.bytes(&[
            0xc4,
            !high_bits(register, source) << 5 | op.map,
            u8::from(op.is_wide) << 7 | (!first.0 & 15) << 3 | length | op.prefix,
            op.opcode,
        ]);
        self.operands(register, source);
    }

    /// Writes the bytes `ModRM` and `SIB`, and the displacement.
    fn operands(&mut self, register: Register, source: Source) {
        let register = (register.0 & 7) << 3;
        let Memory {
            base,
            index,
            offset,
        } = match source {
            Source::Register(other) => return self.text.push(0xc0 | register | other.0 & 7),
            Source::Memory(memory) => memory,
        };
        let (mode, size) = match i8::try_from(offset) {
            Ok(_) => (0x40, 1),
            Err(_) => (0x80, 4),
        };
        // In the place of the index, the number of `rsp` stands for none.
        let (index, factor) = index.unwrap_or((RSP, 1));
        let scaled = (factor.ilog2() as u8) << 6 | (index.0 & 7) << 3 | base.0 & 7;
        self.bytes(&[mode | register | 4, scaled]);
        self.bytes(&offset.to_le_bytes()[..size]);
    }
}

/// Returns the fourth bit of each register's number, as the bits `R`, `X` and `B` of a prefix.
fn high_bits(register: Register, source: Source) -> u8 {
    let (index, base) = match source {
        Source::Register(other) => (RAX, other),
        Source::Memory(memory) => (memory.index.map_or(RAX, |(index, _)| index), memory.base),
    };
    register.0 >> 3 << 2 | index.0 >> 3 << 1 | base.0 >> 3
}
