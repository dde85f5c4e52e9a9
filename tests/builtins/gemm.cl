// Computes C += A * B four times, with a matrix function for 1, 2, 4 and 8 rows. Each has its own C.
//
// A has M rows of ROW_BYTES, in elements of BITS bits. C has N columns, in elements of C_BITS bits. B
// is transposed if TRANSPOSED is 1, as it must be without 2D block functions and for elements of 4
// bits. MAD is the function, LANES its sub-group size, and A_TYPE, B_TYPE and C_TYPE are the scalar
// types of its arguments. A work-group has two sub-groups, and computes 8 rows. If SPLIT is 1, each
// sub-group reads half of them from A.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define JOIN_EXPANDED(a, b, c) a##b##c
#define JOIN(a, b, c) JOIN_EXPANDED(a, b, c)
#define BLOCK(kind, bits, rows, rest) \
    JOIN(intel_sub_group_2d_block_##kind##_, bits, JOIN(b_, rows, rest))

#if LANES == 16

#if BITS == 32
#define READ_A(rows) BLOCK(read, 32, rows, r8x1c)(MATRIX_A, (int2)(k / 4, y), (private uint *)&left)
#elif BITS == 16
#define READ_A(rows) BLOCK(read, 16, rows, r16x1c)(MATRIX_A, (int2)(k / 2, y), (private ushort *)&left)
#else
#define READ_A(rows) BLOCK(read, 8, rows, r32x1c)(MATRIX_A, (int2)(k, y), (private ushort *)&left)
#endif
#define MATRIX_A a, ROW_BYTES, M, ROW_BYTES

#if TRANSPOSED
#define READ_B BLOCK(read_transpose, 32, 16, r8x1c)(b, ROW_BYTES, N, ROW_BYTES, (int2)(k / 4, x), words)
#elif BITS == 32
#define READ_B BLOCK(read, 32, 8, r16x1c)(b, 4 * N, ROW_BYTES / 4, 4 * N, (int2)(x, k / 4), words)
#elif BITS == 16
#define READ_B BLOCK(read_transform, 16, 16, r16x1c)(b, 2 * N, ROW_BYTES / 2, 2 * N, (int2)(x, k / 2), words)
#else
#define READ_B BLOCK(read_transform, 8, 32, r16x1c)(b, N, ROW_BYTES, N, (int2)(x, k), words)
#endif

#define MOVE_C(kind, rows) \
    BLOCK(kind, C_BITS, rows, r16x1c)(c, C_BITS / 8 * N, M, C_BITS / 8 * N, (int2)(x, y), (private void *)&sum)
#define READ_C(rows) MOVE_C(read, rows)
#define WRITE_C(rows) MOVE_C(write, rows)

#else

uint word_at(global uint *matrix, int rows, int words, int row, int word) {
    return row < rows && word < words ? matrix[row * words + word] : 0;
}

#define READ_A(rows) \
    for (int i = 0, own = rows >> SPLIT, first = y + SPLIT * get_sub_group_id() * own; i < own; i++) \
        ((private uint *)&left)[i] = word_at(a, M, ROW_BYTES / 4, first + i, k / 4 + lane)
#define READ_B \
    for (int i = 0; i < 8; i++) \
        words[i] = word_at(b, N, ROW_BYTES / 4, x + lane, k / 4 + i)
#define READ_C(rows) \
    for (int i = 0; i < rows; i++) \
        ((private uint *)&sum)[i] = word_at(c, M, N, y + i, x + lane)
#define WRITE_C(rows) \
    for (int i = 0; i < rows; i++) \
        if (y + i < M && x + lane < N) \
            c[(y + i) * N + x + lane] = ((private uint *)&sum)[i]

#endif

#define PRODUCT(rows, Left, Sum) \
    for (int y = 8 * get_group_id(1); y < 8 * get_group_id(1) + 8; y += rows) { \
        Sum sum; \
        READ_C(rows); \
        for (int k = 0; k < ROW_BYTES; k += 32) { \
            Left left; \
            JOIN(B_TYPE, 8, ) right; \
            private uint *words = (private uint *)&right; \
            READ_A(rows); \
            READ_B; \
            sum = MAD(left, right, sum); \
        } \
        WRITE_C(rows); \
    }
#define A_ROWS(n) JOIN(A_TYPE, n, )
#define C_ROWS(n) JOIN(C_TYPE, n, )

__attribute__((intel_reqd_sub_group_size(LANES)))
kernel void gemm(global uint *a, global uint *b, global uint *c1, global uint *c2, global uint *c4,
                 global uint *c8) {
    int lane = get_sub_group_local_id(), x = get_global_id(0) - lane;
    global uint *c = c1;
#if !SPLIT
    PRODUCT(1, A_ROWS(), C_ROWS())
#endif
#if SPLIT || BITS == 32
    c = c2; PRODUCT(2, A_ROWS(), C_ROWS(2))
    c = c4; PRODUCT(4, A_ROWS(2), C_ROWS(4))
    c = c8; PRODUCT(8, A_ROWS(4), C_ROWS(8))
#else
    c = c2; PRODUCT(2, A_ROWS(2), C_ROWS(2))
    c = c4; PRODUCT(4, A_ROWS(4), C_ROWS(4))
    c = c8; PRODUCT(8, A_ROWS(8), C_ROWS(8))
#endif
}
