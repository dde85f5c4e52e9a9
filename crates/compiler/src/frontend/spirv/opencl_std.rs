//! Translates `OpExtInst`. Nearly every instruction of the set `OpenCL.std` is the built-in of its
//! name, and a prefix `s_` or `u_` gives the sign of its integers.

use super::arithmetic::{check_float_result, rounding_suffix};
use super::binary::Operands;
use super::builtin_calls::{Argument, Passing, mangled, width_suffix};
use super::fault::{Fault, Result, require};
use super::index::InstructionSet;
use super::translator::{Item, Translator};
use super::types::Type;
use super::value::{Value, list};
use crate::builtin::signature::Class;
use crate::space;
use spirv::OpenclStd100Op as Std;

pub fn extended_instruction(t: &mut Translator, operands: Operands) -> Result<()> {
    match t.index.set(operands.word(2)?)? {
        InstructionSet::OpenCl => {
            let ty = t.ty(operands.word(0)?)?;
            t.result = operands.word(1)?;
            let op = operands.case(3, Std::from_u32)?;
            let value = translate(t, op, &ty, operands.from(4))?;
            t.define(t.result, Item::result(&ty, value)?)
        }
        InstructionSet::Debug { .. } => {
            t.debug_instruction(operands.from(2));
            Ok(())
        }
        InstructionSet::NonSemantic => Ok(()),
        InstructionSet::Unknown(name) => Err(Fault::unsupported(format!("the set '{name}'"))),
    }
}

fn translate(t: &mut Translator, op: Std, ty: &Type, operands: Operands) -> Result<Value> {
    let rounding = || rounding_suffix(operands.word(3)?);
    match op {
        Std::vloadn => load(t, ty, operands, "vload"),
        Std::vload_half | Std::vload_halfn => load(t, ty, operands, "vload_half"),
        Std::vloada_halfn => load(t, ty, operands, "vloada_half"),
        Std::vstoren => store(t, operands, "vstore", ""),
        Std::vstore_half | Std::vstore_halfn => store(t, operands, "vstore_half", ""),
        Std::vstore_half_r | Std::vstore_halfn_r => store(t, operands, "vstore_half", rounding()?),
        Std::vstorea_halfn => store(t, operands, "vstorea_half", ""),
        Std::vstorea_halfn_r => store(t, operands, "vstorea_half", rounding()?),
        Std::prefetch => Ok(Value::undefined(&Type::void())),
        Std::printf => printf(t, operands),
        _ => plain_call(t, op, ty, operands),
    }
}

fn plain_call(t: &mut Translator, op: Std, ty: &Type, operands: Operands) -> Result<Value> {
    let full_name = format!("{op:?}");
    let (mut name, class) = match (op, full_name.split_once('_')) {
        (Std::fclamp, _) => ("clamp", Class::Float),
        (Std::fmax_common, _) => ("max", Class::Float),
        (Std::fmin_common, _) => ("min", Class::Float),
        (Std::nan | Std::shuffle | Std::shuffle2, _) => (full_name.as_str(), Class::Unsigned),
        (_, Some(("u", name))) => (name, Class::Unsigned),
        (_, Some(("s", name))) => (name, Class::Signed),
        _ => (full_name.as_str(), Class::Signed),
    };
    // OpenCL C has the less accurate functions only for `float`.
    if let Some(("native" | "half", accurate)) = name.split_once('_')
        && *ty.scalar() != Type::float(32)
    {
        name = accurate;
    }
    let mut arguments = Vec::new();
    for (position, value) in t.values(operands)?.into_iter().enumerate() {
        let is_low_half = op == Std::s_upsample && position == 1;
        let class = if is_low_half { Class::Unsigned } else { class };
        arguments.push(t.argument(value, class)?);
    }
    require!(!arguments.is_empty(), "it has too few operands");
    let result = result_type(op, &arguments)?;
    check_float_result(t, &result)?;
    t.builtin(name, &result, &arguments)
}

/// Returns the type that the built-in gives its result.
fn result_type(op: Std, arguments: &[Argument]) -> Result<Type> {
    let first = &arguments[0].value.ty;
    let last = &arguments[arguments.len() - 1].value.ty;
    Ok(match op {
        Std::length | Std::distance | Std::fast_length | Std::fast_distance => {
            first.scalar().clone()
        }
        Std::ilogb => first.with_scalar(&Type::int(32)),
        Std::nan => first.with_scalar(&Type::float(first.bits()?)),
        Std::s_upsample | Std::u_upsample => first.with_scalar(&Type::int(2 * first.bits()?)),
        Std::shuffle | Std::shuffle2 => last.with_scalar(first.scalar()),
        Std::step | Std::smoothstep => last.clone(),
        _ => first.clone(),
    })
}

/// Passes the offset and the pointer of a load or store of `vector` by the built-in `name`.
fn place(
    t: &mut Translator,
    operands: Operands,
    name: &str,
    vector: &Type,
) -> Result<[Argument; 2]> {
    let pointee = match name.ends_with("half") {
        true => mangled(&Type::float(16), Class::Float)?,
        false => mangled(vector.scalar(), Class::Unsigned)?,
    };
    let offset = Passing::Size(0).apply(t, vector, operands)?;
    Ok([
        offset,
        Argument::pointer(t.operand(operands, 1)?, &pointee)?,
    ])
}

fn load(t: &mut Translator, ty: &Type, operands: Operands, name: &str) -> Result<Value> {
    let arguments = place(t, operands, name, ty)?;
    let result = match name.ends_with("half") {
        true => ty.with_scalar(&Type::float(32)),
        false => ty.clone(),
    };
    t.builtin(&format!("{name}{}", width_suffix(ty)), &result, &arguments)
}

fn store(t: &mut Translator, operands: Operands, name: &str, rounding: &str) -> Result<Value> {
    let data = Passing::U(0).apply(t, &Type::void(), operands)?;
    let [offset, pointer] = place(t, operands.from(1), name, &data.value.ty)?;
    let name = format!("{name}{}{rounding}", width_suffix(&data.value.ty));
    t.builtin(&name, &Type::void(), &[data, offset, pointer])
}

/// SYCL's format may be in any address space.
pub fn printf(t: &mut Translator, operands: Operands) -> Result<Value> {
    let (constant, int) = (t.pointer_type(space::CONSTANT), Type::int(32));
    let format = t.operand(operands, 0)?;
    let mut arguments = vec![t.reinterpret(&format, &constant)?];
    for value in t.values(operands.from(1))? {
        let is_promoted = value.ty.is_int() && !value.ty.is_vector() && value.ty.bits()? < 8;
        arguments.push(match is_promoted {
            true => t.resize(&value, 32, false)?,
            false => value,
        });
    }
    let declaration = format!("declare spir_func i32 @printf({constant}, ...)\n");
    t.declarations.insert("printf".into(), declaration);
    let arguments = list(arguments);
    let call = format!("call spir_func i32 ({constant}, ...) @printf({arguments})");
    t.emit(&int, call)
}
