// Gives access to the bits of the type `real`, and arithmetic in twice its precision.
//
// The including file defines `real`, the integers `word` and `signed_word` of the same size,
// FRACTION_BITS, BIAS, and LIBM(name), the compiler's built-in of that name for the type.

#define SIGN_BIT ((word)1 << (8 * sizeof(word) - 1))
#define ONE_BITS ((word)BIAS << FRACTION_BITS)
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)
#define SMALLEST_NORMAL from_bits((word)1 << FRACTION_BITS)
#define EPSILON power_of_two(-FRACTION_BITS)

// Adding this rounds a small value to an integer, which is then also in the sum's low bits.
#define ROUNDER ((real)((word)3 << (FRACTION_BITS - 1)))

#define magnitude LIBM(fabs)
#define with_sign LIBM(copysign)
#define square_root LIBM(sqrt)

HELPER word bits(real x) { return __builtin_astype(x, word); }
HELPER real from_bits(word x) { return __builtin_astype(x, real); }
HELPER bool is_negative(real x) { return (signed_word)bits(x) < 0; }
HELPER bool is_finite(real x) { return magnitude(x) < INFINITY; }
HELPER real flip_sign(real x, word sign) { return from_bits(bits(x) ^ (sign & SIGN_BIT)); }
HELPER real power_of_two(int n) { return from_bits((word)(n + BIAS) << FRACTION_BITS); }

// These pass a NaN in `x` on, and are one instruction on x86.
HELPER real at_most(real x, real limit) { return limit < x ? limit : x; }
HELPER real at_least(real x, real limit) { return limit > x ? limit : x; }
HELPER int clamp_int(int n, int limit) { return n < -limit ? -limit : n > limit ? limit : n; }

// Returns a b + c, fused if the host can.
HELPER real madd(real a, real b, real c) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

// Returns the upper half of the significand, whose square is exact.
HELPER real upper_half(real x) { return from_bits(bits(x) & ~(word)0 << (FRACTION_BITS / 2 + 1)); }

// Returns a b + c without losing the low half of the product, for sums that cancel.
HELPER real residual(real a, real b, real c) {
    if (__sg_has_fma())
        return LIBM(fma)(a, b, c);
    if (sizeof(real) == sizeof(float))
        return (double)a * b + c;
    real a1 = upper_half(a), a2 = a - a1, b1 = upper_half(b), b2 = b - b1, p = a * b;
    return (p + c) + (a1 * b1 - p + a1 * b2 + a2 * b1 + a2 * b2);
}

// A wide number is the unevaluated sum hi + lo, where lo is much the smaller.
typedef struct {
    real hi, lo;
} wide;

HELPER wide exact_sum(real a, real b) {
    real sum = a + b, b_part = sum - a;
    return (wide){sum, (a - (sum - b_part)) + (b - b_part)};
}

// This cheaper form of `exact_sum` needs |a| >= |b| or a = 0.
HELPER wide exact_ordered_sum(real a, real b) {
    real sum = a + b;
    return (wide){sum, (a - sum) + b};
}

HELPER wide exact_product(real a, real b) {
    real product = a * b;
    return (wide){product, residual(a, b, -product)};
}

HELPER wide wide_times_real(wide a, real b) {
    wide product = exact_product(a.hi, b);
    return (wide){product.hi, madd(a.lo, b, product.lo)};
}

HELPER wide wide_times_wide(wide a, wide b) {
    wide product = wide_times_real(a, b.hi);
    return (wide){product.hi, madd(a.hi, b.lo, product.lo)};
}

real BUILTIN __softgen_sum_to_odd(real x, real y) {
    wide sum = exact_sum(x, y);
    // This is false for an infinite or NaN sum, whose lo is NaN.
    bool inexact = magnitude(sum.lo) > 0;
    word truncated = bits(sum.hi) - is_negative(flip_sign(sum.lo, bits(sum.hi)));
    return inexact ? from_bits(truncated | 1) : sum.hi;
}
