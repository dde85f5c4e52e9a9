// The conversions of `cl_intel_subgroup_matrix_multiply_accumulate_tf32`. A tf32 is a `float` whose
// lowest 13 bits do not count.
#include "library.h"

// Rounding is to the nearest even. A NaN is made quiet, lest it become an infinity.
#define CONVERSION(n)                                                                              \
    float##n BUILTIN intel_convert_tfloat32##n##_as_float##n(float##n x) {                         \
        uint##n bits = as_uint##n(x), rounded = bits + 0xfff + (bits >> 13 & 1);                   \
        return as_float##n(((bits & 0x7fffffff) > 0x7f800000 ? bits | 0x400000 : rounded) &        \
                           0xffffe000);                                                            \
    }
CONVERSION()
CONVERSION(2)
CONVERSION(3)
CONVERSION(4)
CONVERSION(8)
CONVERSION(16)
