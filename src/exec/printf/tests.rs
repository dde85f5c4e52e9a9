//! Compares `printf` with the C library's, and feeds it malformed calls.

use super::*;
use std::ffi::{CStr, CString};

fn argument(kind: PrintfKind, element_size: u8, data: &[u8]) -> Vec<u8> {
    let elements = data.len() as u8 / element_size;
    let arg = PrintfArg {
        kind,
        element_size,
        elements,
    };
    let mut args = [&arg.header().to_le_bytes(), data].concat();
    args.resize(arg.size(), 0);
    args
}

fn print(text: &str, args: &[u8]) -> Option<String> {
    let mut out = Vec::new();
    format(&mut out, text.as_bytes(), args, 1 << 16, &mut |address| {
        (address == 7).then(|| b"seven".into())
    })?;
    Some(String::from_utf8_lossy(&out).into())
}

/// Returns a conversion with random flags, width and precision.
fn random_conversion(rng: &mut fastrand::Rng, flags: &str, tail: &str) -> String {
    let flags: String = flags.chars().filter(|_| rng.u8(..4) == 0).collect();
    let width = if rng.bool() {
        rng.u8(1..30).to_string()
    } else {
        String::new()
    };
    let precision = if rng.bool() {
        format!(".{}", rng.u8(..20))
    } else {
        String::new()
    };
    format!("%{flags}{width}{precision}{tail}")
}

macro_rules! c_printf {
    ($conversion:expr, $value:expr) => {{
        let conversion = CString::new($conversion.as_str()).unwrap();
        let mut buffer = [0u8; 512];
        // SAFETY: the size is the buffer's, and each test passes the type that its format names.
        unsafe {
            libc::snprintf(
                buffer.as_mut_ptr().cast(),
                buffer.len(),
                conversion.as_ptr(),
                $value,
            )
        };
        CStr::from_bytes_until_nul(&buffer)
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned()
    }};
}

#[test]
fn integers_match_the_c_library() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let value = rng.i64(..) >> rng.u32(..64);
        let length = rng.choice(["hh", "h", "", "l"]).unwrap();
        let tail = format!(
            "{length}{}",
            rng.choice(b"diouxX").map(|&c| char::from(c)).unwrap()
        );
        let conversion = random_conversion(rng, "-+ #0", &tail);
        let ours = print(
            &conversion,
            &argument(PrintfKind::Integer, 8, &value.to_le_bytes()),
        );
        assert_eq!(
            ours,
            Some(c_printf!(conversion, value)),
            "{conversion} of {value}"
        );
    }
}

#[test]
fn floats_match_the_c_library() {
    let rng = &mut fastrand::Rng::with_seed(2);
    let special = [
        0.0,
        -0.0,
        0.5,
        1.5,
        2.5,
        1e-5,
        1e5,
        5e-324,
        f64::INFINITY,
        f64::NAN,
    ];
    for _ in 0..10000 {
        let value = match rng.u8(..3) {
            0 => rng.choice(special).unwrap(),
            1 => f64::from(rng.i32(-100_000..100_000)) / 64.0,
            _ => f64::from_bits(rng.u64(..)),
        };
        let tail = rng
            .choice(["f", "F", "e", "E", "g", "G", "a", "A"])
            .unwrap();
        let conversion = random_conversion(rng, "-+ #0", tail);
        let ours = print(
            &conversion,
            &argument(PrintfKind::Float, 8, &value.to_le_bytes()),
        );
        assert_eq!(
            ours,
            Some(c_printf!(conversion, value)),
            "{conversion} of {value:e}"
        );
    }
}

#[test]
fn vectors_strings_and_pointers_are_printed() {
    let floats = [1.0f32, -2.5, 3.0].map(f32::to_le_bytes).concat();
    let pointer = argument(PrintfKind::Pointer, 8, &7u64.to_le_bytes());
    for (text, args, expected) in [
        (
            "%2.2v3hlf!",
            argument(PrintfKind::Float, 4, &floats),
            "1.00,-2.50,3.00!",
        ),
        (
            "%#v2hhx",
            argument(PrintfKind::Integer, 1, &[0xfa, 1]),
            "0xfa,0x1",
        ),
        (
            "%v2hhd",
            argument(PrintfKind::Integer, 1, &[0xfa, 1]),
            "-6,1",
        ),
        (
            "%v2hg",
            argument(PrintfKind::Float, 2, &[0, 0x3c, 0, 0xb8]),
            "1,-0.5",
        ),
        (
            "%-3c%%",
            argument(PrintfKind::Integer, 4, &[65, 0, 0, 0]),
            "A  %",
        ),
        ("%4.3s %p", pointer.repeat(2), " sev 0x7"),
    ] {
        assert_eq!(print(text, &args).as_deref(), Some(expected));
    }
}

#[test]
fn a_bad_call_fails() {
    let int = argument(PrintfKind::Integer, 4, &[7, 0, 0, 0]);
    for text in [
        "%",
        "%n",
        "%s",
        "%f",
        "%d%d",
        "%v4d",
        "%99999999999999999999d",
    ] {
        assert_eq!(print(text, &int), None, "{text}");
    }
    assert_eq!(
        print("%s", &argument(PrintfKind::Pointer, 8, &[0; 8])),
        None
    );
}

#[test]
fn random_formats_stay_within_bounds() {
    let rng = &mut fastrand::Rng::with_seed(3);
    let kinds = [PrintfKind::Integer, PrintfKind::Float, PrintfKind::Pointer];
    for _ in 0..20000 {
        let letters = b"%%%%-+ #0123499..vvhhllzdiouxXfFeEgGaAcspn*";
        let text: String = (0..rng.u8(..12))
            .map(|_| char::from(*rng.choice(letters).unwrap()))
            .collect();
        let data: Vec<u8> = (0..8 * rng.u8(1..3)).map(|_| rng.u8(..)).collect();
        let mut args = argument(rng.choice(kinds).unwrap(), 1 << rng.u8(..4), &data).repeat(2);
        args.truncate(rng.usize(..64));
        assert!(print(&text, &args).is_none_or(|out| out.len() < 1 << 18));
    }
}
