//! What the front end accepts and refuses, and build options.

use crate::common::*;
use crate::support::*;
use std::fs;

#[test]
fn errors_name_their_line_column_and_cause() {
    let gpu = Gpu::new(BDW);
    let cases = [
        (
            "kernel void k(global int *p) {\n  *p = nothing; }",
            "<source>:2:8: error: use of undeclared",
        ),
        (
            "int f(int);\nkernel void k(global int *p) { *p = f(1); }",
            "<source>:2:37: error: function 'f' is not defined",
        ),
        (
            "extern constant int c; kernel void k(global int *p) { *p = c; }",
            "variable 'c' is not defined",
        ),
        (
            "int g(int); int f(int x) { return g(x); } int g(int x) { return f(x); }
          kernel void k(global int *p) { *p = f(1); }",
            "recursion",
        ),
        (
            "kernel void k(void) { __asm__ volatile(\"mov (M1, 16)\"); }",
            "inline assembly",
        ),
        ("kernel void k(global double *p) { *p = 1; }", "cl_khr_fp64"),
        (
            "typedef struct { int a[257]; } Big; kernel void k(Big b) {}",
            "CL_DEVICE_MAX_PARAMETER_SIZE of 1024",
        ),
        (
            "kernel __attribute__((intel_reqd_sub_group_size(4))) void k(void) {}",
            "sub-group size of 4",
        ),
        (
            "constant char c[1 << 30] = {1}; kernel void k(global int *p) { *p = c[*p]; }",
            "more than 256 MiB",
        ),
        (
            "kernel void k(global float *p) { *p = __builtin_tanf(*p); }",
            "<source>:1:39: error: the `__builtin_` function or pragma behind 'llvm.tan",
        ),
        (
            "kernel void k(global int *p) { __asm__ goto(\"\" :::: l); l: *p = 1; }",
            "inline assembly",
        ),
        (
            "kernel void k(global uint *p) { l: *p = (uint)&&l; }",
            "address of a label",
        ),
        (
            "kernel void k(global long long *p) { __sync_fetch_and_add(p, 1); }",
            "limited to 64 bits",
        ),
        ("#include \"/dev/zero\"", "not found"),
    ];
    for (source, words) in cases {
        assert_refused(&gpu.program(source), "", CL_BUILD_PROGRAM_FAILURE, words);
    }
    let large = "global char big[65537]; kernel void k(void) { big[0] = 1; }";
    assert_refused(
        &Gpu::new(SKL).program(large),
        "-cl-std=CL2.0",
        CL_BUILD_PROGRAM_FAILURE,
        "65537 bytes",
    );
    let huge = vec![b' '; (32 << 20) + 1];
    assert_refused(
        &gpu.program(huge),
        "",
        CL_BUILD_PROGRAM_FAILURE,
        "over the limit",
    );
}

#[test]
fn only_neo_builds_recursion() {
    let source = "int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        kernel void k(global int *out) { *out = fibonacci(*out + 10); }";
    assert_eq!(stored_value(&Gpu::new(SKL_NEO).build(source, "")), 55);
    let beignet = Gpu::new(SKL);
    assert_refused(
        &beignet.program(source),
        "",
        CL_BUILD_PROGRAM_FAILURE,
        "fibonacci -> fibonacci",
    );
}

#[test]
fn untidy_sources_build_with_an_empty_log() {
    let gpu = Gpu::new(SKL_NEO);
    let source = b"\xef\xbb\xbf// caf\xe9\r\n#pragma promote_to_registers\r\n\
        #pragma OPENCL EXTENSION cl_intel_subgroups_char : enable\r\n\
        inline int seven(void) { return \\\r\n 7; }\r\nint never_defined(void);\r\n\
        int unused(void) { return never_defined(); }\r\n\
        kernel void k(global int *out) { *out = seven(); }\0";
    let program = gpu.build(source, "");
    assert_eq!((program.log().as_str(), stored_value(&program)), ("", 7));
}

#[test]
fn an_inline_function_needs_no_other_definition() {
    let gpu = Gpu::new(BDW);
    for head in [
        "inline __attribute__((noinline))",
        "inline __attribute__((noinline, overloadable))",
        "inline __attribute__((optnone))",
        "inline __attribute__((always_inline))",
        "static inline __attribute__((noinline))",
        "extern inline __attribute__((gnu_inline, noinline))",
        "_Pragma(\"clang optimize off\") inline",
    ] {
        // One is defined before its use and one after, and the kernel is `inline` too.
        let source = format!(
            "{head} int late(void);
            {head} int early(void) {{ return 3 + late(); }}
            inline kernel void k(global int *out) {{ *out = early(); }}
            {head} int late(void) {{ return 4; }}"
        );
        assert_eq!(stored_value(&gpu.build(source, "-Werror")), 7, "{head}");
    }
}

#[test]
fn attributes_for_other_tools_change_nothing() {
    let prefix = r#"#define NOTE __attribute__((annotate("note")))
        #define USED __attribute__((used))
        typedef struct { int field NOTE; } Noted;
        constant int NOTE USED four = 4;
        USED static int unused(void) { return 0; }
        NOTE USED int seven(int three NOTE) {
            Noted noted NOTE = { three };
            return __builtin_annotation(noted.field, "note") + four;
        }"#;
    for (spec, options) in [(HSW, ""), (SKL_NEO, "-cl-std=CL2.0")] {
        assert_eq!(evaluate(&Gpu::new(spec), prefix, "seven(3)", options), 7);
    }
}

#[test]
fn careless_conversions_only_warn() {
    let gpu = Gpu::new(HSW);
    let source = "kernel void k(global float2 *p) { global float4 *q = p; int address = p; q->x = address; }";
    assert!(
        gpu.build(source, "")
            .log()
            .contains("warning: incompatible pointer types")
    );
    assert_eq!(gpu.build(source, "-w").log(), "");
    assert_refused(
        &gpu.program(source),
        "-Werror",
        CL_BUILD_PROGRAM_FAILURE,
        "error: incompatible pointer types",
    );
}

#[test]
fn macros_and_pointer_width_follow_the_device() {
    let cases = [
        (
            IVB,
            "",
            "__OPENCL_VERSION__ == 120 && __OPENCL_C_VERSION__ == 120 && __SIZEOF_POINTER__ == 4 && !defined cl_khr_fp16",
        ),
        (
            BDW,
            "-cl-std=CL1.1",
            "__OPENCL_C_VERSION__ == 110 && cl_khr_fp16 && cl_intel_subgroups && !defined cl_khr_fp64",
        ),
        (
            SKL,
            "",
            "__OPENCL_VERSION__ == 200 && __OPENCL_C_VERSION__ == 120 && __SIZEOF_POINTER__ == 4",
        ),
        (
            SKL,
            "-cl-std=CL2.0",
            "__SIZEOF_POINTER__ == 8 && !defined cl_khr_subgroup_ballot && __SPIR64__",
        ),
        (
            SKL_NEO,
            "-cl-std=CL3.0",
            "__opencl_c_fp64 && __opencl_c_subgroups && !defined __opencl_c_device_enqueue",
        ),
        (
            BXT_NEO,
            "-cl-std=CL3.0",
            "__SIZEOF_POINTER__ == 4 && !defined __opencl_c_generic_address_space",
        ),
        (
            TGL,
            "-cl-fast-relaxed-math",
            "__FAST_RELAXED_MATH__ && __IMAGE_SUPPORT__ && !defined cl_khr_fp64",
        ),
    ];
    for (spec, options, condition) in cases {
        let source = format!("#if !({condition})\n#error on {spec}\n#endif");
        assert_eq!(Gpu::new(spec).build(source, options).log(), "");
    }
}

#[test]
fn options_are_read_as_people_write_them() {
    let gpu = Gpu::new(BDW);
    let folder = fresh_folder("programs include -g");
    fs::write(folder.join("values.h"), "#define HEADER 1000").unwrap();
    let common = r#"	-D A=1 -DB  -D "SUM(x)=(x + 10)" -D C='\n' -DTEXT=\"abc\" -DGONE -U GONE
        -cl-no-subgroup-ifp -cl-intel-greater-than-4GB-buffer-required -cl-opt-disable -g"#;
    let prefix = "#include <values.h>\n#ifdef GONE\n#error\n#endif";
    let path = folder.to_str().unwrap();
    let escaped = path.replace(' ', "\\ ");
    for include in [
        format!("-I \"{path}\""),
        format!("-I'{path}'"),
        format!("-I{escaped}"),
    ] {
        let value = evaluate(
            &gpu,
            prefix,
            "HEADER + A + B + SUM(100) + C + sizeof TEXT",
            &format!("{common} {include}"),
        );
        assert_eq!(value, 1000 + 1 + 1 + 110 + 10 + 4);
    }
}

#[test]
fn bad_options_are_named() {
    let gpu = Gpu::new(BDW);
    let program = gpu.program(STORE_SEVEN);
    let cases = [
        ("-cmc", "'-cmc'"),
        ("-w -D", "-D needs a value"),
        ("-I \"a", "never closed"),
        ("-cl-std=CL1.3", "CL1.3"),
        ("-create-library", "-create-library"),
        ("\u{20ac}", "unknown"),
    ];
    for (options, words) in cases {
        assert_refused(&program, options, CL_INVALID_BUILD_OPTIONS, words);
        assert_eq!(
            text(build_info(&program, CL_PROGRAM_BUILD_OPTIONS)),
            options
        );
    }
    assert_refused(
        &program,
        "-cl-std=CL2.0",
        CL_BUILD_PROGRAM_FAILURE,
        "OpenCL C 1.2",
    );
}

#[test]
fn random_options_end_in_a_documented_way() {
    let pieces = [
        "-D",
        "-I",
        "-U",
        "-x",
        "-cl-std=",
        "CL1.2",
        "spir",
        "-w",
        "-",
        "\"",
        "'",
        "\\",
        " ",
        " ",
        " ",
        "\n",
        "=",
        "A",
        "(",
        "#",
        "@",
        "/",
        "\u{e9}",
        "\u{20ac}",
        "-cl-intel-",
    ];
    let gpu = Gpu::new(BDW);
    let program = gpu.program(STORE_SEVEN);
    let mut random = fastrand::Rng::with_seed(1);
    let mut built = 0;
    for _ in 0..600 * rounds() {
        let options: String = (0..random.usize(1..7))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        match program.try_build(&options) {
            Ok(()) => built += 1,
            Err(CL_INVALID_BUILD_OPTIONS) => assert!(program.log().starts_with("error: ")),
            // Clang refused a macro's name; the compiler itself did not fail.
            Err(CL_BUILD_PROGRAM_FAILURE) => assert!(
                program.log().contains("<command line>"),
                "{options:?}: {}",
                program.log()
            ),
            Err(code) => panic!("{options:?} gave {code}"),
        }
    }
    assert!(
        built > 20,
        "only {built} strings got as far as the compiler"
    );
}
