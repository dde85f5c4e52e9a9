//! Asks LLVM to unroll a loop only if that could move a private array into registers.
//!
//! Kernels for GPUs ask for unrolling freely, and LLVM then makes up to 16,000 instructions of one
//! loop. A batch shares the cost of a loop's counter, so that gains little, and takes seconds to
//! compile. They also count on the compiler to unroll a loop over a small array without being asked,
//! which LLVM does only for a loop that is very short.

use crate::llvm::{Graph, Loop, Module, Opcode, Value};

const LOOP: &str = "llvm.loop";
/// The most instructions, before optimisation, that a loop without a request may grow to.
const MAX_UNROLLED_SIZE: u64 = 4000;
/// The most instructions between a counter and an index that is found to depend on it.
const MAX_INDEX_DEPTH: u32 = 4;

/// Must run after inlining, once the variables that have only constant indices are in registers.
pub fn choose_requests(module: &Module) {
    for function in module.defined_functions() {
        let graph = &Graph::new(function);
        let counters: Vec<_> = graph.loops.iter().map(|it| counter(graph, it)).collect();
        // How many instructions each block makes if all the loops around it are unrolled.
        let mut sizes: Vec<u64> = graph
            .blocks
            .iter()
            .map(|it| it.instructions().count() as u64)
            .collect();
        for (each, counter) in graph.loops.iter().zip(&counters) {
            let turns = counter.map_or(1, |(_, turns)| turns);
            each.blocks
                .iter()
                .for_each(|&block| sizes[block] = sizes[block].saturating_mul(turns));
        }
        for (each, counter) in graph.loops.iter().zip(counters) {
            let latches = graph.predecessors[each.header]
                .iter()
                .filter(|it| each.blocks.contains(it));
            let branches = latches.map(|&latch| graph.blocks[latch].terminator());
            let blocks = each.blocks.iter().map(|&block| graph.blocks[block]);
            let mut indices = blocks
                .flat_map(|block| block.instructions())
                .flat_map(private_indices);
            let size = || {
                each.blocks
                    .iter()
                    .fold(0, |sum, &block| sizes[block].saturating_add(sum))
            };
            match (branches.clone().find_map(unrolling_hint), counter) {
                (Some(hint), _) if !hint.ends_with("disable") && indices.next().is_none() => {
                    branches.for_each(|it| it.remove_metadata(LOOP));
                }
                (None, Some((counter, _)))
                    if size() <= MAX_UNROLLED_SIZE
                        && indices.any(|index| depends_on(index, counter, MAX_INDEX_DEPTH)) =>
                {
                    branches.for_each(|it| it.set_loop_hint("llvm.loop.unroll.enable"));
                }
                _ => {}
            }
        }
    }
}

fn unrolling_hint<'m>(branch: Value<'m>) -> Option<&'m str> {
    // The first item of a loop's node is the node itself.
    let hints = branch.metadata_items(LOOP).skip(1);
    let mut names = hints.filter_map(|hint| hint.optional_operand(0)?.as_str());
    names.find(|name| name.starts_with("llvm.loop.unroll."))
}

/// Finds a variable that starts at one constant, and is compared with another at the loop's only exit.
/// Returns it with their distance, which is the usual number of turns.
fn counter<'m>(graph: &Graph<'m>, of: &Loop) -> Option<(Value<'m>, u64)> {
    if graph.exits(of).any(|(from, _)| from != of.header) {
        return None;
    }
    let mut header = graph.blocks[of.header].instructions();
    let test = header.find(|inst| inst.opcode() == Some(Opcode::LLVMICmp))?;
    let (counter, end) = (test.operand(0), test.operand(1).as_i64()?);
    let is_own =
        counter.opcode() == Some(Opcode::LLVMPHI) && graph.block_of(counter) == Some(of.header);
    let start = is_own.then(|| counter.incoming().find_map(|(value, _)| value.as_i64()))??;
    Some((counter, start.abs_diff(end).max(1)))
}

fn depends_on<'m>(value: Value<'m>, counter: Value<'m>, depth: u32) -> bool {
    let is_arithmetic = !matches!(
        value.opcode(),
        None | Some(Opcode::LLVMLoad | Opcode::LLVMCall | Opcode::LLVMPHI)
    );
    let follows = depth > 0 && is_arithmetic;
    value == counter
        || (follows
            && value
                .operands()
                .any(|it| depends_on(it, counter, depth - 1)))
}

/// The values, other than constants, by which `inst` picks a part of a private variable or of a vector.
fn private_indices(inst: Value) -> Vec<Value> {
    let is_computed = |index: &Value| index.opcode().is_some();
    match inst.opcode() {
        Some(Opcode::LLVMExtractElement) => inst.operands().skip(1).filter(is_computed).collect(),
        Some(Opcode::LLVMInsertElement) => inst.operands().skip(2).filter(is_computed).collect(),
        Some(Opcode::LLVMGetElementPtr) if may_be_variable(inst.operand(0)) => {
            let moving_base =
                Some(inst.operand(0)).filter(|it| it.opcode() == Some(Opcode::LLVMPHI));
            inst.operands()
                .skip(1)
                .filter(is_computed)
                .chain(moving_base)
                .collect()
        }
        _ => Vec::new(),
    }
}

fn may_be_variable(mut pointer: Value) -> bool {
    use Opcode::{LLVMAddrSpaceCast, LLVMAlloca, LLVMGetElementPtr};
    while matches!(
        pointer.opcode(),
        Some(LLVMGetElementPtr | LLVMAddrSpaceCast)
    ) {
        pointer = pointer.operand(0);
    }
    pointer.opcode() == Some(LLVMAlloca)
        || pointer.ty().address_space() == Some(crate::space::PRIVATE)
}
