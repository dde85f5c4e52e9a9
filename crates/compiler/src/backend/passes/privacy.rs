//! Finds the accesses that cannot reach the private surface. This is the last step of `private_memory`.
//!
//! Needs: the variables that escape moved into the private surface.
//! Leaves: the privacy `Never` on each access whose surface cannot be the private or the flat one.
//!
//! A load that may be private is varying even if its pointer is uniform, and it has one more rung.
//! Import has judged by address spaces alone. Here a surface is followed through selects and the
//! parameters of blocks, and one that comes from anywhere else may be private. An undefined surface
//! counts as not private, since no valid result depends on it. A wrong `Never` could give a lane the
//! private data of another, but could not take an access out of the batch's memory.

use crate::backend::ir::*;
use softgen_abi::frame::{FLAT_SURFACE, PRIVATE_SURFACE};

/// `has_private_surface` tells whether any variable can be in that surface while `f` runs.
pub fn narrow(f: &mut Function, has_private_surface: bool, has_flat_pointers: bool) {
    let cfg = Cfg::new(f);
    let accesses: Vec<(Value, Value)> = cfg
        .insts(f)
        .filter_map(|value| Some((value, f.access(value)?.surface)))
        .collect();
    let may_be_private = match has_private_surface {
        true => possibly_private(f, &cfg, has_flat_pointers),
        false => vec![false; f.value_count()],
    };
    for (access, surface) in accesses {
        if !may_be_private[surface.index()] {
            f.attributes_mut(access).privacy = Privacy::Never;
        }
    }
}

/// Tells for each value, taken as a surface, whether it may lead to private memory.
fn possibly_private(f: &Function, cfg: &Cfg, has_flat_pointers: bool) -> Vec<bool> {
    // For each value, the selects, copies and parameters that may take it over.
    let mut heirs: Vec<Vec<Value>> = vec![Vec::new(); f.value_count()];
    for &block in &cfg.order {
        for (index, &param) in f[block].params.iter().enumerate() {
            cfg.incoming(f, block, index)
                .for_each(|arg| heirs[arg.index()].push(param));
        }
        for &value in &f[block].insts {
            if matches!(f[value].op, Op::Select | Op::Copy) {
                let choices = f[value].args.iter().filter(|&&arg| f[arg].ty == I32);
                choices.for_each(|arg| heirs[arg.index()].push(value));
            }
        }
    }
    let is_source = |&value: &Value| match f[value].op {
        // Without other flat pointers, the flat surface is only that of null pointers.
        Op::Const(number) => {
            number == PRIVATE_SURFACE.into() || number == FLAT_SURFACE.into() && has_flat_pointers
        }
        Op::Undef | Op::Param | Op::Select | Op::Copy => false,
        _ => true,
    };
    let mut found = vec![false; f.value_count()];
    let mut stack: Vec<Value> = f.values().filter(is_source).collect();
    while let Some(value) = stack.pop() {
        if !std::mem::replace(&mut found[value.index()], true) {
            stack.extend(&heirs[value.index()]);
        }
    }
    found
}
