// The functions of the specification's section "Common Functions".
#include "library.h"

#pragma OPENCL FP_CONTRACT ON

// Arithmetic is done in the type `W`, since few hosts have instructions for half.
#define COMMON(T, W)                                                                               \
    T BUILTIN min(T x, T y) { return y < x ? y : x; }                                              \
    T BUILTIN max(T x, T y) { return x < y ? y : x; }                                              \
    T BUILTIN clamp(T x, T low, T high) {                                                          \
        return __builtin_elementwise_min(__builtin_elementwise_max((W)x, (W)low), (W)high);        \
    }                                                                                              \
    T BUILTIN degrees(T x) { return x * (W)(180 / M_PI); }                                         \
    T BUILTIN radians(T x) { return x * (W)(M_PI / 180); }                                         \
    T BUILTIN mix(T x, T y, T share) { return x + ((W)y - x) * share; }                            \
    T BUILTIN step(T edge, T x) { return x < edge ? (T)0 : (T)1; }                                 \
    T BUILTIN smoothstep(T from, T to, T x) {                                                      \
        W t = clamp(((W)x - from) / ((W)to - from), (W)0, (W)1);                                   \
        return t * t * (3 - 2 * t);                                                                \
    }                                                                                              \
    T BUILTIN sign(T x) {                                                                          \
        T magnitude = x == 0 ? (T)0 : (T)1;                                                        \
        return x != x ? (T)0 : __builtin_elementwise_copysign(magnitude, x);                       \
    }
COMMON(half, float)
COMMON(float, float)
COMMON(double, double)
