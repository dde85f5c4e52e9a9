//! Builds vectors, takes them apart, rearranges their lanes and loops over them.

use super::arithmetic::for_lanes;
use super::code::{Memory, PIECE, RAX, RCX, UNUSED, YMM0, YMM1};
use super::function::Generator;
use super::opcodes::*;
use super::values::{Place, Value, is_mask, is_simd, lane_integer, lane_size, pieces, size};
use crate::assembly::{BinaryOp, Predicate, Type};

/// The 32-bit words in a SIMD register.
const WORDS: u32 = PIECE / 4;

impl Generator<'_> {
    pub fn constant_vector(&mut self, ty: Type, lanes: &[u64]) -> Value {
        let bytes = |&bits: &u64| {
            let bits = Value::constant(ty, bits).as_constant().unwrap_or(0);
            bits.to_le_bytes().into_iter().take(lane_size(ty) as usize)
        };
        let memory = self
            .r
            .code
            .constant(&Vec::from_iter(lanes.iter().flat_map(bytes)));
        self.r.permanent(ty, memory)
    }

    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let ty = scalar.ty.vector(lanes);
        if let Some(bits) = scalar.as_constant() {
            return Value::constant(ty, bits);
        }
        let scalar = self.as_lane(scalar, ty);
        let result = self.r.fresh_splat(ty);
        let to = self.r.define(result, 0);
        let source = if is_simd(scalar.ty) {
            self.r.piece(scalar, 0)
        } else {
            let integer = self.r.integer(scalar, RAX);
            self.r.code.vex(VMOVD.wide_if(true), 0, to, UNUSED, integer);
            to.into()
        };
        let broadcast = for_lanes(VPBROADCAST, ty).expect("all forms exist");
        self.r.code.vex(broadcast, size(ty), to, UNUSED, source);
        result
    }

    /// Returns `scalar` in the form that it has in a vector of the type `ty`.
    fn as_lane(&mut self, scalar: Value, ty: Type) -> Value {
        match is_mask(ty) {
            true => self.resize(scalar, Type::I32, true),
            false => scalar,
        }
    }

    pub fn build_vector(&mut self, ty: Type, scalars: &[Value]) -> Value {
        let result = self.r.fresh(ty);
        for (lane, &scalar) in (0..).zip(scalars) {
            self.write_lane(result, Value::constant(Type::I32, lane), scalar);
        }
        result
    }

    pub fn insert(&mut self, vector: Value, scalar: Value, lane: u32) -> Value {
        let result = self.copy_in_memory(vector);
        self.write_lane(result, Value::constant(Type::I32, lane.into()), scalar);
        result
    }

    /// A lane that does not exist gives some value from the vector's slot.
    pub fn extract(&mut self, vector: Value, mut lane: Value) -> Value {
        let last = u64::from(vector.ty.count().next_power_of_two() - 1);
        lane = match lane.as_constant() {
            Some(number) => lane.like(number & last),
            None => self.binary(BinaryOp::And, lane, lane.like(last)),
        };
        self.read_lane(vector, lane)
    }

    fn read_lane(&mut self, vector: Value, lane: Value) -> Value {
        if let Place::Constant(bits) = vector.place {
            return Value::constant(vector.ty.scalar(), bits);
        }
        let place = self.lane_place(vector, lane);
        self.read(vector.ty.scalar(), place)
    }

    /// Sets one lane of a fresh vector that is in no register.
    fn write_lane(&mut self, vector: Value, lane: Value, scalar: Value) {
        let scalar = self.as_lane(scalar, vector.ty);
        let place = self.lane_place(vector, lane);
        self.write(scalar, place);
    }

    /// The place may depend on `rcx`.
    fn lane_place(&mut self, vector: Value, lane: Value) -> Memory {
        let (start, size) = (self.r.memory(vector), lane_size(vector.ty));
        match lane.as_constant() {
            _ if self.r.is_splat(vector) => start,
            Some(number) => start.plus(number as u32 * size),
            None => {
                let index = Some((self.r.copy_integer(lane, RCX), size as u8));
                Memory { index, ..start }
            }
        }
    }

    /// Returns the vector of what `compute` gives for each lane's part of `operands`.
    pub fn map_lanes<const N: usize>(
        &mut self,
        ty: Type,
        operands: [Value; N],
        compute: impl FnOnce(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        let all = Value::constant(ty.with_element(Type::BOOL), 1);
        self.map_active_lanes(ty, all, operands, compute)
    }

    /// Like [`Self::map_lanes`], but the lanes that are not in `mask` get 0.
    pub fn map_active_lanes<const N: usize>(
        &mut self,
        ty: Type,
        mask: Value,
        operands: [Value; N],
        compute: impl FnOnce(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        let result = self.copy_in_memory(Value::constant(ty, 0));
        self.for_active_lanes(mask, operands, |g, lane, scalars| {
            let scalar = compute(g, scalars);
            g.write_lane(result, lane, scalar);
        });
        result
    }

    /// Writes a loop that runs `body` with each lane in `mask` and its part of `operands`, from the lowest
    /// up. No value that `body` makes outlasts it.
    pub fn for_active_lanes<const N: usize>(
        &mut self,
        mask: Value,
        operands: [Value; N],
        body: impl FnOnce(&mut Self, Value, [Value; N]),
    ) {
        let lane = self.copy_in_memory(Value::constant(Type::I64, 0));
        self.r.spill();
        let [head, next] = [self.r.code.label(), self.r.code.label()];
        self.r.code.place(head);
        if mask != mask.like(1) {
            let condition = self.lane_place(mask, lane);
            self.r.code.with_immediate(CMP, 4, condition, 0);
            self.r.code.jump_if(Condition::Equal, next);
        }
        let scalars = operands.map(|operand| self.read_lane(operand, lane));
        body(self, lane, scalars);
        self.r.forget();
        let counter = self.r.memory(lane);
        let code = &mut *self.r.code;
        code.place(next);
        code.with_immediate(ADD, 8, counter, 1);
        code.with_immediate(CMP, 8, counter, mask.ty.count() as i32);
        code.jump_if(Condition::Below, head);
    }

    /// Returns the vector whose lanes are those that `picks` number in the two `sources` together.
    pub fn shuffle(&mut self, sources: [Value; 2], picks: &[u32]) -> Value {
        let (count, bytes) = (sources[0].ty.count(), lane_size(sources[0].ty));
        let ty = sources[0].ty.vector(picks.len() as u32);
        let parts: Vec<&[u32]> = picks.chunks((PIECE / bytes) as usize).collect();
        let is_run = |part: &[u32]| {
            let is_rising = part.windows(2).all(|pair| pair[1] == pair[0] + 1);
            is_rising && part[0] / count == part[part.len() - 1] / count
        };
        if bytes < 4 && !parts.iter().all(|part| is_run(part)) {
            let integer = lane_integer(ty);
            let words = sources.map(|it| self.resize(it.with_element(integer), Type::I32, false));
            let words = self.shuffle(words, picks);
            return self.resize(words, integer, false).with_element(ty);
        }
        self.piecewise(ty, |g, piece, to| {
            let part = parts[piece as usize];
            if is_run(part) {
                let (source, start) =
                    (sources[(part[0] / count) as usize], part[0] % count * bytes);
                let run = match start % PIECE == 0 || g.r.is_splat(source) {
                    true => g.r.piece(source, start / PIECE),
                    false => g.r.memory(source).plus(start).into(),
                };
                return g.r.code.vex(VMOVUPS, size(ty), to, UNUSED, run);
            }
            // For each word of the result, this has the source, its piece and the word in that.
            let origins = part.iter().flat_map(|pick| {
                let first = pick % count * bytes / 4;
                (first..first + bytes / 4)
                    .map(move |word| ((pick / count, word / WORDS), word % WORDS))
            });
            let origins: Vec<_> = origins.collect();
            let words: Vec<u8> = origins
                .iter()
                .flat_map(|(_, word)| word.to_le_bytes())
                .collect();
            let words = g.r.code.constant(&words);
            g.r.code.vex(VMOVUPS, PIECE, YMM1, UNUSED, words);
            for (position, &(origin, _)) in origins.iter().enumerate() {
                let comes_from_there = origins.iter().rev().map(|&(other, _)| other == origin);
                let taken = comes_from_there.fold(0, |bits, it| bits << 1 | u8::from(it));
                if taken.trailing_zeros() as usize != position {
                    continue;
                }
                let source = g.r.piece(sources[origin.0 as usize], origin.1);
                let moved = if position == 0 { to } else { YMM0 };
                g.r.code.vex(VPERMD, PIECE, moved, YMM1, source);
                if position > 0 {
                    g.r.code.vex(VPBLENDD, PIECE, to, to, moved);
                    g.r.code.bytes(&[taken]);
                }
            }
        })
    }

    /// Returns the vector whose lane `l` is lane `picks[l]` of `words`, which fill one or two registers.
    pub fn permute(&mut self, words: Value, picks: Value) -> Value {
        let from_piece = |g: &mut Self, number: u32| {
            g.piecewise(words.ty, |g, piece, to| {
                let (picks, words) = (
                    g.r.piece_in_register(picks, piece, YMM0),
                    g.r.piece(words, number),
                );
                g.r.code.vex(VPERMD, PIECE, to, picks, words);
            })
        };
        let low = from_piece(self, 0);
        if pieces(words.ty) == 1 {
            return low;
        }
        let high = from_piece(self, 1);
        let half = self.binary(BinaryOp::And, picks, picks.like(WORDS.into()));
        let is_low = self.compare(Predicate::Eq, half, picks.like(0));
        self.select(is_low, low, high)
    }
}
