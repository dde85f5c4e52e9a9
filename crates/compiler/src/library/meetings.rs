//! Prepares a kernel in which some sub-groups wait for each other: at a named barrier, or in a split
//! matrix function. `builtins/group/meeting.h` says how they do that.

use crate::builtin::signature::mangle;
use crate::builtin::{Builtin, Role};
use crate::llvm::{Editor, Module, Opcode, Value};

/// After so many polls without an arrival, the sub-groups are in a deadlock. A few would be proof,
/// if no loop of the program let other sub-groups run.
const PATIENCE: u64 = 1 << 22;
/// The missing sub-group may itself be waiting, for another work-group or for the host.
const PATIENCE_IF_KERNEL_WAITS: u64 = 1 << 31;

fn sub_groups_meet(module: &Module) -> bool {
    let used = module.functions().filter(|function| function.is_used());
    let mut roles =
        used.filter_map(|function| Some(Builtin::declared_by(function)?.properties().role));
    roles.any(|role| matches!(role, Role::PairCollective | Role::NamedBarrier))
}

/// Makes the function `kernel` start by resetting the state of the meetings, if it has any.
/// `may_wait` says whether its own code may wait through memory. The module must not be linked yet.
pub fn start_meetings(editor: &Editor, kernel: &str, may_wait: bool) {
    let module = editor.module();
    let Some(kernel) = module.function(kernel).filter(|_| sub_groups_meet(module)) else {
        return;
    };
    // The call brings blocks of its own, and the variables must stay in the first block.
    let entry = kernel
        .blocks()
        .take(1)
        .flat_map(|block| block.instructions());
    let last_variable = entry
        .filter(|each| each.opcode() == Some(Opcode::LLVMAlloca))
        .last();
    let first = last_variable.map_or(kernel.instructions().next(), Value::next_instruction);
    let patience = match may_wait {
        true => PATIENCE_IF_KERNEL_WAITS,
        false => PATIENCE,
    };
    editor
        .before(first.expect("a block has an end"))
        .call_named(
            &mangle("__start_meetings", "j"),
            editor.void_type(),
            &[editor.int(32, patience)],
        );
}
