//! Gives every loop one latch, from which its only back edge and its only exit leave.
//!
//! Needs: reducible control flow; values leave a loop only as arguments of its exits; at most one
//! block returns.
//! Leaves: the same, and every loop a [`Loop`].
//! Assumes: an edge passes `undef` only for a parameter that no lane on that edge goes on to use.
//! Lanes that leave a loop wait for the others at its exit, so a sub-group function in the branch of
//! a `break` runs after the loop.
//!
//! Each `continue` and `break` jumps to a new latch and tells it which one it was. After the loop, a
//! chain of tests goes on to the target of the `break` that was taken. The body of a loop is then an
//! acyclic graph with one entry and one exit, like the whole function, so later passes need no other
//! case. An endless loop gets an exit that is never taken.
//!
//! Each exit passes its results in parameters of its own, so that they keep their shapes. Every edge
//! to the latch has to fill all of those, which would be quadratic. Many exits therefore share them.

use super::simplify::only_sources;
use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

/// The exits of a loop that has more than this many share the parameters for their results.
const FEW_EXITS: usize = 8;

pub fn run(unit: &mut Unit) -> Result<()> {
    let cfg = unit.cfg();
    let f = unit.edit(Change::Anything);
    let returning = cfg
        .order
        .iter()
        .copied()
        .find(|&block| f[block].exit == Exit::Return);
    let end = returning.unwrap_or_else(|| f.add_block());
    while rewrite_innermost(f, end) {}
    Ok(())
}

/// Rewrites the loops that have no loop left to rewrite inside them, and tells whether there were
/// any. The loops around them have to wait, because their blocks and edges have just changed.
fn rewrite_innermost(f: &mut Function, end: Block) -> bool {
    let cfg = Cfg::new(f);
    let loops: Vec<(Block, FxHashSet<Block>)> = cfg
        .order
        .iter()
        .filter_map(|&header| Some((header, natural_loop(&cfg, header)?)))
        .collect();
    let mut changed: Vec<Block> = Vec::new();
    let has_many = |(_, body): &(Block, FxHashSet<Block>)| {
        let edges = body.iter().flat_map(|&block| f[block].exit.edges());
        edges.filter(|edge| !body.contains(&edge.to)).count() > FEW_EXITS
    };
    let sources = loops.iter().any(has_many).then(|| only_sources(f, &cfg));
    for (header, body) in loops.iter().rev() {
        if changed.iter().any(|inner| body.contains(inner)) {
            continue;
        }
        let mut blocks: Vec<Block> = body.iter().copied().collect();
        blocks.sort_by_key(|&block| cfg.position(block));
        let edges = blocks.iter().flat_map(|&from| {
            (0..f[from].exit.edges().len()).map(move |index| EdgeRef { from, index })
        });
        let back: Vec<_> = edges
            .clone()
            .filter(|&edge| f[edge].to == *header)
            .collect();
        let mut exits: Vec<_> = edges.filter(|&edge| !body.contains(&f[edge].to)).collect();
        if matches!((&back[..], &exits[..]), ([back], [exit]) if back.from == exit.from) {
            continue;
        }
        // If an exit into the enclosing loop comes last, the whole chain of tests lies inside that loop.
        exits.sort_by_cached_key(|&edge| {
            let stays_in =
                |around: &FxHashSet<Block>| around.contains(header) && around.contains(&f[edge].to);
            loops.iter().filter(|(_, around)| stays_in(around)).count()
        });
        let inside: FxHashSet<Value> = blocks.iter().flat_map(|&block| f[block].defs()).collect();
        if let Some(sources) = sources.as_ref().filter(|_| exits.len() > FEW_EXITS) {
            pass_literals(f, &exits, sources);
        }
        add_latch(f, *header, &back, &exits, &inside, end);
        changed.push(*header);
    }
    !changed.is_empty()
}

/// The blocks of the loop that starts at `header`, however many back edges it has.
fn natural_loop(cfg: &Cfg, header: Block) -> Option<FxHashSet<Block>> {
    cfg.loop_at(header)?;
    let mut stack: Vec<Block> = cfg
        .predecessors(header)
        .filter(|&from| cfg.is_back_edge(from, header))
        .collect();
    let mut body = FxHashSet::from_iter([header]);
    while let Some(block) = stack.pop() {
        if body.insert(block) {
            stack.extend(cfg.predecessors(block));
        }
    }
    Some(body)
}

/// Lets `exits` pass a literal in place of each parameter that always holds it. A pointer's surface
/// is usually such a parameter, and would not be known any more if it were mixed with other results.
fn pass_literals(f: &mut Function, exits: &[EdgeRef], sources: &[Option<Value>]) {
    for &edge in exits {
        let literal_or_same = |&arg: &Value| match sources.get(arg.index()) {
            Some(&Some(source)) if f.is_literal(source) => source,
            _ => arg,
        };
        f[edge].args = f[edge].args.iter().map(literal_or_same).collect();
    }
}

/// Leads all the back edges and exits of a loop through one new latch. `inside` holds the values
/// that the loop defines, and `end` is where a loop without exits pretends to go.
///
/// The latch's parameters are: whether to repeat, the header's arguments, the number of the exit
/// that was taken, and the values that the exits pass on.
fn add_latch(
    f: &mut Function,
    header: Block,
    back: &[EdgeRef],
    exits: &[EdgeRef],
    inside: &FxHashSet<Value>,
    end: Block,
) {
    let (latch, after) = (f.add_block(), f.add_block());
    let location = f[back[0].from].exit_location;
    f[latch].exit_location = location;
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

    // Each edge passes some of the arguments of the latch, given by position. The rest are undefined.
    let mut passed: Vec<Vec<(usize, Value)>> = Vec::new();
    for &edge in back {
        let args = f[edge].args.clone();
        passed.push(
            [f.boolean(true)]
                .into_iter()
                .chain(args)
                .enumerate()
                .collect(),
        );
    }
    let mut test = after;
    f[test].exit = Exit::Jump(f.undefined_edge(end));
    let shares_results = exits.len() > FEW_EXITS;
    // The results that have a parameter, by their type and their rank among those of that type.
    let mut places: FxHashMap<(Ty, usize), (usize, Value)> = FxHashMap::default();
    for (number, &edge) in exits.iter().enumerate() {
        let mut args = vec![
            (0, f.boolean(false)),
            (which_at, f.constant(I32, number as u64)),
        ];
        f[test].exit_location = f[edge.from].exit_location;
        let is_taken =
            |f: &mut Function| f.at(test).compare_const(IntCmp::Eq, which, number as u64);
        if !shares_results {
            places.clear();
        }
        let mut ranks: FxHashMap<Ty, usize> = FxHashMap::default();
        let mut resumed = f[edge].clone();
        for arg in resumed.args.iter_mut().filter(|arg| inside.contains(arg)) {
            let ty = f[*arg].ty;
            let rank = *ranks.entry(ty).and_modify(|rank| *rank += 1).or_default();
            let (at, mut outside) = *places
                .entry((ty, rank))
                .or_insert_with(|| add_result(f, ty));
            if shares_results && ty == I32 {
                // This may be a surface, which must be a valid one even in the lanes of other exits.
                let (taken, zero) = (is_taken(f), f.constant(I32, 0));
                outside = f.at(test).select(taken, outside, zero);
            }
            args.push((at, std::mem::replace(arg, outside)));
        }
        passed.push(args);
        if number + 1 == exits.len() {
            f[test].exit = Exit::Jump(resumed);
        } else {
            let taken = is_taken(f);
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
    for (&edge, given) in back.iter().chain(exits).zip(passed) {
        let mut args = unset.clone();
        given.into_iter().for_each(|(at, value)| args[at] = value);
        f[edge] = Edge::new(latch, args);
    }
    f[latch].exit = Exit::Branch(
        again,
        [Edge::new(header, carried), Edge::new(after, results)],
    );
}
