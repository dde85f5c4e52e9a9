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
//! The pass `tile_loads` marks such loads, and has made sure that the loop changes no memory. How
//! the lanes move is only its guess, so the tile is just a cache: an iteration that does not find
//! its offsets there goes on down the ladder.

use super::addresses::LaneAddresses;
use super::bounds;
use super::facts::Run;
use super::guard::Guard;
use super::rungs::Test;
use crate::assembly::BinaryOp::{Add, And, LShr, Mul, Shl};
use crate::assembly::{
    Attribute, CastOp, Likelihood, Operand, Param, Predicate, Signature, Type, Writer,
};
use crate::backend::emit::alternatives::Alternatives;
use crate::backend::emit::processor::function_attributes;
use crate::backend::emit::simd::{masks, transpose};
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
    /// A variable with the offset in the surface of each lane's piece.
    piece_offsets: Operand,
    /// A variable that tells whether the tile holds those pieces.
    is_filled: Operand,
    /// The bytes by which each lane moves on in one iteration.
    step: u8,
    /// How many bytes into its piece the current iteration reads.
    position: Operand,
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
        let piece_offsets = w.initialised_variable(Type::I32.vector(lanes).constant(0));
        let is_filled = w.initialised_variable(Type::BOOL.constant(0));
        let last_iteration = w.initialised_variable(Type::I32.constant(FEWEST_ITERATIONS));

        let walked = w.binary_const(Mul, iteration, step.into());
        let position = w.binary_const(And, walked, (PIECE_BYTES - 1).into());
        let is_same_piece = w.compare_const(Predicate::Ne, position, 0);
        let was_filled = w.load(Type::BOOL, is_filled);
        let stays_filled = w.binary(And, was_filled, is_same_piece);
        w.store(stays_filled, is_filled);
        let previous_iteration = w.load(Type::I32, last_iteration);
        w.store(iteration, last_iteration);
        Self {
            words,
            piece_offsets,
            is_filled,
            step,
            position,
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

        let wanted = at.narrow_offsets(w);
        let piece_offsets = w.load(wanted.ty, self.piece_offsets);
        let position = w.splat_like(self.position, wanted);
        let cached = w.binary(Add, piece_offsets, position);
        let differs = w.compare(Predicate::Ne, wanted, cached);
        guard.test(Test::TileFilled, || w.load(Type::BOOL, self.is_filled));
        guard.test(Test::TileMatches, || masks::no_active(w, differs, at.mask));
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
            let offsets = masks::fill_idle(w, offsets, at.mask, offsets.ty.constant(0));
            let host = at.host_address(w);
            let spilled = at.env.simd.spilled_offsets(w);
            w.store(offsets, spilled);
            w.call(&fill_signature(), &[host, spilled, self.words]);
            w.store(offsets, self.piece_offsets);
            w.store(Type::BOOL.constant(1), self.is_filled);
            Vec::new()
        });
        outcomes.otherwise(w, |_| Vec::new());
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
            let lane_after_lane = transpose::interleave(w, parts);
            let joined = w.concat(&lane_after_lane);
            w.reinterpret(joined, run.element.vector(lanes))
        };
        let words_in_element = (run.element.bytes() / WORD_BYTES) as usize;
        words.chunks(words_in_element).map(join_words).collect()
    }
}

fn fill_signature() -> Signature {
    let params = ["host", "offsets", "tile"].map(|name| Param::named(name, Type::POINTER));
    Signature::new(FILL_FUNCTION, Type::VOID, params).internal()
}

/// Writes the function that copies a piece from `host + offsets[l]` for each lane `l` into `tile`.
/// It works in squares that are as wide as a register, each of which it transposes in registers.
pub fn fill_function(lanes: u32, target: &Target) -> Writer {
    let signature = fill_signature()
        .with_attributes(function_attributes(target))
        .with_attributes([Attribute::NoInline]);
    let mut w = Writer::new(signature);
    let [host, offsets, tile] = [0, 1, 2].map(|position| w.param(position));
    let side = lanes.min(target.vector_bits / 32);

    let first_lane = w.begin_loop(Type::I64.constant(0));
    let first_byte = w.begin_loop(Type::I64.constant(0));
    let source = w.offset(host, first_byte.index);
    let square_offsets = w.element_address(Type::I32, offsets, first_lane.index);
    let load_row = |lane: u32| {
        let offset_address = w.offset_by(square_offsets, Type::I32.bytes() * lane);
        let offset = w.load(Type::I32, offset_address);
        let offset = w.cast(CastOp::ZExt, offset, Type::I64);
        let address = w.offset(source, offset);
        w.load(Type::I32.vector(side), address)
    };
    let rows = (0..side).map(load_row).collect();
    let earlier_words = w.binary_const(Mul, first_byte.index, lanes.into());
    let destination = w.offset(tile, earlier_words);
    let destination = w.element_address(Type::I32, destination, first_lane.index);
    for (index, column) in (0..).zip(transpose::transpose_square(&mut w, rows)) {
        let address = w.offset_by(destination, index * WORD_BYTES * lanes);
        w.store(column, address);
    }
    let piece_end = Type::I64.constant(PIECE_BYTES.into());
    w.end_loop(first_byte, side * WORD_BYTES, piece_end);
    w.end_loop(first_lane, side, Type::I64.constant(lanes.into()));
    w.ret_void();
    w
}
