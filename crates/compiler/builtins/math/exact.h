// The functions of `real` that have exact or correctly rounded results.

real BUILTIN fabs(real x) { return magnitude(x); }
real BUILTIN copysign(real x, real y) { return with_sign(x, y); }
real BUILTIN floor(real x) { return LIBM(floor)(x); }
real BUILTIN ceil(real x) { return LIBM(ceil)(x); }
real BUILTIN trunc(real x) { return LIBM(trunc)(x); }
real BUILTIN rint(real x) { return LIBM(rint)(x); }
real BUILTIN fmin(real x, real y) { return LIBM(fmin)(x, y); }
real BUILTIN fmax(real x, real y) { return LIBM(fmax)(x, y); }
real BUILTIN sqrt(real x) { return square_root(x); }
real BUILTIN mad(real a, real b, real c) { return madd(a, b, c); }
real BUILTIN fdim(real x, real y) { return x <= y ? 0 : x - y; }
real BUILTIN nan(word code) { return from_bits(bits(NAN) | code); }

// Adding 1/2 itself would carry the number just below 1/2 up to 1.
real BUILTIN round(real x) { return trunc(x + with_sign(from_bits(bits(0.5f) - 1), x)); }

real BUILTIN maxmag(real x, real y) {
    return magnitude(x) > magnitude(y) ? x : magnitude(y) > magnitude(x) ? y : fmax(x, y);
}

real BUILTIN minmag(real x, real y) {
    return magnitude(x) < magnitude(y) ? x : magnitude(y) < magnitude(x) ? y : fmin(x, y);
}

real BUILTIN modf(real x, real *whole) {
    *whole = trunc(x);
    return with_sign(magnitude(x) == INFINITY ? 0 : x - trunc(x), x);
}

real BUILTIN fract(real x, real *whole) {
    *whole = floor(x);
    real fraction = at_most(x - floor(x), from_bits(ONE_BITS - 1));
    return x == 0 || magnitude(x) == INFINITY ? with_sign(0, x) : fraction;
}

real BUILTIN frexp(real x, int *exponent) {
    bool tiny = magnitude(x) < SMALLEST_NORMAL;
    // Where denormals are flushed this makes them zeros, as the specification allows.
    real normal = tiny ? x * power_of_two(FRACTION_BITS) : x;
    int field = bits(magnitude(normal)) >> FRACTION_BITS;
    bool ordinary = field != 0 && field != 2 * BIAS + 1;
    *exponent = ordinary ? field - (BIAS - 1) - (tiny ? FRACTION_BITS : 0) : 0;
    return ordinary ? from_bits((bits(normal) & (SIGN_BIT | FRACTION_MASK)) | bits(0.5f)) : normal;
}

int BUILTIN ilogb(real x) {
    int exponent;
    real fraction = frexp(x, &exponent);
    return fraction == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : is_finite(x) ? exponent - 1 : INT_MAX;
}

real BUILTIN logb(real x) {
    int exponent;
    real fraction = frexp(x, &exponent);
    return fraction == 0 ? -INFINITY : is_finite(x) ? exponent - 1 : x * x;
}

// Returns x 2^n for |x| within about 2^FRACTION_BITS of 1. Only the second product can round.
HELPER real scale(real x, int n) {
    n = clamp_int(n, 2 * BIAS - 4);
    return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1));
}

real BUILTIN ldexp(real x, int n) {
    int exponent;
    real fraction = frexp(x, &exponent);
    return scale(fraction, exponent + clamp_int(n, 4 * BIAS));
}

// The result of a division, such that |x| = quotient |y| + rest 2^exponent. `rest` is less than
// `divisor`, which is |y| / 2^exponent.
typedef struct {
    real rest, divisor;
    int exponent;
    uint quotient; // Only the low bits are kept.
    bool defined;
} division;

// Divides the significands by long division, which keeps clear of overflow and denormals. If |x| is
// less than |y| / 4, `rest` is only some value below `divisor` / 2.
HELPER division divide_exactly(real x, real y) {
    enum { DIGIT_BITS = 22 };
    division d = {.quotient = 0};
    int x_exponent;
    d.rest = frexp(magnitude(x), &x_exponent);
    d.divisor = frexp(magnitude(y), &d.exponent);
    d.defined = is_finite(x) && d.divisor > 0;
    int left = x_exponent - d.exponent;
    if (!d.defined || !is_finite(y) || left < 0) {
        d.rest *= left == -1 ? 0.5f : 0.25f;
        return d;
    }
    do {
        int step = left < DIGIT_BITS ? left : DIGIT_BITS;
        real shifted = d.rest * power_of_two(step);
        real digit = floor(shifted / d.divisor);
        real rest = residual(-digit, d.divisor, shifted);
        bool rounded_up = rest < 0;
        d.rest = rounded_up ? rest + d.divisor : rest;
        d.quotient = (d.quotient << step) + (int)digit - rounded_up;
        left -= step;
    } while (left > 0);
    return d;
}

real BUILTIN fmod(real x, real y) {
    division d = divide_exactly(x, y);
    real rest = magnitude(x) < magnitude(y) ? x : with_sign(scale(d.rest, d.exponent), x);
    return d.defined ? rest : NAN;
}

real BUILTIN remquo(real x, real y, int *quotient) {
    division d = divide_exactly(x, y);
    bool up = 2 * d.rest > d.divisor || (2 * d.rest == d.divisor && (d.quotient & 1));
    int low_bits = (d.quotient + up) & 0x7f;
    *quotient = !d.defined ? 0 : is_negative(x) != is_negative(y) ? -low_bits : low_bits;
    real rest = flip_sign(scale(up ? d.rest - d.divisor : d.rest, d.exponent), bits(x));
    // A flushed x must not come back as a denormal, which may be more than half of y.
    bool unchanged = !up && magnitude(x) < magnitude(y) && d.rest != 0;
    return !d.defined ? NAN : unchanged ? x : rest;
}

real BUILTIN remainder(real x, real y) {
    int quotient;
    return remquo(x, y, &quotient);
}
