//! Checks what every pass may assume: reducible control flow, dominance and matching types.

use super::*;

impl Function {
    pub fn verify(&self) -> Result<(), String> {
        let cfg = Cfg::new(self);
        let homes = cfg.homes(self);
        let mut defined = vec![false; self.value_count()];
        for &block in &cfg.order {
            let fail = |problem: String| Err(format!("b{}: {problem}", cfg.position(block)));
            let available = |value: Value, defined: &[bool]| {
                self.is_literal(value)
                    || defined[value.index()]
                        && homes[value.index()].is_some_and(|home| cfg.dominates(home, block))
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
            (Op::Load(_), [BOOL, I32, _, _] | [BOOL, I32, _, _, _]) => true,
            (Op::Store(access), [BOOL, I32, _, _, data @ ..]) => {
                data.len() == access.count.into() && data.iter().all(|each| *each == data[0])
            }
            (Op::Atomic(..), [BOOL, I32, _, _, data @ ..]) => data.iter().all(|each| *each == ty),
            (Op::SlotLoad(_), [BOOL, I32]) | (Op::SlotStore(_), [BOOL, I32, _]) => true,
            (Op::First | Op::Reduce(_) | Op::Scan(_), [BOOL, from])
            | (Op::Shuffle, [BOOL, from, I32]) => *from == ty,
            (Op::Probe, [BOOL, I32, BOOL, I32, _, I32, I32]) => true,
            (Op::HostCall, [BOOL, I32, args @ ..]) => *args == [I64; 6],
            _ => false,
        }
    }
}
