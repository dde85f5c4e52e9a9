//! Parses a conversion specification of `printf`, and pads a field as it asks.

/// The greatest width or precision. C requires at least 4095.
const MAX_FIELD: usize = 32767;

/// One conversion specification: `%[flags][width][.precision][vector][length]specifier`.
#[derive(Default)]
pub struct Conversion {
    /// The flag `-` aligns the text to the left.
    left: bool,
    /// The flags `+` and space put that character before a number that is not negative.
    pub plus: bool,
    pub space: bool,
    /// The flag `#` asks for C's alternative form.
    pub alternate: bool,
    /// The flag `0` pads a number with zeros.
    zeros: bool,
    width: usize,
    pub precision: Option<usize>,
    /// The number of elements, if the argument is a vector.
    pub vector_size: Option<usize>,
    /// The size in bytes of the integer that the length modifier asks for.
    pub length: Option<usize>,
    /// The final letter, such as `d`.
    pub specifier: u8,
}

impl Conversion {
    /// Consumes a specification that follows a `%`.
    pub fn parse(text: &mut &[u8]) -> Option<Self> {
        let mut conversion = Self::default();
        loop {
            *match text.first()? {
                b'-' => &mut conversion.left,
                b'+' => &mut conversion.plus,
                b' ' => &mut conversion.space,
                b'#' => &mut conversion.alternate,
                b'0' => &mut conversion.zeros,
                _ => break,
            } = true;
            *text = &text[1..];
        }
        conversion.width = digits(text)?;
        if skip(text, ".") {
            conversion.precision = Some(digits(text)?);
        }
        if skip(text, "v") {
            conversion.vector_size = Some(digits(text)?);
        }
        // `ll` and `z` are not OpenCL C, but are common slips with one plain meaning.
        let lengths = [
            ("hh", 1),
            ("hl", 4),
            ("h", 2),
            ("ll", 8),
            ("l", 8),
            ("z", 8),
        ];
        conversion.length = lengths
            .iter()
            .find(|(name, _)| skip(text, name))
            .map(|length| length.1);
        conversion.specifier = *text.split_off_first()?;
        Some(conversion)
    }

    /// Writes `prefix` and `body` in a field of the wanted width. Zeros go between the two.
    pub fn pad(&self, out: &mut Vec<u8>, prefix: &str, body: &[u8], allow_zeros: bool) {
        let fill = self.width.saturating_sub(prefix.len() + body.len());
        let (before, between, after) = match (self.left, self.zeros && allow_zeros) {
            (true, _) => (0, 0, fill),
            (false, true) => (0, fill, 0),
            (false, false) => (fill, 0, 0),
        };
        out.resize(out.len() + before, b' ');
        out.extend_from_slice(prefix.as_bytes());
        out.resize(out.len() + between, b'0');
        out.extend_from_slice(body);
        out.resize(out.len() + after, b' ');
    }
}

/// Consumes `prefix` if `text` starts with it, and returns whether it did.
pub fn skip(text: &mut &[u8], prefix: &str) -> bool {
    text.strip_prefix(prefix.as_bytes())
        .map(|rest| *text = rest)
        .is_some()
}

/// Consumes a decimal number, which is 0 if there is no digit. Returns `None` if it is too large.
fn digits(text: &mut &[u8]) -> Option<usize> {
    let mut value = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        value = Some(value * 10 + usize::from(digit - b'0')).filter(|&value| value <= MAX_FIELD)?;
        *text = rest;
    }
    Some(value)
}
