//! The rung for a load in which each lane walks along a row of its own.
//!
//! `for (k = 0; k < n; k++) sum += a[id * n + k]` would be a gather in every iteration. Instead,
//! whenever the loop reaches a new *piece* of 64 bytes, that piece of every lane's row is read and
//! transposed into a *tile* on the stack. Each iteration is then one SIMD load from the tile:
//!
//! ```text
//! rows in memory                      the tile
//! lane 0:  a0 a1 a2 ... a15           a0 b0 c0 d0     iteration 0
//! lane 1:  b0 b1 b2 ... b15    =>     a1 b1 c1 d1     iteration 1
//! lane 2:  c0 c1 c2 ... c15           ...
//! lane 3:  d0 d1 d2 ... d15
//! ```
//!
//! The pass `tile_loads` marks such loads. It has made sure that the loop changes no memory, and that
//! every lane moves on by the same step. If the loop was short last time, only half of each piece is
//! read. An iteration whose part of the tile has not been filled goes on down the ladder.

use super::addresses::LaneAddresses;
use super::bounds;
use super::facts::Run;
use super::guard::Guard;
use super::rungs::Test;
use crate::assembly::BinaryOp::{And, LShr, Mul, Shl};
use crate::assembly::{
    Attribute, CastOp, Likelihood, Operand, Param, Predicate, Signature, Type, Writer,
};
use crate::backend::emit::alternatives::Alternatives;
use crate::backend::emit::processor::{Processor, function_attributes};
use crate::backend::emit::simd::{Simd, masks, transpose};
use crate::backend::ir::TileHint;
use softgen_abi::kernel::Target;

/// The name of the function that fills a tile. All of a kernel's tiles share it.
pub const FILL_FUNCTION: &str = "read_rows";

/// The bytes of each row that a tile holds.
const PIECE_BYTES: u32 = 64;
/// A tile is transposed in words of this many bytes, whatever the type of its elements.
const WORD_BYTES: u32 = 4;
/// Filling a tile costs about as much as this many gathers, so a shorter loop goes without.
const FEWEST_ITERATIONS: u64 = 4;

/// The tile of one load, as the current iteration sees it.
#[derive(Clone, Copy)]
pub struct Tile {
    /// The address of the tile. Word `n` of lane `l` is its word `n * lanes + l`.
    words: Operand,
    /// A variable with the number of bytes of each lane's current piece that the tile holds.
    filled: Operand,
    /// The bytes by which each lane moves on in one iteration.
    step: u8,
    /// How many bytes into its piece the current iteration reads.
    position: Operand,
    iteration: Operand,
    /// The number of the iteration that ran before. In the first iteration it is the last of the
    /// loop's previous run, and so predicts how long this run will be.
    previous_iteration: Operand,
}

impl Tile {
    /// Marks the tile as empty if this iteration starts a new piece, as the first one does. This
    /// must come before the ladder: a higher rung may serve that iteration, and a later one must
    /// not find what an earlier run of the loop has left, since memory may have changed.
    pub fn start_iteration(w: &mut Writer, at: &LaneAddresses) -> Self {
        let Some(TileHint { step, iteration }) = at.operands.tile else {
            unreachable!("a tile is planned only for a load with this hint");
        };
        let lanes = at.facts.lanes;
        let iteration = at.env.values.compact(w, iteration);
        let words = w.aligned_variable(Type::I8.array((PIECE_BYTES * lanes).into()), 64);
        let filled = w.initialised_variable(Type::I32.constant(0));
        let last_iteration = w.initialised_variable(Type::I32.constant(PIECE_BYTES.into()));

        let walked = w.binary_const(Mul, iteration, step.into());
        let position = w.binary_const(And, walked, (PIECE_BYTES - 1).into());
        let is_same_piece = w.compare_const(Predicate::Ne, position, 0);
        let was_filled = w.load(Type::I32, filled);
        let stays_filled = w.select(is_same_piece, was_filled, Type::I32.constant(0));
        w.store(stays_filled, filled);
        let previous_iteration = w.load(Type::I32, last_iteration);
        w.store(iteration, last_iteration);
        Self {
            words,
            filled,
            step,
            position,
            iteration,
            previous_iteration,
        }
    }

    /// Writes the rung. It has no bounds test, because only pieces inside the surface are cached.
    pub fn load(self, w: &mut Writer, at: &LaneAddresses, mut guard: Guard) {
        let is_new_piece = w.compare_const(Predicate::Eq, self.position, 0);
        let after_fill = w.branch_unless(is_new_piece, Likelihood::Unknown);
        self.try_to_fill(w, at);
        w.jump(after_fill);
        w.start(after_fill);

        guard.test(Test::TileFilled, || {
            let filled = w.load(Type::I32, self.filled);
            w.compare(Predicate::Ult, self.position, filled)
        });
        guard.then(w, |w| self.read_run(w, at));
    }

    /// Fills the tile, if every active lane's piece is inside the surface and the loop is long.
    fn try_to_fill(self, w: &mut Writer, at: &LaneAddresses) {
        let mut pieces = *at;
        pieces.facts.run = Run {
            element: Type::I32,
            count: PIECE_BYTES / WORD_BYTES,
        };
        let outcomes = Alternatives::new(w);
        // A proof about the load does not extend to the rest of the piece, so this is always tested.
        let mut guard = Guard::new(&outcomes, &[Test::LanesInside, Test::LoopIsLong]);
        let offsets = bounds::lane_offsets(w, &pieces, &mut guard);
        guard.test(Test::LoopIsLong, || {
            w.compare_const(
                Predicate::Uge,
                self.previous_iteration,
                FEWEST_ITERATIONS - 1,
            )
        });
        guard.then(w, |w| {
            // Some lane is active, so the surface has room for the idle ones to read at its start.
            let mask = at.mask(w);
            let offsets = masks::fill_idle(w, offsets, mask, offsets.ty.constant(0));
            let host = at.host_address(w);
            let spilled = at.env.simd.spilled_offsets(w);
            w.store(offsets, spilled);
            let length = self.length_to_fill(w, at);
            w.call(&fill_signature(), &[host, spilled, self.words, length]);
            w.store(length, self.filled);
            Vec::new()
        });
        outcomes.otherwise(w, |_| Vec::new());
    }

    /// Returns the bytes of each piece to read. The transposition works in whole registers.
    fn length_to_fill(self, w: &mut Writer, at: &LaneAddresses) -> Operand {
        let half = (PIECE_BYTES / 2).max(at.facts.processor.register_bits / 8);
        let iterations = half / u32::from(self.step);
        let is_short = w.compare_const(Predicate::Ult, self.previous_iteration, iterations.into());
        let is_first = w.compare_const(Predicate::Eq, self.iteration, 0);
        let takes_half = w.binary(And, is_short, is_first);
        let [half, whole] = [half, PIECE_BYTES].map(|bytes| Type::I32.constant(bytes.into()));
        w.select(takes_half, half, whole)
    }

    /// Reads this iteration's run from the tile, and turns its words back into elements.
    fn read_run(self, w: &mut Writer, at: &LaneAddresses) -> Vec<Operand> {
        let run = at.facts.run;
        let lanes = at.facts.lanes;
        let word_position = w.binary_const(And, self.position, !u64::from(WORD_BYTES - 1));
        let offset = w.binary_const(Mul, word_position, lanes.into());
        let first = w.offset(self.words, offset);
        let load_word = |index: u32| {
            let address = w.offset_by(first, index * WORD_BYTES * lanes);
            w.load(Type::I32.vector(lanes), address)
        };
        let word_count = run.bytes().div_ceil(WORD_BYTES);
        let mut words: Vec<Operand> = (0..word_count).map(load_word).collect();
        if u32::from(self.step) < WORD_BYTES {
            // Several iterations share one word, so the bytes of the earlier ones are shifted out.
            let bytes = w.binary_const(And, self.position, (WORD_BYTES - 1).into());
            let bits = w.binary_const(Shl, bytes, 3);
            let bits = w.splat(bits, lanes);
            words[0] = w.binary(LShr, words[0], bits);
        }
        if run.element.bytes() < WORD_BYTES {
            return transpose::unpack(w, &words, run.element, run.count);
        }
        let join_words = |parts: &[Operand]| {
            let lane_after_lane = transpose::interleave(w, &at.env.simd, parts);
            let joined = w.concat(&lane_after_lane);
            w.reinterpret(joined, run.element.vector(lanes))
        };
        let words_in_element = (run.element.bytes() / WORD_BYTES) as usize;
        words.chunks(words_in_element).map(join_words).collect()
    }
}

fn fill_signature() -> Signature {
    let pointers = ["host", "offsets", "tile"].map(|name| Param::named(name, Type::POINTER));
    let params = pointers
        .into_iter()
        .chain([Param::named("length", Type::I32)]);
    Signature::new(FILL_FUNCTION, Type::VOID, params).internal()
}

/// Writes the function that copies `length` bytes from `host + offsets[l]` for each lane `l` into `tile`.
/// It works in squares that are as wide as a register, each of which it transposes in registers.
pub fn fill_function(lanes: u32, target: &Target) -> Writer {
    let signature = fill_signature()
        .with_attributes(function_attributes(target))
        .with_attributes([Attribute::NoInline]);
    let mut w = Writer::new(signature);
    let [host, offsets, tile, length] = [0, 1, 2, 3].map(|position| w.param(position));
    let side = lanes.min(target.vector_bits / 32);

    let first_lane = w.begin_loop(Type::I64.constant(0));
    let first_byte = w.begin_loop(Type::I64.constant(0));
    let source = w.offset(host, first_byte.index);
    let square_offsets = w.element_address(Type::I32, offsets, first_lane.index);
    let row_address = |lane: u32| {
        let offset_address = w.offset_by(square_offsets, Type::I32.bytes() * lane);
        let offset = w.load(Type::I32, offset_address);
        let offset = w.cast(CastOp::ZExt, offset, Type::I64);
        w.offset(source, offset)
    };
    let rows: Vec<Operand> = (0..side).map(row_address).collect();
    let columns = transpose::load_square(
        &mut w,
        &Simd::new(side, Processor::new(target), true),
        &rows,
    );
    let earlier_words = w.binary_const(Mul, first_byte.index, lanes.into());
    let destination = w.offset(tile, earlier_words);
    let destination = w.element_address(Type::I32, destination, first_lane.index);
    for (index, column) in (0..).zip(columns) {
        let address = w.offset_by(destination, index * WORD_BYTES * lanes);
        w.store(column, address);
    }
    let piece_end = w.cast(CastOp::ZExt, length, Type::I64);
    w.end_loop(first_byte, side * WORD_BYTES, piece_end);
    w.end_loop(first_lane, side, Type::I64.constant(lanes.into()));
    w.ret_void();
    w
}
