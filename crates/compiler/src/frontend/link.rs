//! Joins compiled objects, and checks that a program is fit to run.

use super::calls::{closure, references, source_name};
use super::spir;
use crate::llvm::{Context, Module, Opcode, Value, ValueKind};
use crate::{Error, Result, library};
use softgen_abi::wire::Bytes;
use std::collections::HashSet;

/// How the intrinsics begin that stand for C's library or a CPU's stack. Only clang's `__builtin_`
/// functions lead to them, and the back end has none.
const FOREIGN_INTRINSICS: &str = "acos asin atan cos sin tan exp. exp2 exp10 log pow ldexp frexp \
    lrint llrint lround llround frameaddress returnaddress readcyclecounter stacksave va_";

/// Reads bitcode that has been outside this process.
pub fn read(context: &Context, bitcode: &[u8]) -> Result<Module> {
    let module = Module::parse_bitcode(context, bitcode)
        .map_err(|error| format!("the binary is damaged: {error}"))?;
    module.verify()?;
    spir::upgrade(&module);
    let triple = module.triple();
    match (triple.split('-').next(), module.layout().pointer_bits()) {
        (Some("spir"), 32) | (Some("spir64"), 64) => Ok(module),
        _ => Err(format!("the binary is for the target '{triple}', not for SPIR").into()),
    }
}

pub fn link(context: &Context, objects: &[&Bytes]) -> Result<Module> {
    let mut modules = objects.iter().map(|object| read(context, object));
    let program = modules.next().ok_or("there is nothing to link")??;
    for module in modules {
        let module = module?;
        if module.layout().pointer_bits() != program.layout().pointer_bits() {
            return Err("objects with 32-bit and 64-bit pointers cannot be linked: \
                compile all with the same -cl-std"
                .into());
        }
        program.link(module)?;
    }
    Ok(program)
}

/// Drops the functions that no kernel needs. Fails if what is left cannot run.
pub fn finish(module: &Module) -> Result<()> {
    let kernels = || {
        module
            .functions()
            .filter(|f| f.is_kernel() && !f.is_declaration())
    };
    let needed: HashSet<Value> = closure(kernels(), references).into_iter().collect();
    let unneeded = module
        .functions()
        .filter(|function| !needed.contains(function));
    unneeded.for_each(Value::erase);

    let mut errors = Vec::new();
    let mut undefined = HashSet::new();
    for call in module.functions().flat_map(Value::instructions) {
        if call.opcode() != Some(Opcode::LLVMCall) {
            continue;
        }
        match check_call(call) {
            Ok(callee) if is_undefined(callee) && undefined.insert(callee) => {
                errors.push(at(
                    call,
                    &format!("function '{}' is not defined", name(callee)),
                ));
            }
            // One object may declare as a plain function what another defines as a kernel.
            Ok(callee) => call.adopt_convention(callee),
            Err(error) => errors.push(at(call, &error.to_string())),
        }
    }
    for variable in module.globals() {
        if variable.is_declaration() && needed.contains(&variable) {
            errors.push(format!(
                "error: variable '{}' is not defined",
                variable.name()
            ));
        }
    }
    let mut finished = HashSet::new();
    let recursion = module
        .functions()
        .find_map(|f| find_recursion(f, &mut Vec::new(), &mut finished));
    errors.extend(recursion);
    errors.extend(
        library::check_captures(module)
            .err()
            .map(|error| error.to_string()),
    );
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors.join("\n").into())
    }
}

fn check_call(call: Value) -> Result<Value> {
    let target = call.operand(call.operand_count() - 1);
    if target.kind() == ValueKind::LLVMInlineAsmValueKind {
        return Err("inline assembly is not supported".into());
    }
    let callee = call
        .callee()
        .ok_or("OpenCL C has no calls through pointers")?;
    if !call.fits(callee) {
        let name = name(callee);
        return Err(Error::new(format!(
            "'{name}' is defined with other types than this call uses"
        )));
    }
    Ok(callee)
}

fn is_undefined(function: Value) -> bool {
    let symbol = function.name();
    match symbol.strip_prefix("llvm.") {
        Some(name) => FOREIGN_INTRINSICS
            .split_whitespace()
            .any(|stem| name.starts_with(stem)),
        None => function.is_declaration() && !library::provides(symbol),
    }
}

/// Searches depth first. `path` holds the callers of `function`.
fn find_recursion<'m>(
    function: Value<'m>,
    path: &mut Vec<Value<'m>>,
    finished: &mut HashSet<Value<'m>>,
) -> Option<String> {
    if finished.contains(&function) {
        return None;
    }
    path.push(function);
    let error = function.instructions().find_map(|call| {
        let callee = call.callee()?;
        let Some(start) = path.iter().position(|&caller| caller == callee) else {
            return find_recursion(callee, path, finished);
        };
        let cycle: Vec<_> = path[start..]
            .iter()
            .chain([&callee])
            .map(|&f| name(f))
            .collect();
        Some(at(
            call,
            &format!("OpenCL C does not allow recursion: {}", cycle.join(" -> ")),
        ))
    });
    path.pop();
    finished.insert(function);
    error
}

fn name(function: Value<'_>) -> &str {
    source_name(function.name())
}

/// A line of the log, in clang's form.
fn at(instruction: Value, message: &str) -> String {
    match instruction.location() {
        Some(location) => format!("{location}: error: {message}"),
        None => format!("error: {message}"),
    }
}
