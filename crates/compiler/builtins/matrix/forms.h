// Lists the forms of Intel's matrix and 2D block functions, for their declarations and for their
// bodies. Programs see these macros, so their names are reserved, and so is each part of a name
// that they pass on.

// These apply `X(name, ..., A, B, C)` to functions whose arguments have the types `A`, `B` and `C`.
// The arguments in between are the formats of the first two matrices, and the sub-group size.
#define __SG_ROWS(X, name, a, b, n, A, B, C)                                                       \
    X(name, a, b, n, A, B, C) X(name, a, b, n, A##2, B, C##2)                                      \
    X(name, a, b, n, A##4, B, C##4) X(name, a, b, n, A##8, B, C##8)
#define __SG_HALF_ROWS(X, name, a, b, n, A, B, C)                                                  \
    X(name, a, b, n, A, B, C##2) X(name, a, b, n, A##2, B, C##4) X(name, a, b, n, A##4, B, C##8)

#define __SG_MAD(ROWS, X, a, b, rest, n, A, B, C)                                                  \
    ROWS(X, intel_sub_group##a##b##rest, a, b, n, A, B, C)
#define __SG_INTEGER_MADS(ROWS, X, bits, rest, n, A)                                               \
    __SG_MAD(ROWS, X, _i##bits, _i##bits, rest, n, A, int8, int)                                   \
    __SG_MAD(ROWS, X, _i##bits, _u##bits, rest, n, A, uint8, int)                                  \
    __SG_MAD(ROWS, X, _u##bits, _i##bits, rest, n, u##A, int8, int)                                \
    __SG_MAD(ROWS, X, _u##bits, _u##bits, rest, n, u##A, uint8, int)

#define __SG_MADS_AT(X, n, A)                                                                      \
    __SG_INTEGER_MADS(__SG_ROWS, X, 8, _matrix_mad_k32, n, A)                                      \
    __SG_INTEGER_MADS(__SG_ROWS, X, 4, _matrix_mad_k64, n, A)                                      \
    __SG_MAD(__SG_ROWS, X, _f16, _f16, _matrix_mad_k16, n, A, int8, float)                         \
    __SG_MAD(__SG_ROWS, X, _bf16, _bf16, _matrix_mad_k16, n, A, int8, float)
#define __SG_EACH_MAD(X)                                                                           \
    __SG_MADS_AT(X, 8, int) __SG_MADS_AT(X, 16, short)                                             \
    __SG_MAD(__SG_ROWS, X, _bf16, _bf16, _matrix_mad_k16, 16, short, int8, short)
#define __SG_EACH_HALF_MAD(X)                                                                      \
    __SG_MAD(__SG_ROWS, X, _f16, _f16, _matrix_mad_k16, 16, short, int8, half)
#define __SG_EACH_TF32_MAD(X)                                                                      \
    X(intel_sub_group_tf32_tf32_matrix_mad_k8, _tf32, _tf32, 16, float, float8, float)             \
    __SG_MAD(__SG_HALF_ROWS, X, _tf32, _tf32, _matrix_mad_k8, 16, float, float8, float)
#define __SG_EACH_SPLIT_MAD(X)                                                                     \
    __SG_INTEGER_MADS(__SG_HALF_ROWS, X, 8, _split_matrix_mad_k32, 8, int)                         \
    __SG_MAD(__SG_HALF_ROWS, X, _f16, _f16, _split_matrix_mad_k16, 8, int, int8, float)            \
    __SG_MAD(__SG_HALF_ROWS, X, _bf16, _bf16, _split_matrix_mad_k16, 8, int, int8, float)

// These apply `X(T, bits, rows, columns, blocks)` to each shape of a kind of 2D block function. A
// work-item's share of the blocks is an array of `T`.
#define __SG_TO_8_ROWS(X, T, bits, c, n)                                                           \
    X(T, bits, 1, c, n) X(T, bits, 2, c, n) X(T, bits, 4, c, n) X(T, bits, 8, c, n)
#define __SG_FROM_16_ROWS(X, T, bits, c, n) X(T, bits, 16, c, n) X(T, bits, 32, c, n)
#define __SG_ALL_ROWS(X, T, bits, c, n)                                                            \
    __SG_TO_8_ROWS(X, T, bits, c, n) __SG_FROM_16_ROWS(X, T, bits, c, n)

#define __SG_EACH_2D_READ(X)                                                                       \
    __SG_ALL_ROWS(X, ushort, 8, 32, 1) __SG_ALL_ROWS(X, ushort, 8, 32, 2)                          \
    __SG_ALL_ROWS(X, ushort, 16, 16, 1) __SG_ALL_ROWS(X, ushort, 16, 16, 2)                        \
    __SG_ALL_ROWS(X, uint, 32, 8, 1) __SG_ALL_ROWS(X, uint, 32, 8, 2)                              \
    __SG_ALL_ROWS(X, uint, 32, 16, 1)                                                              \
    X(uchar, 8, 8, 16, 4) __SG_FROM_16_ROWS(X, uchar, 8, 16, 4)
#define __SG_EACH_2D_TRANSFORM(X)                                                                  \
    X(uint, 8, 32, 16, 1) X(uint, 8, 32, 16, 2) X(uint, 8, 32, 16, 4)                              \
    __SG_FROM_16_ROWS(X, uint, 16, 16, 1) __SG_FROM_16_ROWS(X, uint, 16, 16, 2)
#define __SG_EACH_2D_TRANSPOSE(X) __SG_FROM_16_ROWS(X, uint, 32, 8, 1)
#define __SG_EACH_2D_WRITE(X)                                                                      \
    __SG_TO_8_ROWS(X, uchar, 8, 16, 1) __SG_TO_8_ROWS(X, ushort, 8, 32, 1)                         \
    __SG_TO_8_ROWS(X, ushort, 16, 16, 1) __SG_TO_8_ROWS(X, uint, 32, 16, 1)
#define __SG_EACH_2D_PREFETCH(X) __SG_EACH_2D_READ(X) X(uchar, 8, 32, 16, 1) X(uchar, 8, 32, 16, 2)

#define __SG_2D_NAME(kind, bits, rows, columns, blocks)                                            \
    intel_sub_group_2d_block##kind##_##bits##b_##rows##r##columns##x##blocks##c
