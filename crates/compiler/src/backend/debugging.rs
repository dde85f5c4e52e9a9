//! Makes a kernel tell the driver of its statements and variables, for a debugger's sake.
//!
//! [`mark_statements`] needs unoptimised code without the library. [`add_notes`] needs calls inlined
//! and variables promoted by `mem2reg` alone, which keeps each of them whole. It comes after the probes
//! of checking mode, so that showing a variable is not taken for a use of it.
//!
//! Both leave only host calls (`softgen_abi::debug`), which no later pass removes or reorders. The
//! debugger follows those, so it sees the source's order whatever becomes of the code between them.

use super::statements::{self, with_calls};
use crate::builtin::{IdQuery, Primitive};
use crate::check::SourceLines;
use crate::llvm::{Attribute, DebugPlan, Editor, Module, ShownVariable, Storage, Value};
use softgen_abi::debug::Note;

/// Marks the start of each line in each block, and the return from each call of the program's own.
pub fn mark_statements(module: &mut Module) {
    module.edit(|editor| {
        let mut lines = SourceLines::default();
        for block in editor.module().defined_functions().flat_map(Value::blocks) {
            let mut last = None;
            for instruction in Vec::from_iter(block.instructions()) {
                let Some(at) = statements::location_of(instruction, &mut lines) else {
                    continue;
                };
                let line = Some((at.file(), at.line(), at.inlined_at()));
                if line != last {
                    let name = Primitive::Statement.name();
                    (editor.before(instruction)).call_named(name, editor.void_type(), &[]);
                }
                let leaves = instruction.callee().is_some_and(|it| !it.is_declaration());
                last = line.filter(|_| !leaves);
            }
        }
    });
}

/// Turns the marks into notes, and adds a note for each change of a variable. `kernel` is the name of
/// the function that the launch starts in.
pub fn add_notes(module: &mut Module, kernel: &str) -> DebugPlan {
    let mut plan = DebugPlan::new(module.context());
    module.edit_with_variables(|editor| {
        let mut lines = SourceLines::default();
        for function in editor.module().defined_functions() {
            let mut lacks_locals = function.name() == kernel;
            for call in Vec::from_iter(function.instructions()) {
                if let Some((variable, value)) = plan.add_variable(call) {
                    show(editor, call, variable, value);
                }
                if Primitive::called_by(call) != Some(Primitive::Statement) {
                    continue;
                }
                editor.erase(call);
                let Some(at) = call.debug_location() else {
                    continue;
                };
                if std::mem::take(&mut lacks_locals) {
                    for global in editor.module().globals() {
                        if let Some(variable) = plan.add_local_memory(global, at) {
                            show(editor, call, variable, global);
                        }
                    }
                }
                with_calls(at).for_each(|each| plan.name_file(each, || lines.path_at(each)));
                let operands = [plan.add_statement(at), 0, 0].map(|it| editor.int(64, it));
                note(editor, call, Note::Statement, operands);
            }
        }
    });
    plan
}

/// Notes that `variable` has `value`, or lies at that address.
fn show<'m>(editor: &Editor<'m>, before: Value<'m>, variable: ShownVariable, value: Value<'m>) {
    let b = editor.before(before);
    let put = |kind, offset, size, word| {
        let [offset, size] = [offset, size].map(|number| editor.int(64, number));
        note(editor, before, kind, [offset, size, word]);
    };
    if value.ty().address_space().is_some() {
        let kind = match variable.storage {
            Storage::Memory => Note::Memory,
            Storage::Value | Storage::Shared => Note::Pointer,
        };
        return put(kind, variable.offset, variable.size, b.address(value));
    }
    let mut offset = 0;
    for element in b.elements(value) {
        let Some(bits @ ..=64) = element.ty().bits() else {
            return;
        };
        let size = u64::from(bits.div_ceil(8));
        if offset + size <= variable.size {
            let word = b.to_int(element, 64);
            put(Note::Value, variable.offset + offset, size, word);
        }
        offset += size;
    }
}

fn note<'m>(editor: &Editor<'m>, before: Value<'m>, kind: Note, operands: [Value<'m>; 3]) {
    let b = editor.before(before);
    let bits = editor.module().layout().pointer_bits();
    let read_id = format!("{}.i{bits}", Primitive::ReadId.name());
    let mut arguments = vec![editor.int(32, kind as u64)];
    for dim in 0..3 {
        let query = [IdQuery::GlobalId as u64, dim].map(|it| editor.int(32, it));
        let id = b.call_named(&read_id, editor.int_type(bits), &query);
        arguments.push(b.to_int(id, 64));
    }
    arguments.extend(operands);
    let name = format!("{}.note", Primitive::HostCall.name());
    let call = b.call_named(&name, editor.int_type(64), &arguments);
    if let Some(callee) = call.callee() {
        // A debugger puts a breakpoint in only one copy of a line, so no loop may be unrolled or rotated.
        callee.add_attribute(Attribute::NoDuplicate);
        callee.add_attribute(Attribute::NoUnwind);
    }
}
