//! A chain of `if ... else if ... else` whose arms all produce the same results.

use crate::assembly::{BinaryOp, Label, Likelihood, Operand, Writer};

/// Ways to do one thing, which are tried in the order in which they are written.
pub struct Alternatives {
    join: Label,
}

impl Alternatives {
    pub fn new(w: &mut Writer) -> Self {
        Self { join: w.label() }
    }

    /// Writes an arm that is taken, and expected to be, if all `conditions` hold. What is written
    /// next runs if one does not. An arm without conditions must be the last.
    pub fn attempt(
        &self,
        w: &mut Writer,
        conditions: Vec<Operand>,
        arm: impl FnOnce(&mut Writer) -> Vec<Operand>,
    ) {
        let conditions = conditions.into_iter();
        let all_hold = conditions.reduce(|a, b| w.binary(BinaryOp::And, a, b));
        let next_arm = all_hold.map(|all_hold| w.branch_unless(all_hold, Likelihood::Likely));
        let results = arm(w);
        w.jump_with(self.join, results);
        if let Some(next_arm) = next_arm {
            w.start(next_arm);
        }
    }

    /// Writes the last arm and returns the results of whichever arm has run.
    pub fn otherwise(
        self,
        w: &mut Writer,
        arm: impl FnOnce(&mut Writer) -> Vec<Operand>,
    ) -> Vec<Operand> {
        self.attempt(w, Vec::new(), arm);
        self.finish(w)
    }

    /// Returns the results of whichever arm has run, once the last has been written.
    pub fn finish(self, w: &mut Writer) -> Vec<Operand> {
        w.start_join(self.join)
    }
}
