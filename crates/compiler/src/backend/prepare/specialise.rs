//! Folds the image formats and samplers that a variant fixes into its kernel.
//!
//! The library's image functions branch on the format and the sampler. Once these are constants,
//! LLVM leaves a single path through each function.

use crate::builtin::{ImageField, Primitive};
use crate::llvm::{Editor, Value};
use softgen_abi::kernel::{ArgConstant, Variant};

/// Replaces what `kernel` reads from its fixed arguments by constants. Every built-in must have
/// been inlined. A chain of casts that ends at the type that it started from is removed as well.
pub fn fold_images_and_samplers<'m>(editor: &Editor<'m>, kernel: Value<'m>, variant: &Variant) {
    let params: Vec<Value> = kernel.params().collect();
    let constant_of = |value: Value| {
        let mut constants = variant.constants.iter();
        let found = constants.find(|(index, _)| params.get(*index as usize) == Some(&value));
        found.map(|&(_, constant)| constant)
    };
    for call in kernel.instructions() {
        let folded = match Primitive::called_by(call) {
            Some(Primitive::ImageField) => {
                let image = strip_casts(call.operand(0));
                constant_of(image).and_then(|format| fold_image_field(call, format))
            }
            Some(Primitive::Cast) => {
                let source = strip_casts(call.operand(0));
                match constant_of(source) {
                    Some(ArgConstant::Sampler(bits)) if call.ty().bits().is_some() => {
                        Some(call.ty().integer(bits.into()))
                    }
                    _ => (source.ty() == call.ty()).then_some(source),
                }
            }
            _ => None,
        };
        if let Some(folded) = folded {
            editor.replace_uses(call, folded);
        }
    }
}

/// Returns the result of a call of `ImageField`, if it reads a part of the image's format.
fn fold_image_field(call: Value, format: ArgConstant) -> Option<Value> {
    let ArgConstant::ImageFormat {
        order,
        channel_type,
    } = format
    else {
        return None;
    };
    match ImageField::from_number(call.operand(1).as_u64()?)? {
        ImageField::ChannelOrder => Some(call.ty().integer(order.into())),
        ImageField::ChannelType => Some(call.ty().integer(channel_type.into())),
        _ => None,
    }
}

/// Returns the value that a chain of casts started from.
fn strip_casts(mut value: Value) -> Value {
    while Primitive::called_by(value) == Some(Primitive::Cast) {
        value = value.operand(0);
    }
    value
}
