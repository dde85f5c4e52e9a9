/* Short forms of what many cases do with the interface in bench.h. A size counts elements. */
#ifndef SHORTHAND_H
#define SHORTHAND_H

#include "bench.h"

static inline int max_int(int a, int b) { return a > b ? a : b; }
static inline int random_below(int limit) { return (int)((uint64_t)random_u32() * limit >> 32); }
static inline cl_mem float_input(const float *values, int n) { return input(values, n * sizeof(float)); }
static inline cl_mem int_input(const void *values, int n) { return input(values, n * sizeof(int)); }

static inline cl_mem float_output(const float *want, int n, float absolute, float relative)
{
    cl_mem out = buffer(NULL, n * sizeof(float));
    expect_float(out, want, absolute, relative);
    return out;
}

static inline cl_mem int_output(const uint32_t *want, int n)
{
    cl_mem out = buffer(NULL, n * sizeof(uint32_t));
    expect_u32(out, want);
    return out;
}

static inline cl_mem byte_output(const uint8_t *want, int n)
{
    cl_mem out = buffer(NULL, n);
    expect_u8(out, want, 0);
    return out;
}

#endif
