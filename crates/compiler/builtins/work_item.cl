// The work-item functions, barriers and fences.
#include "library.h"

// `__sg_id` needs a constant dimension, so all three are read. If `dim` is a constant, the
// selections fold away. `beyond` is the result for a dimension that does not exist.
#define DIMENSION_QUERY(name, query, beyond)                                                       \
    size_t BUILTIN name(uint dim) {                                                                \
        size_t x = __sg_id(query, 0), y = __sg_id(query, 1), z = __sg_id(query, 2);                \
        return dim == 0 ? x : dim == 1 ? y : dim == 2 ? z : beyond;                                \
    }
DIMENSION_QUERY(get_global_id, SG_GLOBAL_ID, 0)
DIMENSION_QUERY(get_local_id, SG_LOCAL_ID, 0)
DIMENSION_QUERY(get_group_id, SG_GROUP_ID, 0)
DIMENSION_QUERY(get_global_offset, SG_GLOBAL_OFFSET, 0)
DIMENSION_QUERY(get_global_size, SG_GLOBAL_SIZE, 1)
DIMENSION_QUERY(get_local_size, SG_LOCAL_SIZE, 1)
DIMENSION_QUERY(get_enqueued_local_size, SG_ENQUEUED_LOCAL_SIZE, 1)
DIMENSION_QUERY(get_num_groups, SG_GROUP_COUNT, 1)

#define VOLUME(query) (__sg_id(query, 0) * __sg_id(query, 1) * __sg_id(query, 2))
#define POSITION(dim) (__sg_id(SG_GLOBAL_ID, dim) - __sg_id(SG_GLOBAL_OFFSET, dim))

uint BUILTIN get_work_dim(void) { return __sg_id(SG_WORK_DIM, 0); }
size_t BUILTIN get_local_linear_id(void) { return __sg_id(SG_LOCAL_LINEAR_ID, 0); }
size_t BUILTIN __local_linear_size(void) { return VOLUME(SG_LOCAL_SIZE); }

size_t BUILTIN get_global_linear_id(void) {
    size_t row = POSITION(2) * __sg_id(SG_GLOBAL_SIZE, 1) + POSITION(1);
    return row * __sg_id(SG_GLOBAL_SIZE, 0) + POSITION(0);
}

uint BUILTIN get_max_sub_group_size(void) { return __sg_id(SG_LANES, 0); }
uint BUILTIN get_sub_group_id(void) { return __sg_id(SG_SUB_GROUP_ID, 0); }
uint BUILTIN get_sub_group_local_id(void) { return __sg_id(SG_LANE, 0); }

HELPER uint sub_groups_for(uint items) {
    uint lanes = get_max_sub_group_size();
    return (items + lanes - 1) / lanes;
}

uint BUILTIN get_num_sub_groups(void) { return sub_groups_for(VOLUME(SG_LOCAL_SIZE)); }

uint BUILTIN get_enqueued_num_sub_groups(void) {
    return sub_groups_for(VOLUME(SG_ENQUEUED_LOCAL_SIZE));
}

uint BUILTIN get_sub_group_size(void) {
    uint lanes = get_max_sub_group_size();
    uint left = (uint)VOLUME(SG_LOCAL_SIZE) - get_sub_group_id() * lanes;
    return left < lanes ? left : lanes;
}

// A work-group runs on one thread, so the processor needs a fence only for a wider scope.
HELPER void fence_threads(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    bool shared = flags & (CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE);
    bool wide = scope == memory_scope_device || scope == memory_scope_all_svm_devices;
    if (shared && wide && order == memory_order_seq_cst)
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    else if (shared && wide && order != memory_order_relaxed)
        __atomic_thread_fence(__ATOMIC_ACQ_REL);
}

void BUILTIN atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                    memory_scope scope) {
    __sg_lane_barrier();
    fence_threads(flags, order, scope);
}

// These promise only work-group scope, but programs for OpenCL 1.2 have no other way to publish
// data to another group.
#define FENCE(name)                                                                                \
    void BUILTIN name(cl_mem_fence_flags flags) {                                                  \
        atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_device);                  \
    }
FENCE(mem_fence)
FENCE(read_mem_fence)
FENCE(write_mem_fence)

// Defines both overloads of a barrier, which the statement `wait` implements.
#define BARRIER(name, wait)                                                                        \
    void BUILTIN name(cl_mem_fence_flags flags) { wait; }                                          \
    void BUILTIN name(cl_mem_fence_flags flags, memory_scope scope) {                              \
        fence_threads(flags, memory_order_acq_rel, scope);                                         \
        wait;                                                                                      \
    }
BARRIER(work_group_barrier, __sg_barrier())
BARRIER(sub_group_barrier, __sg_lane_barrier())
// Arriving need do nothing, because every work-item that has come to the wait has also arrived.
BARRIER(intel_work_group_barrier_arrive, )
BARRIER(intel_work_group_barrier_wait, __sg_barrier())

void BUILTIN barrier(cl_mem_fence_flags flags) { __sg_barrier(); }

// A barrier is enough, because each work-item has done its share of a copy before it gets here.
void BUILTIN wait_group_events(int count, event_t *events) { __sg_barrier(); }
