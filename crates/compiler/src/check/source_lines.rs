//! Finds the text of a line in the source that clang has embedded in the line tables.
//!
//! The bitcode thus holds all that a finding quotes, whether the program was built from source,
//! linked from several objects or loaded from a binary.

use crate::Result;
use crate::llvm::{Context, DebugLocation, Module, Value};
use softgen_abi::check::MAIN_FILE;
use softgen_abi::{saved, settings};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

#[derive(Default)]
pub struct SourceLines {
    /// For each embedded text, by its address and a file's name, the bytes of each line of that file.
    lines: HashMap<(usize, String), HashMap<u32, Range<usize>>>,
    /// For each text, by its address, the path at which it is found.
    saved_paths: HashMap<usize, String>,
}

impl SourceLines {
    /// Returns the file that users know a location by. For a program's own text, that is the saved
    /// copy if there is one.
    pub fn file_at(&mut self, location: DebugLocation) -> String {
        let (MAIN_FILE, Some(folder), Some(text)) = (
            location.file(),
            settings::SAVE_PROGRAMS.get(),
            location.main_source(),
        ) else {
            return location.file().into();
        };
        let path = self.saved_paths.entry(text.as_ptr().addr());
        path.or_insert_with(|| saved::source_path(folder, text).to_string_lossy().into())
            .clone()
    }

    /// Works as [`Self::file_at`] does, but always names a file that can be opened if there is one. A
    /// header that the application passed to `clCompileProgram` exists only as its saved copy.
    pub fn path_at(&mut self, location: DebugLocation) -> String {
        let text = location.source();
        let own =
            text.filter(|text| location.main_source().map(<[u8]>::as_ptr) != Some(text.as_ptr()));
        let (Some(folder), Some(text)) = (settings::SAVE_PROGRAMS.get(), own) else {
            return self.file_at(location);
        };
        let find = || match saved::source_path(folder, text) {
            copy if copy.is_file() => copy.to_string_lossy().into(),
            _ => location.file().into(),
        };
        let path = self.saved_paths.entry(text.as_ptr().addr());
        path.or_insert_with(find).clone()
    }

    pub fn text_at(&mut self, location: DebugLocation) -> Option<String> {
        Some(String::from_utf8_lossy(self.line_at(location)?).into())
    }

    /// Returns the byte in a location's column.
    pub fn byte_at(&mut self, location: DebugLocation) -> Option<u8> {
        let index = location.column().checked_sub(1)? as usize;
        self.line_at(location)?.get(index).copied()
    }

    fn line_at<'m>(&mut self, location: DebugLocation<'m>) -> Option<&'m [u8]> {
        let text = location.source()?;
        let file = location.file();
        let lines = self.lines.entry((text.as_ptr().addr(), file.into()));
        let lines = lines.or_insert_with(|| lines_of(text, file));
        text.get(lines.get(&location.line())?.clone())
    }
}

/// Returns the main text of each source that `bitcode` has code from.
pub fn embedded_sources(bitcode: &[u8]) -> Result<Vec<Vec<u8>>> {
    let context = Context::new();
    let module = Module::parse_bitcode(&context, bitcode)?;
    let blocks = module.functions().flat_map(Value::blocks);
    let texts = blocks.filter_map(|block| block.terminator().debug_location()?.main_source());
    let mut seen = HashSet::new();
    let distinct = texts.filter(|text| seen.insert(text.as_ptr()));
    Ok(distinct.map(Vec::from).collect())
}

/// Returns the lines of `text` by the numbers that they have in `file`. `#line` can give a part of
/// the text other numbers, and another file's name. A number that is used twice is left out.
fn lines_of(text: &[u8], file: &str) -> HashMap<u32, Range<usize>> {
    // For each line: the name that a directive has given to it, its number and its bytes.
    let mut lines = Vec::new();
    let (mut name, mut number, mut start) = (None, 1_u32, 0);
    while start < text.len() {
        let rest = &text[start..];
        let length = rest.iter().position(|byte| b"\r\n".contains(byte));
        let length = length.unwrap_or(rest.len());
        match line_directive(&rest[..length]) {
            Some((next, new_name)) => (name, number) = (new_name.or(name), next),
            None => {
                lines.push((name, number, start..start + length));
                number = number.wrapping_add(1);
            }
        }
        start += length + 1 + usize::from(rest[length..].starts_with(b"\r\n"));
    }
    let is_named = lines.iter().any(|(name, ..)| *name == Some(file));
    lines.retain(|(name, _, bytes)| *name == is_named.then_some(file) && !bytes.is_empty());
    let mut found = HashMap::new();
    for (_, number, bytes) in lines {
        let line = found.entry(number);
        line.and_modify(|line| *line = None).or_insert(Some(bytes));
    }
    let unique = |(number, bytes): (u32, Option<_>)| Some((number, bytes?));
    found.into_iter().filter_map(unique).collect()
}

/// Reads `#line 7 "name"` or `# 7 "name"`, in which the name is optional.
fn line_directive(line: &[u8]) -> Option<(u32, Option<&str>)> {
    let rest = line.trim_ascii_start().strip_prefix(b"#")?;
    let rest = str::from_utf8(rest).ok()?.trim_start();
    let rest = rest.strip_prefix("line").unwrap_or(rest);
    let number = rest.split_whitespace().next()?.parse().ok()?;
    Some((number, rest.split('"').nth(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_and_every_kind_of_line_end_are_followed() {
        let text = "a\r\nb\rc\n#line 2 \"x.cl\"\nd\n # 9\ne\n#line 9\nf\ng";
        let line = |file, number| {
            let lines = lines_of(text.as_bytes(), file);
            lines.get(&number).map(|bytes| &text[bytes.clone()])
        };
        assert_eq!(line("<source>", 2), Some("b"));
        assert_eq!(line("<source>", 3), Some("c"));
        assert_eq!(line("x.cl", 2), Some("d"));
        assert_eq!(line("x.cl", 9), None);
        assert_eq!(line("x.cl", 10), Some("g"));
    }
}
