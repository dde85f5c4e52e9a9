// The error functions of `real`.

// This is the end of erfc_scaled's interval, where erfc has underflowed to zero.
#define ERFC_VANISHES (sizeof(real) == sizeof(float) ? 10.5f : 27.5f)

real BUILTIN erfc(real x) {
    real a = at_most(magnitude(x), ERFC_VANISHES);
    real tail = exp_wide(exact_product(a, -a), erfc_scaled(a));
    return x < 0 ? 2 - tail : tail;
}

real BUILTIN erf(real x) {
    real a = magnitude(x), small = a * erf_ratio(a * a);
#if FRACTION_BITS == 23
    // Neural networks call this often, so one quotient covers every result that does not round to
    // 1.
    return with_sign(a >= 4 ? 1 : at_most(small, 1), x);
#else
    return with_sign(a < 1 ? small : 1 - erfc(a), x);
#endif
}
