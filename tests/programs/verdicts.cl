// Programs on the border of OpenCL C, with what NEO 22.43.24595 and softgen make of each.
//
// A program is followed by its cases, which verdicts.rs runs:
//
//     //= CHIP | OPTIONS | NEO | SOFTGEN
//
// NEO `builds` the program, `refuses` it or its kernel, or `aborts` the process. That was measured
// with Debian 12's driver over a simulated kernel interface. In checking mode softgen `builds` it,
// builds it and `warns` that it is non-standard, builds it and reports it as `refused`, or `fails`.
// A number is the line of the finding, counted from the program's opening comment.

// A valid kernel, for trying build options.
kernel void k(global int *p) { p[get_global_id(0)] = 1; }
//= tgl | | builds | builds
//= tgl | -cl-std=CL1.0 | refuses | refused
//= tgl | -cl-std=CL1.1 | builds | builds
//= tgl | -cl-std=CL2.0 | builds | builds
//= tgl | -cl-std=CL2.1 | builds | warns
//= tgl | -cl-std=CL2.2 | refuses | fails
//= tgl | -cl-std=CL3.0 | builds | builds
//= tgl | -cl-std=CL3.1 | refuses | fails
//= tgl | -cl-std=cl1.2 | refuses | refused
//= tgl | -cl-std=CLC++ | refuses | fails
//= tgl | -cl-std=CLC++2021 | refuses | fails
//= tgl | -O2 | refuses | fails
//= tgl | -O0 | refuses | fails
//= tgl | -O3 | refuses | fails
//= tgl | -Wall | refuses | fails
//= tgl | -Wno-unused-variable | refuses | fails
//= tgl | -Werror | builds | builds
//= tgl | -g | builds | builds
//= tgl | -s x.cl | builds | warns
//= tgl | -gline-tables-only | builds | warns
//= tgl | -std=c99 | builds | warns
//= tgl | -fno-bin-llvmir | refuses | fails
//= tgl | -cl-nv-verbose | refuses | fails
//= tgl | -cl-intel-no-such-option | refuses | refused
//= tgl | -ze-no-such-option | refuses | refused
//= tgl | -cl-intel-greater-than-4GB-buffer-required | builds | builds
//= tgl | -cl-intel-256-GRF-per-thread | builds | builds
//= tgl | -cl-intel-gtpin-rera | builds | builds
//= tgl | -cl-no-subgroup-ifp | builds | builds
//= tgl | -cl-strict-aliasing | builds | builds
//= tgl | -cl-fp32-correctly-rounded-divide-sqrt | builds | warns
//= tgl | -cl-uniform-work-group-size | builds | builds
//= tgl | -U FOO | refuses | refused
//= tgl | -UFOO | refuses | refused
//= tgl | -D | refuses | fails
//= tgl | -D 1X=2 | refuses | fails
//= tgl | -I /no/such/folder | builds | builds
//= tgl | stray | refuses | fails
//= tgl | -cl-ext=+cl_khr_fp64 | refuses | fails
//= tgl | -x cl | aborts | fails
//= tgl | -Xclang -w | refuses | fails
//= tgl | -cl-poison-unsupported-fp64-kernels | refuses | fails
//= tgl | -cl-take-global-address | refuses | fails
//= tgl | -igc_opts 'DisableIGCOptimizations=0' | builds | warns
//= tgl | -create-library | refuses | fails
//= tgl | -w -Werror | builds | builds

// Calls a function before it is declared; the definition follows.
kernel void k(global int *p) { p[0] = later(p[1]); }
int later(int x) { return x + 1; }
//= tgl | | refuses | fails

// A declaration with no type.
kernel void k(global int *p) {
    const n = 3;
    p[0] = n;
}
//= tgl | | builds | builds
//= tgl | -Werror | refuses | fails

// An old-style function definition.
int add(a, b) int a; int b; { return a + b; }
kernel void k(global int *p) { p[0] = add(p[1], 2); }
//= tgl | | builds | builds

// A function that can end without a value.
int f(int x) { if (x) return 1; }
kernel void k(global int *p) { p[0] = f(p[1]); }
//= tgl | | builds | builds
//= tgl | -Werror | refuses | fails

// A bare return in a function that has a result.
int f(int x) { if (x) return; return 2; }
kernel void k(global int *p) { p[0] = f(p[1]); }
//= tgl | | refuses | fails

// A kernel that returns a value.
kernel void k(global int *p) {
    p[0] = 1;
    return 0;
}
//= tgl | | refuses | fails

// Assigns a float2 pointer to a float4 pointer with no cast.
kernel void k(global float2 *p) {
    global float4 *q = p;
    q[0] = 1;
}
//= tgl | | builds | builds
//= tgl | -Werror | refuses | fails

// Initialises a pointer from an integer with no cast.
kernel void k(global int *p) {
    global int *q = p[0];
    if (q) p[1] = 1;
}
//= tgl | | builds | builds

// Drops const with no cast.
kernel void k(global const int *p) {
    global int *q = p;
    q[0] = 1;
}
//= tgl | | builds | builds

// Harmless code that only optional warnings notice.
kernel void k(global int *p) {
    int unused;
    uint u = 3;
    if (p[0] < u) p[1] = 1;
}
//= tgl | -Werror | builds | builds

// A constant that changes when converted.
kernel void k(global int *p) {
    char c = 300;
    p[0] = c;
}
//= tgl | | builds | builds
//= tgl | -Werror | refuses | fails

// An integer constant that a float cannot hold exactly.
kernel void k(global float *p) { p[0] = p[1] / 2147483647; }
//= tgl | -Werror | refuses | fails

// Uses & on two calls that return bool.
bool f(global int *q) { return (*q)++ > 0; }
kernel void k(global int *p) { p[0] = f(p + 1) & f(p + 2); }
//= tgl | -Werror | builds | builds

// Sets a variable and never reads it.
kernel void k(global int *p) {
    int n = 0;
    n++;
    p[0] = 1;
}
//= tgl | -Werror | builds | builds

// Redefines a predefined macro.
#define M_PI_F 3.14f
kernel void k(global float *p) { p[0] = M_PI_F; }
//= tgl | | builds | builds
//= tgl | -Werror | refuses | fails

// GNU statement expression and __typeof__.
kernel void k(global int *p) { p[0] = ({ __typeof__(p[0] + 0) t = p[1]; t * t; }); }
//= tgl | | builds | builds

// GNU typeof without underscores.
kernel void k(global int *p) {
    typeof(1 + 1) t = p[1];
    p[0] = t;
}
//= tgl | | refuses | fails

// GNU case range, binary literal and ?: with no middle.
kernel void k(global int *p) { switch (p[0]) { case 1 ... 5: p[1] = p[2] ?: 0b101; } }
//= tgl | | builds | builds

// GNU labels as values.
kernel void k(global int *p) {
    void *t = p[0] ? &&a : &&b;
    goto *t;
    a: p[1] = 1;
    b: p[2] = 2;
}
//= tgl | | refuses | fails

// A jump into the middle of a loop.
kernel void k(global int *p) {
    int i = p[0];
    if (p[1]) goto in;
    while (i < 9) { p[i] = 1; in: i += 2; }
}
//= tgl | | builds | builds

// A label straight before a declaration, which C23 allows.
kernel void k(global int *p) {
    if (p[0]) goto l;
    p[1] = 1;
    l: int x = 2;
    p[2] = x;
}
//= tgl | | refuses | refused 5

// A declaration straight after a case label, which C23 allows.
kernel void k(global int *p) {
    switch (p[0]) {
    case 0:
        int x = p[2];
        p[1] = x;
    }
}
//= tgl | | refuses | refused 5

// A label just before a closing brace, which C23 allows.
kernel void k(global int *p) {
    if (p[0]) goto end;
    p[1] = 1;
    end:
}
//= tgl | | refuses | refused 6

// An empty brace initialiser for a scalar, which C23 allows.
kernel void k(global int *p) {
    int x = {};
    p[0] = x;
}
//= tgl | | refuses | refused 3

// Double-bracket attributes.
kernel void k(global int *p) {
    [[maybe_unused]] int x = 1;
    p[0] = 1;
}
//= tgl | | refuses | refused 3

// A definition with an unnamed parameter.
int f(int x, int) { return x; }
kernel void k(global int *p) { p[0] = f(1, 2); }
//= tgl | | builds | builds

// The C23 directive elifdef.
#define B
#ifdef A
#define V 1
#elifdef B
#define V 2
#endif
kernel void k(global int *p) { p[0] = V; }
//= tgl | | builds | builds

// Variadic macros with __VA_OPT__.
#define M(a, ...) max(a __VA_OPT__(,) __VA_ARGS__)
kernel void k(global int *p) { p[0] = M(1, 2); }
//= tgl | | builds | builds

// A C99 variadic macro, which OpenCL C before 3.0 forbids.
#define M(...) max(__VA_ARGS__)
kernel void k(global int *p) { p[0] = M(1, 2); }
//= tgl | | builds | builds
//= tgl | -Werror | builds | builds

// _Static_assert, _Generic and _Alignas.
_Static_assert(sizeof(int) == 4, "int");
kernel void k(global int *p) {
    _Alignas(16) int x = _Generic(p[0], int: 1, default: 2);
    p[0] = x;
}
//= tgl | | builds | builds

// The _BitInt type.
kernel void k(global int *p) {
    unsigned _BitInt(7) x = p[1];
    p[0] = x;
}
//= tgl | | builds | builds

// Arithmetic on __int128.
kernel void k(global ulong *p) {
    unsigned __int128 x = (unsigned __int128)p[1] * p[2];
    p[0] = x >> 64;
}
//= tgl | | refuses | fails

// The reserved type long long.
kernel void k(global int *p) {
    long long x = p[1];
    p[0] = x * p[2];
}
//= tgl | | builds | builds

// C99 complex numbers.
kernel void k(global float *p) {
    _Complex float z = p[1];
    z = z + z;
    p[0] = __real__ z;
}
//= tgl | | builds | builds

// A bit-field.
kernel void k(global int *p) {
    struct { int a : 3; } s = {p[1]};
    p[0] = s.a;
}
//= tgl | | refuses | fails

// A struct that ends with a flexible array.
struct s { int n; int a[]; };
kernel void k(global struct s *p) { p->a[0] = p->n; }
//= tgl | | aborts | refused 3

// A variable-length array.
kernel void k(global int *p) {
    int a[p[0]];
    a[0] = 1;
    p[1] = a[0];
}
//= tgl | | refuses | fails

// An array sized by a const variable.
kernel void k(global int *p) {
    const int n = 4;
    int a[n];
    a[p[0] & 3] = 1;
    p[1] = a[0];
}
//= tgl | | builds | builds
//= tgl | -Werror | builds | builds

// __builtin_alloca with a run-time size.
kernel void k(global int *p) {
    private int *a = (private int *)__builtin_alloca(p[0] * 4);
    a[p[2]] = 1;
    p[1] = a[p[3]];
}
//= tgl | | refuses | fails

// Recursion that cannot become a loop.
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
kernel void k(global int *p) { p[0] = fib(p[1]); }
//= skl | | builds | warns 2
//= tgl | | builds | warns 2

// Recursion that can become a loop.
int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
kernel void k(global int *p) { p[0] = gcd(p[1], p[2]); }
//= tgl | | builds | warns 2

// A call through a function pointer.
int f(int x) { return x + 1; }
kernel void k(global int *p) {
    int (*g)(int) = f;
    p[0] = g(p[1]);
}
//= tgl | | refuses | fails

// A function pointer under clang's extension.
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
int f(int x) { return x + 1; }
int g(int x) { return x * 3; }
kernel void k(global int *p) {
    int (*h)(int) = p[2] ? f : g;
    p[0] = h(p[1]);
}
//= tgl | | refuses | fails

// Calls a function that has no definition.
int f(int);
kernel void k(global int *p) { p[0] = f(p[1]); }
//= tgl | | refuses | fails

// The only call of an undefined function is removed by optimisation.
int f(int);
kernel void k(global int *p) {
    int off = 0;
    if (off) p[0] = f(p[1]);
}
//= tgl | | builds | warns 5

// A C99 inline function with no external definition.
inline int f(int x) { return x + 1; }
kernel void k(global int *p) { p[0] = f(p[1]); }
//= tgl | | builds | builds
//= tgl | -cl-opt-disable | builds | builds

// An inline function that must not be inlined.
__attribute__((noinline)) inline int f(int x) { return x + 1; }
kernel void k(global int *p) { p[0] = f(p[1]); }
//= tgl | | builds | builds

// A static function, which OpenCL C 1.1 lacks.
static int f(int x) { return x + 1; }
kernel void k(global int *p) { p[0] = f(p[1]); }
//= tgl | | builds | builds
//= tgl | -cl-std=CL1.1 | refuses | fails

// A static variable in a function.
kernel void k(global int *p) {
    static int n;
    p[0] = n++;
}
//= tgl | | refuses | fails
//= tgl | -cl-std=CL3.0 | builds | builds

// A program-scope const table that is not in constant memory.
const int t[2] = {1, 2};
kernel void k(global int *p) { p[0] = t[p[1] & 1]; }
//= tgl | | refuses | fails
//= tgl | -cl-std=CL2.0 | builds | builds

// A program-scope variable over CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE.
global int t[32768];
kernel void k(global int *p) {
    t[p[0]] = 1;
    p[1] = t[p[2]];
}
//= tgl | -cl-std=CL2.0 | builds | warns

// 128 KiB of local memory.
kernel void k(global int *p) {
    local int t[32768];
    t[get_local_id(0)] = p[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    p[1] = t[p[2]];
}
//= tgl | | refuses | refused 2

// 1 MiB of private memory.
kernel void k(global int *p) {
    int t[262144];
    t[p[0]] = 1;
    p[1] = t[p[2]];
}
//= tgl | | refuses | refused 2

// 64 KiB of private memory.
kernel void k(global int *p) {
    int t[16384];
    t[p[0]] = 1;
    p[1] = t[p[2]];
}
//= tgl | | builds | builds

// A 4 KiB argument, over CL_DEVICE_MAX_PARAMETER_SIZE.
struct s { int a[1024]; };
kernel void k(global int *p, struct s s) { p[0] = s.a[p[1]]; }
//= tgl | | refuses | fails

// A required work-group of 2048.
__attribute__((reqd_work_group_size(2048, 1, 1)))
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | builds | builds

// A local variable in a nested block.
kernel void k(global int *p) { if (p[0]) { local int t; t = 1; p[1] = t; } }
//= tgl | | refuses | fails

// A kernel calls another that declares local memory.
kernel void inner(global int *p) { local int t[4]; t[p[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); p[1] = t[0]; }
kernel void k(global int *p) { inner(p); }
//= tgl | | builds | builds

// A cast between two named address spaces.
kernel void k(global int *p) {
    local int *q = (local int *)p;
    q[0] = 1;
}
//= tgl | | refuses | fails
//= tgl | -cl-std=CL2.0 | refuses | fails

// A cast from global to an unqualified pointer.
kernel void k(global int *p) {
    int *q = (int *)p;
    q[0] = 1;
}
//= tgl | | refuses | fails
//= tgl | -cl-std=CL3.0 | builds | builds

// A constant pointer passed as a generic one.
int f(const int *q) { return *q; }
kernel void k(global int *p, constant int *c) { p[0] = f(c); }
//= tgl | -cl-std=CL2.0 | refuses | fails

// Changes address space through an integer.
kernel void k(global int *p) {
    local int *q = (local int *)(size_t)p;
    p[0] = q[0];
}
//= tgl | | builds | builds

// Casts a pointer to a pointer across inner address spaces.
kernel void k(global int *p) {
    local int **q = (local int **)&p;
    p[0] = *q != 0;
}
//= tgl | | builds | builds

// A kernel argument that points to a pointer.
kernel void k(global int *global *p) { p[0][0] = 1; }
//= tgl | | refuses | fails
//= tgl | -cl-std=CL2.0 | builds | builds

// A size_t kernel argument.
kernel void k(global int *p, size_t n) { p[0] = n; }
//= tgl | | refuses | fails

// A struct argument that holds a pointer.
struct s { global int *q; };
kernel void k(struct s s) { s.q[0] = 1; }
//= tgl | | refuses | fails
//= tgl | -cl-std=CL2.0 | refuses | refused 3

// Assigns an int4 to a float4.
kernel void k(global float4 *p) {
    int4 i = 1;
    p[0] = i;
}
//= tgl | | refuses | fails

// Casts an int4 to a float4.
kernel void k(global float4 *p) {
    int4 i = 1;
    p[0] = (float4)i;
}
//= tgl | | refuses | fails

// Multiplies a float4 by an unsuffixed literal.
kernel void k(global float4 *p) { p[0] = p[1] * 0.5; }
//= skl | | refuses | fails
//= tgl | | builds | builds

// A float4 literal with three elements.
kernel void k(global float4 *p) { p[0] = (float4)(1, 2, 3); }
//= tgl | | refuses | fails

// Brace initialiser and subscript on a vector.
kernel void k(global float *p) {
    float4 v = {1, 2, 3, 4};
    p[0] = v[(int)p[1]];
}
//= tgl | | builds | builds

// The rgba swizzle, new in OpenCL C 3.0.
kernel void k(global float4 *p) { p[0].rg = p[1].ba; }
//= tgl | | builds | builds
//= tgl | -Werror | refuses | fails

// Takes the address of a vector element.
kernel void k(global float *p) {
    float4 v = 1;
    float *q = &v.x;
    p[0] = *q;
}
//= tgl | | refuses | fails

// A five-element swizzle.
kernel void k(global float8 *p) { p[0] = p[1].s01234.s0; }
//= tgl | | refuses | fails

// Calls a float built-in with an integer.
kernel void k(global int *p) { p[0] = sqrt(p[1]); }
//= skl | | refuses | fails
//= tgl | | refuses | fails

// min of an int and a uint.
kernel void k(global int *p) { p[0] = min(p[1], 3u); }
//= tgl | | refuses | fails

// A float built-in with an unsuffixed literal.
kernel void k(global float *p) { p[0] = max(p[1], 0.0) + pow(p[2], 2.0); }
//= skl | | refuses | fails
//= tgl | | builds | builds

// Defines a function with the name of a built-in.
float mix(float a, float b, float t) { return a + (b - a) * t; }
kernel void k(global float *p) { p[0] = mix(p[1], p[2], 0.5f); }
//= tgl | | refuses | refused 2

// Defines a function with the name of a built-in and other types.
int step(int a) { return a + 1; }
kernel void k(global int *p) { p[0] = step(p[1]); }
//= tgl | | builds | builds

// A program-scope variable named like a built-in.
constant int length = 4;
kernel void k(global int *p) { p[0] = length; }
//= tgl | | refuses | fails

// A type named like a built-in.
typedef struct { int a; } select;
kernel void k(global int *p) {
    select s = {p[1]};
    p[0] = s.a;
}
//= tgl | | refuses | refused 2

// Defines dot_acc_sat, which this device does not have.
int dot_acc_sat(int a) { return a; }
kernel void k(global int *p) { p[0] = dot_acc_sat(p[1]); }
//= tgl | | builds | builds

// C library names with no declaration.
kernel void k(global float *p) { p[0] = sqrtf(p[1]); }
//= tgl | | refuses | fails

// Uses uint32_t with no typedef.
kernel void k(global int *p) {
    uint32_t x = 1;
    p[0] = x;
}
//= tgl | | refuses | fails

// Declares the stdint names.
typedef uint uint32_t;
typedef long int64_t;
kernel void k(global int *p) { p[0] = (uint32_t)1 + (int64_t)1; }
//= tgl | | builds | builds

// Includes a C header.
#include <stdint.h>
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | refuses | fails

// Includes clang's own header.
#include <opencl-c.h>
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | builds | builds

// Uses NULL.
kernel void k(global int *p) { if (p != NULL) p[0] = 1; }
//= tgl | | builds | builds
//= tgl | -cl-std=CL1.1 | builds | builds

// An unsuffixed literal.
kernel void k(global float *p) { p[0] = p[1] * 0.1; }
//= tgl | | builds | builds
//= tgl | -Werror | refuses | fails
//= tgl | -cl-std=CL3.0 | builds | builds
//= tgl | -cl-single-precision-constant -Werror | builds | builds

// A double variable with no pragma.
kernel void k(global float *p) {
    double d = p[1];
    p[0] = d * d;
}
//= skl | | builds | builds
//= skl | -cl-std=CL3.0 | builds | builds
//= tgl | | refuses | fails
//= tgl | -cl-std=CL3.0 | refuses | fails

// A double only in a function that nothing calls.
double f(double x) { return x; }
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | refuses | fails

// A double only in a typedef.
typedef double real;
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | refuses | fails

// Enables cl_khr_fp64 and uses no double.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | builds | builds
//= tgl | -Werror | refuses | fails

// M_PI and DBL_MAX.
kernel void k(global float *p) { p[0] = M_PI + (p[1] < DBL_MAX); }
//= skl | | builds | builds
//= tgl | | builds | builds

// M_PI alone.
kernel void k(global float *p) { p[0] = p[1] * M_PI; }
//= tgl | | builds | builds
//= tgl | -cl-std=CL3.0 | builds | builds

// The reserved type long double.
kernel void k(global float *p) {
    long double d = p[1];
    p[0] = d * d;
}
//= skl | | aborts | refused 3

// half arithmetic with no pragma.
kernel void k(global float *p) {
    half h = p[1];
    p[0] = h * h;
}
//= tgl | | builds | warns 3
//= tgl | -cl-std=CL3.0 | builds | warns 3

// A half literal with no pragma.
kernel void k(global float *p) { p[0] = 1.5h; }
//= tgl | | builds | builds

// A half kernel argument.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global float *p, half h) { p[0] = h; }
//= tgl | | builds | builds

// The C type _Float16.
kernel void k(global float *p) {
    _Float16 h = p[1];
    p[0] = h * h;
}
//= tgl | | builds | warns 3

// The type __bf16.
kernel void k(global float *p) {
    __bf16 h = p[1];
    p[0] = h;
}
//= tgl | | refuses | fails

// Unknown pragmas and extensions.
#pragma nothing
#pragma OPENCL EXTENSION cl_amd_printf : enable
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | builds | builds
//= tgl | -Werror | refuses | fails

// Pragmas for extensions that the device reports.
#pragma OPENCL EXTENSION cl_intel_subgroups : enable
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_byte_addressable_store : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_intel_required_subgroup_size : enable
#pragma OPENCL EXTENSION cl_khr_subgroup_shuffle : enable
kernel void k(global int *p) { p[0] = 1; }
//= tgl | -Werror | refuses | refused 6

// The pragma for cl_intel_printf.
#pragma OPENCL EXTENSION cl_intel_printf : enable
kernel void k(global int *p) { p[0] = 1; }
//= tgl | -Werror | refuses | fails

// An unroll count of 0.
kernel void k(global int *p) {
    #pragma unroll 0
    for (int i = 0; i < p[0]; i++) p[i + 1] = i;
}
//= tgl | | refuses | refused 3

// A full unroll of a loop with a run-time count.
kernel void k(global int *p) {
    #pragma unroll
    for (int i = 0; i < p[0]; i++) p[i + 1] = i;
}
//= tgl | -Werror | builds | builds

// An unroll pragma before something that is not a loop.
kernel void k(global int *p) {
    #pragma unroll
    p[0] = 1;
}
//= tgl | | refuses | fails

// opencl_unroll_hint, new in OpenCL C 2.0.
kernel void k(global int *p) {
    __attribute__((opencl_unroll_hint(2)))
    for (int i = 0; i < p[0]; i++) p[i + 1] = i;
}
//= tgl | | builds | builds

// printf with a vector and a string.
kernel void k(global float4 *p) { printf("%v4hlf %s %ld\n", p[0], "x", 1L); }
//= tgl | | builds | builds
//= tgl | -Werror | builds | builds

// printf of a float.
kernel void k(global float *p) { printf("%f\n", p[0]); }
//= tgl | -Werror | refuses | refused 2

// printf with a format chosen at run time.
kernel void k(global int *p) { printf(p[0] ? "a %d\n" : "b %d\n", p[1]); }
//= tgl | | builds | builds

// printf with a format from a buffer.
kernel void k(global int *p, constant char *f) { printf(f, p[1]); }
//= tgl | | builds | builds

// printf %s with a string in global memory.
kernel void k(global char *p) { printf("%s\n", p); }
//= tgl | | builds | builds

// printf with a missing argument.
kernel void k(global int *p) { printf("%d %d\n", p[0]); }
//= tgl | | builds | builds

// printf with a format in private memory.
kernel void k(global int *p) {
    char f[] = "%d\n";
    printf(f, p[0]);
}
//= tgl | | refuses | fails

// A variadic function of its own.
int f(int a, ...) { return a; }
kernel void k(global int *p) { p[0] = f(1, 2); }
//= tgl | | refuses | fails

// Old clang built-ins.
kernel void k(global int *p) {
    __builtin_assume(p[0] > 0);
    p[1] = __builtin_popcount(p[0]) + __builtin_clz(p[2]) + __builtin_expect(p[3], 0);
}
//= tgl | | builds | builds

// __builtin_memcpy with a run-time size.
kernel void k(global int *p) { __builtin_memcpy(p + 8, p + 1, p[0]); }
//= tgl | | builds | builds

// __builtin_add_overflow and __builtin_mul_overflow.
kernel void k(global int *p) {
    int r;
    p[0] = __builtin_add_overflow(p[1], p[2], &r) + __builtin_mul_overflow(p[3], p[4], &r) + r;
}
//= tgl | | aborts | refused 4

// __builtin_bswap32, bitreverse32 and rotateleft32.
kernel void k(global int *p) {
    p[0] = __builtin_bswap32(p[1]) + __builtin_bitreverse32(p[2]) + __builtin_rotateleft32(p[3], p[4]);
}
//= tgl | | builds | builds

// __builtin_sqrtf and __builtin_sinf.
kernel void k(global float *p) { p[0] = __builtin_sqrtf(p[1]) + __builtin_sinf(p[2]); }
//= tgl | | builds | builds

// Built-ins that are newer than clang 14.
kernel void k(global int4 *p) {
    p[0] = __builtin_reduce_add(__builtin_elementwise_add_sat(p[1], p[2]));
}
//= tgl | | refuses | refused 3

// __builtin_trap.
kernel void k(global int *p) {
    if (p[0]) __builtin_trap();
    p[1] = 1;
}
//= tgl | | builds | builds

// __sync_fetch_and_add.
kernel void k(global int *p) { __sync_fetch_and_add(p, 1); }
//= tgl | | builds | builds

// __builtin_readcyclecounter.
kernel void k(global int *p) { p[0] = __builtin_readcyclecounter(); }
//= tgl | | aborts | fails

// Declares and calls an internal built-in of the Intel compiler.
int __builtin_IB_get_simd_size(void);
kernel void k(global int *p) { p[0] = __builtin_IB_get_simd_size(); }
//= tgl | | builds | fails

// Calls an internal built-in with no declaration.
kernel void k(global int *p) { p[0] = __builtin_IB_get_simd_size(); }
//= tgl | | refuses | fails

// Declares and calls the internal dot product.
int __builtin_IB_dp4a_ss(int c, int a, int b);
kernel void k(global int *p) { p[0] = __builtin_IB_dp4a_ss(p[1], p[2], p[3]); }
//= skl | | refuses | fails
//= tgl | | builds | fails

// Undocumented Intel functions, declared by the source.
uint __attribute__((overloadable)) intel_get_hw_thread_id(void);
kernel void k(global int *p) { p[0] = intel_get_hw_thread_id(); }
//= tgl | | builds | fails

// Inline vISA.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void k(global int *p) {
    int r;
    __asm__ volatile("mov (M1, 16) %0(0,0)<1> %1(0,0)<1;1,0>" : "=rw"(r) : "rw"(p[get_global_id(0)]));
    p[0] = r;
}
//= tgl | | builds | fails

// An empty asm statement as a compiler barrier.
kernel void k(global int *p) {
    p[0] = 1;
    __asm__ volatile("" ::: "memory");
    p[1] = 2;
}
//= tgl | | builds | builds

// Khronos sub-group functions with no -cl-std.
kernel void k(global int *p) {
    p[get_global_id(0)] = sub_group_reduce_add(p[0]) + get_sub_group_local_id();
}
//= skl | | builds | builds
//= tgl | | builds | builds

// cl_khr_subgroup_shuffle and ballot functions.
kernel void k(global int *p) {
    p[get_global_id(0)] = sub_group_shuffle(p[0], 1) + sub_group_ballot(p[1]).x;
}
//= tgl | | builds | builds
//= tgl | -cl-std=CL3.0 | builds | builds

// A sub-group size that the device lacks.
__attribute__((intel_reqd_sub_group_size(4)))
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | refuses | fails

// intel_sub_group_shuffle on short and char.
kernel void k(global int *p) {
    p[get_global_id(0)] = intel_sub_group_shuffle((short)p[0], 1) + intel_sub_group_shuffle((char)p[1], 1);
}
//= tgl | | builds | builds

// A block read from local memory.
kernel void k(global uint *p, local uint *t) { p[get_global_id(0)] = intel_sub_group_block_read(t); }
//= skl | | refuses | fails
//= tgl | | builds | builds

// A work-group function.
kernel void k(global int *p) { p[0] = work_group_reduce_add(p[1]); }
//= tgl | | refuses | fails
//= tgl | -cl-std=CL3.0 | builds | builds

// C11 atomics.
kernel void k(global int *p) { atomic_fetch_add((global atomic_int *)p, 1); }
//= tgl | | refuses | fails
//= tgl | -cl-std=CL3.0 | builds | builds

// atomic_add on a float.
kernel void k(global float *p) { atomic_add(p, 1.0f); }
//= tgl | | refuses | fails

// atomic_fetch_add on a float, which needs cl_ext_float_atomics.
kernel void k(global float *p) { atomic_fetch_add((global atomic_float *)p, 1.0f); }
//= tgl | -cl-std=CL3.0 | builds | warns 2

// atom_add on a long with no pragma.
kernel void k(global long *p) { atom_add(p, 1L); }
//= tgl | | builds | builds

// atomic_add, not atom_add, on a long.
kernel void k(global long *p) { atomic_add(p, 1L); }
//= tgl | | refuses | fails

// ctz, new in OpenCL C 2.0.
kernel void k(global int *p) { p[0] = ctz(p[1]); }
//= tgl | | builds | warns 2

// get_global_linear_id, new in OpenCL C 2.0.
kernel void k(global int *p) { p[get_global_linear_id()] = 1; }
//= tgl | | refuses | fails

// A read_write image.
kernel void k(read_write image2d_t i) { write_imagef(i, (int2)0, read_imagef(i, (int2)1)); }
//= tgl | | refuses | fails
//= tgl | -cl-std=CL3.0 | builds | builds

// Writes a 3D image with no pragma.
kernel void k(write_only image3d_t i) { write_imagef(i, (int4)0, (float4)1); }
//= tgl | | builds | builds

// Picks one of two images with a branch.
float4 f(read_only image2d_t i) { return read_imagef(i, (int2)0); }
kernel void k(global float4 *p, read_only image2d_t a, read_only image2d_t b) { p[0] = p[1].x > 0 ? f(a) : f(b); }
//= tgl | | builds | builds

// A pipe.
kernel void k(write_only pipe int q) { write_pipe(q, &(int){1}); }
//= skl | -cl-std=CL2.0 | builds | builds
//= skl | -cl-std=CL3.0 | builds | builds
//= tgl | -cl-std=CL2.0 | builds | builds
//= tgl | -cl-std=CL3.0 | refuses | fails

// Device-side enqueue.
kernel void k(global int *p) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ p[0] = 1; });
}
//= tgl | -cl-std=CL2.0 | builds | builds
//= tgl | -cl-std=CL3.0 | refuses | fails

// A block that is called directly.
kernel void k(global int *p) {
    int (^f)(int) = ^(int x) { return x + 1; };
    p[0] = f(p[1]);
}
//= tgl | -cl-std=CL2.0 | builds | builds
//= tgl | -cl-std=CL3.0 | refuses | fails

// C++ for OpenCL.
template <class T> T twice(T x) { return x + x; }
kernel void k(global int *p) { p[0] = twice(p[1]); }
//= tgl | -cl-std=CLC++ | refuses | fails

// A kernel named main.
kernel void main(global int *p) { p[0] = 1; }
//= tgl | | refuses | fails

// A program with no kernel.
int f(int x) { return x; }
//= tgl | | builds | builds

// Variables named pipe and generic.
kernel void k(global int *p) {
    int pipe = 1, generic = 2;
    p[0] = pipe + generic;
}
//= tgl | | refuses | fails

// A vector of bool.
typedef bool b4 __attribute__((ext_vector_type(4)));
kernel void k(global int *p) {
    b4 v = (b4)(true);
    p[0] = sizeof v;
}
//= tgl | | refuses | fails

// A vector of five floats.
typedef float f5 __attribute__((ext_vector_type(5)));
kernel void k(global f5 *p) { p[0] = p[1] + p[2]; }
//= tgl | | builds | builds

// A vector of 32 floats.
typedef float f32 __attribute__((ext_vector_type(32)));
kernel void k(global f32 *p) { p[0] = p[1] + p[2]; }
//= tgl | | builds | builds

// A switch that an optimiser narrows to a few bits.
kernel void k(global int *p) {
    switch (p[0] & 7) { case 1: p[1] = 5; break; case 2: p[2] = 6; break; case 5: p[3] = 1; }
}
//= tgl | | builds | builds

// Tests FP_FAST_FMAF with #if.
#if FP_FAST_FMAF
#endif
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | refuses | refused 2

// CLK_sRGBA, new in OpenCL C 2.0.
kernel void k(global int *p) { p[0] = CLK_sRGBA; }
//= tgl | | refuses | refused 2

// Needs the __SPIR__ macro.
kernel void k(global int *p) { p[0] = __SPIR__; }
//= tgl | | builds | builds

// A GNU array of length 0.
struct s { int n; int a[0]; };
kernel void k(global struct s *p) { p->a[0] = p->n; }
//= tgl | | aborts | refused 3

// A static inline function with the name and types of a built-in.
static inline uint rotate(uint a, uint n) { return a << n | a >> (32 - n); }
kernel void k(global uint *p) { p[0] = rotate(p[1], p[2]); }
//= tgl | | refuses | refused 2

// An overloadable definition with the name and types of a built-in.
__attribute__((overloadable)) float sign(float a) { return a < 0 ? -1 : 1; }
kernel void k(global float *p) { p[0] = sign(p[1]); }
//= tgl | | builds | builds

// An enumerator named like a built-in.
enum { plain, cross };
kernel void k(global int *p) { p[0] = cross; }
//= tgl | | refuses | refused 2

// A kernel named like a built-in.
kernel void normalize(global float *p) { p[0] /= p[1]; }
//= tgl | | builds | builds

// Local variables named like built-ins.
kernel void k(global int *p) {
    int step = 1, length = 2;
    p[0] = step + length;
}
//= tgl | | builds | builds

// An enum with a fixed type.
enum e : uchar { A };
kernel void k(global int *p) { p[0] = A; }
//= tgl | | builds | builds

// _Static_assert with no message.
_Static_assert(1);
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | builds | builds
//= tgl | -Werror | refuses | fails

// Tests for C23 #embed.
kernel void k(global int *p) { p[0] = __STDC_EMBED_FOUND__; }
//= tgl | | refuses | refused 2

// work_group_barrier, new in OpenCL C 2.0.
kernel void k(global int *p) {
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    p[0] = 1;
}
//= tgl | | refuses | fails

// dot on char4, which needs cl_khr_integer_dot_product.
kernel void k(global int *p) { p[0] = dot(as_char4(p[1]), as_char4(p[2])); }
//= tgl | -cl-std=CL3.0 | refuses | fails

// bitfield_extract_unsigned, which needs cl_khr_extended_bit_ops.
kernel void k(global int *p) { p[0] = bitfield_extract_unsigned(p[1], 2, 3); }
//= tgl | -cl-std=CL3.0 | aborts | fails

// A half4 load with no pragma.
kernel void k(global half4 *p) { p[0] = p[1]; }
//= tgl | | builds | warns 2

// Options that only NEO knows, and quoting that it does not.
kernel void k(global int *p) { p[0] = 1; }
//= tgl | -sfoo -profiler -dwarf-column-info -cl-match-sincospi | builds | warns
//= tgl | -triple spir64 | builds | warns
//= tgl | -ze-opt-disable -cl-intel-num-thread-per-eu 4 -cl-intel-reqd-eu-thread-count 4 | builds | builds
//= tgl | -I 'a b' | builds | builds
//= tgl | -D A="1 + 2" -D "B=1 + 2" | builds | builds
//= tgl | -cl-no-signed-zeroes | refuses | refused
//= tgl | -ze-opt-level=1 | refuses | refused
//= tgl | -cl-intel-128-GRF-per-thread | refuses | refused
//= tgl | -I a\ b | refuses | refused
//= tgl | "-DA=1" "-w" | refuses | refused

// OpenCL C 2.1 means 1.2.
kernel void k(global int *p) { p[0] = get_global_linear_id(); }
//= tgl | -cl-std=CL2.1 | refuses | fails

// A flexible array that only `sizeof` sees.
struct s { int n; int a[]; };
kernel void k(global int *p) { p[0] = sizeof(struct s); }
//= tgl | | builds | builds

// An empty array in a function that nothing calls.
struct s { int n; int a[0]; };
int unused(global struct s *q) { return q->a[1]; }
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | aborts | refused 3

// An unused empty array.
kernel void k(global int *p) { int a[0]; p[0] = 1; }
//= tgl | | builds | builds

// A signed addition with overflow.
kernel void k(global int *p) { int r; p[0] = __builtin_add_overflow(p[1], p[2], &r) + r; }
//= tgl | | builds | builds

// A signed subtraction with overflow.
kernel void k(global int *p) { int r; p[0] = __builtin_sub_overflow(p[1], p[2], &r) + r; }
//= tgl | | aborts | refused 2

// Empty initialisers of an array and a vector.
kernel void k(global int *p) { int a[2][2] = {{}, {1}}; int4 v = {}; p[0] = a[p[1]][0] + v.x; }
//= tgl | | builds | builds

// An empty compound literal of a scalar.
kernel void k(global int *p) { p[0] = (int){}; }
//= tgl | | refuses | refused 2

// A `default` label before a closing brace.
kernel void k(global int *p) { switch (p[0]) { case 1: p[1] = 1; default: } }
//= tgl | | refuses | refused 2
//= tgl | -w | refuses | refused 2

// A computed unroll count of 0.
kernel void k(global int *p) { _Pragma("unroll (4 - 4)") for (int i = 0; i < p[0]; i++) p[i + 1] = 1; }
//= tgl | | refuses | refused 2

// An unroll count of 1.
kernel void k(global int *p) { _Pragma("unroll 1") for (int i = 0; i < p[0]; i++) p[i + 1] = 1; }
//= tgl | | builds | builds

// A keyword that is newer than clang 14.
kernel void k(global int *p) { __typeof_unqual__(p[0]) y = p[1]; p[0] = y; }
//= tgl | | refuses | refused 2

// A literal of type _BitInt.
kernel void k(global int *p) { p[0] = (int)3wb; }
//= tgl | | refuses | refused 2

// _Generic on a type.
kernel void k(global int *p) { p[0] = _Generic(int, int: 1); }
//= tgl | | refuses | refused 2

// New built-ins behind the tests that guard them.
#if __has_builtin(__builtin_reduce_add) || __clang_major__ > 14
#define SUM(v) __builtin_reduce_add(v)
#else
#define SUM(v) (v.x + v.y)
#endif
kernel void k(global int *p) { p[0] = SUM(vload2(1, p)); }
//= tgl | | builds | builds

// A prototype with a built-in's name and types.
float mix(float a, float b, float t);
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | refuses | refused 2

// A static overloadable copy of a built-in.
static __attribute__((overloadable)) float sign(float a) { return a; }
kernel void k(global float *p) { p[0] = sign(p[1]); }
//= tgl | | refuses | refused 2

// An overload that differs from a built-in only in its result.
__attribute__((overloadable)) int sign(float a) { return a; }
kernel void k(global float *p) { p[0] = sign(p[1]); }
//= tgl | | refuses | fails

// A struct tag, and a local type and enumerator, named like built-ins.
struct dot { int a; };
kernel void k(global int *p) { typedef int select; enum { cross }; select x = cross; p[0] = x; }
//= tgl | | builds | builds

// Types named like built-ins of OpenCL C 2.0.
typedef int work_group_all, atomic_store;
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | builds | builds

// A type named like a built-in that NEO declares early.
typedef int ctz;
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | refuses | refused 2

// A pointer deep in an argument.
struct s { global int *q; };
struct t { struct s a[2]; };
kernel void k(struct t x) { x.a[0].q[0] = 1; }
//= tgl | -cl-std=CL2.0 | refuses | refused 4

// A pointer in a union argument.
union s { global int *q; long a; };
kernel void k(union s x) { x.q[0] = 1; }
//= tgl | -cl-std=CL2.0 | refuses | refused 3

// A pointer in a buffer.
struct s { global int *q; };
kernel void k(global struct s *x) { x->q[0] = 1; }
//= tgl | -cl-std=CL3.0 | builds | builds

// All the local memory.
kernel void k(global int *p) { local int t[16384]; t[p[0]] = 1; barrier(1); p[1] = t[p[2]]; }
//= tgl | | builds | builds

// One word more than the local memory.
kernel void k(global int *p) { local int t[16385]; t[p[0]] = 1; barrier(1); p[1] = t[p[2]]; }
//= tgl | | refuses | refused 2

// 256 KiB of private memory, which only the smaller chip has room for.
kernel void k(global int *p) { int t[65536]; t[p[0]] = 1; p[1] = t[p[2]]; }
//= tgl | | refuses | refused 2
//= skl | | builds | builds

// A large private array that optimisation removes.
kernel void k(global int *p) { int t[262144]; t[1] = p[0]; p[1] = t[1]; }
//= tgl | | builds | builds

// An undefined function behind a constant argument.
int g(int);
int h(int x, int on) { return on ? g(x) : 1; }
kernel void k(global int *p) { p[0] = h(p[1], 0); }
//= tgl | | builds | warns 3

// An alias of a function.
int g(int x) { return x + 1; }
int h(int) __attribute__((alias("g")));
kernel void k(global int *p) { p[0] = h(p[1]); }
//= tgl | | builds | builds

// A math built-in of clang that NEO lacks.
kernel void k(global float *p) { p[0] = __builtin_tanf(p[1]); }
//= tgl | | refuses | fails

// An empty asm statement with an operand.
kernel void k(global int *p) { int x = p[0]; __asm__ volatile("" : "+r"(x)); p[1] = x; }
//= tgl | | builds | builds

// half after its extension has been disabled.
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
kernel void k(global float *p) { half h = p[0]; p[1] = h * h; }
//= tgl | | refuses | fails

// NULL as an integer.
kernel void k(global int *p) { int x = NULL; global int *q = NULL; p[0] = x + (q == NULL); }
//= tgl | -Werror | builds | builds

// A channel type of OpenCL 2.1.
kernel void k(global int *p) { p[0] = CLK_UNORM_INT_101010_2; }
//= tgl | -cl-std=CL3.0 | refuses | refused 2

// printf of a float, where nothing warns of it.
kernel void k(global float *p) { printf("%f\n", p[0]); }
//= tgl | -Werror -w | builds | builds
//= skl | -Werror | builds | builds

// ctz in a function that nothing calls.
int unused(int x) { return ctz(x); }
kernel void k(global int *p) { p[0] = 1; }
//= tgl | | builds | builds
