//! Asks the `softgen` executable about symbols, so that the driver holds no demangler and no reader
//! of debug information.

use super::compiler_path;
use softgen_abi::record::{Frame, SYMBOLS_SUBCOMMAND};
use std::collections::{BTreeMap, BTreeSet};
use std::io::BufReader;
use std::process::{Command, Stdio};

/// Returns, for each of `frames`, the functions that were inlined there and then its own.
pub fn look_up(frames: &[Frame]) -> Option<Vec<Vec<Frame>>> {
    if frames.is_empty() {
        return None;
    }
    let mut child = Command::new(compiler_path().ok()?)
        .args([SYMBOLS_SUBCOMMAND, &serde_json::to_string(frames).ok()?])
        .env_remove("LD_PRELOAD")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    // The answer is not read to the end of the pipe, which a child of the host may hold open.
    let output = serde_json::Deserializer::from_reader(BufReader::new(child.stdout.take()?));
    let answer = output.into_iter().next();
    // This fails if the host ignores SIGCHLD or has reaped the child itself.
    let _ = child.wait();
    answer?.ok()
}

/// Maps those of `words` that are mangled names to what they stand for.
pub fn cpp_names<'a>(words: impl Iterator<Item = &'a str>) -> BTreeMap<String, String> {
    let symbols: BTreeSet<_> = words.filter(|word| word.starts_with("_Z")).collect();
    let question = |symbol: &str| Frame {
        function: Some(symbol.into()),
        ..Frame::default()
    };
    let answers = look_up(&Vec::from_iter(symbols.into_iter().map(question)));
    let answers = answers.into_iter().flatten().flatten();
    answers
        .filter_map(|frame| frame.symbol.zip(frame.function))
        .collect()
}
