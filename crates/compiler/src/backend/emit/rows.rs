//! Loads in which each lane walks along a row of its own: see `passes/rows.rs`.
//!
//! Every few iterations a piece of each row is read and transposed into a buffer on the stack. The
//! buffer is only a cache: a load that does not find its addresses there goes on down the ladder.

use super::site::{Run, Site};
use super::syntax::POINTER;
use super::*;

/// Bytes of each row in the buffer.
const PIECE: u32 = 64;
/// A transposition costs about as much as this many gathers.
const FEWEST_ITERATIONS: u64 = 4;

/// What one load keeps between iterations, and where in its piece the current one is.
pub struct Cache {
    /// Word `w` of lane `l` is word `w * lanes + l`.
    buffer: Reg,
    /// Variables: the offset of each lane's piece, and whether the buffer holds those pieces.
    starts: Reg,
    is_filled: Reg,
    step: u8,
    /// Bytes of the piece that earlier iterations have used.
    skipped: Reg,
    /// The iteration that ran before, which in the first tells how long the loop was last time.
    previous: Reg,
}

impl Emitter<'_> {
    /// The cache of a load that has a `row_step`. This comes before the ladder, since what an earlier
    /// run of the loop has read must be dropped whichever rung serves the first iteration.
    pub fn row_cache(&mut self, value: Value) -> Option<Cache> {
        let Inst { op, args, .. } = &self.f[value];
        let step = op.access()?.row_step?;
        let iteration = *args
            .get(operand::DATA)
            .filter(|&&count| self.is_uniform(count))?;
        let (iteration, bytes) = (self.kept(iteration), PIECE * self.lanes);
        let buffer = self
            .w
            .in_preamble(|w| w.inst(POINTER, format_args!("alloca [{bytes} x i8], align 64")));
        let firsts = [
            Type::vector(I32, self.lanes).constant(0),
            int(BOOL, 0),
            int(I32, FEWEST_ITERATIONS),
        ];
        let [starts, is_filled, last_iteration] = firsts.map(|first| {
            let variable = self.w.variable(first.ty);
            self.w.in_preamble(|w| w.store(first, variable));
            variable
        });

        let walked = self.w.bin_const("mul", iteration, step.into());
        let skipped = self.w.bin_const("and", walked, (PIECE - 1).into());
        let is_same_piece = self.w.compare_const("ne", skipped, 0);
        let was_filled = self.w.load(BOOL, is_filled);
        let stays_filled = self.w.bin("and", was_filled, is_same_piece);
        self.w.store(stays_filled, is_filled);
        let previous = self.w.load(I32, last_iteration);
        self.w.store(iteration, last_iteration);
        Some(Cache {
            buffer,
            starts,
            is_filled,
            step,
            skipped,
            previous,
        })
    }

    /// Writes the rung.
    pub fn load_from_rows(&mut self, cache: &Cache, site: &Site, join: Label) {
        let is_new_piece = self.w.compare_const("eq", cache.skipped, 0);
        let ready = self.w.assume(is_new_piece, None);
        self.fill(cache, site);
        self.w.jump(ready);
        self.w.start(ready);

        // The pieces are known to be inside the surface.
        let offsets = self.narrow_offsets(site);
        let (starts, skips) = (
            self.w.load(offsets.ty, cache.starts),
            self.w.splat(cache.skipped, self.lanes),
        );
        let cached = self.w.bin("add", starts, skips);
        let differs = self.w.compare("ne", offsets, cached);
        let tests = vec![
            self.w.load(BOOL, cache.is_filled),
            self.none_active(site, differs),
        ];
        self.attempt(join, tests, |this| this.cached_run(cache, site.run));
    }

    /// Reads the next piece of each row, if all are inside the surface and the loop is long enough.
    fn fill(&mut self, cache: &Cache, site: &Site) {
        let mut whole = *site;
        whole.run = Run {
            ty: I32,
            count: PIECE / 4,
        };
        whole.access.proven = false;
        let (offsets, mut tests) = self.lane_offsets(&whole);
        tests.push(
            self.w
                .compare_const("uge", cache.previous, FEWEST_ITERATIONS - 1),
        );
        let done = self.w.label();
        self.attempt(done, tests, |this| {
            // Some lane is active, so the surface has room for the idle ones to read at its start.
            let starts = site.mask.map_or(offsets, |mask| {
                this.w.select(mask, offsets, offsets.ty.constant(0))
            });
            let (host, spilled, buffer) = (this.host(site), this.spilled_offsets(), cache.buffer);
            this.w.store(starts, spilled);
            this.w.statement(format_args!(
                "call void @read_rows({host}, {spilled}, {buffer})"
            ));
            this.w.store(starts, cache.starts);
            this.w.store(int(BOOL, 1), cache.is_filled);
            Vec::new()
        });
        self.w.arrive(done, Vec::new());
        self.w.meet(done);
        self.reads_rows = true;
    }

    fn cached_run(&mut self, cache: &Cache, run: Run) -> Vec<Reg> {
        let (
            lanes,
            &Cache {
                buffer,
                skipped,
                step,
                ..
            },
        ) = (self.lanes, cache);
        let whole = self.w.bin_const("and", skipped, !3);
        let start = self.w.bin_const("mul", whole, lanes.into());
        let first = self.w.offset(buffer, start);
        let word = |index: u32| {
            let place = self.w.offset_by(first, index * 4 * lanes);
            self.w.load(Type::vector(I32, lanes), place)
        };
        let mut words: Vec<Reg> = (0..run.bytes().div_ceil(4)).map(word).collect();
        if step < 4 {
            let bytes = self.w.bin_const("and", skipped, 3);
            let bits = self.w.bin_const("shl", bytes, 3);
            let bits = self.w.splat(bits, lanes);
            words[0] = self.w.bin("lshr", words[0], bits);
        }
        let ty = Type::vector(run.ty, lanes);
        let element = |parts: &[Reg]| {
            let joined = self.w.interleave(parts);
            let joined = self.w.concat(&joined);
            self.w.convert("bitcast", joined, ty)
        };
        match run.ty.bytes() as usize / 4 {
            0 => self.w.unpack(words, run),
            length => words.chunks(length).map(element).collect(),
        }
    }

    /// `read_rows`, which all such loads share. It goes through the buffer in square tiles.
    pub fn rows_function(&mut self) -> String {
        if !self.reads_rows {
            return String::new();
        }
        let kernel = std::mem::replace(&mut self.w, Writer::new());
        let [host, starts, buffer] =
            ["host", "starts", "buffer"].map(|name| Reg::parameter(POINTER, name));
        let (lanes, side) = (self.lanes, self.lanes.min(self.target.vector_bits / 32));
        let lane = self.open(int(I64, 0));
        let byte = self.open(int(I64, 0));
        let from = self.w.offset(host, byte.value);
        let own = self.w.element(I32, starts, lane.value);
        let row = |index: u32| {
            let place = self.w.offset_by(own, 4 * index);
            let start = self.w.load(I32, place);
            let start = self.w.cast("zext", start, I64);
            let place = self.w.offset(from, start);
            self.w.load(Type::vector(I32, side), place)
        };
        let rows = (0..side).map(row).collect();
        let start = self.w.bin_const("mul", byte.value, lanes.into());
        let to = self.w.offset(buffer, start);
        let to = self.w.element(I32, to, lane.value);
        for (index, column) in (0..).zip(self.w.transpose(rows)) {
            let place = self.w.offset_by(to, 4 * lanes * index);
            self.w.store(column, place);
        }
        self.close(byte, 4 * side, int(I64, PIECE.into()));
        self.close(lane, side, int(I64, lanes.into()));
        self.w.statement(format_args!("ret void"));
        let body = std::mem::replace(&mut self.w, kernel).into_body();
        format!(
            "\ndefine internal void @read_rows({host}, {starts}, {buffer}) #0 noinline {{\n{body}}}"
        )
    }
}
