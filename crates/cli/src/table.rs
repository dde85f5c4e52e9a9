//! Lays out text for a terminal, in aligned columns or in wrapped lines.

/// Prints the rows with their cells aligned. The last cell of a row may have any length.
pub fn print<const N: usize>(rows: &[[String; N]]) {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    for row in rows {
        let cells = row[..N - 1].iter().zip(widths);
        let mut line: String = cells
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect();
        line += &row[N - 1];
        say!("{}", line.trim_end());
    }
}

/// Prints the words of `text` in lines that fit a terminal.
pub fn print_wrapped(indent: &str, text: &str) {
    say!("{}", wrap(indent, text));
}

/// Breaks `text` into lines that fit a terminal, each starting with `indent`.
pub fn wrap(indent: &str, text: &str) -> String {
    const WIDTH: usize = 100;
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines
            .last_mut()
            .filter(|line| line.len() + word.len() < WIDTH)
        {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n")
}
