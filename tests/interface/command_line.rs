//! The subcommands, their options and arguments, and the exit statuses.

use crate::facts::{Facts, assert_still_hold};
use crate::workspace::Workspace;

#[test]
fn subcommands_and_options() {
    let workspace = Workspace::new("options");
    let help = workspace.stdout("-h");
    let mut facts = facts_of_help("softgen", &help);
    for line in section(&help, "Commands:") {
        let name = line.split(' ').next().unwrap();
        facts.insert(format!("{name} exists"));
        if name != "help" {
            facts.extend(facts_of_help(
                name,
                &workspace.stdout(&format!("{name} -h")),
            ));
        }
    }
    assert_still_hold("command-line.txt", &facts);
}

/// Returns the entries under a heading of a help text.
fn section<'a>(help: &'a str, heading: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = help
        .lines()
        .skip_while(move |line| *line != heading)
        .skip(1);
    lines.take_while(|line| !line.is_empty()).map(str::trim)
}

fn facts_of_help(command: &str, help: &str) -> Facts {
    let mut facts = Facts::new();
    let mut add = |subject: &str, fact: &str| facts.insert(format!("{command} {subject} {fact}"));
    let mut descriptions = Vec::new();
    for (index, line) in section(help, "Arguments:").enumerate() {
        let (syntax, description) = line.split_once("  ").unwrap_or((line, ""));
        let subject = format!("argument {}", index + 1);
        add(&subject, "exists");
        if syntax.starts_with('[') {
            add(&subject, "is optional");
        }
        if syntax.ends_with("...") {
            add(&subject, "may be repeated");
        }
        descriptions.push((subject, description));
    }
    for line in section(help, "Options:") {
        let (syntax, description) = line.split_once("  ").unwrap_or((line, ""));
        let words: Vec<&str> = syntax.split([' ', ',']).collect();
        let long = words.iter().find(|word| word.starts_with("--")).unwrap();
        add(
            long,
            if syntax.contains('<') {
                "takes a value"
            } else {
                "takes no value"
            },
        );
        if words[0] != *long {
            add(long, &format!("is also {}", words[0]));
        }
        descriptions.push((long.to_string(), description));
    }
    for (subject, description) in descriptions {
        let note = |start| Some(description.split_once(start)?.1.split_once(']')?.0);
        // A default of several words is prose, which may be reworded.
        if let Some(default) = note("[default: ").filter(|text| !text.contains(' ')) {
            add(&subject, &format!("defaults to {default}"));
        }
        for value in note("[possible values: ")
            .iter()
            .flat_map(|list| list.split(", "))
        {
            add(&subject, &format!("may be {value}"));
        }
    }
    facts
}

/// These run in order, and cover what the help does not show, such as aliases and repetition.
const COMMANDS: &[&str] = &[
    "",
    "--help",
    "--version",
    "no-such-subcommand",
    "run",
    "run --no-such-option true",
    "run true",
    "run sh -c 'exit 7'",
    "run -d gen7 -d gen9 -- true",
    "run -d no-such-device true",
    "run no-such-program",
    "run /",
    "run --hang-after 0.5 true",
    "run --hang-after 0 true",
    "run --check true",
    "run --check sh -c 'exit 7'",
    "run --check sh -c 'kill -KILL $$'",
    "run --check sh -c 'sleep 1; kill -TERM $PPID; exec sleep 60'",
    "run --check no-such-program",
    "run --check /",
    "run --report no/such/folder true",
    "env",
    "env -d gen7 -d gen9 --check --hang-after 1",
    "env -d no-such-device",
    "matrix -d gen7 -d gen9 -j 2 --shard 1/2 true",
    "matrix -d gen7 false",
    "matrix -d gen7 --timeout 0.1 sleep 600",
    "matrix -d gen7 sh -c 'kill -TERM $PPID; exec sleep 600'",
    "matrix -d gen7 no-such-program",
    "matrix -d gen7 --shard 2/1 true",
    "matrix -d gen7 --junit no/such/folder true",
    "list",
    "list --generation 9",
    "list --gen gen7.5 --driver beignet-1.4 haswell",
    "list --driver no-such-driver",
    "list no-such-word",
    "list --json no-such-word",
    "info",
    "info gen7+gen9",
    "diff gen7 gen9",
    "diff gen9 gen9",
    "import no-such-file",
    "cache",
    "cache show",
    "host",
    "doctor",
    "register vendors",
    "unregister vendors",
    "completions bash",
    "man pages",
];

/// The arguments of commands that run the client, each with the client's scenario.
const CLIENT_COMMANDS: &[(&str, &str)] = &[
    ("run", "faults"),
    ("run --check", "correct"),
    ("run --check", "faults"),
    ("run --report report.json", "faults"),
    ("matrix -d gen9", "faults"),
    ("matrix -d gen9 --check", "faults"),
];

#[test]
fn exit_statuses() {
    let workspace = Workspace::new("statuses");
    let plain = COMMANDS
        .iter()
        .map(|arguments| (arguments.to_string(), workspace.softgen(arguments)));
    let with_client = CLIENT_COMMANDS.iter().map(|(arguments, scenario)| {
        let command = workspace.softgen_with_client(arguments, scenario);
        (format!("{arguments} -- (client: {scenario})"), command)
    });
    let facts = plain.chain(with_client).map(|(arguments, mut command)| {
        // A folder in the path that cannot be searched would turn 127 into 126.
        let output = command.env("PATH", "/usr/bin:/bin").output().unwrap();
        let status = output.status.code().unwrap_or(-1);
        format!("softgen {arguments} => {status}")
    });
    assert_still_hold("exit-statuses.txt", &facts.collect());
}
