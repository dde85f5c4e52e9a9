//! Reads from a linked program what the driver must know about its kernels.

use super::arguments::describe_arguments;
use super::data;
use super::enqueued_blocks::is_enqueued_block;
use super::references::{reachable, references};
use super::waiting::may_wait;
use crate::builtin::{Barrier, Builtin};
use crate::llvm::{Layout, Module, Opcode, TypeKind, Value};
use crate::{Result, space};
use softgen_abi::program::{ArgInfo, ArgKind, KernelInfo, ProgramInfo, SourceLine, Space};

/// Describes a program in the common form, to which no pass has been applied.
pub fn describe(module: &Module) -> Result<ProgramInfo> {
    let layout = module.layout();
    let (globals, _) = data::data_segment(module, &data::shared(module))?;
    let mut info = ProgramInfo {
        pointer_bits: layout.pointer_bits(),
        globals,
        global_sizes: data::in_global_space(module)
            .map(|variable| layout.size(variable.value_type()))
            .collect(),
        ..ProgramInfo::default()
    };
    for function in module.defined_functions().filter(|f| f.is_kernel()) {
        let kernel = describe_kernel(layout, function)
            .map_err(|error| format!("kernel '{}': {error}", function.name()))?;
        if is_enqueued_block(function) {
            info.blocks.push(kernel);
        } else {
            info.kernels.push(kernel);
        }
    }
    Ok(info)
}

fn describe_kernel(layout: Layout, function: Value) -> Result<KernelInfo> {
    let (args, args_size) = describe_arguments(layout, function)?;
    let uniform = function.string_attribute("uniform-work-group-size");
    let required_sub_group_size = numbers(function, "intel_reqd_sub_group_size");
    let mut info = KernelInfo {
        name: function.name().into(),
        line: line_of(function),
        observes_groups: args
            .iter()
            .any(|arg| arg.kind == ArgKind::Pointer(Space::Local)),
        args,
        args_size,
        attributes: attributes(function),
        required_group_size: numbers(function, "reqd_work_group_size").try_into().ok(),
        required_sub_group_size: required_sub_group_size.first().copied(),
        uniform_groups: uniform.map_or(!is_enqueued_block(function), |value| value == "true"),
        ..KernelInfo::default()
    };
    let used = reachable([function], references);
    // The constants are laid out at the first launch, but too many of them must fail the build.
    let is_constant = |value: &Value| value.ty().address_space() == Some(space::CONSTANT);
    let constants: Vec<_> = used.iter().copied().filter(is_constant).collect();
    data::lay_out(layout, &constants)?;
    for &value in &used {
        account_for(layout, value, &mut info);
    }
    // With no barrier, work-items can share local memory only by running in lock step, as those of
    // OpenVINO's transposes do. A kernel that names its sub-group size may count on that anywhere.
    let is_local = |arg: &ArgInfo| arg.kind == ArgKind::Pointer(Space::Local);
    let has_local_memory = info.local_size > 0 || info.args.iter().any(is_local);
    info.sees_sub_groups |=
        has_local_memory && (!info.uses_barriers || info.required_sub_group_size.is_some());
    // Work-items of different groups would stop each other if they were put into one batch.
    let functions: Vec<_> = used.into_iter().filter(|used| used.is_function()).collect();
    info.may_wait = may_wait(&functions);
    info.observes_groups |= info.may_wait;
    Ok(info)
}

/// Adds to `info` what follows from one function or variable that the kernel can reach.
fn account_for(layout: Layout, used: Value, info: &mut KernelInfo) {
    let size = |variable: Value| layout.size(variable.value_type());
    if let Some(builtin) = Builtin::declared_by(used) {
        let properties = builtin.properties();
        info.observes_groups |= properties.observes_work_group;
        info.uses_sub_groups |= properties.uses_sub_groups;
        info.sees_sub_groups |= properties.uses_sub_groups && properties.barrier == Barrier::None;
        info.uses_barriers |= properties.barrier == Barrier::Explicit;
    } else if used.is_function() {
        info.private_size = used
            .instructions()
            .filter(|instruction| instruction.opcode() == Some(Opcode::LLVMAlloca))
            .map(size)
            .fold(info.private_size, u64::saturating_add);
    } else if used.ty().address_space() == Some(space::LOCAL) {
        info.local_size = info.local_size.saturating_add(size(used));
        info.observes_groups = true;
    }
}

/// Returns the size of the work-group that a kernel requires, or else hints at.
pub fn expected_group_size(kernel: Value) -> Option<[u32; 3]> {
    let mut names = ["reqd_work_group_size", "work_group_size_hint"].into_iter();
    names.find_map(|name| numbers(kernel, name).try_into().ok())
}

fn line_of(function: Value) -> Option<SourceLine> {
    let location = function.instructions().find_map(Value::debug_location)?;
    let function = location.function()?;
    Some(SourceLine {
        file: function.file().into(),
        number: function.line(),
        text: String::new(),
    })
}

/// Returns the integers in a kernel's metadata node `!name`.
fn numbers(function: Value, name: &str) -> Vec<u32> {
    function
        .metadata_items(name)
        .filter_map(|item| item.as_u64()?.try_into().ok())
        .collect()
}

/// Returns the answer to `CL_KERNEL_ATTRIBUTES`.
fn attributes(function: Value) -> String {
    let mut found = Vec::from_iter(vector_hint(function));
    for name in [
        "work_group_size_hint",
        "reqd_work_group_size",
        "intel_reqd_sub_group_size",
    ] {
        let values: Vec<_> = numbers(function, name).iter().map(u32::to_string).collect();
        if !values.is_empty() {
            found.push(format!("{name}({})", values.join(",")));
        }
    }
    found.join(" ")
}

/// Spells the attribute `vec_type_hint`. Its node holds a value of the type, and whether it is
/// signed.
fn vector_hint(function: Value) -> Option<String> {
    let mut hint = function.metadata_items("vec_type_hint");
    let ty = hint.next()?.ty();
    let signed = hint.next()?.as_u64()? != 0;
    let (element, width) = ty
        .elements()
        .map_or((ty, String::new()), |(ty, n)| (ty, n.to_string()));
    let integer = element.kind() == TypeKind::LLVMIntegerTypeKind;
    let name = match (integer, element.bits()?) {
        (true, 8) => "char",
        (true, 16) => "short",
        (true, 32) => "int",
        (true, _) => "long",
        (false, 16) => "half",
        (false, 32) => "float",
        (false, _) => "double",
    };
    let sign = if integer && !signed { "u" } else { "" };
    Some(format!("vec_type_hint({sign}{name}{width})"))
}
