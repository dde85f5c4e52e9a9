// The logarithms and inverse hyperbolic functions of `real`.

// These parts stand for x = (1 + f) 2^e, with 1 + f in [sqrt(1/2), sqrt(2)).
typedef struct {
    real f, e;
} log_parts;

// If log(x) is infinite or NaN then so is e, while f is finite: special values need no more care.
HELPER log_parts reduce_log(real x) {
    real offset = 0;
    word smallest = bits(SMALLEST_NORMAL);
    if (UNLIKELY(bits(x) - smallest >= bits(INFINITY) - smallest)) {
        offset = x == 0 ? -INFINITY : x == INFINITY ? INFINITY : x > 0 ? -FRACTION_BITS : NAN;
        x *= power_of_two(FRACTION_BITS);
    }
    word above = bits(x) - bits(SQRT_HALF);
    // Shifting the upper 32 bits spares doubles a 64-bit arithmetic shift, which AVX2 lacks.
    enum { LOWER_BITS = 8 * sizeof(word) - 32 };
    int e = (int)(above >> LOWER_BITS) >> (FRACTION_BITS - LOWER_BITS);
    return (log_parts){from_bits((above & FRACTION_MASK) + bits(SQRT_HALF)) - 1, e + offset};
}

// Returns log(1 + f) - f.
HELPER real log_excess(real f) {
#if FRACTION_BITS == 23
    return f * f * log1p_tail(f);
#else
    // log(1 + f) = 2 atanh(s), and 2 s = f - s f.
    real s = f / (2 + f), z = s * s;
    return s * madd(2 * z, madd(atanh_rest(z), z, THIRD), -f);
#endif
}

real BUILTIN log(real x) {
    log_parts p = reduce_log(x);
    return madd(p.e, LN2, p.f + log_excess(p.f));
}

real BUILTIN log2(real x) {
    log_parts p = reduce_log(x);
    return p.e + madd(p.f, LOG2_E, log_excess(p.f) * LOG2_E);
}

real BUILTIN log10(real x) {
    log_parts p = reduce_log(x);
    real small = madd(p.f, LOG10_E, madd(log_excess(p.f), LOG10_E, p.e * LOG10_2_LO));
    return is_finite(p.e) ? madd(p.e, LOG10_2_HI, small) : p.e;
}

// Returns log(1 + x) + doublings log(2).
HELPER real shifted_log1p(real x, real doublings) {
    real sum = 1 + x;
    log_parts p = reduce_log(sum);
    real e = p.e + doublings, lost = (x - (sum - 1)) / sum;
    real result = madd(e, LN2_HI, p.f) + (log_excess(p.f) + madd(e, LN2_LO, lost));
    return is_finite(e) ? result : e;
}

real BUILTIN log1p(real x) { return x == 0 ? x : shifted_log1p(x, 0); }

// Returns log(x) with about 8 more bits than `real` has, which is enough for any power that does
// not overflow. If hi is not finite, lo is NaN.
HELPER wide log_wide(real x) {
    log_parts p = reduce_log(x);
    // log(1 + f) = 2 atanh(s) for s = f / (2 + f).
    real reciprocal = 1 / (2 + p.f), s = p.f * reciprocal;
    real s_lo = residual(-s, p.f, p.f - 2 * s) * reciprocal;
    real z = s * s, small = madd(s_lo, z, s_lo);
    wide atanh;
#if FRACTION_BITS == 23
    atanh = exact_ordered_sum(s, madd(s * z, madd(atanh_rest(z), z, THIRD), small));
#else
    // Exponents are 8 times as large as float's, so the cubic term's rounding errors matter too.
    wide cube = wide_times_real(exact_product(s, s), s);
    wide term = wide_times_wide(cube, (wide){THIRD, THIRD_LO});
    wide head = exact_ordered_sum(s, term.hi);
    small = madd(cube.hi * z, atanh_rest(z), term.lo + small);
    atanh = exact_ordered_sum(head.hi, head.lo + small);
#endif
    wide sum = exact_ordered_sum(p.e * LN2_HI, 2 * atanh.hi);
    return (wide){sum.hi, madd(p.e, LN2_LO, madd(2, atanh.lo, sum.lo))};
}

// Above this, asinh(x) and acosh(x) are log(2 x). Below it, x^2 is finite.
#define HYPERBOLA_IS_STRAIGHT 0x1p60f

real BUILTIN asinh(real x) {
    real a = magnitude(x), z = a * a;
    bool huge = a > HYPERBOLA_IS_STRAIGHT;
    return with_sign(shifted_log1p(huge ? a : a + z / (1 + square_root(1 + z)), huge), x);
}

real BUILTIN acosh(real x) {
    real t = x - 1;
    bool huge = x > HYPERBOLA_IS_STRAIGHT;
    return shifted_log1p(x < 1 ? NAN : huge ? x : t + square_root(madd(t, t, 2 * t)), huge);
}

real BUILTIN atanh(real x) {
    real a = magnitude(x);
    return with_sign(0.5f * shifted_log1p(2 * a / (1 - a), 0), x);
}
