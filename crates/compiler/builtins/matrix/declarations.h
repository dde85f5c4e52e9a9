// Declares Intel's matrix and 2D block functions. It follows `../declarations.h` and `forms.h`.

#define __SG_DECLARE_MAD(name, a, b, n, A, B, C) C __SG_FUNCTION name(A, B, C);

#ifdef cl_intel_subgroup_matrix_multiply_accumulate
__SG_EACH_MAD(__SG_DECLARE_MAD)
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__SG_EACH_HALF_MAD(__SG_DECLARE_MAD)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
#endif

#ifdef cl_intel_subgroup_split_matrix_multiply_accumulate
__SG_EACH_SPLIT_MAD(__SG_DECLARE_MAD)
#endif

#ifdef cl_intel_subgroup_matrix_multiply_accumulate_tf32
__SG_EACH_TF32_MAD(__SG_DECLARE_MAD)
#define __SG_TF32(n)                                                                               \
    float##n __attribute__((__overloadable__)) intel_convert_tfloat32##n##_as_float##n(float##n);
__SG_TF32() __SG_TF32(2) __SG_TF32(3) __SG_TF32(4) __SG_TF32(8) __SG_TF32(16)
#endif

#ifdef cl_intel_subgroup_2d_block_io
#define __SG_2D_TRANSFER(kind, T, bits, rows, columns, blocks)                                     \
    void __SG_FUNCTION __SG_2D_NAME(kind, bits, rows, columns, blocks)(                            \
        __global void *, int, int, int, int2, __private T *);
#define __SG_2D_READ(T, b, r, c, n) __SG_2D_TRANSFER(_read, T, b, r, c, n)
#define __SG_2D_TRANSFORM(T, b, r, c, n) __SG_2D_TRANSFER(_read_transform, T, b, r, c, n)
#define __SG_2D_TRANSPOSE(T, b, r, c, n) __SG_2D_TRANSFER(_read_transpose, T, b, r, c, n)
#define __SG_2D_WRITE(T, b, r, c, n) __SG_2D_TRANSFER(_write, T, b, r, c, n)
#define __SG_2D_PREFETCH(T, b, r, c, n)                                                            \
    void __SG_FUNCTION __SG_2D_NAME(_prefetch, b, r, c, n)(__global void *, int, int, int, int2);
__SG_EACH_2D_READ(__SG_2D_READ)
__SG_EACH_2D_TRANSFORM(__SG_2D_TRANSFORM)
__SG_EACH_2D_TRANSPOSE(__SG_2D_TRANSPOSE)
__SG_EACH_2D_WRITE(__SG_2D_WRITE)
__SG_EACH_2D_PREFETCH(__SG_2D_PREFETCH)
#endif
