// Intel's matrix functions, which compute A * B + C in a sub-group.
//
// Each work-item holds one column of B, of C and of the result, and a few elements of each row of
// A. So an element of A is broadcast from its lane, and multiplied by a row of B, which is a SIMD
// vector.
//
// Every format is computed in `float`. The product of two elements is always exact in it, and so is
// a whole row's sum for the integer formats, which stays below 2^24.
#include "../group/meeting.h"
#include "forms.h"

// The formats of elements, under the names that `forms.h` gives them.
enum { _i8, _u8, _i4, _u4, _f16, _bf16, _tf32 };

// A column of B is eight words, whatever its format.
#define STEPS 8
#define MOST_ROWS 8
// The sums of so many rows fit the registers of AVX2, at a sub-group size of 16.
#define ROWS_AT_ONCE 4

#define UNROLLED _Pragma("clang loop unroll(full)")
// The loops of a shared helper get their bounds when it is inlined into a kernel.
#pragma clang diagnostic ignored "-Wpass-failed"

HELPER uint bits_of(uint format) {
    return format <= _u8 ? 8 : format <= _u4 ? 4 : format <= _bf16 ? 16 : 32;
}

// Returns the element `index` of those that are packed into `word`, from the lowest bits up.
HELPER float unpack(uint format, uint word, uint index) {
    uint bits = bits_of(format), at_top = word << (32 - bits - bits * index);
    return format == _i8 || format == _i4   ? (int)at_top >> (32 - bits)
           : format == _u8 || format == _u4 ? (int)(at_top >> (32 - bits))
           : format == _f16                 ? (float)as_half((ushort)(at_top >> 16))
           : format == _bf16                ? as_float(at_top & 0xffff0000)
                                            : as_float(word & 0xffffe000);
}

// Adds the rows from `first` to `end` of A * B to `sums`. At each step, a word of B meets the
// elements that one work-item holds of a row of A, or that two hold if `lanes` is 16. A row of tf32
// fills only half a sub-group, so the second half holds the odd rows.
#define MULTIPLY(a_format, b_format, lanes, first, end)                                            \
    _Pragma("nounroll") for (uint step = 0; step < STEPS; step++) {                                \
        uint per_word = 32 / bits_of(b_format), per_lane = per_word * STEPS / lanes;               \
        UNROLLED for (uint k = 0; k < per_word; k++) {                                             \
            float right = unpack(b_format, column[step], k);                                       \
            UNROLLED for (uint row = first; row < end; row++) {                                    \
                float left = a_format == _tf32                                                     \
                    ? __sg_shuffle(unpack(_tf32, rows[row / 2], 0), row % 2 * STEPS + step)        \
                    : __sg_shuffle(unpack(a_format, rows[row], k % per_lane),                      \
                                   step * (lanes / STEPS) + k / per_lane);                         \
                sums[row] = __sg_has_fma() ? __builtin_fmaf(left, right, sums[row])                \
                                           : left * right + sums[row];                             \
            }                                                                                      \
        }                                                                                          \
    }

// All but the pointers are constants in a kernel.
SHARED_HELPER void multiply(uint a_format, uint b_format, uint lanes, uint count,
                            const private uint *rows, const private uint *column,
                            private float *sums) {
    uint middle = count < ROWS_AT_ONCE ? count : ROWS_AT_ONCE;
    MULTIPLY(a_format, b_format, lanes, 0, middle)
    MULTIPLY(a_format, b_format, lanes, ROWS_AT_ONCE, count)
}

// `start` gives the first term of a sum, for an element of C. `finish` gives the element of the
// result. A `short` is a bfloat16, and a result of 16 bits is rounded only once.
HELPER float start(int c) { return 0; }
HELPER float start(float c) { return c; }
HELPER float start(half c) { return c; }
HELPER float start(short c) { return unpack(_bf16, (ushort)c, 0); }
ushort BUILTIN intel_convert_bfloat16_as_ushort(float x);
HELPER int finish(int c, float sum) { return (uint)c + (int)sum; }
HELPER float finish(float c, float sum) { return sum; }
HELPER half finish(half c, float sum) { return sum; }
HELPER short finish(short c, float sum) { return intel_convert_bfloat16_as_ushort(sum); }

#define WORD_OF(T) HELPER uint word_of(T x) { return x; }
WORD_OF(short) WORD_OF(ushort) WORD_OF(int) WORD_OF(uint)
HELPER uint word_of(float x) { return as_uint(x); }

// `elements` returns a pointer to the elements of a variable that is a scalar or a vector.
#define ELEMENTS_OF(V, T) HELPER private T *elements(private V *x) { return (private T *)x; }
#define ALL_WIDTHS(T)                                                                              \
    ELEMENTS_OF(T, T) ELEMENTS_OF(T##2, T) ELEMENTS_OF(T##4, T) ELEMENTS_OF(T##8, T)
ALL_WIDTHS(short) ALL_WIDTHS(ushort) ALL_WIDTHS(int) ALL_WIDTHS(uint)
ALL_WIDTHS(half) ALL_WIDTHS(float)
#define FOR_ELEMENTS(x) UNROLLED for (uint i = 0; i < vec_step(x); i++)

// `complete` is a statement that may add to `rows`.
#define DEFINE(complete, name, a_format, b_format, lanes, A, B, C)                                 \
    C BUILTIN name(A a, B b, C c) {                                                                \
        uint rows[MOST_ROWS], column[STEPS];                                                       \
        float sums[MOST_ROWS];                                                                     \
        FOR_ELEMENTS(a) rows[i] = word_of(elements(&a)[i]);                                        \
        FOR_ELEMENTS(b) column[i] = word_of(elements(&b)[i]);                                      \
        FOR_ELEMENTS(c) sums[i] = start(elements(&c)[i]);                                          \
        complete;                                                                                  \
        multiply(a_format, b_format, lanes, vec_step(c), rows, column, sums);                      \
        FOR_ELEMENTS(c) elements(&c)[i] = finish(elements(&c)[i], sums[i]);                        \
        return c;                                                                                  \
    }

#define WHOLE(...) DEFINE(, __VA_ARGS__)
__SG_EACH_MAD(WHOLE)
__SG_EACH_HALF_MAD(WHOLE)
__SG_EACH_TF32_MAD(WHOLE)

// The sub-groups 2n and 2n + 1 are a pair. Each has `count` rows of A, and gets those of both.
HELPER void join_halves(private uint *rows, uint count) {
    local Meetings *all = __meetings();
    uint own = get_sub_group_id(), other = own ^ 1, turn = all->turns[own];
    UNROLLED for (uint row = 0; row < count; row++)
        all->halves[own][turn % 2][row][LANE] = rows[row];
    all->turns[own] = turn + 1;
    wait_until_reaches(&all->turns[other], turn + 1);
    UNROLLED for (uint row = 0; row < 2 * count; row++)
        rows[row] = all->halves[own / 2 * 2 + row / count][turn % 2][row % count][LANE];
}

#define SPLIT(...) DEFINE(join_halves(rows, vec_step(a)), __VA_ARGS__)
__SG_EACH_SPLIT_MAD(SPLIT)
