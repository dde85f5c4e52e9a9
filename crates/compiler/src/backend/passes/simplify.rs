//! Folds constants, shares equal computations and removes what is unused.
//!
//! Needs and leaves: loops with a single exit.
//!
//! Its main work is on pointers: most surfaces pass through parameters and selects but have only
//! one possible value, and finding it is what turns an access into one comparison.

use crate::backend::ir::*;
use rustc_hash::FxHashMap;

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

/// Replaces each parameter that can only ever be one value, assuming the best of cycles.
fn forward_params(f: &mut Function, cfg: &Cfg) -> bool {
    let homes = cfg.homes(f);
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
                    let visible = homes[first.index()]
                        .is_none_or(|home| home != block && cfg.dominates(home, block));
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

/// Returns the parameters that it removed.
fn retain_params(
    f: &mut Function,
    cfg: &Cfg,
    block: Block,
    keep: impl Fn(Value) -> bool,
) -> Vec<Value> {
    let params = f[block].params.clone();
    for &(from, edge) in cfg.preds(block) {
        let mut kept = params.iter().map(|&param| keep(param));
        f[from].exit.edges_mut()[edge]
            .args
            .retain(|_| kept.next() == Some(true));
    }
    let removed;
    (f[block].params, removed) = params.into_iter().partition(|&param| keep(param));
    removed
}

fn resolve(f: &Function, mut value: Value) -> Value {
    while f[value].op == Op::Copy {
        value = f[value].args[0];
    }
    value
}

fn fold_instructions(f: &mut Function, cfg: &Cfg) -> bool {
    let innermost = cfg.innermost_loops();
    let mut seen: FxHashMap<Inst, (Value, Block)> = FxHashMap::default();
    let mut changed = false;
    for &block in &cfg.order {
        // A value taken from a loop that has ended would count as varying.
        let usable = |home: Block| {
            cfg.dominates(home, block)
                && innermost[home.index()].is_none_or(|around| cfg.contains(around, block))
        };
        for value in std::mem::take(&mut f[block].insts) {
            let mut inst = f[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = resolve(f, *arg));
            let earlier = |inst: &Inst| {
                seen.get(inst)
                    .filter(|(_, home)| usable(*home))
                    .map(|(value, _)| *value)
            };
            if let Some(same) = f.at(block).fold(&mut inst).or_else(|| earlier(&inst)) {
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

fn remove_unused(f: &mut Function) {
    let cfg = Cfg::new(f);
    let homes = cfg.homes(f);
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
        if let (Op::Param, Some(block)) = (f[value].op, homes[value.index()])
            && let Some(index) = f[block].params.iter().position(|&param| param == value)
        {
            stack.extend(cfg.incoming(f, block, index));
        }
    }
    for &block in &cfg.order {
        f[block].insts.retain(|value| used[value.index()]);
        retain_params(f, &cfg, block, |param| used[param.index()]);
    }
}

/// A block with one predecessor has no parameters by now.
fn merge_blocks(f: &mut Function) {
    let cfg = Cfg::new(f);
    for &block in &cfg.order {
        while let Exit::Jump(Edge { to, .. }) = f[block].exit
            && cfg.preds(to).len() == 1
        {
            let next = std::mem::take(&mut f[to]);
            f[block].insts.extend(next.insts);
            f[block].exit = next.exit;
        }
    }
}
