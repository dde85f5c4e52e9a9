//! Formats integers and floating-point numbers as C's `printf` does.

use super::conversion::Conversion;

/// Appends the integer in the low `size` bytes of `bits`.
pub fn integer(out: &mut Vec<u8>, conversion: &Conversion, bits: u64, size: usize) {
    let unused = 64 - 8 * size;
    let unsigned = bits << unused >> unused;
    let signed = (bits << unused) as i64 >> unused;
    let (prefix, mut digits) = match conversion.specifier {
        b'd' | b'i' => (
            sign(conversion, signed < 0),
            signed.unsigned_abs().to_string(),
        ),
        b'o' => ("", format!("{unsigned:o}")),
        b'x' => (
            if conversion.alternate && unsigned != 0 {
                "0x"
            } else {
                ""
            },
            format!("{unsigned:x}"),
        ),
        b'X' => (
            if conversion.alternate && unsigned != 0 {
                "0X"
            } else {
                ""
            },
            format!("{unsigned:X}"),
        ),
        _ => ("", unsigned.to_string()),
    };
    if let Some(precision) = conversion.precision {
        digits = format!("{:0>precision$}", digits.trim_start_matches('0'));
    }
    if conversion.specifier == b'o' && conversion.alternate && !digits.starts_with('0') {
        digits.insert(0, '0');
    }
    conversion.pad(
        out,
        prefix,
        digits.as_bytes(),
        conversion.precision.is_none(),
    );
}

/// Appends a floating-point number.
pub fn float(out: &mut Vec<u8>, conversion: &Conversion, value: f64) {
    let mut prefix = sign(conversion, value.is_sign_negative()).to_owned();
    let value = value.abs();
    let precision = conversion.precision.unwrap_or(6);
    let (mut digits, exponent) = match conversion.specifier.to_ascii_lowercase() {
        _ if value.is_nan() => ("nan".into(), String::new()),
        _ if value.is_infinite() => ("inf".into(), String::new()),
        b'f' => (format!("{value:.precision$}"), String::new()),
        b'e' => with_exponent(scientific(value, precision)),
        b'g' => general(value, precision.max(1), conversion.alternate),
        _ => {
            prefix += "0x";
            hexadecimal(value, conversion.precision)
        }
    };
    if conversion.alternate && value.is_finite() && !digits.contains('.') {
        digits.push('.');
    }
    digits += &exponent;
    if conversion.specifier.is_ascii_uppercase() {
        prefix.make_ascii_uppercase();
        digits.make_ascii_uppercase();
    }
    conversion.pad(out, &prefix, digits.as_bytes(), value.is_finite());
}

fn sign(conversion: &Conversion, negative: bool) -> &'static str {
    match (negative, conversion.plus, conversion.space) {
        (true, ..) => "-",
        (_, true, _) => "+",
        (.., true) => " ",
        _ => "",
    }
}

/// Returns the significand and the power of ten.
fn scientific(value: f64, precision: usize) -> (String, isize) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.into(), exponent.parse().unwrap_or(0))
}

fn with_exponent((digits, exponent): (String, isize)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

/// Returns the digits and the exponent, which may be empty, for `%g`.
fn general(value: f64, significant: usize, keep_zeros: bool) -> (String, String) {
    let (digits, exponent) = scientific(value, significant - 1);
    let (mut digits, exponent) = match (significant - 1).checked_add_signed(-exponent) {
        Some(decimals) if exponent >= -4 => (format!("{value:.decimals$}"), String::new()),
        _ => with_exponent((digits, exponent)),
    };
    if !keep_zeros && digits.contains('.') {
        digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
    }
    (digits, exponent)
}

/// Returns the digits and the exponent for `%a`.
fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let biased = value.to_bits() >> 52;
    let fraction = value.to_bits() & ((1 << 52) - 1);
    let (mut significand, exponent) = match (biased, fraction) {
        (0, 0) => (0, 0),
        (0, _) => (fraction, -1022),
        _ => (1 << 52 | fraction, biased as i64 - 1023),
    };
    let exact = DIGITS - (significand.trailing_zeros() as usize / 4).min(DIGITS);
    let precision = precision.unwrap_or(exact);
    if precision < DIGITS {
        // Round to nearest, ties to even.
        let dropped = 4 * (DIGITS - precision);
        significand += (1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
    }
    let all = format!("{significand:014x}");
    let (whole, fraction) = all[..1 + precision.min(DIGITS)].split_at(1);
    let point = if precision > 0 { "." } else { "" };
    (
        format!("{whole}{point}{fraction:0<precision$}"),
        format!("p{exponent:+}"),
    )
}
