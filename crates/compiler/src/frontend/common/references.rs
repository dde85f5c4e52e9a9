//! Finds the functions and global variables that a function or a variable refers to.

use crate::llvm::Value;
use std::collections::HashSet;

/// Returns the functions and global variables that a function's body or a variable's initialiser
/// names, once for each mention.
pub fn references(global: Value) -> Vec<Value> {
    let mut found = Vec::new();
    if global.is_function() {
        for operand in global.instructions().flat_map(Value::operands) {
            collect_globals(operand, &mut found);
        }
    } else if let Some(initializer) = global.initializer() {
        collect_globals(initializer, &mut found);
    }
    found
}

/// Adds the functions and global variables that `value` names, through any nesting of constants.
fn collect_globals<'m>(value: Value<'m>, found: &mut Vec<Value<'m>>) {
    if value.is_function() || value.is_global_variable() {
        found.push(value);
    } else if value.is_constant() {
        for operand in value.operands() {
            collect_globals(operand, found);
        }
    }
}

/// Returns `roots` and all that can be reached from them through `successors`. Each value comes
/// once, in breadth-first order.
pub fn reachable<'m, I: IntoIterator<Item = Value<'m>>>(
    roots: impl IntoIterator<Item = Value<'m>>,
    mut successors: impl FnMut(Value<'m>) -> I,
) -> Vec<Value<'m>> {
    let mut seen = HashSet::new();
    let mut found: Vec<_> = roots.into_iter().filter(|&r| seen.insert(r)).collect();
    let mut visited = 0;
    while let Some(&value) = found.get(visited) {
        found.extend(successors(value).into_iter().filter(|&s| seen.insert(s)));
        visited += 1;
    }
    found
}
