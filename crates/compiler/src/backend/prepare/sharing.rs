//! Bounds the growth that comes from inlining every call.
//!
//! In a kernel that would grow too large, all calls of a large function from one caller are made to
//! share a single call:
//!
//! ```text
//! a = f(x)               argument = x; caller = 0; goto shared
//! ...             =>     back0: a = result; ...; argument = y; caller = 1; goto shared
//! b = f(y)               back1: b = result
//!                        shared: result = f(argument); switch caller: back0, back1
//! ```
//!
//! That call is inlined once, so a deep tree of calls grows with its depth and not with the number
//! of its leaves. Sharing has a price: constant arguments become variables, and a private array
//! that is passed may have to be found at run time. So functions that take private pointers are
//! shared only as a last resort.

use crate::builtin::Primitive;
use crate::llvm::{Block, Editor, Module, Value};
use crate::{Result, space};
use std::collections::{BTreeMap, HashMap, HashSet};

// These sizes count LLVM instructions, with every call inlined.
/// Calls are shared in a kernel that is larger than this.
const LARGE_KERNEL: u64 = 20_000;
/// If the kernel is still larger than this, calls with private pointers and images are shared too.
const HUGE_KERNEL: u64 = 150_000;
/// A kernel that is still larger than this is refused.
const LARGEST_KERNEL: u64 = 5_000_000;
/// The calls of a function that is smaller than this are never shared.
const LARGE_FUNCTION: u64 = 1_000;
/// A built-in counts as no larger than this, because most of it folds away once it is inlined.
const LARGEST_BUILT_IN: u64 = 20;

/// The metadata that marks a call to be shared, since no view of it can be kept across a pass. It
/// holds the number of the call's set, and the call's position in that set.
const MARK: &str = "softgen.shared";

/// Shares calls if the function `kernel` would otherwise be too large. `program_functions` names
/// the functions that are not the library's.
pub fn share_large_calls(
    module: &mut Module,
    kernel: &str,
    program_functions: &HashSet<String>,
) -> Result<()> {
    if Plan::new(module, kernel, program_functions, Policy::Never).size <= LARGE_KERNEL {
        return Ok(());
    }
    module.edit(|editor| mark_calls(editor, kernel, program_functions))?;
    // `reg2mem` turns phis, and values that outlive their block, into variables. Only then can the
    // control flow be changed freely. Splitting blocks makes more such values, so it runs twice.
    module.run_pipeline("function(reg2mem)", None)?;
    module.edit(|editor| {
        for call in marked_calls(editor.module()).into_iter().flatten() {
            end_block_after(editor, call);
        }
    });
    module.run_pipeline("function(reg2mem)", None)?;
    module.edit(|editor| {
        for calls in marked_calls(editor.module()) {
            merge_calls(editor, &calls);
        }
    });
    module.run_pipeline("function(sroa<modify-cfg>)", None)
}

/// Chooses the calls to share, and attaches a [`MARK`] to each.
fn mark_calls(editor: &Editor, kernel: &str, program_functions: &HashSet<String>) -> Result<()> {
    let plan_with = |policy| Plan::new(editor.module(), kernel, program_functions, policy);
    let mut plan = plan_with(Policy::WhereCheap);
    if plan.size > HUGE_KERNEL {
        plan = plan_with(Policy::Always);
    }
    if plan.size > LARGEST_KERNEL {
        return Err(format!(
            "with its calls inlined the kernel has over {LARGEST_KERNEL} instructions"
        )
        .into());
    }
    for (set, calls) in (0..).zip(plan.sets) {
        for (position, call) in (0..).zip(calls) {
            editor.set_metadata(call, MARK, &[editor.int(32, set), editor.int(32, position)]);
        }
    }
    Ok(())
}

/// Returns the sets of calls that [`mark_calls`] chose, in their order.
fn marked_calls(module: &Module) -> Vec<Vec<Value<'_>>> {
    let mut sets = BTreeMap::<u64, BTreeMap<u64, Value>>::new();
    for call in module.functions().flat_map(Value::instructions) {
        let mut mark = call.metadata_items(MARK).filter_map(Value::as_u64);
        if let (Some(set), Some(position)) = (mark.next(), mark.next()) {
            sets.entry(set).or_default().insert(position, call);
        }
    }
    sets.into_values()
        .map(|calls| calls.into_values().collect())
        .collect()
}

fn block_of(call: Value) -> Block {
    call.block().expect("a call is an instruction")
}

/// Moves what follows `call` into a new block, and jumps there. The function must have no phis.
fn end_block_after<'m>(editor: &Editor<'m>, call: Value<'m>) {
    let block = block_of(call);
    let rest = editor.add_block(block.function());
    editor.move_rest_of_block(call, rest);
    editor.at_end(block).jump(rest);
}

/// Replaces `calls` by a single call, as shown at the top of this file. Each may be followed in its
/// block only by the store of its result and a jump, and no value may outlive its block.
fn merge_calls<'m>(editor: &Editor<'m>, calls: &[Value<'m>]) {
    let function = block_of(calls[0]).function();
    let start = editor.before(function.instructions().next().expect("it has calls"));
    let caller = start.alloca(editor.int_type(32));
    let variables: Vec<_> = calls[0]
        .arguments()
        .map(|argument| start.alloca(argument.ty()))
        .collect();

    let shared_block = editor.add_block(function);
    let builder = editor.at_end(shared_block);
    let load = |&variable: &Value<'m>| builder.load(variable.value_type(), variable);
    let arguments: Vec<_> = variables.iter().map(load).collect();
    let shared_call = builder.copy_call(calls[0], &arguments);
    shared_call.remove_metadata(MARK);
    let return_blocks: Vec<_> = calls.iter().map(|_| editor.add_block(function)).collect();
    builder.switch(load(&caller), &return_blocks);

    for ((number, &call), return_block) in (0..).zip(calls).zip(return_blocks) {
        editor.move_rest_of_block(call, return_block);
        let builder = editor.at_end(block_of(call));
        for (argument, &variable) in call.arguments().zip(&variables) {
            builder.store(argument, variable);
        }
        builder.store(editor.int(32, number), caller);
        builder.jump(shared_block);
        editor.replace_uses(call, shared_call);
        editor.erase(call);
    }
}

/// Which calls of large functions a plan shares.
#[derive(Clone, Copy)]
enum Policy {
    Never,
    /// Calls are shared unless they pass a private pointer, or a handle such as an image. An image
    /// function shrinks once its format is known, and for that it needs a call of its own.
    WhereCheap,
    Always,
}

impl Policy {
    fn allows(self, call: Value) -> bool {
        match self {
            Self::Never => false,
            Self::WhereCheap => call.arguments().map(Value::ty).all(|ty| {
                let may_be_private =
                    matches!(ty.address_space(), Some(space::PRIVATE | space::GENERIC));
                !may_be_private && ty.target_name().is_none()
            }),
            Self::Always => true,
        }
    }
}

/// The calls that a policy shares, and the size of the kernel that results.
struct Plan<'m> {
    size: u64,
    /// Each set holds all the calls of one function from one caller.
    sets: Vec<Vec<Value<'m>>>,
}

impl<'m> Plan<'m> {
    fn new(
        module: &'m Module,
        kernel: &str,
        program_functions: &HashSet<String>,
        policy: Policy,
    ) -> Self {
        let mut planner = Planner {
            program_functions,
            policy,
            sizes: HashMap::new(),
            collective: HashSet::new(),
            sets: Vec::new(),
        };
        let size = module
            .function(kernel)
            .map_or(0, |kernel| planner.size(kernel));
        Self {
            size,
            sets: planner.sets,
        }
    }
}

struct Planner<'a, 'm> {
    program_functions: &'a HashSet<String>,
    policy: Policy,
    sizes: HashMap<Value<'m>, u64>,
    /// The functions that can reach an operation in which several work-items take part together.
    collective: HashSet<Value<'m>>,
    sets: Vec<Vec<Value<'m>>>,
}

impl<'m> Planner<'_, 'm> {
    /// Returns the size of `function` with its calls inlined, and chooses the calls to share in it.
    fn size(&mut self, function: Value<'m>) -> u64 {
        if let Some(&size) = self.sizes.get(&function) {
            return size;
        }
        // The front end refuses recursion, but a program binary might still hold some.
        self.sizes.insert(function, 0);

        let callees: Vec<Value> = function.instructions().filter_map(Value::callee).collect();
        for &callee in callees.iter().filter(|callee| !callee.is_declaration()) {
            self.size(callee);
        }
        // Sharing makes a loop. Lanes that make different numbers of calls would reach a collective
        // operation in different rounds of it, so a function that has one shares nothing.
        let is_collective = callees.iter().any(|callee| {
            self.collective.contains(callee)
                || Primitive::of_symbol(callee.name()).is_some_and(Primitive::is_collective)
        });
        if is_collective {
            self.collective.insert(function);
        }

        let mut calls: Vec<Value> = function
            .instructions()
            .filter(|call| call.callee().is_some_and(|callee| !callee.is_declaration()))
            .collect();
        calls.sort_by_key(|call| call.callee().map(Value::name));
        let mut total = function.instructions().count() as u64;
        for set in calls.chunk_by(|a, b| a.callee() == b.callee()) {
            let callee_size = set[0].callee().map_or(0, |callee| self.size(callee));
            let mut copies = set.len() as u64;
            if !is_collective
                && copies > 1
                && callee_size >= LARGE_FUNCTION
                && self.policy.allows(set[0])
            {
                self.sets.push(set.to_vec());
                copies = 1;
            }
            total = total.saturating_add(callee_size.saturating_mul(copies));
        }
        if !self.program_functions.contains(function.name()) {
            total = total.min(LARGEST_BUILT_IN);
        }
        self.sizes.insert(function, total);
        total
    }
}
