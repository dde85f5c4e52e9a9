// The math functions of double.

#include "math.h"

typedef double real;
typedef ulong word;
typedef long signed_word;
#define FRACTION_BITS 52
#define BIAS 1023
#define LIBM(name) __builtin_##name

#include "real.h"

#include "constants_double.h"
#include "generic.h"

#include "gamma.h"

double BUILTIN fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
