//! Probes the calls that order accesses: barriers, fences, atomic functions and asynchronous copies.
//!
//! Their flags, orders and scopes are gone once the built-ins have bodies, so this runs before that.
//! They are passed as the detail, because a wrapper may make them constant only by being inlined.

use super::calls::cast_handle;
use super::probe::{ProbeOperands, Prober};
use crate::builtin::signature::takes_atomic_object;
use crate::builtin::{AtomicOperation, AtomicUpdate, Barrier, Body, Builtin, Role};
use crate::llvm::{BinaryOp, IntPredicate, Module, Opcode, Value};
use crate::space;
use softgen_abi::check::ordering::{
    ACQUIRE_RELEASE, COUNTING, DEVICE_SCOPE, LOCAL_FENCE, Ordering,
};
use softgen_abi::check::{ALL_COPIES, ProbeEvent, ProbedAtomic};

/// The value of `memory_scope_work_group`.
const GROUP_SCOPE: u32 = 1;
/// A longer list of events is taken to hold them all.
const MOST_EVENTS: u64 = 16;
/// Spreads a copy's count over the bits of a detail, before its stride is added.
const COUNT_MULTIPLIER: u64 = 0x9e37_79b1;
/// A kernel of SYCL is named after a type, and such a symbol starts with this.
const SYCL_PREFIX: &str = "_ZTS";

/// Tells whether a work-item of `module` may learn from an atomic what another has done. If none
/// can, as in a histogram, atomics order nothing and need only the probes of their accesses.
pub fn may_acquire(module: &Module) -> bool {
    let mut instructions = module.functions().flat_map(Value::instructions);
    let is_named_barrier = |each| {
        Builtin::called_by(each).is_some_and(|it| it.properties().role == Role::NamedBarrier)
    };
    instructions.any(|each| {
        each.is_volatile_load()
            || each.is_used() && atomic_operation(each).is_some()
            || is_named_barrier(each)
    })
}

/// Returns what a work-group function orders in the kernel of this name.
///
/// The real drivers pass its values through local memory. SYCL calls its group functions
/// synchronisation points, and oneDPL reads the output of a joint scan with no further barrier.
pub fn collective_fences(kernel: &str) -> Ordering {
    match kernel.starts_with(SYCL_PREFIX) {
        true => Ordering::STRONGEST,
        false => Ordering(LOCAL_FENCE),
    }
}

/// No other instruction has the same `number`.
pub fn probe(mut prober: Prober, number: u64, may_acquire: bool, collective_fences: Ordering) {
    let call = prober.instruction;
    if let Some(operation) = atomic_operation(call).filter(|_| may_acquire) {
        return prober.atomic(operation);
    }
    if call.opcode() == Some(Opcode::LLVMFence) {
        return prober.insert_ordering(ProbeEvent::Fence, Ordering::STRONGEST);
    }
    let Some(properties) = Builtin::called_by(call).map(Builtin::properties) else {
        return;
    };
    match (properties.role, properties.body) {
        (Role::Barrier, _) => prober.with_flags(ProbeEvent::Barrier, false),
        (Role::SubGroupBarrier, _) => prober.with_flags(ProbeEvent::SubGroupBarrier, false),
        (Role::Fence, _) => prober.with_flags(ProbeEvent::Fence, true),
        (Role::NamedBarrier, _) => prober.named_barrier(),
        (Role::CopyWait, _) => prober.wait_for_copies(),
        (_, Body::AsyncCopy { strided }) => prober.copy(strided, number + 1),
        _ if properties.barrier != Barrier::None => {
            prober.insert_ordering(ProbeEvent::Barrier, collective_fences);
        }
        _ => {}
    }
}

/// Returns what `instruction` does, if it is an atomic or calls an atomic function.
fn atomic_operation(instruction: Value) -> Option<AtomicOperation> {
    match instruction.opcode()? {
        Opcode::LLVMLoad if instruction.is_atomic() => Some(AtomicOperation::Load),
        Opcode::LLVMStore if instruction.is_atomic() => Some(AtomicOperation::Store),
        Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => Some(AtomicOperation::CompareExchange),
        _ => match Builtin::called_by(instruction)?.properties().body {
            Body::Atomic(operation) => Some(operation),
            _ => None,
        },
    }
}

impl<'m> Prober<'_, 'm> {
    fn constant(&self, bits: u32) -> Value<'m> {
        self.editor.int(32, bits.into())
    }

    /// Makes the next probes follow the instruction.
    fn step_over(&mut self) {
        if let Some(next) = self.instruction.next_instruction() {
            self.builder = self.editor.before(next);
        }
    }

    fn insert_with(&mut self, event: ProbeEvent, pointer: Option<Value<'m>>, detail: Value<'m>) {
        let operands = ProbeOperands {
            pointer,
            detail: Some(detail),
            condition: None,
        };
        self.insert(event, operands);
    }

    fn insert_ordering(&mut self, event: ProbeEvent, ordering: Ordering) {
        self.insert_with(event, None, self.constant(ordering.0));
    }

    /// Computes an [`Ordering`]. An order or a scope that is not given is the strongest.
    fn ordering(&self, [flags, order, scope]: [Option<Value<'m>>; 3]) -> Value<'m> {
        let terms = [
            (flags, 0, 1),
            (order, ACQUIRE_RELEASE, Ordering::ORDER),
            (scope, DEVICE_SCOPE, Ordering::SCOPE),
        ];
        let builder = &self.builder;
        let add = |sum, (given, default, weight): (Option<Value<'m>>, u32, u32)| {
            let value = given.map_or(self.constant(default), |given| builder.to_int(given, 32));
            let term = builder.binary(BinaryOp::Mul, value, self.constant(weight));
            builder.binary(BinaryOp::Add, sum, term)
        };
        terms.into_iter().fold(self.constant(0), add)
    }

    /// Probes a call whose first argument has the fence flags. Only the three arguments of
    /// `atomic_work_item_fence` go on with an order and a scope that matter.
    fn with_flags(&mut self, event: ProbeEvent, may_have_order: bool) {
        let arguments: Vec<_> = self.instruction.arguments().collect();
        let parts = match arguments[..] {
            [flags, order, scope] if may_have_order => [Some(flags), Some(order), Some(scope)],
            _ => [arguments.first().copied(), None, None],
        };
        self.insert_with(event, None, self.ordering(parts));
    }

    fn atomic(&mut self, operation: AtomicOperation) {
        use AtomicOperation::*;
        let call = self.instruction;
        let Some(callee) = call.callee() else {
            let object = call.operand((operation == Store).into());
            let strongest = self.constant(Ordering::STRONGEST.0);
            return self.insert_atomic(object, call.is_used(), operation != Load, strongest);
        };
        let mut rest = call.arguments().skip(1 + operation.operand_count());
        let mut order = rest.next();
        // The order for a failed comparison is passed over: it cannot be the stronger of the two.
        let scope = rest.nth((operation == CompareExchangeC11).into());
        let computes = matches!(operation, Update(update) | UpdateByOne(update) if update != AtomicUpdate::Exchange);
        if order.is_none() && computes && !takes_atomic_object(callee.name()) {
            order = Some(self.constant(COUNTING));
        }
        let ordering = self.ordering([None, order, scope]);
        // A failed comparison also shows in the expected value, which it replaces.
        let observes = call.is_used() || operation == CompareExchangeC11;
        self.insert_atomic(call.operand(0), observes, operation != Load, ordering);
    }

    /// Says, after the instruction, that it was an atomic operation on `object`.
    pub fn insert_atomic(
        &mut self,
        object: Value<'m>,
        observes: bool,
        writes: bool,
        ordering: Value<'m>,
    ) {
        let atomic = ProbedAtomic {
            observes,
            writes,
            is_local: object.ty().address_space() == Some(space::LOCAL),
        };
        if observes || writes {
            self.step_over();
            self.insert_with(ProbeEvent::Atomic(atomic), Some(object), ordering);
        }
    }

    /// A named barrier orders accesses as a program's own barrier would, if that counted arrivals
    /// with relaxed atomics and had a fence on either side.
    fn named_barrier(&mut self) {
        let call = self.instruction;
        let barrier = Some(call.operand(0));
        let fence = self.ordering([
            Some(call.operand(1)),
            None,
            Some(self.constant(GROUP_SCOPE)),
        ]);
        let relaxed = self.constant(GROUP_SCOPE * Ordering::SCOPE);
        let atomic = |is_arrival: bool| {
            ProbeEvent::Atomic(ProbedAtomic {
                observes: !is_arrival,
                writes: is_arrival,
                is_local: true,
            })
        };
        self.insert_with(ProbeEvent::Fence, None, fence);
        self.insert_with(atomic(true), barrier, relaxed);
        self.step_over();
        self.insert_with(atomic(false), barrier, relaxed);
        self.insert_with(ProbeEvent::Fence, None, fence);
    }

    /// Brackets a copy with two probes. A plain run needs no events, so the copy returns the one
    /// that it is given. Here a null event is first replaced by `own_event`.
    fn copy(&mut self, strided: bool, own_event: u64) {
        let call = self.instruction;
        let last = call.arguments().len() as u32 - 1;
        let bits = self.editor.module().layout().pointer_bits();
        let number_type = self.editor.int_type(bits);
        let given = cast_handle(self, call.operand(last), number_type);
        let builder = &self.builder;
        let is_null = builder.compare(IntPredicate::LLVMIntEQ, given, self.editor.int(bits, 0));
        // A condition that holds becomes -1.
        let negated = self.editor.int(bits, own_event.wrapping_neg());
        let fresh = builder.binary(BinaryOp::Mul, builder.to_int(is_null, bits), negated);
        let event = builder.binary(BinaryOp::Add, given, fresh);
        let handle = cast_handle(self, event, call.operand(last).ty());
        self.editor.set_operand(call, last, handle);

        let multiplier = self.editor.int(32, COUNT_MULTIPLIER);
        let count = builder.to_int(call.operand(2), 32);
        let mut extent = builder.binary(BinaryOp::Mul, count, multiplier);
        if strided {
            extent = builder.binary(BinaryOp::Add, extent, builder.to_int(call.operand(3), 32));
        }
        let event = builder.to_int(event, 32);
        self.insert_with(ProbeEvent::CopyStart, Some(call.operand(0)), event);
        self.step_over();
        self.insert_with(ProbeEvent::CopyIssued, Some(call.operand(1)), extent);
    }

    /// Probes each event of `wait_group_events`, and then its barrier.
    fn wait_for_copies(&mut self) {
        let call = self.instruction;
        let bytes = self.editor.module().layout().pointer_bits() / 8;
        match call.operand(0).as_u64() {
            Some(count @ ..=MOST_EVENTS) => {
                for index in 0..count as u32 {
                    let address = self.builder.offset(call.operand(1), index * bytes);
                    let event = self.builder.load(self.editor.int_type(8 * bytes), address);
                    self.insert_with(ProbeEvent::CopyWait, None, self.builder.to_int(event, 32));
                }
            }
            _ => self.insert_with(ProbeEvent::CopyWait, None, self.constant(ALL_COPIES)),
        }
        self.insert_ordering(ProbeEvent::Barrier, Ordering::STRONGEST);
    }
}
