//! Operations on SIMD vectors that take more than one LLVM instruction, or a different one on each
//! processor. They work on LLVM operands, and know nothing of the kernel or its surfaces.

pub mod across_lanes;
pub mod each_lane;
pub mod gather;
pub mod masks;
pub mod operators;
pub mod scatter;
pub mod transpose;
mod unit;

pub use unit::Simd;
