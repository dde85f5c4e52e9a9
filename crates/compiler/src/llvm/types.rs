//! Reads types and their layout in memory. A type lasts as long as its context.

use super::ffi::take_message;
use super::view::{Layout, Type};
use llvm_sys::{LLVMTypeKind as TypeKind, core::*, prelude::*, target::*};
use std::ffi::CStr;

impl<'m> Type<'m> {
    /// Returns the type of a function that is not variadic.
    pub fn function(result: Self, params: impl IntoIterator<Item = Self>) -> Self {
        let in_same_context = |param: Self| {
            assert_eq!(param.context(), result.context());
            param.raw()
        };
        let mut params: Vec<_> = params.into_iter().map(in_same_context).collect();
        let count = params.len() as u32;
        // SAFETY: All the types are live and of one context, and the array holds `count` of them.
        unsafe {
            Self::from_raw(LLVMFunctionType(
                result.raw(),
                params.as_mut_ptr(),
                count,
                0,
            ))
        }
    }

    pub(super) fn context(self) -> LLVMContextRef {
        // SAFETY: Every live type has a context.
        unsafe { LLVMGetTypeContext(self.raw()) }
    }

    pub fn kind(self) -> TypeKind {
        // SAFETY: Every live type has a kind.
        unsafe { LLVMGetTypeKind(self.raw()) }
    }

    pub fn is_sized(self) -> bool {
        // SAFETY: The function takes any live type.
        unsafe { LLVMTypeIsSized(self.raw()) != 0 }
    }

    /// Returns the width of an integer or floating-point type.
    pub fn bits(self) -> Option<u32> {
        match self.kind() {
            // SAFETY: The type is an integer type.
            TypeKind::LLVMIntegerTypeKind => Some(unsafe { LLVMGetIntTypeWidth(self.raw()) }),
            TypeKind::LLVMHalfTypeKind => Some(16),
            TypeKind::LLVMFloatTypeKind => Some(32),
            TypeKind::LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// Returns the address space of a pointer type.
    pub fn address_space(self) -> Option<u32> {
        (self.kind() == TypeKind::LLVMPointerTypeKind)
            // SAFETY: The type is a pointer type.
            .then(|| unsafe { LLVMGetPointerAddressSpace(self.raw()) })
    }

    /// Returns the element type and the length of a vector or array.
    pub fn elements(self) -> Option<(Type<'m>, u64)> {
        let count = match self.kind() {
            // SAFETY: The type is a vector type.
            TypeKind::LLVMVectorTypeKind => unsafe { LLVMGetVectorSize(self.raw()) }.into(),
            // SAFETY: The type is an array type.
            TypeKind::LLVMArrayTypeKind => unsafe { LLVMGetArrayLength2(self.raw()) },
            _ => return None,
        };
        // SAFETY: Both vectors and arrays have an element type.
        let element = unsafe { Self::from_raw(LLVMGetElementType(self.raw())) };
        Some((element, count))
    }

    /// Returns the fields of a structure. Other types have none.
    pub fn fields(self) -> impl ExactSizeIterator<Item = Type<'m>> {
        let count = match self.kind() {
            // SAFETY: The type is a structure.
            TypeKind::LLVMStructTypeKind => unsafe { LLVMCountStructElementTypes(self.raw()) },
            _ => 0,
        };
        // SAFETY: The range is empty unless the type is a structure with that many fields.
        (0..count).map(move |i| unsafe { Self::from_raw(LLVMStructGetTypeAtIndex(self.raw(), i)) })
    }

    /// Returns the type of a function type's result.
    pub fn result(self) -> Option<Type<'m>> {
        (self.kind() == TypeKind::LLVMFunctionTypeKind)
            // SAFETY: The type is a function type.
            .then(|| unsafe { Self::from_raw(LLVMGetReturnType(self.raw())) })
    }

    /// Returns the name of a `target("...")` type, such as `spirv.Image`.
    pub fn target_name(self) -> Option<&'m str> {
        if self.kind() != TypeKind::LLVMTargetExtTypeKind {
            return None;
        }
        // SAFETY: The type is a target type, whose name the context keeps with a final NUL.
        let name = unsafe { CStr::from_ptr(LLVMGetTargetExtTypeName(self.raw())) };
        name.to_str().ok()
    }

    /// Returns the handle for a function that takes only sized types, and panics on others.
    #[track_caller]
    pub(super) fn expect_sized(self) -> LLVMTypeRef {
        assert!(self.is_sized(), "{self:?} has no size");
        self.raw()
    }
}

impl Layout<'_> {
    /// Returns the layout as a module's `target datalayout` line spells it.
    pub fn text(self) -> String {
        // SAFETY: The layout is live, and the text is ours to free.
        unsafe { take_message(LLVMCopyStringRepOfTargetData(self.raw())) }
    }

    pub fn pointer_bits(self) -> u32 {
        // SAFETY: The layout is live.
        8 * unsafe { LLVMPointerSize(self.raw()) }
    }

    /// Returns the distance between the elements of an array, like C's `sizeof`.
    pub fn size(self, ty: Type) -> u64 {
        let ty = ty.expect_sized();
        // SAFETY: The layout is live and the type is sized.
        unsafe { LLVMABISizeOfType(self.raw(), ty) }
    }

    /// Returns the number of bytes that a load or store touches, which is 12 for a `float3`.
    pub fn store_size(self, ty: Type) -> u64 {
        let ty = ty.expect_sized();
        // SAFETY: The layout is live and the type is sized.
        unsafe { LLVMStoreSizeOfType(self.raw(), ty) }
    }

    pub fn align(self, ty: Type) -> u64 {
        let ty = ty.expect_sized();
        // SAFETY: The layout is live and the type is sized.
        unsafe { LLVMABIAlignmentOfType(self.raw(), ty) }.into()
    }

    pub fn field_offset(self, structure: Type, field: u32) -> u64 {
        assert!((field as usize) < structure.fields().len());
        let structure = structure.expect_sized();
        // SAFETY: The layout is live, and the type is a sized structure that has this field.
        unsafe { LLVMOffsetOfElement(self.raw(), structure, field) }
    }
}
