// The relational functions that work on bits: any, all, bitselect and select.
#include "library.h"

#define SIGNS(T, N)                                                                                \
    int BUILTIN any(T##N x) {                                                                      \
        T bits = 0;                                                                                \
        _Pragma("unroll") for (int i = 0; i < N; i++) bits |= x[i];                                \
        return bits < 0;                                                                           \
    }                                                                                              \
    int BUILTIN all(T##N x) { return !any(~x); }
#define ALL_SIGNS(T)                                                                               \
    int BUILTIN any(T x) { return x < 0; }                                                         \
    int BUILTIN all(T x) { return x < 0; }                                                         \
    SIGNS(T, 2) SIGNS(T, 3) SIGNS(T, 4) SIGNS(T, 8) SIGNS(T, 16)
EACH_SIGNED(ALL_SIGNS)

// A scalar condition is true if it is not 0, and an element if its top bit is set.
#define SELECT(T, I, C)                                                                            \
    T BUILTIN select(T no, T yes, C condition) { return condition ? yes : no; }                    \
    T BUILTIN __element_select(T no, T yes, C condition) { return (I)condition < 0 ? yes : no; }

// `I` is the signed integer of the same width.
#define SELECTS(T, I)                                                                              \
    SELECT(T, I, I)                                                                                \
    SELECT(T, I, u##I)                                                                             \
    T BUILTIN bitselect(T no, T yes, T mask) {                                                     \
        return as_##T((I)((as_##I(no) & ~as_##I(mask)) | (as_##I(yes) & as_##I(mask))));           \
    }
#define INTEGER_SELECTS(I) SELECTS(I, I) SELECTS(u##I, I)
EACH_SIGNED(INTEGER_SELECTS)
SELECTS(half, short)
SELECTS(float, int)
SELECTS(double, long)
