//! Says how far the specification lets each built-in's result stray from the one that softgen
//! usually gives. The freedom `accuracy` of `--vary` makes use of that.

use super::{Builtin, pattern};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Latitude {
    /// The result for `float` may always have this error.
    Reduced(ErrorBound),
    /// It may have this error under `-cl-unsafe-math-optimizations` or `-cl-fast-relaxed-math`.
    Relaxed(ErrorBound),
    /// Only the low 24 bits of the first two arguments need count.
    Product24,
    /// The product may or may not be rounded before the sum.
    MultiplyAdd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorBound {
    Ulps(u32),
    /// The absolute error is at most 2^-11.
    Trigonometric,
    /// The error is at most 3 + floor(|2x|) ulps.
    Exponential,
    /// For an argument between 0.5 and 2, the absolute error is at most 2^-21.
    Logarithmic,
}

/// No bound is given for the `native_` functions, so they have that of the `half_` ones.
#[rustfmt::skip]
const ROWS: &[(&str, Latitude)] = {
    use {ErrorBound::*, Latitude::*};
    &[
        ("{half,native}_{cos,sin,tan,divide,recip,exp,exp2,exp10,log,log2,log10,powr,sqrt,rsqrt}", Reduced(Ulps(8192))),
        ("a{cos,sin,tan}", Relaxed(Ulps(4096))),
        ("a{cos,sin,tan}{h,pi} atan2{,pi} cbrt {cos,sin,tan}h tan{,pi} exp{10,m1} log1p pow{,n,r} rootn", Relaxed(Ulps(8192))),
        ("{cos,sin}{,pi} sincos", Relaxed(Trigonometric)),
        ("exp{,2}", Relaxed(Exponential)),
        ("log{,2,10}", Relaxed(Logarithmic)),
        ("{mul,mad}24", Product24),
        ("mad", MultiplyAdd),
    ]
};

static BY_NAME: LazyLock<FxHashMap<String, &Latitude>> = LazyLock::new(|| pattern::index(ROWS));

impl Builtin {
    pub fn latitude(self) -> Option<Latitude> {
        BY_NAME.get(self.name).map(|&&latitude| latitude)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_that_of_a_built_in() {
        for name in BY_NAME.keys() {
            assert!(Builtin::named(name).is_some(), "{name}");
        }
    }
}
