// Turns clang 19's macros and pragmas into those that a program sees under NEO 22.43.
//
// A macro that promises functions which softgen lacks stays undefined, or programs would call them.

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#undef NULL
#define NULL 0

#ifdef FP_FAST_FMAF
#undef FP_FAST_FMAF
#define FP_FAST_FMAF
#endif
#ifdef FP_FAST_FMA
#undef FP_FAST_FMA
#define FP_FAST_FMA
#endif
#undef FP_FAST_FMA_HALF

#define __SPIR 1
#define __SPIR__ 1
#if __SIZEOF_POINTER__ == 4
#define __SPIR32 1
#define __SPIR32__ 1
#define __32bit__ 1
#else
#define __SPIR64 1
#define __SPIR64__ 1
#endif

#define _OPENCL_H_
#define _OPENCL_CTH_
#define __ENABLE_GENERIC__ 1
#define __conv __attribute__((convergent))
#define __purefn __attribute__((pure))

#ifdef __IMAGE_SUPPORT__
#define __opencl_c_images 1
#endif

#ifdef cl_intel_planar_yuv
#define CLK_NV12_INTEL 0x410E
#endif
#ifdef cl_intel_packed_yuv
#define CLK_YUYV_INTEL 0x4076
#define CLK_UYVY_INTEL 0x4077
#define CLK_YVYU_INTEL 0x4078
#define CLK_VYUY_INTEL 0x4079
#endif

// The header declares these atomics although no device lists their extension.
#if __OPENCL_C_VERSION__ >= 200
#define cl_ext_float_atomics 1
#define __opencl_c_ext_fp32_global_atomic_add 1
#define __opencl_c_ext_fp32_global_atomic_min_max 1
#define __opencl_c_ext_fp32_local_atomic_add 1
#define __opencl_c_ext_fp32_local_atomic_min_max 1
#ifdef cl_khr_fp64
#define __opencl_c_ext_fp64_global_atomic_add 1
#define __opencl_c_ext_fp64_global_atomic_min_max 1
#define __opencl_c_ext_fp64_local_atomic_add 1
#define __opencl_c_ext_fp64_local_atomic_min_max 1
#endif
#endif

#undef __clang_major__
#undef __clang_minor__
#undef __clang_patchlevel__
#undef __clang_version__
#define __clang_major__ 14
#define __clang_minor__ 0
#define __clang_patchlevel__ 6
#define __clang_version__ "14.0.6 "

// Clang 14 does not have these.
#undef CLK_UNORM_INT_101010_2
#undef __ELF__
#undef __half
