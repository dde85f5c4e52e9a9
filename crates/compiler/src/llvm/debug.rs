//! Reads line tables, which say where in the source each instruction came from.
//!
//! The context owns the metadata nodes behind these views, and keeps them until it is destroyed.

use super::ffi::{borrow_bytes, borrow_str};
use super::module::Module;
use super::view::Value;
use crate::location::Location;
use llvm_sys::debuginfo::*;
use llvm_sys::{core::*, prelude::*};
use softgen_abi::check::MAIN_FILE;
use std::marker::PhantomData;

// The C API has no getters for these fields, so they are read as operands of the node.
/// The operand of a lexical block that holds the scope around it.
const PARENT_SCOPE_OPERAND: u32 = 1;
/// The operand of a subprogram that holds its name in the source.
const NAME_OPERAND: u32 = 2;
/// The operand of a subprogram that holds its compilation unit.
pub(super) const UNIT_OPERAND: u32 = 5;

/// An instruction's position in the source, with the chain of calls through which it was inlined.
///
/// Comparing or hashing one costs as much as for a pointer, and equal ones have equal chains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugLocation<'m>(pub(super) Node<'m>);

/// A function as the source defines it, whether or not it has been inlined since.
///
/// Comparing or hashing one costs as much as for a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceFunction<'m>(pub(super) Node<'m>);

/// A metadata node and the context that owns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node<'m> {
    pub(super) raw: LLVMMetadataRef,
    pub(super) context: LLVMContextRef,
    module: PhantomData<&'m Module>,
}

impl<'m> Node<'m> {
    /// Returns the node that `value` wraps, if it wraps one.
    pub(super) fn of(value: Value<'m>) -> Option<Self> {
        value.is(LLVMIsAMDNode).then(|| Self {
            // SAFETY: The value is live, and the call only unwraps the metadata that it holds.
            raw: unsafe { LLVMValueAsMetadata(value.raw()) },
            context: value.context(),
            module: PhantomData,
        })
    }

    /// # Safety
    /// `raw` must be a node of `context`, which must last for `'m`.
    pub(super) unsafe fn from_raw(raw: LLVMMetadataRef, context: LLVMContextRef) -> Self {
        Self {
            raw,
            context,
            module: PhantomData,
        }
    }

    /// Wraps another node of the same context, unless `raw` is null.
    fn sibling(self, raw: LLVMMetadataRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, ..self })
    }

    pub(super) fn kind(self) -> LLVMMetadataKind {
        // SAFETY: The node is live, and every node has a kind.
        unsafe { LLVMGetMetadataKind(self.raw) }
    }

    fn is_location(self) -> bool {
        matches!(self.kind(), LLVMMetadataKind::LLVMDILocationMetadataKind)
    }

    fn is_subprogram(self) -> bool {
        matches!(self.kind(), LLVMMetadataKind::LLVMDISubprogramMetadataKind)
    }

    fn is_lexical_block(self) -> bool {
        use LLVMMetadataKind::*;
        matches!(
            self.kind(),
            LLVMDILexicalBlockMetadataKind | LLVMDILexicalBlockFileMetadataKind
        )
    }

    pub(super) fn operand(self, index: u32) -> Option<Value<'m>> {
        // SAFETY: The node is live, and belongs to this context.
        let node = unsafe { Value::from_raw(LLVMMetadataAsValue(self.context, self.raw)) };
        node.optional_operand(index)
    }

    /// Returns the node of the file that holds a scope.
    fn file_node(self) -> Option<Self> {
        let is_unit = matches!(self.kind(), LLVMMetadataKind::LLVMDICompileUnitMetadataKind);
        if !self.is_subprogram() && !self.is_lexical_block() && !is_unit {
            return None;
        }
        // SAFETY: Subprograms, lexical blocks and compilation units are scopes.
        self.sibling(unsafe { LLVMDIScopeGetFile(self.raw) })
    }

    /// Returns the text of the file that holds a scope, if it is embedded.
    fn source(self) -> Option<&'m [u8]> {
        let file = self.file_node()?;
        let mut length = 0;
        // SAFETY: The node is a file, and the context keeps its text.
        let text = unsafe {
            let text = LLVMDIFileGetSource(file.raw, &mut length);
            borrow_bytes(text, length as usize)
        };
        (!text.is_empty()).then_some(text)
    }

    /// Returns the name of the file that holds a scope, or "" if that is not known.
    fn file(self) -> &'m str {
        let Some(file) = self.file_node() else {
            return "";
        };
        let mut length = 0;
        // SAFETY: The node is a file, and the context keeps its name.
        unsafe {
            let name = LLVMDIFileGetFilename(file.raw, &mut length);
            borrow_str(name, length as usize)
        }
    }
}

impl<'m> DebugLocation<'m> {
    /// Returns the line, counted from 1. It is 0 for code that LLVM merged from several lines.
    pub fn line(self) -> u32 {
        // SAFETY: This type only ever wraps a `DILocation`.
        unsafe { LLVMDILocationGetLine(self.0.raw) }
    }

    /// Returns the column, counted from 1, or 0 if it is not known.
    pub fn column(self) -> u32 {
        // SAFETY: This type only ever wraps a `DILocation`.
        unsafe { LLVMDILocationGetColumn(self.0.raw) }
    }

    pub fn file(self) -> &'m str {
        self.scope().map_or("", Node::file)
    }

    /// Returns the text that clang compiled as [`Self::file`], if it has embedded that.
    pub fn source(self) -> Option<&'m [u8]> {
        // Clang leaves out the text of a file that it first meets through a macro. The unit always
        // has that of the main file.
        let of_unit = || self.main_source().filter(|_| self.file() == MAIN_FILE);
        self.scope()?.source().or_else(of_unit)
    }

    /// Returns the program's own text, from which clang came to this position.
    pub fn main_source(self) -> Option<&'m [u8]> {
        Node::of(self.function()?.0.operand(UNIT_OPERAND)?)?.source()
    }

    /// Returns the function whose source holds this position.
    pub fn function(self) -> Option<SourceFunction<'m>> {
        let mut scope = self.scope()?;
        while scope.is_lexical_block() {
            scope = Node::of(scope.operand(PARENT_SCOPE_OPERAND)?)?;
        }
        scope.is_subprogram().then_some(SourceFunction(scope))
    }

    /// Returns the position of the call of [`Self::function`] that was inlined, or `None` in the
    /// kernel's own source.
    pub fn inlined_at(self) -> Option<Self> {
        // SAFETY: This type only ever wraps a `DILocation`.
        let call = unsafe { LLVMDILocationGetInlinedAt(self.0.raw) };
        self.0.sibling(call).filter(|n| n.is_location()).map(Self)
    }

    pub(super) fn scope(self) -> Option<Node<'m>> {
        // SAFETY: This type only ever wraps a `DILocation`.
        let scope = unsafe { LLVMDILocationGetScope(self.0.raw) };
        self.0.sibling(scope)
    }
}

impl<'m> SourceFunction<'m> {
    /// Returns the name as the source spells it, without mangling.
    pub fn name(self) -> &'m str {
        let name = self.0.operand(NAME_OPERAND);
        name.and_then(Value::as_str).unwrap_or_default()
    }

    pub fn file(self) -> &'m str {
        self.0.file()
    }

    /// Returns the line on which the definition starts.
    pub fn line(self) -> u32 {
        // SAFETY: This type only ever wraps a `DISubprogram`.
        unsafe { LLVMDISubprogramGetLine(self.0.raw) }
    }
}

impl<'m> Value<'m> {
    /// Returns where an instruction came from. Other values have no location, nor does any
    /// instruction of a module without line tables.
    pub fn debug_location(self) -> Option<DebugLocation<'m>> {
        if !self.is(LLVMIsAInstruction) {
            return None;
        }
        // SAFETY: The value is an instruction.
        let raw = unsafe { LLVMInstructionGetDebugLoc(self.raw()) };
        let node = (!raw.is_null()).then(|| Node {
            raw,
            context: self.context(),
            module: PhantomData,
        });
        node.filter(|node| node.is_location()).map(DebugLocation)
    }

    /// Returns an instruction's position for a message, if its line is known.
    pub fn location(self) -> Option<Location> {
        let location = self.debug_location().filter(|found| found.line() != 0)?;
        Some(Location {
            file: location.file().to_owned(),
            line: location.line(),
            column: location.column(),
        })
    }
}

impl Module {
    /// Removes the `!llvm.loop` nodes that hold nothing but the loop's position in the source.
    ///
    /// Clang gives every loop such a node when it writes line tables, and `simplifycfg` does not
    /// merge two branches that both have one. Without these nodes, line tables change no code.
    pub fn forget_loop_locations(&self) {
        const LOOP: &str = "llvm.loop";
        let is_location = |item| Node::of(item).is_some_and(Node::is_location);
        for block in self.functions().flat_map(Value::blocks) {
            let branch = block.terminator();
            // The first item of a loop's node is the node itself.
            if let Some(node) = branch.metadata(LOOP)
                && node.operand_count() > 1
                && node.operands().skip(1).all(is_location)
            {
                branch.remove_metadata(LOOP);
            }
        }
    }
}
