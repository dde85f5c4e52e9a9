//! Describes a kernel's arguments, and lays them out in the argument buffer.

use crate::llvm::{Layout, Value};
use crate::{Result, space};
use softgen_abi::program::{ArgInfo, ArgKind, ImageAccess, ImageKind, Space};

/// This limit only keeps offsets within 32 bits. The driver applies the device's far smaller one.
const MAX_ARGS_SIZE: u64 = 1 << 20;
/// The size and alignment of an argument that is not passed by value, which is always a `u64`.
const HANDLE_SIZE: u64 = 8;

/// Returns the arguments of a kernel, and the size of the buffer that holds them.
pub fn describe_arguments(layout: Layout, function: Value) -> Result<(Vec<ArgInfo>, u32)> {
    // Each list has an item for each argument. A list that is missing or short reads as empty
    // texts.
    let [names, types, base_types, accesses, qualifiers] =
        ["name", "type", "base_type", "access_qual", "type_qual"].map(|column| {
            let items = function.metadata_items(&format!("kernel_arg_{column}"));
            let texts = items.map(|item| item.as_str().unwrap_or_default());
            texts
                .chain(std::iter::repeat(""))
                .take(function.params().len())
                .collect::<Vec<_>>()
        });
    let mut args = Vec::new();
    let mut end = 0_u64;
    for (index, param) in function.params().enumerate() {
        let has_qualifier = |word| qualifiers[index].split(' ').any(|found| found == word);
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
            _ if has_qualifier("pipe") => ArgKind::Pipe(access),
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
            let stated_align = function.param_alignment(index as u32).unwrap_or(1);
            (layout.size(ty), layout.align(ty).max(stated_align))
        } else {
            (HANDLE_SIZE, HANDLE_SIZE)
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
            is_const: has_qualifier("const"),
            is_restrict: has_qualifier("restrict"),
            is_volatile: has_qualifier("volatile"),
            offset: offset as u32,
            size: size as u32,
        });
    }
    Ok((args, end as u32))
}

/// Recognises images, samplers and queues by their names, since SPIR 1.2 makes pointers of them.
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
