// The named barriers of `cl_khr_subgroup_named_barrier`, and the start of a kernel in which
// sub-groups meet.
#include "meeting.h"

local void *SG_CONVERGENT __sg_first(local void *pointer);

// The compiler calls this at the start of the kernel.
void BUILTIN __start_meetings(uint patience) {
    local Meetings *all = __meetings();
    all->patience = patience;
    all->barriers_made = 0;
    all->turns[get_sub_group_id() % MOST_SUB_GROUPS] = 0;
    // The last of an odd number of sub-groups has no partner, which must never seem to arrive.
    all->turns[(get_sub_group_id() ^ 1) % MOST_SUB_GROUPS] = 0;
    __sg_barrier();
}

// The first barriers last as long as the work-group. Later ones, which only a loop can make on the
// real device, take the remaining places in turn.
local __namedBarrier *BUILTIN named_barrier_init(int count) {
    local Meetings *all = __meetings();
    uint made = all->barriers_made;
    uint place = made < LASTING_BARRIERS ? made : LASTING_BARRIERS + made % LASTING_BARRIERS;
    __sg_barrier();
    if (get_sub_group_id() == 0) {
        all->barriers_made = made + 1;
        all->barriers[place] = (__namedBarrier){.count = count};
    }
    __sg_barrier();
    return &all->barriers[place];
}

void BUILTIN work_group_named_barrier(local __namedBarrier *barrier, cl_mem_fence_flags flags) {
    barrier = (local __namedBarrier *)__sg_first((local void *)barrier);
    uint phase = barrier->phase, waiting = barrier->waiting + 1;
    bool is_last = waiting >= barrier->count;
    barrier->waiting = is_last ? 0 : waiting;
    barrier->phase = phase + is_last;
    wait_until_reaches(&barrier->phase, phase + 1);
}

void BUILTIN work_group_named_barrier(local __namedBarrier *barrier, cl_mem_fence_flags flags,
                                      memory_scope scope) {
    atomic_work_item_fence(flags, memory_order_acq_rel, scope);
    work_group_named_barrier(barrier, flags);
}
