// The exponential and hyperbolic functions of `real`.
//
// The argument is split as k log(2) + r with |r| <= log(2) / 2, and exp(r) is scaled by 2^k.

// Beyond this k, every result is zero or infinite.
#define MAX_DOUBLINGS (2 * BIAS)
#define EXP_LIMIT (MAX_DOUBLINGS * LN2)

// A sum with this holds k + 2 BIAS in its low bits: the exponent fields of two factors of 2^k.
#define EXP_ROUNDER (ROUNDER + 2 * BIAS)

// Returns x 2^k, where `rounded` is k + EXP_ROUNDER. With two factors, denormal and infinite
// results need no special case.
HELPER real scale_by_rounded(real x, real rounded) {
    word first = bits(rounded) >> 1, second = bits(rounded) - first;
    return x * from_bits(first << FRACTION_BITS) * from_bits(second << FRACTION_BITS);
}

HELPER real clamp_magnitude(real x, real limit) { return at_least(at_most(x, limit), -limit); }

// Returns r and stores k + EXP_ROUNDER. It needs |x| <= EXP_LIMIT.
HELPER real reduce_exp(real x, real *rounded) {
    *rounded = madd(x, LOG2_E, EXP_ROUNDER);
    real k = *rounded - EXP_ROUNDER;
    return madd(k, -LN2_LO, madd(k, -LN2_HI, x));
}

HELPER real exp_reduced(real r) { return madd(madd(exp_tail(r), r, 1), r, 1); }
HELPER real expm1_reduced(real r) { return madd(exp_tail(r), r * r, r); }

real BUILTIN exp(real x) {
    real rounded, r = reduce_exp(clamp_magnitude(x, EXP_LIMIT), &rounded);
    return scale_by_rounded(exp_reduced(r), rounded);
}

// Returns factor exp(x). If x.hi is out of range, x.lo may be anything.
HELPER real exp_wide(wide x, real factor) {
    real rounded, r = reduce_exp(clamp_magnitude(x.hi, EXP_LIMIT), &rounded);
    r += magnitude(x.hi) < EXP_LIMIT ? x.lo : 0;
    return scale_by_rounded(exp_reduced(r) * factor, rounded);
}

real BUILTIN exp2(real x) {
    x = clamp_magnitude(x, MAX_DOUBLINGS);
    real rounded = x + EXP_ROUNDER;
    return scale_by_rounded(exp2_near_zero(x - (rounded - EXP_ROUNDER)), rounded);
}

real BUILTIN exp10(real x) {
    x = clamp_magnitude(x, MAX_DOUBLINGS * LOG10_2_HI);
    real rounded = madd(x, LOG2_10, EXP_ROUNDER), k = rounded - EXP_ROUNDER;
    real r = madd(k, -LOG10_2_LO, madd(k, -LOG10_2_HI, x));
    return scale_by_rounded(exp_reduced(r * LN10), rounded);
}

// Beyond this, 1 is lost when added to exp(x), and exp(-x) when added to 1.
#define EXPM1_SATURATES ((FRACTION_BITS + 3) * LN2)

// Returns (exp(x) - 1) 2^shift, for an x whose 2^(k + shift) is a normal number.
HELPER real scaled_expm1(real x, int shift) {
    real rounded, r = reduce_exp(x, &rounded);
    real power = from_bits((bits(rounded) + (shift - BIAS)) << FRACTION_BITS);
    return madd(power, expm1_reduced(r), power - power_of_two(shift));
}

real BUILTIN expm1(real x) {
    // k may be BIAS + 1 for a finite result, so this computes half of the result.
    real clamped = at_least(at_most(x, (BIAS + 1.25f) * LN2), -EXPM1_SATURATES);
    return magnitude(x) < EPSILON / 4 ? x : 2 * scaled_expm1(clamped, -1);
}

// Returns exp(|x|) / 2, which is finite for a little longer than exp(|x|).
HELPER real half_of_exp(real x) {
    real rounded, r = reduce_exp(at_most(magnitude(x), EXP_LIMIT), &rounded);
    return scale_by_rounded(exp_reduced(r), rounded - 1);
}

real BUILTIN cosh(real x) {
    real h = half_of_exp(x);
    return h + 0.25f / h;
}

real BUILTIN sinh(real x) {
    real h = half_of_exp(x), z = x * x;
    return with_sign(z < 1 ? madd(x * z, sinh_tail(z), x) : h - 0.25f / h, x);
}

real BUILTIN tanh(real x) {
    real t = scaled_expm1(at_most(2 * magnitude(x), EXPM1_SATURATES), 0);
    return with_sign(t / (t + 2), x);
}
