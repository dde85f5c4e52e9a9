//! Removes what the attributes `annotate` and `used` leave in a module.
//!
//! They speak to tools and to a system's linker, and mean nothing to a kernel. Their lists hold the
//! addresses of functions, and their intrinsics would keep variables in memory.

use crate::llvm::{Editor, Value};

/// Each of these intrinsics returns its first argument, if it returns anything.
const INTRINSICS: [&str; 3] = [
    "llvm.annotation.",
    "llvm.ptr.annotation.",
    "llvm.var.annotation",
];

const LISTS: [&str; 3] = ["llvm.used", "llvm.compiler.used", "llvm.global.annotations"];

pub fn remove(editor: &Editor) {
    let module = editor.module();
    let is_annotation = |f: &Value| INTRINSICS.iter().any(|stem| f.name().starts_with(stem));
    let users = module
        .functions()
        .filter(is_annotation)
        .flat_map(Value::users);
    for call in users.filter(|user| user.callee().is_some()) {
        if call.is_used() {
            editor.replace_uses(call, call.operand(0));
        }
        editor.erase(call);
    }
    for list in module.globals().filter(|it| LISTS.contains(&it.name())) {
        editor.erase(list);
    }
}
