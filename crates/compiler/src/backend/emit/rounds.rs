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
//! A batch's scratch memory holds its private variables, then its state, then its saved values.

use super::body::Body;
use super::environment::Environment;
use crate::assembly::{BinaryOp, Label, Operand, Predicate, Type, Writer};
use crate::backend::ir::{Block, Exit, Function, Value, Wait};
use rustc_hash::FxHashMap;

// A batch's state, an `i32`, says where its next turn begins.
const STARTING: u64 = 0;
const RETURNED: u64 = 1;
/// A batch that has stopped at the kernel's suspension `n` has the state `FIRST_SUSPENSION + n`.
const FIRST_SUSPENSION: u64 = 2;

// A round collects, as bits, the reasons for which its batches have stopped.
const AT_BARRIER: u64 = 1;
const POLLING: u64 = 2;

const CACHE_LINE: u32 = 64;

pub struct Rounds {
    /// A variable with the reasons from the previous round. It is 0 only in the first round.
    previous_reasons: Operand,
    /// A variable with the reasons that the current round has collected so far.
    reasons: Operand,
    /// The offset of a batch's state in its scratch memory.
    state_offset: u32,
    /// The offset of each saved value in a batch's scratch memory.
    saved_offsets: FxHashMap<Value, u32>,
    /// The size of a batch's scratch memory, in bytes.
    pub batch_scratch: u32,
}

impl Rounds {
    /// Lays out the scratch memory after the `private_bytes` of a batch's private variables.
    /// Returns `None` for a kernel that is never suspended.
    pub fn new(w: &mut Writer, env: &Environment, private_bytes: u32) -> Option<Self> {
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
        let mut end = private_bytes + Type::I32.bytes();
        for value in saved {
            let size = bytes(value).next_power_of_two();
            let offset = end.next_multiple_of(size.min(CACHE_LINE));
            saved_offsets.insert(value, offset);
            end = offset + size;
        }
        Some(Self {
            previous_reasons: w.variable(Type::I32),
            reasons: w.variable(Type::I32),
            state_offset: private_bytes,
            saved_offsets,
            batch_scratch: end.next_multiple_of(CACHE_LINE),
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

    /// Sends a batch on from where it stopped, or to `turn_end` if it has nothing to do in this
    /// round. What is written next runs for a batch that is just starting.
    pub fn resume(&self, w: &mut Writer, body: &mut Body, scratch: Operand, turn_end: Label) {
        let kernel = body.env.kernel;
        let previous_reasons = w.load(Type::I32, self.previous_reasons);
        let state_address = w.offset_by(scratch, self.state_offset);
        let stored = w.load(Type::I32, state_address);
        // In the first round the stored state is another group's, or was never written.
        let is_first_round = w.compare_const(Predicate::Eq, previous_reasons, 0);
        let state = w.select(is_first_round, Type::I32.constant(STARTING), stored);

        let [start, impossible] = [w.label(), w.label()];
        let resumptions: Vec<Label> = kernel.suspensions.iter().map(|_| w.label()).collect();
        let suspended = (FIRST_SUSPENSION..).zip(resumptions.iter().copied());
        let cases = [(STARTING, start), (RETURNED, turn_end)];
        w.switch(state, impossible, cases.into_iter().chain(suspended));
        w.start(impossible);
        w.unreachable();

        let mut blocks = kernel.suspensions.iter().map(|each| each.block);
        let can_poll = blocks.any(|block| reason_to_stop(&kernel.f, block) == POLLING);
        for (suspension, label) in kernel.suspensions.iter().zip(resumptions) {
            w.start(label);
            if can_poll && reason_to_stop(&kernel.f, suspension.block) == AT_BARRIER {
                self.stay_while_others_poll(w, previous_reasons, turn_end);
            }
            for &value in &suspension.restored {
                let address = w.offset_by(scratch, self.saved_offsets[&value]);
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
        self.add_reason(w, AT_BARRIER);
        w.jump(turn_end);
        w.start(open);
    }

    /// Records that a batch has returned or is suspended at the end of `block`.
    pub fn stop(&self, w: &mut Writer, env: &Environment, scratch: Operand, block: Block) {
        let mut numbered = (FIRST_SUSPENSION..).zip(&env.kernel.suspensions);
        let state = match numbered.find(|(_, suspension)| suspension.block == block) {
            None => RETURNED,
            Some((state, suspension)) => {
                for &value in &suspension.saved {
                    let compact = env.values.compact(w, value);
                    let address = w.offset_by(scratch, self.saved_offsets[&value]);
                    w.store(compact, address);
                }
                self.add_reason(w, reason_to_stop(&env.kernel.f, block));
                state
            }
        };
        let state_address = w.offset_by(scratch, self.state_offset);
        w.store(Type::I32.constant(state), state_address);
    }

    fn add_reason(&self, w: &mut Writer, reason: u64) {
        let reasons = w.load(Type::I32, self.reasons);
        let reasons = w.binary_const(BinaryOp::Or, reasons, reason);
        w.store(reasons, self.reasons);
    }
}

/// Returns the reason for which a batch is suspended at the end of `block`.
fn reason_to_stop(f: &Function, block: Block) -> u64 {
    match f[block].exit {
        Exit::Suspend(Wait::Poll, _) => POLLING,
        _ => AT_BARRIER,
    }
}
