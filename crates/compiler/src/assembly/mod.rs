//! The one builder of LLVM's instructions.
//!
//! A [`Writer`] writes one [`Function`], and an [`Assembly`] collects functions into a module. That
//! prints in LLVM's assembly language, for `llvm::Module::parse_text`, and the baseline code generator
//! reads it as it is. Opcodes, predicates, types and attributes are enums, and only this folder knows
//! how LLVM spells them.
//!
//! ```text
//! let signature = Signature::new("twice", Type::I32, [Type::I32]);   define i32 @twice(i32 %p0) {
//! let mut w = Writer::new(signature);                                b0:
//! let sum = w.binary(BinaryOp::Add, w.param(0), w.param(0));           %t1 = add i32 %p0, %p0
//! w.ret(sum);                                                          ret i32 %t1
//! assembly.define(w);                                                }
//! ```
//!
//! Text needs no `unsafe`, can be dumped and compared as it is, and takes far less time to parse
//! than LLVM takes to compile it.

mod control;
mod function;
mod instructions;
mod metadata;
mod module;
mod opcodes;
mod operand;
mod print;
mod shuffles;
mod signature;
#[cfg(test)]
mod tests;
mod types;
mod writer;

pub use control::Likelihood;
pub use function::{Access, Block, Function, Instruction, Label, Op};
pub use metadata::{LineTable, Metadata, Quoted};
pub use module::Assembly;
pub use opcodes::{AtomicOp, AtomicOrdering, BinaryOp, CastOp, Intrinsic, Predicate};
pub use operand::{Name, Operand};
pub use signature::{Attribute, Convention, Param, ParamAttribute, Signature};
pub use types::{Element, Type};
pub use writer::Writer;
