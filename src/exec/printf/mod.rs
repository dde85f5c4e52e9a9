//! OpenCL C's `printf`.
//!
//! The C library's is no help: it follows the host's locale, and trusts its format.

mod number;

use parking_lot::Mutex;
use softgen_abi::service::{PrintfArg, PrintfKind};

/// The greatest width or precision. C asks for 4095.
const MAX_FIELD: usize = 32767;

/// What the work-items of one launch have printed.
pub struct Output {
    text: Mutex<Vec<u8>>,
    limit: usize,
}

impl Output {
    pub fn new(limit: usize) -> Self {
        Self {
            text: Mutex::default(),
            limit,
        }
    }

    /// Adds all of `more` or, if that would pass the limit, nothing.
    pub fn append(&self, more: &[u8]) -> Option<()> {
        let mut text = self.text.lock();
        (text.len() + more.len() <= self.limit).then(|| text.extend_from_slice(more))
    }

    /// Writes through C's `stdout`, so that the text keeps its place among the host's own.
    pub fn flush(self) {
        unsafe extern "C" {
            static mut stdout: *mut libc::FILE;
        }
        let text = self.text.into_inner();
        if !text.is_empty() {
            // SAFETY: `text` is valid for its length, and C's streams have their own locks.
            unsafe {
                libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
                libc::fflush(stdout);
            }
        }
    }
}

/// One conversion specification: `%[flags][width][.precision][vector][length]conversion`.
#[derive(Default)]
struct Spec {
    left: bool,
    plus: bool,
    space: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    vector: Option<usize>,
    /// Bytes of an integer that the length modifier asks for.
    length: Option<usize>,
    conversion: u8,
}

impl Spec {
    /// Consumes a specification that follows a `%`.
    fn parse(text: &mut &[u8]) -> Option<Self> {
        let mut spec = Self::default();
        loop {
            *match text.first()? {
                b'-' => &mut spec.left,
                b'+' => &mut spec.plus,
                b' ' => &mut spec.space,
                b'#' => &mut spec.alternate,
                b'0' => &mut spec.zeros,
                _ => break,
            } = true;
            *text = &text[1..];
        }
        spec.width = digits(text)?;
        if skip(text, ".") {
            spec.precision = Some(digits(text)?);
        }
        if skip(text, "v") {
            spec.vector = Some(digits(text)?);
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
        spec.length = lengths
            .iter()
            .find(|(name, _)| skip(text, name))
            .map(|length| length.1);
        spec.conversion = *text.split_off_first()?;
        Some(spec)
    }

    /// Writes `prefix` and `body` in a field of the wanted width. Zeros go between the two.
    fn pad(&self, out: &mut Vec<u8>, prefix: &str, body: &[u8], allow_zeros: bool) {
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

fn skip(text: &mut &[u8], prefix: &str) -> bool {
    text.strip_prefix(prefix.as_bytes())
        .map(|rest| *text = rest)
        .is_some()
}

fn digits(text: &mut &[u8]) -> Option<usize> {
    let mut value = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        value = Some(value * 10 + usize::from(digit - b'0')).filter(|&value| value <= MAX_FIELD)?;
        *text = rest;
    }
    Some(value)
}

/// Appends to `out` what `format` makes of the arguments in `block`. `string` reads a string from
/// device memory. Stops with `None` at a conversion that is malformed or does not suit its
/// argument, and once `out` is longer than `limit`.
pub fn format(
    out: &mut Vec<u8>,
    mut format: &[u8],
    mut block: &[u8],
    limit: usize,
    string: &mut dyn FnMut(u64) -> Option<Vec<u8>>,
) -> Option<()> {
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || skip(&mut format, "%") {
            out.push(byte);
            continue;
        }
        let spec = Spec::parse(&mut format)?;
        let (arg, data, rest) = PrintfArg::split(block)?;
        block = rest;
        let size = usize::from(arg.element_size);
        let elements = data.get(..spec.vector.unwrap_or(1) * size)?.chunks(size);
        for (index, element) in elements.enumerate() {
            if index > 0 {
                out.push(b',');
            }
            let bits = element
                .iter()
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            convert(out, &spec, arg, bits, string)?;
        }
        if out.len() > limit {
            return None;
        }
    }
    Some(())
}

fn convert(
    out: &mut Vec<u8>,
    spec: &Spec,
    arg: PrintfArg,
    bits: u64,
    string: &mut dyn FnMut(u64) -> Option<Vec<u8>>,
) -> Option<()> {
    let size = usize::from(arg.element_size);
    match (spec.conversion.to_ascii_lowercase(), arg.kind) {
        (b'a' | b'e' | b'f' | b'g', PrintfKind::Float) => {
            let value = match size {
                2 => half::f16::from_bits(bits as u16).to_f64_const(),
                4 => f32::from_bits(bits as u32).into(),
                _ => f64::from_bits(bits),
            };
            number::float(out, spec, value);
        }
        (b'd' | b'i' | b'o' | b'u' | b'x', _) => {
            let wanted = spec.length.or(spec.vector.map(|_| size)).unwrap_or(4);
            number::integer(out, spec, bits, wanted.min(size));
        }
        (b'c', PrintfKind::Integer) => spec.pad(out, "", &[bits as u8], false),
        (b's', PrintfKind::Pointer) => {
            let mut text = string(bits)?;
            text.truncate(spec.precision.unwrap_or(usize::MAX));
            spec.pad(out, "", &text, false);
        }
        (b'p', PrintfKind::Pointer | PrintfKind::Integer) => {
            spec.pad(out, "0x", format!("{bits:x}").as_bytes(), true);
        }
        _ => return None,
    }
    Some(())
}

#[cfg(test)]
mod tests;
