//! Identifies the host's processor, and so the target that kernels are compiled for.
//!
//! Each architecture has a decoder that is a pure function of raw register values, so both can be
//! tested on any machine.

mod aarch64;
mod x86_64;

use serde::Serialize;
use softgen_abi::kernel::Target;
use std::fmt;
use std::sync::OnceLock;

/// Names a level of the instruction set that kernels must not go beyond.
const LIMIT_VARIABLE: &str = "SOFTGEN_HOST_CPU";

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Host {
    /// The kind of core, or each kind in a mixed system.
    pub model: String,
    /// The level of the instruction set in use, as `SOFTGEN_HOST_CPU` spells it.
    pub level: &'static str,
    pub target: Target,
}

/// The host, lowered by `SOFTGEN_HOST_CPU`.
pub fn detect() -> &'static Host {
    static HOST: OnceLock<Host> = OnceLock::new();
    HOST.get_or_init(|| {
        let limit = std::env::var(LIMIT_VARIABLE).ok();
        let limit = limit.as_deref().filter(|name| !name.is_empty());
        if cfg!(target_arch = "aarch64") {
            aarch64::decode(&aarch64::read(), level(aarch64::LEVELS, limit))
        } else {
            x86_64::decode(&x86_64::read(), level(x86_64::LEVELS, limit))
        }
    })
}

pub fn target() -> &'static Target {
    &detect().target
}

/// The index in `levels`, which ascend, of the one that `limit` names; by default the last.
fn level(levels: &[&str], limit: Option<&str>) -> usize {
    let highest = levels.len() - 1;
    let Some(name) = limit else { return highest };
    let found = levels.iter().position(|l| l.eq_ignore_ascii_case(name));
    found.unwrap_or_else(|| {
        super::warn_user(format_args!(
            "ignoring {LIMIT_VARIABLE}={name}: expected one of {}",
            levels.join(", ")
        ));
        highest
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_limit_lowers_nothing() {
        assert_eq!(level(x86_64::LEVELS, Some("AVX2")), 2);
        assert_eq!(level(x86_64::LEVELS, Some("pentium")), 3);
        assert_eq!(level(x86_64::LEVELS, None), 3);
    }
}
