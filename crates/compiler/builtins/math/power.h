// The powers and roots of `real`.

// The back end recognises this form, and may use a faster instruction for it.
real BUILTIN rsqrt(real x) { return 1 / square_root(x); }

// This is exp(y log(x)). The products 0 times infinity give just the NaNs that powr must return.
real BUILTIN powr(real x, real y) { return exp_wide(wide_times_real(log_wide(x), y), 1); }

real BUILTIN pow(real x, real y) {
    // Programs often square this way, and with a constant exponent the rest then folds away.
    if (y == 2)
        return x * x;
    real result = powr(magnitude(x), y);
    if (is_negative(x)) {
        bool whole = trunc(y) == y, odd = whole && trunc(y / 2) != y / 2;
        result = x == -1 && whole ? 1 : result;
        result = odd ? -result : !whole && x != 0 && is_finite(x) ? NAN : result;
    }
    return y == 0 || x == 1 ? 1 : result;
}

// Returns |x|^y, with the sign of x if n is odd.
HELPER real signed_power(real x, wide y, int n) {
    real result = exp_wide(wide_times_wide(log_wide(magnitude(x)), y), 1);
    return n & 1 ? with_sign(result, x) : result;
}

real BUILTIN pown(real x, int n) {
    if (n == 2)
        return x * x;
    wide y = {n, (double)n - (real)n};
    return n == 0 ? 1 : signed_power(x, y, n);
}

real BUILTIN rootn(real x, int n) {
    real reciprocal = 1 / (real)n;
    wide y = {reciprocal, residual(-reciprocal, n, 1) * reciprocal};
    return n == 0 || (x < 0 && !(n & 1)) ? NAN : signed_power(x, y, n);
}

real BUILTIN cbrt(real x) {
    int exponent;
    real fraction = frexp(magnitude(x), &exponent);
    // The offset keeps the dividend positive, so that the quotient rounds down.
    int third = (uint)(exponent + 6 * BIAS) / 3 - 2 * BIAS;
    real a = fraction * power_of_two(exponent - 3 * third);
    // On [1/2, 4) this line is within 7% of the root, and each of Halley's steps cubes the error.
    real root = madd(a, 0.24f, 0.725f);
    for (int i = 0; i < (sizeof(real) == sizeof(float) ? 1 : 2); i++) {
        real cube = root * root * root;
        root *= madd(2, a, cube) / madd(2, cube, a);
    }
    // The last step is written as a correction, which hides its rounding errors.
    real cube = root * root * root;
    root = madd(root, (a - cube) / madd(2, cube, a), root);
    return fraction == 0 || !is_finite(x) ? x + x : with_sign(root * power_of_two(third), x);
}

real BUILTIN hypot(real x, real y) {
    // A power of two brings the larger argument to where its square is a normal number.
    enum { FAR = BIAS * 2 / 5, SHIFT = BIAS * 3 / 4 };
    real a = magnitude(x), b = magnitude(y), larger = at_least(a, b);
    int shift = larger > power_of_two(FAR) ? -SHIFT : larger < power_of_two(-FAR) ? SHIFT : 0;
    x *= power_of_two(shift);
    y *= power_of_two(shift);
    real result = square_root(madd(x, x, y * y)) * power_of_two(-shift);
    return a == INFINITY || b == INFINITY ? INFINITY : result;
}
