//! Records in the code what only the program's own form shows, for the checks that follow values.
//!
//! Those checks run after inlining, when variables have become values and built-ins have lost their
//! bounds. So calls of a primitive, the *markers*, go in before, and [`remove`] takes them out
//! again. A marker with a result returns its first argument.

use super::values::{call_overload, is_lifetime_hint};
use crate::builtin::{Builtin, Operands, Primitive, Role};
use crate::llvm::{Builder, Editor, Opcode, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Marker {
    /// `T (T old, i32 variable)` is the value of a variable that has just started to exist.
    Unwritten,
    /// `void (ptr start, i32 variable)` says that an array or a struct has just started to exist.
    UnwrittenBytes,
    /// `T (T result, T divisor, i32 number)` is an integer quotient or remainder.
    Quotient,
    /// `T (T x)` is an argument of a built-in. What the body does with it is no use by the program.
    Argument,
    /// `T (T result, ...)` is the result of a built-in, and depends on the further arguments.
    Result,
}

impl Marker {
    const ALL: [(Self, &str); 5] = [
        (Self::Unwritten, "unwritten"),
        (Self::UnwrittenBytes, "unwritten_bytes"),
        (Self::Quotient, "quotient"),
        (Self::Argument, "argument"),
        (Self::Result, "result"),
    ];

    pub fn called_by(instruction: Value) -> Option<Self> {
        Self::declared_by(instruction.callee()?)
    }

    fn declared_by(function: Value) -> Option<Self> {
        let rest = function.name().strip_prefix(Primitive::Marker.name())?;
        let name = rest.split('.').nth(1)?;
        Self::ALL.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    fn call<'m>(self, b: &Builder<'_, 'm>, arguments: &[Value<'m>], ty: Type<'m>) -> Value<'m> {
        let name = format!(
            "{}.{}",
            Primitive::Marker.name(),
            Self::ALL[self as usize].1
        );
        call_overload(b, &name, arguments, ty)
    }

    /// Puts the marker between `instruction` and its users, with `more` as its further arguments.
    fn wrap<'m>(self, editor: &Editor<'m>, instruction: Value<'m>, more: &[Value<'m>]) {
        // The copy takes the instruction's place, so that both have its source location.
        let b = editor.before(instruction);
        let arguments = [&[b.copy(instruction)], more].concat();
        editor.replace_uses(instruction, self.call(&b, &arguments, instruction.ty()));
        editor.erase(instruction);
    }
}

/// A private variable that may be used before it is written.
pub struct Variable {
    pub name: String,
    pub has_struct: bool,
}

/// Adds the markers to a program whose built-ins are still calls. Returns the variable for each number.
pub fn add(editor: &Editor) -> Vec<Variable> {
    let mut variables = Vec::new();
    let mut divisions = 0..;
    for function in editor.module().defined_functions() {
        for (variable, start) in unset_variables(function) {
            let number = editor.int(32, variables.len() as u64);
            let mut types =
                std::iter::successors(Some(variable.value_type()), |ty| Some(ty.elements()?.0));
            variables.push(Variable {
                name: variable.name().to_owned(),
                has_struct: types.any(|ty| ty.kind() == TypeKind::LLVMStructTypeKind),
            });
            mark_variable(editor, variable, start, number);
        }
        for instruction in function.instructions().collect::<Vec<_>>() {
            if may_divide_by_zero(instruction) {
                let number = editor.int(32, divisions.next().expect("the range has no end"));
                mark_division(editor, instruction, number);
            } else if let Some(builtin) = Builtin::called_by(instruction) {
                enclose(editor, instruction, builtin);
            }
        }
    }
    variables
}

pub fn remove(editor: &Editor) {
    let functions = || editor.module().functions();
    for marker in functions().filter(|&function| Marker::declared_by(function).is_some()) {
        for call in marker.users() {
            if call.is_used() {
                // A fixed value keeps the optimiser from deleting the code that depends on it.
                let first = Some(call.operand(0)).filter(|&v| !v.is_undefined() && v != call);
                editor.replace_uses(call, first.unwrap_or_else(|| call.ty().zero()));
            }
            editor.erase(call);
        }
        editor.erase(marker);
    }
}

fn is_number(ty: Type) -> bool {
    ty.scalar().bits().is_some()
}

/// Returns each variable that is not assigned as soon as it exists, with the instruction that makes
/// it exist.
fn unset_variables<'m>(function: Value<'m>) -> Vec<(Value<'m>, Value<'m>)> {
    let is_variable = |value: Value| value.opcode() == Some(Opcode::LLVMAlloca);
    let is_start = |value: Value| {
        let callee = value.callee();
        callee.is_some_and(|callee| callee.name().starts_with("llvm.lifetime.start"))
    };
    let mut found = Vec::new();
    for block in function.blocks() {
        // These variables have started in this block and have not been used, by their place in `found`.
        let mut unused = FxHashMap::default();
        for instruction in block.instructions() {
            let started = match instruction {
                _ if is_start(instruction) => instruction.arguments().last(),
                _ if is_variable(instruction) && !instruction.users().any(is_start) => {
                    Some(instruction)
                }
                _ => None,
            };
            if let Some(variable) = started.filter(|&value| is_variable(value)) {
                unused.insert(variable, found.len());
                found.push(Some((variable, instruction)));
            } else if !is_lifetime_hint(instruction) {
                for operand in instruction.operands() {
                    if let Some(place) = unused.remove(&operand)
                        && instruction.opcode() == Some(Opcode::LLVMStore)
                        && instruction.operand(0) != operand
                        && instruction.operand(0).ty() == operand.value_type()
                    {
                        found[place] = None;
                    }
                }
            }
        }
    }
    // Clang keeps in this variable where to go on after leaving a scope.
    let is_own = |(variable, _): &(Value, Value)| variable.name() != "cleanup.dest.slot";
    found.into_iter().flatten().filter(is_own).collect()
}

fn mark_variable<'m>(
    editor: &Editor<'m>,
    variable: Value<'m>,
    start: Value<'m>,
    number: Value<'m>,
) {
    let b = editor.before(start.next_instruction().expect("the start ends no block"));
    let ty = variable.value_type();
    if is_number(ty) || ty.address_space().is_some() {
        let old = b.load(ty, variable);
        old.set_alignment(variable.alignment());
        let marked = Marker::Unwritten.call(&b, &[old, number], ty);
        b.store_aligned(marked, variable, variable.alignment());
    } else if ty.target_name().is_none() {
        Marker::UnwrittenBytes.call(&b, &[variable, number], editor.void_type());
    }
}

fn may_divide_by_zero(instruction: Value) -> bool {
    use Opcode::*;
    let Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem) = instruction.opcode() else {
        return false;
    };
    let divisor = instruction.operand(1);
    let is_safe = |value: Option<Value>| value.and_then(Value::as_u64).is_some_and(|n| n != 0);
    let is_never_zero = match divisor.ty().vector_length() {
        Some(length) => (0..length).all(|index| is_safe(divisor.element(index))),
        None => is_safe(Some(divisor)),
    };
    !is_never_zero && matches!(divisor.ty().scalar().bits(), Some(8 | 16 | 32 | 64))
}

/// LLVM would conclude from the division that its divisor is not 0, and drop the test. So the divisor
/// 0 is replaced by 1, which gives one of the values that OpenCL allows.
fn mark_division<'m>(editor: &Editor<'m>, division: Value<'m>, number: Value<'m>) {
    let b = editor.before(division);
    let divisor = division.operand(1);
    let safe = b.choose(b.equals(divisor, 0), divisor.ty().splat(1), divisor);
    editor.set_operand(division, 1, safe);
    Marker::Quotient.wrap(editor, division, &[divisor, number]);
}

/// Hides the body of a built-in that has branches and tables of its own. A pixel counts as defined.
fn enclose<'m>(editor: &Editor<'m>, call: Value<'m>, builtin: Builtin) {
    let is_arithmetic = builtin.properties().operands == Operands::Arithmetic;
    if !is_arithmetic && builtin.properties().role != Role::PixelAccess {
        return;
    }
    let b = editor.before(call);
    let mut inputs = Vec::new();
    for (index, argument) in (0..).zip(call.arguments()) {
        if is_number(argument.ty()) {
            inputs.push(argument);
            if !argument.is_constant() {
                let hidden = Marker::Argument.call(&b, &[argument], argument.ty());
                editor.set_operand(call, index, hidden);
            }
        }
    }
    if is_arithmetic && is_number(call.ty()) {
        Marker::Result.wrap(editor, call, &inputs);
    }
}
