// Turns clang 19's macros and pragmas into those that a program sees under NEO 26.31.

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

// Neither the driver nor clang 17 defines these, nor `__SPIR__`.
#undef FP_FAST_FMAF
#undef FP_FAST_FMA
#undef FP_FAST_FMA_HALF

#define __SPIR 1
#define __SPIR64 1
#define __SPIR64__ 1

#ifdef cl_intel_planar_yuv
#define CLK_NV12_INTEL 0x410E
#endif
#ifdef cl_intel_packed_yuv
#define CLK_YUYV_INTEL 0x4076
#define CLK_UYVY_INTEL 0x4077
#define CLK_YVYU_INTEL 0x4078
#define CLK_VYUY_INTEL 0x4079
#endif

#define _OPENCL_H_
#define __ENABLE_GENERIC__ 1
#define __LLVM_VERSION_MAJOR__ 17
#define __conv __attribute__((convergent))
#define __purefn __attribute__((pure))

// The driver also defines the features of its extensions before OpenCL C 3.0.
#ifdef __IMAGE_SUPPORT__
#define __opencl_c_images 1
#endif
#if __OPENCL_C_VERSION__ >= 120 && defined cl_khr_integer_dot_product
#define __opencl_c_integer_dot_product_input_4x8bit 1
#define __opencl_c_integer_dot_product_input_4x8bit_packed 1
#endif
#if __OPENCL_C_VERSION__ == 200
#define __opencl_c_subgroups 1
#ifdef cl_ext_float_atomics
#define __opencl_c_ext_fp32_global_atomic_add 1
#define __opencl_c_ext_fp32_global_atomic_min_max 1
#define __opencl_c_ext_fp32_local_atomic_add 1
#define __opencl_c_ext_fp32_local_atomic_min_max 1
#define __opencl_c_ext_fp16_global_atomic_load_store 1
#define __opencl_c_ext_fp16_global_atomic_min_max 1
#define __opencl_c_ext_fp16_local_atomic_load_store 1
#define __opencl_c_ext_fp16_local_atomic_min_max 1
#ifdef cl_khr_fp64
#define __opencl_c_ext_fp64_global_atomic_add 1
#define __opencl_c_ext_fp64_global_atomic_min_max 1
#define __opencl_c_ext_fp64_local_atomic_add 1
#define __opencl_c_ext_fp64_local_atomic_min_max 1
#endif
#endif
#endif

#undef __clang_major__
#undef __clang_minor__
#undef __clang_patchlevel__
#undef __clang_version__
#define __clang_major__ 17
#define __clang_minor__ 0
#define __clang_patchlevel__ 6
#define __clang_version__ "17.0.6 "
