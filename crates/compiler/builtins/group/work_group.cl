// The work-group functions. Each sub-group reduces its own values, and the results meet in local
// memory. A second barrier keeps the next call from overwriting them too early.
//
// OpenCL C declares only some of these overloads. The rest serve SPIR-V's group instructions.
#include "lanes.h"

// Returns local memory with one word for each sub-group. src/library/generate/group.rs defines it.
local ulong *SG_PURE __work_group_scratch(void);

#define SLOTS(T) ((local T *)__work_group_scratch())

// Returns the reduction over the first `count` sub-groups.
#define TOTAL(T)                                                                                   \
    SHARED_HELPER T total(uint op, T identity, T x, uint count) {                                  \
        T own = __sg_reduce(op, x), sum = identity;                                                \
        if (LANE == 0)                                                                             \
            SLOTS(T)[get_sub_group_id()] = own;                                                    \
        __sg_barrier();                                                                            \
        _Pragma("nounroll") for (uint slot = 0; slot < count; slot++)                              \
            sum = combine(op, sum, SLOTS(T)[slot]);                                                \
        __sg_barrier();                                                                            \
        return sum;                                                                                \
    }
EACH_SCALAR(TOTAL)

#define COLLECTIVES(T, name, op, identity, value)                                                  \
    T BUILTIN work_group_reduce_##name(T x) {                                                      \
        return total(op, (T)(identity), value, get_num_sub_groups());                              \
    }                                                                                              \
    T BUILTIN work_group_scan_inclusive_##name(T x) {                                              \
        T before = total(op, (T)(identity), value, get_sub_group_id());                            \
        return combine(op, before, __sg_scan(op, value));                                          \
    }                                                                                              \
    T BUILTIN work_group_scan_exclusive_##name(T x) {                                              \
        T before = total(op, (T)(identity), value, get_sub_group_id());                            \
        T in_sub_group = __sg_shuffle(__sg_scan(op, value), LANE - 1);                             \
        return LANE == 0 ? before : combine(op, before, in_sub_group);                             \
    }
EACH_OPERATION(COLLECTIVES)

int BUILTIN work_group_all(int predicate) { return work_group_reduce_min((int)(predicate != 0)); }
int BUILTIN work_group_any(int predicate) { return work_group_reduce_max((int)(predicate != 0)); }

#define BROADCASTS(T)                                                                              \
    HELPER T broadcast(T value, bool is_source) {                                                  \
        if (is_source)                                                                             \
            *SLOTS(T) = value;                                                                     \
        __sg_barrier();                                                                            \
        value = *SLOTS(T);                                                                         \
        __sg_barrier();                                                                            \
        return value;                                                                              \
    }                                                                                              \
    T BUILTIN work_group_broadcast(T value, size_t x) {                                            \
        return broadcast(value, get_local_linear_id() == x);                                       \
    }                                                                                              \
    T BUILTIN work_group_broadcast(T value, size_t x, size_t y) {                                  \
        return work_group_broadcast(value, y * get_local_size(0) + x);                             \
    }                                                                                              \
    T BUILTIN work_group_broadcast(T value, size_t x, size_t y, size_t z) {                        \
        return work_group_broadcast(value, x, z * get_local_size(1) + y);                          \
    }
EACH_SCALAR(BROADCASTS)
