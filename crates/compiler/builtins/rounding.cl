// The inexact conversions to floating point that no single instruction makes. The other
// conversions are generated, by src/library/generate/convert.rs.
//
// A directed conversion rounds to nearest, converts back to see which way that went, and steps to
// the neighbouring value if it was the wrong way.
#include "library.h"

// These tell whether a mode rounds the magnitude of a number up.
#define AWAY_rtz(negative) false
#define AWAY_rtp(negative) !(negative)
#define AWAY_rtn(negative) (negative)

// Gives what to add to the bits of a result whose magnitude is `rounded` where it should be
// `exact`.
#define STEP(mode, negative, rounded, exact)                                                       \
    (AWAY##mode(negative) ? (rounded) < (exact) : -((rounded) > (exact)))

// `B` holds the bits of an `F`, and `U` the magnitude of an `I`. The largest magnitudes round to
// `limit`, which `U` cannot hold.
#define FROM_INTEGER(F, B, I, U, limit, mode)                                                      \
    F BUILTIN convert_##F##mode(I x) {                                                             \
        bool negative = (x < 1) & (x != 0);                                                        \
        U exact = negative ? -(U)x : x;                                                            \
        F nearest = exact;                                                                         \
        B step = nearest == limit ? -!AWAY##mode(negative)                                         \
                                  : STEP(mode, negative, (U)nearest, exact);                       \
        F magnitude = as_##F(as_##B(nearest) + step);                                              \
        return negative ? -magnitude : magnitude;                                                  \
    }

// `B` and `WB` hold the bits of an `F` and a `W`. Comparing bits sees denormals even where
// arithmetic flushes them.
#define FROM_WIDER(F, B, W, WB, mode)                                                              \
    F BUILTIN convert_##F##mode(W x) {                                                             \
        F nearest = x;                                                                             \
        WB rounded = as_##WB(__builtin_elementwise_abs((W)nearest));                               \
        WB exact = as_##WB(__builtin_elementwise_abs(x));                                          \
        B step = x != x ? 0 : STEP(mode, as_##WB(x) < 0, rounded, exact);                          \
        return as_##F((B)(as_##B(nearest) + step));                                                \
    }

// Rounding twice in one direction is the same as rounding once.
#define HALF_FROM(T, mode)                                                                         \
    half BUILTIN convert_half##mode(T x) { return convert_half##mode(convert_float##mode(x)); }
#define HALF_FROM_EXACT(T, mode)                                                                   \
    half BUILTIN convert_half##mode(T x) { return convert_half##mode((float)x); }

#define DIRECTED(mode)                                                                             \
    FROM_INTEGER(float, int, int, uint, 0x1p32f, mode)                                             \
    FROM_INTEGER(float, int, uint, uint, 0x1p32f, mode)                                            \
    FROM_INTEGER(float, int, long, ulong, 0x1p64f, mode)                                           \
    FROM_INTEGER(float, int, ulong, ulong, 0x1p64f, mode)                                          \
    FROM_INTEGER(double, long, long, ulong, 0x1p64, mode)                                          \
    FROM_INTEGER(double, long, ulong, ulong, 0x1p64, mode)                                         \
    FROM_WIDER(float, int, double, long, mode)                                                     \
    FROM_WIDER(half, short, float, int, mode)                                                      \
    HALF_FROM_EXACT(short, mode)                                                                   \
    HALF_FROM_EXACT(ushort, mode)                                                                  \
    HALF_FROM(int, mode)                                                                           \
    HALF_FROM(uint, mode)                                                                          \
    HALF_FROM(long, mode)                                                                          \
    HALF_FROM(ulong, mode)                                                                         \
    HALF_FROM(double, mode)
DIRECTED(_rtz)
DIRECTED(_rtp)
DIRECTED(_rtn)

// Rounding to odd keeps the fact that bits were lost, so the second rounding sees no false tie.
half BUILTIN convert_half_rte(double x) {
    float truncated = convert_float_rtz(x);
    return as_float(as_int(truncated) | (truncated != x));
}

half BUILTIN convert_half(double x) { return convert_half_rte(x); }
