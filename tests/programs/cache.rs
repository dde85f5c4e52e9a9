//! The disk cache, seen from new processes.

use crate::common::*;
use crate::support::*;
use softgen_abi::record::Record;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Runs `body` in a process with the cache `folder`, and returns whether it started a compiler.
/// `step` tells apart the children of one test.
#[track_caller]
fn compiles(folder: &Path, step: &str, body: impl FnOnce()) -> Option<bool> {
    let variables = [
        ("SOFTGEN_CACHE_DIR", folder.to_str().unwrap()),
        ("STEP", step),
    ];
    records_of_child(&variables, body).map(|records| records.contains(&Record::CompilerStarted))
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    let list = |folder: PathBuf| {
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    list(cache.into()).flat_map(list).collect()
}

#[test]
fn a_warm_cache_starts_no_compiler() {
    let folder = workspace("programs-warm");
    let cache = folder.join("cache");
    let saved = folder.join("saved.bin");
    let build = || {
        let gpu = Gpu::new(BDW);
        assert_refused(
            &gpu.program("nonsense"),
            "",
            CL_BUILD_PROGRAM_FAILURE,
            "nonsense",
        );
        let program = gpu.build(STORE_SEVEN, "");
        assert_eq!(stored_value(&program), 7);
        fs::write(&saved, binary(&program)).unwrap();
    };
    assert_ne!(compiles(&cache, "cold", build), Some(false));
    assert_ne!(compiles(&cache, "warm", build), Some(true));
    let reload = || {
        let gpu = Gpu::new(BDW);
        let program = load(&gpu, &fs::read(&saved).unwrap()).unwrap();
        program.try_build("").unwrap();
        assert_eq!(stored_value(&program), 7);
    };
    assert_ne!(compiles(&cache, "binary", reload), Some(true));
    assert_ne!(compiles(Path::new("off"), "off", reload), Some(false));
}

#[test]
fn included_files_are_checked_again() {
    let folder = workspace("programs-includes");
    compiles(&folder.join("cache"), "only", || {
        let gpu = Gpu::new(BDW);
        let value = || evaluate(&gpu, "#include \"value.h\"", "VALUE", "-I first -I second");
        let define = |path: &str, value: i32| {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("#define VALUE {value}")).unwrap();
        };
        std::env::set_current_dir(&folder).unwrap();
        for (path, expected) in [
            ("second/value.h", 1),
            ("second/value.h", 2),
            ("first/value.h", 3),
        ] {
            define(path, expected);
            assert_eq!(value(), expected);
        }
        define("elsewhere/second/value.h", 4);
        std::env::set_current_dir("elsewhere").unwrap();
        assert_eq!(value(), 4);
    });
}

#[test]
fn entries_are_private_and_bad_ones_are_replaced() {
    let cache = workspace("programs-damage").join("cache");
    type Damage = fn(&Path);
    let damages: [(&str, Damage); 4] = [
        ("cold", |_| ()),
        ("cut", |entry| {
            fs::write(entry, &fs::read(entry).unwrap()[..20]).unwrap()
        }),
        ("flipped", |entry| {
            let mut bytes = fs::read(entry).unwrap();
            let middle = bytes.len() / 2;
            bytes[middle] ^= 1;
            fs::write(entry, bytes).unwrap();
        }),
        ("shared", |entry| {
            fs::set_permissions(entry, Permissions::from_mode(0o666)).unwrap()
        }),
    ];
    let is_parent = std::env::var_os(CHILD).is_none();
    for (step, damage) in damages {
        if is_parent && cache.exists() {
            entries(&cache).iter().for_each(|entry| damage(entry));
        }
        assert_ne!(compiles(&cache, step, run_seven), Some(false), "{step}");
    }
    assert_ne!(compiles(&cache, "repaired", run_seven), Some(true));
    for path in entries(&cache).iter().chain([&cache]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let cache = workspace("programs-full");
    compiles(Path::new("/dev/null/cache"), "no folder", run_seven);
    // This child writes no records, since their file would be beyond the limit too.
    in_child(&[("SOFTGEN_CACHE_DIR", cache.to_str().unwrap())], || {
        let limit = libc::rlimit {
            rlim_cur: 100,
            rlim_max: 100,
        };
        // SAFETY: `limit` is valid.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit) }, 0);
        run_seven();
    });
}

#[test]
fn the_size_is_bounded() {
    let cache = workspace("programs-bounded");
    let variables = [
        ("SOFTGEN_CACHE_DIR", cache.to_str().unwrap()),
        ("SOFTGEN_CACHE_SIZE", "1"),
    ];
    in_child(&variables, || {
        let gpu = Gpu::new(BDW);
        // An entry holds the text twice: as the variable, and in the source.
        let filler = "x".repeat(15_000);
        for index in 0..80 {
            gpu.build(format!("constant char text[] = \"{index}{filler}\";"), "");
        }
    });
    let size: u64 = entries(&cache)
        .iter()
        .map(|entry| entry.metadata().unwrap().len())
        .sum();
    assert!(
        (200_000..=1 << 20).contains(&size),
        "the cache has {size} bytes"
    );
}
