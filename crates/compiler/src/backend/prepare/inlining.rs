//! Decides which of the program's functions are inlined, and which are compiled once and called.
//!
//! Inlining gives the best code: constant arguments fold, pointers keep their surfaces, and private
//! variables stay in registers. But inlining every call makes a kernel as large as its call tree,
//! which can be exponential in the size of the program. So a function stays a function if:
//!
//! - it is recursive;
//! - the program marks it `noinline`;
//! - the kernel would grow too large, and this function's copies would add much to it.

use crate::llvm::{Attribute, Module, Value};
use crate::space;
use std::collections::{HashMap, HashSet};

// These sizes count LLVM instructions.
/// A kernel may always grow to this size.
const SMALL_KERNEL: u64 = 5_000;
/// Up to this size, a kernel may grow to `MOST_GROWTH` times the functions that it can reach.
const LARGE_KERNEL: u64 = 20_000;
const MOST_GROWTH: u64 = 12;
/// A kernel of any size may grow to this multiple of those functions.
const LEAST_GROWTH: u64 = 2;
/// The most that the extra copies of one function may add. Each limit is tried in turn, until the
/// kernel is small enough. Under the last one, a kernel's size is linear in that of its functions.
const GROWTH_LIMITS: [u64; 6] = [u64::MAX, 16_000, 4_000, 1_000, 250, 60];
/// The limits are this many times higher for a function that loses much by being called.
const RELUCTANCE: u64 = 4;
/// A function of up to this size is hardly longer than the code for a call.
const SMALL_FUNCTION: u64 = 40;
/// A built-in counts as this size, because most of it folds away once it is inlined.
const BUILT_IN: u64 = 20;

/// The functions that the program defines, as they were before the library was linked.
pub struct ProgramFunctions {
    /// For each function's name, whether the program forbids inlining it.
    is_noinline: HashMap<String, bool>,
}

impl ProgramFunctions {
    /// Checking mode sees more of a function that is inlined, so it ignores `noinline`.
    pub fn new(module: &Module, is_checked: bool) -> Self {
        let describe = |function: Value| {
            // Without optimisation, clang marks every function as both `optnone` and `noinline`.
            let is_noinline = function.has_attribute(Attribute::NoInline)
                && !function.has_attribute(Attribute::OptNone);
            let obeys = !is_checked && !function.is_kernel();
            (function.name().to_owned(), is_noinline && obeys)
        };
        Self {
            is_noinline: module.defined_functions().map(describe).collect(),
        }
    }

    fn contains(&self, function: Value) -> bool {
        self.is_noinline.contains_key(function.name())
    }

    /// Returns the functions that `kernel` reaches and that are not to be inlined.
    pub fn called_functions<'m>(&self, kernel: Value<'m>) -> HashSet<Value<'m>> {
        let mut graph = CallGraph::default();
        graph.visit(self, kernel);
        let own_sizes: u64 = graph.postorder.iter().map(|node| node.own_size).sum();
        let budget = (MOST_GROWTH * own_sizes)
            .clamp(SMALL_KERNEL, LARGE_KERNEL)
            .max(LEAST_GROWTH * own_sizes);
        let mut called = HashSet::new();
        for limit in GROWTH_LIMITS {
            let size;
            (called, size) = graph.plan(self, limit);
            if size <= budget {
                break;
            }
        }
        called
    }
}

struct Node<'m> {
    function: Value<'m>,
    /// The function's size with its built-ins, and without the program's other functions.
    own_size: u64,
    /// The program's functions that it calls, once for each call.
    callees: Vec<Value<'m>>,
}

#[derive(Default)]
struct CallGraph<'m> {
    /// Each function comes after those that it calls, except where a call closes a cycle.
    postorder: Vec<Node<'m>>,
    call_counts: HashMap<Value<'m>, u64>,
    /// The functions on the path from the kernel to the one that is being visited.
    path: HashSet<Value<'m>>,
    /// At least one function of every cycle.
    recursive: HashSet<Value<'m>>,
}

impl<'m> CallGraph<'m> {
    fn visit(&mut self, program: &ProgramFunctions, function: Value<'m>) {
        let mut node = Node {
            function,
            own_size: 0,
            callees: Vec::new(),
        };
        for instruction in function.instructions() {
            node.own_size += 1;
            match instruction
                .callee()
                .filter(|callee| !callee.is_declaration())
            {
                Some(callee) if program.contains(callee) => node.callees.push(callee),
                Some(built_in) => {
                    node.own_size += built_in.instructions().take(BUILT_IN as usize).count() as u64;
                }
                None => {}
            }
        }
        self.path.insert(function);
        for &callee in &node.callees {
            let count = self.call_counts.entry(callee).or_default();
            *count += 1;
            if self.path.contains(&callee) {
                self.recursive.insert(callee);
            } else if *count == 1 {
                self.visit(program, callee);
            }
        }
        self.path.remove(&function);
        self.postorder.push(node);
    }

    /// Returns the functions that stay functions under one limit on growth, and the size of all the
    /// code that then has to be compiled.
    fn plan(&self, program: &ProgramFunctions, limit: u64) -> (HashSet<Value<'m>>, u64) {
        let mut called = self.recursive.clone();
        let mut inlined_sizes: HashMap<Value, u64> = HashMap::new();
        let mut total: u64 = 0;
        for Node {
            function,
            own_size,
            callees,
        } in &self.postorder
        {
            let inlined = callees
                .iter()
                .filter_map(|callee| inlined_sizes.get(callee));
            let size = inlined.fold(*own_size, |size, &more| size.saturating_add(more));
            let Some(calls) = self.call_counts.get(function) else {
                return (called, total.saturating_add(size));
            };
            let reluctance = if loses_by_a_call(*function) {
                RELUCTANCE
            } else {
                1
            };
            let grows_too_much = size > SMALL_FUNCTION
                && size.saturating_mul(calls - 1) > limit.saturating_mul(reluctance);
            if grows_too_much || program.is_noinline[function.name()] || called.contains(function) {
                called.insert(*function);
                total = total.saturating_add(size);
            } else {
                inlined_sizes.insert(*function, size);
            }
        }
        unreachable!("the kernel comes last, and nothing calls it")
    }
}

/// Whether `function` may be passed a private variable, which then cannot be kept in registers, or
/// a handle such as an image, whose format is then not folded into the code.
fn loses_by_a_call(function: Value) -> bool {
    function.params().map(Value::ty).any(|ty| {
        matches!(ty.address_space(), Some(space::PRIVATE | space::GENERIC))
            || ty.target_name().is_some()
    })
}
