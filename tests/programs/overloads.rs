//! Programs that give their own functions, variables and types the names of built-ins.

use crate::common::*;
use crate::support::*;

const OWN: &str = "#define OWN __attribute__((overloadable))
    typedef struct { float2 v; } Pair;\n";

/// Checks the value of an expression that follows `declarations`, and that the log is empty.
#[track_caller]
fn check(gpu: &Gpu, declarations: &str, expression: &str, expected: i32) {
    let source =
        format!("{OWN}{declarations}\nkernel void k(global int *out) {{ *out = {expression}; }}");
    let program = gpu.build(&source, "");
    let outcome = (stored_value(&program), program.log());
    assert_eq!(outcome, (expected, String::new()), "{source}");
}

#[test]
fn an_overload_leaves_the_builtins_callable() {
    let gpu = Gpu::new(HSW);
    let both = "10 * clamp(0.5f, 0.0f, 1.0f) + clamp(1, 2, 3.0f)";
    for head in ["OWN", "static OWN", "inline OWN", "static inline", ""] {
        let own = format!("{head} int clamp(int x, int low, float high) {{ return 100; }}");
        check(&gpu, &own, both, 105);
    }
    let own = "OWN int clamp(int x, int low, float high) { return 100; }";
    for expression in [
        "10 * (clamp)(0.5f, 0.0f, 1.0f)",
        "((void)0, 10 * clamp(clamp(0.5f, 0.0f, 1.0f), 0.0f, clamp(1, 2, 3.0f) - 99.0f))",
        "((float2)(clamp(5.5f, 0.0f, 9.0f), clamp(1, 2, 3.0f))).x",
        "({ { int clamp = 1; (void)clamp; } clamp(0.5f, 0.0f, 1.0f); }) * 10",
        "({ int clamp = 5; clamp; })",
        "sizeof(clamp((char)1, (char)2, (char)3)) * 5",
    ] {
        check(&gpu, own, expression, 5);
    }
    let at_file_scope = format!("{own} constant int size = sizeof(clamp(1L, 2L, 3L));");
    check(&gpu, &at_file_scope, "size", 8);
    let pasted = format!("{own}\n#define JOIN(a, b) a##b");
    check(&gpu, &pasted, "10 * JOIN(cl, amp)(0.5f, 0.0f, 1.0f)", 5);
}

/// Clang knows some of these names from C's library as well.
#[test]
fn every_kind_of_builtin_can_be_extended_to_a_new_type() {
    let gpu = Gpu::new(SKL);
    for (name, arguments, expected) in [
        ("exp", "0.0f", 1),
        ("pow", "2.0f, 3.0f", 8),
        ("sqrt", "16.0f", 4),
        ("abs", "-3", 3),
        ("isnan", "NAN", 1),
        ("convert_int_sat", "1e20f", i32::MAX),
        ("get_global_size", "0", 1),
        ("ctz", "8", 3),
        ("sub_group_reduce_add", "5", 5),
        ("intel_sub_group_shuffle", "6, 0", 6),
    ] {
        let own = format!("OWN int {name}(Pair pair) {{ return {name}({arguments}); }}");
        check(&gpu, &own, &format!("{name}((Pair){{0}})"), expected);
    }
}

#[test]
fn an_overload_may_call_the_builtin_and_come_before_or_after_a_use() {
    let gpu = Gpu::new(SKL_NEO);
    let prototype = "OWN float dot(Pair a, Pair b);";
    let definition = "OWN float dot(Pair a, Pair b) { return dot(a.v, b.v); }";
    let user = "float use(void) { return dot((float3)(1), (float3)(10)); }";
    let in_block = format!("void declare(void) {{ {prototype} }}");
    for parts in [
        [definition, user, ""],
        [user, definition, ""],
        [prototype, user, definition],
        [&in_block, user, definition],
    ] {
        let pairs = "use() + dot((Pair){(float2)(1, 2)}, (Pair){(float2)(3, 4)})";
        check(&gpu, &parts.join("\n"), pairs, 41);
    }
}

#[test]
fn an_overload_may_be_declared_in_a_block() {
    let own = "int inner(void) {
            OWN int clamp(int, int, float);
            return clamp(1.0f, 2.0f, 3.0f) + clamp(1, 2, 3.0f);
        }
        OWN int clamp(int x, int low, float high) { return 100; }";
    check(&Gpu::new(HSW), own, "inner()", 102);
}

/// Programs do this on devices that lack `cl_khr_int64_base_atomics`.
#[test]
fn a_wide_atomic_can_be_made_of_narrow_ones() {
    let source = "__attribute__((overloadable)) void atom_add(volatile global ulong *p, ulong x) {
        volatile global uint *words = (volatile global uint *)p;
        uint low = x, old = atom_add(words, low);
        atom_add(words + 1, (uint)(x >> 32) + (old + low < old));
    }
    kernel void k(global ulong *sum) { atom_add(sum, 0x1f0000001ul); }";
    for spec in [HSW, SKL, BXT_NEO] {
        let gpu = Gpu::new(spec);
        let sum = gpu.zeroed::<u64>(1);
        gpu.kernel(source, "-Werror").run(&[&sum], &[1000], None);
        assert_eq!(sum.read(), [1000 * 0x1_f000_0001], "{spec}");
    }
}

#[test]
fn a_function_with_a_builtins_parameters_replaces_that_overload() {
    let gpu = Gpu::new(HSW);
    for head in ["OWN", "static OWN"] {
        let own = format!("{head} int max(int a, int b) {{ return 100; }}");
        check(&gpu, &own, "max(1, 2) + 10 * max(0.5f, 0.25f)", 105);
    }
    let prototype = "OWN int max(int a, int b);";
    check(&gpu, prototype, "max(1, 2) + 10 * max(0.5f, 0.25f)", 7);
    let later = "OWN float max(Pair a) { return max(a.v.x, a.v.y); }
        static OWN int max(int a, int b) { return 100; }";
    check(&gpu, later, "max(1, 2) + max((Pair){(float2)(3, 4)})", 104);
}

/// The real drivers refuse these, but release 0.1 built them.
#[test]
fn other_uses_of_a_builtins_name_hide_it() {
    let gpu = Gpu::new(HSW);
    let plain = "static int max(int a, int b) { return 100; }";
    check(&gpu, plain, "max(1.0f, 2.0f)", 100);
    check(&gpu, "static constant int step = 3;", "step", 3);
    check(&gpu, "typedef int step; enum { mix = 4 };", "(step)mix", 4);

    // With the built-ins beside it, the call would be ambiguous.
    let source = "static int max(long a, short b) { return 100; }
        kernel void k(global int *out) { *out = max(1u, 2.0f); }";
    let program = gpu.build(source, "");
    assert_eq!(stored_value(&program), 100);
    let log = program.log();
    assert!(
        log.starts_with("warning: ") && log.contains("ambiguous"),
        "{log}"
    );
    assert_eq!(gpu.build(source, "-w").log(), "");
}

#[test]
fn a_faulty_program_with_an_overload_reports_only_its_own_fault() {
    let gpu = Gpu::new(HSW);
    let program = gpu.program(format!(
        "{OWN}OWN float dot(Pair a, Pair b) {{ return dot(a.v, b.v) + missing; }}"
    ));
    assert_refused(&program, "", CL_BUILD_PROGRAM_FAILURE, "'missing'");
    assert_eq!(program.log().matches("error: ").count(), 1);
}
