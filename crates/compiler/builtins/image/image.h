// The definitions that the image functions share: the fields of an image, and the image types.
//
// Each function is defined for one access qualifier; the linker adapts it to the others.
#pragma once

#include "library.h"

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#pragma OPENCL EXTENSION cl_khr_depth_images : enable

// An image is represented by the address of its first pixel.
typedef global uchar *Image;

#define FIELD(image, name) __sg_image_field(image, SG_IMAGE_##name)

// Applies `F` to each image type, with the type of its integer and float coordinates, the number
// of its dimensions, and whether it is an array.
#define EACH_SAMPLED_IMAGE(F)                                                                      \
    F(image1d_t, int, float, 1, false)                                                             \
    F(image1d_array_t, int2, float2, 1, true)                                                      \
    F(image2d_t, int2, float2, 2, false)                                                           \
    F(image2d_array_t, int4, float4, 2, true)                                                      \
    F(image3d_t, int4, float4, 3, false)
#define EACH_COLOR_IMAGE(F) EACH_SAMPLED_IMAGE(F) F(image1d_buffer_t, int, float, 1, false)
#define EACH_DEPTH_IMAGE(F)                                                                        \
    F(image2d_depth_t, int2, float2, 2, false)                                                     \
    F(image2d_array_depth_t, int4, float4, 2, true)
#define EACH_IMAGE(F) EACH_COLOR_IMAGE(F) EACH_DEPTH_IMAGE(F)

#define DECLARE_CASTS(T, ...)                                                                      \
    Image SG_PURE __sg_cast_image(read_only T image);                                              \
    Image SG_PURE __sg_cast_image(write_only T image);
EACH_IMAGE(DECLARE_CASTS)

HELPER int clamp_index(int index, int size) {
    return __builtin_elementwise_min(__builtin_elementwise_max(index, 0), size - 1);
}

// `spread` returns coordinates as x, y and a slice or layer. Those that an image lacks are 0.
#define SPREAD(T)                                                                                  \
    HELPER T##3 spread(T coord, bool array) { return (T##3)(coord, 0, 0); }                        \
    HELPER T##3 spread(T##2 coord, bool array) {                                                   \
        return array ? (T##3)(coord.x, 0, coord.y) : (T##3)(coord, 0);                             \
    }                                                                                              \
    HELPER T##3 spread(T##4 coord, bool array) { return coord.xyz; }
SPREAD(int)
SPREAD(float)

// Returns the extent of a mip level, given that of level 0.
HELPER uint at_level(uint extent, uint level) {
    return level == 0 ? extent : __builtin_elementwise_max(extent >> level, 1u);
}
#define EXTENT(image, name, level) at_level(FIELD(image, name), level)

HELPER uint last_level(Image image) {
    return __builtin_elementwise_sub_sat(FIELD(image, LEVELS), 1u);
}

// Turns coordinates in a mip level into those in memory. `ImageLayout` says where a level lies.
HELPER int3 in_memory(Image image, uint dims, uint level, int3 at) {
    uint n = dims == 1   ? FIELD(image, WIDTH)
             : dims == 2 ? FIELD(image, HEIGHT)
                         : FIELD(image, DEPTH);
    int start = 2 * (n - (n >> level)) + level;
    return at + (int3)(dims == 1 ? start : 0, dims == 2 ? start : 0, dims == 3 ? start : 0);
}

// Tells whether a pixel is inside a mip level. It does not test the layer of an array.
HELPER bool is_inside(Image image, uint dims, uint level, int3 at) {
    uint width = EXTENT(image, WIDTH, level), height = EXTENT(image, HEIGHT, level);
    uint depth = EXTENT(image, DEPTH, level);
    return ((uint)at.x < width) & ((dims < 2) | ((uint)at.y < height)) &
           ((dims < 3) | ((uint)at.z < depth));
}
