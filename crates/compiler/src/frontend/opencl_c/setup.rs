//! Sets clang up for a program: its arguments, the prelude and the files that are held in memory.

use super::files::Files;
use super::{Attempt, warnings_are_errors};
use crate::library::Header;
use softgen_abi::check::MAIN_FILE;
use softgen_abi::wire::{ExtraBuiltins, Source};

/// The name of the header that clang reads before every program.
const PRELUDE: &str = "<prelude>";
/// The folder of the headers that the real driver lets a program include.
const DRIVER_FOLDER: &str = "<driver>";
const BASE_HEADER: &str = include_str!(concat!(env!("CLANG_HEADERS"), "/opencl-c-base.h"));

/// OpenCL 1.2 devices list these channel orders too, but clang's header names them only from 2.0
/// on.
const SRGB_ORDERS: &str = "#ifndef CLK_sRGBA
#define CLK_sRGBA 0x10C1
#define CLK_sBGRA 0x10C2
#endif
";

/// For a pointer with an address space, clang 19 makes invalid code of this built-in. It is only a
/// hint. Without generic pointers, no one type of result could serve every argument.
const ASSUME_ALIGNED: &str = "#ifdef __opencl_c_generic_address_space
#define __builtin_assume_aligned(pointer, ...) ((void *)(pointer))
#else
#define __builtin_assume_aligned(pointer, ...) ((pointer) + 0)
#endif
";

/// The arguments that clang gets for every program.
const FLAGS: &[&str] = &[
    "-xcl",
    // Clang adds more attributes and metadata when it expects optimisation. The back end runs the
    // passes.
    "-O2",
    "-disable-llvm-passes",
    // Built-ins are declared as they are first named; parsing `opencl-c.h` would take 200 ms.
    "-fdeclare-opencl-builtins",
    "-nostdsysteminc",
    "-nobuiltininc",
    "-cl-kernel-arg-info",
    "-debug-info-kind=line-tables-only",
    // A finding quotes its line from the bitcode, which a program binary holds too.
    "-gembed-source",
    "-fdebug-compilation-dir=.",
    "-fno-ident",
    // Kernels cast between pointer types freely.
    "-relaxed-aliasing",
    "-ferror-limit",
    "50",
    "-U__IMAGE_SUPPORT__",
    // If these were defined, clang's header would claim every extension that SPIR can express.
    // The real driver's header defines them afterwards.
    "-U__SPIR__",
    "-U__SPIR",
    "-U__SPIR32__",
    "-U__SPIR32",
    "-U__SPIR64__",
    "-U__SPIR64",
];

/// Clang makes an error of this, while the compilers of the real drivers only warn.
const LENIENT_FLAG: &str = "-Wno-error=incompatible-pointer-types";
/// The same holds for these, under the drivers that do not refuse loose types.
const LOOSE_TYPE_FLAGS: [&str; 2] = ["-Wno-error=implicit-int", "-Wno-error=int-conversion"];

pub fn arguments(source: &Source, attempt: Attempt) -> Vec<String> {
    let dialect = &source.dialect;
    let (major, minor) = dialect.version;
    let triple = if dialect.pointer_bits == 32 {
        "spir"
    } else {
        "spir64"
    };
    let enabled: String = dialect
        .extensions
        .iter()
        .map(|name| format!(",+{name}"))
        .collect();

    let mut args: Vec<String> = FLAGS.iter().map(|&flag| flag.into()).collect();
    args.extend(["-triple", triple, "-include", PRELUDE].map(String::from));
    args.push(format!("-cl-std=CL{major}.{minor}"));
    args.push(format!("-cl-ext=-all{enabled}"));
    args.extend(
        dialect
            .macros
            .iter()
            .map(|(name, value)| format!("-D{name}={value}")),
    );
    args.extend(dialect.extensions.iter().map(|name| format!("-D{name}=1")));
    if !source.headers.is_empty() {
        args.push("-I.".into());
    }
    if !source.options.iter().any(|option| option == "-Werror") {
        args.push(LENIENT_FLAG.into());
        if !(attempt == Attempt::Faithful && source.real_compiler.refuses.loose_types) {
            args.extend(LOOSE_TYPE_FLAGS.map(String::from));
        }
    }
    args.extend(source.options.iter().cloned());
    if attempt == Attempt::Faithful && source.real_compiler.searches_current_folder {
        args.push("-I.".into());
    }
    args.extend(["-isystem", DRIVER_FOLDER, MAIN_FILE].map(String::from));
    args
}

/// Returns the text of [`PRELUDE`], for a program that needs `headers`.
fn prelude(source: &Source, attempt: Attempt, headers: &[Header]) -> String {
    let (dialect, real) = (&source.dialect, &source.real_compiler);
    let is_faithful = attempt == Attempt::Faithful;
    let mut text = String::from("#pragma clang system_header\n");
    // These pragmas teach clang an extension's name, so that enabling it draws no warning.
    if !(is_faithful && real.refuses.extension_pragmas && warnings_are_errors(source)) {
        for name in dialect.extensions.iter().filter(|it| it.starts_with("cl")) {
            text += &format!(
                "#pragma OPENCL EXTENSION {name} : begin\n#pragma OPENCL EXTENSION {name} : end\n"
            );
        }
    }
    text += BASE_HEADER;
    text += ASSUME_ALIGNED;
    text.extend(headers.iter().map(|header| header.text()));
    let block_writes = ExtraBuiltins::UnqualifiedBlockWrites;
    if headers.contains(&Header::Intel) && attempt.extras(source).contains(&block_writes) {
        text += Header::Extra(block_writes).text();
    }
    text + if is_faithful {
        real.header
    } else {
        SRGB_ORDERS
    }
}

/// Returns the files that clang finds without looking at the disk.
pub fn files(source: &Source, attempt: Attempt, headers: &[Header]) -> Files {
    let mut files = Files::default();
    files.embed(MAIN_FILE, source.text);
    files.embed(PRELUDE, prelude(source, attempt, headers).as_bytes());
    for (name, text) in &source.headers {
        files.embed(name, text);
    }
    // The prelude has declared what these would.
    for name in source.real_compiler.header_names.split_whitespace() {
        files.embed(&format!("{DRIVER_FOLDER}/{name}"), b"");
    }
    files
}
