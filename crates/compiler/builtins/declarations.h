// Declares the built-in functions that clang does not know, most of which are Intel's. The front end
// puts this header before any program that names one of them.
//
// Its macros have reserved names and its parameters have none, since a program's options may
// define any other name.

#define __SG_FUNCTION __attribute__((__overloadable__, __convergent__))

#ifdef cl_intel_subgroups

#define __SG_SHUFFLES(T)                                                                           \
    T __SG_FUNCTION intel_sub_group_shuffle(T, uint);                                              \
    T __SG_FUNCTION intel_sub_group_shuffle_xor(T, uint);                                          \
    T __SG_FUNCTION intel_sub_group_shuffle_up(T, T, uint);                                        \
    T __SG_FUNCTION intel_sub_group_shuffle_down(T, T, uint);
#define __SG_VECTOR_SHUFFLES(T)                                                                    \
    __SG_SHUFFLES(T) __SG_SHUFFLES(T##2) __SG_SHUFFLES(T##3) __SG_SHUFFLES(T##4)                   \
    __SG_SHUFFLES(T##8) __SG_SHUFFLES(T##16)

#define __SG_REDUCTION(T, op)                                                                      \
    T __SG_FUNCTION intel_sub_group_reduce##op(T);                                                 \
    T __SG_FUNCTION intel_sub_group_scan_inclusive##op(T);                                         \
    T __SG_FUNCTION intel_sub_group_scan_exclusive##op(T);
#define __SG_NARROW(T)                                                                             \
    __SG_VECTOR_SHUFFLES(T)                                                                        \
    T __SG_FUNCTION intel_sub_group_broadcast(T, uint);                                            \
    __SG_REDUCTION(T, _add) __SG_REDUCTION(T, _min) __SG_REDUCTION(T, _max)

#ifdef cl_intel_subgroup_local_block_io
#define __SG_IF_LOCAL(declarations) declarations
#else
#define __SG_IF_LOCAL(declarations)
#endif

#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_read_write_images)
#define __SG_IF_READ_WRITE(declarations) declarations
#else
#define __SG_IF_READ_WRITE(declarations)
#endif

#define __SG_BUFFER_BLOCK(T, V, suffix, space)                                                     \
    V __SG_FUNCTION intel_sub_group_block_read##suffix(const space T *);                           \
    void __SG_FUNCTION intel_sub_group_block_write##suffix(space T *, V);
#define __SG_IMAGE_BLOCK(V, suffix, source, target)                                                \
    V __SG_FUNCTION intel_sub_group_block_read##suffix(source image2d_t, int2);                    \
    void __SG_FUNCTION intel_sub_group_block_write##suffix(target image2d_t, int2, V);
#define __SG_BLOCK(T, V, suffix)                                                                   \
    __SG_BUFFER_BLOCK(T, V, suffix, __global)                                                      \
    __SG_IF_LOCAL(__SG_BUFFER_BLOCK(T, V, suffix, __local))                                        \
    __SG_IMAGE_BLOCK(V, suffix, __read_only, __write_only)                                         \
    __SG_IF_READ_WRITE(__SG_IMAGE_BLOCK(V, suffix, __read_write, __read_write))

#define __SG_TO_8(X, T, suffix)                                                                    \
    X(T, T, suffix) X(T, T##2, suffix##2) X(T, T##4, suffix##4) X(T, T##8, suffix##8)
#define __SG_TO_16(X, T, suffix) __SG_TO_8(X, T, suffix) X(T, T##16, suffix##16)

__SG_VECTOR_SHUFFLES(float)
__SG_VECTOR_SHUFFLES(int)
__SG_VECTOR_SHUFFLES(uint)
__SG_SHUFFLES(long)
__SG_SHUFFLES(ulong)
__SG_TO_8(__SG_BLOCK, uint, )

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__SG_SHUFFLES(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif

#ifdef cl_khr_fp64
__SG_SHUFFLES(double)
#endif

#if defined(cl_intel_subgroups_short) || defined(cl_intel_subgroups_char) ||                       \
    defined(cl_intel_subgroups_long)
__SG_TO_8(__SG_BLOCK, uint, _ui)
#endif

#ifdef cl_intel_subgroups_short
__SG_NARROW(short)
__SG_NARROW(ushort)
__SG_TO_16(__SG_BLOCK, ushort, _us)
#endif

#ifdef cl_intel_subgroups_char
__SG_NARROW(char)
__SG_NARROW(uchar)
__SG_TO_16(__SG_BLOCK, uchar, _uc)
#endif

#ifdef cl_intel_subgroups_long
__SG_TO_8(__SG_BLOCK, ulong, _ul)
#endif

#ifdef cl_intel_subgroup_buffer_prefetch
#define __SG_PREFETCH(T, V, suffix)                                                                \
    void __SG_FUNCTION intel_sub_group_block_prefetch##suffix(const __global T *);
__SG_TO_16(__SG_PREFETCH, uchar, _uc)
__SG_TO_16(__SG_PREFETCH, ushort, _us)
__SG_TO_8(__SG_PREFETCH, uint, _ui)
__SG_TO_8(__SG_PREFETCH, ulong, _ul)
#endif

#ifdef cl_intel_media_block_io
#define __SG_MEDIA_IMAGE(V, suffix, source, target)                                                \
    V __SG_FUNCTION intel_sub_group_media_block_read##suffix(int2, int, int, source image2d_t);    \
    void __SG_FUNCTION intel_sub_group_media_block_write##suffix(int2, int, int, V,                \
                                                                 target image2d_t);
#define __SG_MEDIA_BLOCK(T, V, suffix)                                                             \
    __SG_MEDIA_IMAGE(V, suffix, __read_only, __write_only)                                         \
    __SG_IF_READ_WRITE(__SG_MEDIA_IMAGE(V, suffix, __read_write, __read_write))
__SG_TO_16(__SG_MEDIA_BLOCK, uchar, _uc)
__SG_TO_16(__SG_MEDIA_BLOCK, ushort, _us)
__SG_TO_8(__SG_MEDIA_BLOCK, uint, _ui)
#endif

#endif // cl_intel_subgroups

#ifdef cl_intel_split_work_group_barrier
void __SG_FUNCTION intel_work_group_barrier_arrive(cl_mem_fence_flags);
void __SG_FUNCTION intel_work_group_barrier_wait(cl_mem_fence_flags);
#if __OPENCL_C_VERSION__ >= 200
void __SG_FUNCTION intel_work_group_barrier_arrive(cl_mem_fence_flags, memory_scope);
void __SG_FUNCTION intel_work_group_barrier_wait(cl_mem_fence_flags, memory_scope);
#endif
#endif

// The extension has functions only in SPIR-V. These are the names that Intel's compiler gives them.
#if defined(cl_khr_subgroup_named_barrier) && __OPENCL_C_VERSION__ >= 200
typedef struct {
    int __state[3];
} __namedBarrier;
typedef __namedBarrier NamedBarrier_t;
__local NamedBarrier_t *__SG_FUNCTION named_barrier_init(int);
void __SG_FUNCTION work_group_named_barrier(__local NamedBarrier_t *, cl_mem_fence_flags);
void __SG_FUNCTION work_group_named_barrier(__local NamedBarrier_t *, cl_mem_fence_flags,
                                            memory_scope);
#endif

#ifdef cl_intel_bfloat16_conversions
#define __SG_BFLOAT16(n)                                                                           \
    ushort##n __attribute__((__overloadable__)) intel_convert_bfloat16##n##_as_ushort##n(float##n);\
    float##n __attribute__((__overloadable__)) intel_convert_as_bfloat16##n##_float##n(ushort##n);
__SG_BFLOAT16() __SG_BFLOAT16(2) __SG_BFLOAT16(3) __SG_BFLOAT16(4) __SG_BFLOAT16(8) __SG_BFLOAT16(16)
#endif

#ifdef cl_khr_work_group_uniform_arithmetic
#define __SG_WORK_GROUP(T, op)                                                                     \
    T __SG_FUNCTION work_group_reduce##op(T);                                                      \
    T __SG_FUNCTION work_group_scan_inclusive##op(T);                                              \
    T __SG_FUNCTION work_group_scan_exclusive##op(T);
#define __SG_WORK_GROUP_INTEGER(T)                                                                 \
    __SG_WORK_GROUP(T, _mul) __SG_WORK_GROUP(T, _and) __SG_WORK_GROUP(T, _or) __SG_WORK_GROUP(T, _xor)
__SG_WORK_GROUP_INTEGER(int)
__SG_WORK_GROUP_INTEGER(uint)
__SG_WORK_GROUP_INTEGER(long)
__SG_WORK_GROUP_INTEGER(ulong)
__SG_WORK_GROUP(int, _logical_and)
__SG_WORK_GROUP(int, _logical_or)
__SG_WORK_GROUP(int, _logical_xor)
__SG_WORK_GROUP(float, _mul)
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__SG_WORK_GROUP(half, _mul)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
#ifdef cl_khr_fp64
__SG_WORK_GROUP(double, _mul)
#endif
#endif
