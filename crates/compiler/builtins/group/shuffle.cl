// The shuffles of `cl_intel_subgroups`, `cl_khr_subgroup_shuffle` and
// `cl_khr_subgroup_shuffle_relative`.
#include "lanes.h"

#define SHUFFLES(T)                                                                                \
    T BUILTIN sub_group_shuffle(T x, uint lane) { return __sg_shuffle(x, lane); }                  \
    T BUILTIN sub_group_shuffle_xor(T x, uint mask) { return __sg_shuffle(x, LANE ^ mask); }       \
    T BUILTIN sub_group_shuffle_up(T x, uint delta) { return __sg_shuffle(x, LANE - delta); }      \
    T BUILTIN sub_group_shuffle_down(T x, uint delta) { return __sg_shuffle(x, LANE + delta); }    \
    T BUILTIN intel_sub_group_shuffle(T x, uint lane) { return __sg_shuffle(x, lane); }            \
    T BUILTIN intel_sub_group_shuffle_xor(T x, uint mask) { return __sg_shuffle(x, LANE ^ mask); } \
    T BUILTIN intel_sub_group_shuffle_up(T previous, T current, uint delta) {                      \
        return shuffle_two(current, previous, LANE - delta, LANES);                                \
    }                                                                                              \
    T BUILTIN intel_sub_group_shuffle_down(T current, T next, uint delta) {                        \
        return shuffle_two(current, next, LANE + delta, -LANES);                                   \
    }

// A lane beyond either end of the sub-group wraps round into `other`, which adding `turn` does.
#define SHUFFLE_TWO(T)                                                                             \
    HELPER T shuffle_two(T current, T other, uint lane, uint turn) {                               \
        T near = __sg_shuffle(current, lane), far = __sg_shuffle(other, lane + turn);              \
        return lane < LANES ? near : far;                                                          \
    }

EACH_SCALAR(SHUFFLE_TWO)
EACH_SCALAR(SHUFFLES)
