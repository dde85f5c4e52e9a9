//! Probes memory accesses, once the built-ins have been inlined.
//!
//! Clang reads or writes a whole vector even where the source names only some components. Probing
//! the whole vector would report a race between work-items that use different components, so these
//! patterns are recognised and only the named components are probed.

use super::idioms::Idiom;
use super::probe::{ProbeOperands, Prober};
use super::unused_reads::{Guard, GuardFinder};
use crate::builtin::Primitive;
use crate::llvm::{AtomicOp, BinaryOp, IntPredicate, Layout, Opcode, Type, TypeKind, Value};
use softgen_abi::check::fault::KernelFault;
use softgen_abi::check::ordering::Ordering;
use softgen_abi::check::{HASH_BITS, ProbeEvent, ProbedAccess};

/// The multiplier of the hash of a stored value, which is the prime of 32-bit FNV.
const HASH_MULTIPLIER: u64 = 0x0100_0193;
/// The multiplier that mixes the whole hash into its highest bits, which is 2^32 over the golden ratio.
const HASH_SPREADER: u64 = 0x9e37_79b1;

/// Probes an instruction, which has an `idiom` if it is a plain access that is meant as an atomic one.
pub fn probe<'m>(mut prober: Prober<'_, 'm>, idiom: Option<Idiom>, guards: &GuardFinder<'m>) {
    let instruction = prober.instruction;
    match instruction.opcode() {
        Some(Opcode::LLVMLoad) => prober.load(idiom.is_some(), guards.guards_of(instruction)),
        Some(Opcode::LLVMStore) => prober.store(idiom.is_some()),
        Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => prober.atomic_update(),
        Some(Opcode::LLVMCall) => prober.call(),
        _ => {}
    }
    let strongest = prober.editor.int(32, Ordering::STRONGEST.0.into());
    match idiom {
        Some(Idiom::Poll) => prober.insert_atomic(instruction.operand(0), true, false, strongest),
        Some(Idiom::Signal) => prober.insert_atomic(instruction.operand(1), false, true, strongest),
        Some(Idiom::Peek) | None => {}
    }
}

impl<'m> Prober<'_, 'm> {
    fn layout(&self) -> Layout<'m> {
        self.editor.module().layout()
    }

    /// Describes the instruction's access of a `ty`, as one that neither reads nor writes.
    fn access_of(&self, ty: Type) -> ProbedAccess {
        ProbedAccess {
            size: self.layout().store_size(ty) as u32,
            align: self.instruction.alignment() as u32,
            atomic: self.instruction.is_atomic(),
            ..ProbedAccess::default()
        }
    }

    fn load(&mut self, is_meant_as_atomic: bool, guards: Option<Vec<Guard<'m>>>) {
        let load = self.instruction;
        let pointer = load.operand(0);
        let access = ProbedAccess {
            reads: true,
            is_meant_as_atomic,
            ..self.access_of(load.ty())
        };
        let mut users = load.users();
        match (users.next(), users.next()) {
            // Clang loads a vector even to assign to all its components.
            (None, _) if load.ty().kind() == TypeKind::LLVMVectorTypeKind => {}
            // The load only supplies the components that an assignment leaves alone.
            (Some(user), None) if user.users().any(|s| assigned_components(s).is_some()) => {}
            (Some(user), _) if let Some((first, last)) = extracted_components(load) => {
                let size = self.layout().size(user.ty()) as u32;
                let access = ProbedAccess {
                    size: (last + 1 - first) * size,
                    skew: first * size,
                    ..access
                };
                self.access(self.builder.offset(pointer, access.skew), access, None);
            }
            _ if let Some(guards) = guards
                && self.variable_type(trace_to_base(pointer).0).is_none() =>
            {
                // The work-items that drop the value are tested only for where they point.
                for (reads, condition) in [true, false]
                    .into_iter()
                    .zip(self.is_used_and_unused(&guards))
                {
                    let operands = ProbeOperands {
                        pointer: Some(pointer),
                        detail: None,
                        condition: Some(condition),
                    };
                    self.insert(
                        ProbeEvent::Access(ProbedAccess { reads, ..access }),
                        operands,
                    );
                }
            }
            _ => self.access(pointer, access, None),
        }
    }

    fn store(&mut self, is_meant_as_atomic: bool) {
        let stored = self.instruction.operand(0);
        let pointer = self.instruction.operand(1);
        let access = ProbedAccess {
            writes: true,
            is_meant_as_atomic,
            ..self.access_of(stored.ty())
        };
        let Some(assigned) = assigned_components(self.instruction) else {
            return self.access(pointer, access, Some(stored));
        };
        for (index, element) in (0..).zip(self.builder.elements(stored)) {
            if assigned.contains(&index) {
                self.component(pointer, access, element.ty(), index, Some(element));
            }
        }
    }

    fn atomic_update(&mut self) {
        let update = self.instruction;
        // An exchange whose result is unused is a store, and may be the first write to its memory.
        let only_stores = update.opcode() == Some(Opcode::LLVMAtomicRMW)
            && update.atomic_op() == AtomicOp::LLVMAtomicRMWBinOpXchg
            && !update.is_used();
        let access = ProbedAccess {
            reads: !only_stores,
            writes: true,
            atomic: true,
            ..self.access_of(update.operand(1).ty())
        };
        self.access(update.operand(0), access, None);
    }

    fn call(&mut self) {
        let call = self.instruction;
        if (call.is_memory_copy() || call.is_memory_fill())
            && let Some(size @ 1..) = call.operand(2).as_u64()
        {
            let access = |writes: bool| ProbedAccess {
                size: size as u32,
                align: 1,
                reads: !writes,
                writes,
                ..ProbedAccess::default()
            };
            if call.is_memory_copy() {
                self.access(call.operand(1), access(false), None);
            }
            self.access(call.operand(0), access(true), None);
        }
    }

    /// Probes the component at `index`, of type `ty`, in place of the access of the `whole` vector.
    fn component(
        &mut self,
        pointer: Value<'m>,
        whole: ProbedAccess,
        ty: Type,
        index: u64,
        stored: Option<Value<'m>>,
    ) {
        let size = self.layout().size(ty);
        let access = ProbedAccess {
            size: size as u32,
            skew: (index * size) as u32,
            ..whole
        };
        self.access(self.builder.offset(pointer, access.skew), access, stored);
    }

    fn access(&mut self, pointer: Value<'m>, access: ProbedAccess, stored: Option<Value<'m>>) {
        let (base, steps) = trace_to_base(pointer);
        // The poll of a loop reads a surface of the driver's, which is no part of the program.
        let is_drivers = Primitive::called_by(base) == Some(Primitive::Surface);
        if let Some(ty) = self.variable_type(base) {
            self.private_access(ty, &steps, access);
        } else if !is_drivers {
            let operands = ProbeOperands {
                pointer: Some(pointer),
                detail: stored.and_then(|value| self.hash(value)),
                condition: None,
            };
            self.insert(ProbeEvent::Access(access), operands);
        }
    }

    /// Returns the type of the private variable or by-value parameter that starts at `base`, if any.
    fn variable_type(&self, base: Value<'m>) -> Option<Type<'m>> {
        if base.opcode() == Some(Opcode::LLVMAlloca) {
            return Some(base.value_type());
        }
        let function = self.instruction.block()?.function();
        let position = function.params().position(|param| param == base)?;
        function.byval_type(position as u32)
    }

    /// Tests an access of a private variable in the kernel itself, and probes only a faulty one.
    /// Passing the pointer to the driver would keep the variable out of registers.
    fn private_access(&mut self, variable: Type<'m>, steps: &[Value<'m>], access: ProbedAccess) {
        let offset = self.total_offset(steps);
        let size = self.layout().size(variable);
        let first_bad_offset = (size + 1).saturating_sub(access.size.into());
        let limit = self.editor.int(64, first_bad_offset);
        let overruns = self
            .builder
            .compare(IntPredicate::LLVMIntUGE, offset, limit);
        // The builder folds the test of a constant offset.
        if !overruns.is_zero() {
            let operands = ProbeOperands {
                condition: Some(overruns),
                detail: Some(self.builder.to_int(offset, 32)),
                pointer: None,
            };
            self.insert(ProbeEvent::PrivateOverrun { access, size }, operands);
        }
        let start = (self.builder).each_const(Opcode::LLVMSub, offset, access.skew.into());
        let low_bits = access.align.saturating_sub(1).into();
        let excess = self.builder.each_const(Opcode::LLVMAnd, start, low_bits);
        if low_bits != 0 && !excess.is_zero() {
            let operands = ProbeOperands {
                condition: Some(self.builder.is_set(excess)),
                detail: Some(self.builder.to_int(start, 32)),
                pointer: None,
            };
            let ProbedAccess { size, align, .. } = access;
            let fault = KernelFault::MisalignedPrivate { size, align };
            self.insert(ProbeEvent::Fault(fault), operands);
        }
    }

    /// Computes, as an `i64`, the number of bytes that the `getelementptr`s in `steps` add.
    fn total_offset(&self, steps: &[Value<'m>]) -> Value<'m> {
        let layout = self.layout();
        let mut offset = self.editor.int(64, 0);
        for step in steps {
            // This is the type that the next index selects from. The first index has none, since it
            // steps over whole objects of the source type.
            let mut container: Option<Type> = None;
            for index in step.operands().skip(1) {
                let bytes = match container {
                    Some(structure) if structure.kind() == TypeKind::LLVMStructTypeKind => {
                        let field = index.as_u64().unwrap_or(0) as u32;
                        container = structure.fields().nth(field as usize);
                        self.editor.int(64, layout.field_offset(structure, field))
                    }
                    _ => {
                        let elements = container.and_then(Type::elements);
                        let element = elements.map_or(step.source_type(), |(ty, _)| ty);
                        container = Some(element);
                        let index = self.builder.to_int(index, 64);
                        let stride = self.editor.int(64, layout.size(element));
                        self.builder.binary(BinaryOp::Mul, index, stride)
                    }
                };
                offset = self.builder.binary(BinaryOp::Add, offset, bytes);
            }
        }
        offset
    }

    /// Computes a hash of a stored value, by which the driver tells whether two work-items
    /// store the same. A pointer or an aggregate has none.
    fn hash(&self, value: Value<'m>) -> Option<Value<'m>> {
        let builder = &self.builder;
        let multiplier = self.editor.int(32, HASH_MULTIPLIER);
        let mut hash = self.editor.int(32, 0);
        for element in builder.elements(value) {
            let mut words = vec![element];
            if element.ty().bits()? == 64 {
                let whole = builder.to_int(element, 64);
                words.push(builder.binary(BinaryOp::LShr, whole, self.editor.int(64, 32)));
            }
            for word in words {
                let scaled = builder.binary(BinaryOp::Mul, hash, multiplier);
                hash = builder.binary(BinaryOp::Add, scaled, builder.to_int(word, 32));
            }
        }
        let hash = builder.binary(BinaryOp::Mul, hash, self.editor.int(32, HASH_SPREADER));
        let unused_bits = self.editor.int(32, (32 - HASH_BITS).into());
        Some(builder.binary(BinaryOp::LShr, hash, unused_bits))
    }
}

/// Returns the lowest and the highest component that is taken from `vector`, if it has no other use.
fn extracted_components(vector: Value) -> Option<(u32, u32)> {
    let count = vector.ty().elements()?.1;
    vector
        .users()
        .try_fold((u32::MAX, 0), |(first, last), user| {
            let is_extraction = user.opcode() == Some(Opcode::LLVMExtractElement);
            let index = is_extraction.then(|| user.operand(1).as_u64())??;
            (index < count).then(|| (first.min(index as u32), last.max(index as u32)))
        })
}

/// Returns the indices of the components that change, if `store` ends clang's code for an
/// assignment such as `p->xy = value`. That code loads the whole vector, replaces components and
/// stores it all.
pub fn assigned_components(store: Value) -> Option<Vec<u64>> {
    let new = (store.opcode()? == Opcode::LLVMStore).then(|| store.operand(0))?;
    let assigned = match new.opcode()? {
        Opcode::LLVMInsertElement => vec![new.operand(2).as_u64()?],
        Opcode::LLVMShuffleVector => {
            let width = new.ty().elements()?.1 as usize;
            let changed = || {
                (0..)
                    .zip(new.shuffle_mask())
                    .filter(|&(index, source)| source != Some(index as usize))
            };
            // A shuffle that moves components within the old vector does read them.
            let takes_only_new_values = changed().all(|(_, source)| source >= Some(width));
            takes_only_new_values.then(|| changed().map(|(index, _)| index).collect())?
        }
        _ => return None,
    };
    let old = new.operand(0);
    (old.opcode()? == Opcode::LLVMLoad && old.operand(0) == store.operand(1)).then_some(assigned)
}

/// Returns the value that `pointer` was derived from, and the `getelementptr`s between the two.
fn trace_to_base(mut pointer: Value) -> (Value, Vec<Value>) {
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
