//! Suppressions, which exempt findings, and the TOML files that hold them.

use serde::{Deserialize, Serialize};
use softgen_abi::check::MAIN_FILE;
use softgen_abi::file::{self, MAX_SOURCE_SIZE};
use softgen_abi::record::{Finding, FindingKind, qualified_name};
use softgen_abi::saved;
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use toml::Spanned;

/// A finding is exempt if every key that is given matches it. `*` stands for any text, except in
/// `source`.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    kind: Option<FindingKind>,
    kernel: Option<String>,
    /// Any function of the chain of calls, in the kernel or on the host.
    function: Option<String>,
    /// The file of the finding or of any of those functions, with or without its folders.
    file: Option<String>,
    line: Option<u32>,
    /// The text of the finding's line, which stays the same when lines are added above it.
    source: Option<String>,
    object: Option<String>,
    message: Option<String>,
    /// Why the finding is exempt, for the reader.
    reason: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<T> {
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    suppress: Vec<T>,
}

/// Returns the name that a file has when programs are not saved. That of a saved program would
/// change with each edit.
fn unsaved(file: &str) -> &str {
    match saved::is_source_path(file) {
        true => MAIN_FILE,
        false => file,
    }
}

impl Suppression {
    /// Returns the suppression of one finding, which leaves out what differs from run to run.
    pub fn of(finding: &Finding) -> Self {
        let location = finding.location.as_ref().filter(|at| at.is_known());
        let source = location.and_then(|at| at.source.clone());
        let file = location.and_then(|at| unsaved(&at.file).rsplit('/').next());
        let without_numbers = |message: &str| {
            let words = message
                .split(' ')
                .map(|word| match word.trim_start_matches(['(', '[']) {
                    number if number.starts_with(|c: char| c.is_ascii_digit()) => "*",
                    _ => word,
                });
            words.collect::<Vec<_>>().join(" ")
        };
        // Which objects leak varies with the device, so the kind alone stands for a leak.
        let needs_message = finding.location.is_none() && finding.kind != FindingKind::Leak;
        Self {
            kind: Some(finding.kind),
            kernel: finding.kernel.clone(),
            function: None,
            file: file.filter(|file| !file.is_empty()).map(String::from),
            line: location.filter(|_| source.is_none()).map(|at| at.line),
            source,
            object: finding.object.clone(),
            message: needs_message.then(|| without_numbers(&finding.message)),
            reason: None,
        }
    }

    fn matches(&self, finding: &Finding) -> bool {
        let location = finding.location.as_ref();
        let frames = || finding.calls.iter().chain(&finding.host_stack);
        let kernels = finding.kernel.iter().chain(&finding.demangled_kernel);
        let functions = frames().flat_map(|frame| frame.function.iter().chain(&frame.symbol));
        let locations = frames().filter_map(|frame| frame.location.as_ref());
        let paths = locations
            .chain(location)
            .flat_map(|at| [&*at.file, unsaved(&at.file)]);
        let paths = paths.chain(frames().filter_map(|frame| frame.module.as_deref()));
        let tails = paths.flat_map(|path| {
            let starts = path.match_indices('/').map(|(slash, _)| slash + 1);
            starts.chain([0]).map(move |start| &path[start..])
        });
        let source = location.and_then(|at| at.source.as_deref());
        self.kind.is_none_or(|kind| kind == finding.kind)
            && any_fits(&self.kernel, kernels.flat_map(|name| spellings(name)))
            && any_fits(&self.object, finding.object.as_deref())
            && any_fits(&self.message, [&*finding.message])
            && any_fits(&self.function, functions.flat_map(|name| spellings(name)))
            && any_fits(&self.file, tails)
            && (self.line).is_none_or(|line| location.is_some_and(|at| at.line == line))
            && (self.source.as_ref()).is_none_or(|text| source.map(str::trim) == Some(text.trim()))
    }

    /// Returns `suppressions` as the text of a file.
    pub fn to_toml(suppressions: &[Self]) -> String {
        let document = Document {
            suppress: suppressions.iter().collect(),
        };
        toml::to_string(&document).expect("TOML can hold any text and any number of 32 bits")
    }
}

/// Returns a function's name with and without the parameters that C++ gives it, and as the text of a
/// finding has it.
fn spellings(function: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let without_parameters = function.rsplit_once('(').map(|(name, _)| name);
    let written = std::iter::once(function).chain(without_parameters);
    written.map(Cow::from).chain([qualified_name(function)])
}

/// Returns whether there is no pattern, or one of `texts` fits it.
fn any_fits(pattern: &Option<String>, texts: impl IntoIterator<Item: AsRef<str>>) -> bool {
    (pattern.as_ref())
        .is_none_or(|pattern| texts.into_iter().any(|text| fits(pattern, text.as_ref())))
}

fn fits(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let rest = parts.next().and_then(|first| text.strip_prefix(first));
    let Some(last) = parts.next_back() else {
        return rest == Some("");
    };
    let after = |rest: &'_ str, part: &str| rest.find(part).map(|start| start + part.len());
    let rest =
        rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(&rest[after(rest, part)?..])));
    rest.is_some_and(|rest| rest.ends_with(last))
}

/// The contents of a file of suppressions.
#[derive(Default)]
pub struct Suppressions {
    path: PathBuf,
    /// Each suppression with the line on which it starts.
    entries: Vec<(u32, Suppression)>,
}

impl Suppressions {
    /// The error names the file, and the line if the fault is in the text.
    pub fn load(path: &Path) -> Result<Self, String> {
        let cannot = |cause: String| format!("cannot read {}: {cause}", path.display());
        path.metadata().map_err(|error| cannot(error.to_string()))?;
        let bytes = file::read(path).and_then(|entry| entry.text);
        let limit = MAX_SOURCE_SIZE >> 20;
        let cause = || {
            cannot(format!(
                "it is no readable, ordinary file of up to {limit} MiB"
            ))
        };
        Self::parse(path, &bytes.ok_or_else(cause)?)
    }

    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, String> {
        let ends: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at] == b'\n').collect();
        let line = |offset: usize| ends.partition_point(|&end| end < offset) as u32 + 1;
        let at = |offset, cause: &str| format!("{}:{}: {cause}", path.display(), line(offset));
        let text = str::from_utf8(bytes).map_err(|error| {
            at(
                error.valid_up_to(),
                "the text is not UTF-8, as TOML must be",
            )
        })?;
        let document: Document<Spanned<Suppression>> = toml::from_str(text)
            .map_err(|error| at(error.span().map_or(0, |span| span.start), error.message()))?;
        let entries = document.suppress.into_iter().map(|entry| {
            let (start, entry) = (entry.span().start, entry.into_inner());
            let only_a_reason = Suppression {
                reason: entry.reason.clone(),
                ..Suppression::default()
            };
            if entry == only_a_reason {
                let cause =
                    "a suppression needs a key such as `kind`, `kernel`, `file` or `function`";
                return Err(at(start, cause));
            }
            Ok((line(start), entry))
        });
        Ok(Self {
            path: path.into(),
            entries: entries.collect::<Result<_, _>>()?,
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Suppression> {
        self.entries.iter().map(|(_, entry)| entry)
    }

    /// Returns the indices of the suppressions that exempt `finding`.
    pub fn matching(&self, finding: &Finding) -> Vec<usize> {
        let all = self.iter().enumerate();
        let matching = all.filter(|(_, entry)| entry.matches(finding));
        matching.map(|(index, _)| index).collect()
    }

    /// Returns a note on each suppression whose index `was_used` denies.
    pub fn notes_on_unused(&self, was_used: impl Fn(usize) -> bool) -> Vec<String> {
        let path = self.path.display();
        let all = self.entries.iter().enumerate();
        all.filter(|&(index, _)| !was_used(index))
            .map(|(_, (line, _))| format!("note: {path}:{line}: this suppression matched nothing"))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        for (pattern, text) in [("a", "a"), ("*", ""), ("a*b*b", "abb"), ("*_é*", "x_é1")] {
            assert!(fits(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("a", "ab"), ("ab*b", "ab"), ("*a*a", "a"), ("", "a")] {
            assert!(!fits(pattern, text), "{pattern} {text}");
        }
    }
}
