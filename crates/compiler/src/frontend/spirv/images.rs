//! Translates the reads, writes and queries of images.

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

/// The bits of an instruction's image operands that announce a level of detail, and two gradients.
const LOD: u32 = 2;
const GRAD: u32 = 4;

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

/// Returns the arguments that choose a mip level. `operands` start with the mask of image operands,
/// if there is one. Level 0 needs no argument: every sample of OpenCL C's plain functions names it.
fn level_arguments(
    t: &mut Translator,
    kind: ImageKind,
    operands: Operands,
) -> Result<Vec<Argument>> {
    let mask = operands.get(0).unwrap_or(0);
    if mask & LOD != 0 {
        let lod = t.operand(operands, 1)?;
        return Ok(match lod.bits() {
            Some(0) => Vec::new(),
            _ if lod.ty.is_int() => vec![t.integer_argument(&lod, 32, Class::Signed)?],
            _ => vec![t.argument(lod, Class::Float)?],
        });
    }
    let dimensions = extents(kind).iter().filter(|&&name| name != "array_size");
    let width = dimensions.count().next_power_of_two() as u32;
    let gradient = |position| {
        let gradient = t.operand(operands, position)?;
        let gradient = with_width(t, &gradient, width)?;
        t.argument(gradient, Class::Float)
    };
    (1..=2).filter(|_| mask & GRAD != 0).map(gradient).collect()
}

/// `handles` are the image, and perhaps a sampler. `options` are the image operands.
fn read_pixel(
    t: &mut Translator,
    ty: &Type,
    handles: Vec<Value>,
    at: &Value,
    options: Operands,
) -> Result<Value> {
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
    arguments.extend(level_arguments(t, kind, options)?);
    let pixel = t.builtin(&format!("read_image{suffix}"), &pixel, &arguments)?;
    with_width(t, &pixel, ty.width())
}

pub fn read(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let [image, at] = t.operands(operands)?;
    read_pixel(t, ty, vec![image], &at, operands.from(2))
}

/// A sampled image is a struct of the image and the sampler.
pub fn sample(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let [sampled, at] = t.operands(operands)?;
    let handles = t.members(&sampled)?;
    read_pixel(t, ty, handles, &at, operands.from(2))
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
    let mut arguments = vec![
        t.argument(image, Class::Signed)?,
        coordinates(t, kind, &at)?,
    ];
    arguments.extend(level_arguments(t, kind, operands.from(3))?);
    arguments.push(t.argument(pixel, Class::Signed)?);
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

/// Returns the extent that a mip level has, if level 0 has `extent`.
fn at_level(t: &mut Translator, extent: &Value, level: &Value) -> Result<Value> {
    let bits = extent.ty.bits()?;
    let level = t.resize(level, bits, false)?;
    let level = t.binary_with("and", &level, (bits - 1).into())?;
    let halved = t.binary("lshr", extent, &level)?;
    let is_empty = t.binary_with("icmp eq", &halved, 0)?;
    t.select(&is_empty, &Value::number(&extent.ty, 1), &halved)
}

/// The second operand, if there is one, is a mip level.
pub fn size(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let image = t.operand(operands, 0)?;
    let names = extents(kind_of(&image)?).iter();
    let level = operands.get(1).map(|id| t.value(id)).transpose()?;
    let answers = names.map(|&name| {
        let extent = query(t, ty, &image, name)?;
        match &level {
            Some(level) if name != "array_size" && level.bits() != Some(0) => {
                at_level(t, &extent, level)
            }
            _ => Ok(extent),
        }
    });
    let mut answers: Vec<Value> = answers.collect::<Result<_>>()?;
    answers.resize(ty.width() as usize, Value::zero(ty.scalar()));
    t.compose(ty, answers)
}

pub fn levels(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let image = t.operand(operands, 0)?;
    query(t, ty, &image, "num_mip_levels")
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
