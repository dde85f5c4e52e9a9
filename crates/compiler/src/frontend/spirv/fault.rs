//! The two ways in which a module can fail to translate.

use super::binary::Instruction;
use std::fmt::{self, Display};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Fault {
    /// Whether the module is valid as far as is known. Such a fault costs only the kernels that can
    /// reach it, while any other fails the build.
    pub is_unsupported: bool,
    cause: Rc<str>,
    /// The instruction, as a message names it.
    place: Option<Rc<str>>,
}

pub type Result<T> = std::result::Result<T, Fault>;

/// Returns an invalid module's fault unless a condition holds.
macro_rules! require {
    ($condition:expr, $($cause:tt)+) => {
        if !$condition {
            return Err($crate::frontend::spirv::fault::Fault::invalid(format!($($cause)+)));
        }
    };
}
pub(super) use require;

impl Fault {
    pub fn invalid(cause: impl Display) -> Self {
        Self {
            is_unsupported: false,
            cause: cause.to_string().into(),
            place: None,
        }
    }

    /// Says that softgen lacks `feature`.
    pub fn unsupported(feature: impl Display) -> Self {
        Self::unavailable(format!("softgen does not support {feature}"))
    }

    /// Gives any other reason why valid code cannot run.
    pub fn unavailable(cause: impl Display) -> Self {
        Self {
            is_unsupported: true,
            ..Self::invalid(cause)
        }
    }

    /// Blames `instruction`, unless another one is blamed already.
    pub fn at(mut self, instruction: &Instruction) -> Self {
        self.place
            .get_or_insert_with(|| instruction.to_string().into());
        self
    }
}

impl Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some(place) => write!(out, "{place}: {}", self.cause),
            None => out.write_str(&self.cause),
        }
    }
}

impl From<Fault> for crate::Error {
    fn from(fault: Fault) -> Self {
        Self::new(format!("the SPIR-V module cannot be read: {fault}"))
    }
}
