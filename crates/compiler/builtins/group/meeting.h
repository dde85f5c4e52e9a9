// Lets some sub-groups of a work-group wait for each other, while the rest go on.
//
// A barrier of the back end is for the whole work-group. So a sub-group waits by polling local
// memory, and the back end runs the other sub-groups between two polls. They all run on one thread,
// which is why nothing here needs to be atomic.
#pragma once

#include "lanes.h"
#include "service.h"

// The devices that have these functions allow 1024 work-items, in sub-groups of at least 8.
#define MOST_SUB_GROUPS 128
// Intel's GPUs have 32 named barriers for a work-group.
#define LASTING_BARRIERS 64

// This has the name and the size that Intel's compiler gives it.
typedef struct {
    // So many sub-groups meet at the barrier.
    uint count;
    // So many of them are waiting there.
    uint waiting;
    // They have met so many times.
    uint phase;
} __namedBarrier;

typedef struct {
    // After `patience` polls without an arrival, the sub-groups are taken to be in a deadlock.
    uint polls, patience;
    uint barriers_made;
    __namedBarrier barriers[2 * LASTING_BARRIERS];
    // Each sub-group has called so many split matrix functions. It can be one call ahead of its
    // partner, so its rows of the last two calls are kept.
    uint turns[MOST_SUB_GROUPS];
    uint halves[MOST_SUB_GROUPS][2][4][8];
} Meetings;

// Returns the work-group's state. src/library/generate/group.rs defines it, and has its size.
local Meetings *SG_PURE __meetings(void);
_Static_assert(sizeof(Meetings) <= 35 * 1024, "the variable is too small");

// Returns when another sub-group has raised `counter` to `goal`. The counter may wrap.
SHARED_HELPER void wait_until_reaches(volatile local uint *counter, uint goal) {
    local Meetings *all = __meetings();
    all->polls = 0;
    __sg_lane_barrier();
    while ((int)(*counter - goal) < 0) {
        if (UNLIKELY(++all->polls > all->patience)) {
            call_driver(SERVICE_DEADLOCK, 0);
            __sg_stop();
        }
        __sg_lane_barrier();
    }
    __sg_lane_barrier();
}
