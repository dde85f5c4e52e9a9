//! Checks what every pass may assume: control flow is reducible, each definition dominates its
//! uses, types match, and every instruction has a source location if any has.

use super::*;

impl Function {
    pub fn verify(&self) -> Result<(), String> {
        let cfg = Cfg::new(self);
        let definitions = Definitions::new(self, &cfg);
        let has_locations = self.source.kernel_location().is_some();
        let mut defined = vec![false; self.value_count()];
        for &block in &cfg.order {
            let fail = |problem: String| Err(format!("b{}: {problem}", cfg.position(block)));
            let available = |value: Value, defined: &[bool]| {
                self.is_literal(value)
                    || defined[value.index()]
                        && definitions
                            .block(value)
                            .is_some_and(|source| cfg.dominates(source, block))
            };
            for value in self[block].defs() {
                let inst = &self[value];
                if !inst.args.iter().all(|&arg| available(arg, &defined)) {
                    return fail(format!(
                        "an operand of `{}` is not defined before it",
                        inst.op
                    ));
                }
                if !self.is_well_typed(inst) {
                    return fail(format!("the operands of `{}` do not fit it", inst.op));
                }
                if has_locations && inst.op != Op::Param && self.location(value).is_none() {
                    return fail(format!("`{}` has no source location", inst.op));
                }
                defined[value.index()] = true;
            }
            let exit = &self[block].exit;
            if !exit.uses().all(|value| available(value, &defined)) {
                return fail("an operand of the exit is not defined before it".into());
            }
            if exit
                .condition()
                .is_some_and(|condition| self[condition].ty != BOOL)
            {
                return fail("the condition is not an i1".into());
            }
            for edge in exit.edges() {
                if self.types(&edge.args) != self.types(&self[edge.to].params) {
                    return fail(format!(
                        "the arguments do not fit b{}",
                        cfg.position(edge.to)
                    ));
                }
                if cfg.is_back_edge(block, edge.to) && !cfg.dominates(edge.to, block) {
                    return fail("a loop has two entries".into());
                }
            }
        }
        Ok(())
    }

    fn types(&self, values: &[Value]) -> Vec<Ty> {
        values.iter().map(|&value| self[value].ty).collect()
    }

    fn is_well_typed(&self, inst: &Inst) -> bool {
        let ty = inst.ty;
        match (inst.op, self.types(&inst.args).as_slice()) {
            (Op::Param | Op::Arg(_) | Op::Id(..) | Op::VariableStart(_), []) => true,
            (Op::Fence { .. } | Op::LaneBarrier | Op::Barrier, []) => true,
            (Op::Surface(_), [I32]) | (Op::Any, [BOOL]) | (Op::Ballot, [BOOL, BOOL]) => true,
            (Op::Cast(Cast::Bits), [from]) => from.bits() == ty.bits(),
            (Op::Cast(_) | Op::FloatClass(_), [_]) => true,
            (Op::Copy | Op::Vary | Op::Element(_), [from]) => *from == ty,
            (Op::Bin(_), [a, b]) | (Op::Select, [BOOL, a, b]) => *a == ty && *b == ty,
            (Op::IntCmp(_) | Op::FloatCmp(_), [a, b]) => a == b && ty == BOOL,
            (Op::Math(_), args) => args.iter().all(|arg| *arg == ty),
            (Op::Load(access), [BOOL, I32, _, _]) => access.tile_step.is_none(),
            (Op::Load(access), [BOOL, I32, _, _, I32]) => access.tile_step.is_some(),
            (Op::Store(access), [BOOL, I32, _, _, data @ ..]) => {
                data.len() == access.count.into() && data.iter().all(|each| *each == data[0])
            }
            (Op::Atomic(..), [BOOL, I32, _, _, data @ ..]) => data.iter().all(|each| *each == ty),
            (Op::SlotLoad(_), [BOOL, I32]) | (Op::SlotStore(_), [BOOL, I32, _]) => true,
            (Op::First | Op::Reduce(_) | Op::Scan(_), [BOOL, from])
            | (Op::Shuffle, [BOOL, from, I32]) => *from == ty,
            (Op::Probe, [BOOL, I32, BOOL, I32, _, I32, I32]) => true,
            (Op::Count, [BOOL, I32, BOOL]) => true,
            (Op::Input(..), []) | (Op::SetOutputs, _) => true,
            (Op::Call(_), [BOOL, ..]) | (Op::Abort, [BOOL]) => true,
            (Op::Check(_), [BOOL, BOOL]) => true,
            (Op::Output(_), [_]) => matches!(self[inst.args[0]].op, Op::Call(_)),
            (Op::HostCall, [BOOL, I32, args @ ..]) => *args == [I64; 6],
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verifier_names_the_fault() {
        let faults = [
            (
                "a:\n x:i32 = add y 1:i32\n y:i32 = lane 0\n return",
                "not defined before",
            ),
            ("a:\n x:i32 = add 1:i64 1:i32\n return", "do not fit"),
            (
                "a:\n x:i32 = load tile=4 1:i1 3:i32 0:i64 0:i64 8:i64\n return",
                "do not fit",
            ),
            (
                "a:\n jump b(1:i64)\nb(x:i32):\n return",
                "arguments do not fit",
            ),
            (
                "a:\n branch 1:i1 b c\nb:\n jump c\nc:\n jump b",
                "two entries",
            ),
            (
                "a:\n x:i32 = lane 0\n y:i32 = arg 0 @3:1\n return",
                "no source location",
            ),
        ];
        for (text, expected) in faults {
            let problem = text.parse::<Function>().unwrap_err();
            assert!(problem.contains(expected), "{problem}");
        }
    }
}
