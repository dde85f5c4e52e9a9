//! Types and their layout in memory.

use super::{TypeKind, take_message};
use llvm_sys::{core::*, prelude::*, target::*};
use std::ffi::CStr;
use std::fmt;
use std::marker::PhantomData;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'m>(LLVMTypeRef, PhantomData<&'m ()>);

impl<'m> Type<'m> {
    pub(super) fn new(raw: LLVMTypeRef) -> Self {
        Self(raw, PhantomData)
    }

    /// # Safety
    /// `raw` must be a type whose context lives for `'m`.
    pub unsafe fn from_raw(raw: LLVMTypeRef) -> Self {
        Self::new(raw)
    }

    pub fn raw(self) -> LLVMTypeRef {
        self.0
    }

    pub fn kind(self) -> TypeKind {
        ffi!(LLVMGetTypeKind(self.0))
    }

    pub fn is_sized(self) -> bool {
        ffi!(LLVMTypeIsSized(self.0)) != 0
    }

    /// The width of an integer or floating-point type.
    pub fn bits(self) -> Option<u32> {
        match self.kind() {
            TypeKind::LLVMIntegerTypeKind => Some(ffi!(LLVMGetIntTypeWidth(self.0))),
            TypeKind::LLVMHalfTypeKind => Some(16),
            TypeKind::LLVMFloatTypeKind => Some(32),
            TypeKind::LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// The address space of a pointer type.
    pub fn address_space(self) -> Option<u32> {
        (self.kind() == TypeKind::LLVMPointerTypeKind)
            .then(|| ffi!(LLVMGetPointerAddressSpace(self.0)))
    }

    /// The element type and count of a vector or array.
    pub fn elements(self) -> Option<(Type<'m>, u64)> {
        let count = match self.kind() {
            TypeKind::LLVMVectorTypeKind => ffi!(LLVMGetVectorSize(self.0)).into(),
            TypeKind::LLVMArrayTypeKind => ffi!(LLVMGetArrayLength2(self.0)),
            _ => return None,
        };
        Some((Self::new(ffi!(LLVMGetElementType(self.0))), count))
    }

    /// The fields of a structure; none for other types.
    pub fn fields(self) -> impl ExactSizeIterator<Item = Type<'m>> {
        let count = match self.kind() {
            TypeKind::LLVMStructTypeKind => ffi!(LLVMCountStructElementTypes(self.0)),
            _ => 0,
        };
        (0..count).map(move |index| Self::new(ffi!(LLVMStructGetTypeAtIndex(self.0, index))))
    }

    /// What a function type returns.
    pub fn result(self) -> Option<Type<'m>> {
        (self.kind() == TypeKind::LLVMFunctionTypeKind)
            .then(|| Self::new(ffi!(LLVMGetReturnType(self.0))))
    }

    /// The name of a `target("...")` type, such as `spirv.Image`.
    pub fn target_name(self) -> Option<&'m str> {
        if self.kind() != TypeKind::LLVMTargetExtTypeKind {
            return None;
        }
        // SAFETY: the type is a target type, whose name the context keeps with a final NUL.
        let name = unsafe { CStr::from_ptr(LLVMGetTargetExtTypeName(self.0)) };
        name.to_str().ok()
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&take_message(ffi!(LLVMPrintTypeToString(self.0))))
    }
}

/// A module's data layout. Sizes are in bytes, and the types must be sized.
#[derive(Clone, Copy)]
pub struct Layout<'m>(LLVMTargetDataRef, PhantomData<&'m ()>);

impl Layout<'_> {
    pub(super) fn new(raw: LLVMTargetDataRef) -> Self {
        Self(raw, PhantomData)
    }

    pub fn raw(self) -> LLVMTargetDataRef {
        self.0
    }

    pub fn text(self) -> String {
        take_message(ffi!(LLVMCopyStringRepOfTargetData(self.0)))
    }

    pub fn pointer_bits(self) -> u32 {
        8 * ffi!(LLVMPointerSize(self.0))
    }

    /// The distance between the elements of an array: C's `sizeof`.
    pub fn size(self, ty: Type) -> u64 {
        assert!(ty.is_sized(), "{ty:?} has no size");
        ffi!(LLVMABISizeOfType(self.0, ty.0))
    }

    /// What a load or store touches: 12 bytes for a `float3`.
    pub fn store_size(self, ty: Type) -> u64 {
        assert!(ty.is_sized(), "{ty:?} has no size");
        ffi!(LLVMStoreSizeOfType(self.0, ty.0))
    }

    pub fn align(self, ty: Type) -> u64 {
        assert!(ty.is_sized(), "{ty:?} has no size");
        ffi!(LLVMABIAlignmentOfType(self.0, ty.0)).into()
    }

    pub fn field_offset(self, structure: Type, field: u32) -> u64 {
        assert!((field as usize) < structure.fields().len());
        ffi!(LLVMOffsetOfElement(self.0, structure.0, field))
    }
}
