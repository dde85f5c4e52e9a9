//! Reads and changes the attributes of functions, parameters and calls.
//!
//! Attributes belong to the context, so changing those of a function frees nothing.

use super::ffi::borrow_str;
use super::view::{Type, Value};
use llvm_sys::{LLVMAttributeFunctionIndex, core::*, prelude::*};

/// An attribute that takes no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    AlwaysInline,
    Convergent,
    NoAlias,
    NoDuplicate,
    NoInline,
    NoRecurse,
    NoUnwind,
    NullPointerIsValid,
    OptNone,
}

impl Attribute {
    fn kind(self) -> u32 {
        kind_named(match self {
            Self::AlwaysInline => "alwaysinline",
            Self::Convergent => "convergent",
            Self::NoAlias => "noalias",
            Self::NoDuplicate => "noduplicate",
            Self::NoInline => "noinline",
            Self::NoRecurse => "norecurse",
            Self::NullPointerIsValid => "null_pointer_is_valid",
            Self::NoUnwind => "nounwind",
            Self::OptNone => "optnone",
        })
    }
}

/// All that a function which always returns may do to memory. *Hidden* memory is out of the module's
/// reach. The numbers are those of LLVM's attribute `memory`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    None = 0,
    ReadsHidden = 0b0100,
    Hidden = 0b1100,
}

/// Returns LLVM's number for one of its own attributes.
fn kind_named(name: &str) -> u32 {
    // SAFETY: The pointer and length are those of `name`.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert!(kind != 0, "LLVM has no attribute {name}");
    kind
}

/// LLVM keeps the result's attributes at index 0, and those of the parameters after it.
fn param_index(param: u32) -> u32 {
    param + 1
}

fn non_null(attribute: LLVMAttributeRef) -> Option<LLVMAttributeRef> {
    (!attribute.is_null()).then_some(attribute)
}

impl<'m> Value<'m> {
    /// Returns the value of a function's attribute `"name"="value"`.
    pub fn string_attribute(self, name: &str) -> Option<&'m str> {
        let function = self.expect(LLVMIsAFunction);
        // SAFETY: The value is a function. The lookup finds only string attributes, whose text the
        // context keeps.
        unsafe {
            let attribute = non_null(LLVMGetStringAttributeAtIndex(
                function,
                LLVMAttributeFunctionIndex,
                name.as_ptr().cast(),
                name.len() as u32,
            ))?;
            let mut length = 0;
            let value = LLVMGetStringAttributeValue(attribute, &mut length);
            Some(borrow_str(value, length as usize))
        }
    }

    fn param_attribute(self, param: u32, name: &str) -> Option<LLVMAttributeRef> {
        let function = self.expect(LLVMIsAFunction);
        let kind = kind_named(name);
        // SAFETY: The value is a function, and an index out of range finds nothing.
        non_null(unsafe { LLVMGetEnumAttributeAtIndex(function, param_index(param), kind) })
    }

    /// Returns the type of the aggregate that a function's parameter passes by value.
    pub fn byval_type(self, param: u32) -> Option<Type<'m>> {
        let attribute = self.param_attribute(param, "byval")?;
        // SAFETY: `byval` always holds a type.
        Some(unsafe { Type::from_raw(LLVMGetTypeAttributeValue(attribute)) })
    }

    /// Returns the alignment that a function states for a pointer parameter, in bytes.
    pub fn param_alignment(self, param: u32) -> Option<u64> {
        let attribute = self.param_attribute(param, "align")?;
        // SAFETY: `align` always holds an integer.
        Some(unsafe { LLVMGetEnumAttributeValue(attribute) })
    }

    /// Returns the alignment that a call states for a pointer argument, in bytes, or else 1.
    pub fn argument_alignment(self, argument: u32) -> u64 {
        let call = self.expect(LLVMIsACallInst);
        let kind = kind_named("align");
        // SAFETY: The value is a call, an index out of range finds nothing, and `align` always
        // holds an integer.
        unsafe {
            let attribute = LLVMGetCallSiteEnumAttribute(call, param_index(argument), kind);
            non_null(attribute).map_or(1, |attribute| LLVMGetEnumAttributeValue(attribute))
        }
    }

    /// Tells whether a function has an attribute.
    pub fn has_attribute(self, attribute: Attribute) -> bool {
        let function = self.expect(LLVMIsAFunction);
        let index = LLVMAttributeFunctionIndex;
        // SAFETY: The value is a function.
        non_null(unsafe { LLVMGetEnumAttributeAtIndex(function, index, attribute.kind()) })
            .is_some()
    }

    /// Adds an attribute to a function.
    pub fn add_attribute(self, attribute: Attribute) {
        let function = self.expect(LLVMIsAFunction);
        // SAFETY: The value is a function. The attribute is of its context, and takes no value.
        unsafe {
            let attribute = LLVMCreateEnumAttribute(self.context(), attribute.kind(), 0);
            LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
        }
    }

    /// Promises that a function returns, and has no other effects than these.
    pub fn set_effects(self, effects: Effects) {
        let function = self.expect(LLVMIsAFunction);
        for (name, value) in [
            ("memory", effects as u64),
            ("nounwind", 0),
            ("willreturn", 0),
        ] {
            // SAFETY: The value is a function. The attribute is of its context, and has a value
            // only if it takes one.
            unsafe {
                let attribute = LLVMCreateEnumAttribute(self.context(), kind_named(name), value);
                LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
            }
        }
    }

    /// Removes an attribute from a function or a call, if it is there.
    pub fn remove_attribute(self, attribute: Attribute) {
        let index = LLVMAttributeFunctionIndex;
        if self.is(LLVMIsACallInst) {
            // SAFETY: The value is a call.
            return unsafe { LLVMRemoveCallSiteEnumAttribute(self.raw(), index, attribute.kind()) };
        }
        let function = self.expect(LLVMIsAFunction);
        // SAFETY: The value is a function.
        unsafe { LLVMRemoveEnumAttributeAtIndex(function, index, attribute.kind()) }
    }

    /// Removes an attribute from every parameter of a function.
    pub fn remove_attribute_from_params(self, attribute: Attribute) {
        let function = self.expect(LLVMIsAFunction);
        for index in (0..self.params().len() as u32).map(param_index) {
            // SAFETY: The value is a function, and has this parameter.
            unsafe { LLVMRemoveEnumAttributeAtIndex(function, index, attribute.kind()) }
        }
    }
}
