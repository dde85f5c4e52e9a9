//! Lets the batches of a group take turns, which is how barriers work.
//!
//! Each batch is a coroutine. At a barrier it saves the values that it still needs, records where
//! it has stopped, and ends its turn. In one *round* every batch gets one turn, so when a round
//! ends they have all reached the barrier, and the next round carries them past it:
//!
//! ```text
//! a = x[i]; barrier; y[i] = a           batch 0            batch 1
//!                            round 1    load, save a       load, save a
//!                            round 2    restore a, store   restore a, store
//! ```
//!
//! A batch also ends its turn in a loop that polls memory, so that the batch which it waits for can
//! run. After a round in which any batch has done that, the ones at a barrier must stay there.
//!
//! A function's frame holds its interleaved variables, then its state, then its saved values. A batch
//! that stops inside a called function has a state in each frame down to that function's.

use super::body::Body;
use super::environment::{BatchMemory, Environment};
use crate::assembly::{BinaryOp, Label, Likelihood, Operand, Predicate, Type, Writer};
use crate::backend::ir::{Block, Exit, Function, Op, Value, Wait};
use crate::backend::unit::Vectorised;
use rustc_hash::FxHashMap;
use softgen_abi::frame::CACHE_LINE;

// A batch's state, an `i32`, says where its next turn begins.
const STARTING: u64 = 0;
const RETURNED: u64 = 1;
/// A batch that has stopped at the function's suspension `n` has the state `FIRST_SUSPENSION + n`.
const FIRST_SUSPENSION: u64 = 2;

// A round collects, as bits, the reasons for which its batches have stopped.
const AT_BARRIER: u64 = 1;
const POLLING: u64 = 2;

/// A batch repeats loops that poll this often before it ends its turn.
const REPEATS_IN_A_TURN: u64 = 32;

pub struct Rounds {
    /// A variable with the number of such repeats in the current turn.
    repeats: Operand,
    /// A variable with the reasons from the previous round. It is 0 only in the first round.
    previous_reasons: Operand,
    /// A variable with the reasons that the current round has collected so far.
    reasons: Operand,
    /// The code that resumes each suspension.
    resumptions: Vec<Label>,
    /// The offset of each saved value in the frame.
    saved_offsets: FxHashMap<Value, u32>,
    pub frame_size: u32,
}

impl Rounds {
    /// Lays out the function's frame. Returns `None` for a function that is never suspended.
    pub fn new(w: &mut Writer, env: &Environment) -> Option<Self> {
        let suspensions = &env.kernel.suspensions;
        if suspensions.is_empty() {
            return None;
        }
        let bytes = |value: Value| env.values.compact_type(value).bytes();
        let restored = suspensions.iter().flat_map(|each| &each.restored);
        let mut saved: Vec<Value> = restored.copied().collect();
        // In order of size, the values need little padding to be aligned.
        saved.sort_by_key(|&value| (bytes(value), value));
        saved.dedup();

        let mut saved_offsets = FxHashMap::default();
        let mut end = variable_bytes(env.kernel) + Type::I32.bytes();
        for value in saved {
            let size = bytes(value).next_power_of_two();
            let offset = end.next_multiple_of(size.min(CACHE_LINE));
            saved_offsets.insert(value, offset);
            end = offset + size;
        }
        Some(Self {
            repeats: w.variable(Type::I32),
            previous_reasons: w.variable(Type::I32),
            reasons: w.variable(Type::I32),
            resumptions: suspensions.iter().map(|_| w.label()).collect(),
            saved_offsets,
            frame_size: end.next_multiple_of(CACHE_LINE),
        })
    }

    /// Repeats `round` until no batch is suspended at its end.
    pub fn repeat(&self, w: &mut Writer, round: impl FnOnce(&mut Writer)) {
        let none = Type::I32.constant(0);
        w.store(none, self.previous_reasons);
        let head = w.fall_through();
        w.store(none, self.reasons);
        round(w);
        let reasons = w.load(Type::I32, self.reasons);
        w.store(reasons, self.previous_reasons);
        let is_any_suspended = w.compare(Predicate::Ne, reasons, none);
        w.branch_if(is_any_suspended, head);
    }

    /// Returns the reasons for which batches stopped in the previous round.
    pub fn previous_reasons(&self, w: &mut Writer) -> Operand {
        w.load(Type::I32, self.previous_reasons)
    }

    /// Makes one call of a function take part in its kernel's current round.
    pub fn join(&self, w: &mut Writer, previous_reasons: Operand) {
        w.store(previous_reasons, self.previous_reasons);
        w.store(Type::I32.constant(0), self.reasons);
    }

    /// Returns the reasons that have been collected since the round, or the call, began.
    pub fn reasons(&self, w: &mut Writer) -> Operand {
        w.load(Type::I32, self.reasons)
    }

    /// Sends a batch on from where it stopped, or to `turn_end` if it has nothing to do in this
    /// round. What is written next runs for a batch that is just starting.
    pub fn resume(&self, w: &mut Writer, body: &mut Body, frame: Operand, turn_end: Label) {
        let kernel = body.env.kernel;
        w.store(Type::I32.constant(0), self.repeats);
        let previous_reasons = w.load(Type::I32, self.previous_reasons);
        let state_address = w.offset_by(frame, variable_bytes(kernel));
        let stored = w.load(Type::I32, state_address);
        // In the first round the stored state is another group's, or was never written.
        let is_first_round = w.compare_const(Predicate::Eq, previous_reasons, 0);
        let state = w.select(is_first_round, Type::I32.constant(STARTING), stored);

        let [start, impossible] = [w.label(), w.label()];
        let suspended = (FIRST_SUSPENSION..).zip(self.resumptions.iter().copied());
        let cases = [(STARTING, start), (RETURNED, turn_end)];
        w.switch(state, impossible, cases.into_iter().chain(suspended));
        w.start(impossible);
        w.unreachable();

        let can_poll = body.env.program.can_poll;
        for (suspension, &label) in kernel.suspensions.iter().zip(&self.resumptions) {
            w.start(label);
            if can_poll && wait_at(&kernel.f, suspension.block) == Some(Wait::Barrier) {
                self.stay_while_others_poll(w, previous_reasons, turn_end);
            }
            for &value in &suspension.restored {
                let address = w.offset_by(frame, self.saved_offsets[&value]);
                let restored = w.load(body.env.values.compact_type(value), address);
                body.env.values.define(w, value, restored);
            }
            body.continue_after(w, suspension.block);
        }
        w.start(start);
    }

    /// Ends the turn of a batch at a barrier, unless all that stopped in the last round are at one.
    fn stay_while_others_poll(&self, w: &mut Writer, previous_reasons: Operand, turn_end: Label) {
        let is_open = w.compare_const(Predicate::Eq, previous_reasons, AT_BARRIER);
        let open = w.label();
        w.branch_if(is_open, open);
        self.add_reason(w, Type::I32.constant(AT_BARRIER));
        w.jump(turn_end);
        w.start(open);
    }

    /// Ends `block`, at which a batch returns or is suspended, and records its state.
    pub fn stop(
        &self,
        w: &mut Writer,
        body: &Body,
        memory: &BatchMemory,
        block: Block,
        turn_end: Label,
    ) {
        let env = &body.env;
        let kernel = env.kernel;
        let set_state = |w: &mut Writer, frame: Operand, function: &Vectorised, state: u64| {
            let address = w.offset_by(frame, variable_bytes(function));
            w.store(Type::I32.constant(state), address);
        };
        let Some(number) = kernel
            .suspensions
            .iter()
            .position(|each| each.block == block)
        else {
            set_state(w, memory.frame, kernel, RETURNED);
            return w.jump(turn_end);
        };
        let wait = wait_at(&kernel.f, block);
        if wait == Some(Wait::Poll) && !env.program.is_watched {
            self.repeat_unless_tired(w, body, block);
        }
        for &value in &kernel.suspensions[number].saved {
            let compact = env.values.compact(w, value);
            let address = w.offset_by(memory.frame, self.saved_offsets[&value]);
            w.store(compact, address);
        }
        let next = match wait {
            Some(Wait::Call) => {
                // The first call takes the same way as a repeated one, and only the callee's state
                // tells them apart.
                let callee = callee_after(env, block);
                if !callee.suspensions.is_empty() {
                    let callee_frame = w.offset_by(memory.frame, memory.frame_size);
                    set_state(w, callee_frame, callee, STARTING);
                }
                self.resumptions[number]
            }
            _ => {
                let reason = if wait == Some(Wait::Poll) {
                    POLLING
                } else {
                    AT_BARRIER
                };
                self.add_reason(w, Type::I32.constant(reason));
                turn_end
            }
        };
        set_state(w, memory.frame, kernel, FIRST_SUSPENSION + number as u64);
        w.jump(next);
    }

    /// Lets the loop that polls at `block` repeat at once and save nothing, except every
    /// [`REPEATS_IN_A_TURN`]th time. Most such loops only search or retry, and end by themselves.
    fn repeat_unless_tired(&self, w: &mut Writer, body: &Body, block: Block) {
        let repeats = w.load(Type::I32, self.repeats);
        let repeats = w.binary_const(BinaryOp::Add, repeats, 1);
        w.store(repeats, self.repeats);
        let rest = w.binary_const(BinaryOp::URem, repeats, REPEATS_IN_A_TURN);
        let goes_on = w.compare_const(Predicate::Ne, rest, 0);
        let tired = w.branch_unless(goes_on, Likelihood::Likely);
        // The block after the suspension holds nothing but the loop's back edge.
        body.continue_after(w, body.env.kernel.f[block].exit.edges()[0].to);
        w.start(tired);
    }

    pub fn add_reason(&self, w: &mut Writer, reason: Operand) {
        let reasons = w.load(Type::I32, self.reasons);
        let reasons = w.binary(BinaryOp::Or, reasons, reason);
        w.store(reasons, self.reasons);
    }
}

/// The bytes at the start of a function's frame that its interleaved variables take.
pub fn variable_bytes(function: &Vectorised) -> u32 {
    function.private.interleaved * function.lanes
}

fn wait_at(f: &Function, block: Block) -> Option<Wait> {
    match f[block].exit {
        Exit::Suspend(wait, _) => Some(wait),
        _ => None,
    }
}

/// Returns the function whose call `block` prepares for.
fn callee_after<'a>(env: &Environment<'a>, block: Block) -> &'a Vectorised {
    let f = &env.kernel.f;
    match f[f[f[block].exit.edges()[0].to].insts[0]].op {
        Op::Call(call) => &env.program.functions[call.callee as usize].code,
        other => unreachable!("a block that prepares for a call leads to `{other}`"),
    }
}
