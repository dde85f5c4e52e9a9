//! Writes the bodies of built-ins that the compiled library does not define.

pub mod adapter;
mod atomic;
mod cast;
mod convert;
pub mod function;
mod group;
mod memory;
pub mod printf;
mod shuffle;

pub use convert::{always_saturates, scalar_name};

use crate::builtin::{Body, Signature};
use function::Generator;

/// Returns the generator of one overload, or `None` if the built-in takes no such parameters.
/// `overload` is `None` for a symbol that is not mangled.
pub fn generator(body: Body, overload: Option<&Signature>) -> Option<Generator> {
    match body {
        Body::Conversion => convert::generator(overload?),
        Body::VectorLoad(storage) => memory::load(storage, overload?),
        Body::VectorStore(storage) => memory::store(storage, overload?),
        Body::Prefetch => memory::prefetch(overload?),
        Body::Atomic(operation) => atomic::generator(operation, overload?),
        Body::Shuffle { sources } => shuffle::generator(sources, overload?),
        Body::AsyncCopy { strided } => group::copy(strided, overload?),
        Body::WorkGroupScratch => Some(Box::new(group::scratch)),
        Body::MeetingScratch => Some(Box::new(group::meeting_scratch)),
        Body::Cast => Some(Box::new(cast::return_argument)),
        // The body of `printf` depends on the call, and not on the symbol.
        Body::Compiled | Body::Printf => None,
    }
}
