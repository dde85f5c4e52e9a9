// The functions of `cl_khr_extended_bit_ops`.
#include "library.h"

// `S` is a signed type of `bits` bits. OpenCL C shifts modulo the width, so a field as wide as its
// type needs a case of its own.
#define BIT_FIELDS(T, S, bits)                                                                     \
    T BUILTIN bitfield_insert(T base, T insert, uint offset, uint count) {                         \
        u##S field = LOW_BITS(S, bits, count) << offset;                                           \
        return (base & ~field) | ((u##S)insert << offset & field);                                 \
    }                                                                                              \
    u##S BUILTIN bitfield_extract_unsigned(T base, uint offset, uint count) {                      \
        return (u##S)base >> offset & LOW_BITS(S, bits, count);                                    \
    }                                                                                              \
    S BUILTIN bitfield_extract_signed(T base, uint offset, uint count) {                           \
        S at_top = (u##S)base << (bits - offset - count);                                          \
        return count == 0 ? 0 : at_top >> (bits - count);                                          \
    }                                                                                              \
    T BUILTIN bit_reverse(T base) { return __builtin_bitreverse##bits(base); }
#define LOW_BITS(S, bits, count) (u##S)(count < bits ? ((u##S)1 << count) - 1 : -1)

#define BOTH_SIGNS(S, bits) BIT_FIELDS(S, S, bits) BIT_FIELDS(u##S, S, bits)
BOTH_SIGNS(char, 8)
BOTH_SIGNS(short, 16)
BOTH_SIGNS(int, 32)
BOTH_SIGNS(long, 64)
