//! Addresses, loads, stores and atomics.

use super::code::{Memory, PIECE, RAX, RCX, RDX, Register, UNUSED, YMM0, YMM1};
use super::function::Generator;
use super::opcodes::*;
use super::values::{Place, Value, is_mask, is_simd, lane_integer, lane_size, pieces, size};
use crate::assembly::{AtomicOp, BinaryOp, Intrinsic, Type};

/// Addresses on the stack that are up to this far from a variable need no register.
const NEAR: u64 = 1 << 20;

/// Tells whether SIMD moves can touch exactly this many bytes.
fn fills_registers(bytes: u32) -> bool {
    bytes == PIECE / 2 || bytes.is_multiple_of(PIECE)
}

impl Generator<'_> {
    /// Returns `start + index * stride`. The index is signed, and may be a vector.
    pub fn element_address(&mut self, mut start: Value, index: Value, stride: u64) -> Value {
        let mut bytes = self.resize(index, Type::I64, true);
        bytes = match bytes.as_constant() {
            Some(index) => bytes.like(index.wrapping_mul(stride)),
            None if stride == 1 => bytes,
            None => self.binary(BinaryOp::Mul, bytes, bytes.like(stride)),
        };
        match (start.place, bytes.as_constant()) {
            _ if bytes.ty != start.ty => start = self.splat(start, bytes.ty.count()),
            (Place::Address(memory), Some(bytes @ ..NEAR)) => {
                let place = Place::Address(memory.plus(bytes as u32));
                return Value { place, ..start };
            }
            _ => {}
        }
        self.binary(BinaryOp::Add, start, bytes)
    }

    /// The place may depend on `rdx`, or on a register that the next integer to be made takes over.
    fn place_at(&mut self, address: Value) -> Memory {
        match address.place {
            Place::Address(memory) => memory,
            _ => Memory::at(self.r.integer_in_register(address, RDX), 0),
        }
    }

    /// In memory, conditions have one bit each.
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        let place = self.place_at(address);
        if is_mask(ty) {
            let bits = self.read(Type::int(ty.count()), place);
            return self.mask_from_bits(bits);
        }
        self.read(ty, place)
    }

    pub fn store(&mut self, mut value: Value, address: Value) {
        if is_mask(value.ty) {
            value = self.sign_bits(value, Type::int(value.ty.count()));
        }
        let place = self.place_at(address);
        self.write(value, place);
    }

    /// Loads a value, and touches only its own bytes.
    pub fn read(&mut self, ty: Type, from: Memory) -> Value {
        match size(ty) {
            bytes if !is_simd(ty) => self.integer(ty, |g, to| {
                g.load_integer(to, bytes, from);
                if ty.element_bits() < 8 * bytes {
                    g.clear_high_bits(to, ty);
                }
            }),
            bytes if fills_registers(bytes) => self.piecewise(ty, |g, piece, to| {
                g.r.code
                    .vex(VMOVUPS, bytes, to, UNUSED, from.plus(piece * PIECE));
            }),
            bytes @ (4 | 8) => self.piecewise(ty, |g, _, to| {
                g.r.code.vex(VMOVD.wide_if(bytes == 8), 0, to, UNUSED, from);
            }),
            bytes => {
                let result = self.r.fresh(ty);
                let slot = self.r.memory(result);
                self.copy_bytes(from, slot, bytes);
                result
            }
        }
    }

    /// Stores a value, and touches only its own bytes.
    pub fn write(&mut self, value: Value, to: Memory) {
        match size(value.ty) {
            bytes if !is_simd(value.ty) => {
                let register = self.r.integer_in_register(value, RAX);
                self.store_integer(register, bytes, to);
            }
            bytes if fills_registers(bytes) => self.write_slot(value, to),
            bytes @ (4 | 8) => {
                let register = self.r.piece_in_register(value, 0, YMM0);
                self.r
                    .code
                    .vex(VMOVD_STORE.wide_if(bytes == 8), 0, register, UNUSED, to);
            }
            bytes => {
                let copy = self.copy_in_memory(value);
                let slot = self.r.memory(copy);
                self.copy_bytes(slot, to, bytes);
            }
        }
    }

    /// Stores the whole registers of a value.
    pub fn write_slot(&mut self, value: Value, to: Memory) {
        if !is_simd(value.ty) {
            let register = self.r.integer_in_register(value, RAX);
            return self.store_integer(register, 8, to);
        }
        for piece in 0..pieces(value.ty) {
            let register = self.r.piece_in_register(value, piece, YMM0);
            let to = to.plus(piece * PIECE);
            self.r
                .code
                .vex(VMOVUPS_STORE, size(value.ty), register, UNUSED, to);
        }
    }

    /// Returns a fresh copy that is in no register, so that its slot may be changed.
    pub fn copy_in_memory(&mut self, value: Value) -> Value {
        let copy = self.r.fresh(value.ty);
        let slot = self.r.memory(copy);
        self.write_slot(value, slot);
        copy
    }

    fn copy_bytes(&mut self, from: Memory, to: Memory, count: u32) {
        let mut done = 0;
        while done < count {
            let bytes = 1 << (count - done).min(8).ilog2();
            self.load_integer(RAX, bytes, from.plus(done));
            self.store_integer(RAX, bytes, to.plus(done));
            done += bytes;
        }
    }

    fn load_integer(&mut self, to: Register, bytes: u32, from: Memory) {
        let opcode = match bytes {
            1 => MOVZX_BYTE,
            2 => MOVZX_WORD,
            _ => MOV,
        };
        self.r.code.integer(opcode, bytes.max(4), to, from);
    }

    fn store_integer(&mut self, from: Register, bytes: u32, to: Memory) {
        let opcode = if bytes == 1 { STORE_BYTE } else { STORE };
        self.r.code.integer(opcode, bytes, from, to);
    }

    /// The lanes that are not in `mask` get 0, here and in [`Self::gather`].
    pub fn masked_load(&mut self, ty: Type, address: Value, mask: Value) -> Value {
        let Some(mask) = self.mask_for_moves(ty, mask) else {
            let addresses = self.lane_addresses(ty, address);
            return self.gather(ty, addresses, mask);
        };
        let from = self.place_at(address);
        self.piecewise(ty, |g, piece, to| {
            let mask = g.r.piece_in_register(mask, piece, YMM0);
            g.r.code
                .vex(VMASKMOVPS, size(ty), to, mask, from.plus(piece * PIECE));
        })
    }

    pub fn masked_store(&mut self, values: Value, address: Value, mask: Value) {
        let Some(mask) = self.mask_for_moves(values.ty, mask) else {
            let addresses = self.lane_addresses(values.ty, address);
            return self.scatter(values, addresses, mask);
        };
        let to = self.place_at(address);
        for piece in 0..pieces(values.ty) {
            let mask = self.r.piece_in_register(mask, piece, YMM0);
            let register = self.r.piece_in_register(values, piece, YMM1);
            let to = to.plus(piece * PIECE);
            self.r
                .code
                .vex(VMASKMOVPS_STORE, size(values.ty), register, mask, to);
        }
    }

    /// Returns `mask` as `VMASKMOVPS` takes it, if that instruction can move a `ty`.
    fn mask_for_moves(&mut self, ty: Type, mask: Value) -> Option<Value> {
        let can_move = lane_size(ty) >= 4 && fills_registers(size(ty));
        can_move.then(|| self.resize(mask, lane_integer(ty), true))
    }

    /// Returns the address of each lane of a `ty` at `start`.
    fn lane_addresses(&mut self, ty: Type, start: Value) -> Value {
        let lanes: Vec<u64> = (0..ty.count().into()).collect();
        let lanes = self.constant_vector(ty.with_element(Type::I64), &lanes);
        self.element_address(start, lanes, lane_size(ty).into())
    }

    pub fn gather(&mut self, ty: Type, addresses: Value, mask: Value) -> Value {
        self.map_active_lanes(ty, mask, [addresses], |g, [address]| {
            g.load(ty.scalar(), address)
        })
    }

    pub fn scatter(&mut self, values: Value, addresses: Value, mask: Value) {
        self.for_active_lanes(mask, [values, addresses], |g, _, [value, address]| {
            g.store(value, address)
        });
    }

    /// Returns the old value, and leaves the flags at `Equal` if that was the expected one.
    pub fn compare_exchange(&mut self, address: Value, expected: Value, new: Value) -> Value {
        let bytes = size(new.ty);
        self.integer(new.ty, |g, to| {
            let (place, new) = (g.place_at(address), g.r.integer_in_register(new, RCX));
            g.r.copy_integer(expected, RAX);
            g.r.code.bytes(LOCK);
            let opcode = if bytes == 1 { CMPXCHG_BYTE } else { CMPXCHG };
            g.r.code.integer(opcode, bytes, new, place);
            g.r.code.integer(MOV, 8, to, RAX);
        })
    }

    /// Returns the old value.
    pub fn atomic_update(&mut self, op: AtomicOp, address: Value, operand: Value) -> Value {
        self.r.spill();
        let retry = self.r.code.label();
        self.r.code.place(retry);
        let bits = self.load(lane_integer(operand.ty), address);
        let old = self.reinterpret(bits, operand.ty);
        let new = self.updated(op, old, operand);
        let new = self.reinterpret(new, bits.ty);
        self.compare_exchange(address, bits, new);
        self.r.code.jump_if(Condition::NotEqual, retry);
        old
    }

    fn updated(&mut self, op: AtomicOp, old: Value, operand: Value) -> Value {
        let mut choose = |name| {
            self.intrinsic(name, old.ty, &[old, operand])
                .expect("it has a result")
        };
        let op = match op {
            AtomicOp::Exchange => return operand,
            AtomicOp::SMin => return choose(Intrinsic::SMin),
            AtomicOp::SMax => return choose(Intrinsic::SMax),
            AtomicOp::UMin => return choose(Intrinsic::UMin),
            AtomicOp::UMax => return choose(Intrinsic::UMax),
            AtomicOp::FMin => return choose(Intrinsic::MinNum),
            AtomicOp::FMax => return choose(Intrinsic::MaxNum),
            AtomicOp::Add => BinaryOp::Add,
            AtomicOp::Sub => BinaryOp::Sub,
            AtomicOp::And => BinaryOp::And,
            AtomicOp::Or => BinaryOp::Or,
            AtomicOp::Xor => BinaryOp::Xor,
            AtomicOp::FAdd => BinaryOp::FAdd,
            AtomicOp::FSub => BinaryOp::FSub,
        };
        self.binary(op, old, operand)
    }
}
