//! Separate compilation, libraries, and the states of a program.

use crate::common::*;
use crate::support::*;
use std::ptr::null;

fn binary_type(program: &Program) -> u64 {
    build_info::<cl_uint>(program, CL_PROGRAM_BINARY_TYPE)[0].into()
}

const CALLER: &str = "int twice(int); kernel void k(global int *out) { *out = twice(21); }";
const TWICE: &str = "int twice(int x) { return 2 * x; }";

#[test]
fn objects_and_libraries_link_also_from_their_binaries() {
    let gpu = Gpu::new(HSW);
    let caller = object(&gpu, CALLER, "");
    let twice = object(
        &gpu,
        "int add(int, int); int twice(int x) { return add(x, x); }",
        "",
    );
    let add = object(
        &gpu,
        "static int twice(int x) { return x; } int add(int a, int b) { return twice(a) + b; }",
        "",
    );
    let library = link(&[&twice, &add], "-create-library -enable-link-options")
        .1
        .unwrap();
    let [caller, library] = [caller, library].map(|program| load(&gpu, &binary(&program)).unwrap());
    let program = link(&[&caller, &library], "-cl-fast-relaxed-math")
        .1
        .unwrap();
    let expected = [
        CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        CL_PROGRAM_BINARY_TYPE_LIBRARY,
        CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
    ];
    assert_eq!([&caller, &library, &program].map(binary_type), expected);
    assert_eq!(stored_value(&program), 42);
    assert_eq!(program.try_build(""), Err(CL_INVALID_OPERATION));
}

#[test]
fn objects_share_an_inline_function_and_an_external_definition_wins() {
    let gpu = Gpu::new(BDW);
    let header = "inline __attribute__((noinline)) int base(void) { return 10; }";
    let caller = "int twice(int); kernel void k(global int *out) { *out = twice(base()); }";
    let [caller, twice] = [caller, "int twice(int x) { return x + base(); }"]
        .map(|source| object(&gpu, &format!("{header}\n{source}"), ""));
    let external = object(&gpu, "int base(void) { return 21; }", "");
    let linked = |inputs: &[&Program]| stored_value(&link(inputs, "").1.unwrap());
    assert_eq!(linked(&[&caller, &twice]), 20);
    assert_eq!(linked(&[&caller, &twice, &external]), 42);
}

#[test]
fn embedded_headers_come_first_and_include_each_other() {
    let gpu = Gpu::new(BDW);
    let folder = fresh_folder("programs-shadowed");
    std::fs::write(folder.join("a.h"), "#error").unwrap();
    let program = gpu.program(
        "#include <a.h>\n#include \"sub/b.h\"\nkernel void k(global int *out) { *out = a + B; }",
    );
    let headers = [
        ("a.h", "#pragma once\nconstant int a = 1;"),
        ("a.h", "#error"),
        ("sub/b.h", "#include \"../a.h\"\n#include \"c.h\""),
        ("./sub/c.h", "#define B 20"),
    ];
    let options = format!("-I \"{}\"", folder.display());
    assert_eq!(
        compile(&program, &options, &headers),
        Ok(()),
        "{}",
        program.log()
    );
    assert_eq!(stored_value(&link(&[&program], "").1.unwrap()), 21);
}

#[test]
fn a_failed_link_leaves_a_program_with_the_log() {
    let gpu = Gpu::new(SKL);
    let caller = object(&gpu, CALLER, "");
    let twice = object(&gpu, TWICE, "");
    let other_types = object(&gpu, "float twice(float x) { return x; }", "");
    let wide = object(&gpu, TWICE, "-cl-std=CL2.0");
    let cases: [(&[&Program], _); 4] = [
        (&[&caller], "'twice' is not defined"),
        (&[&caller, &twice, &twice], "multiply defined"),
        (&[&caller, &other_types], "other types"),
        (&[&caller, &wide], "32-bit and 64-bit"),
    ];
    for (inputs, words) in cases {
        let (status, program) = link(inputs, "");
        let log = program.unwrap().log();
        assert!(
            status == CL_LINK_PROGRAM_FAILURE && log.contains(words),
            "{status}: {log}"
        );
    }
    let refusal = |inputs, options| {
        Some(link(inputs, options))
            .filter(|linked| linked.1.is_none())
            .map(|linked| linked.0)
    };
    let both = [&caller, &twice];
    assert_eq!(refusal(&both, "-DA"), Some(CL_INVALID_LINKER_OPTIONS));
    assert_eq!(
        refusal(&both, "-enable-link-options"),
        Some(CL_INVALID_LINKER_OPTIONS)
    );
    assert_eq!(
        link(&[&caller, &gpu.program(TWICE)], "").0,
        CL_INVALID_OPERATION
    );
    assert_eq!(
        compile(&gpu.program("nonsense"), "", &[]),
        Err(CL_COMPILE_PROGRAM_FAILURE)
    );
    assert_eq!(
        compile(&caller, "-nonsense", &[]),
        Err(CL_INVALID_COMPILER_OPTIONS)
    );
}

#[test]
fn a_program_is_rebuilt_only_without_kernels() {
    let gpu = Gpu::new(IVB);
    let program =
        gpu.program("kernel void k(global int *out) { *out = N; } kernel void other(void) {}");
    let names = || try_info::<u8>(clGetProgramInfo, program.raw, CL_PROGRAM_KERNEL_NAMES).map(text);
    assert_eq!(names(), Err(CL_INVALID_PROGRAM_EXECUTABLE));
    assert_eq!(binary_type(&program), CL_PROGRAM_BINARY_TYPE_NONE);
    program.try_build("-DN=1").unwrap();
    assert_eq!(
        (names().unwrap().as_str(), stored_value(&program)),
        ("k;other", 1)
    );

    let kernel = program.kernel("other");
    assert_eq!(program.try_build("-DN=2"), Err(CL_INVALID_OPERATION));
    drop(kernel);
    program.try_build("-DN=2").unwrap();
    assert_eq!(stored_value(&program), 2);
    assert_eq!(program.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
    assert_eq!(names(), Err(CL_INVALID_PROGRAM_EXECUTABLE));
}

#[test]
fn the_callback_sees_the_finished_build() {
    extern "C" fn count_kernels(program: cl_program, count: *mut c_void) {
        // SAFETY: the test passes a `usize` that outlives the build.
        unsafe { *count.cast() = info::<usize>(clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS) };
    }
    let gpu = Gpu::new(IVB);
    let program = gpu.program(STORE_SEVEN);
    let mut count = 0_usize;
    let data = (&raw mut count).cast();
    // SAFETY: the callback fits its data.
    let build = |notify| unsafe { clBuildProgram(program.raw, 0, null(), null(), notify, data) };
    assert_eq!(build(None), CL_INVALID_VALUE);
    assert_eq!(build(Some(count_kernels)), CL_SUCCESS);
    assert_eq!(count, 1);
}
