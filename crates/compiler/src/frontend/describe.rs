//! Reads from a linked program what the driver must know about its kernels.

use super::calls::{closure, references, source_name};
use super::data;
use crate::llvm::{Layout, Module, Opcode, TypeKind, Value};
use crate::{Result, space};
use softgen_abi::program::{
    ArgInfo, ArgKind, ImageAccess, ImageKind, KernelInfo, ProgramInfo, Space,
};

/// The built-ins outside the `*work_group*` and `*sub_group*` families that show the grouping.
const GROUP_FUNCTIONS: &[&str] = &[
    "barrier",
    "get_enqueued_local_size",
    "get_group_id",
    "get_local_id",
    "get_local_linear_id",
    "get_local_size",
    "get_num_groups",
    "wait_group_events",
];

/// The block of arguments has 32-bit offsets. Devices allow far less.
const MAX_ARGS_SIZE: u64 = 1 << 20;

/// The built-ins must still be declarations, and the variables as the front end left them.
pub fn describe(module: &Module) -> Result<ProgramInfo> {
    let layout = module.layout();
    let mut info = ProgramInfo {
        pointer_bits: layout.pointer_bits(),
        globals: data::data(module, &data::shared(module))?.0,
        global_sizes: data::in_global_space(module)
            .map(|v| layout.size(v.value_type()))
            .collect(),
        ..ProgramInfo::default()
    };
    for function in module
        .functions()
        .filter(|f| f.is_kernel() && !f.is_declaration())
    {
        let kernel = kernel(layout, function)
            .map_err(|error| format!("kernel '{}': {error}", function.name()))?;
        let list = if is_block(function) {
            &mut info.blocks
        } else {
            &mut info.kernels
        };
        list.push(kernel);
    }
    Ok(info)
}

fn is_block(kernel: Value) -> bool {
    kernel.name().contains("_block_invoke") && kernel.metadata("kernel_arg_type").is_none()
}

fn kernel(layout: Layout, function: Value) -> Result<KernelInfo> {
    let (args, args_size) = arguments(layout, function)?;
    let uniform = function.string_attribute("uniform-work-group-size");
    let required_sub_group_size = numbers(function, "intel_reqd_sub_group_size");
    let mut info = KernelInfo {
        name: function.name().into(),
        observes_groups: args
            .iter()
            .any(|arg| arg.kind == ArgKind::Pointer(Space::Local)),
        args,
        args_size,
        attributes: attributes(function),
        required_group_size: numbers(function, "reqd_work_group_size").try_into().ok(),
        required_sub_group_size: required_sub_group_size.first().copied(),
        uniform_groups: uniform.map_or(!is_block(function), |value| value == "true"),
        ..KernelInfo::default()
    };
    let used = closure([function], references);
    // Constants are laid out with the machine code, which would be a late time to refuse them.
    let is_constant = |value: &Value| value.ty().address_space() == Some(space::CONSTANT);
    let constants: Vec<_> = used.iter().copied().filter(is_constant).collect();
    data::place(layout, &constants)?;
    for value in used {
        note_use(layout, value, &mut info);
    }
    info.observes_groups |= info.uses_sub_groups;
    Ok(info)
}

/// Accounts for one function or variable that the kernel reaches.
fn note_use(layout: Layout, value: Value, info: &mut KernelInfo) {
    let size = |value: Value| layout.size(value.value_type());
    if !value.is_function() {
        if value.ty().address_space() == Some(space::LOCAL) {
            info.local_size = info.local_size.saturating_add(size(value));
            info.observes_groups = true;
        }
    } else if value.is_declaration() {
        let name = source_name(value.name());
        let collective = name.starts_with("work_group_") && name != "work_group_barrier";
        info.uses_sub_groups |= collective || name.contains("sub_group");
        info.observes_groups |= name.contains("work_group") || GROUP_FUNCTIONS.contains(&name);
        info.uses_barriers |=
            collective || name == "barrier" || name.contains("work_group_barrier");
    } else {
        let variables = value
            .instructions()
            .filter(|i| i.opcode() == Some(Opcode::LLVMAlloca));
        info.private_size = variables
            .map(size)
            .fold(info.private_size, u64::saturating_add);
    }
}

fn items<'m>(function: Value<'m>, name: &str) -> impl Iterator<Item = Value<'m>> + use<'m> {
    function
        .metadata(name)
        .into_iter()
        .flat_map(Value::operands)
}

fn numbers(function: Value, name: &str) -> Vec<u32> {
    items(function, name)
        .filter_map(|item| item.as_u64()?.try_into().ok())
        .collect()
}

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

fn vector_hint(function: Value) -> Option<String> {
    let mut hint = items(function, "vec_type_hint");
    let (ty, signed) = (hint.next()?.ty(), hint.next()?.as_u64()? != 0);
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

/// The arguments, and the size of the block that holds them.
fn arguments(layout: Layout, function: Value) -> Result<(Vec<ArgInfo>, u32)> {
    let [names, types, base_types, accesses, qualifiers] =
        ["name", "type", "base_type", "access_qual", "type_qual"].map(|column| {
            let items = items(function, &format!("kernel_arg_{column}"));
            let texts = items.map(|item| item.as_str().unwrap_or_default());
            texts
                .chain(std::iter::repeat(""))
                .take(function.params().len())
                .collect::<Vec<_>>()
        });
    let (mut args, mut end) = (Vec::new(), 0_u64);
    for (index, param) in function.params().enumerate() {
        let qualified = |word| qualifiers[index].split(' ').any(|found| found == word);
        let access = match accesses[index] {
            "write_only" => ImageAccess::Write,
            "read_write" => ImageAccess::ReadWrite,
            _ => ImageAccess::Read,
        };
        let by_value = function.byval_type(index as u32);
        let kind = match (
            opaque_kind(base_types[index], access),
            param.ty().address_space(),
        ) {
            _ if qualified("pipe") => ArgKind::Pipe(access),
            (Some(kind), _) => kind,
            _ if by_value.is_some() => ArgKind::Value,
            (_, Some(space::GLOBAL | space::GENERIC)) => ArgKind::Pointer(Space::Global),
            (_, Some(space::CONSTANT)) => ArgKind::Pointer(Space::Constant),
            (_, Some(space::LOCAL)) => ArgKind::Pointer(Space::Local),
            (_, None) if param.ty().target_name().is_none() => ArgKind::Value,
            _ => {
                return Err(
                    format!("argument {index} cannot have the type '{}'", types[index]).into(),
                );
            }
        };
        let (size, align) = if kind == ArgKind::Value {
            let ty = by_value.unwrap_or(param.ty());
            let stated = function.param_alignment(index as u32).unwrap_or(1);
            (layout.size(ty), layout.align(ty).max(stated))
        } else {
            (8, 8)
        };
        let offset = end.next_multiple_of(align);
        end = offset.saturating_add(size);
        if end > MAX_ARGS_SIZE {
            return Err(
                format!("the arguments take {end} bytes or more, which no device allows").into(),
            );
        }
        args.push(ArgInfo {
            name: names[index].into(),
            type_name: types[index].into(),
            kind,
            is_const: qualified("const"),
            is_restrict: qualified("restrict"),
            is_volatile: qualified("volatile"),
            offset: offset as u32,
            size: size as u32,
        });
    }
    Ok((args, end as u32))
}

fn opaque_kind(base_type: &str, access: ImageAccess) -> Option<ArgKind> {
    let image = match base_type {
        "sampler_t" => return Some(ArgKind::Sampler),
        "queue_t" => return Some(ArgKind::Queue),
        "image1d_t" => ImageKind::D1,
        "image1d_array_t" => ImageKind::D1Array,
        "image1d_buffer_t" => ImageKind::D1Buffer,
        "image2d_t" => ImageKind::D2,
        "image2d_array_t" => ImageKind::D2Array,
        "image2d_depth_t" => ImageKind::D2Depth,
        "image2d_array_depth_t" => ImageKind::D2ArrayDepth,
        "image3d_t" => ImageKind::D3,
        _ => return None,
    };
    Some(ArgKind::Image(image, access))
}
