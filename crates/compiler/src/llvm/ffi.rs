//! Converts the strings, buffers and linked lists of LLVM's C API.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMMemoryBufferRef;
use std::ffi::{CStr, CString, c_char};

/// Copies `text` up to its first NUL, if it has one.
pub fn c_string(text: &str) -> CString {
    let head = text.split('\0').next().unwrap_or_default();
    CString::new(head).expect("the text was cut at its first NUL")
}

/// Borrows bytes that LLVM owns.
///
/// # Safety
/// `data` must be null, or point to `length` bytes that stay unchanged for `'a`.
pub unsafe fn borrow_bytes<'a>(data: *const c_char, length: usize) -> &'a [u8] {
    if data.is_null() {
        return &[];
    }
    // SAFETY: The caller vouches for the range.
    unsafe { std::slice::from_raw_parts(data.cast(), length) }
}

/// Borrows text that LLVM owns. Text that is not UTF-8 reads as empty.
///
/// # Safety
/// The rules of [`borrow_bytes`] apply.
pub unsafe fn borrow_str<'a>(data: *const c_char, length: usize) -> &'a str {
    // SAFETY: The caller vouches for the range.
    str::from_utf8(unsafe { borrow_bytes(data, length) }).unwrap_or_default()
}

/// Copies and frees a message from LLVM.
///
/// # Safety
/// `message` must be null, or a string that LLVM has handed over for `LLVMDisposeMessage`.
pub unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: Such a string ends with a NUL, and it is copied before it is freed.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// Copies and frees a buffer from LLVM.
///
/// # Safety
/// The caller must own `buffer`, and not use it again.
pub unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: The range is the buffer's own, and it is copied before it is freed.
    unsafe {
        let bytes = borrow_bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

/// Walks one of LLVM's linked lists. The walk looks one item ahead, so the item that it has just
/// yielded may be moved to another list.
///
/// # Safety
/// `first` must be null or an item that `next` accepts, and no item may be freed while the iterator
/// is in use.
pub unsafe fn walk<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let non_null = |item: *mut T| (!item.is_null()).then_some(item);
    // SAFETY: The caller keeps the items alive, and each is of the same kind as the first.
    let after = move |&item: &*mut T| non_null(unsafe { next(item) });
    std::iter::successors(non_null(first), after)
}
