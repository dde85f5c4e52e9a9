//! Lists every math function, with its reference and the specification's limit in ulps.

/// The limit of a function whose result is exact or correctly rounded.
pub const ROUNDED: f64 = 0.5;

/// One result of a built-in, as expressions of `x`, `y`, `z`, the integer `n`, and `near`, which is
/// `x` unless that is beyond the domain of `half_sin`.
pub struct Function {
    /// The expression in OpenCL C. It may also use the variables `T w` and `int e`, and the type
    /// `U`, which is the integer of `T`'s size.
    pub call: &'static str,
    /// The same result as a `long double` expression in C, which may use `reference.h`.
    pub reference: &'static str,
    /// The largest error allowed for `float` and `double`, in ulps.
    pub limit: f64,
    pub half_limit: f64,
}

const fn within(call: &'static str, reference: &'static str, limit: f64, half: f64) -> Function {
    Function {
        call,
        reference,
        limit,
        half_limit: half,
    }
}

const fn rounded(call: &'static str, reference: &'static str) -> Function {
    within(call, reference, ROUNDED, ROUNDED)
}

#[rustfmt::skip]
pub const FULL: &[Function] = &[
    within("acos(x)", "acosl(x)", 4.0, 2.0),
    within("acosh(x)", "acoshl(x)", 4.0, 2.0),
    within("acospi(x)", "acosl(x) / M_PIl", 5.0, 2.0),
    within("asin(x)", "asinl(x)", 4.0, 2.0),
    within("asinh(x)", "asinhl(x)", 4.0, 2.0),
    within("asinpi(x)", "asinl(x) / M_PIl", 5.0, 2.0),
    within("atan(x)", "atanl(x)", 5.0, 2.0),
    within("atan2(x, y)", "atan2l(x, y)", 6.0, 2.0),
    within("atan2pi(x, y)", "atan2l(x, y) / M_PIl", 6.0, 2.0),
    within("atanh(x)", "atanhl(x)", 5.0, 2.0),
    within("atanpi(x)", "atanl(x) / M_PIl", 5.0, 2.0),
    within("cbrt(x)", "cbrtl(x)", 2.0, 2.0),
    within("cos(x)", "cosl(x)", 4.0, 2.0),
    within("cosh(x)", "coshl(x)", 4.0, 2.0),
    within("cospi(x)", "ref_cospi(x)", 4.0, 2.0),
    within("erf(x)", "erfl(x)", 16.0, 4.0),
    within("erfc(x)", "erfcl(x)", 16.0, 4.0),
    within("exp(x)", "expl(x)", 3.0, 2.0),
    within("exp2(x)", "exp2l(x)", 3.0, 2.0),
    within("exp10(x)", "exp10l(x)", 3.0, 2.0),
    within("expm1(x)", "expm1l(x)", 3.0, 2.0),
    within("hypot(x, y)", "hypotl(x, y)", 4.0, 2.0),
    // The specification sets no limit for lgamma. Ours is absolute around its negative zeros.
    within("lgamma(fabs(x))", "lgammal(fabsl(x))", 16.0, 4.0),
    within("fabs(lgamma_r(x, &e)) + 32", "fabsl(lgammal(x)) + 32", 16.0, 4.0),
    within("log(x)", "logl(x)", 3.0, 2.0),
    within("log2(x)", "log2l(x)", 3.0, 2.0),
    within("log10(x)", "log10l(x)", 3.0, 2.0),
    within("log1p(x)", "log1pl(x)", 2.0, 2.0),
    within("pow(x, y)", "powl(x, y)", 16.0, 4.0),
    within("pown(x, n)", "powl(x, n)", 16.0, 4.0),
    within("powr(x, y)", "ref_powr(x, y)", 16.0, 4.0),
    within("rootn(x, n)", "ref_rootn(x, n)", 16.0, 4.0),
    within("rsqrt(x)", "1 / sqrtl(x)", 2.0, 1.0),
    within("sin(x)", "sinl(x)", 4.0, 2.0),
    within("sincos(x, &w)", "sinl(x)", 4.0, 2.0),
    within("(sincos(x, &w), w)", "cosl(x)", 4.0, 2.0),
    within("sinh(x)", "sinhl(x)", 4.0, 2.0),
    within("sinpi(x)", "ref_sinpi(x)", 4.0, 2.0),
    within("tan(x)", "tanl(x)", 5.0, 2.0),
    within("tanh(x)", "tanhl(x)", 5.0, 2.0),
    within("tanpi(x)", "ref_sinpi(x) / ref_cospi(x)", 6.0, 2.0),
    within("tgamma(x)", "tgammal(x)", 16.0, 4.0),
    rounded("ceil(x)", "ceill(x)"),
    rounded("copysign(x, y)", "copysignl(x, y)"),
    rounded("fabs(x)", "fabsl(x)"),
    rounded("fdim(x, y)", "format.digits == 53 ? fdim(x, y) : fdiml(x, y)"),
    rounded("floor(x)", "floorl(x)"),
    rounded("fma(x, y, z)", "format.digits == 53 ? fma(x, y, z) : format.digits == 24 ? fmaf(x, y, z) : x * y + z"),
    // Of two zeros these may return either, which adding 0 hides.
    rounded("fmax(x, y) + 0", "fmaxl(x, y) + 0"),
    rounded("fmin(x, y) + 0", "fminl(x, y) + 0"),
    rounded("maxmag(x, y) + 0", "by_magnitude(fabsl(x) - fabsl(y), x, y, fmaxl(x, y)) + 0"),
    rounded("minmag(x, y) + 0", "by_magnitude(fabsl(y) - fabsl(x), x, y, fminl(x, y)) + 0"),
    rounded("fmod(x, y)", "fmodl(x, y)"),
    rounded("fract(x, &w)", "format.digits == 53 && x < 0 && x > -1 ? fmin((double)x + 1, 1 - 0x1p-53) : ref_fract(x, format)"),
    rounded("(fract(x, &w), w)", "floorl(x)"),
    rounded("frexp(x, &e)", "frexpl(x, &e)"),
    rounded("(frexp(x, &e), e)", "(frexpl(x, &e), isfinite(x) ? e : 0)"),
    rounded("ilogb(x)", "x == 0 ? INT_MIN : isfinite(x) ? ilogbl(x) : INT_MAX"),
    rounded("ldexp(x, n)", "ldexpl(x, n)"),
    rounded("(lgamma_r(x, &e), e)", "ref_gamma_sign(x)"),
    rounded("logb(x)", "logbl(x)"),
    rounded("modf(x, &w)", "modfl(x, &z)"),
    rounded("(modf(x, &w), w)", "truncl(x)"),
    rounded("nan((U)n)", "NAN"),
    rounded("nextafter(x, y)", "ref_nextafter(x, y, format)"),
    rounded("remainder(x, y)", "remainderl(x, y)"),
    rounded("remquo(x, y, &e)", "remainderl(x, y)"),
    rounded("(remquo(x, y, &e), e)", "ref_quotient(x, y)"),
    rounded("rint(x)", "rintl(x)"),
    rounded("round(x)", "roundl(x)"),
    rounded("sqrt(x)", "format.digits == 53 ? sqrt(x) : sqrtl(x)"),
    rounded("trunc(x)", "truncl(x)"),
];

/// Lists the half_ and native_ forms of a function, which exist for float alone.
macro_rules! reduced {
    ($($call:literal, $reference:literal, $limit:literal;)*) => {&[$(
        within(concat!("half_", $call), $reference, $limit, 0.0),
        within(concat!("native_", $call), $reference, $limit, 0.0),
    )*]};
}

/// These limits are those of docs/reference/math.md. The specification allows 8192 ulps for the
/// half_ forms, and sets no limit for the native_ ones.
pub const REDUCED: &[Function] = reduced! {
    "cos(near)", "cosl(near)", 4.0;
    "sin(near)", "sinl(near)", 4.0;
    "tan(near)", "tanl(near)", 5.0;
    "divide(x, y)", "x / y", 2.5;
    "recip(x)", "1 / x", 2.5;
    "sqrt(x)", "sqrtl(x)", 3.0;
    "rsqrt(x)", "1 / sqrtl(x)", 2.0;
    "exp(x)", "expl(x)", 3.0;
    "exp2(x)", "exp2l(x)", 3.0;
    "exp10(x)", "exp10l(x)", 3.0;
    "log(x)", "logl(x)", 3.0;
    "log2(x)", "log2l(x)", 3.0;
    "log10(x)", "log10l(x)", 3.0;
    "powr(x, y)", "ref_powr(x, y)", 512.0;
};
