//! Changes a module in place.
//!
//! An edit needs views of the values that it changes, so it cannot also hold `&mut Module`. The
//! [`Editor`] therefore does at once whatever frees nothing, and keeps a list of the rest, which
//! [`Module::edit`] works off when the last view is gone.

use super::ffi::c_string;
use super::module::Module;
use super::view::{Type, Value};
use crate::space;
use llvm_sys::LLVMCallConv::LLVMSPIRFUNCCallConv;
use llvm_sys::{LLVMLinkage as Linkage, core::*};
use std::cell::RefCell;
use std::collections::HashSet;

/// The right to change one module.
///
/// The lifetime `'m` belongs to a single call of [`Module::edit`]. Views with that lifetime can
/// only come from [`Editor::module`], so the editor never sees a value of another module:
///
/// ```compile_fail,E0597
/// # use softgen_compiler::llvm::{Context, Module};
/// let parse = || Module::parse_text(&Context::new(), "declare void @f()").unwrap();
/// let other = parse();
/// let foreign = other.function("f").unwrap();
/// parse().edit(|editor| editor.erase(foreign));
/// ```
pub struct Editor<'m> {
    module: &'m Module,
    /// Being in a cell makes `'m` invariant, so a view that lives longer cannot pass for one of
    /// these.
    deferred: RefCell<Deferred<'m>>,
}

/// The changes that free memory, in the order in which they are made.
#[derive(Default)]
struct Deferred<'m> {
    renamings: Vec<(Value<'m>, String)>,
    /// Replacing a constant destroys each constant that has it as a part.
    constant_replacements: Vec<(Value<'m>, Value<'m>)>,
    erasures: Vec<Value<'m>>,
}

impl Module {
    /// Lets `change` edit this module, and then makes the changes that its editor has put off.
    pub fn edit<R>(&mut self, change: impl for<'m> FnOnce(&Editor<'m>) -> R) -> R {
        let editor = Editor {
            module: self,
            deferred: RefCell::default(),
        };
        let result = change(&editor);
        // SAFETY: `change` works for any lifetime, so no view can have escaped it, and the borrow
        // of `self` excludes all other views.
        unsafe { editor.deferred.into_inner().apply() };
        result
    }
}

impl<'m> Editor<'m> {
    pub fn module(&self) -> &'m Module {
        self.module
    }

    pub fn void_type(&self) -> Type<'m> {
        // SAFETY: The module keeps its context alive, which keeps the type.
        unsafe { Type::from_raw(LLVMVoidTypeInContext(self.module.context().raw())) }
    }

    pub fn int_type(&self, bits: u32) -> Type<'m> {
        assert!((1..=64).contains(&bits));
        // SAFETY: The width is valid. The module keeps its context alive, which keeps the type.
        unsafe { Type::from_raw(LLVMIntTypeInContext(self.module.context().raw(), bits)) }
    }

    pub fn pointer_type(&self, address_space: u32) -> Type<'m> {
        let context = self.module.context().raw();
        // SAFETY: The module keeps its context alive, which keeps the type.
        unsafe { Type::from_raw(LLVMPointerTypeInContext(context, address_space)) }
    }

    /// Returns an integer constant of the given width.
    pub fn int(&self, bits: u32, value: u64) -> Value<'m> {
        self.int_type(bits).integer(value)
    }

    /// Adds a C string in constant memory, and returns its address as a pointer of type `pointer`.
    pub fn add_string(&self, name: &str, text: &str, pointer: Type<'m>) -> Value<'m> {
        assert!(pointer.address_space().is_some());
        let context = self.module.context().raw();
        let name = c_string(name);
        // SAFETY: LLVM copies the text and the name, and the module owns the new variable. The cast
        // is between two pointer types.
        unsafe {
            let bytes = LLVMConstStringInContext2(context, text.as_ptr().cast(), text.len(), 0);
            let ty = LLVMTypeOf(bytes);
            let variable =
                LLVMAddGlobalInAddressSpace(self.module.raw(), ty, name.as_ptr(), space::CONSTANT);
            LLVMSetInitializer(variable, bytes);
            LLVMSetGlobalConstant(variable, 1);
            LLVMSetLinkage(variable, Linkage::LLVMPrivateLinkage);
            Value::from_raw(LLVMConstPointerCast(variable, pointer.raw()))
        }
    }

    /// Declares a SPIR function of type `ty`. If `name` is taken, the new function gets another.
    pub fn declare(&self, name: &str, ty: Type<'m>) -> Value<'m> {
        assert!(ty.result().is_some(), "{ty:?} is no function type");
        let name = c_string(name);
        // SAFETY: The type is a function type of this context, and the module owns the new
        // function.
        unsafe {
            let function = LLVMAddFunction(self.module.raw(), name.as_ptr(), ty.raw());
            LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv as u32);
            Value::from_raw(function)
        }
    }

    /// Changes an operand of an instruction. The type must stay the same, unless the instruction
    /// is a comparison, whose operands may be given another type one after the other.
    pub fn set_operand(&self, instruction: Value<'m>, index: u32, value: Value<'m>) {
        let old = instruction.operand(index);
        assert!(old.ty() == value.ty() || instruction.is(LLVMIsAICmpInst));
        let instruction = instruction.expect(LLVMIsAInstruction);
        // SAFETY: The instruction has this operand, and both values are of this module.
        unsafe { LLVMSetOperand(instruction, index, value.raw()) }
    }

    /// Makes all that uses the instruction `old` use `new` instead.
    pub fn replace_uses(&self, old: Value<'m>, new: Value<'m>) {
        assert!(old != new && old.ty() == new.ty());
        let old = old.expect(LLVMIsAInstruction);
        // SAFETY: The values are distinct, and of one type and module. No constant can use an
        // instruction, so none is destroyed.
        unsafe { LLVMReplaceAllUsesWith(old, new.raw()) }
    }

    /// Replaces a constant expression by another constant when the edit ends. The expression must
    /// start from a global, which ties it to this module.
    pub fn replace_constant(&self, old: Value<'m>, new: Value<'m>) {
        assert!(old.is(LLVMIsAConstantExpr) && old.operand(0).is(LLVMIsAGlobalValue));
        assert!(new.is_constant() && old != new && old.ty() == new.ty());
        let mut deferred = self.deferred.borrow_mut();
        deferred.constant_replacements.push((old, new));
    }

    /// Renames a function or global variable when the edit ends. If `name` is taken by then, the
    /// value gets a similar one.
    pub fn rename(&self, global: Value<'m>, name: &str) {
        global.expect(LLVMIsAGlobalObject);
        let mut deferred = self.deferred.borrow_mut();
        deferred.renamings.push((global, name.to_owned()));
    }

    /// Deletes an instruction, a function or a global variable when the edit ends. What still uses
    /// it gets poison.
    pub fn erase(&self, value: Value<'m>) {
        assert!(value.is(LLVMIsAInstruction) || value.is_function() || value.is_global_variable());
        self.deferred.borrow_mut().erasures.push(value);
    }
}

impl Deferred<'_> {
    /// # Safety
    /// No view of the module may be used afterwards.
    unsafe fn apply(mut self) {
        for (global, name) in &self.renamings {
            let name = c_string(name);
            // SAFETY: Nothing has been freed yet, and no view of the old name is left.
            unsafe { LLVMSetValueName2(global.raw(), name.as_ptr(), name.count_bytes()) };
        }

        let replacements = &self.constant_replacements;
        let replaced: HashSet<Value> = replacements.iter().map(|&(old, _)| old).collect();
        for &(old, new) in replacements {
            assert!(!has_part_in(old, &replaced) && !has_part_in(new, &replaced));
        }
        for (old, new) in replacements {
            // SAFETY: A replacement destroys only constants that have `old` as a part, and the test
            // above found none of those in the list.
            unsafe { LLVMReplaceAllUsesWith(old.raw(), new.raw()) };
        }

        // A function takes its instructions with it, so the functions go last.
        let mut seen = HashSet::new();
        self.erasures.retain(|&value| seen.insert(value));
        self.erasures.sort_by_key(|value| value.is_function());
        for value in self.erasures {
            // SAFETY: The value is listed once and has not been freed with another. It is an
            // instruction unless it is a function or a variable, and it has no uses when it is freed.
            unsafe {
                if value.is_used() {
                    LLVMReplaceAllUsesWith(value.raw(), value.ty().poison().raw());
                }
                if value.is_function() {
                    LLVMDeleteFunction(value.raw());
                } else if value.is_global_variable() {
                    LLVMDeleteGlobal(value.raw());
                } else {
                    LLVMInstructionEraseFromParent(value.raw());
                }
            }
        }
    }
}

/// Tells whether one of `parts` occurs inside `constant`. A global's initialiser is not inside it.
fn has_part_in<'m>(constant: Value<'m>, parts: &HashSet<Value<'m>>) -> bool {
    !constant.is(LLVMIsAGlobalValue)
        && constant
            .operands()
            .any(|part| parts.contains(&part) || has_part_in(part, parts))
}
