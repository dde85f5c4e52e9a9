//! A host that is built with ThreadSanitizer.

use crate::common::*;
use std::process::Command;

#[test]
fn only_the_races_of_the_host_are_reported() {
    let host = fresh_folder("guest-sanitizer").join("host");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/guest/sanitized.c");
    let mut compile = Command::new("cc");
    compile.args(["-fsanitize=thread", "-g", source, "-lOpenCL", "-o"]);
    succeed(compile.arg(&host));
    let run = |race: &str, check| {
        // GCC 12's sanitizer cannot cope with all the addresses that newer systems choose at random.
        let mut command = Command::new("setarch");
        command.arg("--addr-no-randomize").arg(&host).arg(race);
        command.envs([
            ("SOFTGEN_DEVICE", SKL),
            ("SOFTGEN_THREADS", "3"),
            ("SOFTGEN_CHECK", check),
        ]);
        let printed = Printed::from(&command.output().unwrap());
        assert_eq!(printed.stdout, "done\n", "{}", printed.stderr);
        printed.stderr
    };
    for check in ["0", "1"] {
        let reports = run("none", check);
        assert!(!reports.contains("ThreadSanitizer"), "{reports}");
    }
    for race in ["between_threads", "with_callback"] {
        let reports = run(race, "0");
        let count = reports.matches("WARNING: ThreadSanitizer").count();
        assert!(
            count == 1 && reports.contains(&format!("global '{race}'")),
            "{reports}"
        );
    }
}
