// The math functions of half, computed in float. Every half is a normal float, and float's 13 extra
// bits leave the last rounding as nearly the whole error.

#include "math.h"

typedef half real;
typedef ushort word;

#include "nextafter.h"

#define UNARY_BY(name, wider) half BUILTIN name(half x) { return wider((float)x); }
#define UNARY(name) UNARY_BY(name, name)
#define BINARY(name) half BUILTIN name(half x, half y) { return name((float)x, (float)y); }
#define WITH_INT(name, type) half BUILTIN name(half x, type n) { return name((float)x, n); }

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi)
UNARY(atan) UNARY(atanh) UNARY(atanpi) UNARY(cbrt) UNARY(ceil) UNARY(cosh) UNARY(cospi)
UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(floor)
UNARY(lgamma) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb) UNARY(rint)
UNARY(round) UNARY(rsqrt) UNARY(sinh) UNARY(sinpi) UNARY(sqrt) UNARY(tanh) UNARY(tanpi)
UNARY(tgamma) UNARY(trunc)

// These have float's full accuracy over all of half's range.
UNARY_BY(sin, half_sin) UNARY_BY(cos, half_cos) UNARY_BY(tan, half_tan)

BINARY(atan2) BINARY(atan2pi) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot)
BINARY(maxmag) BINARY(minmag) BINARY(pow) BINARY(powr) BINARY(remainder)

WITH_INT(ldexp, int) WITH_INT(pown, int) WITH_INT(rootn, int)
WITH_INT(frexp, int *) WITH_INT(lgamma_r, int *)

int BUILTIN ilogb(half x) { return ilogb((float)x); }
half BUILTIN fabs(half x) { return as_half((ushort)(as_ushort(x) & 0x7fff)); }
half BUILTIN nan(ushort code) { return as_half((ushort)(code | 0x7e00)); }
half BUILTIN mad(half a, half b, half c) { return mad((float)a, (float)b, (float)c); }

half BUILTIN copysign(half x, half y) {
    return as_half((ushort)((as_ushort(x) & 0x7fff) | (as_ushort(y) & 0x8000)));
}

half BUILTIN fma(half a, half b, half c) {
    return __softgen_sum_to_odd((float)a * (float)b, (float)c);
}

half BUILTIN fract(half x, half *whole) {
    const float below_one = 0x1.ffcp-1f;
    float wider_whole, fraction = fract((float)x, &wider_whole);
    *whole = wider_whole;
    return fraction > below_one ? below_one : fraction;
}

half BUILTIN modf(half x, half *whole) {
    float wider_whole, fraction = modf((float)x, &wider_whole);
    *whole = wider_whole;
    return fraction;
}

half BUILTIN remquo(half x, half y, int *quotient) {
    return remquo((float)x, (float)y, quotient);
}

half BUILTIN sincos(half x, half *cos_x) {
    *cos_x = cos(x);
    return sin(x);
}
