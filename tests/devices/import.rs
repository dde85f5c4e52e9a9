//! Tests of `softgen import`.

use crate::common::{fresh_folder, succeed};
use crate::profiles::SAMPLE;
use crate::{json, refusal, softgen, stdout};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const OLD_CLINFO: &str = include_str!("samples/old-clinfo.txt");

/// The result of a successful import.
pub struct Imported {
    path: PathBuf,
    pub profile: Value,
    /// What the command printed to standard error, joined into one line.
    pub notes: String,
}

#[track_caller]
pub fn import(folder: &Path, report: impl AsRef<[u8]>, options: &[&str]) -> Imported {
    let input = folder.join("report");
    let path = folder.join("profile.json");
    fs::write(&input, report).unwrap();
    let notes = succeed(
        softgen(&["import"])
            .arg(input)
            .arg("-o")
            .arg(&path)
            .args(options),
    )
    .stderr;
    let notes = notes.split_whitespace().collect::<Vec<_>>().join(" ");
    let profile = json(&fs::read_to_string(&path).unwrap());
    Imported {
        path,
        profile,
        notes,
    }
}

fn clinfo(spec: &str, form: &[&str]) -> String {
    succeed(softgen(&["run", "--device", spec, "clinfo"]).args(form)).stdout
}

#[test]
fn clinfo_on_the_import_gives_back_the_report() {
    let folder = fresh_folder("import-forms");
    for spec in [
        SAMPLE,
        "0x0f31",
        "0x5917@beignet-1.4,eus=24",
        "0x5a85@neo,clock=700",
        "0x4905",
        "0x56a0@neo-22.43",
        "0x0bda",
        "0x64a0",
    ] {
        let raw = clinfo(spec, &["--raw"]);
        for form in [&[][..], &["--raw"], &["--json"]] {
            let imported = import(&folder, clinfo(spec, form), &[]);
            let again = clinfo(imported.path.to_str().unwrap(), &["--raw"]);
            for (line, original) in again.lines().zip(raw.lines()) {
                assert_eq!(line.trim_end(), original.trim_end(), "{spec} {form:?}");
            }
            assert_eq!(again.lines().count(), raw.lines().count());
        }
    }
}

#[test]
fn a_viewer_report_of_every_template_comes_back_whole() {
    let folder = fresh_folder("import-viewer");
    let chips = json(&stdout(&["list", "--json"]));
    let mut templates = BTreeSet::new();
    let is_new =
        |chip: &&Value| templates.insert(format!("{} {}", chip["driver"], chip["template"]));
    let specs: Vec<_> = chips
        .as_array()
        .unwrap()
        .iter()
        .filter(is_new)
        .map(|chip| chip["spec"].as_str().unwrap())
        .collect();
    assert_eq!(specs.len(), 3 * 26 + 37 + 18);
    for spec in specs.into_iter().chain([SAMPLE]) {
        let report = stdout(&["info", "--json", spec]);
        let imported = import(&folder, &report, &[]);
        let again = stdout(&["info", "--json", imported.path.to_str().unwrap()]);
        let normalised = |text| {
            let mut report = json(text);
            let formats = report["device"]["imageformats"].as_array_mut().unwrap();
            formats.sort_by_cached_key(Value::to_string);
            report
        };
        assert!(normalised(&again) == normalised(&report), "{spec}");
    }
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn wrap_at_column(line: &str, width: usize) -> String {
    let pieces = line
        .as_bytes()
        .chunks(width)
        .map(|piece| str::from_utf8(piece).unwrap());
    pieces.collect::<Vec<_>>().join("\n")
}

fn wrap_at_words(line: &str, width: usize) -> String {
    let end = line.len().min(width + 1);
    let space = line[..end]
        .rfind(' ')
        .filter(|&space| !line[..space].trim().is_empty());
    match space.filter(|_| line.len() > width) {
        Some(space) => format!(
            "{}\n{}",
            line[..space].trim_end(),
            wrap_at_words(line[space..].trim_start(), width)
        ),
        None => line.into(),
    }
}

/// Replaces each run of white space with one space, as a web page does.
fn collapse(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn pasting_does_not_change_the_profile() {
    let folder = fresh_folder("import-pasted");
    let forms = [&[][..], &["--raw"], &["--json"]];
    let reports = [SAMPLE, "0x1616"]
        .into_iter()
        .flat_map(|spec| forms.map(|form| clinfo(spec, form)));
    for clean in reports.chain([stdout(&["info", "--json", SAMPLE])]) {
        let utf16 = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let utf16 = |bytes: fn(u16) -> [u8; 2]| utf16.encode_utf16().flat_map(bytes).collect();
        let text = |text: String| text.into_bytes();
        let pasted: [(&str, Vec<u8>); _] = [
            (
                "prose",
                text(format!(
                    "Hi {{all}},\nit \"fails\" here:\n```console\n$ clinfo\n{clean}```\nthanks\n"
                )),
            ),
            (
                "messages",
                text(each_line(&clean, |line| {
                    format!("{line}\nlibEGL warning: no DRI2")
                })),
            ),
            ("a byte-order mark", text(format!("\u{feff}{clean}"))),
            ("UTF-16LE", utf16(u16::to_le_bytes)),
            ("UTF-16BE", utf16(u16::to_be_bytes)),
            ("no last newline", text(clean.trim_end().into())),
            (
                "a quotation",
                text(each_line(&clean, |line| format!("> {line}"))),
            ),
            (
                "colours",
                text(each_line(&clean, |line| format!("\x1b[1;32m{line}\x1b[0m"))),
            ),
            ("no-break spaces", text(clean.replace("  ", " \u{a0}"))),
            ("collapsed spaces", text(each_line(&clean, collapse))),
            (
                "a terminal",
                text(each_line(&clean, |line| wrap_at_column(line, 80))),
            ),
            (
                "a wide terminal",
                text(each_line(&clean, |line| wrap_at_column(line, 132))),
            ),
            (
                "e-mail",
                text(each_line(&clean, |line| wrap_at_words(line, 76))),
            ),
            (
                "collapsed e-mail",
                text(each_line(&clean, |line| wrap_at_words(&collapse(line), 72))),
            ),
        ];
        let expected = import(&folder, &clean, &[]).profile;
        for (change, report) in pasted {
            let found = import(&folder, report, &[]).profile;
            assert_eq!(found, expected, "{change}: {}", &clean[..40]);
        }
    }
}

#[test]
fn a_value_that_is_cut_short_is_never_taken() {
    let folder = fresh_folder("import-cut");
    let forms = [&[][..], &["--raw"], &["--json"]].map(|form| clinfo(SAMPLE, form));
    for report in forms
        .into_iter()
        .chain([stdout(&["info", "--json", SAMPLE])])
    {
        let end = report.find("805306368").unwrap() + "80530636".len();
        let Imported { profile, notes, .. } = import(&folder, &report[..end], &[]);
        assert_eq!(profile["device"]["CL_DEVICE_GLOBAL_MEM_SIZE"], 3u64 << 30);
        assert_eq!(
            profile["device"]["CL_DEVICE_MAX_MEM_ALLOC_SIZE"],
            Value::Null
        );
        assert!(notes.contains("MAX_MEM_ALLOC_SIZE"), "{notes}");
        assert!(!profile["extensions"].to_string().contains("cl_intel"));
    }
}

#[test]
fn an_old_excerpt_is_completed_from_the_nearest_device() {
    let Imported { profile, notes, .. } =
        import(&fresh_folder("import-old"), OLD_CLINFO, &["--index", "1"]);
    assert_eq!(profile["based_on"], "0x0416@beignet");
    assert_eq!(
        profile["platform"]["CL_PLATFORM_VERSION"],
        "OpenCL 1.2 beignet 1.0.0"
    );
    let expected = json!({
        "CL_DEVICE_NAME": "Intel(R) HD Graphics Haswell GT2 Mobile",
        "CL_DEVICE_VERSION": "OpenCL 1.2 beignet 1.0.0",
        "CL_DEVICE_MAX_COMPUTE_UNITS": 20,
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": [1024, 1024, 1024],
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": 1024,
        "CL_DEVICE_SINGLE_FP_CONFIG": 7,
        "CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE": 128,
        "CL_DEVICE_LOCAL_MEM_TYPE": 2,
        "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES": 2,
    });
    assert_eq!(profile["device"], expected);
    for part in [
        "ignored \"64 KiB\"",
        "filled in from 0x0416@beignet",
        "GLOBAL_MEM_SIZE",
        "the extensions",
    ] {
        assert!(notes.contains(part), "{notes}");
    }
}

#[test]
fn what_cannot_be_offered_is_named() {
    let imported = import(&fresh_folder("import-other"), OLD_CLINFO, &["--index", "0"]);
    for part in [
        "left out: cl_example_tiles",
        "MAX_WORK_GROUP_SIZE is 8192 in place of 16384",
    ] {
        assert!(imported.notes.contains(part), "{}", imported.notes);
    }
    let report = json(&stdout(&[
        "info",
        "--json",
        imported.path.to_str().unwrap(),
    ]));
    assert!(report.to_string().contains("8589934592"), "{report}");
    assert_eq!(
        report["device"]["opencl"],
        json!({ "versionmajor": 1, "versionminor": 1 })
    );
    assert_eq!(report["device"]["imageformats"], json!([]));
}

#[test]
fn an_ambiguous_or_unusable_file_is_refused_with_its_cause() {
    let path = fresh_folder("import-refused").join("report");
    let several = clinfo("gen7+gen8+0x9a49", &["--json"]);
    for (report, options, cause) in [
        (
            OLD_CLINFO,
            &[][..],
            "2 devices; choose one:\n  --index 0  Example Model 100",
        ),
        (
            &several,
            &["--index", "3"],
            "--index 2  Intel(R) Iris(R) Xe",
        ),
        ("\n", &[], "empty"),
        ("\x7fELF\0\0", &[], "not text"),
        ("Number of platforms 0\n", &[], "lists no device"),
        ("Device Name   Example\n", &[], "none of its limits"),
        (
            "It crashes on my laptop.",
            &[],
            "expected the output of `clinfo`",
        ),
        (
            include_str!("samples/profile-1.json"),
            &[],
            "a profile already",
        ),
    ] {
        fs::write(&path, report).unwrap();
        let message = refusal(softgen(&["import"]).arg(&path).args(options));
        assert!(message.contains(cause), "{message}");
    }
    let third = import(path.parent().unwrap(), several, &["--index", "2"]).profile;
    assert_eq!(
        third["platform"]["CL_PLATFORM_NAME"],
        "Intel(R) OpenCL HD Graphics"
    );
}
