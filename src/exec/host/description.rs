//! What is known of the host's processor, as `softgen host` prints it.

use serde::Serialize;
use softgen_abi::kernel::Target;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Host {
    /// The kind of core, or each kind in a mixed system.
    pub model: String,
    /// The level of the instruction set in use, as `SOFTGEN_HOST_CPU` spells it.
    pub level: &'static str,
    pub target: Target,
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let target = &self.target;
        let gathers = if target.fast_gather { "yes" } else { "no" };
        writeln!(f, "Model         {}", self.model)?;
        writeln!(f, "Level         {}", self.level)?;
        writeln!(f, "Tuned for     {}", target.tune)?;
        writeln!(f, "Vector width  {} bits", target.vector_bits)?;
        writeln!(f, "Fast gathers  {gathers}")?;
        write!(f, "Features      {}", target.features.join(" "))
    }
}
