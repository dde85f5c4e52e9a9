// Every file of the built-in library includes this header. docs/internals/builtins.md describes the
// library's conventions.
//
// All of OpenCL C 2.0 is declared, and may be called. A call to a function of another file is
// resolved when a kernel is built, so inner loops of hot functions should use `__builtin_*`.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#include "primitives.h"

// Marks a function that kernels, or other files, may call. It needs a row in src/builtin/table.rs.
#define BUILTIN __attribute__((overloadable))
// Marks a function that is private to a file, and is inlined when the library is compiled.
#define HELPER static inline __attribute__((overloadable, always_inline))
// Marks a private function that is too large to store once for each caller. It is inlined only when
// a kernel is built.
#define SHARED_HELPER static __attribute__((overloadable, noinline))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// These apply the macro `F` to each type of a class, followed by any further arguments.
#define EACH_SIGNED(F, ...)                                                                        \
    F(char, ##__VA_ARGS__) F(short, ##__VA_ARGS__) F(int, ##__VA_ARGS__) F(long, ##__VA_ARGS__)
#define EACH_UNSIGNED(F, ...)                                                                      \
    F(uchar, ##__VA_ARGS__) F(ushort, ##__VA_ARGS__) F(uint, ##__VA_ARGS__) F(ulong, ##__VA_ARGS__)
#define EACH_INTEGER(F, ...) EACH_SIGNED(F, ##__VA_ARGS__) EACH_UNSIGNED(F, ##__VA_ARGS__)
#define EACH_FLOAT(F, ...) F(half, ##__VA_ARGS__) F(float, ##__VA_ARGS__) F(double, ##__VA_ARGS__)
#define EACH_SCALAR(F, ...) EACH_INTEGER(F, ##__VA_ARGS__) EACH_FLOAT(F, ##__VA_ARGS__)
