// The functions of `cl_intel_bfloat16_conversions`. A bfloat16 is the upper half of a `float`.
#include "library.h"

// Rounding is to the nearest even. A NaN is made quiet, lest it lose its whole payload and become
// an infinity.
#define CONVERSIONS(n)                                                                             \
    ushort##n BUILTIN intel_convert_bfloat16##n##_as_ushort##n(float##n x) {                       \
        uint##n bits = as_uint##n(x), rounded = bits + 0x7fff + (bits >> 16 & 1);                  \
        return convert_ushort##n(((bits & 0x7fffffff) > 0x7f800000 ? bits | 0x400000 : rounded) >> \
                                 16);                                                              \
    }                                                                                              \
    float##n BUILTIN intel_convert_as_bfloat16##n##_float##n(ushort##n x) {                        \
        return as_float##n(convert_uint##n(x) << 16);                                              \
    }
CONVERSIONS()
CONVERSIONS(2)
CONVERSIONS(3)
CONVERSIONS(4)
CONVERSIONS(8)
CONVERSIONS(16)
