//! Moves large arrays and structs as bytes.
//!
//! LLVM takes the load or store of such a value apart into one for each scalar, and the time to
//! compile those grows faster than their number. Clang never writes one, but a module may.

use super::binary::{Id, Operands};
use super::fault::{Fault, Result};
use super::translator::{Translator, global_name};
use super::types::Type;
use super::value::{Form, Value};
use crate::space;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

/// A value is large if it has more scalars than this.
const MAX_SMALL: u64 = 128;
/// The most scalars in a value that a function does more with than load and store.
const MAX_COMPUTED: u64 = 4096;

/// What is known about the large values of the function that is being translated.
#[derive(Default)]
pub struct LargeValues {
    /// The private variable that stands for the result of a load, by the id of that result.
    copies: FxHashMap<Id, Value>,
    /// Every word that may be a use of a value, other than by a store. Few functions need this.
    other_uses: Option<FxHashSet<u32>>,
}

/// Fails if a function cannot compute with a value of the type `ty`.
pub fn check_size(ty: &Type) -> Result<()> {
    match ty.scalars() {
        ..=MAX_COMPUTED => Ok(()),
        _ => Err(Fault::unsupported(format!(
            "computing with a value of over {MAX_COMPUTED} scalars"
        ))),
    }
}

/// Does the current load as a copy, if its result is large and only stored. Returns whether it has.
pub fn load(t: &mut Translator, ty: &Type, pointer: &Value, align: u64) -> Result<bool> {
    if ty.scalars() <= MAX_SMALL || has_other_uses(t)? {
        return Ok(false);
    }
    // The memory may change before the value is stored.
    let copy = t.variable(ty, ty.align())?;
    let operands = [copy.clone(), pointer.clone(), size_of(t, ty)];
    t.write_bytes("memcpy", operands, [ty.align(), align])?;
    let id = t.result;
    t.body()?.large_values.copies.insert(id, copy);
    Ok(true)
}

/// Stores `value`, which `id` names, as bytes if it is large and either constant or from [`load`].
/// Returns whether it has.
pub fn store(
    t: &mut Translator,
    pointer: &Value,
    id: Id,
    value: &Value,
    align: u64,
) -> Result<bool> {
    let ty = &value.ty;
    let copy = t.body()?.large_values.copies.get(&id).cloned();
    let (name, source) = match (copy, &value.form) {
        _ if ty.scalars() <= MAX_SMALL => return Ok(false),
        (Some(copy), _) => ("memcpy", copy),
        (None, Form::Members(_)) => ("memcpy", constant(t, value)?),
        (None, Form::Zero | Form::Undefined) => ("memset", Value::zero(&Type::int(8))),
        (None, _) => return Ok(false),
    };
    let operands = [pointer.clone(), source, size_of(t, ty)];
    t.write_bytes(name, operands, [align, ty.align()])?;
    Ok(true)
}

fn size_of(t: &Translator, ty: &Type) -> Value {
    Value::number(&t.size_type(), ty.size())
}

/// Returns the address of a variable that holds `value`, for the current instruction.
fn constant(t: &mut Translator, value: &Value) -> Result<Value> {
    let symbol = format!("softgen.constant.{}", t.offset);
    let (name, space, align) = (global_name(&symbol), space::CONSTANT, value.ty.align());
    let line = t.line(format_args!(
        "{name} = internal addrspace({space}) constant {value}, align {align}"
    ))?;
    t.declarations.insert(symbol, line);
    let address = Form::Expression(name.into());
    Ok(Value::new(&t.pointer_type(space), address))
}

/// Returns whether anything but a store may use the result of the current load.
fn has_other_uses(t: &mut Translator) -> Result<bool> {
    let (index, result) = (t.index, t.result);
    let body = t.body()?;
    let blocks = &index.function(body.function)?.blocks;
    let uses = body.large_values.other_uses.get_or_insert_with(|| {
        let instructions = blocks.iter().flat_map(|block| block.instructions);
        let uses = instructions.map(|it| match it.op() {
            Some(Op::Load) => it.operands.from(2),
            Some(Op::Store) => Operands(it.operands.0.get(..1).unwrap_or_default()),
            _ => it.operands,
        });
        uses.flat_map(|operands| operands.0).copied().collect()
    });
    Ok(uses.contains(&result))
}
