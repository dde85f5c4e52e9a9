// The functions of the specification's section "Geometric Functions".
#include "library.h"

#pragma OPENCL FP_CONTRACT ON

#define SQRT __builtin_elementwise_sqrt

#define PRODUCTS(T)                                                                                \
    T BUILTIN dot(T p, T q) { return p * q; }                                                      \
    T BUILTIN dot(T##2 p, T##2 q) { return p.y * q.y + dot(p.x, q.x); }                            \
    T BUILTIN dot(T##3 p, T##3 q) { return p.z * q.z + dot(p.xy, q.xy); }                          \
    T BUILTIN dot(T##4 p, T##4 q) { return p.w * q.w + dot(p.xyz, q.xyz); }                        \
    /* With fused operations, the cross product of a vector with itself would not be 0. */         \
    T##3 BUILTIN cross(T##3 p, T##3 q) {                                                           \
        T##3 forward = p.yzx * q.zxy, backward = p.zxy * q.yzx;                                    \
        return forward - backward;                                                                 \
    }                                                                                              \
    T##4 BUILTIN cross(T##4 p, T##4 q) { return (T##4)(cross(p.xyz, q.xyz), 0); }
PRODUCTS(float)
PRODUCTS(double)

// Below `tiny`, a sum of squares may have lost terms to underflow. Then, and after an overflow, the
// vector is scaled by `up` or `down` and summed again. `down` is just enough for four squares of
// the largest number; more would take bits from small elements by making them denormal.
#define LENGTHS(V, T, tiny, up, down)                                                              \
    T BUILTIN length(V p) {                                                                        \
        T sum = dot(p, p), undo = 1;                                                               \
        if (UNLIKELY((sum < tiny) | (sum == INFINITY))) {                                          \
            p *= sum < tiny ? up : down;                                                           \
            undo = sum < tiny ? 1 / up : 1 / down;                                                 \
            sum = dot(p, p);                                                                       \
        }                                                                                          \
        return SQRT(sum) * undo;                                                                   \
    }                                                                                              \
    T BUILTIN distance(V p, V q) { return length(p - q); }                                         \
    V BUILTIN normalize(V p) {                                                                     \
        T sum = dot(p, p);                                                                         \
        if (UNLIKELY((sum < tiny) | (sum == INFINITY))) {                                          \
            p *= sum < tiny ? up : down;                                                           \
            V unit = __builtin_elementwise_copysign((V)1, p);                                      \
            V infinite_only = __builtin_elementwise_abs(p) == (V)INFINITY ? unit : p * 0;          \
            p = dot(p, p) == INFINITY ? infinite_only : p;                                         \
            sum = dot(p, p);                                                                       \
            sum = sum == 0 ? 1 : sum;                                                              \
        }                                                                                          \
        return p * (1 / SQRT(sum));                                                                \
    }

// The functions of half need no scaling, because a float holds any sum of squares of halves.
#define HALF(N, widen, narrow)                                                                     \
    half BUILTIN dot(half##N p, half##N q) { return dot(widen(p, N), widen(q, N)); }               \
    half BUILTIN length(half##N p) { return fast_length(widen(p, N)); }                            \
    half BUILTIN distance(half##N p, half##N q) { return fast_distance(widen(p, N), widen(q, N)); }\
    half##N BUILTIN normalize(half##N p) { return narrow(normalize(widen(p, N)), N); }

#define FAST(V)                                                                                    \
    float BUILTIN fast_length(V p) { return SQRT(dot(p, p)); }                                     \
    float BUILTIN fast_distance(V p, V q) { return fast_length(p - q); }                           \
    V BUILTIN fast_normalize(V p) {                                                                \
        float sum = dot(p, p);                                                                     \
        return p * (1 / SQRT(sum < FLT_MIN ? 1 : sum));                                            \
    }

#define WIDTH(N, widen, narrow)                                                                    \
    LENGTHS(float##N, float, 0x1p-100f, 0x1p100f, 0x1p-65f)                                        \
    LENGTHS(double##N, double, 0x1p-960, 0x1p600, 0x1p-513)                                        \
    FAST(float##N)                                                                                 \
    HALF(N, widen, narrow)

#define KEEP(x, N) ((float)(x))
#define WIDEN(x, N) __builtin_convertvector(x, float##N)
#define NARROW(x, N) __builtin_convertvector(x, half##N)
WIDTH(, KEEP, KEEP)
WIDTH(2, WIDEN, NARROW)
WIDTH(3, WIDEN, NARROW)
WIDTH(4, WIDEN, NARROW)

half3 BUILTIN cross(half3 p, half3 q) { return NARROW(cross(WIDEN(p, 3), WIDEN(q, 3)), 3); }
half4 BUILTIN cross(half4 p, half4 q) { return NARROW(cross(WIDEN(p, 4), WIDEN(q, 4)), 4); }
