//! Checks the table of settings, and keeps the reference page in step with it.

use softgen_abi::settings::{self, Declaration, Fallback, Role};
use std::{env, fs};

const PAGE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../docs/reference/variables.md"
);
const TABLE_START: &str = "| Variable | Meaning | Value | Default |\n| --- | --- | --- | --- |\n";

#[test]
fn every_default_is_a_valid_value() {
    for setting in settings::ALL {
        let Declaration { name, default, .. } = setting.declaration();
        if let Fallback::Parsed(text) = default {
            assert!(setting.accepts(text), "{name}={text}");
        }
    }
}

#[test]
fn the_compiler_receives_every_setting_that_keys_a_kernel() {
    let received: Vec<_> = settings::for_compiler().collect();
    let keyed: Vec<_> = settings::for_kernel_key().collect();
    assert!(keyed.iter().all(|variable| received.contains(variable)));
    assert!(
        keyed
            .iter()
            .any(|(name, _)| *name == settings::SKIP_PASSES.name())
    );
}

#[test]
fn the_reference_page_has_the_table() {
    let page = fs::read_to_string(PAGE).unwrap();
    let (before, rest) = page.split_once(TABLE_START).unwrap();
    let after = rest
        .split_inclusive('\n')
        .skip_while(|line| line.starts_with('|'));
    let rows = settings::ALL
        .iter()
        .map(|setting| row(setting.declaration()));
    let expected = [
        before,
        TABLE_START,
        &rows.collect::<String>(),
        &after.collect::<String>(),
    ]
    .concat();
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, &expected).unwrap();
    }
    assert!(
        fs::read_to_string(PAGE).unwrap() == expected,
        "{PAGE} is out of date: run `UPDATE_DOCS=1 cargo test -p softgen-abi`"
    );
}

fn row(declaration: &Declaration) -> String {
    let Declaration {
        name,
        help,
        expected,
        default,
        role,
    } = declaration;
    let default = match default {
        Fallback::Parsed(text) => format!("`{text}`"),
        Fallback::Unset(description) | Fallback::Derived(description, _) => description.to_string(),
    };
    let note = match role {
        Role::Variant | Role::CodeGeneration => " Changes the generated code.",
        _ => "",
    };
    format!("| `{name}` | {help}{note} | {expected} | {default} |\n")
}
