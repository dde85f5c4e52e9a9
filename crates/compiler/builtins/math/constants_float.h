// fit.py writes this file. Change that script, and run it again.

#define PI (0x1.921fb6p+1f)
#define PI_LO (-0x1.777a5cp-24f)
#define HALF_PI (0x1.921fb6p+0f)
#define HALF_PI_MID (-0x1.777a5cp-25f)
#define HALF_PI_LO (-0x1.ee59dap-50f)
#define INV_PI (0x1.45f306p-2f)
#define SQRT_HALF (0x1.6a09e6p-1f)
#define THIRD (0x1.555556p-2f)
#define THIRD_LO (-0x1.555556p-27f)
#define LN2 (0x1.62e43p-1f)
#define LN10 (0x1.26bb1cp+1f)
#define LOG2_E (0x1.715476p+0f)
#define LOG10_E (0x1.bcb7b2p-2f)
#define LOG2_10 (0x1.a934fp+1f)
// The product of any exponent and a _HI part is exact.
#define LN2_HI (0x1.62e4p-1f)
#define LN2_LO (0x1.7f7d1cp-20f)
#define LOG10_2_HI (0x1.3442p-2f)
#define LOG10_2_LO (-0x1.95ec1p-19f)

// The digits of 2 / pi in base 2^24.
static constant int TWO_OVER_PI[] = {
    0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd, 0xc0db62, 0x95993c, 0x439041,
};

// Approximates (exp(x) - 1 - x) / x^2 on [-0.347, 0.347].
// It adds a relative error of 2^-26.1.
HELPER real exp_tail(real x) {
    real p = 0x1.6b71a8p-10f;
    p = madd(p, x, 0x1.1227c2p-7f);
    p = madd(p, x, 0x1.555718p-5f);
    p = madd(p, x, 0x1.5554bp-3f);
    p = madd(p, x, 0x1.fffffep-2f);
    return p;
}

// Approximates 2^x on [-0.5, 0.5].
// It adds a relative error of 2^-27.9.
HELPER real exp2_near_zero(real x) {
    real p = 0x1.3eb4ccp-13f;
    p = madd(p, x, 0x1.5f0b86p-10f);
    p = madd(p, x, 0x1.3b3208p-7f);
    p = madd(p, x, 0x1.c6af76p-5f);
    p = madd(p, x, 0x1.ebfbd6p-3f);
    p = madd(p, x, 0x1.62e43p-1f);
    p = madd(p, x, 0x1p+0f);
    return p;
}

// Approximates (sinh(x) - x) / x^3 of z = x^2 on [0, 1].
// It adds a relative error of 2^-25.3.
HELPER real sinh_tail(real x) {
    real p = 0x1.ab3fdp-13f;
    p = madd(p, x, 0x1.10f768p-7f);
    p = madd(p, x, 0x1.555598p-3f);
    return p;
}

// Approximates (sin(x) - x) / x^3 of z = x^2 on [0, 0.64].
// It adds a relative error of 2^-27.7.
HELPER real sin_tail(real x) {
    real p = -0x1.99106cp-13f;
    p = madd(p, x, 0x1.1106bp-7f);
    p = madd(p, x, -0x1.555544p-3f);
    return p;
}

// Approximates (cos(x) - 1) / x^2 of z = x^2 on [0, 0.64].
// It adds a relative error of 2^-32.6.
HELPER real cos_tail(real x) {
    real p = 0x1.999a6cp-16f;
    p = madd(p, x, -0x1.6c0b08p-10f);
    p = madd(p, x, 0x1.555548p-5f);
    p = madd(p, x, -0x1p-1f);
    return p;
}

// Approximates (asin(x) - x) / x^3 of z = x^2 on [0, 0.25].
// It adds a relative error of 2^-27.6.
HELPER real asin_tail(real x) {
    real p = 0x1.5959aap-5f;
    p = madd(p, x, 0x1.8c415ap-6f);
    p = madd(p, x, 0x1.747b72p-5f);
    p = madd(p, x, 0x1.330206p-4f);
    p = madd(p, x, 0x1.5555c8p-3f);
    return p;
}

// Approximates (atan(x) - x) / x^3 of z = x^2 on [0, 1].
// It adds a relative error of 2^-25.8.
HELPER real atan_tail(real x) {
    real p = 0x1.7eb5b4p-9f;
    p = madd(p, x, -0x1.0c1de8p-6f);
    p = madd(p, x, 0x1.61f27p-5f);
    p = madd(p, x, -0x1.3551f4p-4f);
    p = madd(p, x, 0x1.b4defep-4f);
    p = madd(p, x, -0x1.230a98p-3f);
    p = madd(p, x, 0x1.9978ecp-3f);
    p = madd(p, x, -0x1.5554dcp-2f);
    return p;
}

// Approximates (atanh(x) - x - x^3 / 3) / x^5 of z = x^2 on [0, 0.0295].
// It adds a relative error of 2^-36.8.
HELPER real atanh_rest(real x) {
    real p = 0x1.dfa506p-4f;
    p = madd(p, x, 0x1.245274p-3f);
    p = madd(p, x, 0x1.999ap-3f);
    return p;
}

// Approximates exp(x^2) erfc(x) on [0, 10.5].
// It adds a relative error of 2^-26.5.
HELPER real erfc_scaled(real x) {
    real p = 0x1.0d7e28p-5f;
    p = madd(p, x, 0x1.d6998ep-3f);
    p = madd(p, x, 0x1.773c62p-1f);
    p = madd(p, x, 0x1.3d5efcp+0f);
    p = madd(p, x, 0x1p+0f);
    real q = 0x1.dda87cp-5f;
    q = madd(q, x, 0x1.a1158ep-2f);
    q = madd(q, x, 0x1.53e678p+0f);
    q = madd(q, x, 0x1.33d71p+1f);
    q = madd(q, x, 0x1.2f1e3cp+1f);
    q = madd(q, x, 0x1p+0f);
    return p / q;
}

// Approximates erf(x) / x of z = x^2 on [0, 16].
// It adds a relative error of 2^-24.2.
HELPER real erf_ratio(real x) {
    real p = 0x1.0a3e24p-19f;
    p = madd(p, x, 0x1.2b304p-12f);
    p = madd(p, x, 0x1.004d44p-8f);
    p = madd(p, x, 0x1.b3b278p-5f);
    p = madd(p, x, 0x1.8da7c8p-3f);
    p = madd(p, x, 0x1.20dd74p+0f);
    real q = 0x1.39f872p-15f;
    q = madd(q, x, 0x1.389e2ep-10f);
    q = madd(q, x, 0x1.f4182ap-7f);
    q = madd(q, x, 0x1.d988e6p-4f);
    q = madd(q, x, 0x1.02c4f4p-1f);
    q = madd(q, x, 0x1p+0f);
    return p / q;
}

// Approximates (log(1 + x) - x) / x^2 on [-0.293, 0.415].
// It adds a relative error of 2^-25.0.
HELPER real log1p_tail(real x) {
    real p = 0x1.655f1ap-4f;
    p = madd(p, x, -0x1.2505acp-3f);
    p = madd(p, x, 0x1.3192ep-3f);
    p = madd(p, x, -0x1.535c82p-3f);
    p = madd(p, x, 0x1.98d1b8p-3f);
    p = madd(p, x, -0x1.0004a6p-2f);
    p = madd(p, x, 0x1.5556f6p-2f);
    p = madd(p, x, -0x1.fffffap-2f);
    return p;
}
