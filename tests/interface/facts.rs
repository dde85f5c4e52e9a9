//! Compares observed facts with those that the releases recorded.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

pub type Facts = BTreeSet<String>;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interface");

/// Checks that `observed` has every fact of each release's file `name`.
#[track_caller]
pub fn assert_still_hold(name: &str, observed: &Facts) {
    if let Ok(release) = env::var("INTERFACE_RECORD") {
        record(
            &Path::new(FOLDER).join(format!("release-{release}")),
            name,
            observed,
        );
    }
    let entries = fs::read_dir(FOLDER).unwrap();
    let files: Vec<_> = entries
        .map(|entry| entry.unwrap().path().join(name))
        .filter(|file| file.exists())
        .collect();
    assert!(!files.is_empty(), "no release has {name}");
    for file in files {
        let released = fs::read_to_string(&file).unwrap();
        let lost: Vec<&str> = released
            .lines()
            .filter(|fact| !observed.contains(*fact))
            .collect();
        let new: Vec<&str> = observed
            .iter()
            .map(String::as_str)
            .filter(|fact| !released.lines().any(|line| line == *fact))
            .collect();
        assert!(
            lost.is_empty(),
            "these facts of {} do not hold:\n  {}\nthese are new:\n  {}",
            file.display(),
            lost.join("\n  "),
            new.join("\n  ")
        );
    }
}

fn record(folder: &Path, name: &str, facts: &Facts) {
    let file = folder.join(name);
    if !file.exists() {
        let lines: String = facts.iter().map(|fact| format!("{fact}\n")).collect();
        fs::create_dir_all(folder).unwrap();
        fs::write(file, lines).unwrap();
    }
}
