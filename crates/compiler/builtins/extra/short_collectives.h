// Declares the sub-group functions for `short` under the names that have no `intel_`.

#ifdef cl_intel_subgroups

#define __SG_SHORT __attribute__((__overloadable__, __convergent__))
#define __SG_SHORT_REDUCTION(T, op)                                                                \
    T __SG_SHORT sub_group_reduce##op(T);                                                          \
    T __SG_SHORT sub_group_scan_inclusive##op(T);                                                  \
    T __SG_SHORT sub_group_scan_exclusive##op(T);
#define __SG_SHORT_COLLECTIVES(T)                                                                  \
    T __SG_SHORT sub_group_broadcast(T, uint);                                                     \
    __SG_SHORT_REDUCTION(T, _add) __SG_SHORT_REDUCTION(T, _min) __SG_SHORT_REDUCTION(T, _max)

__SG_SHORT_COLLECTIVES(short)
__SG_SHORT_COLLECTIVES(ushort)

#endif
