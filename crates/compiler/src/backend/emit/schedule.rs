//! The loops around a kernel's code: over groups, over the rounds between barriers, and over vectors.
//!
//! ```text
//! for each group:
//!     entry block
//!     repeat while any vector is suspended:
//!         for each vector: go to where it stopped, and run until it stops again or returns
//! ```
//!
//! A vector's scratch memory holds its private variables, then its state, then its saved values.

use super::frame::FRAME;
use super::syntax::POINTER;
use super::writer::list;
use super::*;
use crate::backend::passes::Suspension;
use softgen_abi::frame::{Frame, Staging};
use std::mem::offset_of;

/// States of a vector. Suspension `n` is state `FIRST_SUSPENSION + n`.
const STARTING: u64 = 0;
const RETURNED: u64 = 1;
const FIRST_SUSPENSION: u64 = 2;

/// What a round has seen, as bits.
const WAITS: u64 = 1;
const POLLS: u64 = 2;

/// A loop that runs at least once.
pub struct Counter {
    variable: Reg,
    pub value: Reg,
    head: Label,
}

/// The variables and layout of a kernel that suspends.
struct Rounds {
    /// What the last round saw; 0 before the first.
    previous: Reg,
    seen: Reg,
    state_offset: u32,
    saved_offsets: FxHashMap<Value, u32>,
}

impl Emitter<'_> {
    /// Writes the whole function, and gives the bytes of scratch memory that a vector needs.
    pub fn groups(&mut self) -> u64 {
        let (rounds, vector_scratch) = self.reserve();
        let counts = [0, 1, 2].map(|dim| self.launch_id(Id::GroupCount, dim, I64));
        let places = [0; 3].map(|_| self.w.variable(I64.into()));
        let first = Reg::parameter(I64.into(), "first");
        let mut rest = first;
        for (count, place) in counts.into_iter().zip(places) {
            let id = self.w.bin("urem", rest, count);
            self.w.store(id, place);
            rest = self.w.bin("udiv", rest, count);
        }

        let groups = self.open(first);
        let ids = places.map(|place| self.w.load(I64, place));
        let sizes = [0, 1, 2].map(|dim| self.local_size(dim, ids[usize::from(dim)]));
        self.define_ids(Id::Group, ids);
        self.define_ids(Id::LocalSize, sizes);
        self.instructions(Block::ENTRY);
        self.group(sizes, rounds.as_ref(), vector_scratch);

        let mut carry = int(I64, 1);
        for ((id, count), place) in ids.into_iter().zip(counts).zip(places) {
            let next = self.w.bin("add", id, carry);
            let wraps = self.w.compare("eq", next, count);
            let next = self.w.select(wraps, int(I64, 0), next);
            self.w.store(next, place);
            carry = self.w.cast("zext", wraps, I64);
        }
        self.close(groups, 1, Reg::parameter(I64.into(), "end"));
        self.w.statement(format_args!("ret void"));
        vector_scratch.into()
    }

    /// Gives labels to blocks and places to the values that need them.
    fn reserve(&mut self) -> (Option<Rounds>, u32) {
        let kernel = self.kernel;
        let restored = || {
            kernel
                .suspensions
                .iter()
                .flat_map(|suspension| &suspension.restored)
        };
        for &value in restored() {
            if !self.homes.contains_key(&value) {
                let place = self.w.variable(self.kept_type(value));
                self.homes.insert(value, Home::Variable(place));
            }
        }
        self.labels = kernel
            .cfg
            .order
            .iter()
            .map(|&block| (block, self.w.label()))
            .collect();

        let state_offset = kernel.private.total * self.lanes;
        if kernel.suspensions.is_empty() {
            return (None, state_offset);
        }
        let mut saved: Vec<Value> = restored().copied().collect();
        saved.sort_by_key(|&value| (self.kept_type(value).bytes(), value));
        saved.dedup();
        let mut end = state_offset + 4;
        let mut place = |value: Value| {
            let size = self.kept_type(value).bytes().next_power_of_two();
            end = end.next_multiple_of(size.min(64)) + size;
            (value, end - size)
        };
        let saved_offsets = saved.into_iter().map(&mut place).collect();
        let [previous, seen] = [0; 2].map(|_| self.w.variable(I32.into()));
        (
            Some(Rounds {
                previous,
                seen,
                state_offset,
                saved_offsets,
            }),
            end.next_multiple_of(64),
        )
    }

    pub fn open(&mut self, start: Reg) -> Counter {
        let variable = self.w.variable(start.ty);
        self.w.store(start, variable);
        let head = self.w.fall_through();
        Counter {
            variable,
            value: self.w.load(start.ty, variable),
            head,
        }
    }

    pub fn close(&mut self, counter: Counter, step: u32, end: Reg) {
        let next = self
            .w
            .bin("add nuw", counter.value, end.ty.constant(step.into()));
        self.w.store(next, counter.variable);
        let more = self.w.compare("ult", next, end);
        self.repeat_if(more, counter.head);
    }

    pub fn repeat_if(&mut self, condition: Reg, head: Label) {
        let after = self.w.label();
        self.w.branch(condition, head, after);
        self.w.start(after);
    }

    fn local_size(&mut self, dim: u8, group: Reg) -> Reg {
        if let Some(size) = self.kernel.grouping.local_size() {
            return int(I32, size[usize::from(dim)].into());
        }
        let (enqueued, global) = (
            self.launch_id(Id::EnqueuedLocalSize, dim, I64),
            self.launch_id(Id::GlobalSize, dim, I64),
        );
        let before = self.w.bin("mul", group, enqueued);
        let left = self.w.bin("sub", global, before);
        let size = self.w.intrinsic("umin", I64, &[left, enqueued]);
        self.w.cast("trunc", size, I32)
    }

    fn define_ids(&mut self, id: Id, values: [Reg; 3]) {
        for value in self.kernel.cfg.insts(self.f) {
            if let Op::Id(asked, dim) = self.f[value].op
                && asked == id
            {
                let result = self
                    .w
                    .resize(values[usize::from(dim)], self.f[value].ty, false);
                self.define(value, result);
            }
        }
    }

    fn group(&mut self, sizes: [Reg; 3], rounds: Option<&Rounds>, vector_scratch: u32) {
        let scratch = self.field(FRAME, offset_of!(Frame, scratch), POINTER);
        let Some(rounds) = rounds else {
            self.scratch = scratch;
            return self.vectors(sizes, |this| this.body(None));
        };
        let next_scratch = self.w.variable(POINTER);
        self.w.store(int(I32, 0), rounds.previous);
        let round = self.w.fall_through();
        self.w.store(int(I32, 0), rounds.seen);
        self.w.store(scratch, next_scratch);
        self.vectors(sizes, |this| {
            this.scratch = this.w.load(POINTER, next_scratch);
            let next = this.w.offset_by(this.scratch, vector_scratch);
            this.w.store(next, next_scratch);
            this.body(Some(rounds));
        });
        let seen = self.w.load(I32, rounds.seen);
        self.w.store(seen, rounds.previous);
        let again = self.w.compare_const("ne", seen, 0);
        self.repeat_if(again, round);
    }

    /// The loops over a group's vectors.
    fn vectors(&mut self, mut extents: [Reg; 3], body: impl FnOnce(&mut Self)) {
        let grouping = self.kernel.grouping;
        if grouping.linear {
            let total = extents
                .into_iter()
                .fold(int(I32, 1), |total, size| self.w.bin("mul", size, total));
            extents = [total, int(I32, 1), int(I32, 1)];
        }
        let mut cursors = [int(I32, 0); 3];
        let mut loops = Vec::new();
        let along = grouping.lane_cursor();
        for dim in (0..3).rev().filter(|&dim| dim != along).chain([along]) {
            let step = if dim == along { self.lanes } else { 1 };
            if grouping.extent(dim).is_none_or(|extent| extent > step) {
                let counter = self.open(int(I32, 0));
                cursors[dim] = counter.value;
                loops.push((counter, step, extents[dim]));
            }
        }
        self.define_ids(Id::Cursor, cursors);
        body(self);
        for (counter, step, end) in loops.into_iter().rev() {
            self.close(counter, step, end);
        }
    }

    /// One turn of one vector.
    fn body(&mut self, rounds: Option<&Rounds>) {
        let kernel = self.kernel;
        if kernel.private.addressable > 0 {
            let private = self.staging(offset_of!(Staging, private));
            self.w.store(self.scratch, private);
        }
        let done = self.w.label();
        if let Some(rounds) = rounds {
            self.resume(rounds, done);
        }
        self.follow(&self.f[Block::ENTRY].exit.edges()[0]);

        for &block in &kernel.cfg.order[1..] {
            self.enter(block);
            self.instructions(block);
            match &self.f[block].exit {
                Exit::Jump(edge) => self.follow(edge),
                Exit::Branch(condition, [yes, no]) => {
                    let condition = self.kept(*condition);
                    let expected = match [yes, no].map(|edge| self.f[edge.to].is_rare) {
                        [yes, no] if yes != no => Some(no),
                        _ => None,
                    };
                    let otherwise = self.w.assume(condition, expected);
                    self.follow(yes);
                    self.w.start(otherwise);
                    self.follow(no);
                }
                Exit::Return | Exit::Suspend(..) => {
                    if let Some(rounds) = rounds {
                        self.stop(rounds, block);
                    }
                    self.w.jump(done);
                }
            }
        }
        self.w.start(done);
    }

    /// Sends a vector to where it stopped. What is written next is for one that starts.
    fn resume(&mut self, rounds: &Rounds, done: Label) {
        let suspensions = &self.kernel.suspensions;
        let previous = self.w.load(I32, rounds.previous);
        let place = self.w.offset_by(self.scratch, rounds.state_offset);
        let stored = self.w.load(I32, place);
        let is_first = self.w.compare_const("eq", previous, 0);
        let state = self.w.select(is_first, int(I32, STARTING), stored);

        let (start, impossible) = (self.w.label(), self.w.label());
        let resumes: Vec<Label> = suspensions.iter().map(|_| self.w.label()).collect();
        let cases = [(STARTING, start), (RETURNED, done)]
            .into_iter()
            .chain((FIRST_SUSPENSION..).zip(resumes.iter().copied()));
        let cases: Vec<String> = cases
            .map(|(state, label)| list([int(I32, state).to_string(), label.to_string()]))
            .collect();
        self.w.statement(format_args!(
            "switch {state}, {impossible} [{}]",
            cases.join(" ")
        ));
        self.w.start(impossible);
        self.w.statement(format_args!("unreachable"));

        let waits_for = |suspension: &Suspension, what: Wait| matches!(self.f[suspension.block].exit, Exit::Suspend(wait, _) if wait == what);
        let any_polls = suspensions
            .iter()
            .any(|suspension| waits_for(suspension, Wait::Poll));
        let held: Vec<bool> = suspensions
            .iter()
            .map(|suspension| any_polls && waits_for(suspension, Wait::Barrier))
            .collect();
        for ((suspension, label), is_held) in suspensions.iter().zip(resumes).zip(held) {
            self.w.start(label);
            if is_held {
                self.hold_while_others_poll(rounds, previous, done);
            }
            for &value in &suspension.restored {
                let place = self.w.offset_by(self.scratch, rounds.saved_offsets[&value]);
                let restored = self.w.load(self.kept_type(value), place);
                self.define(value, restored);
            }
            self.follow(&self.f[suspension.block].exit.edges()[0]);
        }
        self.w.start(start);
    }

    /// A barrier opens only after a round in which no vector stopped short of it.
    fn hold_while_others_poll(&mut self, rounds: &Rounds, previous: Reg, done: Label) {
        let is_open = self.w.compare_const("eq", previous, WAITS);
        let (open, closed) = (self.w.label(), self.w.label());
        self.w.branch(is_open, open, closed);
        self.w.start(closed);
        self.note(rounds, WAITS);
        self.w.jump(done);
        self.w.start(open);
    }

    fn note(&mut self, rounds: &Rounds, what: u64) {
        let seen = self.w.load(I32, rounds.seen);
        let seen = self.w.bin_const("or", seen, what);
        self.w.store(seen, rounds.seen);
    }

    fn stop(&mut self, rounds: &Rounds, block: Block) {
        let mut state = RETURNED;
        if let Some((number, suspension)) = (FIRST_SUSPENSION..)
            .zip(&self.kernel.suspensions)
            .find(|(_, each)| each.block == block)
        {
            state = number;
            for &value in &suspension.saved {
                let (kept, place) = (
                    self.kept(value),
                    self.w.offset_by(self.scratch, rounds.saved_offsets[&value]),
                );
                self.w.store(kept, place);
            }
            let polls = matches!(self.f[block].exit, Exit::Suspend(Wait::Poll, _));
            self.note(rounds, if polls { POLLS } else { WAITS });
        }
        let place = self.w.offset_by(self.scratch, rounds.state_offset);
        self.w.store(int(I32, state), place);
    }
}
