//! Turns each call of `printf` into a call of a function that packs the arguments and hands them to
//! the driver, which does the formatting.

use super::function::{self, callee};
use crate::Result;
use crate::assembly::{Assembly, CastOp, Operand, Type, Writer};
use crate::builtin::Primitive;
use crate::llvm::{self, Editor, Module, TypeKind, Value};
use softgen_abi::service::{PrintfArg, PrintfKind, SERVICE_OPERANDS, Service};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

pub const SYMBOL: &str = "printf";

pub fn lower(module: &mut Module) -> Result<()> {
    let packers = module.edit(redirect_calls)?;
    function::link(module, &packers)
}

/// Returns the definitions of the functions that the calls now go to. Calls with the same types of
/// arguments share one, which is not variadic.
fn redirect_calls(editor: &Editor) -> Result<Assembly> {
    let mut assembly = Assembly::default();
    let printf = editor.module().function(SYMBOL);
    let Some(printf) = printf.filter(|f| f.is_declaration()) else {
        return Ok(assembly);
    };
    let calls: Vec<_> = printf
        .users()
        .filter(|user| user.callee() == Some(printf))
        .collect();
    let mut packers = HashMap::new();
    for call in calls {
        let ty = call.type_of_call();
        let packer = match packers.entry(ty) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let args = describe_arguments(call)?;
                let packer = editor.declare(SYMBOL, ty);
                function::define(&mut assembly, packer, |w| generate(w, &args));
                *new.insert(packer)
            }
        };
        editor.redirect_call(call, packer);
    }
    Ok(assembly)
}

/// Describes the arguments that follow the format.
fn describe_arguments(call: Value) -> Result<Vec<PrintfArg>> {
    if call.arguments().len() == 0 {
        return Err("printf is called without a format".into());
    }
    let types = call.arguments().skip(1).map(Value::ty);
    let refuse = |ty| format!("printf cannot print a value of type {ty:?}").into();
    types
        .map(|ty| describe(ty).ok_or_else(|| refuse(ty)))
        .collect()
}

fn describe(ty: llvm::Type) -> Option<PrintfArg> {
    let (element, elements) = match ty.kind() {
        TypeKind::LLVMVectorTypeKind => ty.elements()?,
        _ => (ty, 1),
    };
    let (kind, bits) = match element.kind() {
        TypeKind::LLVMPointerTypeKind => (PrintfKind::Pointer, 64),
        TypeKind::LLVMIntegerTypeKind => (PrintfKind::Integer, element.bits()?),
        _ => (PrintfKind::Float, element.bits()?),
    };
    matches!(bits, 8 | 16 | 32 | 64).then_some(PrintfArg {
        kind,
        element_size: (bits / 8) as u8,
        elements: elements.try_into().ok()?,
    })
}

fn generate(w: &mut Writer, args: &[PrintfArg]) {
    let size = args.iter().map(|arg| arg.size() as u64).sum();
    let address = match size {
        0 => Type::I64.constant(0),
        _ => pack(w, args, size),
    };
    let format = w.cast(CastOp::PtrToInt, w.param(0), Type::I64);
    let service = Type::I32.constant(Service::Printf as u64);
    let mut operands = vec![service, format, address, Type::I64.constant(size)];
    operands.resize(1 + SERVICE_OPERANDS, Type::I64.constant(0));
    let host_call = callee(Primitive::HostCall.name(), Type::I64, &operands);
    let status = w.call(&host_call, &operands);
    let status = w.cast(CastOp::Trunc, status, Type::I32);
    w.ret(status);
}

/// Stores the arguments in a private buffer of `size` bytes, and returns its address as an integer.
fn pack(w: &mut Writer, args: &[PrintfArg], size: u64) -> Operand {
    let buffer = w.aligned_variable(Type::I64.array(size / 8), 8);
    let store = |w: &mut Writer, offset: usize, value| {
        let offset = Type::I64.constant(offset as u64);
        let address = w.inbounds_element_address(Type::I8, buffer, offset);
        w.store_aligned(value, address, 8);
    };
    let mut offset = 0;
    for (index, arg) in args.iter().enumerate() {
        let mut value = w.param(index + 1);
        if arg.kind == PrintfKind::Pointer {
            value = w.cast(CastOp::PtrToInt, value, Type::I64);
        }
        store(w, offset, Type::I64.constant(arg.header()));
        store(w, offset + PrintfArg::HEADER_SIZE, value);
        offset += arg.size();
    }
    w.cast(CastOp::PtrToInt, buffer, Type::I64)
}
