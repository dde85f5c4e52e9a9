// The pipe functions, under the names that clang gives them. Clang appends the size and the
// alignment of a packet to their arguments.
//
// A pipe is a ring of packets. Readers and writers each count the packets that they have ever
// reserved, and may go only as far as the other side has finished.
//
// This file calls functions that return size_t. Naming that type here makes the build script
// compile the file for both pointer widths.
#include "library.h"

// The counts of packets that either the readers or the writers keep.
typedef struct {
    atomic_ulong reserved;
    atomic_ulong committed;
    // All reservations before this one are committed.
    atomic_ulong finished;
} Side;

// The memory of a pipe. `PIPE_HEADER_SIZE`, in crates/abi/src/service.rs, says how it starts out.
typedef struct {
    ulong capacity;
    Side readers, writers;
    uchar packets[] __attribute__((aligned(PIPE_HEADER_SIZE)));
} Ring;

// The two kinds of pipe differ in type but not in their mangled name, so each has its own cast.
global Ring *SG_PURE __sg_cast_read_pipe(read_only pipe int handle);
global Ring *SG_PURE __sg_cast_write_pipe(write_only pipe int handle);
#define RING(verb) __sg_cast_##verb##_pipe(handle)

// A reservation has the number of its packets in the upper half and its first slot in the lower.
#define NO_RESERVATION ULONG_MAX
reserve_id_t SG_PURE __sg_cast_reserve_id(ulong reservation);
ulong SG_PURE __sg_cast_reservation(reserve_id_t id);

bool BUILTIN is_valid_reserve_id(reserve_id_t id) {
    return __sg_cast_reservation(id) != NO_RESERVATION;
}

HELPER global Side *side(global Ring *ring, bool writes) {
    return writes ? &ring->writers : &ring->readers;
}

SHARED_HELPER ulong reserve(global Ring *ring, bool writes, uint count) {
    global atomic_ulong *reserved = &side(ring, writes)->reserved;
    ulong first = atomic_load(reserved);
    do {
        ulong end = atomic_load(&side(ring, !writes)->finished) + (writes ? ring->capacity : 0);
        if (first + count > end)
            return NO_RESERVATION;
    } while (!atomic_compare_exchange_strong(reserved, &first, first + count));
    return (ulong)count << 32 | first % ring->capacity;
}

SHARED_HELPER void commit(global Ring *ring, bool writes, ulong reservation) {
    if (reservation == NO_RESERVATION)
        return;
    global Side *own = side(ring, writes);
    ulong count = reservation >> 32, committed = atomic_fetch_add(&own->committed, count) + count;
    if (committed == atomic_load(&own->reserved))
        atomic_fetch_max(&own->finished, committed);
}

HELPER int transfer(global Ring *ring, bool writes, ulong reservation, uint index, void *data,
                    uint size) {
    if (reservation == NO_RESERVATION || index >= reservation >> 32)
        return -1;
    ulong slot = (ulong)(uint)reservation + index;
    slot -= slot < ring->capacity ? 0 : ring->capacity;
    global uchar *packet = ring->packets + slot * size;
    if (writes)
        __builtin_memcpy(packet, data, size);
    else
        __builtin_memcpy(data, packet, size);
    return 0;
}

// The first work-item acts for a whole work-group or sub-group.
#define GROUP_FUNCTIONS(verb, access, writes, group, member)                                       \
    reserve_id_t __##group##_reserve_##verb##_pipe(access pipe int handle, uint count, uint size,  \
                                                   uint align) {                                   \
        ulong reservation = member == 0 ? reserve(RING(verb), writes, count) : 0;                  \
        return __sg_cast_reserve_id(group##_broadcast(reservation, 0));                            \
    }                                                                                              \
    void __##group##_commit_##verb##_pipe(access pipe int handle, reserve_id_t id, uint size,      \
                                          uint align) {                                            \
        group##_barrier(CLK_GLOBAL_MEM_FENCE);                                                     \
        if (member == 0)                                                                           \
            commit(RING(verb), writes, __sg_cast_reservation(id));                                 \
    }

#define FUNCTIONS(verb, access, writes, suffix)                                                    \
    int __##verb##_pipe_2(access pipe int handle, void *data, uint size, uint align) {             \
        global Ring *ring = RING(verb);                                                            \
        ulong reservation = reserve(ring, writes, 1);                                              \
        int status = transfer(ring, writes, reservation, 0, data, size);                           \
        commit(ring, writes, reservation);                                                         \
        return status;                                                                             \
    }                                                                                              \
    int __##verb##_pipe_4(access pipe int handle, reserve_id_t id, uint index, void *data,         \
                          uint size, uint align) {                                                 \
        ulong reservation = __sg_cast_reservation(id);                                             \
        return transfer(RING(verb), writes, reservation, index, data, size);                       \
    }                                                                                              \
    reserve_id_t __reserve_##verb##_pipe(access pipe int handle, uint count, uint size,            \
                                         uint align) {                                             \
        return __sg_cast_reserve_id(reserve(RING(verb), writes, count));                           \
    }                                                                                              \
    void __commit_##verb##_pipe(access pipe int handle, reserve_id_t id, uint size, uint align) {  \
        commit(RING(verb), writes, __sg_cast_reservation(id));                                     \
    }                                                                                              \
    uint __get_pipe_max_packets_##suffix(access pipe int handle, uint size, uint align) {          \
        return RING(verb)->capacity;                                                               \
    }                                                                                              \
    uint __get_pipe_num_packets_##suffix(access pipe int handle, uint size, uint align) {          \
        global Ring *ring = RING(verb);                                                            \
        ulong read = atomic_load(&ring->readers.committed);                                        \
        return atomic_load(&ring->writers.committed) - read;                                       \
    }                                                                                              \
    GROUP_FUNCTIONS(verb, access, writes, work_group, get_local_linear_id())                       \
    GROUP_FUNCTIONS(verb, access, writes, sub_group, get_sub_group_local_id())
FUNCTIONS(read, read_only, false, ro)
FUNCTIONS(write, write_only, true, wo)
