// The sine, cosine and tangent of `real`.

// This stands for an angle of `quadrant` pi / 2 + r, with |r| at most a little over pi / 4.
typedef struct {
    real r;
    word quadrant; // Only the two low bits count.
} angle;

// Up to here, three parts of pi / 2 leave r accurate even next to a multiple of it.
#define NEAR_LIMIT (sizeof(real) == sizeof(float) ? 0x1p17f : 0x1p40f)

HELPER angle reduce_near(real a) {
    real rounded = madd(a, 2 * INV_PI, ROUNDER), k = rounded - ROUNDER;
    real r = residual(k, -HALF_PI_MID, residual(k, -HALF_PI, a));
    return (angle){madd(k, -HALF_PI_LO, r), bits(rounded)};
}

// Large arguments are multiplied by 2 / pi one 24-bit digit at a time. Each product is exact in a
// double, and whole turns are dropped from it before it is added. A loop keeps the code small.

HELPER double drop_turns(double quadrants) {
    return quadrants - 4 * __builtin_rint(0.25 * quadrants);
}

HELPER ulong low_bits(double whole) { return as_ulong(whole + 0x1.8p52); }

#if FRACTION_BITS == 23
HELPER angle reduce_far(float a) {
    double scaled = a, fraction = 0, whole = 0;
#pragma nounroll
    for (int i = 0; i < 8; i++) {
        scaled *= 0x1p-24;
        fraction += drop_turns(scaled * TWO_OVER_PI[i]);
        double carry = __builtin_rint(fraction);
        fraction -= carry;
        whole += carry;
    }
    return (angle){fraction * M_PI_2, low_bits(whole)};
}
#else
HELPER angle reduce_far(double a) {
    // The digits before `first` give only whole turns. Nine more reach down to 2^-120, and no
    // double is nearer than 2^-62 to a multiple of pi / 2.
    int exponent = (int)(bits(a) >> FRACTION_BITS) - BIAS;
    int first = exponent < 54 ? 0 : (uint)(exponent - 54) / 24;
    double scaled = a * power_of_two(-24 * first), whole = 0;
    wide fraction = {0, 0};
#pragma nounroll
    for (int i = 0; i < 9; i++) {
        scaled *= 0x1p-24;
        double digit = TWO_OVER_PI[first + i], upper = upper_half(scaled);
        wide one = exact_sum(fraction.hi, drop_turns(upper * digit));
        wide both = exact_sum(one.hi, drop_turns((scaled - upper) * digit));
        double carry = __builtin_rint(both.hi);
        fraction = exact_sum(both.hi - carry, fraction.lo + one.lo + both.lo);
        whole += carry;
    }
    wide r = wide_times_wide(fraction, (wide){HALF_PI, HALF_PI_MID});
    return (angle){r.hi + r.lo, low_bits(whole)};
}
#endif

// Returns the angle |x|. Both paths make r a NaN if x is not finite.
HELPER angle reduce_radians(real x) {
    angle t = reduce_near(magnitude(x));
    if (UNLIKELY(magnitude(x) > NEAR_LIMIT))
        t = reduce_far(magnitude(x));
    return t;
}

// Returns the angle pi |x|. Every step before the last product is exact.
HELPER angle reduce_half_turns(real x) {
    real a = madd(floor(magnitude(x) / 2), -2, magnitude(x));
    real rounded = madd(a, 2, ROUNDER), f = madd(rounded - ROUNDER, -0.5f, a);
    return (angle){madd(f, PI, f * PI_LO), bits(rounded)};
}

HELPER real sin_reduced(real r) { return madd(r * (r * r), sin_tail(r * r), r); }
HELPER real cos_reduced(real r) { return madd(r * r, cos_tail(r * r), 1); }

HELPER real sine(angle t) {
    real value = t.quadrant & 1 ? cos_reduced(t.r) : sin_reduced(t.r);
    return flip_sign(value, t.quadrant << (8 * sizeof(word) - 2));
}

HELPER real cosine(angle t) { return sine((angle){t.r, t.quadrant + 1}); }

HELPER real tangent(angle t) {
    real s = sin_reduced(t.r), c = cos_reduced(t.r);
    return (t.quadrant & 1 ? -c : s) / (t.quadrant & 1 ? s : c);
}

real BUILTIN sin(real x) { return flip_sign(sine(reduce_radians(x)), bits(x)); }
real BUILTIN cos(real x) { return cosine(reduce_radians(x)); }
real BUILTIN tan(real x) { return flip_sign(tangent(reduce_radians(x)), bits(x)); }

real BUILTIN sincos(real x, real *cos_x) {
    angle t = reduce_radians(x);
    *cos_x = cosine(t);
    return flip_sign(sine(t), bits(x));
}

// Adding 0 turns -0 into the +0 that the specification asks for. Those zeros give tanpi's signs.
real BUILTIN sinpi(real x) { return flip_sign(sine(reduce_half_turns(x)) + 0, bits(x)); }
real BUILTIN cospi(real x) { return cosine(reduce_half_turns(x)) + 0; }
real BUILTIN tanpi(real x) { return sinpi(x) / cospi(x); }
