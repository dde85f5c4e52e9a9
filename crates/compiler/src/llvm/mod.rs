//! Wrappers for the parts of LLVM's C API that the compiler uses.
//!
//! [`Context`], [`Module`] and [`TargetMachine`] own their objects. [`Value`], [`Type`] and
//! [`Block`] are views that cannot outlive their module. One rule of LLVM's remains with the
//! caller: a view is void once its object has been erased, whether directly, by a pass or by linking.

/// Calls LLVM with the handles of live wrappers.
macro_rules! ffi {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        #[allow(clippy::macro_metavars_in_unsafe)]
        // SAFETY: wrappers hold live handles, each caller has checked that the object is of the
        // kind that the function takes, and other pointers are to locals that outlive the call.
        let result = unsafe { $function($($argument),*) };
        result
    }};
}

mod calls;
pub mod clang;
mod constant;
mod debug;
pub mod edit;
mod function;
mod instruction;
mod module;
mod target;
mod tuning;
mod types;
mod value;

pub use debug::{DebugLocation, SourceFunction};
pub use function::{AttributeIndex, Block};
pub use llvm_sys::{
    LLVMAtomicRMWBinOp as AtomicOp, LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage,
    LLVMOpcode as Opcode, LLVMRealPredicate as FloatPredicate, LLVMTypeKind as TypeKind,
    LLVMValueKind as ValueKind,
};
pub use module::{Context, Module};
pub use target::TargetMachine;
pub use tuning::tune;
pub use types::{Layout, Type};
pub use value::{Location, Value};

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMMemoryBufferRef;
use std::ffi::{CStr, CString, c_char};

/// Text up to the first NUL, if there is one.
fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).expect("cut at the first NUL")
}

/// Bytes that LLVM owns; `data` may be null.
fn borrowed<'a>(data: *const c_char, length: usize) -> &'a [u8] {
    if data.is_null() {
        return &[];
    }
    // SAFETY: callers pass a range that LLVM returned, and tie 'a to the object that holds it.
    unsafe { std::slice::from_raw_parts(data.cast(), length) }
}

/// Like [`borrowed`]. Text that is not UTF-8 reads as empty.
fn borrowed_str<'a>(data: *const c_char, length: usize) -> &'a str {
    str::from_utf8(borrowed(data, length)).unwrap_or_default()
}

/// Copies and frees a message from LLVM; `message` may be null.
fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: LLVM's messages end with a NUL.
    let text = unsafe { CStr::from_ptr(message) };
    let text = text.to_string_lossy().into_owned();
    ffi!(LLVMDisposeMessage(message));
    text
}

/// Copies and frees a buffer from LLVM.
fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let start = ffi!(LLVMGetBufferStart(buffer));
    let bytes = borrowed(start, ffi!(LLVMGetBufferSize(buffer))).to_vec();
    ffi!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

/// Walks one of LLVM's lists. It looks one step ahead, so the item just yielded may be erased.
fn list<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(ffi!(next(item))))
}
