// Turns clang 19's macros into those that a program sees under Beignet.

#undef NULL
#define NULL 0

#ifndef CLK_sRGBA
#define CLK_sRGBA 0x10C1
#define CLK_sBGRA 0x10C2
#endif

#define __CL_VERSION_1_0__ 100
#define __CL_VERSION_1_1__ 110
#define __CL_VERSION_1_2__ 120

#define __SPIR 1
#define __SPIR__ 1
#if __SIZEOF_POINTER__ == 4
#define __SPIR32 1
#define __SPIR32__ 1
#else
#define __SPIR64 1
#define __SPIR64__ 1
#endif

#undef __half
