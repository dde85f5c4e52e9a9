// The relational functions that test floating-point values. True is 1 for a scalar, and has all
// bits set in an element of a vector.
#include "library.h"

#define TEST(name, I, condition, ...)                                                              \
    int BUILTIN name(__VA_ARGS__) { return condition; }                                            \
    I BUILTIN __element_##name(__VA_ARGS__) { return -(I)(condition); }

#define MAGNITUDE(x) __builtin_elementwise_abs(x)

// `I` is the signed integer of the same width, and `least` the smallest normal number.
#define TESTS(T, I, least)                                                                         \
    TEST(isequal, I, x == y, T x, T y)                                                             \
    TEST(isnotequal, I, x != y, T x, T y)                                                          \
    TEST(isgreater, I, x > y, T x, T y)                                                            \
    TEST(isgreaterequal, I, x >= y, T x, T y)                                                      \
    TEST(isless, I, x < y, T x, T y)                                                               \
    TEST(islessequal, I, x <= y, T x, T y)                                                         \
    TEST(islessgreater, I, (x < y) | (x > y), T x, T y)                                            \
    TEST(isordered, I, (x == x) & (y == y), T x, T y)                                              \
    TEST(isunordered, I, (x != x) | (y != y), T x, T y)                                            \
    TEST(isfinite, I, MAGNITUDE(x) < (T)INFINITY, T x)                                             \
    TEST(isinf, I, MAGNITUDE(x) == (T)INFINITY, T x)                                               \
    TEST(isnan, I, x != x, T x)                                                                    \
    TEST(isnormal, I, (MAGNITUDE(x) >= least) & (MAGNITUDE(x) < (T)INFINITY), T x)                 \
    TEST(signbit, I, as_##I(x) < 0, T x)
TESTS(half, short, HALF_MIN)
TESTS(float, int, FLT_MIN)
TESTS(double, long, DBL_MIN)
