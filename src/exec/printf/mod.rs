//! Implements the `printf` of OpenCL C.
//!
//! The C library's `printf` cannot be used, because it follows the host's locale and trusts its format.

mod conversion;
mod number;
mod output;

pub use output::Output;

use conversion::{Conversion, skip};
use softgen_abi::service::{PrintfArg, PrintfKind};

/// Appends to `out` what `format` makes of the packed arguments in `args`. `read_string` reads a
/// string from device memory.
///
/// Returns `None` at the first conversion that is malformed or does not suit its argument, and as
/// soon as `out` is longer than `limit`.
pub fn format(
    out: &mut Vec<u8>,
    mut format: &[u8],
    mut args: &[u8],
    limit: usize,
    read_string: &mut dyn FnMut(u64) -> Option<Vec<u8>>,
) -> Option<()> {
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || skip(&mut format, "%") {
            out.push(byte);
            continue;
        }
        let conversion = Conversion::parse(&mut format)?;
        let (arg, data, rest) = PrintfArg::split(args)?;
        args = rest;
        let size = usize::from(arg.element_size);
        let elements = data
            .get(..conversion.vector_size.unwrap_or(1) * size)?
            .chunks(size);
        for (index, element) in elements.enumerate() {
            if index > 0 {
                out.push(b',');
            }
            let bits = element
                .iter()
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            convert(out, &conversion, arg, bits, read_string)?;
        }
        if out.len() > limit {
            return None;
        }
    }
    Some(())
}

/// Appends one element of an argument, whose value is `bits`.
fn convert(
    out: &mut Vec<u8>,
    conversion: &Conversion,
    arg: PrintfArg,
    bits: u64,
    read_string: &mut dyn FnMut(u64) -> Option<Vec<u8>>,
) -> Option<()> {
    let size = usize::from(arg.element_size);
    match (conversion.specifier.to_ascii_lowercase(), arg.kind) {
        (b'a' | b'e' | b'f' | b'g', PrintfKind::Float) => {
            let value = match size {
                2 => half::f16::from_bits(bits as u16).to_f64_const(),
                4 => f32::from_bits(bits as u32).into(),
                _ => f64::from_bits(bits),
            };
            number::float(out, conversion, value);
        }
        (b'd' | b'i' | b'o' | b'u' | b'x', _) => {
            let wanted = conversion
                .length
                .or(conversion.vector_size.map(|_| size))
                .unwrap_or(4);
            number::integer(out, conversion, bits, wanted.min(size));
        }
        (b'c', PrintfKind::Integer) => conversion.pad(out, "", &[bits as u8], false),
        (b's', PrintfKind::Pointer) => {
            let mut text = read_string(bits)?;
            text.truncate(conversion.precision.unwrap_or(usize::MAX));
            conversion.pad(out, "", &text, false);
        }
        (b'p', PrintfKind::Pointer | PrintfKind::Integer) => {
            conversion.pad(out, "0x", format!("{bits:x}").as_bytes(), true);
        }
        _ => return None,
    }
    Some(())
}

#[cfg(test)]
mod tests;
