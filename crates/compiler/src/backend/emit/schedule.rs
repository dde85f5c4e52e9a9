//! The loops around a kernel's code: over work-groups, and over the batches of each group.
//!
//! ```text
//! for each group in first..end:
//!     the entry block, which holds what all batches share
//!     repeat while any batch is suspended:            (only if the kernel can suspend)
//!         for each batch of the group:
//!             all other blocks
//! ```
//!
//! A batch is named by its three *cursors*, the local ids at which it starts. With eight lanes, a
//! group of 16 x 2 has the batches (0, 0), (8, 0), (0, 1) and (8, 1). If the grouping is linear,
//! the first cursor counts the linear local id instead, and the others stay 0.
//!
//! Batches that run to their end one after another share one piece of scratch memory. Those that
//! take turns, as `rounds.rs` describes, each have their own. It holds the private surface, then the
//! kernel's frame, and then the frames of the functions that are being called.
//!
//! A called function has no such loops. It gives one batch one turn.

use super::batch_order::BatchOrder;
use super::body::Body;
use super::calls::{self, ABORTED, BatchState, Parameters};
use super::environment::{BatchMemory, Environment};
use super::rounds::{Rounds, variable_bytes};
use crate::assembly::BinaryOp::{Add, Mul, Sub, UDiv, URem};
use crate::assembly::{CastOp, Intrinsic, Label, Operand, Predicate, Type, Writer};
use crate::backend::ir::Id;
use softgen_abi::frame::{CACHE_LINE, Frame, Staging};
use std::mem::offset_of;

/// How the kernel runs its batches.
struct Schedule {
    rounds: Option<Rounds>,
    /// The kernel's [`BatchState`], if it makes calls.
    batch: Option<Operand>,
    frame_size: u32,
    /// The offsets in a batch's scratch memory of the kernel's frame, and of the limit of all frames.
    frame_start: u64,
    frame_limit: u64,
    batch_scratch: u64,
}

/// The batches of one group.
#[derive(Clone, Copy)]
struct Batches {
    /// The group's local size.
    sizes: [Operand; 3],
    order: BatchOrder,
}

/// Runs the groups `first..end`, and returns the bytes of scratch memory that one batch needs.
/// `frame_sizes` has an entry for each function of the program, and the kernel's is ignored.
pub fn run_groups(
    w: &mut Writer,
    body: &mut Body,
    first: Operand,
    end: Operand,
    frame_sizes: &[u32],
) -> u64 {
    let schedule = Schedule::new(w, &body.env, frame_sizes);
    let group_ids = GroupIds::new(w, &body.env, first);

    let groups = w.begin_loop(first);
    let ids = group_ids.current(w);
    let sizes = [0, 1, 2].map(|dim| local_size(w, &body.env, dim, ids[usize::from(dim)]));
    schedule.define_id(w, body, Id::Group, ids);
    schedule.define_id(w, body, Id::LocalSize, sizes);
    body.write_group_part(w);
    let batches = Batches {
        sizes,
        order: BatchOrder::of_group(w, &body.env, ids),
    };
    let scratch = body.env.launch.pointer(w, offset_of!(Frame, scratch));
    match &schedule.rounds {
        None => for_each_batch(w, body, &schedule, batches, |w, body| {
            schedule.run_batch(w, body, scratch)
        }),
        Some(rounds) => run_in_rounds(w, body, &schedule, batches, scratch, rounds),
    }
    group_ids.advance(w, ids);
    w.end_loop(groups, 1, end);
    schedule.batch_scratch
}

/// Writes the body of a called function, and returns the size of its frame.
pub fn run_call(w: &mut Writer, body: &mut Body) -> u32 {
    let Parameters {
        batch,
        own_frame,
        private_start,
        ..
    } = Parameters::of(w);
    let rounds = Rounds::new(w, &body.env);
    let memory = BatchMemory {
        surface: calls::field(w, batch, offset_of!(BatchState, surface), Type::POINTER),
        private_start,
        frame: own_frame,
        frame_size: frame_size(&body.env, rounds.as_ref()),
        batch: Some(batch),
    };
    calls::check_stacks(w, &body.env, &memory);
    for (id, offset) in SHARED_IDS {
        let by_dim =
            [0, 1, 2].map(|dim| calls::field(w, batch, offset + dim * size_of::<u64>(), Type::I64));
        body.define_id(w, id, by_dim);
    }
    body.define_id(w, Id::PrivateStart, [private_start; 3]);
    body.write_group_part(w);
    if let Some(rounds) = &rounds {
        let previous = calls::field(
            w,
            batch,
            offset_of!(BatchState, previous_reasons),
            Type::I32,
        );
        rounds.join(w, previous);
    }
    take_turn(w, body, &memory, rounds.as_ref(), |w, status, _| {
        w.ret(status)
    });
    let status = rounds.map_or(Type::I32.constant(0), |rounds| rounds.reasons(w));
    w.ret(status);
    memory.frame_size
}

/// The ids that the kernel's loops provide, and where called functions find them.
const SHARED_IDS: [(Id, usize); 3] = [
    (Id::Cursor, offset_of!(BatchState, cursors)),
    (Id::Group, offset_of!(BatchState, group_ids)),
    (Id::LocalSize, offset_of!(BatchState, local_size)),
];

fn frame_size(env: &Environment, rounds: Option<&Rounds>) -> u32 {
    let variables = variable_bytes(env.kernel).next_multiple_of(CACHE_LINE);
    rounds.map_or(variables, |rounds| rounds.frame_size)
}

impl Schedule {
    fn new(w: &mut Writer, env: &Environment, frame_sizes: &[u32]) -> Self {
        let program = env.program;
        let lanes = env.kernel.lanes;
        let rounds = Rounds::new(w, env);
        let frame_size = frame_size(env, rounds.as_ref());
        let size_of = |number: usize| {
            u64::from(if number == 0 {
                frame_size
            } else {
                frame_sizes[number]
            })
        };
        let frame_start = (u64::from(program.private_size) * u64::from(lanes))
            .next_multiple_of(CACHE_LINE.into());
        let frame_limit = frame_start + program.stack_size(size_of, lanes);
        // A caller sets its callee's state before the callee has tested whether its frame fits.
        let overshoot = (1..frame_sizes.len())
            .map(size_of)
            .max()
            .filter(|_| program.is_recursive);
        Self {
            rounds,
            batch: (program.functions.len() > 1).then(|| calls::reserve_batch_state(w)),
            frame_size,
            frame_start,
            frame_limit,
            batch_scratch: frame_limit + overshoot.unwrap_or(0),
        }
    }

    /// Defines one of the [`SHARED_IDS`], for the kernel and for the functions that it calls.
    fn define_id(&self, w: &mut Writer, body: &mut Body, id: Id, by_dim: [Operand; 3]) {
        body.define_id(w, id, by_dim);
        let shared = SHARED_IDS.into_iter().find(|&(shared, _)| shared == id);
        if let (Some(batch), Some((_, offset))) = (self.batch, shared) {
            for (dim, value) in by_dim.into_iter().enumerate() {
                let word = w.resize(value, Type::I64, false);
                calls::set_field(w, batch, offset + dim * size_of::<u64>(), word);
            }
        }
    }

    /// Writes one turn of the batch whose scratch memory is `scratch`.
    fn run_batch(&self, w: &mut Writer, body: &mut Body, scratch: Operand) {
        if body.env.program.private_size > 0 {
            // The driver may be handed a pointer to one of this batch's private variables.
            let private = body.env.launch.staging(w, offset_of!(Staging, private));
            w.store(scratch, private);
        }
        if let Some(batch) = self.batch {
            calls::set_field(w, batch, offset_of!(BatchState, surface), scratch);
            let limit = w.offset_by(scratch, self.frame_limit);
            calls::set_field(w, batch, offset_of!(BatchState, frame_limit), limit);
            let previous = self
                .rounds
                .as_ref()
                .map_or(Type::I32.constant(0), |rounds| rounds.previous_reasons(w));
            calls::set_field(w, batch, offset_of!(BatchState, previous_reasons), previous);
        }
        let memory = BatchMemory {
            surface: scratch,
            private_start: Type::I32.constant(0),
            frame: w.offset_by(scratch, self.frame_start),
            frame_size: self.frame_size,
            batch: self.batch,
        };
        take_turn(
            w,
            body,
            &memory,
            self.rounds.as_ref(),
            |w, status, turn_end| {
                if let Some(rounds) = &self.rounds {
                    rounds.add_reason(w, status);
                    let is_suspended = w.compare_const(Predicate::Ne, status, ABORTED);
                    w.branch_if(is_suspended, turn_end);
                }
                w.ret_void();
            },
        );
    }
}

/// The three ids of the running group. They are found by division once in each call, and then
/// advance like the digits of a counter, which spares each group three divisions.
struct GroupIds {
    counts: [Operand; 3],
    variables: [Operand; 3],
}

impl GroupIds {
    /// Starts at the group with the linear number `first`.
    fn new(w: &mut Writer, env: &Environment, first: Operand) -> Self {
        let counts = [0, 1, 2].map(|dim| env.launch.id(w, Id::GroupCount, dim, Type::I64));
        let variables = counts.map(|count| w.variable(count.ty));
        let mut rest = first;
        for (count, variable) in counts.into_iter().zip(variables) {
            let id = w.binary(URem, rest, count);
            w.store(id, variable);
            rest = w.binary(UDiv, rest, count);
        }
        Self { counts, variables }
    }

    fn current(&self, w: &mut Writer) -> [Operand; 3] {
        self.variables.map(|variable| w.load(Type::I64, variable))
    }

    fn advance(&self, w: &mut Writer, current: [Operand; 3]) {
        let mut carry = Type::I64.constant(1);
        for ((id, count), variable) in current.into_iter().zip(self.counts).zip(self.variables) {
            let next = w.binary(Add, id, carry);
            let wraps = w.compare(Predicate::Eq, next, count);
            let next = w.select(wraps, Type::I64.constant(0), next);
            w.store(next, variable);
            carry = w.cast(CastOp::ZExt, wraps, Type::I64);
        }
    }
}

/// Returns the size in one dimension of the group with this id. Unless the variant fixes the size,
/// the last group has only what is left of the global size.
fn local_size(w: &mut Writer, env: &Environment, dim: u8, group: Operand) -> Operand {
    if let Some(size) = env.kernel.grouping.local_size() {
        return Type::I32.constant(size[usize::from(dim)].into());
    }
    let enqueued = env.launch.id(w, Id::EnqueuedLocalSize, dim, Type::I64);
    let global = env.launch.id(w, Id::GlobalSize, dim, Type::I64);
    let before = w.binary(Mul, group, enqueued);
    let left = w.binary(Sub, global, before);
    let size = w.intrinsic(Intrinsic::UMin, &[left, enqueued]);
    w.cast(CastOp::Trunc, size, Type::I32)
}

/// Gives each batch of the group a turn, again and again until all have returned.
fn run_in_rounds(
    w: &mut Writer,
    body: &mut Body,
    schedule: &Schedule,
    batches: Batches,
    group_scratch: Operand,
    rounds: &Rounds,
) {
    let next_scratch = w.variable(Type::POINTER);
    rounds.repeat(w, |w| {
        w.store(group_scratch, next_scratch);
        for_each_batch(w, body, schedule, batches, |w, body| {
            let scratch = w.load(Type::POINTER, next_scratch);
            let next = w.offset_by(scratch, schedule.batch_scratch);
            w.store(next, next_scratch);
            schedule.run_batch(w, body, scratch);
        });
    });
}

/// Writes the loops over the cursors of a group.
fn for_each_batch(
    w: &mut Writer,
    body: &mut Body,
    schedule: &Schedule,
    batches: Batches,
    run: impl FnOnce(&mut Writer, &mut Body),
) {
    let kernel = body.env.kernel;
    let grouping = kernel.grouping;
    let mut extents = batches.sizes;
    let [zero, one] = [0, 1].map(|bits| Type::I32.constant(bits));
    if grouping.linear {
        let multiply = |total, size| w.binary(Mul, size, total);
        extents = [extents.into_iter().fold(one, multiply), one, one];
    }
    let mut cursors = [zero; 3];
    let mut open_loops = Vec::new();
    // The innermost loop is the one along which the lanes lie.
    let innermost = grouping.lane_cursor();
    let outer = (0..3).rev().filter(|&dim| dim != innermost);
    for dim in outer.chain([innermost]) {
        let step = if dim == innermost { kernel.lanes } else { 1 };
        if grouping.extent(dim).is_none_or(|extent| extent > step) {
            let open = w.begin_loop(zero);
            cursors[dim] = batches.order.cursor(w, open.index, step, extents[dim]);
            open_loops.push((open, step, extents[dim]));
        }
    }
    schedule.define_id(w, body, Id::Cursor, cursors);
    run(w, body);
    for (open, step, end) in open_loops.into_iter().rev() {
        w.end_loop(open, step, end);
    }
}

/// Writes one turn of one batch, which lasts until it returns or is suspended. If a call stops or the
/// launch is given up, `interrupt` gets the status and the label of the turn's end.
fn take_turn(
    w: &mut Writer,
    body: &mut Body,
    memory: &BatchMemory,
    rounds: Option<&Rounds>,
    interrupt: impl FnOnce(&mut Writer, Operand, Label),
) {
    let turn_end = w.label();
    if let Some(rounds) = rounds {
        rounds.resume(w, body, memory.frame, turn_end);
    }
    body.write_batch_part(w, memory, |w, body, block| match rounds {
        Some(rounds) => rounds.stop(w, body, memory, block, turn_end),
        None => w.jump(turn_end),
    });
    if let Some(interrupted) = body.interrupted {
        let status = w.start_join(interrupted)[0];
        interrupt(w, status, turn_end);
    }
    w.start(turn_end);
}
