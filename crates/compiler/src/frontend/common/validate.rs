//! Checks that a linked program can run, so that a fault fails the build and not a later launch.

use super::enqueued_blocks::find_captured_image;
use super::references::{reachable, references};
use super::{dead_calls, remarks};
use crate::builtin::source_name;
use crate::llvm::{Editor, Module, Opcode, Value, ValueKind};
use crate::{Diagnostic, Error, Result, library};
use softgen_abi::wire::RemarkKind;
use std::collections::HashSet;

/// The beginnings of the names of LLVM's intrinsics that stand for C's library or a CPU's stack.
/// Only clang's `__builtin_` functions and pragmas lead to them, and the library stands in for only a few.
const UNSUPPORTED_INTRINSICS: &str = "acos asin atan cos sin tan exp. exp2 exp10 log pow ldexp \
    frexp lrint llrint lround llround frameaddress returnaddress readcyclecounter readsteadycounter \
    stacksave va_ experimental.constrained.";

const INLINE_ASSEMBLY: &str = "inline assembly is not supported";

/// Drops the functions that no kernel needs, and reports every fault in what is left.
///
/// Only some drivers refuse recursion, so its diagnostic is returned and is no error. That and a
/// dead call of an undefined function are added to the module's remarks.
pub fn make_executable(module: &mut Module) -> Result<Option<Diagnostic>> {
    let undefined_variables = module.edit(drop_unneeded_functions);
    let (mut faults, undefined) = check_calls(module);
    let (symbols, first_calls): (Vec<_>, Vec<_>) = undefined.into_iter().unzip();
    let remark = |kind, fault: Diagnostic| remarks::new(kind, fault.message, fault.location);
    if faults.is_empty() && !symbols.is_empty() && dead_calls::erase(module, &symbols)? {
        let calls = first_calls.into_iter();
        remarks::add(module, calls.map(|call| remark(RemarkKind::DeadCall, call)));
    } else {
        faults.extend(first_calls);
    }
    faults.extend(unsupported_constructs(module));
    for name in undefined_variables {
        let message = format!("variable '{name}' is not defined");
        faults.push(Diagnostic::new(None, message));
    }
    let mut visited = HashSet::new();
    let find_cycle = |f| find_recursion(f, &mut Vec::new(), &mut visited);
    let recursion = module.functions().find_map(find_cycle);
    let cycle = recursion.clone();
    remarks::add(module, cycle.map(|it| remark(RemarkKind::NonStandard, it)));
    if let Some(load) = find_captured_image(module) {
        let message = "softgen cannot enqueue a block that captures an image";
        faults.push(Diagnostic::new(load.location(), message));
    }
    if faults.is_empty() {
        Ok(recursion)
    } else {
        Err(Error::Invalid(faults))
    }
}

/// Erases the functions that no kernel can reach. Returns the names of the variables that a kernel
/// can reach and that have no definition.
fn drop_unneeded_functions(editor: &Editor) -> Vec<String> {
    let module = editor.module();
    let kernels = module.defined_functions().filter(|f| f.is_kernel());
    let needed: HashSet<Value> = reachable(kernels, references).into_iter().collect();
    for function in module.functions().filter(|f| !needed.contains(f)) {
        editor.erase(function);
    }
    module
        .globals()
        .filter(|variable| variable.is_declaration() && needed.contains(variable))
        .map(|variable| variable.name().to_owned())
        .collect()
}

/// Returns a diagnostic for each faulty call. The undefined functions come apart from those, each
/// with its symbol and a diagnostic for its first call.
fn check_calls(module: &Module) -> (Vec<Diagnostic>, Vec<(String, Diagnostic)>) {
    let (mut faults, mut undefined) = (Vec::new(), Vec::new());
    let mut reported = HashSet::new();
    let instructions = module.functions().flat_map(Value::instructions);
    for call in instructions.filter(|call| call.opcode() == Some(Opcode::LLVMCall)) {
        match valid_callee(call) {
            Ok(callee) if is_undefined(callee) && reported.insert(callee) => {
                let message = format!("function '{}' is not defined", name_of(callee));
                let fault = Diagnostic::new(call.location(), message);
                undefined.push((callee.name().into(), fault));
            }
            // One object may declare as a plain function what another defines as a kernel.
            Ok(callee) => call.adopt_convention(callee),
            Err(error) => faults.push(Diagnostic::new(call.location(), error.to_string())),
        }
    }
    (faults, undefined)
}

/// Returns a diagnostic for each use of an extension of clang's that the back end cannot translate.
fn unsupported_constructs(module: &Module) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for function in module.defined_functions() {
        let is_label = |user: Value| user.kind() == ValueKind::LLVMBlockAddressValueKind;
        if function.users().any(is_label) {
            let message = format!("'{}' takes the address of a label", name_of(function));
            faults.push(Diagnostic::new(None, message));
        }
        for instruction in function.instructions() {
            let message = match instruction.opcode() {
                Some(Opcode::LLVMCallBr) => INLINE_ASSEMBLY,
                Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg)
                    if instruction.operand(1).ty().bits() > Some(64) =>
                {
                    "an atomic operation is limited to 64 bits"
                }
                _ => continue,
            };
            faults.push(Diagnostic::new(instruction.location(), message));
        }
    }
    faults
}

fn valid_callee(call: Value) -> Result<Value> {
    let target = call.operand(call.operand_count() - 1);
    if target.kind() == ValueKind::LLVMInlineAsmValueKind {
        return Err(INLINE_ASSEMBLY.into());
    }
    let callee = call
        .callee()
        .ok_or("OpenCL C has no calls through pointers")?;
    if !call.matches_signature(callee) {
        let name = name_of(callee);
        return Err(format!("'{name}' is defined with other types than this call uses").into());
    }
    if is_unsupported_intrinsic(callee) {
        let symbol = callee.name();
        return Err(format!(
            "the `__builtin_` function or pragma behind '{symbol}' is not supported"
        )
        .into());
    }
    Ok(callee)
}

fn is_unsupported_intrinsic(function: Value) -> bool {
    let mut stems = UNSUPPORTED_INTRINSICS.split_whitespace();
    let name = function.name().strip_prefix("llvm.");
    name.is_some_and(|name| stems.any(|stem| name.starts_with(stem)))
        && library::builtin_for(function).is_none()
}

fn is_undefined(function: Value) -> bool {
    function.is_declaration()
        && !function.is_llvm_intrinsic()
        && !library::provides(function.name())
}

/// Searches the call graph depth first for a cycle. `callers` is the path that led to `function`.
fn find_recursion<'m>(
    function: Value<'m>,
    callers: &mut Vec<Value<'m>>,
    visited: &mut HashSet<Value<'m>>,
) -> Option<Diagnostic> {
    if !visited.insert(function) {
        return None;
    }
    callers.push(function);
    let fault = function.instructions().find_map(|call| {
        let callee = call.callee()?;
        let Some(start) = callers.iter().position(|&caller| caller == callee) else {
            return find_recursion(callee, callers, visited);
        };
        let cycle = callers[start..].iter().copied().chain([callee]);
        let cycle = cycle.map(name_of).collect::<Vec<_>>().join(" -> ");
        let message = format!("OpenCL C does not allow recursion: {cycle}");
        Some(Diagnostic::new(call.location(), message))
    });
    callers.pop();
    fault
}

fn name_of(function: Value<'_>) -> &str {
    source_name(function.name())
}
