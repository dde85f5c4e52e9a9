//! Finds LLVM 19 and links it, with clang, statically.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// The C++ files of the bridge, and the header that one of them includes.
const BRIDGE: [&str; 2] = ["src/llvm/bridge.cpp", "src/llvm/rewrite.cpp"];
const BRIDGE_HEADER: &str = "src/llvm/strictness.h";

/// Each library comes before those that it needs.
const CLANG_LIBRARIES: &str = "CodeGen Frontend Driver Parse Serialization Sema APINotes Analysis \
    ASTMatchers Edit AST Lex Basic Support";

/// The parts of LLVM that are needed, as `llvm-config` names them.
const COMPONENTS: &str = "x86codegen aarch64codegen passes linker irreader bitwriter option \
    coverage lto frontenddriver frontendhlsl frontendopenmp windowsdriver";

/// Runs `llvm-config`, which the variable `LLVM_CONFIG` may name.
fn config(args: &[&str]) -> String {
    let program = env::var("LLVM_CONFIG").unwrap_or_else(|_| "llvm-config-19".into());
    let output = Command::new(&program).args(args).output();
    let output = output.unwrap_or_else(|error| {
        panic!("cannot run {program} ({error}): install llvm-19-dev, libclang-19-dev and clang-19")
    });
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{program} failed: {complaint}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// Returns the folder of LLVM's programs, such as `clang`.
pub fn bin_dir() -> PathBuf {
    config(&["--bindir"]).into()
}

/// Compiles the C++ bridge, and tells cargo which libraries to link.
pub fn link() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    let version = config(&["--version"]);
    assert!(version.starts_with("19."), "need LLVM 19, found {version}");
    let lib_dir = config(&["--libdir"]);
    println!("cargo::rustc-env=CLANG_HEADERS={lib_dir}/clang/19/include");
    compile_bridge();

    let mut query = vec!["--link-static", "--libs"];
    query.extend(COMPONENTS.split_whitespace());
    let llvm = config(&query).replace("-l", "");
    let clang = CLANG_LIBRARIES.split_whitespace();
    let clang = clang.map(|name| format!("clang{name}"));
    // Debian lists Polly but does not ship it; the bridge stands in for it.
    let llvm = llvm
        .split_whitespace()
        .filter(|name| !name.starts_with("Polly"));
    let others = llvm.chain(["z", "zstd", "stdc++"]);
    println!("cargo::rustc-link-search=native={lib_dir}");
    for library in clang.chain(others.map(String::from)) {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
}

/// Clang's headers take many seconds to read, and this script runs again whenever a built-in
/// changes, so the archive is kept for as long as the source that it came from.
fn compile_bridge() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut stamp = config(&["--version", "--prefix"]);
    for file in BRIDGE.into_iter().chain([BRIDGE_HEADER]) {
        println!("cargo::rerun-if-changed={file}");
        stamp += &fs::read_to_string(file).expect("the bridge is part of the crate");
    }
    let stamp_file = out.join("bridge.stamp");
    if fs::read_to_string(&stamp_file).ok().as_ref() != Some(&stamp) {
        let mut build = cc::Build::new();
        build
            .cpp(true)
            .compiler(bin_dir().join("clang++"))
            .files(BRIDGE);
        build.opt_level(0).debug(false).warnings(false);
        for flag in config(&["--cxxflags"]).split_whitespace() {
            build.flag(flag);
        }
        build.cargo_metadata(false).compile("bridge");
        fs::write(stamp_file, stamp).expect("OUT_DIR is writable");
    }
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=static=bridge");
}
