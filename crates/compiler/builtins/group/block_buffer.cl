// Intel's block reads and writes of global and local memory.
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
