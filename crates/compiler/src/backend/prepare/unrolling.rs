//! Drops a loop's request to be unrolled, unless unrolling could move a private array into registers.
//!
//! Kernels for GPUs ask for it freely, and LLVM then makes up to 16,000 instructions of one loop. A
//! batch shares the cost of a loop's counter, so that gains little, and takes seconds to compile. A
//! short loop is still unrolled without a request.

use crate::llvm::{Graph, Module, Opcode, Value};

const LOOP: &str = "llvm.loop";

/// Must run after inlining, once the variables that have only constant indices are in registers.
pub fn drop_needless_requests(module: &Module) {
    for function in module.defined_functions() {
        let graph = Graph::new(function);
        for each in &graph.loops {
            let latches = graph.predecessors[each.header].iter();
            let branches = latches.map(|&latch| graph.blocks[latch].terminator());
            let requests: Vec<Value> = branches.filter(|&it| requests_unrolling(it)).collect();
            let blocks = each.blocks.iter().map(|&block| graph.blocks[block]);
            let mut instructions = blocks.flat_map(|block| block.instructions());
            if !requests.is_empty() && !instructions.any(indexes_variable) {
                requests.into_iter().for_each(|it| it.remove_metadata(LOOP));
            }
        }
    }
}

fn requests_unrolling(branch: Value) -> bool {
    // The first item of a loop's node is the node itself.
    let hints = branch.metadata_items(LOOP).skip(1);
    let mut names = hints.filter_map(|hint| hint.optional_operand(0)?.as_str());
    names.any(|name| name.starts_with("llvm.loop.unroll.") && !name.ends_with("disable"))
}

/// Whether `inst` picks a part of a private variable or of a vector by an index that is not constant.
fn indexes_variable(inst: Value) -> bool {
    let is_computed = |index: Value| index.opcode().is_some();
    match inst.opcode() {
        Some(Opcode::LLVMExtractElement) => is_computed(inst.operand(1)),
        Some(Opcode::LLVMInsertElement) => is_computed(inst.operand(2)),
        Some(Opcode::LLVMGetElementPtr) => {
            let base = inst.operand(0);
            let moves = base.opcode() == Some(Opcode::LLVMPHI);
            (moves || inst.operands().skip(1).any(is_computed)) && may_be_variable(base)
        }
        _ => false,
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
