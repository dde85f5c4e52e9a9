// Lets a C++ compiler compile the OpenCL C that the text generator writes. `runtime.c` runs it.

#include "runtime.h"

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long size_t;
typedef unsigned long uintptr_t;

// Vectors. They have the alignment that they have in OpenCL C.

template <class T> struct alignas(2 * sizeof(T)) Vector2 { T s0, s1; };
template <class T> struct alignas(4 * sizeof(T)) Vector4 { T s0, s1, s2, s3; };
typedef Vector4<uint> uint4;

template <class T> Vector2<T> vload2(size_t i, const T *p) { return {p[2 * i], p[2 * i + 1]}; }
template <class T> Vector4<T> vload4(size_t i, const T *p) {
    return {p[4 * i], p[4 * i + 1], p[4 * i + 2], p[4 * i + 3]};
}
template <class T> void vstore2(Vector2<T> v, size_t i, T *p) { p[2 * i] = v.s0, p[2 * i + 1] = v.s1; }
template <class T> void vstore4(Vector4<T> v, size_t i, T *p) {
    p[4 * i] = v.s0, p[4 * i + 1] = v.s1, p[4 * i + 2] = v.s2, p[4 * i + 3] = v.s3;
}
template <class T> Vector2<T> operator~(Vector2<T> v) { return {T(~v.s0), T(~v.s1)}; }
template <class T> Vector4<T> operator~(Vector4<T> v) { return {T(~v.s0), T(~v.s1), T(~v.s2), T(~v.s3)}; }

// Reinterpretation.

template <class To, class From> To reinterpret(From from) {
    To to;
    static_assert(sizeof to == sizeof from);
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}
#define as_uint(x) reinterpret<uint>(x)
#define as_float(x) reinterpret<float>(x)

// The kernels only ever widen a half, so this returns a float.
inline float as_half(ushort bits) {
    uint exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 0    ? fraction * 0x1p-24f
                 : exponent == 31 ? as_float(0x7f800000 | fraction << 13)
                                  : as_float((exponent + 112) << 23 | fraction << 13);
    return bits >> 15 ? -size : size;
}

// Integer functions.

template <class T> constexpr int bits_of = 8 * sizeof(T);
template <class T> ulong zero_extended(T x) { return (ulong)x & ~0UL >> (64 - bits_of<T>); }
template <class T> T saturated(__int128 x) {
    __int128 count = (__int128)1 << bits_of<T>, least = T(-1) < 0 ? -count / 2 : 0;
    return x < least ? least : x >= least + count ? least + count - 1 : x;
}

template <class T> T min(T a, T b) { return a < b ? a : b; }
template <class T> T max(T a, T b) { return a < b ? b : a; }
template <class T> T add_sat(T a, T b) { return saturated<T>((__int128)a + b); }
template <class T> T sub_sat(T a, T b) { return saturated<T>((__int128)a - b); }
template <class T> T hadd(T a, T b) { return ((__int128)a + b) >> 1; }
template <class T> T rhadd(T a, T b) { return ((__int128)a + b + 1) >> 1; }
template <class T> T mul_hi(T a, T b) { return (unsigned __int128)a * (unsigned __int128)b >> bits_of<T>; }
template <class T> T bitselect(T a, T b, T c) { return (a & ~c) | (b & c); }
template <class T> T popcount(T a) { return __builtin_popcountl(zero_extended(a)); }
template <class T> T clz(T a) { return a ? __builtin_clzl(zero_extended(a)) - (64 - bits_of<T>) : bits_of<T>; }
template <class T> T rotate(T a, T b) {
    int by = b & (bits_of<T> - 1);
    return by ? zero_extended(a) << by | zero_extended(a) >> (bits_of<T> - by) : a;
}

// Each program has a namespace, in which its own overloads would otherwise hide these.
#define USE_BUILT_INS \
    using ::min, ::max, ::add_sat, ::sub_sat, ::hadd, ::rhadd, ::mul_hi, ::bitselect, ::popcount, ::clz, ::rotate;

// Atomic functions. Only one work-item runs at a time.

inline uint atomic_xchg(volatile uint *p, uint value) {
    uint old = *p;
    *p = value;
    return old;
}
inline uint atomic_add(volatile uint *p, uint value) { return atomic_xchg(p, *p + value); }
inline uint atomic_or(volatile uint *p, uint value) { return atomic_xchg(p, *p | value); }
inline uint atomic_cmpxchg(volatile uint *p, uint old, uint value) { return atomic_xchg(p, *p == old ? value : *p); }

// Synchronisation and sub-group functions.

enum { CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE = 2 };
inline void mem_fence(int) {}
inline void barrier(int) { wait_at_barrier(); }

template <class T> T intel_sub_group_shuffle(T value, uint lane) {
    ulong bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    exchange(bits);
    bits = offered_by(lane);
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}
template <class T> T sub_group_broadcast(T value, uint lane) { return intel_sub_group_shuffle(value, lane); }

inline uint sum_of_lanes(uint value, uint end) {
    exchange(value);
    uint sum = 0;
    for (uint lane = 0; lane < end; lane++)
        sum += offered_by(lane);
    return sum;
}
inline uint sub_group_reduce_add(uint value) { return sum_of_lanes(value, get_sub_group_size()); }
inline uint sub_group_scan_inclusive_add(uint value) { return sum_of_lanes(value, get_sub_group_local_id() + 1); }
inline uint sub_group_scan_exclusive_add(uint value) { return sum_of_lanes(value, get_sub_group_local_id()); }
inline int sub_group_any(int holds) { return sub_group_reduce_add(holds != 0) != 0; }

// The work-items that enter a block with a `REGION` together also leave it together, as lanes do.
struct Region {
    Region() { enter_region(); }
    ~Region() { leave_region(); }
};
#define REGION Region region

// GCC 12 miscompiles `(c ? p : q)[f().x]`: it copies the subscript into both branches, but makes the
// call in only one. Passing the pointer through a function hides the `?` from the subscript.
template <class T> T *CHOSEN(T *pointer) { return pointer; }

// Address spaces.

template <class T> T *to_global(T *p) { return space_of(p) == GLOBAL_SPACE ? p : nullptr; }
template <class T> T *to_local(T *p) { return space_of(p) == LOCAL_SPACE ? p : nullptr; }
template <class T> T *to_private(T *p) { return space_of(p) == PRIVATE_SPACE ? p : nullptr; }

// Converts the bytes of a kernel's argument to the type of the parameter.
template <class T> struct Argument { static T from(void *bytes) { return *(T *)bytes; } };
template <class T> struct Argument<T *> { static T *from(void *bytes) { return (T *)bytes; } };

template <class... Parameters> void call(void kernel(Parameters...), void **arguments) {
    // The elements of a braced list are evaluated in order, unlike the arguments of a call.
    struct Call { Call(void kernel(Parameters...), Parameters... values) { kernel(values...); } };
    Call{kernel, Argument<Parameters>::from(*arguments++)...};
}

#define kernel
#define global
#define local
#define private
#define constant const
#define LOCAL_VARIABLE static
