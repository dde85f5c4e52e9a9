//! Keeps track of where each value is: in registers, in its slot on the stack, or in both.
//!
//! A result is made in the register that has been unused for longest. It is written to its slot only if
//! it is still needed when it loses that register, or when its block ends. So many values never get a
//! slot. `rax`, `rcx`, `rdx`, `ymm0` and `ymm1` hold nothing from one operation to the next.

use super::code::{Code, Memory, PIECE, RSP, Register, Source, UNUSED};
use super::opcodes::{LEA, MOV, STORE, VMOVUPS, VMOVUPS_STORE};
use super::values::{Place, Storage, Value, is_simd, lane_size, size, slot_size};
use crate::assembly::Type;
use std::ops::Range;

/// The numbers of the registers that hold results. Those of the SIMD registers are raised by 16.
const GENERAL: Range<usize> = 6..15;
const SIMD: Range<usize> = 18..32;

struct Record {
    /// The type of what is stored. If all lanes are equal, that is only the first piece.
    ty: Type,
    is_splat: bool,
    slot: Option<Memory>,
    /// The number of temporaries that live in it.
    users: u32,
}

#[derive(Clone, Copy)]
struct Held {
    storage: Storage,
    piece: u32,
    /// Whether the slot has yet to get this piece.
    is_dirty: bool,
}

pub struct Registers<'c> {
    pub code: &'c mut Code,
    records: Vec<Record>,
    /// The first storage that the current instruction has made.
    first_new: usize,
    held: [Option<Held>; 32],
    /// When each register was last used, or 0 if it is empty.
    last_uses: [u32; 32],
    clock: u32,
    /// The bytes of stack that have been given out.
    pub frame_size: u32,
    /// The slots that are no longer in use, by the logarithm of their size.
    free_slots: [Vec<Memory>; 32],
}

impl<'c> Registers<'c> {
    /// The lowest `reserved` bytes of the frame are not given out.
    pub fn new(code: &'c mut Code, reserved: u32) -> Self {
        Self {
            code,
            records: Vec::new(),
            first_new: 0,
            held: [None; 32],
            last_uses: [0; 32],
            clock: 0,
            frame_size: reserved,
            free_slots: Default::default(),
        }
    }

    /// Reserves stack space for as long as the function runs.
    pub fn reserve(&mut self, size: u32, align: u32) -> Memory {
        let start = self.frame_size.next_multiple_of(align);
        self.frame_size = start + size;
        Memory::at(RSP, start as i32)
    }

    /// Returns a value whose pieces are yet to be defined.
    pub fn fresh(&mut self, ty: Type) -> Value {
        self.records.push(Record {
            ty,
            is_splat: false,
            slot: None,
            users: 0,
        });
        let place = Place::Stored(Storage(self.records.len() - 1));
        Value { ty, place }
    }

    /// Like [`Self::fresh`], for a vector whose first piece stands for all.
    pub fn fresh_splat(&mut self, ty: Type) -> Value {
        let value = self.fresh(ty.vector(ty.count().min(PIECE / lane_size(ty))));
        self.record(value).is_splat = true;
        Value { ty, ..value }
    }

    /// Returns the value that lies in `memory` for as long as the function runs.
    pub fn permanent(&mut self, ty: Type, memory: Memory) -> Value {
        let value = self.fresh(ty);
        self.record(value).slot = Some(memory);
        self.retain(value);
        value
    }

    fn record(&mut self, value: Value) -> &mut Record {
        &mut self.records[storage(value).0]
    }

    /// Tells whether all pieces of `value` are one and the same.
    pub fn is_splat(&self, value: Value) -> bool {
        match value.place {
            Place::Stored(storage) => self.records[storage.0].is_splat,
            _ => true,
        }
    }

    /// Keeps `value` beyond the current instruction, until its storage is released as often.
    pub fn retain(&mut self, value: Value) -> Option<Storage> {
        let storage = value.storage()?;
        self.records[storage.0].users += 1;
        Some(storage)
    }

    pub fn release(&mut self, storage: Storage) {
        self.records[storage.0].users -= 1;
        self.free_if_unused(storage);
    }

    /// Frees the values that the current instruction has made, but that nothing has retained.
    pub fn end_instruction(&mut self) {
        for number in self.first_new..self.records.len() {
            self.free_if_unused(Storage(number));
        }
        self.first_new = self.records.len();
    }

    fn free_if_unused(&mut self, storage: Storage) {
        let record = &mut self.records[storage.0];
        if record.users > 0 {
            return;
        }
        self.free_slots[slot_size(record.ty).ilog2() as usize].extend(record.slot.take());
        for number in bank(record.ty) {
            if self.held[number].is_some_and(|held| held.storage == storage) {
                (self.held[number], self.last_uses[number]) = (None, 0);
            }
        }
    }

    /// Returns the register in which the caller is to make one piece of a fresh value. This may move other
    /// values to the stack, so it must come before any operand is looked up.
    pub fn define(&mut self, value: Value, piece: u32) -> Register {
        let oldest = bank(value.ty).min_by_key(|&number| self.last_uses[number]);
        let number = oldest.expect("a bank has registers");
        self.write_back(number);
        self.held[number] = Some(Held {
            storage: storage(value),
            piece,
            is_dirty: true,
        });
        self.touch(number)
    }

    fn touch(&mut self, number: usize) -> Register {
        self.clock += 1;
        self.last_uses[number] = self.clock;
        Register(number as u8 % 16)
    }

    /// Returns the place of one piece of a value that belongs in SIMD registers, or of a stored integer.
    pub fn piece(&mut self, value: Value, piece: u32) -> Source {
        let piece = if self.is_splat(value) { 0 } else { piece };
        let Place::Stored(storage) = value.place else {
            return self.memory(value).into();
        };
        let holds = |held: Held| held.storage == storage && held.piece == piece;
        match bank(value.ty).find(|&number| self.held[number].is_some_and(holds)) {
            Some(number) => self.touch(number).into(),
            None => self.slot(storage).plus(piece * PIECE).into(),
        }
    }

    /// Like [`Self::piece`], but loads the piece into `spare` if it is in no register.
    pub fn piece_in_register(&mut self, value: Value, piece: u32, spare: Register) -> Register {
        match self.piece(value, piece) {
            Source::Register(register) => register,
            memory => {
                self.code
                    .vex(VMOVUPS, size(value.ty), spare, UNUSED, memory);
                spare
            }
        }
    }

    /// Returns the place of an integer, for which `spare` may be used.
    pub fn integer(&mut self, value: Value, spare: Register) -> Source {
        match value.place {
            Place::Stored(_) => self.piece(value, 0),
            _ => self.copy_integer(value, spare).into(),
        }
    }

    /// Like [`Self::integer`], but loads the integer into `spare` if it is in no register.
    pub fn integer_in_register(&mut self, value: Value, spare: Register) -> Register {
        match self.integer(value, spare) {
            Source::Register(register) => register,
            Source::Memory(_) => self.copy_integer(value, spare),
        }
    }

    /// Sets the register `to`, and returns it. This leaves the flags as they are.
    pub fn copy_integer(&mut self, value: Value, to: Register) -> Register {
        match value.place {
            Place::Constant(bits) => self.code.load_immediate(to, bits),
            Place::Address(memory) => self.code.integer(LEA, 8, to, memory),
            Place::Stored(_) => {
                let source = self.piece(value, 0);
                self.code.integer(MOV, 8, to, source);
            }
        }
        to
    }

    /// Returns memory that holds all of a stored value, or one piece of a constant or a splat. The slot
    /// of a fresh value may be written there.
    pub fn memory(&mut self, value: Value) -> Memory {
        if let Place::Constant(bits) = value.place {
            let (bytes, size) = (bits.to_le_bytes(), lane_size(value.ty) as usize);
            let piece: [u8; PIECE as usize] = std::array::from_fn(|at| bytes[at & (size - 1)]);
            return self.code.constant(&piece);
        }
        let storage = storage(value);
        for number in bank(value.ty) {
            if self.held[number].is_some_and(|held| held.storage == storage) {
                self.write_back(number);
            }
        }
        self.slot(storage)
    }

    fn slot(&mut self, storage: Storage) -> Memory {
        let Record { ty, slot, .. } = self.records[storage.0];
        slot.unwrap_or_else(|| {
            let size = slot_size(ty);
            let free = self.free_slots[size.ilog2() as usize].pop();
            let slot = free.unwrap_or_else(|| self.reserve(size, size.min(PIECE)));
            *self.records[storage.0].slot.insert(slot)
        })
    }

    fn write_back(&mut self, number: usize) {
        let Some(held) = self.held[number].as_mut().filter(|held| held.is_dirty) else {
            return;
        };
        held.is_dirty = false;
        let (storage, piece, register) = (held.storage, held.piece, Register(number as u8 % 16));
        let to = self.slot(storage).plus(piece * PIECE);
        match self.records[storage.0].ty {
            ty if is_simd(ty) => self.code.vex(VMOVUPS_STORE, size(ty), register, UNUSED, to),
            _ => self.code.integer(STORE, 8, register, to),
        }
    }

    /// Brings every slot up to date. This leaves the flags as they are.
    pub fn write_all_back(&mut self) {
        GENERAL
            .chain(SIMD)
            .for_each(|number| self.write_back(number));
    }

    /// Takes every register to be empty from here on.
    pub fn forget(&mut self) {
        (self.held, self.last_uses) = ([None; 32], [0; 32]);
    }

    /// Moves every value to its slot, as a call or the head of a loop needs.
    pub fn spill(&mut self) {
        self.write_all_back();
        self.forget();
    }
}

fn bank(ty: Type) -> Range<usize> {
    if is_simd(ty) { SIMD } else { GENERAL }
}

fn storage(value: Value) -> Storage {
    value.storage().expect("the value is stored")
}
