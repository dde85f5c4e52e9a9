//! The options that record what a command does: `--trace`, `--summary` and `--save-programs`.

use crate::common::*;
use crate::{outcome, refusal};
use serde_json::{Value, json};
use softgen_abi::record::{Frame, SYMBOLS_SUBCOMMAND};
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Makes a folder with `recorded.c` and `finder.c`, compiled. Its name needs escapes in JSON.
fn set_up(name: &str) -> PathBuf {
    let folder = fresh_folder(&format!("recording \"{name}\" é"));
    for (program, text) in [
        ("recorded", include_str!("recorded.c")),
        ("finder", include_str!("finder.c")),
    ] {
        fs::write(folder.join("main.c"), text).unwrap();
        let arguments = ["main.c", "-o", program, "-lOpenCL"];
        succeed(Command::new("cc").args(arguments).current_dir(&folder));
    }
    folder
}

fn softgen(folder: &Path, words: &str) -> Command {
    let mut command = crate::softgen(&words.split(' ').collect::<Vec<_>>());
    command.current_dir(folder).env("SOFTGEN_DEVICE", SKL_NEO);
    command
}

fn read_json(path: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The process and the thread of an event.
type Track = (u64, u64);

struct Slice {
    track: Track,
    name: String,
    start: f64,
    end: Option<f64>,
    args: Value,
}

struct Trace {
    slices: Vec<Slice>,
    /// The indices of the slices at which each arrow starts and ends.
    arrows: Vec<[usize; 2]>,
    track_names: HashMap<Track, String>,
}

impl Trace {
    /// Reads a trace as a viewer does, and checks the rules of the Trace Event format.
    fn read(path: PathBuf) -> Self {
        let (mut slices, mut track_names) = (Vec::<Slice>::new(), HashMap::new());
        let mut open: HashMap<Track, Vec<usize>> = HashMap::new();
        let mut latest: HashMap<Track, f64> = HashMap::new();
        let mut flows: HashMap<u64, Vec<(String, Track, f64)>> = HashMap::new();
        for event in read_json(path)["traceEvents"].as_array().unwrap() {
            let text = |key: &str| event[key].as_str().unwrap().to_string();
            let track = ["pid", "tid"]
                .map(|key| event[key].as_u64().unwrap())
                .into();
            let (phase, time) = (text("ph"), event["ts"].as_f64().unwrap());
            if ["B", "E"].contains(&&*phase) {
                assert!(latest.insert(track, time) <= Some(time), "{event}");
                assert!(track_names.contains_key(&track), "{event}");
            }
            match &*phase {
                "M" if text("name") == "thread_name" => {
                    track_names.insert(track, event["args"]["name"].as_str().unwrap().into());
                }
                "M" => assert_eq!(text("name"), "process_name"),
                "B" => {
                    open.entry(track).or_default().push(slices.len());
                    slices.push(Slice {
                        track,
                        name: text("name"),
                        start: time,
                        end: None,
                        args: event["args"].clone(),
                    });
                }
                "E" => {
                    let slice = &mut slices[open.get_mut(&track).unwrap().pop().unwrap()];
                    slice.end = Some(time);
                    for (key, value) in event["args"].as_object().unwrap() {
                        slice.args[key] = value.clone();
                    }
                }
                "s" | "f" => {
                    assert_eq!([text("cat"), text("bp")], ["event", "e"]);
                    let ends = flows.entry(event["id"].as_u64().unwrap()).or_default();
                    ends.push((phase, track, time));
                }
                _ => panic!("{event}"),
            }
        }
        let enclosing = |&(_, track, time): &(String, Track, f64)| {
            let holds = |it: &Slice| it.track == track && it.start <= time && Some(time) <= it.end;
            slices.iter().rposition(holds).unwrap()
        };
        let arrows = flows.values().map(|ends| {
            let [from, to] = &ends[..] else {
                panic!("{ends:?}")
            };
            assert!(from.0 == "s" && to.0 == "f" && from.2 <= to.2, "{ends:?}");
            [from, to].map(enclosing)
        });
        Self {
            arrows: arrows.collect(),
            slices,
            track_names,
        }
    }

    fn named(&self, name: &str) -> Vec<&Slice> {
        self.slices.iter().filter(|it| it.name == name).collect()
    }
}

#[test]
fn a_trace_has_the_calls_builds_and_commands_of_all_processes() {
    let folder = set_up("trace");
    fs::write(folder.join("t.json"), "what was here before").unwrap();
    succeed(softgen(&folder, "run --trace t.json -- sh -c").arg("./recorded family; ./recorded -"));
    let trace = Trace::read(folder.join("t.json"));
    assert!(trace.slices.iter().all(|slice| slice.end.is_some()));
    let processes: HashSet<_> = trace.slices.iter().map(|slice| slice.track.0).collect();
    assert_eq!(processes.len(), 3);

    let builds = trace.named("clBuildProgram");
    assert_eq!(builds[0].args["result"], "CL_BUILD_PROGRAM_FAILURE");
    assert_eq!(builds[1].args["result"], "CL_SUCCESS");
    assert_eq!(builds[1].args["options"], "-DTEXT=\"café\"");
    let log = trace.named("build")[0].args["error"].as_str().unwrap();
    assert!(log.contains("no \"C\""), "{log}");
    assert_eq!(trace.named("compile")[0].args["kernel"], "fill");
    let kernel = &trace.named("clCreateKernel")[0].args;
    let call = &trace.named("clEnqueueNDRangeKernel")[0].args;
    assert_eq!(call["kernel"], kernel["returned"]);
    assert_eq!(call["global"], json!([64]));
    let gate = &trace.named("clCreateUserEvent")[0].args["returned"];
    assert_eq!(call["wait_list"], json!([gate]));
    assert_eq!(trace.named("WriteBuffer")[0].args["bytes"], 256);

    assert_eq!(trace.named("fill").len(), 1003);
    let place = |index: usize| match &trace.slices[index] {
        slice if slice.name == "fill" => &trace.track_names[&slice.track][..7],
        slice => &slice.name,
    };
    let mut arrows: Vec<_> = trace.arrows.iter().map(|ends| ends.map(place)).collect();
    arrows.sort();
    let expected = [
        ["clSetUserEventStatus", "queue 1"],
        ["queue 1", "queue 2"],
        ["queue 2", "queue 1"],
    ];
    assert_eq!(arrows, expected);
}

#[test]
fn a_crash_leaves_the_trace_and_the_totals_whole() {
    let folder = set_up("crash");
    let mut command = softgen(&folder, "run --summary ./recorded crash");
    let (status, printed) = outcome(command.env("SOFTGEN_TRACE", "t.json"));
    assert_eq!(status, Some(128 + libc::SIGKILL));
    assert!(
        printed.stderr.contains("summary: 7 launches"),
        "{printed:?}"
    );
    let path = folder.join("t.json");
    let trace = Trace::read(path.clone());
    assert_eq!(trace.named("fill").len(), 7);
    assert_eq!(trace.named("clSetEventCallback")[0].end, None);

    // A process can also be killed while it copies an event into the file.
    let text = fs::read_to_string(&path).unwrap();
    let torn = text.replacen("\n          ", "\n,{\"ph\":\"B\"", 1);
    assert_ne!(text, torn);
    fs::write(&path, torn).unwrap();
    softgen_abi::trace_file::mend(&path).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
}

/// Returns the words of each line of a summary that starts with `name`.
fn summary_rows<'a>(printed: &'a Printed, name: &str) -> Vec<Vec<&'a str>> {
    let rows = printed.stderr.lines();
    let rows = rows.map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.filter(|row| row.first() == Some(&name)).collect()
}

#[test]
fn a_summary_adds_up_all_processes_or_says_that_no_kernel_ran() {
    let folder = set_up("summary");
    let printed = succeed(&mut softgen(&folder, "run --summary ./recorded family"));
    let rows = summary_rows(&printed, "fill");
    let launches: Vec<_> = rows.iter().map(|row| [row[1], row[2]]).collect();
    assert_eq!(launches, [["500", "16"], ["500", "32"], ["3", "64"]]);
    let writes = summary_rows(&printed, "clEnqueueWriteBuffer");
    assert_eq!(writes[0][1..3], ["1", "256"]);

    for command in ["true", "./recorded idle"] {
        let printed = succeed(&mut softgen(&folder, &format!("run --summary {command}")));
        assert_eq!(
            printed.stderr,
            "softgen: summary: no kernel ran on softgen\n"
        );
    }

    let mut without_command_line = Command::new(folder.join("recorded"));
    let printed = succeed(
        without_command_line
            .arg("shapes")
            .env("SOFTGEN_SUMMARY", "1"),
    );
    let rows = summary_rows(&printed, "fill");
    assert_eq!(rows.len(), 9, "{printed:?}");
    assert_eq!(rows[8][1..3], ["12", "others"]);
}

#[test]
fn a_plain_name_that_spells_a_type_is_not_demangled() {
    let frames = ["f", "Pi", "_ZTSZ4mainE4Fill"].map(|name| Frame {
        function: Some(name.into()),
        ..Frame::default()
    });
    let question = serde_json::to_string(&frames).unwrap();
    let printed = succeed(&mut crate::softgen(&[SYMBOLS_SUBCOMMAND, &question]));
    let answer: Vec<Vec<Frame>> = serde_json::from_str(&printed.stdout).unwrap();
    let names = answer
        .iter()
        .flatten()
        .flat_map(|it| it.function.as_deref());
    assert_eq!(Vec::from_iter(names), ["f", "Pi", "main::Fill"]);
}

#[test]
fn a_matrix_counts_launches_and_shares_one_trace() {
    let folder = set_up("matrix");
    let words = "matrix -j 2 -d gen9 -d 0x9a49 --trace t.json --json ./recorded shapes";
    let report = crate::json(&succeed(&mut softgen(&folder, words)).stdout);
    assert_eq!(
        [0, 1].map(|case| &report["results"][case]["launches"]),
        [20; 2]
    );
    assert_eq!(Trace::read(folder.join("t.json")).named("fill").len(), 40);
    let table = succeed(&mut softgen(&folder, "matrix -d gen9 true")).stdout;
    let lines: Vec<_> = table.lines().collect();
    assert_eq!(&lines[1][lines[0].find("LAUNCHES").unwrap()..], "0");
}

#[test]
fn programs_are_saved_with_their_options_and_logs() {
    let folder = set_up("save");
    let words = "run --save-programs a/b -- sh -c";
    succeed(softgen(&folder, words).arg("./recorded -; cd /; \"$OLDPWD/recorded\" -"));
    let files = fs::read_dir(folder.join("a/b")).unwrap();
    let files: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    let texts = |extension: &str| {
        let files = files
            .iter()
            .filter(|it| it.extension().unwrap() == extension);
        let mut texts: Vec<_> = files.map(|it| fs::read_to_string(it).unwrap()).collect();
        texts.sort();
        texts
    };
    assert_eq!(files.len(), 6, "{files:?}");
    assert!(texts("cl")[0].starts_with("// \"quotes\", a \\ and café\nkernel"));
    assert_eq!(texts("cl")[1], "no \"C\"");
    assert_eq!(texts("options"), ["\n", "-DTEXT=\"café\"\n"]);
    assert!(texts("log")[1].contains("error: "));
}

#[test]
fn a_finding_names_the_saved_file_of_its_line() {
    let folder = set_up("findings");
    for mode in ["source", "binary", "linked"] {
        let words = format!("run --report r.json --save-programs {mode} ./finder {mode}");
        assert_eq!(outcome(&mut softgen(&folder, &words)).0, Some(1));
        let report = read_json(folder.join("r.json"));
        let mut findings = report["findings"].as_array().unwrap().iter();
        let overrun = findings.find(|it| it["kind"] == "out-of-bounds").unwrap();
        for frame in overrun["calls"].as_array().unwrap() {
            let file = Path::new(frame["file"].as_str().unwrap());
            assert_eq!(file.parent().unwrap(), folder.join(mode));
            let text = fs::read_to_string(file).unwrap();
            let line = text
                .lines()
                .nth(frame["line"].as_u64().unwrap() as usize - 1);
            assert_eq!(line.unwrap().trim(), frame["source"]);
        }
    }

    // A baseline holds whether or not programs are saved.
    let words = "run --save-programs source --write-suppressions known.toml ./finder source";
    outcome(&mut softgen(&folder, words));
    for saving in ["", "--save-programs linked "] {
        let words = format!("run --check --suppress known.toml {saving}./finder source");
        succeed(&mut softgen(&folder, &words));
    }
}

#[test]
fn a_file_that_cannot_be_written_stops_the_command_from_starting() {
    let folder = fresh_folder("recording-refusals");
    fs::write(folder.join("plain"), "mine").unwrap();
    for option in ["--trace plain/t", "--trace .", "--save-programs plain"] {
        for words in ["run {} touch ran", "matrix {} touch ran", "env {}"] {
            let message = refusal(&mut softgen(&folder, &words.replace("{}", option)));
            assert!(message.contains("cannot write"), "{message}");
        }
    }
    let message = refusal(softgen(&folder, "run touch ran").env("SOFTGEN_TRACE", "plain"));
    assert!(message.contains("other than a trace"), "{message}");
    assert_eq!(fs::read(folder.join("plain")).unwrap(), b"mine");
    assert!(!folder.join("ran").exists());
}
