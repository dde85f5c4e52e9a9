//! Gives every loop one latch, from which its only back edge and its only exit leave.
//!
//! Needs: reducible control flow; values leave a loop only as arguments of its exits.
//! Leaves: the same, and every loop a [`Loop`].
//!
//! Each `continue` and `break` jumps to a new latch and tells it which one it was. After the loop, a
//! chain of tests resumes the `break` that was taken. The body of a loop is then an acyclic graph
//! with one entry and one exit, like the whole function, and later passes need no other case.

use crate::backend::ir::*;
use rustc_hash::FxHashSet;

/// `end` is the block that returns. An endless loop gets an exit to it that is never taken.
pub fn single_exit(f: &mut Function, end: Block) {
    // A round takes the loops with nothing left to do inside, as it changes those around them.
    loop {
        let cfg = Cfg::new(f);
        let loops: Vec<(Block, FxHashSet<Block>)> = cfg
            .order
            .iter()
            .filter_map(|&header| Some((header, natural_loop(&cfg, header)?)))
            .collect();
        let mut changed: Vec<Block> = Vec::new();
        for (header, body) in loops.iter().rev() {
            if changed.iter().any(|inner| body.contains(inner)) {
                continue;
            }
            let mut blocks: Vec<Block> = body.iter().copied().collect();
            blocks.sort_by_key(|&block| cfg.position(block));
            let edges = blocks
                .iter()
                .flat_map(|&block| (0..f[block].exit.edges().len()).map(move |edge| (block, edge)));
            let target = |&(block, edge): &(Block, usize)| f[block].exit.edges()[edge].to;
            let back: Vec<_> = edges
                .clone()
                .filter(|edge| target(edge) == *header)
                .collect();
            let mut exits: Vec<_> = edges.filter(|edge| !body.contains(&target(edge))).collect();
            if matches!((&back[..], &exits[..]), ([(latch, _)], [(exiting, _)]) if latch == exiting)
            {
                continue;
            }
            // With an exit into the enclosing loop last, the whole chain lies inside that loop.
            exits.sort_by_key(|edge| {
                let stays_in = |around: &FxHashSet<Block>| {
                    around.contains(header) && around.contains(&target(edge))
                };
                loops.iter().filter(|(_, around)| stays_in(around)).count()
            });
            let inside: FxHashSet<Value> =
                blocks.iter().flat_map(|&block| f[block].defs()).collect();
            funnel(f, *header, &back, &exits, &inside, end);
            changed.push(*header);
        }
        if changed.is_empty() {
            return;
        }
    }
}

fn natural_loop(cfg: &Cfg, header: Block) -> Option<FxHashSet<Block>> {
    cfg.loop_at(header)?;
    let preds = |block| cfg.preds(block).iter().map(|&(from, _)| from);
    let mut stack: Vec<Block> = preds(header)
        .filter(|&from| cfg.is_back_edge(from, header))
        .collect();
    let mut body = FxHashSet::from_iter([header]);
    while let Some(block) = stack.pop() {
        if body.insert(block) {
            stack.extend(preds(block));
        }
    }
    Some(body)
}

fn funnel(
    f: &mut Function,
    header: Block,
    back: &[(Block, usize)],
    exits: &[(Block, usize)],
    inside: &FxHashSet<Value>,
    end: Block,
) {
    let (latch, after) = (f.add_block(), f.add_block());
    let again = f.add_param(latch, BOOL);
    let carried: Vec<Value> = f[header]
        .params
        .clone()
        .into_iter()
        .map(|param| f.add_param(latch, f[param].ty))
        .collect();
    let mut results = Vec::new();
    // Gives the position of a new result among the latch's parameters, and its name after the loop.
    let mut add_result = |f: &mut Function, ty: Ty| {
        results.push(f.add_param(latch, ty));
        (f[latch].params.len() - 1, f.add_param(after, ty))
    };
    let (which_at, which) = add_result(f, I32);

    // For each edge, the arguments that it passes to the latch, by position.
    let mut passed: Vec<Vec<(usize, Value)>> = Vec::new();
    for &(block, edge) in back {
        let args = f[block].exit.edges()[edge].args.clone();
        passed.push(
            [f.boolean(true)]
                .into_iter()
                .chain(args)
                .enumerate()
                .collect(),
        );
    }
    let mut test = after;
    f[test].exit = Exit::Jump(Edge::to(end));
    for (number, &(block, edge)) in exits.iter().enumerate() {
        let mut args = vec![
            (0, f.boolean(false)),
            (which_at, f.constant(I32, number as u64)),
        ];
        let mut resumed = f[block].exit.edges()[edge].clone();
        for arg in resumed.args.iter_mut().filter(|arg| inside.contains(arg)) {
            let (at, outside) = add_result(f, f[*arg].ty);
            args.push((at, std::mem::replace(arg, outside)));
        }
        passed.push(args);
        if number + 1 == exits.len() {
            f[test].exit = Exit::Jump(resumed);
        } else {
            let taken = f.at(test).compare_const(IntCmp::Eq, which, number as u64);
            let next = f.add_block();
            f[test].exit = Exit::Branch(taken, [resumed, Edge::to(next)]);
            test = next;
        }
    }

    let unset: Vec<Value> = f[latch]
        .params
        .clone()
        .into_iter()
        .map(|param| f.undef(f[param].ty))
        .collect();
    for (&(block, edge), given) in back.iter().chain(exits).zip(passed) {
        let mut args = unset.clone();
        given.into_iter().for_each(|(at, value)| args[at] = value);
        f[block].exit.edges_mut()[edge] = Edge::new(latch, args);
    }
    f[latch].exit = Exit::Branch(
        again,
        [Edge::new(header, carried), Edge::new(after, results)],
    );
}
