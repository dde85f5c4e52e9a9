//! Has LLVM parse and verify what the builder writes.

use super::*;
use crate::llvm::{Context, Module};

fn accepted(functions: impl IntoIterator<Item = Writer>) -> String {
    let mut assembly = Assembly::default();
    functions.into_iter().for_each(|w| assembly.define(w));
    accepted_module(&assembly)
}

/// Returns the module as LLVM prints it, once LLVM has accepted it.
fn accepted_module(assembly: &Assembly) -> String {
    let text = assembly.to_string();
    let context = Context::new();
    let module = Module::parse_text(&context, &text).unwrap_or_else(|e| panic!("{e}\n{text}"));
    module.verify().unwrap_or_else(|e| panic!("{e}\n{text}"));
    module.print()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[test]
fn constants_keep_their_bits() {
    let mut w = Writer::new(Signature::new("f", Type::VOID, [Type::POINTER]));
    for constant in [
        Type::I8.constant(0x1ff),
        Type::HALF.constant(0x3c00),
        Type::FLOAT.float_constant(-2.0),
        Type::DOUBLE.float_constant(0.5),
        Type::I32.vector(2).constant(7),
        Type::pointer(3).constant(0),
    ] {
        w.store(constant, w.param(0));
    }
    w.ret_void();
    let stored = [
        "i8 -1",
        "half 0xH3C00",
        "float -2.0",
        "double 5.0",
        "<i32 7, i32 7>",
        "ptr addrspace(3) null",
    ];
    assert_has(&accepted([w]), &stored);
}

#[test]
fn types_from_llvm_print_as_llvm_prints_them() {
    let spellings = [
        "i24",
        "<3 x half>",
        "ptr addrspace(4)",
        "[2 x double]",
        "{ float, i1 }",
        r#"target("spirv.Event")"#,
    ];
    let context = Context::new();
    let text = format!("declare void @f({})", spellings.join(", "));
    let module = Module::parse_text(&context, &text).unwrap();
    let params = module.function("f").unwrap().params();
    let types: Vec<Type> = params.map(|param| param.ty().into()).collect();
    let printed: Vec<String> = types.iter().map(Type::to_string).collect();
    assert_eq!(printed, spellings);
    assert_eq!(types[1], Type::HALF.vector(3));
    assert_eq!(types[3], Type::DOUBLE.array(2));
    assert!(types[5].is_opaque());
}

#[test]
fn a_callee_is_declared_unless_it_is_defined() {
    let copied = Param::from(Type::POINTER).with_attributes([ParamAttribute::ByValue(Type::I64)]);
    let external = Signature::new("external", Type::I32, [copied])
        .with_convention(Convention::SpirFunction)
        .with_attributes([Attribute::NoMemory]);
    let own = Signature::new("own", Type::VOID, [Type::I32]).internal();

    let mut caller = Writer::new(Signature::new("caller", Type::VOID, [Type::POINTER]));
    let number = caller.call_in_range(&external, &caller.params(), 1..4);
    let nothing = caller.call(&own, &[number]);
    caller.ret(nothing);
    let mut callee = Writer::new(own);
    callee.ret_void();
    let lines = [
        "declare spir_func i32 @external(ptr byval(i64))",
        "call spir_func range(i32 1, 4) i32 @external(ptr byval(i64) %p0)",
        "define internal void @own(",
    ];
    assert_has(&accepted([caller, callee]), &lines);
}

#[test]
fn loops_and_joins_have_their_phis() {
    let params = [Type::pointer(1), Type::I32];
    let mut w = Writer::new(Signature::new("f", Type::I32, params));
    let [array, count] = [w.param(0), w.param(1)];
    let [zero, one] = [0, 1].map(|bits| Type::I32.constant(bits));
    w.rolled_loop(zero, count, one, |w, index| {
        let address = w.inbounds_element_address(Type::I32, array, index);
        let old = w.compare_exchange(address, zero, one);
        let was_zero = w.compare(Predicate::Eq, old, zero);
        w.unless(was_zero, |w| {
            w.atomic_update(AtomicOp::SMax, address, index);
        });
    });
    let join = w.label();
    let is_empty = w.compare(Predicate::Eq, count, zero);
    let otherwise = w.branch_unless(is_empty, Likelihood::Unlikely);
    w.jump_with(join, vec![one]);
    w.start(otherwise);
    w.jump_with(join, vec![count]);
    let result = w.start_join(join)[0];
    w.ret(result);

    let text = accepted([w]);
    assert_eq!(text.matches("= phi i32").count(), 2);
    assert_has(&text, &["unroll.disable", "i32 1, i32 1000}"]);
}

#[test]
fn steps_that_change_nothing_are_not_written() {
    let mut w = Writer::new(Signature::new("f", Type::VOID, [Type::I32, Type::POINTER]));
    let [number, pointer] = [w.param(0), w.param(1)];
    assert_eq!(w.binary_const(BinaryOp::Add, number, 0), number);
    assert_eq!(w.binary_const(BinaryOp::Mul, number, 1), number);
    assert_eq!(w.resize(number, Type::I32, true), number);
    assert_eq!(w.offset_by(pointer, 0_u32), pointer);
    assert_eq!(w.block_length(), 0);
}

#[test]
fn a_line_table_takes_any_names_and_columns() {
    let mut assembly = Assembly::default();
    let table = assembly.line_table_mut();
    let outer = table.function("outer", "a \"b\"\\é\n.cl", 1);
    let inner = table.function("inner", "", 5);
    let included = table.part_in_file(inner, "part.h");
    let call = table.location(outer, 2, 3, None);
    let inlined = table.location(included, u32::MAX, 70_000, Some(call));
    let mut w = Writer::new(Signature::new("f", Type::VOID, [Type::I32]));
    w.set_source_function(outer);
    w.set_location(inlined);
    w.ret_void();
    assembly.define(w);

    let parts = [
        r#"filename: "a \22b\22\\\C3\A9\0A.cl""#,
        r#"filename: "part.h""#,
        "!DILocation(line: 4294967295, scope:",
        "!DILocation(line: 2, column: 3,",
    ];
    assert_has(&accepted_module(&assembly), &parts);
}
