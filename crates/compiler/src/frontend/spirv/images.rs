//! Translates the reads, writes and queries of images, which have no mipmaps.

use super::binary::Operands;
use super::builtin_calls::Argument;
use super::fault::{Fault, Result};
use super::translator::Translator;
use super::types::{Handle, Type};
use super::value::Value;
use crate::builtin::signature::Class;
use softgen_abi::program::ImageKind::{self, *};

/// SPIR-V counts channel types and orders from 0, and OpenCL C from these numbers.
const FIRST_CHANNEL_TYPE: u64 = 0x10d0;
const FIRST_CHANNEL_ORDER: u64 = 0x10b0;

impl Translator<'_> {
    /// Makes a sampler of its `CLK_*` bits. At the start of the function it can serve even a phi.
    pub fn sampler(&mut self, bits: u32) -> Result<Value> {
        let ty = self.handle_type(Handle::Sampler);
        let bits = [Argument::new(Value::int(bits), "i")];
        self.in_prologue(|t| t.builtin("__translate_sampler_initializer", &ty, &bits))
    }
}

fn kind_of(image: &Value) -> Result<ImageKind> {
    match image.ty.as_handle() {
        Some(Handle::Image(kind, _)) => Ok(kind),
        _ => Err(Fault::invalid(format!("{} is no image", image.ty))),
    }
}

/// Returns the queries for the extents of an image, one for each of its coordinates.
fn extents(kind: ImageKind) -> &'static [&'static str] {
    match kind {
        D1 | D1Buffer => &["width"],
        D1Array => &["width", "array_size"],
        D2 | D2Depth => &["width", "height"],
        D2Array | D2ArrayDepth => &["width", "height", "array_size"],
        D3 => &["width", "height", "depth"],
    }
}

/// Cuts a vector to `width` elements, or fills it up with zeros. A scalar has the width 1.
fn with_width(t: &mut Translator, value: &Value, width: u32) -> Result<Value> {
    if value.ty.width() == width {
        return Ok(value.clone());
    }
    value.ty.bits()?;
    let scalar = value.ty.scalar();
    let mut elements = t.members(value)?;
    elements.resize(width as usize, Value::zero(scalar));
    match width {
        1 => Ok(elements.remove(0)),
        _ => t.compose(&Type::vector(scalar, width), elements),
    }
}

fn coordinates(t: &mut Translator, kind: ImageKind, given: &Value) -> Result<Argument> {
    let width = extents(kind).len().next_power_of_two();
    let given = with_width(t, given, width as u32)?;
    match given.ty.is_int() {
        true => t.integer_argument(&given, 32, Class::Signed),
        false => t.argument(given, Class::Float),
    }
}

/// Returns the suffix of the built-ins for a pixel of the type `ty`, and the pixel's width in them.
/// The library extends an integer as the image's format says, so the sign makes no difference.
fn pixel_form(kind: ImageKind, ty: &Type) -> Result<(&'static str, u32)> {
    let suffix = match (ty.is_float(), ty.bits()?) {
        (true, 16) => "h",
        (true, _) => "f",
        (false, _) => "i",
    };
    let is_depth = matches!(kind, D2Depth | D2ArrayDepth);
    Ok((suffix, if is_depth { 1 } else { 4 }))
}

/// `handles` are the image, and perhaps a sampler.
fn read_pixel(t: &mut Translator, ty: &Type, handles: Vec<Value>, at: &Value) -> Result<Value> {
    let kind = kind_of(handles.first().unwrap_or(at))?;
    let (suffix, width) = pixel_form(kind, ty)?;
    let channel = match suffix {
        "h" => Type::float(16),
        "f" => Type::float(32),
        _ => Type::int(32),
    };
    let pixel = match width {
        1 => channel,
        _ => Type::vector(&channel, width),
    };
    let handles = handles.into_iter().map(|it| t.argument(it, Class::Signed));
    let mut arguments: Vec<Argument> = handles.collect::<Result<_>>()?;
    arguments.push(coordinates(t, kind, at)?);
    let pixel = t.builtin(&format!("read_image{suffix}"), &pixel, &arguments)?;
    with_width(t, &pixel, ty.width())
}

pub fn read(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let [image, at] = t.operands(operands)?;
    read_pixel(t, ty, vec![image], &at)
}

/// A sampled image is a struct of the image and the sampler.
pub fn sample(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let [sampled, at] = t.operands(operands)?;
    let handles = t.members(&sampled)?;
    read_pixel(t, ty, handles, &at)
}

pub fn image_of(t: &mut Translator, _: &Type, operands: Operands) -> Result<Value> {
    let sampled = t.operand(operands, 0)?;
    t.extract(&sampled, 0)
}

pub fn write(t: &mut Translator, operands: Operands) -> Result<()> {
    let [image, at, pixel] = t.operands(operands)?;
    let kind = kind_of(&image)?;
    let (suffix, width) = pixel_form(kind, &pixel.ty)?;
    let pixel = with_width(t, &pixel, width)?;
    let arguments = [
        t.argument(image, Class::Signed)?,
        coordinates(t, kind, &at)?,
        t.argument(pixel, Class::Signed)?,
    ];
    t.builtin(&format!("write_image{suffix}"), &Type::void(), &arguments)?;
    Ok(())
}

/// Calls `get_image_NAME`, and gives the answer the width of the numbers in `ty`.
fn query(t: &mut Translator, ty: &Type, image: &Value, name: &str) -> Result<Value> {
    let result = match name {
        "array_size" => t.size_type(),
        _ => Type::int(32),
    };
    let argument = t.argument(image.clone(), Class::Signed)?;
    let answer = t.builtin(&format!("get_image_{name}"), &result, &[argument])?;
    t.resize(&answer, ty.bits()?, false)
}

pub fn size(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let image = t.operand(operands, 0)?;
    let names = extents(kind_of(&image)?).iter();
    let answers = names.map(|name| query(t, ty, &image, name));
    let mut answers: Vec<Value> = answers.collect::<Result<_>>()?;
    answers.resize(ty.width() as usize, Value::zero(ty.scalar()));
    t.compose(ty, answers)
}

pub fn channel_type(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let image = t.operand(operands, 0)?;
    let answer = query(t, ty, &image, "channel_data_type")?;
    t.binary_with("sub", &answer, FIRST_CHANNEL_TYPE)
}

pub fn channel_order(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let image = t.operand(operands, 0)?;
    let answer = query(t, ty, &image, "channel_order")?;
    t.binary_with("sub", &answer, FIRST_CHANNEL_ORDER)
}
