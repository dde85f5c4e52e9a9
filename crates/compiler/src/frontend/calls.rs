//! What a function calls and refers to.

use crate::llvm::Value;
use std::collections::HashSet;

/// The functions and global variables that `value` names, through any nesting of constants.
pub fn named_by<'m>(value: Value<'m>, found: &mut Vec<Value<'m>>) {
    if value.is_function() || value.is_global_variable() {
        found.push(value);
    } else if value.is_constant() {
        value
            .operands()
            .for_each(|operand| named_by(operand, found));
    }
}

/// What a function's body or a variable's initialiser names, with repetitions.
pub fn references(global: Value) -> Vec<Value> {
    let mut found = Vec::new();
    if global.is_function() {
        let operands = global.instructions().flat_map(Value::operands);
        operands.for_each(|operand| named_by(operand, &mut found));
    } else if let Some(initializer) = global.initializer() {
        named_by(initializer, &mut found);
    }
    found
}

/// `roots` and all that `next` leads to from them, each once, in the order of discovery.
pub fn closure<'m, I: IntoIterator<Item = Value<'m>>>(
    roots: impl IntoIterator<Item = Value<'m>>,
    mut next: impl FnMut(Value<'m>) -> I,
) -> Vec<Value<'m>> {
    let mut seen = HashSet::new();
    let mut all: Vec<_> = roots
        .into_iter()
        .filter(|&root| seen.insert(root))
        .collect();
    let mut done = 0;
    while let Some(&value) = all.get(done) {
        all.extend(next(value).into_iter().filter(|&found| seen.insert(found)));
        done += 1;
    }
    all
}

/// The name in the source of a function whose symbol may be mangled.
pub fn source_name(symbol: &str) -> &str {
    let plain = || {
        let rest = symbol.strip_prefix("_Z")?;
        let rest = rest.strip_prefix('L').unwrap_or(rest);
        let (length, name) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        name.get(..length.parse().ok()?)
    };
    plain().unwrap_or(symbol)
}
