// The integer functions. Arithmetic that may wrap is unsigned, so that it is defined.
#include "library.h"

#define ORDER(T)                                                                                   \
    T BUILTIN min(T x, T y) { return y < x ? y : x; }                                              \
    T BUILTIN max(T x, T y) { return x < y ? y : x; }                                              \
    T BUILTIN clamp(T x, T low, T high) { return min(max(x, low), high); }
EACH_INTEGER(ORDER)

// `U` is the unsigned type of the same width.
#define ANY_WIDTH(T, U)                                                                            \
    U BUILTIN abs(T x) { return x > 0 ? (U)x : -(U)x; }                                            \
    U BUILTIN abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); }                           \
    T BUILTIN hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }                                  \
    T BUILTIN rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }                                 \
    T BUILTIN mad_hi(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }                             \
    T BUILTIN clz(T x) { return __builtin_clzg((U)x, (int)sizeof(T) * 8); }                        \
    T BUILTIN ctz(T x) { return __builtin_ctzg((U)x, (int)sizeof(T) * 8); }                        \
    T BUILTIN popcount(T x) { return __builtin_popcountg((U)x); }
#define BOTH_SIGNS(S, bits)                                                                        \
    ANY_WIDTH(S, u##S)                                                                             \
    ANY_WIDTH(u##S, u##S)                                                                          \
    S BUILTIN rotate(S x, S n) { return __builtin_rotateleft##bits(x, n); }                        \
    u##S BUILTIN rotate(u##S x, u##S n) { return __builtin_rotateleft##bits(x, n); }
BOTH_SIGNS(char, 8)
BOTH_SIGNS(short, 16)
BOTH_SIGNS(int, 32)
BOTH_SIGNS(long, 64)

// `W` has the sign of `T` and twice its width, so it holds any x * y + z.
#define NARROW(T, U, W, low, high)                                                                 \
    T BUILTIN mul_hi(T x, T y) { return (W)((W)x * (ulong)y) >> sizeof(T) * 8; }                   \
    T BUILTIN mad_sat(T x, T y, T z) { return clamp((W)((W)x * (ulong)y + z), (W)low, (W)high); }  \
    W BUILTIN upsample(T upper, U lower) { return (ulong)upper << sizeof(T) * 8 | lower; }
NARROW(char, uchar, short, CHAR_MIN, CHAR_MAX)
NARROW(uchar, uchar, ushort, 0, UCHAR_MAX)
NARROW(short, ushort, int, SHRT_MIN, SHRT_MAX)
NARROW(ushort, ushort, uint, 0, USHRT_MAX)
NARROW(int, uint, long, INT_MIN, INT_MAX)
NARROW(uint, uint, ulong, 0, UINT_MAX)

// Clang promotes scalar operands of its saturating built-ins to int, but not vectors.
#define SATURATING(T, name)                                                                        \
    T BUILTIN name(T x, T y) { return __builtin_elementwise_##name((T##2)x, (T##2)y).x; }
EACH_INTEGER(SATURATING, add_sat)
EACH_INTEGER(SATURATING, sub_sat)

// The product is built from 32-bit halves, which SIMD units can multiply.
ulong BUILTIN mul_hi(ulong x, ulong y) {
    ulong x0 = (uint)x, x1 = x >> 32, y0 = (uint)y, y1 = y >> 32;
    ulong first = x1 * y0 + (x0 * y0 >> 32);
    ulong second = x0 * y1 + (uint)first;
    return x1 * y1 + (first >> 32) + (second >> 32);
}

// Read as unsigned, a negative factor is too large by 2^64.
long BUILTIN mul_hi(long x, long y) {
    return mul_hi((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x);
}

ulong BUILTIN mad_sat(ulong x, ulong y, ulong z) {
    return mul_hi(x, y) != 0 ? ULONG_MAX : add_sat(x * y, z);
}

long BUILTIN mad_sat(long x, long y, long z) {
    ulong low = (ulong)x * y + z;
    long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
    return high == (long)low >> 63 ? low : high < 0 ? LONG_MIN : LONG_MAX;
}

// Operands beyond 24 bits give an implementation-defined result, and a full product costs no more.
#define FAST(T)                                                                                    \
    T BUILTIN mul24(T x, T y) { return (uint)x * y; }                                              \
    T BUILTIN mad24(T x, T y, T z) { return (uint)x * y + z; }
FAST(int)
FAST(uint)
