//! Runs clang's front end in this process, on a file system that the caller provides.

use super::context::Context;
use super::ffi::{borrow_bytes, c_string, take_message};
use super::module::Module;
use super::options;
use llvm_sys::prelude::*;
use std::ffi::{OsStr, c_char, c_void};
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

type Lookup = unsafe extern "C" fn(files: *mut c_void, path: *const c_char, length: usize) -> Entry;

unsafe extern "C" {
    fn softgen_clang(
        context: LLVMContextRef,
        args: *const *const c_char,
        count: usize,
        lookup: Lookup,
        files: *mut c_void,
        log: *mut *mut c_char,
    ) -> LLVMModuleRef;
}

struct FileSystem<'a> {
    find: &'a mut dyn FnMut(&Path) -> Option<FileNode>,
    /// The texts that clang has been given, which it reads in place until it returns.
    lent: Vec<Rc<[u8]>>,
}

/// # Safety
/// `files` must point to a [`FileSystem`] that nothing else is using, and `path` to `length` bytes.
unsafe extern "C" fn lookup(files: *mut c_void, path: *const c_char, length: usize) -> Entry {
    // SAFETY: The caller vouches for the pointer.
    let files = unsafe { &mut *files.cast::<FileSystem>() };
    // SAFETY: The caller vouches for the range, which is used only during this call.
    let path = Path::new(OsStr::from_bytes(unsafe { borrow_bytes(path, length) }));
    let mut entry = Entry {
        kind: EntryKind::Missing,
        id: 0,
        data: null(),
        size: 0,
    };
    if let Some(node) = (files.find)(path) {
        entry.kind = EntryKind::Directory;
        entry.id = node.id;
        if let Some(text) = node.terminated_text {
            entry.kind = EntryKind::File;
            entry.data = text.as_ptr();
            entry.size = text.len() - 1;
            files.lent.push(text);
        }
    }
    entry
}

/// Runs `clang -cc1 args`, which sees only the files that `find` gives it. Returns the module, unless
/// there was an error, and clang's log. `find` must not call the wrappers of LLVM, or it may deadlock.
pub fn run(
    context: &Context,
    args: &[String],
    find: &mut dyn FnMut(&Path) -> Option<FileNode>,
) -> (Option<Module>, String) {
    let args: Vec<_> = args.iter().map(|arg| c_string(arg)).collect();
    let args: Vec<_> = args.iter().map(|arg| arg.as_ptr()).collect();
    let mut files = FileSystem {
        find,
        lent: Vec::new(),
    };
    let mut log = null_mut();
    let _options = options::hold();
    // SAFETY: The arguments and `files` outlive the call, and only `lookup` uses `files` meanwhile.
    // The bridge hands over the log, and a new module of this context or null.
    unsafe {
        let files = (&raw mut files).cast();
        let raw = softgen_clang(
            context.raw(),
            args.as_ptr(),
            args.len(),
            lookup,
            files,
            &mut log,
        );
        let module = (!raw.is_null()).then(|| Module::from_raw(context, raw));
        (module, take_message(log))
    }
}
