//! Functions, with their blocks, attributes and metadata.

use super::{Type, Value, borrowed_str, list};
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv, core::*, prelude::*};
use std::marker::PhantomData;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block<'m>(LLVMBasicBlockRef, PhantomData<&'m ()>);

/// What an attribute belongs to.
#[derive(Clone, Copy, Debug)]
pub enum AttributeIndex {
    Function,
    Param(u32),
}

impl AttributeIndex {
    fn index(self) -> u32 {
        match self {
            Self::Function => LLVMAttributeFunctionIndex,
            Self::Param(index) => index + 1,
        }
    }
}

/// The number of one of LLVM's own attributes; 0 for a string attribute.
fn attribute_kind(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(
        name.as_ptr().cast(),
        name.len()
    ))
}

impl<'m> Value<'m> {
    pub fn is_function(self) -> bool {
        self.is(LLVMIsAFunction)
    }

    fn function(self) -> LLVMValueRef {
        self.expect(LLVMIsAFunction)
    }

    pub(super) fn context(self) -> LLVMContextRef {
        ffi!(LLVMGetTypeContext(self.ty().raw()))
    }

    pub fn is_kernel(self) -> bool {
        self.is_function()
            && ffi!(LLVMGetFunctionCallConv(self.raw()))
                == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
    }

    pub fn params(self) -> impl ExactSizeIterator<Item = Value<'m>> {
        (0..ffi!(LLVMCountParams(self.function())))
            .map(move |index| Self::new(ffi!(LLVMGetParam(self.raw(), index))))
    }

    /// The entry block comes first.
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        let first = ffi!(LLVMGetFirstBasicBlock(self.function()));
        list(first, LLVMGetNextBasicBlock).map(Block::new)
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    /// `name` is as the text form spells it, without quotes.
    fn attribute(self, slot: AttributeIndex, name: &str) -> Option<LLVMAttributeRef> {
        let (function, index) = (self.function(), slot.index());
        let (text, length) = (name.as_ptr().cast(), name.len() as u32);
        let attribute = match attribute_kind(name) {
            0 => ffi!(LLVMGetStringAttributeAtIndex(function, index, text, length)),
            kind => ffi!(LLVMGetEnumAttributeAtIndex(function, index, kind)),
        };
        (!attribute.is_null()).then_some(attribute)
    }

    /// The value of `"name"="value"` on a function.
    pub fn string_attribute(self, name: &str) -> Option<&'m str> {
        let attribute = self.attribute(AttributeIndex::Function, name)?;
        (attribute_kind(name) == 0).then(|| {
            let mut length = 0;
            let value = ffi!(LLVMGetStringAttributeValue(attribute, &mut length));
            borrowed_str(value, length as usize)
        })
    }

    /// The type of the aggregate that a function's parameter passes by value.
    pub fn byval_type(self, param: u32) -> Option<Type<'m>> {
        let attribute = self.attribute(AttributeIndex::Param(param), "byval")?;
        Some(Type::new(ffi!(LLVMGetTypeAttributeValue(attribute))))
    }

    /// What a function's parameter is said to be aligned to.
    pub fn param_alignment(self, param: u32) -> Option<u64> {
        let attribute = self.attribute(AttributeIndex::Param(param), "align")?;
        Some(ffi!(LLVMGetEnumAttributeValue(attribute)))
    }

    /// Adds one of LLVM's own attributes that has no value, such as `alwaysinline`.
    pub fn add_attribute(self, slot: AttributeIndex, name: &str) {
        let kind = attribute_kind(name);
        assert!(kind != 0, "LLVM has no attribute {name}");
        let attribute = ffi!(LLVMCreateEnumAttribute(self.context(), kind, 0));
        ffi!(LLVMAddAttributeAtIndex(
            self.function(),
            slot.index(),
            attribute
        ));
    }

    /// From a function or a call.
    pub fn remove_attribute(self, slot: AttributeIndex, name: &str) {
        let (raw, index) = (self.raw(), slot.index());
        let (text, length) = (name.as_ptr().cast(), name.len() as u32);
        match (self.is(LLVMIsACallInst), attribute_kind(name)) {
            (true, 0) => ffi!(LLVMRemoveCallSiteStringAttribute(raw, index, text, length)),
            (true, kind) => ffi!(LLVMRemoveCallSiteEnumAttribute(raw, index, kind)),
            (false, 0) => ffi!(LLVMRemoveStringAttributeAtIndex(
                self.function(),
                index,
                text,
                length
            )),
            (false, kind) => ffi!(LLVMRemoveEnumAttributeAtIndex(self.function(), index, kind)),
        }
    }

    /// The node `!name` on a function, global variable or instruction. Its `operands` are its items.
    pub fn metadata(self, name: &str) -> Option<Value<'m>> {
        let kind = self.metadata_kind(name);
        if self.is(LLVMIsAInstruction) {
            return Self::nullable(ffi!(LLVMGetMetadata(self.raw(), kind)));
        }
        let mut count = 0;
        let entries = ffi!(LLVMGlobalCopyAllMetadata(
            self.expect(LLVMIsAGlobalObject),
            &mut count
        ));
        let node = (0..count as u32)
            .find(|&index| ffi!(LLVMValueMetadataEntriesGetKind(entries, index)) == kind)
            .map(|index| ffi!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
        ffi!(LLVMDisposeValueMetadataEntries(entries));
        node.map(|node| Self::new(ffi!(LLVMMetadataAsValue(self.context(), node))))
    }

    /// Attaches `!name !{items}` to a function. Items are constants and metadata.
    pub fn set_metadata(self, name: &str, items: &[Value<'m>]) {
        let as_metadata = |item: &Value| ffi!(LLVMValueAsMetadata(item.raw()));
        let mut items: Vec<_> = items.iter().map(as_metadata).collect();
        let node = ffi!(LLVMMDNodeInContext2(
            self.context(),
            items.as_mut_ptr(),
            items.len()
        ));
        ffi!(LLVMGlobalSetMetadata(
            self.function(),
            self.metadata_kind(name),
            node
        ));
    }

    pub(super) fn metadata_kind(self, name: &str) -> u32 {
        let (text, length) = (name.as_ptr().cast(), name.len() as u32);
        ffi!(LLVMGetMDKindIDInContext(self.context(), text, length))
    }

    /// The text of a metadata string.
    pub fn as_str(self) -> Option<&'m str> {
        let mut length = 0;
        let text = ffi!(LLVMGetMDString(self.raw(), &mut length));
        self.is(LLVMIsAMDString)
            .then(|| borrowed_str(text, length as usize))
    }
}

impl<'m> Block<'m> {
    pub(super) fn new(raw: LLVMBasicBlockRef) -> Self {
        Self(raw, PhantomData)
    }

    pub fn raw(self) -> LLVMBasicBlockRef {
        self.0
    }

    pub fn function(self) -> Value<'m> {
        Value::new(ffi!(LLVMGetBasicBlockParent(self.0)))
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        list(
            ffi!(LLVMGetFirstInstruction(self.0)),
            LLVMGetNextInstruction,
        )
        .map(Value::new)
    }

    pub fn terminator(self) -> Value<'m> {
        Value::nullable(ffi!(LLVMGetBasicBlockTerminator(self.0))).expect("the block is complete")
    }

    /// For a conditional branch, the block taken on true comes first.
    pub fn successors(self) -> impl ExactSizeIterator<Item = Block<'m>> {
        let branch = self.terminator().raw();
        (0..ffi!(LLVMGetNumSuccessors(branch)))
            .map(move |index| Self::new(ffi!(LLVMGetSuccessor(branch, index))))
    }
}
