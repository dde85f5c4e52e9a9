//! Defines the views into a module. The other files of the wrapper add their methods.
//!
//! A view with lifetime `'m` holds the handle of an object that stays alive for `'m`. Making a view
//! is `unsafe` and using one is not, so "live" in a safety comment refers to this rule.

use super::ffi::take_message;
use llvm_sys::core::LLVMPrintTypeToString;
use llvm_sys::core::LLVMPrintValueToString;
use llvm_sys::prelude::*;
use llvm_sys::target::LLVMTargetDataRef;
use std::fmt;
use std::marker::PhantomData;

macro_rules! view {
    ($(#[$attribute:meta])* $name:ident($handle:ty)) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name<'m>($handle, PhantomData<&'m ()>);

        impl $name<'_> {
            /// # Safety
            /// `raw` must not be null, and its object must stay alive for the view's lifetime.
            pub(super) unsafe fn from_raw(raw: $handle) -> Self {
                Self(raw, PhantomData)
            }

            pub(super) fn raw(self) -> $handle {
                self.0
            }
        }
    };
}

view! {
    /// An instruction, parameter, constant, function, global variable or metadata node.
    /// An instruction is always in a block.
    Value(LLVMValueRef)
}

view! {
    /// The type of a value. Equal types are the same object, except for named structures.
    Type(LLVMTypeRef)
}

view! {
    /// A basic block, which is always in a function.
    #[derive(Debug)]
    Block(LLVMBasicBlockRef)
}

view! {
    /// A module's data layout, which gives types their sizes and alignments in bytes.
    Layout(LLVMTargetDataRef)
}

impl Value<'_> {
    /// # Safety
    /// `raw` must be null, or a value that stays alive for the view's lifetime.
    pub(super) unsafe fn from_nullable(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }
}

/// Prints the value as LLVM assembly.
impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: Any live value can be printed, and the text is ours to free.
        f.write_str(unsafe { take_message(LLVMPrintValueToString(self.0)) }.trim())
    }
}

/// Prints the type as LLVM assembly.
impl fmt::Debug for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: Any live type can be printed, and the text is ours to free.
        f.write_str(&unsafe { take_message(LLVMPrintTypeToString(self.0)) })
    }
}
