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
//! take turns, as `rounds.rs` describes, each have their own.

use super::body::Body;
use super::environment::Environment;
use super::rounds::Rounds;
use crate::assembly::BinaryOp::{Add, Mul, Sub, UDiv, URem};
use crate::assembly::{CastOp, Intrinsic, Operand, Predicate, Type, Writer};
use crate::backend::ir::Id;
use softgen_abi::frame::{Frame, Staging};
use std::mem::offset_of;

/// Runs the groups `first..end`, and returns the bytes of scratch memory that one batch needs.
pub fn run_groups(w: &mut Writer, body: &mut Body, first: Operand, end: Operand) -> u32 {
    let kernel = body.env.kernel;
    let private_bytes = kernel.private.total * kernel.lanes;
    let rounds = Rounds::new(w, &body.env, private_bytes);
    let group_ids = GroupIds::new(w, &body.env, first);

    let groups = w.begin_loop(first);
    let ids = group_ids.current(w);
    let sizes = [0, 1, 2].map(|dim| local_size(w, &body.env, dim, ids[usize::from(dim)]));
    body.define_id(w, Id::Group, ids);
    body.define_id(w, Id::LocalSize, sizes);
    body.write_group_part(w);
    let scratch = body.env.launch.pointer(w, offset_of!(Frame, scratch));
    match &rounds {
        None => for_each_batch(w, body, sizes, |w, body| run_batch(w, body, scratch, None)),
        Some(rounds) => run_in_rounds(w, body, sizes, scratch, rounds),
    }
    group_ids.advance(w, ids);
    w.end_loop(groups, 1, end);
    rounds.map_or(private_bytes, |rounds| rounds.batch_scratch)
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
    sizes: [Operand; 3],
    group_scratch: Operand,
    rounds: &Rounds,
) {
    let next_scratch = w.variable(Type::POINTER);
    rounds.repeat(w, |w| {
        w.store(group_scratch, next_scratch);
        for_each_batch(w, body, sizes, |w, body| {
            let scratch = w.load(Type::POINTER, next_scratch);
            let next = w.offset_by(scratch, rounds.batch_scratch);
            w.store(next, next_scratch);
            run_batch(w, body, scratch, Some(rounds));
        });
    });
}

/// Writes the loops over the cursors of a group whose local size is `extents`.
fn for_each_batch(
    w: &mut Writer,
    body: &mut Body,
    mut extents: [Operand; 3],
    run: impl FnOnce(&mut Writer, &mut Body),
) {
    let kernel = body.env.kernel;
    let grouping = kernel.grouping;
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
            cursors[dim] = open.index;
            open_loops.push((open, step, extents[dim]));
        }
    }
    body.define_id(w, Id::Cursor, cursors);
    run(w, body);
    for (open, step, end) in open_loops.into_iter().rev() {
        w.end_loop(open, step, end);
    }
}

/// Writes one turn of one batch, which lasts until it returns or is suspended.
fn run_batch(w: &mut Writer, body: &mut Body, scratch: Operand, rounds: Option<&Rounds>) {
    if body.env.kernel.private.addressable > 0 {
        // The driver may be handed a pointer to one of this batch's private variables.
        let private = body.env.launch.staging(w, offset_of!(Staging, private));
        w.store(scratch, private);
    }
    let turn_end = w.label();
    if let Some(rounds) = rounds {
        rounds.resume(w, body, scratch, turn_end);
    }
    body.write_batch_part(w, scratch, |w, env, block| {
        if let Some(rounds) = rounds {
            rounds.stop(w, env, scratch, block);
        }
        w.jump(turn_end);
    });
    w.start(turn_end);
}
