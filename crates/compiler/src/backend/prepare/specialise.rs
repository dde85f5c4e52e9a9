//! Folds known image formats and samplers into a kernel, so that one path through each image
//! function is left.

use super::{KERNEL, library_name};
use crate::llvm::{Module, Value};
use softgen_abi::frame::ImageLayout;
use softgen_abi::kernel::{ArgConstant, Variant};
use std::mem::offset_of;

fn called(call: Value<'_>) -> &str {
    call.callee()
        .and_then(|callee| library_name(callee.name()))
        .unwrap_or_default()
}

/// What a chain of casts started from.
fn origin(mut value: Value) -> Value {
    while called(value).starts_with("cast") {
        value = value.operand(0);
    }
    value
}

pub fn fold_images_and_samplers(module: &Module, variant: &Variant) {
    let Some(kernel) = module.function(KERNEL) else {
        return;
    };
    let params: Vec<Value> = kernel.params().collect();
    let constant_of = |value: Value| {
        let known = variant
            .constants
            .iter()
            .find(|(index, _)| params.get(*index as usize) == Some(&value));
        known.map(|&(_, constant)| constant)
    };
    for call in kernel.instructions() {
        let name = called(call);
        if name != "image_field" && !name.starts_with("cast") {
            continue;
        }
        let source = origin(call.operand(0));
        let is_field = |offset: usize| call.operand(1).as_u64() == Some(offset as u64 / 4);
        let known = match (name, constant_of(source)) {
            ("image_field", Some(ArgConstant::ImageFormat { order, .. }))
                if is_field(offset_of!(ImageLayout, channel_order)) =>
            {
                call.ty().integer(order.into())
            }
            ("image_field", Some(ArgConstant::ImageFormat { channel_type, .. }))
                if is_field(offset_of!(ImageLayout, channel_type)) =>
            {
                call.ty().integer(channel_type.into())
            }
            ("image_field", _) => continue,
            (_, Some(ArgConstant::Sampler(bits))) if call.ty().bits().is_some() => {
                call.ty().integer(bits.into())
            }
            _ if source.ty() == call.ty() => source,
            _ => continue,
        };
        call.replace_all_uses(known);
    }
}
