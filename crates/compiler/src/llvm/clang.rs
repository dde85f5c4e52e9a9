//! Runs clang's front end in this process.

use super::{Context, Module, borrowed, c_string, take_message};
use llvm_sys::prelude::*;
use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::rc::Rc;

/// What a path names. Paths with equal `id`s are the same file or folder.
#[derive(Clone)]
pub enum Node {
    Directory {
        id: u64,
    },
    /// `text` ends with a NUL that is not part of the file.
    File {
        id: u64,
        text: Rc<[u8]>,
    },
}

#[repr(C)]
struct Entry {
    kind: u32,
    id: u64,
    data: *const u8,
    size: usize,
}

type Lookup = extern "C" fn(files: *mut c_void, path: *const c_char, length: usize) -> Entry;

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

struct Files<'a> {
    find: &'a mut dyn FnMut(&Path) -> Option<Node>,
    /// Clang reads these in place until it returns.
    lent: Vec<Rc<[u8]>>,
}

extern "C" fn lookup(files: *mut c_void, path: *const c_char, length: usize) -> Entry {
    // SAFETY: `run` passes its `Files`, and does not touch them until clang returns.
    let files = unsafe { &mut *files.cast::<Files>() };
    let path = Path::new(OsStr::from_bytes(borrowed(path, length)));
    let (kind, id, data, size) = match (files.find)(path) {
        None => (0, 0, null(), 0),
        Some(Node::Directory { id }) => (1, id, null(), 0),
        Some(Node::File { id, text }) => {
            assert_eq!(text.last(), Some(&0));
            files.lent.push(text.clone());
            (2, id, text.as_ptr(), text.len() - 1)
        }
    };
    Entry {
        kind,
        id,
        data,
        size,
    }
}

/// Runs `clang -cc1 args`, which sees only the files that `find` gives it. Returns the module,
/// unless there was an error, and the diagnostics.
pub fn run(
    context: &Context,
    args: &[String],
    find: &mut dyn FnMut(&Path) -> Option<Node>,
) -> (Option<Module>, String) {
    let args: Vec<_> = args.iter().map(|arg| c_string(arg)).collect();
    let args: Vec<_> = args.iter().map(|arg| arg.as_ptr()).collect();
    let mut files = Files {
        find,
        lent: Vec::new(),
    };
    let (user, mut log) = ((&raw mut files).cast(), null_mut());
    let raw = ffi!(softgen_clang(
        context.raw(),
        args.as_ptr(),
        args.len(),
        lookup,
        user,
        &mut log
    ));
    let module = (!raw.is_null()).then(|| Module::owning(context, raw));
    (module, take_message(log))
}
