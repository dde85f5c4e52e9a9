//! Collects what a debugger is to know of a kernel: its statements, and the variables in its view.
//!
//! A plan refers to the metadata that the front end made. The context keeps that, so the plan stays
//! valid while the kernel is optimised, and `debug_info.rs` can use it for the emitted module.

use super::context::Context;
use super::debug::{DebugLocation, Node};
use super::editor::Editor;
use super::module::Module;
use super::view::Value;
use crate::space;
use llvm_sys::debuginfo::{LLVMDITypeGetSizeInBits, LLVMMetadataKind::*};
use llvm_sys::{core::*, prelude::*};
use rustc_hash::{FxHashMap, FxHashSet};
use softgen_abi::debug::IDS_SIZE;

/// The operands of a variable that hold its name and its type.
const NAME_OPERAND: u32 = 1;
const TYPE_OPERAND: u32 = 3;
/// The operand of a derived type that holds the type which it is derived from.
const BASE_TYPE_OPERAND: u32 = 3;
/// The most typedefs and qualifiers that are followed to find a size.
const MAX_TYPE_DEPTH: usize = 64;
/// A larger variable is not shown, since each work-item of a group needs a copy.
const MAX_VARIABLE_SIZE: u64 = 64 << 10;
const HOST_POINTER_SIZE: u64 = 8;

pub struct DebugPlan {
    pub(super) context: Context,
    /// The location of each statement.
    pub(super) statements: Vec<LLVMMetadataRef>,
    /// The name under which a debugger finds the file of each scope.
    pub(super) files: FxHashMap<LLVMMetadataRef, String>,
    pub(super) variables: FxHashMap<Instance, Vec<PlannedVariable>>,
    /// The functions that have a variable of each name.
    pub(super) names: FxHashSet<(LLVMMetadataRef, String)>,
    offsets: FxHashMap<LLVMMetadataRef, u64>,
    view_size: u64,
}

/// One copy of a function: its subprogram, and the call at which it was inlined, or null.
pub(super) type Instance = (LLVMMetadataRef, LLVMMetadataRef);

pub(super) struct PlannedVariable {
    /// A local variable or, for [`Storage::Shared`], a global one.
    pub node: LLVMMetadataRef,
    /// A location in the variable's scope.
    pub location: LLVMMetadataRef,
    pub name: String,
    pub ty: LLVMMetadataRef,
    pub shown: ShownVariable,
}

/// A variable's place in the view.
#[derive(Clone, Copy)]
pub struct ShownVariable {
    pub offset: u64,
    pub size: u64,
    pub storage: Storage,
}

/// Where the kernel has a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Value,
    Memory,
    /// It is in local memory, and the view holds its address.
    Shared,
}

impl Module {
    /// Works as [`Self::edit`] does, but `change` sees a call for each record of a variable's place.
    /// Those calls are removed afterwards.
    pub fn edit_with_variables(&mut self, change: impl for<'m> FnOnce(&Editor<'m>)) {
        // SAFETY: The module is live, and no view of it exists.
        unsafe { LLVMSetIsNewDbgInfoFormat(self.raw(), 0) };
        self.edit(|editor| {
            change(editor);
            let functions = editor.module().functions();
            let records = functions.filter(|it| it.name().starts_with("llvm.dbg."));
            records
                .flat_map(Value::users)
                .for_each(|it| editor.erase(it));
        });
        // SAFETY: As above.
        unsafe { LLVMSetIsNewDbgInfoFormat(self.raw(), 1) };
    }
}

impl DebugPlan {
    pub fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            statements: Vec::new(),
            files: FxHashMap::default(),
            variables: FxHashMap::default(),
            names: FxHashSet::default(),
            offsets: FxHashMap::default(),
            view_size: IDS_SIZE,
        }
    }

    /// Returns the bytes that each work-item's view needs.
    pub fn view_size(&self) -> u64 {
        self.view_size
    }

    /// Returns the number of the new statement.
    pub fn add_statement(&mut self, at: DebugLocation) -> u64 {
        self.statements.push(self.keep(at.0));
        self.statements.len() as u64 - 1
    }

    /// Gives the file of a location another name, unless it has one.
    pub fn name_file(&mut self, at: DebugLocation, mut name: impl FnMut() -> String) {
        let function = at.function().filter(|it| it.file() == at.file());
        for scope in at.scope().into_iter().chain(function.map(|it| it.0)) {
            let scope = self.keep(scope);
            self.files.entry(scope).or_insert_with(&mut name);
        }
    }

    /// If `call` records the value or the address of a variable, returns the variable and that.
    pub fn add_variable<'m>(&mut self, call: Value<'m>) -> Option<(ShownVariable, Value<'m>)> {
        let storage = match call.callee()?.name() {
            "llvm.dbg.value" => Storage::Value,
            "llvm.dbg.declare" => Storage::Memory,
            _ => return None,
        };
        let value = call.operand(0).optional_operand(0)?;
        let variable = Node::of(call.operand(1)).filter(|_| !value.is_undefined())?;
        let shown = self.place(variable, call.debug_location()?, storage)?;
        Some((shown, value))
    }

    /// If `global` is a variable in local memory, makes it one of the function that `at` is in.
    pub fn add_local_memory(&mut self, global: Value, at: DebugLocation) -> Option<ShownVariable> {
        let is_local = global.ty().address_space() == Some(space::LOCAL);
        let expression = global.metadata("dbg").filter(|_| is_local)?;
        let variable = Node::of(expression.optional_operand(0)?)?;
        self.place(variable, at, Storage::Shared)
    }

    fn place(&mut self, node: Node, at: DebugLocation, storage: Storage) -> Option<ShownVariable> {
        let name = node.operand(NAME_OPERAND)?.as_str()?;
        let ty = Node::of(node.operand(TYPE_OPERAND)?)?;
        let size = size_of_type(ty)?;
        let size = match storage {
            Storage::Shared => HOST_POINTER_SIZE,
            _ => (size <= MAX_VARIABLE_SIZE).then_some(size)?,
        };
        // The copies of an inlined function never run at the same time, so they share their places.
        let offset = *self.offsets.entry(node.raw).or_insert_with(|| {
            let offset = self.view_size;
            self.view_size += size.next_multiple_of(HOST_POINTER_SIZE);
            offset
        });
        let shown = ShownVariable {
            offset,
            size,
            storage,
        };
        let planned = PlannedVariable {
            node: self.keep(node),
            location: self.keep(at.0),
            name: name.into(),
            ty: ty.raw,
            shown,
        };
        let instance = instance_of(at)?;
        self.names.insert((instance.0, name.into()));
        let known = self.variables.entry(instance).or_default();
        if known.iter().all(|it| it.node != node.raw) {
            known.push(planned);
        }
        Some(shown)
    }

    /// Returns the handle of a node, which stays valid for as long as the plan holds its context.
    fn keep(&self, node: Node) -> LLVMMetadataRef {
        assert!(node.context == self.context.raw());
        node.raw
    }
}

pub(super) fn instance_of(at: DebugLocation) -> Option<Instance> {
    let call = at.inlined_at().map_or(std::ptr::null_mut(), |it| it.0.raw);
    Some((at.function()?.0.raw, call))
}

/// Returns the bytes of a type. A typedef or a qualifier has no size of its own.
fn size_of_type(ty: Node) -> Option<u64> {
    let bases = std::iter::successors(Some(ty), |it| Node::of(it.operand(BASE_TYPE_OPERAND)?));
    let is_type = |it: &Node| {
        matches!(
            it.kind(),
            LLVMDIBasicTypeMetadataKind
                | LLVMDIDerivedTypeMetadataKind
                | LLVMDICompositeTypeMetadataKind
        )
    };
    let types = bases.take(MAX_TYPE_DEPTH).take_while(is_type);
    // SAFETY: The node is live, and is a type.
    let mut sizes = types.map(|it| unsafe { LLVMDITypeGetSizeInBits(it.raw) }.div_ceil(8));
    sizes.find(|&size| size != 0)
}
