//! Marks in a kernel's text that say how it may shrink, and the reduction that follows them.
//!
//! The generator marks only what can go without making the kernel undefined. If something else
//! names what was removed, the reference refuses to compile the smaller kernel.

const OPTIONAL: char = '⟦';
const REPLACEABLE: char = '⟪';
const END: char = '⟧';

/// Marks a statement, declaration or function that may be removed.
pub fn optional(text: impl AsRef<str>) -> String {
    format!("{OPTIONAL}{}{END}", text.as_ref())
}

/// Marks an expression that may be replaced by 1.
pub fn replaceable(text: impl AsRef<str>) -> String {
    format!("{REPLACEABLE}{}{END}", text.as_ref())
}

/// Removes the marks, and indents the lines.
pub fn render(marked: &str) -> String {
    let mut source = String::new();
    let mut depth = 0;
    let plain = marked.replace([OPTIONAL, REPLACEABLE, END], "");
    for line in plain.lines().filter(|line| !line.is_empty()) {
        depth -= usize::from(line.starts_with('}'));
        source.extend([&"    ".repeat(depth), line, "\n"]);
        depth += usize::from(line.ends_with('{'));
    }
    source
}

/// Shrinks marked text for as long as it fails.
pub fn reduce(mut marked: String, mut fails: impl FnMut(&str) -> bool) -> String {
    for (mark, replacement) in [(OPTIONAL, ""), (REPLACEABLE, "1"), (OPTIONAL, "")] {
        // Uses follow declarations, so going backwards frees each name before it is tried.
        let mut limit = marked.len();
        while let Some((start, end)) = last_span(&marked[..limit]) {
            limit = end - END.len_utf8();
            if marked[start..].starts_with(mark) {
                let smaller = [&marked[..start], replacement, &marked[end..]].concat();
                if fails(&smaller) {
                    (marked, limit) = (smaller, start);
                }
            }
        }
    }
    marked
}

/// Finds the marked span that ends last.
fn last_span(marked: &str) -> Option<(usize, usize)> {
    let end = marked.rfind(END)? + END.len_utf8();
    let mut depth = 0;
    let (start, _) = marked[..end].char_indices().rfind(|&(_, character)| {
        depth +=
            i32::from(character == END) - i32::from([OPTIONAL, REPLACEABLE].contains(&character));
        depth == 0
    })?;
    Some((start, end))
}

#[test]
fn reduction_keeps_only_what_the_failure_needs() {
    let inner = optional("b;\n") + &optional(format!("c = {};\n", replaceable("x + y")));
    let marked = optional("a;\n") + &optional(format!("if (t) {{\n{inner}}}\n"));
    let reduced = reduce(marked, |smaller| smaller.contains("c ="));
    assert_eq!(render(&reduced), "if (t) {\n    c = 1;\n}\n");
}
