//! Tests that source locations survive the preparation of a kernel, and change none of its code.

use super::*;
use crate::frontend::{compile_source, describe};
use crate::llvm::{Context, DebugLocation, Opcode};
use softgen_abi::kernel::{Arch, GroupShape};
use std::iter::successors;

const NESTED_CALLS: &str = "__attribute__((overloadable)) void put(global int *p) {
    { *p = 1; }
}
void twice(global int *p) { put(p); put(p + 7); }
kernel void k(global int *p, global int *count) {
    twice(p);
    atomic_inc(count);
}";

/// Clang's line tables alone would keep `simplifycfg` from merging the branches of these loops.
const NESTED_LOOPS: &str = "kernel void k(global volatile int *p) {
    while (1) {
        if (p[0]) break;
        do { p[1] = 2; } while (p[2]);
    }
    for (int i = 0; i < p[3]; i++) p[i] = i;
}";

fn compiled(source: &str, options: &[&str]) -> Module {
    compile_source(&Context::new(), source, 64, options).unwrap()
}

fn prepared(mut module: Module) -> Module {
    let variant = Variant {
        group: GroupShape::Fixed([16, 1, 1]),
        sub_group_size: None,
        max_sub_group_size: None,
        lanes: None,
        small_ids: true,
        has_offset: true,
        large_surfaces: false,
        interior_pointers: false,
        independent_sub_groups: false,
        constants: Vec::new(),
        checked: false,
        finds_nan: false,
        interruptible: false,
    };
    let target = Target {
        arch: Arch::X86_64,
        tune: "generic".into(),
        features: Vec::new(),
        vector_bits: 128,
        fast_gather: false,
    };
    let program = describe(&module).unwrap();
    prepare(&mut module, &program.kernels[0], &variant, &target).unwrap();
    module.verify().unwrap();
    module
}

fn instructions(module: &Module) -> impl Iterator<Item = Value<'_>> {
    module.function(KERNEL).unwrap().instructions()
}

/// Describes the inlining chain of each instruction with this opcode, innermost call first.
fn chains(module: &Module, opcode: Opcode) -> Vec<Vec<String>> {
    let describe = |at: DebugLocation| {
        let function = at.function().unwrap();
        assert_eq!([at.file(), function.file()], ["<source>"; 2]);
        format!(
            "{}@{} {}:{}",
            function.name(),
            function.line(),
            at.line(),
            at.column()
        )
    };
    instructions(module)
        .filter(|instruction| instruction.opcode() == Some(opcode))
        .map(|instruction| successors(instruction.debug_location(), |at| at.inlined_at()))
        .map(|chain| chain.map(describe).collect())
        .collect()
}

#[test]
fn an_instruction_keeps_the_calls_through_which_it_was_inlined() {
    // A binary from another compiler may have full debug information, with nested scopes.
    for options in [&[][..], &["-debug-info-kind=standalone"]] {
        let module = prepared(compiled(NESTED_CALLS, options));
        assert_eq!(
            chains(&module, Opcode::LLVMStore),
            [
                ["put@1 2:10", "twice@4 4:29", "k@5 6:5"],
                ["put@1 2:10", "twice@4 4:37", "k@5 6:5"],
            ]
        );
        assert!(instructions(&module).all(|each| each.callee().is_none()));
    }
}

#[test]
fn library_code_has_the_location_of_its_call() {
    let module = prepared(compiled(NESTED_CALLS, &[]));
    assert_eq!(chains(&module, Opcode::LLVMAtomicRMW), [["k@5 7:5"]]);
}

#[test]
fn the_code_is_the_same_without_line_tables() {
    let opcodes = |module: &Module| instructions(module).map(Value::opcode).collect::<Vec<_>>();
    for source in [NESTED_CALLS, NESTED_LOOPS] {
        let mut stripped = compiled(source, &[]);
        stripped.run_pipeline("strip", None).unwrap();
        let stripped = prepared(stripped);
        assert!(instructions(&stripped).all(|each| each.debug_location().is_none()));
        assert_eq!(
            opcodes(&prepared(compiled(source, &[]))),
            opcodes(&stripped)
        );
    }
}

#[test]
fn a_loop_is_unrolled_only_to_move_a_small_array_into_registers() {
    let stores_to_array = |pragma: &str, length: u32, index: &str| {
        let source = format!(
            "kernel void k(global uint *p) {{
                uint a[{length}] = {{0}}, x = p[0];
                {pragma}
                for (int i = 0; i < {length}; i++) {{ {} a[{index}] = x; }}
                p[0] = a[1] + a[{length} - 1];
            }}",
            "x = (x ^ x >> 3) * p[1];".repeat(20)
        );
        chains(&prepared(compiled(&source, &[])), Opcode::LLVMStore).len() - 1
    };
    assert_eq!(stores_to_array("", 8, "i"), 0);
    assert_eq!(stores_to_array("", 8, "x % 8"), 1);
    assert_eq!(stores_to_array("", 100, "i"), 1);
    assert_eq!(stores_to_array("#pragma unroll", 100, "i"), 0);
    assert_eq!(stores_to_array("#pragma nounroll", 8, "i"), 1);
}
