// The math functions of float.

#include "math.h"

typedef float real;
typedef uint word;
typedef int signed_word;
#define FRACTION_BITS 23
#define BIAS 127
#define LIBM(name) __builtin_##name##f

#include "real.h"

#include "constants_float.h"
#include "generic.h"

float BUILTIN fma(float a, float b, float c) {
    if (__sg_has_fma())
        return __builtin_fmaf(a, b, c);
    return __softgen_sum_to_odd((double)a * b, (double)c);
}

float BUILTIN tgamma(float x) { return tgamma((double)x); }
float BUILTIN lgamma(float x) { return lgamma((double)x); }
float BUILTIN lgamma_r(float x, int *sign) { return lgamma_r((double)x, sign); }

#include "reduced.h"
