//! Quotes a user's input in an error message.

/// Returns `text` in backquotes, shortened and escaped so that the message stays on one line.
pub(super) fn quote(text: &str) -> String {
    let start: String = text.chars().take(60).collect();
    let more = if start.len() < text.len() { "..." } else { "" };
    format!("`{}{more}`", start.escape_debug())
}
