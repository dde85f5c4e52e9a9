//! Text tests of the vectoriser. Each file under `cases/` is a test of its own:
//!
//! ```text
//! ; A comment says what the case shows.
//! ; run: close_loops split_addresses simplify
//! ; show: shapes
//! <a function>
//! ; gives:
//! <the function after the passes, and then each report that `show` names>
//! ```
//!
//! `run` names passes of the pipeline. `setup.rs` lists the other lines that a case may have, and
//! `reports.rs` what it can show. `UPDATE_CASES=1` rewrites the second half of each file, to be read
//! in the diff.

mod reports;
mod setup;

use libtest_mimic::{Arguments, Failed, Trial};
use setup::Setup;
use softgen_compiler::backend::ir::Function;
use softgen_compiler::backend::passes::{self, PIPELINE, Pass};
use softgen_compiler::backend::runner::{Options, Runner};
use softgen_compiler::backend::unit::{Change, Unit};
use std::fs;
use std::path::{Path, PathBuf};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes/cases");
const DIVIDER: &str = "; gives:\n";

fn main() {
    let mut trials = vec![
        Trial::test("every_pass_has_a_case", every_pass_has_a_case),
        Trial::test(
            "only_optional_passes_can_be_skipped",
            only_optional_passes_can_be_skipped,
        ),
        Trial::test(
            "the_runner_names_the_pass_at_fault",
            the_runner_names_the_pass_at_fault,
        ),
    ];
    for path in case_files(Path::new(CASES)) {
        let name = path.strip_prefix(CASES).unwrap().with_extension("");
        trials.push(Trial::test(name.display().to_string(), move || {
            run_case(&path)
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn case_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> = paths
        .flat_map(|path| {
            if path.is_dir() {
                case_files(&path)
            } else {
                vec![path]
            }
        })
        .collect();
    files.sort();
    files
}

fn run_case(path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let (input, expected) = text
        .split_once(DIVIDER)
        .ok_or("the case has no `; gives:` line")?;
    let found = outcome(input)?;
    if found == expected {
        Ok(())
    } else if std::env::var_os("UPDATE_CASES").is_some() {
        Ok(fs::write(path, [input, DIVIDER, &found].concat())?)
    } else {
        Err(format!("expected:\n{expected}\nfound:\n{found}").into())
    }
}

/// Returns the second half of the case whose first half is `input`.
fn outcome(input: &str) -> Result<String, Failed> {
    let setup = Setup::read(input)?;
    let find = |name: &String| {
        passes::find(name)
            .copied()
            .ok_or(format!("no pass is called `{name}`"))
    };
    let passes: Vec<Pass> = setup.run.iter().map(find).collect::<Result<_, _>>()?;
    let surfaces = setup.surfaces();
    let mut unit = Unit::new(input.parse()?, &surfaces, &setup.variant, &setup.target);
    unit.checks_proofs = true;
    if let Some(lanes) = setup.variant.lanes {
        unit.set_lanes(lanes);
    }
    let options = Options {
        verify: true,
        skip: &setup.skip,
        ..Options::default()
    };
    Runner::new("case", options)?.run_passes(&mut unit, &passes, None)?;

    let printed = unit.function().to_string();
    if printed.parse::<Function>()?.to_string() != printed {
        return Err(format!("the function does not read back:\n{printed}").into());
    }
    Ok(printed + &reports::show(unit, &setup.show)?)
}

fn every_pass_has_a_case() -> Result<(), Failed> {
    let mut tested = Vec::new();
    for path in case_files(Path::new(CASES)) {
        tested.extend(Setup::read(&fs::read_to_string(path)?)?.run);
    }
    match PIPELINE
        .iter()
        .find(|pass| !tested.iter().any(|name| name == pass.name))
    {
        Some(pass) => Err(format!("no case runs `{}`", pass.name).into()),
        None => Ok(()),
    }
}

fn only_optional_passes_can_be_skipped() -> Result<(), Failed> {
    for name in ["linearise", "no_such_pass"] {
        let skip = &[name.to_owned()];
        let error = Runner::new(
            "case",
            Options {
                skip,
                ..Options::default()
            },
        )
        .err();
        let message = error.ok_or("the name was accepted")?.to_string();
        assert!(
            message.contains(name) && message.contains("prove_bounds"),
            "{message}"
        );
    }
    Ok(())
}

fn the_runner_names_the_pass_at_fault() -> Result<(), Failed> {
    let pass = |name, run| Pass {
        name,
        run,
        is_optional: false,
    };
    let faults = [
        (
            pass("lose_definition", |unit| {
                let entry = unit.cfg().order[0];
                unit.edit(Change::Instructions)[entry].insts.remove(0);
                Ok(())
            }),
            "not defined",
        ),
        (
            pass("break_promise", |unit| {
                unit.cfg();
                unit.edit(Change::Instructions).split_entry();
                Ok(())
            }),
            "control flow has changed",
        ),
    ];
    let setup = Setup::read("")?;
    let surfaces = setup.surfaces();
    for (pass, problem) in faults {
        let function = "a:\n x:i32 = lane 0\n y:i32 = add x x\n return".parse()?;
        let mut unit = Unit::new(function, &surfaces, &setup.variant, &setup.target);
        let options = Options {
            verify: true,
            ..Options::default()
        };
        let error = Runner::new("case", options)?
            .run_passes(&mut unit, &[pass], None)
            .err();
        let message = error.ok_or("the fault was not found")?.to_string();
        assert!(
            message.contains(pass.name) && message.contains(problem),
            "{message}"
        );
    }
    Ok(())
}
