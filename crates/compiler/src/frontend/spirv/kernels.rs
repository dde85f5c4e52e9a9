//! Describes a kernel's arguments and attributes in the metadata that clang would write.

use super::binary::{Id, Operands};
use super::builtin_calls::{scalar_of, width_suffix};
use super::fault::{Fault, Result};
use super::functions::{Callee, Param};
use super::index::Index;
use super::translator::Translator;
use super::types::{Handle, Shape, Type};
use super::value::{Value, list};
use crate::assembly::Quoted;
use crate::builtin::signature::Class;
use crate::space;
use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionMode, FunctionParameterAttribute};

/// The lists that the Khronos translator records in strings such as `kernel_arg_type.NAME.int*,`,
/// by the part of the string before the list. They keep what SPIR-V's types cannot say.
pub type RecordedArguments<'m> = FxHashMap<&'m str, &'m str>;

pub fn recorded_arguments<'m>(index: &'m Index) -> RecordedArguments<'m> {
    let strings = index.strings.values();
    let recorded = strings.filter(|text| text.starts_with("kernel_arg_type"));
    let split = |text: &'m String| {
        let (end, _) = text.match_indices('.').nth(1)?;
        Some((&text[..end], &text[end + 1..]))
    };
    recorded.filter_map(split).collect()
}

/// Splits a recorded list, each of whose items ends with a comma. A template's commas do not count.
fn items(list: &str) -> Vec<&str> {
    let mut depth = 0_i32;
    let is_end = |character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        character == ',' && depth == 0
    };
    list.split_terminator(is_end).collect()
}

/// Returns what follows the attributes that all functions have, in the definition of a kernel.
pub fn describe(
    t: &Translator,
    function: Id,
    kernel: &Callee,
    recorded: &RecordedArguments,
) -> Result<String> {
    // The common form knows the kernel of an enqueued block by its name and its lack of metadata.
    if kernel.symbol.contains("_block_invoke") {
        return Ok(String::new());
    }
    let [types, qualifiers] = ["type", "type_qual"].map(|column| {
        let key = format!("kernel_arg_{column}.{}", kernel.symbol);
        let items = recorded.get(key.as_str()).map(|list| items(list));
        items.filter(|items| items.len() == kernel.params.len())
    });
    let mut columns: [Vec<String>; 5] = Default::default();
    for (position, param) in kernel.params.iter().enumerate() {
        check_param(param)?;
        let handle = param.ty.as_handle();
        let access = match handle {
            Some(Handle::Image(_, access) | Handle::Pipe(access)) => {
                ["read_only", "write_only", "read_write"][access as usize]
            }
            _ => "none",
        };
        let row = [
            // Findings name arguments, and DPC++ leaves them without names.
            match t.index.name(param.id) {
                "" => format!("arg{position}"),
                name => name.into(),
            },
            match &types {
                Some(types) => types[position].into(),
                None => type_name(t, param.copied.as_ref().unwrap_or(&param.ty), 0),
            },
            handle.map(Handle::source_name).unwrap_or_default(),
            access.into(),
            qualifiers_of(t, param, qualifiers.as_ref().map(|all| all[position])),
        ];
        for (column, text) in columns.iter_mut().zip(row) {
            column.push(format!("!{}", Quoted(&text)));
        }
    }
    let mut text = format!(
        " \"uniform-work-group-size\"=\"{}\"",
        t.input.uniform_groups
    );
    let names = ["name", "type", "base_type", "access_qual", "type_qual"];
    for (name, column) in names.into_iter().zip(columns) {
        text += &format!(" !kernel_arg_{name} !{{{}}}", list(column));
    }
    Ok(text + &attributes(t, function)?)
}

/// Fails for a parameter that `clSetKernelArg` cannot set.
fn check_param(param: &Param) -> Result<()> {
    let is_valid = match (param.ty.as_handle(), param.ty.space()) {
        (Some(Handle::Event | Handle::DeviceEvent | Handle::ReserveId), _) => false,
        (_, Some(space)) => {
            !param.ty.is_vector() && (space == space::PRIVATE) == param.copied.is_some()
        }
        (Some(_), _) => true,
        (None, None) => scalar_of(&param.ty, Class::Signed).is_ok(),
    };
    match is_valid {
        true => Ok(()),
        false => Err(Fault::unavailable(format!(
            "a kernel cannot have an argument of the type {}",
            param.ty
        ))),
    }
}

fn qualifiers_of(t: &Translator, param: &Param, recorded: Option<&str>) -> String {
    let is_pointer = param.ty.space().is_some() && param.copied.is_none();
    let is_const = t.has_attribute(param.id, FunctionParameterAttribute::NoWrite)
        || param.ty.space() == Some(space::CONSTANT);
    let decorated = [
        ("const", is_const),
        ("restrict", t.is_restrict(param.id)),
        ("volatile", t.index.has(param.id, Decoration::Volatile)),
    ];
    let holds = |&(word, is_decorated): &(&str, bool)| match recorded {
        Some(words) => words.split(' ').any(|found| found == word),
        None => is_pointer && is_decorated,
    };
    let mut words: Vec<&str> = decorated.into_iter().filter(holds).map(|it| it.0).collect();
    if let Some(Handle::Pipe(_)) = param.ty.as_handle() {
        words.push("pipe");
    }
    words.join(" ")
}

/// Spells a type as OpenCL C would, with signed integers. `depth` counts the pointers to it.
fn type_name(t: &Translator, ty: &Type, depth: u32) -> String {
    match ty.shape() {
        Shape::Handle(handle) => handle.source_name(),
        Shape::Pointer {
            pointee: Some(id), ..
        } if depth < 8 => match t.ty(*id) {
            Ok(pointee) => type_name(t, &pointee, depth + 1) + "*",
            Err(_) => "void*".into(),
        },
        Shape::Struct { id, .. } | Shape::Unsized(id) => t.index.name(*id).replacen('.', " ", 1),
        Shape::Array(element, _) => type_name(t, element, depth),
        _ => match scalar_of(ty, Class::Signed).ok().and_then(|it| it.name()) {
            Some(name) => format!("{name}{}", width_suffix(ty)),
            None => "void".into(),
        },
    }
}

/// Returns the metadata for the kernel's execution modes.
fn attributes(t: &Translator, function: Id) -> Result<String> {
    use ExecutionMode::*;
    let mode = |mode| t.index.execution_mode(function, mode);
    let roundings = [RoundingModeRTZ, RoundingModeRTPINTEL, RoundingModeRTNINTEL];
    if roundings.into_iter().any(|it| mode(it).is_some()) {
        return Err(Fault::unsupported("arithmetic with directed rounding"));
    }
    let mut text = String::new();
    for (name, count, with_literals, with_ids) in [
        ("reqd_work_group_size", 3, LocalSize, Some(LocalSizeId)),
        (
            "work_group_size_hint",
            3,
            LocalSizeHint,
            Some(LocalSizeHintId),
        ),
        ("intel_reqd_sub_group_size", 1, SubgroupSize, None),
    ] {
        let number = |position| match (mode(with_literals), with_ids.and_then(mode)) {
            (Some(literals), _) => literals.word(position).map(Some),
            (_, Some(ids)) => Ok(Some(t.constant(ids.word(position)?)? as u32)),
            (None, None) => Ok(None),
        };
        let numbers: Option<Vec<u32>> = (0..count).map(number).collect::<Result<_>>()?;
        // DPC++ writes a sub-group size of -1 to ask for the device's usual one.
        if let Some(numbers) = numbers.filter(|numbers| numbers != &[u32::MAX]) {
            text += &format!(
                " !{name} !{{{}}}",
                list(numbers.into_iter().map(Value::int))
            );
        }
    }
    if let Some(hint) = mode(VecTypeHint).and_then(hinted_type) {
        text += &format!(" !vec_type_hint !{{{}, i32 1}}", Value::undefined(&hint));
    }
    Ok(text)
}

/// The operand has the type of the elements in its lower half, and their number in the upper.
fn hinted_type(operands: Operands) -> Option<Type> {
    let hint = operands.get(0)?;
    let element = match hint & 0xffff {
        integer @ 0..=3 => Type::int(8 << integer),
        float @ 4..=6 => Type::float(16 << (float - 4)),
        _ => return None,
    };
    Some(match hint >> 16 {
        0 | 1 => element,
        width => Type::vector(&element, width),
    })
}
