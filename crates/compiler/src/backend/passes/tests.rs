//! Runs the files in `cases/`. Each names its steps, gives a function and shows what they make of it:
//!
//! ```text
//! ; run: close_loops linearise simplify
//! <function>
//! ; gives:
//! <function, then the output of any step that is an analysis>
//! ```
//!
//! `UPDATE_CASES=1` rewrites the second half, to be read in the diff.

use super::*;
use crate::backend::analysis::shapes::Shape;
use crate::backend::ir::{I32, Value};
use softgen_abi::kernel::{Arch, GroupShape};
use std::fmt::Write;

const LANES: u32 = 8;

fn grouping(size: [u32; 3], linear: bool) -> Grouping {
    Grouping {
        shape: GroupShape::Fixed(size),
        linear,
        required_lanes: Some(LANES),
        small_ids: true,
    }
}

/// Gives what an analysis has to say.
fn step(name: &str, f: &mut Function) -> String {
    let cfg = Cfg::new(f);
    let rows = grouping([16, 4, 1], false);
    match name {
        "simplify" => simplify::simplify(f),
        "single_exit" => single_exit::single_exit(
            f,
            *cfg.order
                .iter()
                .rfind(|&&block| f[block].exit.edges().is_empty())
                .unwrap(),
        ),
        "close_loops" => close_loops::close_loops(f),
        "ids_in_rows" => ids::lower_ids(f, rows),
        "ids_linear" => ids::lower_ids(f, grouping([4, 2, 3], true)),
        "private" => {
            let variables = [PrivateVariable { size: 32, align: 4 }; 3];
            return format!("{:?}\n", private::lay_out_private(f, &variables).unwrap());
        }
        "carry" => carry::carry_repeated_values(f),
        "prefetch" => prefetch::prefetch_leaps(f, &cfg, &Shapes::new(f, &cfg), |_| true),
        "rows" => rows::mark_rows(f, &cfg, &Shapes::new(f, &cfg)),
        "counted" => counted::check_counted_loops_once(f),
        "words" => words::move_as_words(f, &cfg, &Shapes::new(f, &cfg)),
        "walks" => walks::split_walking_pointers(f, &cfg, &Shapes::new(f, &cfg)),
        "addresses" => addresses::split_addresses(f, &cfg, &Shapes::new(f, &cfg)),
        "neighbours" => neighbours::merge_neighbours(f),
        "linearise" => {
            hoist::split_entry(f);
            let (cfg, whole) = (Cfg::new(f), f.boolean(true));
            linearise::linearise(f, &cfg, &Shapes::new(f, &cfg), whole);
        }
        "hoist" => hoist::hoist_group_invariants(f),
        "bounds" => bounds::prove_bounds(f, &cfg, &bounds::ranges(f, &cfg, rows, LANES), |_| {
            Some(256)
        }),
        "barriers" => suspend::split_at_barriers(f),
        "polling" => suspend::yield_when_polling(f),
        _ => return report(name, f, &cfg),
    }
    String::new()
}

fn report(name: &str, f: &Function, cfg: &Cfg) -> String {
    let (shapes, name_of) = (Shapes::new(f, cfg), f.namer(cfg));
    let names = |values: &[Value]| {
        values
            .iter()
            .map(|&value| name_of(value))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let values = cfg
        .order
        .iter()
        .flat_map(|&block| f[block].defs())
        .filter(|&value| f[value].ty.bits() > 0);
    let mut text = String::new();
    match name {
        "shapes" => values
            .for_each(|value| writeln!(text, "{} {:?}", name_of(value), shapes[value]).unwrap()),
        "guesses" => {
            let guesses = Guesses::new(f, cfg, &shapes, LANES);
            for value in
                values.filter(|&value| shapes[value] == Shape::Varying && f[value].ty == I32)
            {
                writeln!(text, "{} {:?}", name_of(value), guesses.of(&shapes, value)).unwrap();
            }
        }
        "suspensions" => {
            for each in suspend::suspensions(f, cfg) {
                writeln!(
                    text,
                    "b{} saves [{}] restores [{}]",
                    cfg.position(each.block),
                    names(&each.saved),
                    names(&each.restored)
                )
                .unwrap();
            }
        }
        "width" => {
            let avx2 = Target {
                arch: Arch::X86_64,
                tune: String::new(),
                features: Vec::new(),
                vector_bits: 256,
                fast_gather: true,
            };
            for row in [4, 24, 40, 256] {
                let free = Grouping {
                    required_lanes: None,
                    ..grouping([row, 1, 1], false)
                };
                writeln!(
                    text,
                    "{row} work-items: {} lanes",
                    width::choose_lanes(f, cfg, &shapes, free, &avx2, |_| false)
                )
                .unwrap();
            }
        }
        _ => panic!("no step is called `{name}`"),
    }
    text
}

#[test]
fn cases_give_what_they_show() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/backend/passes/cases");
    let mut count = 0;
    for path in std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let text = std::fs::read_to_string(&path).unwrap();
        let (input, expected) = text.split_once("; gives:\n").unwrap();
        let steps = input
            .lines()
            .find_map(|line| line.strip_prefix("; run:"))
            .unwrap();
        let mut f: Function = input
            .parse()
            .unwrap_or_else(|problem| panic!("{path:?}: {problem}"));
        let mut reports = String::new();
        for name in steps.split_whitespace() {
            reports += &step(name, &mut f);
            f.verify()
                .unwrap_or_else(|problem| panic!("{path:?} after {name}: {problem}"));
        }
        let printed = f.to_string();
        assert_eq!(
            printed.parse::<Function>().unwrap().to_string(),
            printed,
            "{path:?} does not read back"
        );
        match std::env::var_os("UPDATE_CASES") {
            Some(_) => {
                std::fs::write(&path, format!("{input}; gives:\n{printed}{reports}")).unwrap()
            }
            None => assert_eq!(printed + &reports, expected, "{path:?}"),
        }
        count += 1;
    }
    assert!(count > 0);
}

#[test]
fn the_verifier_names_the_fault() {
    let faults = [
        (
            "a:\n x:i32 = add y 1:i32\n y:i32 = lane 0\n return",
            "not defined before",
        ),
        ("a:\n x:i32 = add 1:i64 1:i32\n return", "do not fit"),
        (
            "a:\n jump b(1:i64)\nb(x:i32):\n return",
            "arguments do not fit",
        ),
        (
            "a:\n branch 1:i1 b c\nb:\n jump c\nc:\n jump b",
            "two entries",
        ),
    ];
    for (text, expected) in faults {
        let problem = text.parse::<Function>().unwrap_err();
        assert!(problem.contains(expected), "{problem}");
    }
}
