//! Sets the options that LLVM takes only from a command line.
//!
//! They are global variables, which LLVM reads without a lock. So each wrapper that runs a parser,
//! a printer, the linker, a pass or a code generator holds the lock in this file while it does.

use super::ffi::c_string;
use llvm_sys::support::LLVMParseCommandLineOptions;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

static OPTIONS: RwLock<()> = RwLock::new(());

/// Keeps other threads from changing the options until the guard is dropped.
pub(super) fn hold() -> RwLockReadGuard<'static, ()> {
    OPTIONS.read().unwrap_or_else(PoisonError::into_inner)
}

/// Waits until no other thread is reading the options or LLVM's list of back ends, and keeps them
/// all out until the guard is dropped.
pub(super) fn hold_exclusively() -> RwLockWriteGuard<'static, ()> {
    OPTIONS.write().unwrap_or_else(PoisonError::into_inner)
}

/// Sets options such as `-unroll-threshold=600` for the whole process. LLVM ends the process if it
/// does not know one of them.
pub fn tune(options: &[impl AsRef<str>]) {
    let options = options.iter().map(AsRef::as_ref);
    let words: Vec<_> = ["softgen"]
        .into_iter()
        .chain(options)
        .map(c_string)
        .collect();
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    let _exclusive = hold_exclusively();
    // SAFETY: The array holds that many C strings, and the lock keeps out the options' readers.
    unsafe { LLVMParseCommandLineOptions(pointers.len() as i32, pointers.as_ptr(), c"".as_ptr()) }
}
