// Intel's block reads and writes of images, and `cl_intel_media_block_io`.
//
// They see an image as rows of bytes. Beyond an edge, a read repeats the nearest pixel and a write
// is dropped.
#include "block.h"
#include "image/format.h"

HELPER uint row_bytes(Image image) { return FIELD(image, WIDTH) * pixel_bytes(image); }

HELPER bool fits(Image image, int x, uint bytes) {
    return (x >= 0) & ((uint)x + bytes <= row_bytes(image));
}

#define ITEM_ACCESS(T)                                                                             \
    typedef T Unaligned_##T __attribute__((aligned(1)));                                           \
    SHARED_HELPER T read_##T(Image image, int x, int y) {                                          \
        Image row = image + clamp_index(y, FIELD(image, HEIGHT)) * FIELD(image, ROW_PITCH);        \
        if (LIKELY(fits(image, x, sizeof(T))))                                                     \
            return *(global Unaligned_##T *)(row + x);                                             \
        uint pixel = pixel_bytes(image), last = row_bytes(image) - pixel;                          \
        T item = 0;                                                                                \
        _Pragma("nounroll") for (uint byte = 0; byte < sizeof(T); byte++) {                        \
            uint at = x + byte, start = clamp_index(at & -pixel, last + 1);                        \
            item |= (T)row[start + (at & (pixel - 1))] << 8 * byte;                                \
        }                                                                                          \
        return item;                                                                               \
    }                                                                                              \
    SHARED_HELPER void write_##T(Image image, int x, int y, T item) {                              \
        if ((uint)y >= FIELD(image, HEIGHT))                                                       \
            return;                                                                                \
        Image row = image + y * FIELD(image, ROW_PITCH);                                           \
        if (LIKELY(fits(image, x, sizeof(T)))) {                                                   \
            *(global Unaligned_##T *)(row + x) = item;                                             \
            return;                                                                                \
        }                                                                                          \
        _Pragma("nounroll") for (uint byte = 0; byte < sizeof(T); byte++) {                        \
            if (x + byte < row_bytes(image))                                                       \
                row[x + byte] = item >> 8 * byte;                                                  \
        }                                                                                          \
    }
EACH_UNSIGNED(ITEM_ACCESS)

// All lanes pass the same corner.
#define X_AT(T, column) (__sg_first(corner.x) + (column) * (uint)sizeof(T))
#define Y_AT(row) (__sg_first(corner.y) + (row))

// Each work-item reads or writes one column of the block.
#define ACCESSES(T, V, count, suffix)                                                              \
    V BUILTIN intel_sub_group_block_read##suffix(read_only image2d_t handle, int2 corner) {        \
        Image image = __sg_cast_image(handle);                                                     \
        uint x = X_AT(T, LANE), y = Y_AT(0);                                                       \
        V block;                                                                                   \
        FOR_ITEMS(count, ITEM(T) = read_##T(image, x, y + k));                                     \
        return block;                                                                              \
    }                                                                                              \
    void BUILTIN intel_sub_group_block_write##suffix(write_only image2d_t handle, int2 corner,     \
                                                     V block) {                                    \
        Image image = __sg_cast_image(handle);                                                     \
        uint x = X_AT(T, LANE), y = Y_AT(0);                                                       \
        FOR_ITEMS(count, write_##T(image, x, y + k, ITEM(T)));                                     \
    }
EACH_BLOCK(ACCESSES)

// The items of the region are dealt out to the lanes in row-major order.
#define POSITION (k * LANES + LANE)
#define X_AND_Y(T) x + POSITION % width * sizeof(T), y + POSITION / width
#define MEDIA_ACCESSES(T, V, count, suffix)                                                        \
    V BUILTIN intel_sub_group_media_block_read##suffix(int2 corner, int width, int height,         \
                                                       read_only image2d_t handle) {               \
        Image image = __sg_cast_image(handle);                                                     \
        uint x = X_AT(T, 0), y = Y_AT(0);                                                          \
        V block;                                                                                   \
        FOR_ITEMS(count, ITEM(T) = read_##T(image, X_AND_Y(T)));                                   \
        return block;                                                                              \
    }                                                                                              \
    void BUILTIN intel_sub_group_media_block_write##suffix(int2 corner, int width, int height,     \
                                                           V block, write_only image2d_t handle) { \
        Image image = __sg_cast_image(handle);                                                     \
        uint x = X_AT(T, 0), y = Y_AT(0), area = (uint)width * height;                             \
        FOR_ITEMS(count, if (POSITION < area) write_##T(image, X_AND_Y(T), ITEM(T)));              \
    }
EACH_MEDIA_BLOCK(MEDIA_ACCESSES)
