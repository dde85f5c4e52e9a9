//! Runs clang's front end in this process, on a file system that the caller provides.

use super::context::Context;
use super::ffi::{borrow_bytes, c_string, take_message};
use super::module::Module;
use super::options;
use crate::Diagnostic;
use crate::location::Location;
use llvm_sys::prelude::*;
use softgen_abi::wire::RealCompiler;
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::rc::Rc;

/// A file or a directory, as clang sees it.
#[derive(Clone)]
pub struct FileNode {
    id: u64,
    /// A file's contents, followed by the NUL at which clang's lexer stops. A directory has none.
    terminated_text: Option<Rc<[u8]>>,
}

impl FileNode {
    /// Makes a file, or a directory if there is no text. Nodes with one `id` are the same object.
    pub fn new(id: u64, text: Option<&[u8]>) -> Self {
        let terminated_text = text.map(|text| [text, &[0]].concat().into());
        Self {
            id,
            terminated_text,
        }
    }
}

/// The answer to a lookup. `bridge.cpp` has the same two types.
#[repr(C)]
struct Entry {
    kind: EntryKind,
    id: u64,
    data: *const u8,
    size: usize,
}

#[repr(u32)]
enum EntryKind {
    Missing,
    Directory,
    File,
}

/// Says what becomes of the overloads of a built-in whose name the program declares a function with.
/// `bridge.cpp` has the same type.
#[repr(C)]
pub struct Overloads {
    /// They are candidates beside the program's functions, instead of being hidden by them.
    pub merge: bool,
    /// [`run`] sets this if that has happened to any name.
    pub merged: bool,
}

/// `strictness.h` has the same type.
#[repr(C)]
struct RawStrictness {
    unknown_words: *const c_char,
    c23_syntax: bool,
    declarations_after_labels: bool,
    zero_unroll_count: bool,
    pointers_in_arguments: bool,
}

/// What one run of clang gave.
pub struct Output {
    /// The module, unless there was an error.
    pub module: Option<Module>,
    pub log: String,
    /// Those errors of the log that have a location.
    pub errors: Vec<Diagnostic>,
    /// Whether the program has a pragma that enables `cl_khr_fp16`.
    pub enabled_half: bool,
}

type OnError = unsafe extern "C" fn(
    caller: *mut c_void,
    file: *const c_char,
    line: u32,
    column: u32,
    message: *const c_char,
);
type Lookup =
    unsafe extern "C" fn(caller: *mut c_void, path: *const c_char, length: usize) -> Entry;
type StopsAt =
    unsafe extern "C" fn(caller: *mut c_void, name: *const c_char, length: usize) -> bool;

unsafe extern "C" {
    fn softgen_clang(
        context: LLVMContextRef,
        args: *const *const c_char,
        count: usize,
        lookup: Lookup,
        stops_at: StopsAt,
        on_error: OnError,
        caller: *mut c_void,
        overloads: &mut Overloads,
        strictness: Option<&RawStrictness>,
        enabled_half: &mut bool,
        log: *mut *mut c_char,
    ) -> LLVMModuleRef;
}

/// What clang calls back to while it runs.
struct Caller<'a> {
    find: &'a mut dyn FnMut(&Path) -> Option<FileNode>,
    stops_at: &'a mut dyn FnMut(&str) -> bool,
    /// The texts that clang has been given, which it reads in place until it returns.
    lent: Vec<Rc<[u8]>>,
    errors: Vec<Diagnostic>,
}

/// # Safety
/// `caller` must point to a [`Caller`] that nothing else is using, and `path` to `length` bytes.
unsafe extern "C" fn lookup(caller: *mut c_void, path: *const c_char, length: usize) -> Entry {
    // SAFETY: The caller vouches for the pointer.
    let caller = unsafe { &mut *caller.cast::<Caller>() };
    // SAFETY: The caller vouches for the range, which is used only during this call.
    let path = Path::new(OsStr::from_bytes(unsafe { borrow_bytes(path, length) }));
    let mut entry = Entry {
        kind: EntryKind::Missing,
        id: 0,
        data: null(),
        size: 0,
    };
    if let Some(node) = (caller.find)(path) {
        entry.kind = EntryKind::Directory;
        entry.id = node.id;
        if let Some(text) = node.terminated_text {
            entry.kind = EntryKind::File;
            entry.data = text.as_ptr();
            entry.size = text.len() - 1;
            caller.lent.push(text);
        }
    }
    entry
}

/// # Safety
/// `caller` must point to a [`Caller`] that nothing else is using, and `name` to `length` bytes.
unsafe extern "C" fn on_identifier(
    caller: *mut c_void,
    name: *const c_char,
    length: usize,
) -> bool {
    // SAFETY: The caller vouches for the pointer.
    let caller = unsafe { &mut *caller.cast::<Caller>() };
    // SAFETY: The caller vouches for the range, which is used only during this call.
    let name = unsafe { borrow_bytes(name, length) };
    str::from_utf8(name).is_ok_and(|name| (caller.stops_at)(name))
}

/// # Safety
/// `caller` must point to a [`Caller`] that nothing else is using, and `file` and `message` to C
/// strings.
unsafe extern "C" fn on_error(
    caller: *mut c_void,
    file: *const c_char,
    line: u32,
    column: u32,
    message: *const c_char,
) {
    // SAFETY: The caller vouches for the pointer.
    let caller = unsafe { &mut *caller.cast::<Caller>() };
    // SAFETY: The caller vouches for the strings, which are copied.
    let [file, message] = [file, message].map(|text| unsafe { CStr::from_ptr(text) });
    let file = file.to_string_lossy().into_owned();
    let location = Some(Location { file, line, column });
    let error = Diagnostic::new(location, message.to_string_lossy());
    caller.errors.push(error);
}

/// Runs `clang -cc1 args`, which sees only the files that `find` gives it. With `imitated`, clang
/// also refuses the words, syntax and declarations that this compiler refuses.
///
/// `stops_at` is shown each identifier when it first occurs, even if a macro has pasted it
/// together. Once it returns true, clang stops at the end of the current declaration and makes no
/// module. Neither function may call the wrappers of LLVM, or it may deadlock.
pub fn run(
    context: &Context,
    args: &[String],
    find: &mut dyn FnMut(&Path) -> Option<FileNode>,
    stops_at: &mut dyn FnMut(&str) -> bool,
    overloads: &mut Overloads,
    imitated: Option<&RealCompiler>,
) -> Output {
    let unknown_words = c_string(imitated.map_or("", |compiler| compiler.unknown_words));
    let strictness = imitated.map(|compiler| RawStrictness {
        unknown_words: unknown_words.as_ptr(),
        c23_syntax: compiler.refuses.c23_syntax,
        declarations_after_labels: compiler.refuses.declarations_after_labels,
        zero_unroll_count: compiler.refuses.zero_unroll_count,
        pointers_in_arguments: compiler.refuses.pointers_in_arguments,
    });
    let args: Vec<_> = args.iter().map(|arg| c_string(arg)).collect();
    let args: Vec<_> = args.iter().map(|arg| arg.as_ptr()).collect();
    let mut caller = Caller {
        find,
        stops_at,
        lent: Vec::new(),
        errors: Vec::new(),
    };
    let mut log = null_mut();
    let mut enabled_half = false;
    let _options = options::hold();
    // SAFETY: The arguments and `caller` outlive the call, and only the callbacks use it meanwhile.
    // The bridge hands over the log, and a new module of this context or null.
    let (module, log) = unsafe {
        let caller = (&raw mut caller).cast();
        let raw = softgen_clang(
            context.raw(),
            args.as_ptr(),
            args.len(),
            lookup,
            on_identifier,
            on_error,
            caller,
            overloads,
            strictness.as_ref(),
            &mut enabled_half,
            &mut log,
        );
        let module = (!raw.is_null()).then(|| Module::from_raw(context, raw));
        (module, take_message(log))
    };
    Output {
        module,
        log,
        errors: caller.errors,
        enabled_half,
    }
}
