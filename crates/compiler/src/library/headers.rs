//! The headers that declare the built-ins which clang lacks, and which programs need each.

use crate::builtin::{Builtin, Declaration};
use softgen_abi::wire::ExtraBuiltins;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header {
    /// The functions of Intel's extensions.
    Intel,
    /// Overloads that a real driver declares although no specification asks for them.
    Extra(ExtraBuiltins),
}

impl Header {
    /// Returns the header that a program needs if this identifier occurs in it, and if its driver
    /// declares `extras`.
    pub fn needed_for(identifier: &str, extras: &[ExtraBuiltins]) -> Option<Self> {
        match Builtin::named(identifier)?.properties().declaration {
            Declaration::Header => Some(Self::Intel),
            Declaration::ClangAnd(extra) if extras.contains(&extra) => Some(Self::Extra(extra)),
            _ => None,
        }
    }

    /// Returns the OpenCL C, which must follow `opencl-c-base.h`.
    pub fn text(self) -> &'static str {
        use ExtraBuiltins::*;
        match self {
            Self::Intel => concat!(
                include_str!("../../builtins/declarations.h"),
                include_str!("../../builtins/matrix/forms.h"),
                include_str!("../../builtins/matrix/declarations.h"),
            ),
            Self::Extra(EarlyCtz) => include_str!("../../builtins/extra/ctz.h"),
            Self::Extra(EarlyGroupFunctions) => include_str!("../../builtins/extra/work_group.h"),
            Self::Extra(ShortCollectives) => {
                include_str!("../../builtins/extra/short_collectives.h")
            }
            Self::Extra(UnqualifiedBlockWrites) => {
                include_str!("../../builtins/extra/block_writes.h")
            }
            Self::Extra(FloatExchange) => include_str!("../../builtins/extra/float_exchange.h"),
        }
    }
}
