//! Identifies the host's processor, and so the target that kernels are compiled for.
//!
//! Each architecture has a decoder that is a pure function of raw register values, so both can be
//! tested on any machine.

mod aarch64;
mod description;
mod x86_64;

pub use description::Host;

use softgen_abi::kernel::Target;
use softgen_abi::settings;
use std::sync::OnceLock;

/// Returns the host's processor, without the features above the level of `SOFTGEN_HOST_CPU`.
pub fn detect() -> &'static Host {
    static HOST: OnceLock<Host> = OnceLock::new();
    HOST.get_or_init(|| {
        let limit = settings::HOST_CPU.get().as_deref();
        if cfg!(target_arch = "aarch64") {
            aarch64::decode(&aarch64::read(), level(aarch64::LEVELS, limit))
        } else {
            x86_64::decode(&x86_64::read(), level(x86_64::LEVELS, limit))
        }
    })
}

/// Returns the target that kernels are compiled for.
pub fn target() -> &'static Target {
    &detect().target
}

/// Returns the index of the level that `limit` names, or else of the highest. `levels` ascend.
fn level(levels: &[&str], limit: Option<&str>) -> usize {
    let highest = levels.len() - 1;
    let Some(name) = limit else { return highest };
    let found = levels.iter().position(|l| l.eq_ignore_ascii_case(name));
    found.unwrap_or_else(|| {
        settings::HOST_CPU.reject(&format!("one of {}", levels.join(", ")));
        highest
    })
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
