// The gamma functions of double. Both step by gamma(x + 1) = x gamma(x) to a polynomial's interval.

double BUILTIN tgamma(double x) {
    // Beyond these ends only the sign and the poles matter, and an even shift keeps both.
    x = x < -192 ? madd(trunc(x / 2), -2, x) - 190 : at_most(x, 172);
    double k = rint(x), t = x - k;
    // The factors between x and 1 + t are exact, and a wide product keeps 190 roundings small.
    bool above = k > 0;
    double headroom = magnitude(x) > 100 ? 0x1p-200 : 1;
    double factor = above ? t + 1 : x;
    wide product = {headroom, 0};
    for (double left = magnitude(k - 1); left > 0; left--, factor++)
        product = wide_times_real(product, factor);
    double steps = product.hi + product.lo, g = gamma_reciprocal(t);
    if (above)
        return steps / g / headroom;
    return t != 0 ? 1 / g / steps * headroom : x == 0 ? 1 / x : NAN;
}

// Returns lgamma(a) for a >= 0.
HELPER double positive_lgamma(double a) {
    if (!(a < 8)) {
        double inverse = 1 / a;
        return madd(a - 0.5, log(a) - 1, madd(inverse, stirling_tail(inverse * inverse), STIRLING));
    }
    // The polynomial is centred on the zero at 2. Near the one at 1, log(a) vanishes along with it.
    double k = rint(a), t = a - k, steps = k == 0 ? madd(a, a, a) : k == 1 ? a : 1;
    for (double j = 2; j < k; j++)
        steps *= t + j;
    return madd(t, lgamma_ratio(t), k < 2 ? -log(steps) : log(steps));
}

double BUILTIN lgamma_r(double x, int *sign) {
    double result = positive_lgamma(magnitude(x));
    *sign = x > 0 ? 1 : x < 0 ? -1 : 0;
    // Nearer to zero, gamma is odd to within rounding, and x sin(pi x) could underflow.
    if (x < -0x1p-60) {
        double s = sinpi(x);
        *sign = s > 0 ? 1 : s < 0 ? -1 : 0;
        result = magnitude(s) > 0 ? log(PI / magnitude(x * s)) - result : INFINITY;
    }
    return result;
}

double BUILTIN lgamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}
