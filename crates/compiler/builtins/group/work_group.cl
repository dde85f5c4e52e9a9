// The work-group functions. Each sub-group reduces its own values into a slot in local memory. Between
// two barriers, the first sub-group adds up the slots, so that no other has to.
//
// OpenCL C declares only some of these overloads. The rest serve SPIR-V's group instructions.
#include "lanes.h"

// Returns local memory with two shared words, and then one word for each sub-group.
// src/library/generate/group.rs defines it.
local ulong *SG_PURE __work_group_scratch(void);

// Whatever a sub-group may write as soon as it leaves one call, the others no longer read in that call.
#define WORD(T, index) (*(local T *)&__work_group_scratch()[index])
#define BROADCAST(T) WORD(T, 0)
#define SUM(T) WORD(T, 1)
#define SLOT(T, sub_group) WORD(T, 2 + (sub_group))

// Returns the reduction over all sub-groups or, for a scan, over those before this one.
#define TOTAL(T)                                                                                   \
    SHARED_HELPER T total(uint op, T identity, T x, bool is_scan) {                                \
        T own = __sg_reduce(op, x), sum = identity;                                                \
        if (LANE == 0)                                                                             \
            SLOT(T, get_sub_group_id()) = own;                                                     \
        __sg_barrier();                                                                            \
        if (get_sub_group_id() == 0 && LANE == 0) {                                                \
            _Pragma("nounroll") for (uint slot = 0; slot < get_num_sub_groups(); slot++) {         \
                T next = combine(op, sum, SLOT(T, slot));                                          \
                if (is_scan)                                                                       \
                    SLOT(T, slot) = sum;                                                           \
                sum = next;                                                                        \
            }                                                                                      \
            SUM(T) = sum;                                                                          \
        }                                                                                          \
        __sg_barrier();                                                                            \
        return is_scan ? SLOT(T, get_sub_group_id()) : SUM(T);                                     \
    }
EACH_SCALAR(TOTAL)

#define COLLECTIVES(T, name, op, identity, value)                                                  \
    T BUILTIN work_group_reduce_##name(T x) {                                                      \
        return total(op, (T)(identity), value, false);                                             \
    }                                                                                              \
    T BUILTIN work_group_scan_inclusive_##name(T x) {                                              \
        T before = total(op, (T)(identity), value, true);                                          \
        return combine(op, before, __sg_scan(op, value));                                          \
    }                                                                                              \
    T BUILTIN work_group_scan_exclusive_##name(T x) {                                              \
        T before = total(op, (T)(identity), value, true);                                          \
        T in_sub_group = __sg_shuffle(__sg_scan(op, value), LANE - 1);                             \
        return LANE == 0 ? before : combine(op, before, in_sub_group);                             \
    }
EACH_OPERATION(COLLECTIVES)

int BUILTIN work_group_all(int predicate) { return work_group_reduce_min((int)(predicate != 0)); }
int BUILTIN work_group_any(int predicate) { return work_group_reduce_max((int)(predicate != 0)); }

#define BROADCASTS(T)                                                                              \
    HELPER T broadcast(T value, bool is_source) {                                                  \
        if (is_source)                                                                             \
            BROADCAST(T) = value;                                                                  \
        __sg_barrier();                                                                            \
        value = BROADCAST(T);                                                                      \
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
