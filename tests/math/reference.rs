//! Takes reference values from the C library's long double functions, and measures errors.
//!
//! Rust has no long double, so the references are compiled with the system's C compiler.

use crate::common::fresh_folder;
use crate::functions::Function;
use crate::points::{Format, Point};
use std::ffi::{CString, c_int};
use std::process::Command;

unsafe extern "C" {
    safe fn ldexp(x: f64, n: c_int) -> f64;
}

/// The number `(hi + lo) 2^exponent`, with `hi` in [1/2, 1] unless it is zero, infinite or NaN.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Exact {
    hi: f64,
    lo: f64,
    exponent: i32,
}

pub type Reference = extern "C" fn(&Point, Format) -> Exact;

/// Compiles and loads the references. `name` must differ among tests that run at once.
pub fn references(functions: &[&Function], name: &str) -> Vec<Reference> {
    let folder = fresh_folder(&format!("math-{name}"));
    let mut source = String::from(include_str!("reference.h"));
    for (i, function) in functions.iter().enumerate() {
        source += &format!("REFERENCE(reference{i}, {})\n", function.reference);
    }
    std::fs::write(folder.join("reference.c"), source).unwrap();
    let compiled = Command::new("cc")
        .args([
            "-shared",
            "-fPIC",
            "reference.c",
            "-o",
            "reference.so",
            "-lm",
        ])
        .current_dir(&folder)
        .status();
    assert!(compiled.expect("the references need `cc`").success());

    let path = CString::new(folder.join("reference.so").to_str().unwrap()).unwrap();
    // SAFETY: the path is a C string, and the library has no initialisers.
    let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
    assert!(!library.is_null(), "cannot load {path:?}");
    let load = |i| {
        let symbol = CString::new(format!("reference{i}")).unwrap();
        // SAFETY: REFERENCE defines functions of this type, and the library is never closed.
        let found: Option<Reference> =
            unsafe { std::mem::transmute(libc::dlsym(library, symbol.as_ptr())) };
        found.unwrap()
    };
    (0..functions.len()).map(load).collect()
}

impl Exact {
    pub fn approximately(self) -> f64 {
        ldexp(self.hi, self.exponent)
    }

    pub fn is_denormal(self, format: Format) -> bool {
        self.hi != 0.0 && self.exponent < 3 - format.max_exponent
    }

    /// Returns the exponent of one ulp at this value.
    fn ulp(self, format: Format) -> i32 {
        self.exponent.max(3 - format.max_exponent) - format.digits
    }

    /// Returns this value's `hi` and `lo` in ulps.
    fn in_ulps(self, format: Format) -> [f64; 2] {
        [self.hi, self.lo].map(|part| ldexp(part, self.exponent - self.ulp(format)))
    }

    pub fn is_representable(self, format: Format) -> bool {
        self.lo == 0.0 && self.in_ulps(format)[0].fract() == 0.0
    }

    /// Whether `got` is an even number of ulps, as the result of a tie must be.
    pub fn is_even(self, got: f64, format: Format) -> bool {
        got.is_infinite() || ldexp(got, -self.ulp(format)) % 2.0 == 0.0
    }

    /// Returns the error of `got` in ulps. A wrong sign, zero, infinity or NaN is infinitely wrong.
    pub fn error(self, got: f64, format: Format) -> f64 {
        let all_or_nothing = |right| if right { 0.0 } else { f64::INFINITY };
        if self.hi.is_nan() || got.is_nan() {
            return all_or_nothing(self.hi.is_nan() && got.is_nan());
        }
        if self.hi == 0.0 || self.hi.is_infinite() || self.hi.signum() != got.signum() {
            return all_or_nothing(self.hi.to_bits() == got.to_bits());
        }
        if got.is_infinite() && self.exponent > format.max_exponent {
            return 0.0;
        }
        // Otherwise an infinity stands for the power of two after the largest number.
        let got = if got.is_infinite() {
            ldexp(got.signum(), format.max_exponent - self.ulp(format))
        } else {
            ldexp(got, -self.ulp(format))
        };
        let [hi, lo] = self.in_ulps(format);
        (got - hi - lo).abs()
    }
}
