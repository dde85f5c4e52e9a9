// Declares the work-item and work-group functions of OpenCL C 2.0 for the versions before it.

#define __SG_QUERY __attribute__((__overloadable__, __const__))
#define __SG_GROUP __attribute__((__overloadable__, __convergent__))

size_t __SG_QUERY get_enqueued_local_size(uint);
size_t __SG_QUERY get_global_linear_id(void);
size_t __SG_QUERY get_local_linear_id(void);

void __SG_GROUP work_group_barrier(cl_mem_fence_flags);
int __SG_GROUP work_group_all(int);
int __SG_GROUP work_group_any(int);

#define __SG_GROUP_REDUCTION(T, op)                                                                \
    T __SG_GROUP work_group_reduce##op(T);                                                         \
    T __SG_GROUP work_group_scan_inclusive##op(T);                                                 \
    T __SG_GROUP work_group_scan_exclusive##op(T);
#define __SG_GROUP_COLLECTIVES(T)                                                                  \
    T __SG_GROUP work_group_broadcast(T, size_t);                                                  \
    T __SG_GROUP work_group_broadcast(T, size_t, size_t);                                          \
    T __SG_GROUP work_group_broadcast(T, size_t, size_t, size_t);                                  \
    __SG_GROUP_REDUCTION(T, _add) __SG_GROUP_REDUCTION(T, _min) __SG_GROUP_REDUCTION(T, _max)

__SG_GROUP_COLLECTIVES(int)
__SG_GROUP_COLLECTIVES(uint)
__SG_GROUP_COLLECTIVES(long)
__SG_GROUP_COLLECTIVES(ulong)
__SG_GROUP_COLLECTIVES(float)
#ifdef cl_khr_fp64
__SG_GROUP_COLLECTIVES(double)
#endif
