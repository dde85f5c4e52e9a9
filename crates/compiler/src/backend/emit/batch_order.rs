//! The order in which a group's batches run under the freedom `order` of `--vary`.
//!
//! The loops over the cursors stay as they are, and each counter is mapped to another cursor. The
//! map is the same in every round of a group, because a batch's scratch memory goes by its turn.

use super::environment::Environment;
use crate::assembly::BinaryOp::{Add, And, LShr, Mul, Sub, UDiv, URem, Xor};
use crate::assembly::{CastOp, Operand, Predicate, Type, Writer};
use softgen_abi::settings::Freedom;

#[derive(Clone, Copy)]
pub enum BatchOrder {
    Ascending,
    Descending,
    /// Each cursor starts anywhere and runs either way, as these random bits of the group say.
    Random(Operand),
}

impl BatchOrder {
    /// Returns the order for the group with these ids. On a GPU, a sub-group can wait for an earlier
    /// one even where nothing promises that, so a kernel that may wait keeps the usual order.
    pub fn of_group(w: &mut Writer, env: &Environment, ids: [Operand; 3]) -> Self {
        let kernel = env.surfaces.kernel;
        let Some(choices) = Freedom::Order.choices().filter(|_| !kernel.may_wait) else {
            return Self::Ascending;
        };
        if choices.reverses() {
            return Self::Descending;
        }
        let mut bits = Type::I64.constant(choices.bits(0));
        for (id, number) in ids.into_iter().zip(1..) {
            let mixed = w.binary(Xor, bits, id);
            bits = w.binary_const(Mul, mixed, choices.bits(number) | 1);
        }
        let high = w.binary_const(LShr, bits, 32);
        Self::Random(w.cast(CastOp::Trunc, high, Type::I32))
    }

    /// Returns the cursor for a `counter` that runs in steps of `step` while it is below `extent`.
    pub fn cursor(self, w: &mut Writer, counter: Operand, step: u32, extent: Operand) -> Operand {
        let random = match self {
            Self::Ascending => return counter,
            Self::Descending => None,
            Self::Random(bits) => Some(bits),
        };
        let highest_id = w.binary_const(Sub, extent, 1);
        let last = w.binary_const(UDiv, highest_id, step.into());
        let turn = w.binary_const(UDiv, counter, step.into());
        let mut batch = w.binary(Sub, last, turn);
        if let Some(bits) = random {
            let direction = w.binary_const(And, bits, 1);
            let ascends = w.compare_const(Predicate::Eq, direction, 0);
            let directed = w.select(ascends, turn, batch);
            let start = w.binary_const(LShr, bits, 1);
            let shifted = w.binary(Add, directed, start);
            let count = w.binary_const(Add, last, 1);
            batch = w.binary(URem, shifted, count);
        }
        w.binary_const(Mul, batch, step.into())
    }
}
