//! Gives an emitted module the debug information of a [`DebugPlan`].
//!
//! A line starts where its statement is marked, and has all the code up to the next mark. Each of the
//! source's functions is presented as inlined, even the kernel, so a breakpoint on its name is reached
//! by each work-item and after its arguments are known. Every variable lies in the current view, whose
//! address the function keeps on its stack.

use super::attribute::Attribute;
use super::debug::{DebugLocation, Node, UNIT_OPERAND};
use super::debug_plan::{DebugPlan, Instance, Storage, instance_of};
use super::editor::Editor;
use super::module::Module;
use super::options::tune;
use super::view::{Block, Value};
use llvm_sys::{LLVMModuleFlagBehavior, core::*, debuginfo::*, prelude::*};
use rustc_hash::{FxHashMap, FxHashSet};
use softgen_abi::debug::{ID_NAMES, IDS_SIZE};
use std::ptr::null_mut;

/// A call of `void (i64 view)` makes that view the current one.
pub const VIEW_MARK: &str = "softgen.view";
/// A call of `void (i64 number)` stands for the first instruction of that statement.
pub const STATEMENT_MARK: &str = "softgen.statement";

/// The variable that holds the ids, in each function that has none of this name.
const WORK_ITEM: &str = "work_item";
/// The operand of a subprogram or a lexical block that holds its file.
const FILE_OPERAND: u32 = 0;
const VERSION_FLAG: &str = "Debug Info Version";
const DW_OP_DEREF: u64 = 0x06;
const DW_OP_PLUS_UCONST: u64 = 0x23;
const DW_ATE_UNSIGNED: u32 = 0x07;

impl Module {
    /// Replaces the marks and the line table of this module. It does nothing if there is no mark.
    pub fn describe_for_debugger(&mut self, plan: &DebugPlan) {
        assert!(self.context().raw() == plan.context.raw());
        if self.function(STATEMENT_MARK).is_none() {
            return;
        }
        // A spill between two statements would otherwise cut a line in two.
        tune(&["-use-unknown-locations=Disable"]);
        // SAFETY: The module is live, and no view of it exists.
        unsafe { LLVMStripModuleDebugInfo(self.raw()) };
        self.edit(|editor| {
            let mut describer = Describer::new(editor, plan);
            for function in editor.module().defined_functions() {
                describer.function(function);
            }
            describer.finish();
        });
    }
}

/// All its nodes, and those of its plan, belong to the context of the editor's module.
struct Describer<'e, 'm> {
    editor: &'e Editor<'m>,
    plan: &'e DebugPlan,
    /// The functions that have statements.
    marked: FxHashSet<Value<'m>>,
    builder: LLVMDIBuilderRef,
    file: LLVMMetadataRef,
    unit: LLVMMetadataRef,
    ids_type: LLVMMetadataRef,
    /// The variables that the source lacks, by their function and their name.
    added: FxHashMap<(LLVMMetadataRef, &'e str), LLVMMetadataRef>,
}

// LLVM copies each name and list that it is given. The safety comments say what else is needed.
impl<'e, 'm> Describer<'e, 'm> {
    fn new(editor: &'e Editor<'m>, plan: &'e DebugPlan) -> Self {
        let module = editor.module().raw();
        let (producer, none) = (c"softgen", c"".as_ptr());
        // SAFETY: The module is live, and `finish` frees the builder.
        let builder = unsafe { LLVMCreateDIBuilder(module) };
        let file = new_file(builder, "<softgen>");
        // SAFETY: The builder is new, so this is its only unit.
        let unit = unsafe {
            LLVMDIBuilderCreateCompileUnit(
                builder,
                // In its mode for OpenCL C, gdb 13 gives `&&` the opposite value.
                LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageC99,
                file,
                producer.as_ptr(),
                producer.count_bytes(),
                0,
                none,
                0,
                0,
                none,
                0,
                LLVMDWARFEmissionKind::LLVMDWARFEmissionKindFull,
                0,
                0,
                0,
                none,
                0,
                none,
                0,
            )
        };
        let marks = editor.module().function(STATEMENT_MARK).into_iter();
        let marked_blocks = marks.flat_map(Value::users).filter_map(Value::block);
        Self {
            editor,
            plan,
            marked: marked_blocks.map(Block::function).collect(),
            builder,
            file,
            unit,
            ids_type: new_ids_type(builder, file),
            added: FxHashMap::default(),
        }
    }

    fn function(&mut self, function: Value<'m>) {
        let editor = self.editor;
        let mark = |call: Value<'m>| call.callee().map_or("", Value::name);
        let first_mark = function
            .instructions()
            .find(|&it| mark(it) == STATEMENT_MARK);
        let (Some(entry), Some(start)) =
            (function.blocks().next(), first_mark.and_then(Value::block))
        else {
            return;
        };
        // The loops over batches thus become part of the first line. A debugger that steps over a
        // barrier passes through them, and must not think that the kernel has returned.
        // SAFETY: The blocks are two of one function, whose entry stays first.
        unsafe { LLVMMoveBasicBlockAfter(start.raw(), entry.raw()) };
        let instructions: Vec<_> = function.instructions().collect();
        // The blocks must stay in their order, and the stores below must stay although nothing reads them.
        function.add_attribute(Attribute::OptNone);
        function.add_attribute(Attribute::NoInline);
        let outer = self.outer_location(function);
        let first = instructions[0];
        let [view, spare] = [(); 2].map(|()| editor.before(first).alloca(editor.int_type(64)));

        let mut declared = FxHashSet::default();
        let (mut current, mut number) = (outer, None);
        for (index, &instruction) in instructions.iter().enumerate() {
            let name = mark(instruction);
            if name == STATEMENT_MARK {
                number = instruction.operand(0).as_u64();
                let at = self.plan.statements[number.expect("it is a constant") as usize];
                let at = self.location(at);
                current = self.inside(at, outer);
                for at in std::iter::successors(Some(at), |it| it.inlined_at()) {
                    if let Some(instance) = instance_of(at).filter(|&it| declared.insert(it)) {
                        self.declare_all(instance, at, outer, view);
                    }
                }
            }
            // Only the two ends of a line have its location, and what lies between continues the line.
            // Any other instruction could be copied into another line, as constants are.
            let next = instructions.get(index + 1);
            let is_end = next.is_none_or(|&it| mark(it) == STATEMENT_MARK);
            if let Some(number) = number.filter(|_| is_end || name == STATEMENT_MARK) {
                set_location(instruction, current);
                (editor.before(instruction)).store(editor.int(64, number), spare);
            }
            // LLVM demands a location for each call of a function that has any.
            let is_call = (instruction.callee()).is_some_and(|it| self.marked.contains(&it));
            set_location(instruction, if is_call { current } else { null_mut() });
            if name == VIEW_MARK {
                (editor.before(instruction)).store(instruction.operand(0), view);
            }
            if let STATEMENT_MARK | VIEW_MARK = name {
                editor.erase(instruction);
            }
        }
    }

    /// Describes `function` under its own symbol, and returns a location in it.
    fn outer_location(&self, function: Value<'m>) -> LLVMMetadataRef {
        let (b, file) = (self.builder, self.file);
        let (name, length) = (function.name().as_ptr().cast(), function.name().len());
        // SAFETY: The value is a function, and each node is of the kind that its parameter needs.
        unsafe {
            let ty = LLVMDIBuilderCreateSubroutineType(b, file, null_mut(), 0, 0);
            let scope = LLVMDIBuilderCreateFunction(
                b, file, name, length, name, 0, file, 1, ty, 0, 1, 1, 0, 0,
            );
            LLVMSetSubprogram(function.raw(), scope);
            LLVMDIBuilderCreateDebugLocation(self.plan.context.raw(), 1, 0, scope, null_mut())
        }
    }

    fn location(&self, raw: LLVMMetadataRef) -> DebugLocation<'m> {
        // SAFETY: The plan's context is that of the module, and keeps the node.
        DebugLocation(unsafe { Node::from_raw(raw, self.plan.context.raw()) })
    }

    /// Returns `at` with one more call around it, which is `outer`.
    fn inside(&self, at: DebugLocation, outer: LLVMMetadataRef) -> LLVMMetadataRef {
        let call = at.inlined_at().map_or(outer, |it| self.inside(it, outer));
        let Some(scope) = at.scope() else {
            return call;
        };
        // SAFETY: The nodes are a local scope and a location.
        unsafe {
            LLVMDIBuilderCreateDebugLocation(scope.context, at.line(), at.column(), scope.raw, call)
        }
    }

    /// Declares the variables of the copy of a function that `at` is in.
    fn declare_all(
        &mut self,
        instance: Instance,
        at: DebugLocation,
        outer: LLVMMetadataRef,
        view: Value<'m>,
    ) {
        let (plan, (function, _)) = (self.plan, instance);
        self.replace_operand(function, UNIT_OPERAND, self.unit);
        if !plan.names.contains(&(function, WORK_ITEM.into())) {
            let ids = self.added_variable(function, WORK_ITEM, self.ids_type);
            self.declare(ids, view, &mut [DW_OP_DEREF], self.inside(at, outer));
        }
        for variable in plan.variables.get(&instance).into_iter().flatten() {
            let mut steps = vec![DW_OP_DEREF, DW_OP_PLUS_UCONST, variable.shown.offset];
            let mut node = variable.node;
            if variable.shown.storage == Storage::Shared {
                node = self.added_variable(function, &variable.name, variable.ty);
                steps.push(DW_OP_DEREF);
            }
            let at = self.inside(self.location(variable.location), outer);
            self.declare(node, view, &mut steps, at);
        }
    }

    fn added_variable(
        &mut self,
        function: LLVMMetadataRef,
        name: &'e str,
        ty: LLVMMetadataRef,
    ) -> LLVMMetadataRef {
        let (b, file, text) = (self.builder, self.file, name.as_ptr().cast());
        // SAFETY: The nodes are a subprogram, a file and a type.
        let new = || unsafe {
            LLVMDIBuilderCreateAutoVariable(b, function, text, name.len(), file, 0, ty, 0, 0, 0)
        };
        *self.added.entry((function, name)).or_insert_with(new)
    }

    /// Says that `steps` lead from the address `view` to `variable`.
    fn declare(
        &self,
        variable: LLVMMetadataRef,
        view: Value<'m>,
        steps: &mut [u64],
        at: LLVMMetadataRef,
    ) {
        let b = self.builder;
        let next = view.next_instruction().expect("a block ends in a branch");
        // SAFETY: The nodes are a local variable and a location in the same function of the source.
        unsafe {
            let steps = LLVMDIBuilderCreateExpression(b, steps.as_mut_ptr(), steps.len());
            LLVMDIBuilderInsertDeclareRecordBefore(b, view.raw(), variable, steps, at, next.raw());
        }
    }

    fn replace_operand(&self, node: LLVMMetadataRef, index: u32, new: LLVMMetadataRef) {
        // SAFETY: The callers pass an operand that the node has, and a node of that operand's kind. A
        // node without forward references is changed in place, and never freed.
        unsafe {
            let node = LLVMMetadataAsValue(self.plan.context.raw(), node);
            LLVMReplaceMDNodeOperandWith(node, index, new);
        }
    }

    fn finish(self) {
        for (&scope, name) in &self.plan.files {
            self.replace_operand(scope, FILE_OPERAND, new_file(self.builder, name));
        }
        let module = self.editor.module().raw();
        let (key, length) = (VERSION_FLAG.as_ptr().cast(), VERSION_FLAG.len());
        let version = self.editor.int(32, 3);
        // SAFETY: The builder is not used again, and the flag is added only once.
        unsafe {
            LLVMDIBuilderFinalize(self.builder);
            LLVMDisposeDIBuilder(self.builder);
            if LLVMGetModuleFlag(module, key, length).is_null() {
                let warn = LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning;
                LLVMAddModuleFlag(
                    module,
                    warn,
                    key,
                    length,
                    LLVMValueAsMetadata(version.raw()),
                );
            }
        }
    }
}

/// `location` is one of the instruction's context, or null.
fn set_location(instruction: Value, location: LLVMMetadataRef) {
    // SAFETY: The value is an instruction, and the callers pass a location of its context or null.
    unsafe { LLVMInstructionSetDebugLoc(instruction.expect(LLVMIsAInstruction), location) }
}

fn new_file(builder: LLVMDIBuilderRef, name: &str) -> LLVMMetadataRef {
    // SAFETY: The builder is live, and the pointer and length are those of `name`.
    unsafe { LLVMDIBuilderCreateFile(builder, name.as_ptr().cast(), name.len(), c"".as_ptr(), 0) }
}

/// Describes the start of a view as a struct.
fn new_ids_type(b: LLVMDIBuilderRef, file: LLVMMetadataRef) -> LLVMMetadataRef {
    let (bits, none) = (IDS_SIZE * 8 / ID_NAMES.len() as u64, c"".as_ptr());
    // SAFETY: The builder is live, and each name and list comes with its length.
    unsafe {
        let number = LLVMDIBuilderCreateBasicType(b, c"ulong".as_ptr(), 5, 64, DW_ATE_UNSIGNED, 0);
        let mut dimensions = LLVMDIBuilderGetOrCreateSubrange(b, 0, 3);
        let id = LLVMDIBuilderCreateArrayType(b, bits, 0, number, &mut dimensions, 1);
        let member = |(index, name): (u64, &str)| {
            let (text, start) = (name.as_ptr().cast(), index * bits);
            LLVMDIBuilderCreateMemberType(b, file, text, name.len(), file, 0, bits, 0, start, 0, id)
        };
        let mut members: Vec<_> = (0..).zip(ID_NAMES).map(member).collect();
        let (list, count, null) = (members.as_mut_ptr(), members.len() as u32, null_mut());
        let size = IDS_SIZE * 8;
        LLVMDIBuilderCreateStructType(
            b, file, none, 0, file, 0, size, 0, 0, null, list, count, 0, null, none, 0,
        )
    }
}
