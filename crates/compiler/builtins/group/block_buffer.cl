// Intel's block reads, writes and prefetches of global and local memory.
#include "block.h"

global void *SG_CONVERGENT __sg_first(const global void *pointer);

// All lanes pass the same pointer. `__sg_first` tells the back end so, which makes each access one
// SIMD instruction.
#define ACCESSES(T, V, count, suffix)                                                              \
    V BUILTIN intel_sub_group_block_read##suffix(const global T *pointer) {                        \
        global T *own = (global T *)__sg_first(pointer) + LANE;                                    \
        V block;                                                                                   \
        FOR_ITEMS(count, ITEM(T) = own[k * LANES]);                                                \
        return block;                                                                              \
    }                                                                                              \
    void BUILTIN intel_sub_group_block_write##suffix(global T *pointer, V block) {                 \
        global T *own = (global T *)__sg_first(pointer) + LANE;                                    \
        FOR_ITEMS(count, own[k * LANES] = ITEM(T));                                                \
    }
EACH_BLOCK(ACCESSES)

// A prefetch does nothing. The call of `__sg_first` leaves no code, but shows that it is a function
// of the sub-group.
#define PREFETCH(T, V, count, suffix)                                                              \
    void BUILTIN intel_sub_group_block_prefetch##suffix(const global T *pointer) {                 \
        __sg_first(pointer);                                                                       \
    }
EACH_MEDIA_BLOCK(PREFETCH)
BLOCKS_TO_8(PREFETCH, ulong, _ul)
