//! Probes memory accesses and barriers.

use super::insert::Inserter;
use super::{Instruments, Operands};
use crate::llvm::{AtomicOp, IntPredicate, Module, Opcode, Type, TypeKind, Value};
use crate::space;
use softgen_abi::check::{ProbeEvent, ProbedAccess};

pub fn probe<'m>(instruments: &mut Instruments, module: &'m Module, instruction: Value<'m>) {
    let mut prober = Prober {
        instruments,
        module,
        at: Inserter::before(module, instruction),
    };
    let operand = |index| instruction.operand(index);
    let touch = |value: Value, reads, writes, atomic| ProbedAccess {
        size: module.layout().store_size(value.ty()) as u32,
        align: instruction.alignment() as u32,
        skew: 0,
        reads,
        writes,
        atomic,
    };
    match instruction.opcode() {
        Some(Opcode::LLVMLoad) => {
            let touch = touch(instruction, true, false, instruction.is_atomic());
            let mut users = instruction.users();
            match (users.next(), users.next()) {
                // Clang loads a vector even to assign to all its components.
                (None, _) if instruction.ty().kind() == TypeKind::LLVMVectorTypeKind => {}
                (Some(user), None)
                    if user
                        .users()
                        .any(|store| changed_components(store).is_some()) => {}
                (Some(user), None)
                    if user.opcode() == Some(Opcode::LLVMExtractElement)
                        && let Some(index) = user.operand(1).as_u64() =>
                {
                    prober.component(operand(0), touch, user.ty(), index, None);
                }
                _ => prober.access(operand(0), touch, None),
            }
        }
        Some(Opcode::LLVMStore) => {
            let touch = touch(operand(0), false, true, instruction.is_atomic());
            let Some(changed) = changed_components(instruction) else {
                return prober.access(operand(1), touch, Some(operand(0)));
            };
            for (index, value) in (0..).zip(prober.at.elements(operand(0))) {
                if changed.contains(&index) {
                    prober.component(operand(1), touch, value.ty(), index, Some(value));
                }
            }
        }
        Some(Opcode::LLVMAtomicRMW) => {
            let reads = instruction.atomic_op() != AtomicOp::LLVMAtomicRMWBinOpXchg
                || instruction.is_used();
            prober.access(operand(0), touch(operand(1), reads, true, true), None);
        }
        Some(Opcode::LLVMAtomicCmpXchg) => {
            prober.access(operand(0), touch(operand(1), true, true, true), None)
        }
        _ => prober.call(instruction),
    }
}

/// The components that change, if `store` is how clang writes `p->xy = value`: with a load and a
/// store of the whole vector.
fn changed_components(store: Value) -> Option<Vec<u64>> {
    let new = (store.opcode()? == Opcode::LLVMStore).then(|| store.operand(0))?;
    let changed = match new.opcode()? {
        Opcode::LLVMInsertElement => vec![new.operand(2).as_u64()?],
        Opcode::LLVMShuffleVector => {
            let count = new.ty().elements()?.1 as usize;
            let moved = || {
                (0..)
                    .zip(new.shuffle_mask())
                    .filter(|&(index, source)| source != Some(index as usize))
            };
            // Otherwise it moves components of the old value, and so does read them.
            let all_new = moved().all(|(_, source)| source >= Some(count));
            all_new.then(|| moved().map(|(index, _)| index).collect())?
        }
        _ => return None,
    };
    let old = new.operand(0);
    (old.opcode()? == Opcode::LLVMLoad && old.operand(0) == store.operand(1)).then_some(changed)
}

struct Prober<'a, 'm> {
    instruments: &'a mut Instruments,
    module: &'m Module,
    at: Inserter<'m>,
}

impl<'m> Prober<'_, 'm> {
    fn call(&mut self, call: Value<'m>) {
        let Some(name) = call.callee().map(Value::name) else {
            return;
        };
        if name.contains("__sg_barrier") {
            return self
                .instruments
                .probe(&self.at, ProbeEvent::Barrier, Operands::default());
        }
        let copies = name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove");
        if (copies || name.starts_with("llvm.memset"))
            && let Some(size @ 1..) = call.operand(2).as_u64()
        {
            let touch = |writes: bool| ProbedAccess {
                size: size as u32,
                align: 1,
                skew: 0,
                reads: !writes,
                writes,
                atomic: false,
            };
            if copies {
                self.access(call.operand(1), touch(false), None);
            }
            self.access(call.operand(0), touch(true), None);
        }
    }

    /// An access of a whole vector that stands for one of the component at `index`.
    fn component(
        &mut self,
        pointer: Value<'m>,
        whole: ProbedAccess,
        ty: Type,
        index: u64,
        stored: Option<Value<'m>>,
    ) {
        let size = self.module.layout().size(ty);
        let touch = ProbedAccess {
            size: size as u32,
            skew: (index * size) as u32,
            ..whole
        };
        self.access(self.at.advance(pointer, index * size), touch, stored);
    }

    fn access(&mut self, pointer: Value<'m>, touch: ProbedAccess, stored: Option<Value<'m>>) {
        let (root, steps) = origin(pointer);
        if root.opcode() == Some(Opcode::LLVMAlloca) {
            self.private(root, &steps, touch);
        } else if root.ty().address_space() != Some(space::PRIVATE) && !is_stop_flag(root) {
            let detail = stored.and_then(|value| self.hash(value));
            let operands = Operands {
                pointer: Some(pointer),
                detail,
                active: None,
            };
            self.instruments
                .probe(&self.at, ProbeEvent::Access(touch), operands);
        }
    }

    /// Checks the offset here, since handing out the pointer would force the variable into memory.
    fn private(&mut self, variable: Value<'m>, steps: &[Value<'m>], touch: ProbedAccess) {
        let (at, layout) = (&self.at, self.module.layout());
        let mut offset = at.int(64, 0);
        for step in steps {
            let mut outer = None;
            for index in step.operands().skip(1) {
                let (inner, bytes) = match outer {
                    Some(ty) if Type::kind(ty) == TypeKind::LLVMStructTypeKind => {
                        let field = index.as_u64().unwrap_or(0);
                        (
                            ty.fields().nth(field as usize),
                            at.int(64, layout.field_offset(ty, field as u32)),
                        )
                    }
                    _ => {
                        let element = outer
                            .and_then(|ty| ty.elements())
                            .map_or(step.source_type(), |(ty, _)| ty);
                        (
                            Some(element),
                            at.binary(
                                Opcode::LLVMMul,
                                at.resize(index, 64),
                                at.int(64, layout.size(element)),
                            ),
                        )
                    }
                };
                (outer, offset) = (inner, at.binary(Opcode::LLVMAdd, offset, bytes));
            }
        }
        let size = layout.size(variable.value_type());
        let starts = (size + 1).saturating_sub(touch.size.into());
        let outside = at.compare(IntPredicate::LLVMIntUGE, offset, at.int(64, starts));
        if !outside.is_zero() {
            let operands = Operands {
                active: Some(outside),
                detail: Some(at.resize(offset, 32)),
                pointer: None,
            };
            self.instruments
                .probe(at, ProbeEvent::PrivateOverrun { touch, size }, operands);
        }
    }

    /// `None` for a pointer or an aggregate.
    fn hash(&self, value: Value<'m>) -> Option<Value<'m>> {
        let at = &self.at;
        let mut hash = at.int(32, 0);
        for element in at.elements(value) {
            let words = match element.ty().bits()? {
                64 => vec![
                    element,
                    at.binary(Opcode::LLVMLShr, at.resize(element, 64), at.int(64, 32)),
                ],
                _ => vec![element],
            };
            for word in words {
                let scaled = at.binary(Opcode::LLVMMul, hash, at.int(32, 0x0100_0193));
                hash = at.binary(Opcode::LLVMAdd, scaled, at.resize(word, 32));
            }
        }
        Some(hash)
    }
}

/// What `pointer` was computed from, and the `getelementptr`s on the way.
fn origin(mut pointer: Value) -> (Value, Vec<Value>) {
    let mut steps = Vec::new();
    loop {
        match pointer.opcode() {
            Some(Opcode::LLVMGetElementPtr) => steps.push(pointer),
            Some(Opcode::LLVMAddrSpaceCast) => {}
            _ => return (pointer, steps),
        }
        pointer = pointer.operand(0);
    }
}

fn is_stop_flag(pointer: Value) -> bool {
    pointer
        .callee()
        .is_some_and(|callee| callee.name().contains("__sg_surface"))
}
