//! Holds the code for a rung to its plan: it gets exactly the tests that the plan lists.

use super::rungs::Test;
use crate::assembly::{Operand, Writer};
use crate::backend::emit::alternatives::Alternatives;

/// The tests of one rung, while they are being written.
pub struct Guard<'a> {
    ladder: &'a Alternatives,
    /// The planned tests that have yet to be written.
    unwritten: Vec<Test>,
    conditions: Vec<Operand>,
}

impl<'a> Guard<'a> {
    /// Starts the next rung of `ladder`.
    pub fn new(ladder: &'a Alternatives, planned: &[Test]) -> Self {
        Self {
            ladder,
            unwritten: planned.to_vec(),
            conditions: Vec::new(),
        }
    }

    /// Has `write` compute the condition for `test`, if the plan asks for that test.
    pub fn test(&mut self, test: Test, write: impl FnOnce() -> Operand) {
        if let Some(position) = self.unwritten.iter().position(|&planned| planned == test) {
            self.unwritten.remove(position);
            self.conditions.push(write());
        }
    }

    /// Writes `action` behind the tests. Its results become those of the ladder.
    pub fn then(self, w: &mut Writer, action: impl FnOnce(&mut Writer) -> Vec<Operand>) {
        // A missing test could let a kernel corrupt its host, so this is checked in every build.
        let unwritten = &self.unwritten;
        assert!(unwritten.is_empty(), "a rung lacks the tests {unwritten:?}");
        self.ladder.attempt(w, self.conditions, action);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assembly::{Signature, Type};

    fn write_rung(planned: &[Test]) {
        let mut w = Writer::new(Signature::new("f", Type::VOID, [Type::BOOL]));
        let ladder = Alternatives::new(&mut w);
        let mut guard = Guard::new(&ladder, planned);
        guard.test(Test::Aligned, || w.param(0));
        guard.test(Test::AllActive, || panic!("an unplanned test is written"));
        guard.then(&mut w, |_| Vec::new());
    }

    #[test]
    #[should_panic(expected = "a rung lacks the tests [LanesInside]")]
    fn a_rung_gets_the_planned_tests_and_no_others() {
        write_rung(&[Test::LanesInside, Test::Aligned]);
    }
}
