//! Turns each call of `printf` into one that packs its arguments and hands them to the driver.

use super::signature::mangle;
use super::text::{Function, Operand, Text};
use crate::Result;
use crate::llvm::{Module, Type, TypeKind, Value, edit};
use softgen_abi::service::{self, PrintfArg, PrintfKind};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

pub const SYMBOL: &str = "printf";

/// Calls with the same types of arguments share a function, which is not variadic.
pub fn lower(module: &Module) -> Result<()> {
    let Some(printf) = module.function(SYMBOL).filter(|f| f.is_declaration()) else {
        return Ok(());
    };
    let calls: Vec<_> = printf
        .users()
        .filter(|user| user.callee() == Some(printf))
        .collect();
    let (mut forms, mut text) = (HashMap::new(), Text::default());
    for call in calls {
        let ty = edit::type_of_call(call);
        let form = match forms.entry(ty) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let args = describe_arguments(call)?;
                let form = edit::declare(module, SYMBOL, ty);
                text.define(form, |f| generate(f, &args));
                *new.insert(form)
            }
        };
        edit::redirect(module, call, form);
    }
    text.link_into(module)
}

/// The arguments after the format.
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

fn describe(ty: Type) -> Option<PrintfArg> {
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

fn generate(f: &mut Function, args: &[PrintfArg]) {
    let number = |value: usize| Operand::new("i64", value);
    let size = args.iter().map(|arg| arg.size()).sum();
    let mut address = number(0);
    if size != 0 {
        let block = f.alloca(format!("[{} x i64]", size / 8), 8);
        let store = |f: &mut Function, offset, value: &Operand| {
            let pointer = f.element("i8", &block, &number(offset));
            f.store(value, &pointer, 8);
        };
        let mut offset = 0;
        for (index, arg) in args.iter().enumerate() {
            let mut value = f.param(index + 1);
            if arg.kind == PrintfKind::Pointer {
                value = f.cast("ptrtoint", &value, "i64");
            }
            store(f, offset, &Operand::new("i64", arg.header()));
            store(f, offset + PrintfArg::HEADER_SIZE, &value);
            offset += arg.size();
        }
        address = f.cast("ptrtoint", &block, "i64");
    }
    let format = f.cast("ptrtoint", &f.param(0), "i64");
    let mut operands = vec![
        Operand::new("i32", service::PRINTF),
        format,
        address,
        number(size),
    ];
    operands.resize(7, number(0));
    let status = f.call("i64", &mangle("__sg_host_call", "jmmmmmm"), &operands);
    let status = f.cast("trunc", &status, "i32");
    f.ret(&status);
}
