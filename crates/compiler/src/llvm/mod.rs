//! Safe wrappers for the parts of LLVM's C API that the compiler uses.
//!
//! [`Context`], [`Module`] and [`TargetMachine`] own their LLVM objects. [`Value`], [`Type`],
//! [`Block`] and [`Layout`] are views, which borrow a module. These rules keep the views valid:
//!
//! - Whatever can free a part of a module, such as a pass or the linker, takes `&mut Module`.
//! - Instructions are made and changed inside [`Module::edit`]. Its [`Editor`] takes only views of
//!   the module being edited, and puts off all that frees memory until the views are gone.
//! - Most of LLVM's functions cast their argument without testing it. Each wrapper tests the kind
//!   of the value first, and either returns `None` or panics.
//! - No raw handle leaves this module.
//!
//! The wrappers do not prove that a module is well formed, which LLVM's passes assume. Bitcode from
//! outside goes through [`Module::verify`], and the [`Builder`] tests the types of its operands,
//! but an edit can still use a value before its definition.

mod attribute;
mod builder;
pub mod clang;
mod constant;
mod context;
mod debug;
mod debug_info;
mod debug_plan;
mod editor;
mod elementwise;
mod ffi;
mod function;
mod graph;
mod instruction;
mod link;
mod metadata;
mod module;
mod options;
mod rewrite;
mod target;
mod types;
mod value;
mod view;

pub use attribute::{Attribute, Effects};
pub use builder::{BinaryOp, Builder};
pub use context::Context;
pub use debug::{DebugLocation, SourceFunction};
pub use debug_info::{STATEMENT_MARK, VIEW_MARK};
pub use debug_plan::{DebugPlan, ShownVariable, Storage};
pub use editor::Editor;
pub use graph::{Graph, Loop};
pub use llvm_sys::{
    LLVMAtomicRMWBinOp as AtomicOp, LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage,
    LLVMOpcode as Opcode, LLVMRealPredicate as FloatPredicate, LLVMTypeKind as TypeKind,
    LLVMValueKind as ValueKind,
};
pub use module::Module;
pub use options::tune;
pub use target::TargetMachine;
pub use view::{Block, Layout, Type, Value};
