//! Operations that combine lanes, and the loop that visits them one at a time.

use super::frame::FRAME;
use super::syntax::POINTER;
use super::*;
use softgen_abi::frame::{Frame, Staging};
use std::mem::offset_of;

impl Emitter<'_> {
    /// A broadcast from memory costs only a load, while one from a register competes with the
    /// arithmetic. Such loads are volatile, or LLVM would read the register after all.
    pub fn reserve_broadcast_copies(&mut self) {
        for value in self.kernel.cfg.insts(self.f) {
            if let (Op::Shuffle, &[_, source, lane]) = (self.f[value].op, &self.f[value].args[..])
                && self.is_uniform(lane)
                && self.shape(source) == Shape::Varying
                && !self.broadcast_copies.contains_key(&source)
            {
                let copy = self.w.variable(self.kept_type(source));
                self.broadcast_copies.insert(source, copy);
            }
        }
    }

    /// With half-width vectors the shuffle unit is idle, and takes some of the work off the load units.
    fn prefers_permute(&self, lane: Value) -> bool {
        self.target.vector_bits == 512
            && self.lanes == 8
            && self.f.as_const(lane).is_some_and(|lane| lane % 2 == 0)
    }

    pub fn across_lanes(&mut self, value: Value) -> Reg {
        let Inst { op, args, .. } = &self.f[value];
        if *op == Op::Any {
            let condition = self.vector(args[0]);
            return self.w.any(condition);
        }
        if matches!(op, Op::First | Op::Shuffle) && self.is_uniform(args[1]) {
            return self.kept(args[1]);
        }
        if let (Op::Shuffle, Some(&copy)) = (op, self.broadcast_copies.get(&args[1]))
            && self.is_uniform(args[2])
            && !self.prefers_permute(args[2])
        {
            let (ty, lane) = (self.f[value].ty, self.kept(args[2]));
            let lane = self.w.bin_const("and", lane, (self.lanes - 1).into());
            let place = self.w.element(ty, copy, lane);
            return self.w.inst(
                ty,
                format_args!("load volatile {}, {place}", Type::from(ty)),
            );
        }
        let mask = self.mask(value);
        let x = self.vector(args[1]);
        match *op {
            Op::Ballot => {
                let votes = mask.map_or(x, |mask| self.w.bin("and", x, mask));
                let bits = self.w.bits(votes);
                self.w.resize(bits, I32, false)
            }
            Op::First => {
                let bits = self.mask_bits(mask);
                let lane = self.w.intrinsic("cttz", I64, &[bits, int(BOOL, 1)]);
                self.w.extract(x, lane)
            }
            Op::Shuffle => self.shuffle(x, args[2]),
            Op::Reduce(op) => self.reduce(op, x, mask),
            Op::Scan(op) => self.scan(op, x, mask, true),
            _ => self.host_call(&args[1..], mask),
        }
    }

    /// A bit for each active lane, as an `i64`.
    pub fn mask_bits(&mut self, mask: Option<Reg>) -> Reg {
        let bits = mask.map_or(int(Ty::int(self.lanes), u64::MAX), |mask| self.w.bits(mask));
        self.w.cast("zext", bits, I64)
    }

    pub fn last_active(&mut self, vector: Reg, mask: Option<Reg>) -> Reg {
        let bits = self.mask_bits(mask);
        let above = self.w.intrinsic("ctlz", I64, &[bits, int(BOOL, 1)]);
        let lane = self.w.bin_const("xor", above, 63);
        self.w.extract(vector, lane)
    }

    /// Calls `body` for each active lane, in order, with its number and its part of each operand, and
    /// collects what it gives.
    pub fn each_lane(
        &mut self,
        mask: Option<Reg>,
        operands: &[Reg],
        body: impl FnOnce(&mut Self, Reg, &[Reg]) -> Option<Reg>,
    ) -> Option<Reg> {
        let (arrays, end) = self.spill(operands);
        let left = self.w.variable(I64.into());
        let bits = self.mask_bits(mask);
        self.w.store(bits, left);

        let head = self.w.fall_through();
        let bits = self.w.load(I64, left);
        let lane = self.w.intrinsic("cttz", I64, &[bits, int(BOOL, 1)]);
        let parts = self.parts_of_lane(operands, &arrays, lane);
        let result = body(self, lane, &parts);
        if let Some(result) = result {
            let place = self.w.element(result.ty.scalar(), end, lane);
            self.w.store(result, place);
        }
        let below = self.w.bin_const("sub", bits, 1);
        let bits = self.w.bin("and", bits, below);
        self.w.store(bits, left);
        let more = self.w.compare_const("ne", bits, 0);
        self.repeat_if(more, head);

        let results = self.w.load(result?.ty.with_lanes(Some(self.lanes)), end);
        Some(self.w.inst(results.ty, format_args!("freeze {results}")))
    }

    /// Like [`Self::each_lane`] for a body so short that the loop would cost as much. When all lanes
    /// are active, it is written out eight times.
    pub fn each_lane_unrolled(
        &mut self,
        mask: Option<Reg>,
        operands: &[Reg],
        body: impl Fn(&mut Self, &[Reg]),
    ) {
        let join = self.w.label();
        let tests = mask.map(|mask| self.w.all(mask)).into_iter().collect();
        let is_settled = self.attempt(join, tests, |this| {
            let (arrays, _) = this.spill(operands);
            let step = this.lanes.min(8);
            let counter = this.open(int(I64, 0));
            for ahead in 0..step {
                let lane = this.w.bin_const("add", counter.value, ahead.into());
                let parts = this.parts_of_lane(operands, &arrays, lane);
                body(this, &parts);
            }
            this.close(counter, step, int(I64, this.lanes.into()));
            Vec::new()
        });
        if !is_settled {
            self.each_lane(mask, operands, |this, _, parts| {
                body(this, parts);
                None
            });
            self.w.arrive(join, Vec::new());
        }
        self.w.meet(join);
    }

    /// Puts vectors on the stack. Gives where each is, and where the free space starts.
    fn spill(&mut self, operands: &[Reg]) -> (Vec<Reg>, Reg) {
        let mut end = self.spill_area();
        let mut arrays = Vec::new();
        for &operand in operands {
            arrays.push(end);
            if operand.as_constant().is_none() {
                self.w.store(operand, end);
                end = self.w.offset_by(end, operand.ty.bytes());
            }
        }
        (arrays, end)
    }

    fn parts_of_lane(&mut self, operands: &[Reg], arrays: &[Reg], lane: Reg) -> Vec<Reg> {
        let part = |(operand, &array): (&Reg, &Reg)| match operand.as_constant() {
            Some(bits) => int(operand.ty.scalar(), bits),
            None if operand.ty.lanes.is_none() => *operand,
            None => {
                let place = self.w.element(operand.ty.scalar(), array, lane);
                self.w.load(operand.ty.scalar(), place)
            }
        };
        operands.iter().zip(arrays).map(part).collect()
    }

    fn host_call(&mut self, args: &[Value], mask: Option<Reg>) -> Reg {
        let operands: Vec<Reg> = args.iter().map(|&arg| self.vector(arg)).collect();
        let driver = self.field(FRAME, offset_of!(Frame, host_call), POINTER);
        let words = self.w.variable(Type::vector(I64, 8));
        let private = self.staging(offset_of!(Staging, private));
        let results = self.each_lane(mask, &operands, |this, lane, parts| {
            for (index, &word) in (0_u64..).zip(&parts[1..]) {
                let place = this.w.offset_by(words, index * 8);
                this.w.store(word, place);
            }
            let before = this
                .w
                .bin_const("mul", lane, this.kernel.private.addressable.into());
            let own = this.w.offset(this.scratch, before);
            this.w.store(own, private);
            Some(this.w.inst(
                I64,
                format_args!("call i64 {driver:#}({FRAME}, {}, {words})", parts[0]),
            ))
        });
        self.w.store(self.scratch, private);
        results.expect("each call gives a result")
    }

    fn shuffle(&mut self, x: Reg, lane: Value) -> Reg {
        let last = u64::from(self.lanes - 1);
        if self.is_uniform(lane) {
            let lane = self.kept(lane);
            let lane = self.w.bin_const("and", lane, last);
            return self.w.extract(x, lane);
        }
        let lanes = self.vector(lane);
        let lanes = self.w.bin_const("and", lanes, last);
        let ty = x.ty.scalar();
        let bits = self.w.cast("bitcast", x, ty.as_int());
        let mut result = bits.ty.constant(0);
        for shift in (0..ty.bits().into()).step_by(32) {
            let word = self.w.bin_const("lshr", bits, shift);
            let word = self.w.resize(word, I32, false);
            let word = self.permute_words(word, lanes);
            let word = self.w.resize(word, ty.as_int(), false);
            let word = self.w.bin_const("shl", word, shift);
            result = self.w.bin("add", result, word);
        }
        self.w.cast("bitcast", result, ty)
    }

    /// Lane `l` of the result is word `picks[l]`.
    pub fn permute_words(&mut self, words: Reg, picks: Reg) -> Reg {
        let (name, width) = match words.ty.count().min(picks.ty.count()) {
            16.. if self.target.vector_bits == 512 => ("x86.avx512.permvar.si.512", 16),
            8.. if self.target.has("avx2") => ("x86.avx2.permd", 8),
            _ => {
                let table = self.spill_area();
                self.w.store(words, table);
                let offsets = self.w.bin_const("shl", picks, 2);
                return self.gather(I32, table, offsets, None);
            }
        };
        let sources = self.w.split(words, width);
        let mut pieces = self.w.split(picks, width);
        for piece in &mut pieces {
            let picks = *piece;
            for (number, &source) in (0..).zip(&sources) {
                let moved = self.w.intrinsic(name, picks.ty, &[source, picks]);
                let is_here =
                    self.w
                        .compare_const("sgt", picks, (number * u64::from(width)).wrapping_sub(1));
                *piece = if number == 0 {
                    moved
                } else {
                    self.w.select(is_here, moved, *piece)
                };
            }
        }
        self.w.concat(&pieces)
    }

    fn neutralise(&mut self, op: Bin, x: Reg, mask: Option<Reg>) -> Reg {
        mask.map_or(x, |mask| self.w.select(mask, x, identity(op, x.ty)))
    }

    pub fn reduce(&mut self, op: Bin, x: Reg, mask: Option<Reg>) -> Reg {
        let mut x = self.neutralise(op, x, mask);
        while x.ty.count() > 1 {
            let halves = self.w.split(x, x.ty.count() / 2);
            x = self.binary(op, halves[0], halves[1], Flags::default());
        }
        self.w.extract(x, int(I32, 0))
    }

    pub fn scan(&mut self, op: Bin, x: Reg, mask: Option<Reg>, inclusive: bool) -> Reg {
        let (lanes, neutral) = (self.lanes, identity(op, x.ty));
        let up = |w: &mut Writer, x: Reg, by: u32| {
            w.shuffle(neutral, x, lanes, |lane| lanes + lane - by)
        };
        let mut x = self.neutralise(op, x, mask);
        for step in 0..lanes.ilog2() {
            let earlier = up(&mut self.w, x, 1 << step);
            x = self.binary(op, earlier, x, Flags::default());
        }
        if inclusive { x } else { up(&mut self.w, x, 1) }
    }
}

/// The operand that leaves the other unchanged.
fn identity(op: Bin, ty: Type) -> Reg {
    let float = |value: f64| {
        if ty.scalar() == Ty::F32 {
            (value as f32).to_bits().into()
        } else {
            value.to_bits()
        }
    };
    let sign = 1 << (ty.scalar().bits() - 1);
    ty.constant(match op {
        Bin::Mul => 1,
        Bin::And | Bin::UMin => u64::MAX,
        Bin::SMin => sign - 1,
        Bin::SMax | Bin::FAdd => sign,
        Bin::FMul => float(1.0),
        Bin::FMin | Bin::FMax => float(f64::NAN),
        _ => 0,
    })
}
