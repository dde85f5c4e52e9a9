// The functions of `cl_intel_subgroup_2d_block_io`, which move blocks of a matrix in global memory.
//
// An element outside the matrix is read as 0, and is not written. Most blocks lie wholly inside,
// and take a path that tests no element.
#include "../group/lanes.h"
#include "forms.h"

// Nothing else is allowed, so the results at other sub-group sizes mean nothing.
#define SUB_GROUP_SIZE 16

global void *SG_CONVERGENT __sg_first(const global void *pointer);

#define MATRIX global void *base, int width, int height, int pitch, int2 corner

// A matrix, and the corner of a call's blocks. `width`, `pitch` and `x` count bytes.
typedef struct {
    global uchar *base;
    uint width, height;
    int pitch, x, y;
} Window;

// All lanes pass the same arguments. `__sg_first` tells the back end so, which makes the access to
// a row one SIMD instruction. No matrix is larger than 2^24, so a corner beyond 2^26 may be moved
// there, and nothing overflows.
HELPER Window window_of(MATRIX, int bits) {
    int x = __sg_first(corner.x), y = __sg_first(corner.y), far = 1 << 26;
    x = __builtin_elementwise_max(-far, __builtin_elementwise_min(x, far));
    y = __builtin_elementwise_max(-far, __builtin_elementwise_min(y, far));
    return (Window){__sg_first(base), __sg_first(width), __sg_first(height), __sg_first(pitch),
                    x * (bits / 8), y};
}

HELPER bool has_inside(Window w, uint bytes, uint rows) {
    return (w.x >= 0) & (w.y >= 0) & (w.x + bytes <= w.width) & (w.y + rows <= w.height);
}

// A position from the corner, in bytes and rows. The lanes share the first part of each.
typedef struct {
    uint across, down, own_across, own_down;
} Place;

HELPER bool is_inside(Window w, Place p) {
    return (w.x + p.across + p.own_across < w.width) & (w.y + p.down + p.own_down < w.height);
}

HELPER global void *address_of(Window w, Place p) {
    global uchar *shared = w.base + (long)(int)(w.y + p.down) * w.pitch + (int)(w.x + p.across);
    return shared + (int)(p.own_down * w.pitch + p.own_across);
}

// Returns the place of a work-item's element `index`, of `size` bytes, in a block whose rows have
// `row_bytes`. If a row is too short for the sub-group, the second half takes the next row.
HELPER Place in_rows(uint block, uint index, uint size, uint row_bytes) {
    bool is_short = row_bytes < size * SUB_GROUP_SIZE;
    uint lane = LANE, middle = SUB_GROUP_SIZE / 2;
    return is_short ? (Place){block * row_bytes, 2 * index, lane % middle * size, lane / middle}
                    : (Place){block * row_bytes, index, lane * size, 0};
}

// Runs `statement` for each `i` below `count`. `WITHIN` tells it whether a place is in the matrix.
// The loops stay rolled, since each access brings the code that tests its bounds.
#define FOR_EACH(count, bytes, rows, statement)                                                    \
    if (LIKELY(has_inside(w, bytes, rows))) {                                                      \
        const bool all_inside = true;                                                              \
        _Pragma("nounroll") for (uint i = 0; i < count; i++) statement                             \
    } else {                                                                                       \
        const bool all_inside = false;                                                             \
        _Pragma("nounroll") for (uint i = 0; i < count; i++) statement                             \
    }
#define WITHIN(place) (all_inside || is_inside(w, place))
#define AT(T, place) (*(global T *)address_of(w, place))

// In a kernel, all that follows `share` is a constant.
#define SHAPE uint bits, uint rows, uint columns, uint blocks, uint count
#define OPEN_WINDOW                                                                                \
    Window w = window_of(base, width, height, pitch, corner, bits);                                \
    uint row_bytes = columns * bits / 8, per_block = count / blocks

// Half of the sub-group gets nothing from a block of one short row.
#define TRANSFERS(T)                                                                               \
    SHARED_HELPER void transfer_read(MATRIX, private T *share, SHAPE) {                            \
        OPEN_WINDOW;                                                                               \
        FOR_EACH(count, blocks * row_bytes, rows, {                                                \
            Place place = in_rows(i / per_block, i % per_block, sizeof(T), row_bytes);             \
            share[i] = (rows > 1 || place.own_down == 0) && WITHIN(place) ? AT(T, place) : 0;      \
        })                                                                                         \
    }                                                                                              \
    SHARED_HELPER void transfer_write(MATRIX, private T *share, SHAPE) {                           \
        OPEN_WINDOW;                                                                               \
        FOR_EACH(per_block, row_bytes, rows, {                                                     \
            Place place = in_rows(0, i, sizeof(T), row_bytes);                                     \
            if (WITHIN(place))                                                                     \
                AT(T, place) = share[i];                                                           \
        })                                                                                         \
    }
TRANSFERS(uchar)
TRANSFERS(ushort)
TRANSFERS(uint)

// Each word has the elements of a work-item's column in `32 / bits` rows, from the lowest bits up.
#define PACKED(T)                                                                                  \
    FOR_EACH(count, blocks * row_bytes, rows, {                                                    \
        uint word = 0;                                                                             \
        _Pragma("unroll") for (uint k = 0; k < 4 / sizeof(T); k++) {                               \
            uint row = i % per_block * (4 / sizeof(T)) + k;                                        \
            Place place = in_rows(i / per_block, row, sizeof(T), row_bytes);                       \
            word |= (WITHIN(place) ? AT(T, place) : 0u) << 8 * sizeof(T) * k;                      \
        }                                                                                          \
        share[i] = word;                                                                           \
    })

SHARED_HELPER void transfer_read_transform(MATRIX, private uint *share, SHAPE) {
    OPEN_WINDOW;
    if (bits == 8) {
        PACKED(uchar)
    } else {
        PACKED(ushort)
    }
}

// A work-item gets one row, or two adjacent ones whose elements then alternate.
SHARED_HELPER void transfer_read_transpose(MATRIX, private uint *share, SHAPE) {
    OPEN_WINDOW;
    uint own_rows = rows / SUB_GROUP_SIZE;
    FOR_EACH(per_block, row_bytes, rows, {
        Place place = ((Place){i / own_rows * sizeof(uint), i % own_rows, 0, LANE * own_rows});
        share[i] = WITHIN(place) ? AT(uint, place) : 0;
    })
}

// The number of `T`s in a work-item's share.
#define COUNT(T, bits, rows, columns, blocks)                                                      \
    (blocks * ((rows * columns * bits / 8 / sizeof(T) + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE))

// The rolled loops work on an array of their own, so that the program's can stay in registers.
#define DEFINE(kind, before, after, T, bits, rows, columns, blocks)                                \
    void BUILTIN __SG_2D_NAME(kind, bits, rows, columns, blocks)(MATRIX, private T *given) {       \
        enum { count = COUNT(T, bits, rows, columns, blocks) };                                    \
        T own[count];                                                                              \
        _Pragma("unroll") for (uint i = 0; i < count; i++) before;                                 \
        transfer##kind(base, width, height, pitch, corner, own, bits, rows, columns, blocks,       \
                       count);                                                                     \
        _Pragma("unroll") for (uint i = 0; i < count; i++) after;                                  \
    }
#define READ(...) DEFINE(_read, , given[i] = own[i], __VA_ARGS__)
#define TRANSFORM(...) DEFINE(_read_transform, , given[i] = own[i], __VA_ARGS__)
#define TRANSPOSE(...) DEFINE(_read_transpose, , given[i] = own[i], __VA_ARGS__)
#define WRITE(...) DEFINE(_write, own[i] = given[i], , __VA_ARGS__)
__SG_EACH_2D_READ(READ)
__SG_EACH_2D_TRANSFORM(TRANSFORM)
__SG_EACH_2D_TRANSPOSE(TRANSPOSE)
__SG_EACH_2D_WRITE(WRITE)

// A prefetch does nothing. The call of `__sg_first` leaves no code, but shows that it is a
// function of the sub-group.
#define PREFETCH(T, bits, rows, columns, blocks)                                                   \
    void BUILTIN __SG_2D_NAME(_prefetch, bits, rows, columns, blocks)(MATRIX) { __sg_first(base); }
__SG_EACH_2D_PREFETCH(PREFETCH)
