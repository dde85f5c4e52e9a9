// fit.py writes this file. Change that script, and run it again.

#define PI (0x1.921fb54442d18p+1)
#define PI_LO (0x1.1a62633145c07p-53)
#define HALF_PI (0x1.921fb54442d18p+0)
#define HALF_PI_MID (0x1.1a62633145c07p-54)
#define HALF_PI_LO (-0x1.f1976b7ed8fbcp-110)
#define INV_PI (0x1.45f306dc9c883p-2)
#define SQRT_HALF (0x1.6a09e667f3bcdp-1)
#define THIRD (0x1.5555555555555p-2)
#define THIRD_LO (0x1.5555555555555p-56)
#define LN2 (0x1.62e42fefa39efp-1)
#define LN10 (0x1.26bb1bbb55516p+1)
#define LOG2_E (0x1.71547652b82fep+0)
#define LOG10_E (0x1.bcb7b1526e50ep-2)
#define LOG2_10 (0x1.a934f0979a371p+1)
// The product of any exponent and a _HI part is exact.
#define LN2_HI (0x1.62e42fefa38p-1)
#define LN2_LO (0x1.ef35793c7673p-45)
#define LOG10_2_HI (0x1.34413509f78p-2)
#define LOG10_2_LO (0x1.fef311f12b358p-46)
// This is (log(2 pi) - 1) / 2.
#define STIRLING (0x1.acfe390c97d69p-2)

// The digits of 2 / pi in base 2^24.
static constant int TWO_OVER_PI[] = {
    0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd, 0xc0db62, 0x95993c, 0x439041,
    0xfe5163, 0xabdebb, 0xc561b7, 0x246e3a, 0x424dd2, 0xe00649, 0x2eea09, 0xd1921c,
    0xfe1deb, 0x1cb129, 0xa73ee8, 0x8235f5, 0x2ebb44, 0x84e99c, 0x7026b4, 0x5f7e41,
    0x3991d6, 0x398353, 0x39f49c, 0x845f8b, 0xbdf928, 0x3b1ff8, 0x97ffde, 0x05980f,
    0xef2f11, 0x8b5a0a, 0x6d1f6d, 0x367ecf, 0x27cb09, 0xb74f46, 0x3f669e, 0x5fea2d,
    0x7527ba, 0xc7ebe5, 0xf17b3d, 0x0739f7, 0x8a5292, 0xea6bfb, 0x5fb11f, 0x8d5d08,
    0x560330,
};

// Approximates (exp(x) - 1 - x) / x^2 on [-0.347, 0.347].
// It adds a relative error of 2^-61.5.
HELPER real exp_tail(real x) {
    real p = 0x1.1f1a636f298b3p-29;
    p = madd(p, x, 0x1.af5f721452028p-26);
    p = madd(p, x, 0x1.27e51330f6ccap-22);
    p = madd(p, x, 0x1.71ddf7eebab99p-19);
    p = madd(p, x, 0x1.a01a018e0ca4cp-16);
    p = madd(p, x, 0x1.a01a01b00d17dp-13);
    p = madd(p, x, 0x1.6c16c16c1ab0cp-10);
    p = madd(p, x, 0x1.111111110f647p-7);
    p = madd(p, x, 0x1.555555555554dp-5);
    p = madd(p, x, 0x1.5555555555559p-3);
    p = madd(p, x, 0x1p-1);
    return p;
}

// Approximates 2^x on [-0.5, 0.5].
// It adds a relative error of 2^-57.4.
HELPER real exp2_near_zero(real x) {
    real p = 0x1.e9558cbf9b679p-32;
    p = madd(p, x, 0x1.e61af3c2bd8e1p-28);
    p = madd(p, x, 0x1.b525354c54d7dp-24);
    p = madd(p, x, 0x1.62bfc7d7dee4ep-20);
    p = madd(p, x, 0x1.ffcbfc5e693fap-17);
    p = madd(p, x, 0x1.4309130ebe981p-13);
    p = madd(p, x, 0x1.5d87fe78a0012p-10);
    p = madd(p, x, 0x1.3b2ab6fba01b2p-7);
    p = madd(p, x, 0x1.c6b08d704a127p-5);
    p = madd(p, x, 0x1.ebfbdff82c5a4p-3);
    p = madd(p, x, 0x1.62e42fefa39efp-1);
    p = madd(p, x, 0x1p+0);
    return p;
}

// Approximates (sinh(x) - x) / x^3 of z = x^2 on [0, 1].
// It adds a relative error of 2^-61.5.
HELPER real sinh_tail(real x) {
    real p = 0x1.b5318850a9891p-41;
    p = madd(p, x, 0x1.6118d5fb0bb79p-33);
    p = madd(p, x, 0x1.ae646b66196b8p-26);
    p = madd(p, x, 0x1.71de3a40377dcp-19);
    p = madd(p, x, 0x1.a01a01a031b1fp-13);
    p = madd(p, x, 0x1.111111111103fp-7);
    p = madd(p, x, 0x1.5555555555556p-3);
    return p;
}

// Approximates (sin(x) - x) / x^3 of z = x^2 on [0, 0.64].
// It adds a relative error of 2^-57.5.
HELPER real sin_tail(real x) {
    real p = 0x1.5d6ceeb25e80bp-33;
    p = madd(p, x, -0x1.ae5de3340cc9fp-26);
    p = madd(p, x, 0x1.71de34d0d8898p-19);
    p = madd(p, x, -0x1.a01a019b51c8cp-13);
    p = madd(p, x, 0x1.111111110f28p-7);
    p = madd(p, x, -0x1.5555555555545p-3);
    return p;
}

// Approximates (cos(x) - 1) / x^2 of z = x^2 on [0, 0.64].
// It adds a relative error of 2^-63.3.
HELPER real cos_tail(real x) {
    real p = -0x1.8f783bf824d8ap-37;
    p = madd(p, x, 0x1.1ee980b87627p-29);
    p = madd(p, x, -0x1.27e4f7686129ep-22);
    p = madd(p, x, 0x1.a01a019bcb605p-16);
    p = madd(p, x, -0x1.6c16c16c147ebp-10);
    p = madd(p, x, 0x1.5555555555547p-5);
    p = madd(p, x, -0x1p-1);
    return p;
}

// Approximates (asin(x) - x) / x^3 of z = x^2 on [0, 0.25].
// It adds a relative error of 2^-55.9.
HELPER real asin_tail(real x) {
    real p = 0x1.056b6bbc0fbafp-5;
    p = madd(p, x, -0x1.09cd46f98e6bap-6);
    p = madd(p, x, 0x1.3ff0e73f2e738p-6);
    p = madd(p, x, 0x1.abd4da40e2fb9p-8);
    p = madd(p, x, 0x1.8ec25b411fa72p-7);
    p = madd(p, x, 0x1.c6fdd9de8e28cp-7);
    p = madd(p, x, 0x1.1c6be075ee572p-6);
    p = madd(p, x, 0x1.6e89f45346ac7p-6);
    p = madd(p, x, 0x1.f1c72c3840962p-6);
    p = madd(p, x, 0x1.6db6db427c348p-5);
    p = madd(p, x, 0x1.333333336e7fp-4);
    p = madd(p, x, 0x1.555555555539p-3);
    return p;
}

// Approximates (atan(x) - x) / x^3 of z = x^2 on [0, 1].
// It adds a relative error of 2^-55.0.
HELPER real atan_tail(real x) {
    real p = -0x1.53c21b1d4ab42p-16;
    p = madd(p, x, 0x1.d390840b092c9p-13);
    p = madd(p, x, -0x1.3112ddbcafc5dp-10);
    p = madd(p, x, 0x1.f94d62c6cc968p-9);
    p = madd(p, x, -0x1.2ce906fb8e7d3p-7);
    p = madd(p, x, 0x1.1622b11080ff5p-6);
    p = madd(p, x, -0x1.a71d3123a3575p-6);
    p = madd(p, x, 0x1.171247df7fec5p-5);
    p = madd(p, x, -0x1.4f430e97eddafp-5);
    p = madd(p, x, 0x1.7ee308897c50ep-5);
    p = madd(p, x, -0x1.ad3268a6d6964p-5);
    p = madd(p, x, 0x1.e17801dd2adc3p-5);
    p = madd(p, x, -0x1.11089aec1d8dep-4);
    p = madd(p, x, 0x1.3b12b29c6d85p-4);
    p = madd(p, x, -0x1.745d02295146dp-4);
    p = madd(p, x, 0x1.c71c709d95554p-4);
    p = madd(p, x, -0x1.2492491f9f572p-3);
    p = madd(p, x, 0x1.999999998401cp-3);
    p = madd(p, x, -0x1.555555555544bp-2);
    return p;
}

// Approximates (atanh(x) - x - x^3 / 3) / x^5 of z = x^2 on [0, 0.0295].
// It adds a relative error of 2^-66.3.
HELPER real atanh_rest(real x) {
    real p = 0x1.0e533973bafefp-4;
    p = madd(p, x, 0x1.0f7e2eb2817aap-4);
    p = madd(p, x, 0x1.3b1efe6f9f536p-4);
    p = madd(p, x, 0x1.745ce980e497ap-4);
    p = madd(p, x, 0x1.c71c722e7a9b3p-4);
    p = madd(p, x, 0x1.249249245718ep-3);
    p = madd(p, x, 0x1.9999999999b36p-3);
    return p;
}

// Approximates exp(x^2) erfc(x) on [0, 27.5].
// It adds a relative error of 2^-53.8.
HELPER real erfc_scaled(real x) {
    real p = 0x1.060a3ce11d142p-14;
    p = madd(p, x, 0x1.3790446628bacp-10);
    p = madd(p, x, 0x1.6ab8baed34fedp-7);
    p = madd(p, x, 0x1.0b74f4416066dp-4);
    p = madd(p, x, 0x1.113a969b5cb22p-2);
    p = madd(p, x, 0x1.8fabf85af1e51p-1);
    p = madd(p, x, 0x1.a29b283ce44c1p+0);
    p = madd(p, x, 0x1.2ff5c38ad21eep+1);
    p = madd(p, x, 0x1.18712e91d1ad2p+1);
    p = madd(p, x, 0x1p+0);
    real q = 0x1.d0742bb538f39p-14;
    q = madd(q, x, 0x1.141db24483f53p-9);
    q = madd(q, x, 0x1.425c5c851ff2ap-6);
    q = madd(q, x, 0x1.de5e86784cabcp-4);
    q = madd(q, x, 0x1.ee46373a0ac8p-2);
    q = madd(q, x, 0x1.70be92dbf07ep+0);
    q = madd(q, x, 0x1.90028ef112677p+1);
    q = madd(q, x, 0x1.361de58f51d8ep+2);
    q = madd(q, x, 0x1.47b09aa155182p+2);
    q = madd(q, x, 0x1.a8dfe913e6873p+1);
    q = madd(q, x, 0x1p+0);
    return p / q;
}

// Approximates erf(x) / x of z = x^2 on [0, 1].
// It adds a relative error of 2^-56.0.
HELPER real erf_ratio(real x) {
    real p = -0x1.ab136970f52b5p-31;
    p = madd(p, x, 0x1.d6e311c60f273p-27);
    p = madd(p, x, -0x1.5bfe588500a7cp-23);
    p = madd(p, x, 0x1.b97e3f4e3a5ecp-20);
    p = madd(p, x, -0x1.f4ca1fcfb3304p-17);
    p = madd(p, x, 0x1.f9a2b74d41c63p-14);
    p = madd(p, x, -0x1.c02db0144c896p-11);
    p = madd(p, x, 0x1.565bccf7e097bp-8);
    p = madd(p, x, -0x1.b82ce311edfd3p-6);
    p = madd(p, x, 0x1.ce2f21a0408cfp-4);
    p = madd(p, x, -0x1.812746b0379b2p-2);
    p = madd(p, x, 0x1.20dd750429b6dp+0);
    return p;
}

// Approximates 1 / gamma(1 + x) on [-0.5, 0.5].
// It adds a relative error of 2^-62.2.
HELPER real gamma_reciprocal(real x) {
    real p = 0x1.66a3735af44eep-28;
    p = madd(p, x, 0x1.4e205275e4fabp-28);
    p = madd(p, x, -0x1.b9edde40611b2p-23);
    p = madd(p, x, 0x1.304ad43145dc2p-20);
    p = madd(p, x, -0x1.4fa97d1d1370fp-20);
    p = madd(p, x, -0x1.51cf17dbc0de7p-16);
    p = madd(p, x, 0x1.0c8a77551bddep-13);
    p = madd(p, x, -0x1.c364fc17f2a69p-13);
    p = madd(p, x, -0x1.317112c903f39p-10);
    p = madd(p, x, 0x1.d919c5268c3e7p-8);
    p = madd(p, x, -0x1.3b4af2848df9cp-7);
    p = madd(p, x, -0x1.59af103c3238dp-5);
    p = madd(p, x, 0x1.5512320b4400ap-3);
    p = madd(p, x, -0x1.5815e8fa270cep-5);
    p = madd(p, x, -0x1.4fcf4026afa2ep-1);
    p = madd(p, x, 0x1.2788cfc6fb619p-1);
    p = madd(p, x, 0x1p+0);
    return p;
}

// Approximates lgamma(2 + x) / x on [-0.5, 0.5].
// It adds a relative error of 2^-56.0.
HELPER real lgamma_ratio(real x) {
    real p = 0x1.3f5a0bd8625fcp-22;
    p = madd(p, x, -0x1.37e9935b7cab6p-21);
    p = madd(p, x, 0x1.e347b5aa21247p-21);
    p = madd(p, x, -0x1.090111b35b5e1p-19);
    p = madd(p, x, 0x1.26d647a6eac79p-18);
    p = madd(p, x, -0x1.3d4c9051edb6p-17);
    p = madd(p, x, 0x1.57fe235977c51p-16);
    p = madd(p, x, -0x1.78d8fb277d3fp-15);
    p = madd(p, x, 0x1.a128270224ddap-14);
    p = madd(p, x, -0x1.d3fd6a8f8d244p-13);
    p = madd(p, x, 0x1.0b36ae821333cp-11);
    p = madd(p, x, -0x1.38ac5bfca7459p-10);
    p = madd(p, x, 0x1.7add6eb023ec6p-9);
    p = madd(p, x, -0x1.e404fc21da5b7p-8);
    p = madd(p, x, 0x1.51322ac7d6f53p-6);
    p = madd(p, x, -0x1.13e001a55754bp-4);
    p = madd(p, x, 0x1.4a34cc4a60fa8p-2);
    p = madd(p, x, 0x1.b0ee6072093cep-2);
    return p;
}

// Approximates x (lgamma(x) - (x - 1/2) (log(x) - 1) - STIRLING) of z = 1 / x^2 on [0, 0.015625].
// It adds a relative error of 2^-56.7.
HELPER real stirling_tail(real x) {
    real p = 0x1.8dbf97fac6188p-11;
    p = madd(p, x, -0x1.37523a49f214cp-11);
    p = madd(p, x, 0x1.a01870aa4ee9cp-11);
    p = madd(p, x, -0x1.6c16c10eb591cp-9);
    p = madd(p, x, 0x1.5555555554695p-4);
    return p;
}
