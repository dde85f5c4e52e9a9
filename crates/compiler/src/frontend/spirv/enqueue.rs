//! Translates device-side enqueue into the calls that clang makes for it.
//!
//! SPIR-V enqueues a function and a number of bytes. The driver expects the name of a kernel, and a
//! block literal that starts with its own size and alignment. So the bytes are copied behind such a
//! header, and the function gets a kernel that steps over it.

use super::binary::{Id, Operands};
use super::builtin_calls::{Argument, Passing};
use super::fault::{Result, require};
use super::translator::{Translator, global_name};
use super::types::Type;
use super::value::{Form, Value, list};
use crate::assembly::Quoted;
use crate::space;
use std::hash::BuildHasher;

/// The bytes that the size and the alignment take in a literal.
const HEADER_SIZE: u64 = 8;

/// Returns a generic pointer to the name of the kernel for the function `id`.
pub fn block_name(t: &mut Translator, id: Id) -> Result<Value> {
    // The hash keeps the name from meeting another module's when they are linked.
    let module = *t
        .module_hash
        .get_or_insert_with(|| rustc_hash::FxBuildHasher.hash_one(&**t.input.bytes));
    let kernel = format!("__spirv_{module:x}_block_invoke_{id}");
    let name = global_name(&format!("{kernel}.name"));
    if t.symbols.insert(kernel.clone()) {
        let text = block_kernel(t, id, &kernel).inspect_err(|_| _ = t.symbols.remove(&kernel))?;
        let (size, bytes) = (kernel.len() + 1, format!("{kernel}\0"));
        let text = t.line(format_args!(
            "{name} = private addrspace({}) constant [{size} x i8] c{} {text}",
            space::CONSTANT,
            Quoted(&bytes)
        ))?;
        t.text += &text;
    }
    let name = Value::new(
        &t.pointer_type(space::CONSTANT),
        Form::Expression(name.into()),
    );
    t.reinterpret(&name, &t.pointer_type(space::GENERIC))
}

/// Returns the definition of the kernel, in which the bytes lie as far into the literal as its
/// alignment says.
fn block_kernel(t: &Translator, id: Id, symbol: &str) -> Result<String> {
    let callee = t.callee(id)?;
    let generic = t.pointer_type(space::GENERIC);
    let is_local = |param: &super::functions::Param| param.ty.space() == Some(space::LOCAL);
    require!(
        callee.result.is_void()
            && callee.params.first().is_some_and(|it| it.ty == generic)
            && callee.params[1..].iter().all(is_local),
        "the function that is enqueued must take a generic pointer and local ones"
    );
    let params = callee.params.iter().enumerate();
    let params = list(params.map(|(position, it)| format!("{} %p{position}", it.ty)));
    let locals = (1..).map(|position: usize| format!("%p{position}"));
    let call = callee.spell(["%bytes".into()].into_iter().chain(locals));
    Ok(format!(
        "define spir_kernel void {}({params}) convergent nounwind {{ \
         %field = getelementptr i32, {generic} %p0, i32 1 \
         %align = load i32, {generic} %field \
         %bytes = getelementptr i8, {generic} %p0, i32 %align \
         call {call} ret void }}",
        global_name(symbol)
    ))
}

/// Returns a generic pointer to a new literal. The operands are the address, the size and the
/// alignment of its contents.
fn literal(t: &mut Translator, operands: Operands) -> Result<Value> {
    let contents = t.operand(operands, 0)?;
    let size = t.constant(operands.word(1)?)? as u32;
    let align = t.constant(operands.word(2)?)?.max(HEADER_SIZE);
    require!(
        align.is_power_of_two() && align <= 1 << 16,
        "{align} is no alignment"
    );
    let whole_size = align + u64::from(size);
    let literal = t.variable(&Type::array(&Type::int(8), whole_size)?, align)?;
    let header = Value::number(&Type::int(64), align << 32 | whole_size);
    t.store(&literal, &header)?;
    let text = format!("getelementptr i8, {literal}, i32 {align}");
    let start = t.emit(&literal.ty, text)?;
    t.write_bytes("memcpy", [start, contents, Value::int(size)], [align, 1])?;
    t.reinterpret(&literal, &t.pointer_type(space::GENERIC))
}

/// The Khronos translator passes the range and the sizes of local memory by their addresses, though
/// the specification has them as values. Both are accepted.
pub fn enqueue_kernel(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    use Passing::{Block, Generic, U, Uint};
    let passing = [
        U(0),
        Uint(1),
        Uint(3),
        Generic(4, "v"),
        Generic(5, "v"),
        Block(6),
    ];
    let arguments = passing.into_iter().map(|it| it.apply(t, ty, operands));
    let mut arguments: Vec<Argument> = arguments.collect::<Result<_>>()?;
    let range = dereference(t, operands.word(2)?)?;
    arguments.insert(2, Argument::pointer(t.spill(&range)?, "v")?);
    arguments.push(Argument::pointer(literal(t, operands.from(7))?, "v")?);

    let mut sizes = Vec::new();
    for &id in operands.from(10).0 {
        let size = dereference(t, id)?;
        sizes.push(t.resize(&size, t.index.pointer_bits, false)?);
    }
    arguments.push(Argument::new(Value::int(sizes.len() as u32), "j"));
    let sizes = t.compose(&Type::array(&t.size_type(), sizes.len() as u64)?, sizes)?;
    arguments.push(Argument::pointer(t.spill(&sizes)?, "v")?);
    let name = "__enqueue_kernel_events_varargs";
    let status = t.builtin(name, &Type::int(32), &arguments)?;
    t.integer_result(&status, ty)
}

/// Returns the value `id`, or what it points to if it is a pointer.
fn dereference(t: &mut Translator, id: Id) -> Result<Value> {
    let value = t.value(id)?;
    match value.ty.space() {
        Some(_) => t.load(&t.pointee(&value.ty)?, &value),
        None => Ok(value),
    }
}

/// The operands are the global size, the local size and the offset, each a number or an array with
/// one for each dimension. The struct has the number of dimensions and then the offset first.
pub fn build_range(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let [global, local, offset] = t.operands(operands)?;
    let mut members = vec![Value::int(global.ty.member_count().max(1) as u32)];
    for (position, given) in (1..).zip([offset, global, local]) {
        let array = ty.member(position)?;
        let mut sizes = t.members(&given)?;
        sizes.resize(3, Value::zero(array.member(0)?));
        members.push(t.compose(array, sizes)?);
    }
    t.compose(ty, members)
}
