//! The one builder of LLVM's text form, its assembly language.
//!
//! A [`Writer`] writes one function, and an [`Assembly`] collects functions into the text of a
//! module, which `llvm::Module::parse_text` reads. Opcodes, predicates, types and attributes are
//! enums, and only this folder knows how LLVM spells them.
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
//! than to compile.

mod control;
mod instructions;
mod metadata;
mod module;
mod opcodes;
mod operand;
mod shuffles;
mod signature;
#[cfg(test)]
mod tests;
mod types;
mod writer;

pub use control::Likelihood;
pub use metadata::{LineTable, Metadata, Quoted};
pub use module::Assembly;
pub use opcodes::{AtomicOp, AtomicOrdering, BinaryOp, CastOp, Intrinsic, Predicate};
pub use operand::Operand;
pub use signature::{Attribute, Convention, Param, ParamAttribute, Signature};
pub use types::Type;
pub use writer::{Label, Writer};
