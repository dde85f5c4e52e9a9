// The functions of `cl_khr_integer_dot_product`.
#include "library.h"

// Four products of bytes fit in 32 bits, so only adding the accumulator can overflow. The packed
// forms take their bytes out with shifts, which keeps the SIMD lanes 32 bits wide.
#define DOT_PRODUCTS(A, B, R, signs)                                                               \
    R BUILTIN dot(A##4 a, B##4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }        \
    R BUILTIN dot_acc_sat(A##4 a, B##4 b, R sum) { return add_sat(dot(a, b), sum); }               \
    R BUILTIN dot_4x8packed_##signs##_##R(uint a, uint b) {                                        \
        R sum = 0;                                                                                 \
        _Pragma("unroll") for (uint shift = 0; shift < 32; shift += 8)                             \
            sum += (A)(a >> shift) * (B)(b >> shift);                                              \
        return sum;                                                                                \
    }                                                                                              \
    R BUILTIN dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) {                         \
        return add_sat(dot_4x8packed_##signs##_##R(a, b), sum);                                    \
    }
DOT_PRODUCTS(uchar, uchar, uint, uu)
DOT_PRODUCTS(char, char, int, ss)
DOT_PRODUCTS(uchar, char, int, us)
DOT_PRODUCTS(char, uchar, int, su)
