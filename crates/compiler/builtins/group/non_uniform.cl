// The functions of `cl_khr_subgroup_non_uniform_arithmetic` and `cl_khr_subgroup_clustered_reduce`.
// Only the active work-items take part, and a value shuffled from an inactive lane is meaningless.
#include "lanes.h"

#define HELPERS(T)                                                                                 \
    /* Returns the `x` of the nearest active lane before this one. */                              \
    SHARED_HELPER T previous(T x, T otherwise) {                                                   \
        uint before = __sg_ballot(true) & ((1u << LANE) - 1);                                      \
        T found = __sg_shuffle(x, 31 - __builtin_clzg(before, 32));                                \
        return before ? found : otherwise;                                                         \
    }                                                                                              \
    /* Each step joins two runs of lanes. Every active lane of a run holds that run's result. */   \
    SHARED_HELPER T reduce_clusters(uint op, T x, uint size) {                                     \
        uint active = __sg_ballot(true);                                                           \
        size = __sg_first(size < LANES ? size : LANES);                                            \
        _Pragma("nounroll") for (uint run = 1; run < size; run *= 2) {                             \
            uint others = active & ((1u << run) - 1) << ((LANE ^ run) & -run);                     \
            T other = __sg_shuffle(x, __builtin_ctzg(others, 32));                                 \
            x = others ? combine(op, x, other) : x;                                                \
        }                                                                                          \
        return x;                                                                                  \
    }
EACH_SCALAR(HELPERS)

#define COLLECTIVES(T, name, op, identity, value)                                                  \
    T BUILTIN sub_group_non_uniform_reduce_##name(T x) { return __sg_reduce(op, value); }          \
    T BUILTIN sub_group_non_uniform_scan_inclusive_##name(T x) { return __sg_scan(op, value); }    \
    T BUILTIN sub_group_non_uniform_scan_exclusive_##name(T x) {                                   \
        return previous(__sg_scan(op, value), (T)(identity));                                      \
    }                                                                                              \
    T BUILTIN sub_group_clustered_reduce_##name(T x, uint size) {                                  \
        return reduce_clusters(op, value, size);                                                   \
    }
EACH_OPERATION(COLLECTIVES)
