//! Moves what is the same for all vectors of a group into the entry block.
//!
//! Leaves: an entry block that is run once for each group, and that jumps to the code for one vector.
//!
//! Values defined there need not be saved at barriers.

use crate::backend::ir::*;

/// Each stays alive through the whole kernel, which costs the register allocator time in every block.
const MOST_HOISTED: i32 = 128;

pub fn hoist_group_invariants(f: &mut Function) {
    let body = split_entry(f);
    let cfg = Cfg::new(f);
    let mut hoisted = vec![false; f.value_count()];
    let mut room = MOST_HOISTED;
    for &block in cfg.dominated(body) {
        for value in std::mem::take(&mut f[block].insts) {
            let inst = &f[value];
            hoisted[value.index()] = (room > 0 || inst.args.is_empty())
                && inst.op.is_pure()
                && !matches!(inst.op, Op::Id(Id::Cursor, _))
                && inst
                    .args
                    .iter()
                    .all(|&arg| f.is_literal(arg) || hoisted[arg.index()]);
            room -= i32::from(hoisted[value.index()]);
            f[if hoisted[value.index()] {
                Block::ENTRY
            } else {
                block
            }]
            .insts
            .push(value);
        }
    }
}

/// Empties the entry block into a new one, to which it then jumps.
pub fn split_entry(f: &mut Function) -> Block {
    let body = f.add_block();
    f[body] = std::mem::take(&mut f[Block::ENTRY]);
    f[Block::ENTRY].exit = Exit::Jump(Edge::to(body));
    body
}
