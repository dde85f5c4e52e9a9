// The declarations and macros that the sub-group and work-group functions share.
#pragma once

#include "library.h"

#define DECLARE_EXCHANGES(T)                                                                       \
    T SG_CONVERGENT __sg_shuffle(T x, uint lane);                                                  \
    T SG_CONVERGENT __sg_first(T x);                                                               \
    T SG_CONVERGENT __sg_reduce(uint op, T x);                                                     \
    T SG_CONVERGENT __sg_scan(uint op, T x);
EACH_SCALAR(DECLARE_EXCHANGES)

#define LANE get_sub_group_local_id()
#define LANES get_max_sub_group_size()

// These apply `X(T, name, op, identity, ...)` to `add`, `min` and `max` of each type.
#define REDUCTIONS(X, T, least, most, kind, ...)                                                   \
    X(T, add, SG_ADD, 0, ##__VA_ARGS__)                                                            \
    X(T, min, SG_##kind##MIN, most, ##__VA_ARGS__)                                                 \
    X(T, max, SG_##kind##MAX, least, ##__VA_ARGS__)
#define EACH_NARROW_REDUCTION(X, ...)                                                              \
    REDUCTIONS(X, char, CHAR_MIN, CHAR_MAX, S, ##__VA_ARGS__)                                      \
    REDUCTIONS(X, uchar, 0, UCHAR_MAX, U, ##__VA_ARGS__)                                           \
    REDUCTIONS(X, short, SHRT_MIN, SHRT_MAX, S, ##__VA_ARGS__)                                     \
    REDUCTIONS(X, ushort, 0, USHRT_MAX, U, ##__VA_ARGS__)
#define EACH_WIDE_REDUCTION(X, ...)                                                                \
    REDUCTIONS(X, int, INT_MIN, INT_MAX, S, ##__VA_ARGS__)                                         \
    REDUCTIONS(X, uint, 0, UINT_MAX, U, ##__VA_ARGS__)                                             \
    REDUCTIONS(X, long, LONG_MIN, LONG_MAX, S, ##__VA_ARGS__)                                      \
    REDUCTIONS(X, ulong, 0, ULONG_MAX, U, ##__VA_ARGS__)                                           \
    REDUCTIONS(X, half, -INFINITY, INFINITY, F, ##__VA_ARGS__)                                     \
    REDUCTIONS(X, float, -INFINITY, INFINITY, F, ##__VA_ARGS__)                                    \
    REDUCTIONS(X, double, -INFINITY, INFINITY, F, ##__VA_ARGS__)

// This applies `X(T, name, op, identity, value)` to every operation on every type that it takes.
// `value` is the expression of `x` that a work-item contributes.
#define EACH_OPERATION(X)                                                                          \
    EACH_NARROW_REDUCTION(X, x) EACH_WIDE_REDUCTION(X, x)                                          \
    EACH_SCALAR(X, mul, SG_MUL, 1, x)                                                              \
    EACH_INTEGER(X, and, SG_AND, -1, x)                                                            \
    EACH_INTEGER(X, or, SG_OR, 0, x)                                                               \
    EACH_INTEGER(X, xor, SG_XOR, 0, x)                                                             \
    X(int, logical_and, SG_AND, 1, (int)(x != 0))                                                  \
    X(int, logical_or, SG_OR, 0, (int)(x != 0))                                                    \
    X(int, logical_xor, SG_XOR, 0, (int)(x != 0))

// `combine` applies a lane operation to two values. `op` is always a constant, so one arm is left.
#define COMBINE_INTEGERS(T)                                                                        \
    HELPER T combine(uint op, T x, T y) {                                                          \
        return op == SG_ADD   ? (T)((ulong)x + y)                                                  \
               : op == SG_MUL ? (T)((ulong)x * y)                                                  \
               : op == SG_AND ? x & y                                                              \
               : op == SG_OR  ? x | y                                                              \
               : op == SG_XOR ? x ^ y                                                              \
               : (op == SG_SMIN || op == SG_UMIN) == (x < y) ? x                                   \
                                                             : y;                                  \
    }
#define COMBINE_FLOATS(T)                                                                          \
    HELPER T combine(uint op, T x, T y) {                                                          \
        return op == SG_ADD    ? x + y                                                             \
               : op == SG_MUL  ? x * y                                                             \
               : op == SG_FMIN ? __builtin_elementwise_min(x, y)                                   \
                               : __builtin_elementwise_max(x, y);                                  \
    }
EACH_INTEGER(COMBINE_INTEGERS)
EACH_FLOAT(COMBINE_FLOATS)
