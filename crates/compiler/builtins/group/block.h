// Lists the types and widths that Intel's block reads and writes come in.
#pragma once

#include "lanes.h"

// Applies `X(T, V, count, suffix)` to each form: `V` has `count` elements of type `T`.
#define BLOCKS_TO_8(X, T, suffix)                                                                  \
    X(T, T, 1, suffix) X(T, T##2, 2, suffix##2) X(T, T##4, 4, suffix##4) X(T, T##8, 8, suffix##8)
#define BLOCKS_TO_16(X, T, suffix) BLOCKS_TO_8(X, T, suffix) X(T, T##16, 16, suffix##16)
#define EACH_MEDIA_BLOCK(X)                                                                        \
    BLOCKS_TO_16(X, uchar, _uc) BLOCKS_TO_16(X, ushort, _us) BLOCKS_TO_8(X, uint, _ui)
#define EACH_BLOCK(X) EACH_MEDIA_BLOCK(X) BLOCKS_TO_8(X, ulong, _ul) BLOCKS_TO_8(X, uint, )

// Runs `statement` for each `k` below `count`. It may name element `k` of `block` as `ITEM(T)`.
#define FOR_ITEMS(count, statement) _Pragma("unroll") for (uint k = 0; k < count; k++) statement
#define ITEM(T) ((private T *)&block)[k]
