//! Reads and attaches metadata. A node is a [`Value`] whose operands are its items.

use super::editor::Editor;
use super::ffi::{borrow_str, c_string};
use super::module::Module;
use super::view::Value;
use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use std::ptr::null_mut;

impl<'m> Value<'m> {
    /// Returns the node attached as `!name` to a function, global variable or instruction.
    pub fn metadata(self, name: &str) -> Option<Value<'m>> {
        let kind = self.metadata_kind(name);
        if self.is(LLVMIsAInstruction) {
            // SAFETY: The value is an instruction, and the context keeps the node.
            return unsafe { Self::from_nullable(LLVMGetMetadata(self.raw(), kind)) };
        }
        let global = self.expect(LLVMIsAGlobalObject);
        let mut count = 0;
        // SAFETY: The value is a global object. The copied list is read within its length and then
        // freed, while the context keeps the nodes.
        unsafe {
            let entries = LLVMGlobalCopyAllMetadata(global, &mut count);
            let node = (0..count as u32)
                .find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind)
                .map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
            LLVMDisposeValueMetadataEntries(entries);
            node.map(|node| Self::from_raw(LLVMMetadataAsValue(self.context(), node)))
        }
    }

    /// Returns the items of the node attached as `!name`. There are none if there is no such node.
    pub fn metadata_items(self, name: &str) -> impl Iterator<Item = Value<'m>> + use<'m> {
        self.metadata(name).into_iter().flat_map(Value::operands)
    }

    /// Removes the node attached as `!name` from an instruction.
    pub fn remove_metadata(self, name: &str) {
        let instruction = self.expect(LLVMIsAInstruction);
        // SAFETY: The value is an instruction. A null node detaches the old one without freeing it.
        unsafe { LLVMSetMetadata(instruction, self.metadata_kind(name), null_mut()) }
    }

    /// Makes `hint` the only hint of the loop whose latch ends with this instruction.
    pub fn set_loop_hint(self, hint: &str) {
        let (latch, context) = (self.expect(LLVMIsAInstruction), self.context());
        // SAFETY: All nodes are of the instruction's context, and LLVM copies the text. A loop's node
        // starts with itself, and the replacement that makes it so frees the temporary node.
        unsafe {
            let mut name = LLVMMDStringInContext2(context, hint.as_ptr().cast(), hint.len());
            let itself = LLVMTemporaryMDNode(context, null_mut(), 0);
            let mut items = [itself, LLVMMDNodeInContext2(context, &mut name, 1)];
            let node = LLVMMDNodeInContext2(context, items.as_mut_ptr(), items.len());
            LLVMMetadataReplaceAllUsesWith(itself, node);
            let node = LLVMMetadataAsValue(context, node);
            LLVMSetMetadata(latch, self.metadata_kind("llvm.loop"), node);
        }
    }

    fn metadata_kind(self, name: &str) -> u32 {
        // SAFETY: The context is live, and the pointer and length are those of `name`.
        unsafe { LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32) }
    }

    /// Returns the text of a metadata string.
    pub fn as_str(self) -> Option<&'m str> {
        let mut length = 0;
        // SAFETY: The value is a metadata string, whose text the context keeps.
        self.is(LLVMIsAMDString).then(|| unsafe {
            let text = LLVMGetMDString(self.raw(), &mut length);
            borrow_str(text, length as usize)
        })
    }
}

impl Module {
    /// Returns the nodes that the module lists as `!name = !{...}`.
    pub fn named_metadata(&self, name: &str) -> Vec<Value<'_>> {
        let name = c_string(name);
        // SAFETY: The array has room for as many nodes as LLVM counted, and the context keeps them.
        unsafe {
            let count = LLVMGetNamedMetadataNumOperands(self.raw(), name.as_ptr());
            let mut nodes = vec![null_mut(); count as usize];
            LLVMGetNamedMetadataOperands(self.raw(), name.as_ptr(), nodes.as_mut_ptr());
            nodes.into_iter().map(|n| Value::from_raw(n)).collect()
        }
    }

    /// Adds a node of strings to the list `!name`.
    pub fn add_named_strings(&mut self, name: &str, texts: &[&str]) {
        let (name, context) = (c_string(name), self.context().raw());
        // SAFETY: LLVM copies the name and the texts, and the node is of the module's context.
        unsafe {
            let string =
                |text: &&str| LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len());
            let mut items: Vec<_> = texts.iter().map(string).collect();
            let node = LLVMMDNodeInContext2(context, items.as_mut_ptr(), items.len());
            let node = LLVMMetadataAsValue(context, node);
            LLVMAddNamedMetadataOperand(self.raw(), name.as_ptr(), node);
        }
    }
}

impl<'m> Editor<'m> {
    /// Attaches `!name !{items}` to a function or an instruction. Each item must be a constant or
    /// metadata.
    pub fn set_metadata(&self, target: Value<'m>, name: &str, items: &[Value<'m>]) {
        // LLVM casts the `!dbg` node of either to a type of its own.
        assert_ne!(name, "dbg");
        let is_metadata = |item: &Value| item.is(LLVMIsAMDNode) || item.is(LLVMIsAMDString);
        assert!(items.iter().all(|i| i.is_constant() || is_metadata(i)));
        let kind = target.metadata_kind(name);
        // SAFETY: The items are of this module and of the kinds that a node can hold. Each setter
        // is reached only with its own class of target.
        unsafe {
            let mut items: Vec<_> = items.iter().map(|i| LLVMValueAsMetadata(i.raw())).collect();
            let node = LLVMMDNodeInContext2(target.context(), items.as_mut_ptr(), items.len());
            if target.is(LLVMIsAInstruction) {
                let node = LLVMMetadataAsValue(target.context(), node);
                LLVMSetMetadata(target.raw(), kind, node);
            } else {
                LLVMGlobalSetMetadata(target.expect(LLVMIsAFunction), kind, node);
            }
        }
    }
}
