//! Tests of linking. `tests/builtins/` in the driver runs the functions.

use super::*;
use crate::llvm::Context;
use std::io::Write;
use std::process::{Command, Stdio};

const EXTENSIONS: &str = "cl_khr_fp16 cl_khr_fp64 cl_khr_3d_image_writes cl_khr_depth_images \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics \
    cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics \
    cl_khr_int64_extended_atomics cl_khr_subgroups cl_intel_subgroups cl_intel_subgroups_short";
/// Extensions that clang knows only as macros.
const MACROS: &str = "cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote \
    cl_khr_subgroup_ballot cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle \
    cl_khr_subgroup_shuffle_relative cl_khr_subgroup_clustered_reduce cl_intel_subgroups_char \
    cl_intel_subgroups_long cl_intel_subgroup_local_block_io cl_intel_media_block_io \
    cl_intel_split_work_group_barrier";

fn clang(triple: &str, args: &[&str], source: &str) -> String {
    let extensions: Vec<_> = EXTENSIONS.split_whitespace().collect();
    let mut child = Command::new(concat!(env!("SOFTGEN_LLVM_BIN"), "/clang"))
        .args([
            "-w",
            "-target",
            triple,
            "-cl-no-stdinc",
            "-U__SPIR__",
            "-Xclang",
        ])
        .arg(format!("-cl-ext=-all,+{}", extensions.join(",+")))
        .args(MACROS.split_whitespace().map(|name| format!("-D{name}")))
        .args(args)
        .args(["-x", "cl", "-", "-o", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(source.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

/// A module that refers to each function of `header`. Of vectors it keeps only one width.
fn refer_to_all(triple: &str, standard: &str, header: &str) -> String {
    // Clang leaves out unused declarations, so they are first given a body.
    let mut source = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    let preprocessed = clang(triple, &[standard, "-E", "-P"], header);
    let lines: Vec<_> = preprocessed
        .lines()
        .filter(|line| !line.starts_with('#'))
        .collect();
    for statement in lines.join("\n").split(';') {
        let other_widths = ["2 ", "4 ", "8 ", "16 "]
            .iter()
            .any(|width| statement.contains(width));
        let irregular = statement.contains("image") || statement.contains("_block_");
        if !statement.contains("overloadable") {
            source.extend([statement, ";"]);
        } else if irregular || !other_widths {
            source.extend([statement, "{}"]);
        }
    }

    let (mut text, mut names) = (String::new(), Vec::new());
    for line in clang(triple, &[standard, "-O0", "-S", "-emit-llvm"], &source).lines() {
        if let Some((head, _)) = line
            .strip_prefix("define ")
            .and_then(|rest| rest.rsplit_once(" #"))
        {
            text += &format!("declare {head}\n");
            names.extend(
                head.split(['@', '('])
                    .find(|part| part.starts_with("_Z"))
                    .map(|name| format!("ptr @{name}")),
            );
        } else if line.starts_with("target ") || line.starts_with("%struct") {
            text.extend([line, "\n"]);
        }
    }
    text + &format!(
        "@all = global [{} x ptr] [{}]",
        names.len(),
        names.join(", ")
    )
}

fn linked(text: &str) -> Result<Module> {
    let module = Module::parse_text(&Context::new(), text)?;
    link(&module)?;
    module.verify()?;
    Ok(module)
}

fn assert_all_provided(triple: &str, standard: &str, header: &str, at_least: usize) {
    let module =
        Module::parse_text(&Context::new(), &refer_to_all(triple, standard, header)).unwrap();
    assert!(module.functions().count() >= at_least);
    let missing: Vec<_> = module
        .functions()
        .map(Value::name)
        .filter(|name| !provides(name))
        .collect();
    assert_eq!(missing, [""; 0]);

    link(&module).unwrap();
    module.verify().unwrap();
    for function in module.functions() {
        assert!(
            !function.is_declaration() || is_intrinsic(function.name()),
            "{function:?}"
        );
        // LLVM accepts a call whose type differs from its callee's, which is undefined behaviour.
        for call in function
            .users()
            .filter(|user| user.callee() == Some(function))
        {
            assert!(
                edit::type_of_call(call) == function.value_type(),
                "{call:?}"
            );
        }
    }
}

#[test]
fn every_function_of_opencl_1_2_links_with_narrow_pointers() {
    assert_all_provided("spir", "-cl-std=CL1.2", "#include <opencl-c.h>", 4000);
}

#[test]
fn every_function_of_opencl_2_0_links_with_wide_pointers() {
    assert_all_provided("spir64", "-cl-std=CL2.0", "#include <opencl-c.h>", 4000);
}

#[test]
fn every_declared_intel_function_links() {
    let header = format!("#include <opencl-c-base.h>\n{}", declarations());
    assert_all_provided("spir64", "-cl-std=CL2.0", &header, 300);
}

fn call_of(result: &str, symbol: &str, param: &str) -> String {
    format!(
        "declare spir_func {result} @{symbol}({param})
        define void @user({param} %x) {{
          call spir_func {result} @{symbol}({param} %x)
          ret void
        }}"
    )
}

#[test]
fn only_large_functions_of_long_vectors_are_rolled() {
    let copies = |name: &str, width| {
        let (symbol, ty) = (
            signature::mangle(name, &format!("Dv{width}_f")),
            format!("<{width} x float>"),
        );
        let module = linked(&call_of(&ty, &symbol, &ty)).unwrap();
        let body = module.function(&symbol).unwrap().instructions();
        body.filter_map(Value::callee).count()
    };
    assert_eq!(copies("tgamma", 16), 1);
    assert_eq!(copies("tgamma", 4), 4);
    assert_eq!(copies("fabs", 16), 16);
}

#[test]
fn the_library_never_calls_a_programs_overload() {
    let own = "define spir_func i32 @_Z22get_max_sub_group_sizev() { ret i32 77 }\n";
    let user = call_of("i32", "_Z26sub_group_ballot_bit_countDv4_j", "<4 x i32>");
    let module = linked(&(own.to_owned() + &user)).unwrap();
    assert!(
        !module
            .function("_Z22get_max_sub_group_sizev.program")
            .unwrap()
            .is_used()
    );
    assert!(
        module
            .function("_Z22get_max_sub_group_sizev")
            .unwrap()
            .is_used()
    );
}

#[test]
fn unknown_and_misdeclared_functions_are_errors() {
    let error = |text: String| linked(&text).err().unwrap().to_string();
    assert_eq!(
        error(call_of("i32", "_Z3sini", "i32")),
        "undefined function '_Z3sini'"
    );
    assert_eq!(
        error(call_of("i32", "_Z6vload4mPf", "i32")),
        "undefined function '_Z6vload4mPf'"
    );
    let wrong = error(call_of("i32", "_Z3sinDv2_f", "<2 x float>"));
    assert!(
        wrong.starts_with("a built-in function is declared wrongly"),
        "{wrong}"
    );
}

#[test]
fn only_an_enqueued_block_must_not_capture_an_image() {
    let check = |call: &str| {
        let source = format!(
            "kernel void k(global float4 *out, image2d_t image) {{
                void (^block)(void) = ^{{ *out = read_imagef(image, (int2)0); }};
                {call};
            }}"
        );
        let module =
            crate::frontend::compile_source(&Context::new(), &source, 64, &["-cl-std=CL2.0"])?;
        check_captures(&module)
    };
    assert_eq!(check("block()"), Ok(()));
    let error = check("enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), block)").unwrap_err();
    assert!(
        error
            .to_string()
            .contains(":2:61: error: softgen cannot enqueue a block"),
        "{error}"
    );
}
