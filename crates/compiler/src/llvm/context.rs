//! Owns an LLVM context, and collects the errors that LLVM reports through it.

use super::ffi::take_message;
use crate::{Error, Result};
use llvm_sys::{LLVMDiagnosticSeverity, core::*, prelude::*};
use std::cell::RefCell;
use std::ffi::c_void;
use std::rc::Rc;

/// The owner of types, constants and metadata. A clone is the same context, and each module holds
/// one, so a context outlives its modules. It cannot leave its thread.
#[derive(Clone)]
pub struct Context(Rc<Shared>);

struct Shared {
    raw: LLVMContextRef,
    /// The errors since the last check. Without a handler, LLVM would print one and exit.
    errors: RefCell<Vec<String>>,
}

extern "C" fn collect_error(diagnostic: LLVMDiagnosticInfoRef, shared: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, whose description is ours to free. `Context::new`
    // registered `shared`, which owns the context that is calling.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            let message = take_message(LLVMGetDiagInfoDescription(diagnostic));
            (*shared.cast::<Shared>()).errors.borrow_mut().push(message);
        }
    }
}

impl Context {
    pub fn new() -> Self {
        let shared = Rc::new(Shared {
            // SAFETY: The call has no preconditions.
            raw: unsafe { LLVMContextCreate() },
            errors: RefCell::default(),
        });
        let address = Rc::as_ptr(&shared).cast_mut().cast();
        // SAFETY: `shared` stays at this address until it destroys the context.
        unsafe { LLVMContextSetDiagnosticHandler(shared.raw, Some(collect_error), address) };
        Self(shared)
    }

    pub(super) fn raw(&self) -> LLVMContextRef {
        self.0.raw
    }

    /// Fails if `failed` is set, or if LLVM has reported errors since the last check.
    pub(super) fn check(&self, failed: LLVMBool) -> Result<()> {
        let errors = self.0.errors.take();
        if failed == 0 && errors.is_empty() {
            return Ok(());
        }
        Err(Error::new(errors.join("\n")))
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: Every module holds its context, so no module or view is left.
        unsafe { LLVMContextDispose(self.raw) }
    }
}
