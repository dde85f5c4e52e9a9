//! Folds constants, shares equal computations, removes what is unused and merges blocks.
//!
//! Needs: loops with a single exit.
//! Leaves: the same, but loops are not closed.
//! Assumes: `undef` may become any value, and another at each use, so a parameter or select that is
//! `v` or `undef` becomes `v`. No bounds proof is made before the last such choice, except by
//! `loop_versioning`, whose test uses the same values as its loop. Only pure instructions with equal
//! flags are shared, so a flag still holds for each use. Nothing that has a mask is moved or shared.
//!
//! Its main work is on pointers. Most surfaces pass through parameters and selects, and yet have
//! only one possible value. Finding that value is what lets an access be checked with one comparison.

use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use rustc_hash::FxHashMap;

pub fn run(unit: &mut Unit) -> Result<()> {
    simplify(unit.edit(Change::Anything));
    Ok(())
}

pub fn simplify(f: &mut Function) {
    loop {
        let cfg = Cfg::new(f);
        let forwarded = forward_params(f, &cfg);
        let folded = fold_instructions(f, &cfg);
        if !forwarded && !folded {
            break;
        }
    }
    remove_unused(f);
    merge_blocks(f);
}

/// Returns, by a value's index, the one other value that it always equals if it is such a parameter,
/// and otherwise the value itself. `None` stands for a value that is always undefined.
///
/// The search is optimistic: a parameter in a cycle is taken to equal what enters the cycle, until
/// an argument shows otherwise.
pub fn only_sources(f: &Function, cfg: &Cfg) -> Vec<Option<Value>> {
    let definitions = Definitions::new(f, cfg);
    let known = |value: Value| (!matches!(f[value].op, Op::Param | Op::Undef)).then_some(value);
    let mut sources: Vec<Option<Value>> = f.values().map(known).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            for (index, &param) in f[block].params.iter().enumerate() {
                if sources[param.index()] == Some(param) {
                    continue;
                }
                let mut incoming = cfg
                    .incoming(f, block, index)
                    .filter(|&arg| arg != param)
                    .filter_map(|arg| sources[arg.index()]);
                let source = incoming.next().map(|first| {
                    let visible = definitions
                        .block(first)
                        .is_none_or(|source| source != block && cfg.dominates(source, block));
                    if visible && incoming.all(|other| other == first) {
                        first
                    } else {
                        param
                    }
                });
                changed |= std::mem::replace(&mut sources[param.index()], source) != source;
            }
        }
    }
    sources
}

/// Replaces each parameter that can only ever be one value, and tells whether there was any.
fn forward_params(f: &mut Function, cfg: &Cfg) -> bool {
    let sources = only_sources(f, cfg);
    let mut forwarded = false;
    for &block in &cfg.order {
        for param in retain_params(f, cfg, block, |param| sources[param.index()] == Some(param)) {
            let ty = f[param].ty;
            let source = sources[param.index()].unwrap_or_else(|| f.undef(ty));
            f[param] = Inst::new(Op::Copy, ty, &[source]);
            forwarded = true;
        }
    }
    forwarded
}

/// Removes the parameters of `block` for which `keep` does not hold, and returns them.
fn retain_params(
    f: &mut Function,
    cfg: &Cfg,
    block: Block,
    keep: impl Fn(Value) -> bool,
) -> Vec<Value> {
    let params = f[block].params.clone();
    for &edge in cfg.edges_into(block) {
        let mut decisions = params.iter().map(|&param| keep(param));
        f[edge].args.retain(|_| decisions.next() == Some(true));
    }
    let removed;
    (f[block].params, removed) = params.into_iter().partition(|&param| keep(param));
    removed
}

/// Follows copies to the value that they name.
fn resolve(f: &Function, mut value: Value) -> Value {
    while f[value].op == Op::Copy {
        value = f[value].args[0];
    }
    value
}

/// Folds instructions and branches, shares equal pure instructions, and tells whether anything changed.
fn fold_instructions(f: &mut Function, cfg: &Cfg) -> bool {
    let innermost = cfg.innermost_loops();
    let mut seen: FxHashMap<Inst, (Value, Block)> = FxHashMap::default();
    let mut changed = false;
    for &block in &cfg.order {
        // A value from a loop that has ended is not shared, because it would count as varying.
        let usable = |source: Block| {
            cfg.dominates(source, block)
                && innermost[source.index()].is_none_or(|around| cfg.contains(around, block))
        };
        for value in std::mem::take(&mut f[block].insts) {
            let mut inst = f[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = resolve(f, *arg));
            let earlier = |inst: &Inst| {
                seen.get(inst)
                    .filter(|(_, source)| usable(*source))
                    .map(|(value, _)| *value)
            };
            if let Some(same) = f
                .in_place_of(block, value)
                .fold(&mut inst)
                .or_else(|| earlier(&inst))
            {
                f[value] = Inst::new(Op::Copy, inst.ty, &[same]);
                changed = true;
                continue;
            }
            if inst.op.is_pure() {
                seen.insert(inst.clone(), (value, block));
            }
            f[value] = inst;
            f[block].insts.push(value);
        }

        let mut exit = std::mem::take(&mut f[block].exit);
        exit.map_uses(|value| resolve(f, value));
        if let Exit::Branch(condition, edges) = &exit
            && f.is_literal(*condition)
            && let taken = &edges[usize::from(f.as_const(*condition) != Some(1))]
            // An endless loop keeps its exit.
            && !cfg.is_back_edge(block, taken.to)
        {
            exit = Exit::Jump(taken.clone());
            changed = true;
        }
        f[block].exit = exit;
    }
    changed
}

pub fn remove_unused(f: &mut Function) {
    let cfg = Cfg::new(f);
    let definitions = Definitions::new(f, &cfg);
    let mut stack: Vec<Value> = cfg
        .insts(f)
        .filter(|&value| f[value].op.has_effect())
        .collect();
    stack.extend(
        cfg.order
            .iter()
            .filter_map(|&block| f[block].exit.condition()),
    );
    let mut used = vec![false; f.value_count()];
    while let Some(value) = stack.pop() {
        if std::mem::replace(&mut used[value.index()], true) {
            continue;
        }
        stack.extend(&f[value].args);
        if let (Op::Param, Some(block)) = (f[value].op, definitions.block(value))
            && let Some(index) = f.param_index(block, value)
        {
            stack.extend(cfg.incoming(f, block, index));
        }
    }
    for &block in &cfg.order {
        f[block].insts.retain(|value| used[value.index()]);
        retain_params(f, &cfg, block, |param| used[param.index()]);
    }
}

/// Appends each block that has a single predecessor to it. Such a block has no parameters left.
fn merge_blocks(f: &mut Function) {
    let cfg = Cfg::new(f);
    for &block in &cfg.order {
        while let Exit::Jump(Edge { to, .. }) = f[block].exit
            && cfg.edges_into(to).len() == 1
        {
            let next = std::mem::take(&mut f[to]);
            f[block].insts.extend(next.insts);
            f[block].exit = next.exit;
            f[block].exit_location = next.exit_location;
        }
    }
}
