// The functions that all work-items of a sub-group call together: `cl_khr_subgroups` with its
// extended types, and their `cl_intel_subgroups_short` and `_char` spellings.
#include "lanes.h"

int BUILTIN sub_group_all(int predicate) { return __sg_ballot(!predicate) == 0; }
int BUILTIN sub_group_any(int predicate) { return __sg_ballot(predicate) != 0; }

// All work-items name the same lane. `__sg_first` tells the back end so, and the result is uniform.
#define BROADCAST(T, prefix)                                                                       \
    T BUILTIN prefix##_broadcast(T x, uint lane) { return __sg_shuffle(x, __sg_first(lane)); }
EACH_SCALAR(BROADCAST, sub_group)
BROADCAST(char, intel_sub_group)
BROADCAST(uchar, intel_sub_group)
BROADCAST(short, intel_sub_group)
BROADCAST(ushort, intel_sub_group)

#define COLLECTIVES(prefix, T, name, op, identity)                                                 \
    T BUILTIN prefix##_reduce_##name(T x) { return __sg_reduce(op, x); }                           \
    T BUILTIN prefix##_scan_inclusive_##name(T x) { return __sg_scan(op, x); }                     \
    T BUILTIN prefix##_scan_exclusive_##name(T x) {                                                \
        T before = __sg_shuffle(__sg_scan(op, x), LANE - 1);                                       \
        return LANE == 0 ? (T)(identity) : before;                                                 \
    }
#define KHRONOS(...) COLLECTIVES(sub_group, __VA_ARGS__)
#define INTEL(...) COLLECTIVES(intel_sub_group, __VA_ARGS__)
EACH_WIDE_REDUCTION(KHRONOS)
EACH_NARROW_REDUCTION(KHRONOS)
EACH_NARROW_REDUCTION(INTEL)
