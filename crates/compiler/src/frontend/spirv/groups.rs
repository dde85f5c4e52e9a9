//! Translates the functions of work-groups and sub-groups that are more than one plain call.

use super::binary::Operands;
use super::builtin_calls::{Argument, Passing};
use super::composites;
use super::fault::{Fault, Result};
use super::translator::Translator;
use super::types::Type;
use super::value::Value;
use crate::builtin::signature::Class;
use spirv::{GroupOperation, Scope};

const WORK_GROUP: &str = "work_group";

/// The work-items that take part in a collective function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Members {
    All,
    /// Those that call it.
    Active,
}

/// Returns what OpenCL C calls the group that the first operand names.
pub fn group_name(t: &Translator, operands: Operands) -> Result<&'static str> {
    let scope = t.constant(operands.word(0)?);
    let scope = scope.map_err(|_| Fault::unsupported("a group that is chosen at run time"))?;
    match Scope::from_u32(scope as u32) {
        Some(Scope::Workgroup) => Ok(WORK_GROUP),
        Some(Scope::Subgroup) => Ok("sub_group"),
        _ => Err(Fault::unsupported("functions of a group with this scope")),
    }
}

/// Passes a pointer as its address, and a truth value as an integer.
pub fn shareable(t: &mut Translator, value: &Value, class: Class) -> Result<Argument> {
    if value.ty.space().is_some() {
        let address = t.reinterpret(value, &value.ty.with_scalar(&t.size_type()))?;
        t.argument(address, class)
    } else if value.ty.is_bool() {
        t.integer_argument(value, 32, class)
    } else {
        t.argument(value.clone(), class)
    }
}

/// Undoes [`shareable`].
pub fn restore(t: &mut Translator, value: &Value, ty: &Type) -> Result<Value> {
    match ty.is_int() {
        true => t.integer_result(value, ty),
        false => t.reinterpret(value, ty),
    }
}

/// Translates a reduction or a scan. `name` is that of its operation, such as `add`.
pub fn collective(
    t: &mut Translator,
    ty: &Type,
    operands: Operands,
    name: &str,
    class: Class,
    members: Members,
) -> Result<Value> {
    let group = group_name(t, operands)?;
    let operation = operands.case(1, GroupOperation::from_u32)?;
    let value = t.operand(operands, 2)?;
    let mut arguments = vec![shareable(t, &value, class)?];
    let has_uniform_form = group == WORK_GROUP || matches!(name, "add" | "min" | "max");
    let family = match members == Members::All && has_uniform_form {
        true => "",
        false => "non_uniform_",
    };
    let function = match operation {
        GroupOperation::Reduce => format!("{group}_{family}reduce_{name}"),
        GroupOperation::InclusiveScan => format!("{group}_{family}scan_inclusive_{name}"),
        GroupOperation::ExclusiveScan => format!("{group}_{family}scan_exclusive_{name}"),
        GroupOperation::ClusteredReduce => {
            arguments.push(Passing::Uint(3).apply(t, ty, operands)?);
            format!("{group}_clustered_reduce_{name}")
        }
        _ => return Err(Fault::unsupported("partitions of a sub-group")),
    };
    let result = t.builtin(&function, &arguments[0].value.ty, &arguments)?;
    restore(t, &result, ty)
}

/// The work-item is named by a number, or by a vector with one for each dimension.
pub fn broadcast(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let group = group_name(t, operands)?;
    let [value, source] = t.operands(operands.from(1))?;
    let mut arguments = vec![shareable(t, &value, Class::Unsigned)?];
    let id_bits = match group {
        WORK_GROUP => t.index.pointer_bits,
        _ => 32,
    };
    for id in t.members(&source)? {
        arguments.push(t.integer_argument(&id, id_bits, Class::Unsigned)?);
    }
    let name = format!("{group}_broadcast");
    let result = t.builtin(&name, &arguments[0].value.ty, &arguments)?;
    restore(t, &result, ty)
}

pub fn all_equal(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let name = format!("{}_non_uniform_all_equal", group_name(t, operands)?);
    let argument = Passing::Data(1).apply(t, ty, operands)?;
    let answers = argument.value.ty.with_scalar(&Type::int(32));
    let answers = t.builtin(&name, &answers, &[argument])?;
    let answer = composites::reduce(t, "and", &answers)?;
    t.integer_result(&answer, ty)
}
