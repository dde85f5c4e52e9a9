//! Tests that a program gets the declarations of Intel's functions however it comes to name one.

use crate::builtin::Builtin;
use crate::frontend::compile_source;
use crate::llvm::Context;

/// Compiles a kernel that calls `function` after `preamble`, and returns the built-ins that it calls.
fn builtins_called(preamble: &str, function: &str, options: &[&str]) -> Vec<&'static str> {
    let source =
        format!("{preamble}\nkernel void k(global float *p) {{ *p = {function}(*p, 0u); }}");
    let module = compile_source(&Context::new(), &source, 64, options).unwrap();
    let builtins = module.functions().filter_map(Builtin::declared_by);
    builtins.map(Builtin::name).collect()
}

const SHUFFLE: &str = "intel_sub_group_shuffle";
const JOIN: &str = "#define JOIN(a, b) a##b";
const PASTED: &str = "JOIN(in, tel_sub_group_shuffle)";

#[test]
fn the_name_may_be_written_or_pasted_or_come_from_an_option() {
    assert_eq!(builtins_called("", SHUFFLE, &[]), [SHUFFLE]);
    assert_eq!(builtins_called(JOIN, PASTED, &[]), [SHUFFLE]);
    assert_eq!(
        builtins_called("", "F", &[&format!("-DF={SHUFFLE}")]),
        [SHUFFLE]
    );
}

#[test]
fn the_name_may_come_from_an_included_file() {
    let header = std::env::temp_dir().join(format!("softgen-shuffle-{}.h", std::process::id()));
    std::fs::write(&header, format!("#define F {SHUFFLE}\n")).unwrap();
    let called = builtins_called(&format!("#include {header:?}"), "F", &[]);
    std::fs::remove_file(header).unwrap();
    assert_eq!(called, [SHUFFLE]);
}

/// Without the declarations this program would still build, but would call its own function.
#[test]
fn a_programs_overload_does_not_hide_the_others() {
    let own = format!(
        "{JOIN}\n__attribute__((overloadable)) bool {PASTED}(bool x, uint y) {{ return x; }}"
    );
    assert_eq!(builtins_called(&own, PASTED, &[]), [SHUFFLE]);
}

/// The header defines the macro `__SG_FUNCTION`, which shows whether it has been read.
#[test]
fn other_programs_do_not_read_the_header() {
    let preamble = "// This is no intel_ function, and nothing is included.
        #ifdef __SG_FUNCTION
        #error the header has been read
        #endif
        float intel_sub_group_helper(float x, uint y) { return x; }";
    assert_eq!(
        builtins_called(preamble, "intel_sub_group_helper", &[]),
        [""; 0]
    );
}

#[test]
fn the_log_has_each_error_once() {
    let source =
        format!("{JOIN}\nkernel void k(global int *p) {{ *p = missing + {PASTED}(1, 0); }}");
    let error = compile_source(&Context::new(), &source, 64, &[])
        .err()
        .unwrap();
    let log = error.to_string();
    assert_eq!(log.matches("error: ").count(), 1, "{log}");
}
