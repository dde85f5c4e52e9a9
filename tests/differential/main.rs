//! Runs random kernels on random devices under random settings, and compares with two references.
//!
//! `docs/internals/testing.md` says how to run a campaign and what its variables mean.

#[path = "../common/mod.rs"]
mod common;

mod campaign;
mod devices;
mod driver;
mod guest;
mod host;
mod launch;
mod seeds;
mod settings;
mod text;
mod tree;
mod verdict;

fn run_campaign(checks_proofs: bool) {
    if std::env::var_os(common::CHILD).is_some() {
        return guest::serve().unwrap();
    }
    let seeds = seeds::chosen().unwrap_or(settings::QUICK_SEEDS);
    let failed = campaign::run(seeds, checks_proofs);
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

#[test]
fn random_kernels_are_right_with_proofs_checked() {
    run_campaign(true);
}

#[test]
fn random_kernels_are_right_with_proofs_trusted() {
    run_campaign(false);
}
