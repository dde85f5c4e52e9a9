//! Compiles OpenCL C into the common form, with clang set up as the compiler of one device.

mod annotations;
mod files;
mod function_addresses;
mod handles;

use crate::library::Header;
use crate::llvm::clang::{self, Overloads};
use crate::llvm::{Context, Module};
use files::Files;
use softgen_abi::check::MAIN_FILE;
use softgen_abi::file::FileDependency;
use softgen_abi::wire::{ExtraBuiltins, Source};
use std::path::Path;

/// The name of the header that clang reads before every program.
const PRELUDE: &str = "<prelude>";
const BASE_HEADER: &str = include_str!(concat!(env!("CLANG_HEADERS"), "/opencl-c-base.h"));

/// OpenCL 1.2 devices list these channel orders too, but clang's header names them only from 2.0
/// on.
const SRGB_ORDERS: &str = "#ifndef CLK_sRGBA
#define CLK_sRGBA 0x10C1
#define CLK_sBGRA 0x10C2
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
    "-fdebug-compilation-dir=.",
    "-fno-ident",
    // Kernels cast between pointer types freely.
    "-relaxed-aliasing",
    "-ferror-limit",
    "50",
    "-U__IMAGE_SUPPORT__",
    // If these were defined, clang's header would claim every extension that SPIR can express.
    "-U__SPIR__",
    "-U__SPIR",
    "-U__SPIR32__",
    "-U__SPIR32",
    "-U__SPIR64__",
    "-U__SPIR64",
];

/// Clang makes errors of these, while the compilers of the real drivers only warn.
const LENIENT_FLAGS: &[&str] = &[
    "-Wno-error=implicit-int",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
];

/// The log's words for a program that builds only if its own names hide built-ins.
const HIDDEN_BUILTINS: &str = "warning: the program's names clash with built-in functions, so \
    softgen hides those; a real driver would refuse the program, for these reasons:\n";

pub struct Compilation {
    /// The module, unless the program has errors.
    pub module: Option<Module>,
    pub log: String,
    /// The paths that clang looked at, with what it found there.
    pub dependencies: Vec<FileDependency>,
}

/// Compiles a program with all the built-ins that the real driver's header would declare.
///
/// Release 0.1 declared no extra built-ins, and let a program's function hide the built-ins of its
/// name. What it built must still build, so a program that fails only with those built-ins is
/// compiled without them.
pub fn compile(context: &Context, source: &Source) -> Compilation {
    let mut builtins = Builtins::new(&source.dialect.extra_builtins, true);
    let mut faithful = compile_with_headers(context, source, &mut builtins);
    if faithful.module.is_some() || !builtins.may_have_clashed() {
        return faithful;
    }
    let mut lenient = compile_with_headers(context, source, &mut Builtins::new(&[], false));
    faithful.dependencies.append(&mut lenient.dependencies);
    if lenient.module.is_none() {
        return faithful;
    }
    if !source.options.iter().any(|option| option == "-w") {
        lenient.log += HIDDEN_BUILTINS;
        lenient.log += &faithful.log.replace("error: ", "note: ");
    }
    Compilation {
        dependencies: faithful.dependencies,
        ..lenient
    }
}

/// The built-ins that a program gets besides those that clang declares by itself.
struct Builtins<'s> {
    /// The sets of extra built-ins that are on offer.
    extras: &'s [ExtraBuiltins],
    /// The headers that the program has turned out to need.
    headers: Vec<Header>,
    overloads: Overloads,
}

impl<'s> Builtins<'s> {
    fn new(extras: &'s [ExtraBuiltins], merge_overloads: bool) -> Self {
        Self {
            extras,
            headers: Vec::new(),
            overloads: Overloads {
                merge: merge_overloads,
                merged: false,
            },
        }
    }

    /// Whether the program has met a built-in that may conflict with one of its own names.
    fn may_have_clashed(&self) -> bool {
        self.overloads.merged || self.headers.iter().any(|&header| header != Header::Intel)
    }
}

/// Reading the headers takes longer than compiling a small program does, and few programs need one.
/// So clang runs without them, and starts again if it meets a name that one of them declares.
fn compile_with_headers(
    context: &Context,
    source: &Source,
    builtins: &mut Builtins,
) -> Compilation {
    let Builtins {
        extras,
        headers,
        overloads,
    } = builtins;
    let add_header = |headers: &mut Vec<Header>, identifier: &str| {
        let new = Header::needed_for(identifier, extras).filter(|it| !headers.contains(it));
        headers.extend(new);
        new.is_some()
    };
    // Most programs that call such a function spell its name out, which saves them a first run.
    let is_separator = |&byte: &u8| !byte.is_ascii_alphanumeric() && byte != b'_';
    let words = source
        .text
        .split(is_separator)
        .filter(|word| !word.is_empty());
    for word in words.flat_map(str::from_utf8) {
        add_header(headers, word);
    }
    loop {
        let known = headers.len();
        let mut prelude = prelude(source);
        prelude.extend(headers.iter().map(|header| header.text()));
        let stops_at = &mut |identifier: &str| add_header(headers, identifier);
        let compilation = compile_after(context, &prelude, source, stops_at, overloads);
        if headers.len() == known {
            return compilation;
        }
    }
}

/// Runs clang once, on `prelude` and then the program. The other arguments are as for
/// [`clang::run`].
fn compile_after(
    context: &Context,
    prelude: &str,
    source: &Source,
    stops_at: &mut dyn FnMut(&str) -> bool,
    overloads: &mut Overloads,
) -> Compilation {
    let mut files = Files::default();
    files.embed(MAIN_FILE, source.text);
    files.embed(PRELUDE, prelude.as_bytes());
    for (name, text) in &source.headers {
        files.embed(name, text);
    }
    let find = &mut |path: &Path| files.find(path);
    let (mut module, log) = clang::run(context, &arguments(source), find, stops_at, overloads);
    if let Some(module) = &mut module {
        module.edit(annotations::remove);
        module.edit(handles::legalise);
        module.edit(function_addresses::replace);
    }
    Compilation {
        module,
        log,
        dependencies: files.into_dependencies(),
    }
}

fn arguments(source: &Source) -> Vec<String> {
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
        args.extend(LENIENT_FLAGS.iter().map(|&flag| flag.into()));
    }
    args.extend(source.options.iter().cloned());
    args.push(MAIN_FILE.into());
    args
}

/// Returns the text that [`PRELUDE`] has for every program.
fn prelude(source: &Source) -> String {
    let dialect = &source.dialect;
    let mut text = String::from("#pragma clang system_header\n");
    // These pragmas teach clang an extension's name, so that enabling it draws no warning.
    for name in dialect
        .extensions
        .iter()
        .filter(|name| name.starts_with("cl"))
    {
        text += &format!(
            "#pragma OPENCL EXTENSION {name} : begin\n#pragma OPENCL EXTENSION {name} : end\n"
        );
    }
    text += BASE_HEADER;
    text += SRGB_ORDERS;
    text
}
