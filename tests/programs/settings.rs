//! How the settings reach the driver, the compiler and the cache.

use crate::common::*;
use crate::support::*;
use softgen_abi::record::Record;
use softgen_abi::settings;
use std::{env, fs};

#[test]
fn a_bad_value_gets_one_warning_when_it_matters() {
    let variables = [
        ("SOFTGEN_CACHE_SIZE", "1G"),
        ("SOFTGEN_VERIFY", "yes"),
        ("SOFTGEN_LANES", "3"),
        // With this filter, the compiler's stderr is the host's.
        ("SOFTGEN_LOG", "warn"),
    ];
    if let Some(printed) = in_child(&variables, || drop(Gpu::new(BDW))) {
        assert_eq!(printed.stderr, "");
    }
    let cache = workspace("programs-bad-values");
    let variables = [
        &variables[..],
        &[("SOFTGEN_CACHE_DIR", cache.to_str().unwrap())],
    ]
    .concat();
    let printed = in_child(&variables, || {
        let gpu = Gpu::new(BDW);
        assert_eq!(evaluate(&gpu, "", "1", ""), 1);
        assert_eq!(evaluate(&gpu, "", "2", ""), 2);
    });
    if let Some(printed) = printed {
        let mut lines: Vec<&str> = printed.stderr.lines().collect();
        lines.sort_unstable();
        assert_eq!(
            lines,
            [
                "softgen: ignoring SOFTGEN_CACHE_SIZE=1G: expected a number of MiB",
                "softgen: ignoring SOFTGEN_LANES=3: expected a power of two up to 64",
                "softgen: ignoring SOFTGEN_VERIFY=yes: expected 0 or 1",
            ]
        );
    }
}

#[test]
fn a_relative_dump_folder_is_the_host_s() {
    let folder = workspace("programs-dumps");
    in_child(
        &[("SOFTGEN_CACHE_DIR", "off"), ("SOFTGEN_DUMP_DIR", "dumps")],
        || {
            env::set_current_dir(&folder).unwrap();
            fs::create_dir("dumps").unwrap();
            run_seven();
            assert!(folder.join("dumps/k.o").exists());
        },
    );
}

#[test]
fn only_a_setting_that_changes_the_code_misses_the_cache() {
    let cache = workspace("programs-keys");
    for (variable, starts_compiler) in [
        ((settings::SKIP_PASSES.name(), ""), true),
        ((settings::THREADS.name(), "1"), false),
        ((settings::VERIFY.name(), "0"), false),
        ((settings::LANES.name(), "2"), true),
        ((settings::SKIP_PASSES.name(), "hoist"), true),
        ((settings::SKIP_PASSES.name(), " hoist,"), false),
    ] {
        let variables = [("SOFTGEN_CACHE_DIR", cache.to_str().unwrap()), variable];
        if let Some(records) = records_of_child(&variables, run_seven) {
            let started = records.contains(&Record::CompilerStarted);
            assert_eq!(started, starts_compiler, "{variable:?}");
        }
    }
}

#[test]
fn perf_map_0_is_off() {
    in_child(&[("SOFTGEN_PERF_MAP", "0")], || {
        let map = || fs::read(format!("/tmp/perf-{}.map", std::process::id())).ok();
        let before = map();
        run_seven();
        assert_eq!(map(), before);
    });
}
