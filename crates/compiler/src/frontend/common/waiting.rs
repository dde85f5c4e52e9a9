//! Finds out whether a kernel's work-items may wait for one another through memory.
//!
//! A work-item waits by reading memory again and again, with an atomic function or a volatile load,
//! until it sees the value that it wants. So this follows the values of such reads, where they can
//! be repeated, and looks for a branch that depends on one and can be repeated too.
//!
//! ```text
//! while (atomic_cmpxchg(lock, 0, 1)) {}        may wait
//! for (...) atomic_inc(&bins[in[i]]);          does not, because the result is not used
//! for (...) out[atomic_inc(count)] = in[i];    does not, because the result decides no branch
//! ```
//!
//! The answer errs towards waiting, which costs only the freedom to regroup work-items. The code is
//! unoptimised, so values pass through variables. A *plain* variable, one that is only loaded and
//! stored by its name, is followed by itself. All other memory counts as one place.

use crate::builtin::{AtomicOperation, Body, Builtin};
use crate::llvm::{Block, Opcode, Value};
use crate::space;
use rustc_hash::{FxHashMap, FxHashSet};

/// Whether a kernel may wait. `functions` are the kernel and all the functions that it can reach.
pub fn may_wait(functions: &[Value]) -> bool {
    let instructions = functions.iter().flat_map(|f| f.instructions());
    let reads: Vec<Value> = instructions.filter(|&each| can_poll(each)).collect();
    if reads.is_empty() {
        return false;
    }
    let repeated = repeated_blocks(functions);
    let is_repeated = |each: Value| each.block().is_some_and(|block| repeated.contains(&block));

    let mut flow = Flow::new(functions);
    flow.memory_readers.retain(|&reader| is_repeated(reader));
    for read in reads.into_iter().filter(|&read| is_repeated(read)) {
        flow.reach(read);
        // These two also deliver what they have read through a pointer.
        let operation = atomic_operation(read);
        if read.is_memory_copy() || operation == Some(AtomicOperation::CompareExchangeC11) {
            flow.reach_memory();
        }
    }
    while let Some(value) = flow.pending.pop() {
        for user in value.users() {
            let is_branch = matches!(user.opcode(), Some(Opcode::LLVMBr | Opcode::LLVMSwitch));
            if is_branch && is_repeated(user) {
                return true;
            }
            flow.follow(value, user);
        }
    }
    false
}

/// Whether the instruction reads memory in a way that sees, in time, what other work-items write.
fn can_poll(instruction: Value) -> bool {
    let is_shared = |index| instruction.operand(index).ty().address_space() != Some(space::PRIVATE);
    if instruction.is_memory_copy() {
        // The operands are the target, the source, the size and whether the copy is volatile.
        return is_shared(1) && !instruction.operand(3).is_zero();
    }
    match instruction.opcode() {
        Some(Opcode::LLVMLoad) => {
            (instruction.is_volatile_load() || instruction.is_atomic()) && is_shared(0)
        }
        Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => true,
        _ => atomic_operation(instruction).is_some(),
    }
}

fn atomic_operation(instruction: Value) -> Option<AtomicOperation> {
    match Builtin::called_by(instruction)?.properties().body {
        Body::Atomic(operation) => Some(operation),
        _ => None,
    }
}

/// Returns the blocks that one work-item may run more than once, apart from the few times that
/// several calls of one function account for.
fn repeated_blocks<'m>(functions: &[Value<'m>]) -> FxHashSet<Block<'m>> {
    let mut repeated: FxHashSet<Block> = functions.iter().flat_map(|&f| looped_blocks(f)).collect();
    let mut calls_of: FxHashMap<Value, usize> = functions.iter().map(|&f| (f, 0)).collect();
    let instructions = functions.iter().flat_map(|f| f.instructions());
    for callee in instructions.filter_map(Value::callee) {
        *calls_of.entry(callee).or_default() += 1;
    }
    // Striking out the calls that are made only once leaves those from loops and from recursion.
    let mut once: Vec<Value> = functions.to_vec();
    once.retain(|function| calls_of[function] == 0);
    while let Some(function) = once.pop() {
        let blocks = function.blocks().filter(|block| !repeated.contains(block));
        let instructions = blocks.flat_map(Block::instructions);
        for callee in instructions.filter_map(Value::callee) {
            let calls = calls_of.entry(callee).or_default();
            *calls -= 1;
            if *calls == 0 {
                once.push(callee);
            }
        }
    }
    let called_again = functions.iter().filter(|function| calls_of[function] > 0);
    repeated.extend(called_again.flat_map(|function| function.blocks()));
    repeated
}

/// Returns the blocks that lie between a backward jump and its target, in the order in which the
/// function lists them. Every block of a loop is among these.
fn looped_blocks(function: Value<'_>) -> Vec<Block<'_>> {
    let blocks: Vec<Block> = function.blocks().collect();
    let positions: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    let mut looped = Vec::new();
    let mut earliest_target = usize::MAX;
    for (position, &block) in blocks.iter().enumerate().rev() {
        let targets = block.successors().map(|target| positions[&target]);
        earliest_target = targets.fold(earliest_target, usize::min);
        if earliest_target <= position {
            looped.push(block);
        }
    }
    looped
}

/// The values that may depend on a repeated read.
struct Flow<'m> {
    reached: FxHashSet<Value<'m>>,
    /// The reached values whose users are still to be followed.
    pending: Vec<Value<'m>>,
    /// The plain variables, each with those of its loads that are still to be reached.
    variables: FxHashMap<Value<'m>, Vec<Value<'m>>>,
    /// The instructions that read other memory, until it has been reached.
    memory_readers: Vec<Value<'m>>,
}

impl<'m> Flow<'m> {
    fn new(functions: &[Value<'m>]) -> Self {
        let instructions = || functions.iter().flat_map(|f| f.instructions());
        let plain = instructions().filter(|&each| is_plain_variable(each));
        let mut variables: FxHashMap<_, _> = plain.map(|each| (each, Vec::new())).collect();
        let mut memory_readers = Vec::new();
        for instruction in instructions() {
            if instruction.opcode() == Some(Opcode::LLVMLoad) {
                let loads = variables.get_mut(&instruction.operand(0));
                loads.unwrap_or(&mut memory_readers).push(instruction);
            } else if passes_pointer_to_builtin(instruction) {
                memory_readers.push(instruction);
            }
        }
        Self {
            reached: FxHashSet::default(),
            pending: Vec::new(),
            variables,
            memory_readers,
        }
    }

    fn reach(&mut self, value: Value<'m>) {
        if self.reached.insert(value) {
            self.pending.push(value);
        }
    }

    fn reach_all(&mut self, values: impl IntoIterator<Item = Value<'m>>) {
        values.into_iter().for_each(|value| self.reach(value));
    }

    fn reach_memory(&mut self) {
        let readers = std::mem::take(&mut self.memory_readers);
        self.reach_all(readers);
    }

    /// Reaches all that `user` makes of the reached `value`.
    fn follow(&mut self, value: Value<'m>, user: Value<'m>) {
        if let Some(callee) = user.callee().filter(|callee| !callee.is_declaration()) {
            let pairs = callee.params().zip(user.arguments());
            self.reach_all(pairs.filter_map(|(param, given)| (given == value).then_some(param)));
            return;
        }
        match user.opcode() {
            Some(Opcode::LLVMStore) => self.follow_store(value, user),
            Some(Opcode::LLVMRet) => {
                let calls = user.block().into_iter().flat_map(|b| b.function().users());
                self.reach_all(calls.filter(|call| call.callee().is_some()));
            }
            _ => {
                self.reach(user);
                if passes_pointer_to_builtin(user) && !is_pointer(value) {
                    self.reach_memory();
                }
            }
        }
    }

    fn follow_store(&mut self, value: Value<'m>, store: Value<'m>) {
        let address = store.operand(1);
        if let Some(loads) = self.variables.get_mut(&address) {
            let loads = std::mem::take(loads);
            return self.reach_all(loads);
        }
        // A counter often says where in a buffer an output goes, which no loop then waits for.
        let places_output = address.ty().address_space() == Some(space::GLOBAL);
        if store.operand(0) == value || !places_output {
            self.reach_memory();
        }
    }
}

fn is_plain_variable(instruction: Value) -> bool {
    let keeps_address = |user: Value| match user.opcode() {
        Some(Opcode::LLVMLoad) => true,
        Some(Opcode::LLVMStore) => user.operand(0) != instruction,
        _ => user
            .callee()
            .is_some_and(|callee| callee.name().starts_with("llvm.lifetime.")),
    };
    instruction.opcode() == Some(Opcode::LLVMAlloca) && instruction.users().all(keeps_address)
}

/// Whether the instruction gives a pointer to a built-in or to one of LLVM's intrinsics.
fn passes_pointer_to_builtin(instruction: Value) -> bool {
    instruction.callee().is_some_and(Value::is_declaration)
        && instruction.arguments().any(is_pointer)
}

fn is_pointer(value: Value) -> bool {
    value.ty().address_space().is_some()
}
