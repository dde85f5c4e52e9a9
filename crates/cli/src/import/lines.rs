//! Undoes what pasting does to lines: quoting, and wrapping at a word or at a column.

use super::labels;
use super::reported::is_extension;

/// Returns the lines of `text`, without the marks of a quoted reply and without double spacing.
pub fn physical(text: &str) -> Vec<&str> {
    let unquote = |mut line| {
        while let Some(rest) = str::strip_prefix(line, '>') {
            line = rest.strip_prefix(' ').unwrap_or(rest);
        }
        line
    };
    let mut lines: Vec<&str> = text.lines().map(unquote).collect();
    // Converting line ends to CRLF twice leaves a blank line after every line.
    if lines.iter().filter(|line| line.is_empty()).count() * 5 > lines.len() * 2 {
        lines.retain(|line| !line.is_empty());
    }
    lines
}

/// Returns the width of `line`, in characters.
pub fn length(line: &str) -> usize {
    line.chars().count()
}

/// How a text was wrapped.
#[derive(Clone, Copy)]
pub struct Wrap {
    width: usize,
    /// Whether lines break exactly at the width, even inside a word, as in a terminal.
    at_column: bool,
}

impl Wrap {
    /// Infers the kind of wrapping from the lines that continue on the next one. Wrapping at a
    /// column fills most of them exactly, and wrapping at words fills few.
    pub fn of(continued: &[&str], width: usize) -> Self {
        let full = continued
            .iter()
            .filter(|line| length(line) == width)
            .count();
        Self {
            width,
            at_column: full * 2 > continued.len(),
        }
    }

    /// Returns the text that stood between `line` and its continuation.
    pub fn gap(self, line: &str) -> &'static str {
        if line.ends_with(' ') || self.at_column && length(line) == self.width {
            ""
        } else {
            " "
        }
    }

    /// Returns whether `next` would not have fitted on `line`, and looks like the rest of a value.
    fn continues(self, line: &str, next: &str) -> bool {
        let Some(word) = next.split_whitespace().next() else {
            return false;
        };
        if self.at_column && (length(line) + 1 >= self.width || !line.ends_with(' ')) {
            return length(line) + 1 >= self.width;
        }
        let is_bare = labels::parse(line).is_some_and(|(_, value)| value.is_empty());
        let indent = next.len() - next.trim_start().len();
        let is_entry = (2..=4).contains(&indent) || next.trim().contains("  ");
        !is_entry && (is_bare || length(line) + 1 + length(word) >= self.width)
    }
}

/// Returns whether `line` holds only names of extensions. The first and last may be incomplete.
fn is_extension_list(line: &str) -> bool {
    let plain = line
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == ' ');
    plain && line.split_whitespace().any(is_extension) && !line.contains(" 0x")
}

/// Returns a list of names, joined with those of the `next` lines that continue it.
pub fn with_wrapped_names(list: &str, next: &[&str]) -> String {
    let mut whole = list.to_owned();
    let is_plain = |line: &&&str| !line.contains(':') && line.contains('_');
    for line in next.iter().take_while(is_plain) {
        whole += name_gap(line);
        whole += line;
    }
    whole.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Returns the text that stood before `line`, which continues a list of extensions.
fn name_gap(line: &str) -> &'static str {
    let starts_anew = line.starts_with(' ') || line.starts_with("cl_");
    if starts_anew { " " } else { "" }
}

/// Returns the lines as `clinfo` printed them: wrapped lines are joined, and other text is dropped.
pub fn logical(text: &str) -> Vec<String> {
    let lines = physical(text);
    let labelled: Vec<bool> = lines
        .iter()
        .map(|line| labels::parse(line).is_some())
        .collect();
    let wrap = find_wrap(&lines, &labelled);

    let mut whole: Vec<String> = Vec::new();
    let mut in_extensions = false;
    // This is the line last added to `whole`, for as long as the next line may continue it.
    let mut open: Option<&str> = None;
    for (&line, labelled) in lines.iter().zip(labelled) {
        if labelled {
            in_extensions = labels::parse(line).is_some_and(|entry| entry.0.is_extension_list());
            whole.push(line.into());
            open = Some(line);
            continue;
        }
        let wrapped = wrap
            .zip(open)
            .filter(|(wrap, last)| wrap.continues(last, line));
        let gap = match wrapped {
            Some((wrap, last)) => Some(wrap.gap(last)),
            // Such a list is often the only line that is wrapped, and messages may interrupt it.
            None if in_extensions && is_extension_list(line) => Some(name_gap(line)),
            None => None,
        };
        if let Some((gap, current)) = gap.zip(whole.last_mut()) {
            *current += &format!("{gap}{line}");
        }
        open = gap.map(|_| line);
    }
    whole
}

/// Finds out whether the text was wrapped, and how. `labelled` says which lines have a known label.
///
/// A stray message after the longest line looks like a continuation of it. The evidence must
/// therefore be two continuations, or one that is short, has no colon and is followed by a labelled
/// line.
fn find_wrap(lines: &[&str], labelled: &[bool]) -> Option<Wrap> {
    let is_own = |&index: &usize| labelled[index] || is_extension_list(lines[index]);
    let own = (0..lines.len()).filter(is_own);
    let width = own.clone().map(|index| length(lines[index])).max()?;
    let at_words = Wrap {
        width,
        at_column: false,
    };
    let is_continued = |&index: &usize| {
        let line = lines[index];
        let next = lines.get(index + 1).copied().unwrap_or("");
        let has_room = length(line) * 2 < width;
        let follows = length(line) == width || !has_room && at_words.continues(line, next);
        labelled.get(index + 1) == Some(&false) && !next.is_empty() && follows
    };
    let is_clear = |index: usize| {
        !lines[index + 1].contains(':')
            && length(lines[index + 1]) * 2 < width
            && labelled.get(index + 2) == Some(&true)
    };
    let indices: Vec<usize> = own.filter(is_continued).collect();
    let continued: Vec<&str> = indices.iter().map(|&index| lines[index]).collect();
    (continued.len() > 1 || indices.iter().any(|&index| is_clear(index)))
        .then(|| Wrap::of(&continued, width))
}
