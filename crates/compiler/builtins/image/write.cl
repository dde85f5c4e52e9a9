// The functions that write images. A write outside the image or its mip level is dropped.
#include "format.h"

SHARED_HELPER void put(Image image, uint dims, bool array, uint level, int3 at, uint4 color) {
    uint order = FIELD(image, CHANNEL_ORDER);
    uint4 channels = order == CLK_BGRA ? color.zyxw : order == CLK_A ? color.wwww : color;
    bool is_pixel = is_inside(image, dims, level, at);
    if (is_pixel & (!array | ((uint)at.z < FIELD(image, ARRAY_SIZE))))
        store_channels(image, in_memory(image, dims, level, at), channels);
}

// Returns the bits of each channel. A value that a channel cannot hold becomes the nearest that it
// can.
SHARED_HELPER uint4 encode(Image image, uint4 words) {
    uint type = FIELD(image, CHANNEL_TYPE), unused = 32 - channel_bits(image);
    if (is_unsigned_integer(image))
        return __builtin_elementwise_min(words, (uint4)(UINT_MAX >> unused));
    if (is_signed_integer(image)) {
        int4 most = INT_MAX >> unused;
        int4 raised = __builtin_elementwise_max(as_int4(words), ~most);
        return as_uint4(__builtin_elementwise_min(raised, most));
    }
    if (type == CLK_FLOAT)
        return words;
    float4 color = as_float4(words);
    if (type == CLK_HALF_FLOAT)
        return __builtin_convertvector(as_ushort4(__builtin_convertvector(color, half4)), uint4);

    // A NaN becomes 0.
    float4 least = is_snorm(image) ? -1 : 0;
    if (is_snorm(image))
        color = color == color ? color : 0;
    color = color > least ? color : least;
    color = color < 1 ? color : 1;
    float4 scaled = __builtin_elementwise_roundeven(color * channel_unit(image));
    return as_uint4(__builtin_convertvector(scaled, int4));
}

HELPER uint4 encode(Image image, int4 color) { return encode(image, as_uint4(color)); }
HELPER uint4 encode(Image image, float4 color) { return encode(image, as_uint4(color)); }
HELPER uint4 encode(Image image, float depth) { return encode(image, (float4)depth); }

HELPER uint4 encode(Image image, half4 color) {
    return encode(image, __builtin_convertvector(color, float4));
}

#define WRITE(name, V, T, I, F, dims, array)                                                       \
    void BUILTIN name(write_only T handle, I coord, V color) {                                     \
        Image image = __sg_cast_image(handle);                                                     \
        put(image, dims, array, 0, spread(coord, array), encode(image, color));                    \
    }
#define WRITE_LEVEL(name, V, T, I, F, dims, array)                                                 \
    void BUILTIN name(write_only T handle, I coord, int level, V color) {                          \
        Image image = __sg_cast_image(handle);                                                     \
        if ((uint)level <= last_level(image))                                                      \
            put(image, dims, array, level, spread(coord, array), encode(image, color));            \
    }
#define EACH_COLOR(F, ...)                                                                         \
    F(write_imagef, float4, __VA_ARGS__)                                                           \
    F(write_imageh, half4, __VA_ARGS__)                                                            \
    F(write_imagei, int4, __VA_ARGS__)                                                             \
    F(write_imageui, uint4, __VA_ARGS__)
#define COLOR_WRITES(...) EACH_COLOR(WRITE, __VA_ARGS__)
#define LEVEL_WRITES(...) EACH_COLOR(WRITE_LEVEL, __VA_ARGS__)
#define DEPTH_WRITES(...)                                                                          \
    WRITE(write_imagef, float, __VA_ARGS__) WRITE_LEVEL(write_imagef, float, __VA_ARGS__)
EACH_COLOR_IMAGE(COLOR_WRITES)
EACH_SAMPLED_IMAGE(LEVEL_WRITES)
EACH_DEPTH_IMAGE(DEPTH_WRITES)
