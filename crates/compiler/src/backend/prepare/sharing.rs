//! Bounds the growth from inlining every call.
//!
//! In a kernel that would grow too large, the calls of a large function from one caller are made
//! to share a call, in a loop that remembers which of them it is serving. That call is inlined once,
//! so a deep tree of calls grows with its depth and not with its leaves. Arguments that were
//! constants no longer are, and a private array that is passed may have to be found at run time, so
//! functions that take private pointers are shared only as a last resort.

use super::library_name;
use crate::Result;
use crate::llvm::{Module, Value};
use crate::space;
use std::collections::{HashMap, HashSet};

/// Sizes of a kernel, in instructions, from which calls are shared: without private pointers, and any.
const LARGE_KERNEL: u64 = 20_000;
const HUGE_KERNEL: u64 = 150_000;
const LARGEST_KERNEL: u64 = 5_000_000;
/// A smaller function is always inlined.
const LARGE_FUNCTION: u64 = 1_000;
/// Most of a built-in folds away once it is inlined, so its own size says little.
const LARGEST_BUILT_IN: u64 = 20;

const COLLECTIVES: [&str; 7] = [
    "barrier",
    "lane_barrier",
    "shuffle",
    "first",
    "ballot",
    "reduce",
    "scan",
];

struct Plan<'m> {
    own: &'m HashSet<String>,
    may_pass_private: bool,
    shares: bool,
    sizes: HashMap<Value<'m>, u64>,
    /// The functions that reach an operation in which work-items take part together.
    collective: HashSet<Value<'m>>,
    groups: Vec<Vec<Value<'m>>>,
}

/// `own` names the functions of the program itself.
pub fn share_large_calls(module: &Module, kernel: &str, own: &HashSet<String>) -> Result<()> {
    let plan = |shares: bool, may_pass_private: bool| {
        let mut plan = Plan {
            own,
            may_pass_private,
            shares,
            sizes: HashMap::new(),
            collective: HashSet::new(),
            groups: Vec::new(),
        };
        let size = module
            .function(kernel)
            .map_or(0, |kernel| plan.size(kernel));
        (size, plan.groups)
    };
    let (size, _) = plan(false, false);
    if size <= LARGE_KERNEL {
        return Ok(());
    }
    let (size, groups) = plan(true, plan(true, false).0 > HUGE_KERNEL);
    if size > LARGEST_KERNEL {
        return Err(format!(
            "with its calls inlined the kernel has over {LARGEST_KERNEL} instructions"
        )
        .into());
    }
    // Moving values to the stack leaves the calls themselves in place.
    module.run_passes("function(reg2mem)", None)?;
    groups
        .iter()
        .flatten()
        .for_each(|&call| module.end_block_after(call));
    module.run_passes("function(reg2mem)", None)?;
    groups.iter().for_each(|calls| module.share_calls(calls));
    module.run_passes("function(sroa<modify-cfg>)", None)
}

impl<'m> Plan<'m> {
    fn size(&mut self, function: Value<'m>) -> u64 {
        if let Some(&size) = self.sizes.get(&function) {
            return size;
        }
        // The front end refuses recursion, but a program binary might still hold some.
        self.sizes.insert(function, 0);
        let mut calls: Vec<Value> = function
            .instructions()
            .filter(|call| call.callee().is_some_and(|callee| !callee.is_declaration()))
            .collect();
        calls.sort_by_key(|call| call.callee().map(Value::name));

        let callees: Vec<Value> = function.instructions().filter_map(Value::callee).collect();
        for &callee in callees.iter().filter(|callee| !callee.is_declaration()) {
            self.size(callee);
        }
        // Lanes that make different numbers of calls would arrive there in different rounds of the loop.
        let is_collective = callees.iter().any(|callee| {
            self.collective.contains(callee)
                || library_name(callee.name()).is_some_and(|name| COLLECTIVES.contains(&name))
        });
        if is_collective {
            self.collective.insert(function);
        }

        let mut total = function.instructions().count() as u64;
        for group in calls.chunk_by(|a, b| a.callee() == b.callee()) {
            let size = group[0].callee().map_or(0, |callee| self.size(callee));
            let mut copies = group.len() as u64;
            if self.shares
                && !is_collective
                && copies > 1
                && size >= LARGE_FUNCTION
                && self.can_share(group[0])
            {
                self.groups.push(group.to_vec());
                copies = 1;
            }
            total = total.saturating_add(size.saturating_mul(copies));
        }
        if !self.own.contains(function.name()) {
            total = total.min(LARGEST_BUILT_IN);
        }
        self.sizes.insert(function, total);
        total
    }

    /// An image function shrinks once its format is known, which needs a call of its own.
    fn can_share(&self, call: Value) -> bool {
        call.arguments().map(Value::ty).all(|ty| {
            let is_private = ty
                .address_space()
                .is_some_and(|number| number == space::PRIVATE || number == space::GENERIC);
            self.may_pass_private || !is_private && ty.target_name().is_none()
        })
    }
}
