//! Compiles OpenCL C into the common form, with clang set up as the compiler of one device.
//!
//! A program is first compiled as the real driver would compile it. What release 0.1 built must
//! still build, so more lenient attempts follow a failure. If one of them succeeds, the errors of
//! the first attempt become remarks: they are the reasons for which the real driver refuses the
//! program.

mod annotations;
mod files;
mod function_addresses;
mod handles;
mod inspect;
mod setup;

use super::common::remarks;
use crate::library::Header;
use crate::llvm::clang::{self, Overloads};
use crate::llvm::{Context, Module};
use softgen_abi::check::MAIN_FILE;
use softgen_abi::file::{self, FileDependency};
use softgen_abi::program::SourceLine;
use softgen_abi::wire::{ExtraBuiltins, RemarkKind, Source};
use std::path::Path;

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

/// The ways of compiling a program, in the order in which they are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    /// Clang has the real driver's macros, and refuses what that driver refuses.
    Faithful,
    /// Clang has its own macros and language, and the real driver's built-ins.
    Lenient,
    /// As in release 0.1, there are no extra built-ins, and a program's function hides the
    /// built-ins of its name.
    HidingBuiltins,
}

impl Attempt {
    fn extras<'s>(self, source: &'s Source) -> &'s [ExtraBuiltins] {
        match self {
            Self::HidingBuiltins => &[],
            _ => &source.dialect.extra_builtins,
        }
    }
}

/// What one attempt gave.
struct Outcome {
    output: clang::Output,
    /// Whether the program has met a built-in that may conflict with one of its own names.
    may_have_clashed: bool,
}

pub fn compile(context: &Context, source: &Source) -> Compilation {
    let mut dependencies = Vec::new();
    let mut output = compile_somehow(context, source, &mut dependencies);
    if let Some(module) = &mut output.module {
        let refusals = output.errors.into_iter();
        let refusals =
            refusals.map(|it| remarks::new(RemarkKind::Refused, it.message, it.location));
        let mut found: Vec<_> = refusals.collect();
        found.extend(inspect::remarks(module, source, output.enabled_half));
        for line in found.iter_mut().filter_map(|remark| remark.line.as_mut()) {
            line.text = text_of(line, source).unwrap_or_default();
        }
        // The back end has no wider numbers than `double`.
        if inspect::uses_long_double(module) {
            let mut narrowed = source.clone();
            narrowed.options.push("-mlong-double-64".into());
            if let Some(narrow) = compile_somehow(context, &narrowed, &mut dependencies).module {
                *module = narrow;
            }
        }
        remarks::add(module, found);
        module.resolve_aliases();
        module.drop_empty_assembly();
        module.edit(annotations::remove);
        module.edit(handles::legalise);
        module.edit(function_addresses::replace);
    }
    Compilation {
        module: output.module,
        log: output.log,
        dependencies,
    }
}

/// Returns the output of the first attempt that succeeds, or else that of the faithful one. The
/// errors are always those of the faithful attempt.
fn compile_somehow(
    context: &Context,
    source: &Source,
    dependencies: &mut Vec<FileDependency>,
) -> clang::Output {
    let mut run = |attempt| compile_with_headers(context, source, attempt, dependencies);
    let faithful = run(Attempt::Faithful).output;
    if faithful.module.is_some() {
        return faithful;
    }
    let lenient = run(Attempt::Lenient);
    let mut output = lenient.output;
    if output.module.is_none() && lenient.may_have_clashed {
        let clashes = output.log.replace("error: ", "note: ");
        output = run(Attempt::HidingBuiltins).output;
        if !has_option(source, "-w") {
            output.log += HIDDEN_BUILTINS;
            output.log += &clashes;
        }
    }
    if output.module.is_none() {
        return faithful;
    }
    clang::Output {
        errors: faithful.errors,
        ..output
    }
}

/// Reading the headers takes longer than compiling a small program does, and few programs need one.
/// So clang runs without them, and starts again if it meets a name that one of them declares.
fn compile_with_headers(
    context: &Context,
    source: &Source,
    attempt: Attempt,
    dependencies: &mut Vec<FileDependency>,
) -> Outcome {
    let extras = attempt.extras(source);
    let add_header = |headers: &mut Vec<Header>, identifier: &str| {
        let new = Header::needed_for(identifier, extras).filter(|it| !headers.contains(it));
        headers.extend(new);
        new.is_some()
    };
    // Most programs that call such a function spell its name out, which saves them a first run.
    let mut headers = Vec::new();
    let is_separator = |&byte: &u8| !byte.is_ascii_alphanumeric() && byte != b'_';
    let words = source
        .text
        .split(is_separator)
        .filter(|word| !word.is_empty());
    for word in words.flat_map(str::from_utf8) {
        add_header(&mut headers, word);
    }
    let mut overloads = Overloads {
        merge: attempt != Attempt::HidingBuiltins,
        merged: false,
    };
    let imitated = (attempt == Attempt::Faithful).then_some(&source.real_compiler);
    loop {
        let known = headers.len();
        let mut files = setup::files(source, attempt, &headers);
        let output = clang::run(
            context,
            &setup::arguments(source, attempt),
            &mut |path: &Path| files.find(path),
            &mut |identifier: &str| add_header(&mut headers, identifier),
            &mut overloads,
            imitated,
        );
        if headers.len() == known {
            dependencies.extend(files.into_dependencies());
            let has_extras = headers.iter().any(|&header| header != Header::Intel);
            return Outcome {
                output,
                may_have_clashed: overloads.merged || has_extras,
            };
        }
    }
}

fn has_option(source: &Source, name: &str) -> bool {
    source.options.iter().any(|option| option == name)
}

fn warnings_are_errors(source: &Source) -> bool {
    has_option(source, "-Werror") && !has_option(source, "-w")
}

/// Returns the start of a line of the program or of one of its headers.
fn text_of(line: &SourceLine, source: &Source) -> Option<String> {
    const MAX_BYTES: usize = 1024;
    let name = line.file.trim_start_matches("./");
    let mut embedded = source
        .headers
        .iter()
        .copied()
        .chain([(MAIN_FILE, source.text)]);
    let on_disk;
    let text: &[u8] = match embedded.find(|&(known, _)| known == name) {
        Some((_, text)) => text,
        None => {
            on_disk = file::read(Path::new(&line.file))?.text?;
            &on_disk
        }
    };
    let mut lines = text.split(|&byte| byte == b'\n');
    let text = lines
        .nth(line.number.checked_sub(1)? as usize)?
        .trim_ascii();
    Some(String::from_utf8_lossy(&text[..text.len().min(MAX_BYTES)]).into())
}
