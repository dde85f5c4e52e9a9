// The addressing, filtering and conversion of channels that all reads of images share.
#pragma once

#include "format.h"

uint SG_PURE __sg_cast_sampler(sampler_t sampler);

#define ADDRESSING(sampler) ((sampler) & 0xe)
#define NO_SAMPLER CLK_ADDRESS_NONE

// Loads a pixel, or the border. The border has 0 in each stored channel, which `to_color` turns
// into the specified colour. With CLK_ADDRESS_NONE, a coordinate outside the image gets the border
// too.
SHARED_HELPER uint4 fetch(Image image, uint dims, uint sampler, uint level, int3 at) {
    uint mode = ADDRESSING(sampler);
    bool has_border = (mode == CLK_ADDRESS_NONE) | (mode == CLK_ADDRESS_CLAMP);
    bool is_pixel = is_inside(image, dims, level, at);
    if (has_border & !is_pixel)
        return 0;
    if (dims == 2 && is_yuv(image))
        return load_yuv(image, at.x, at.y);
    return load_channels(image, in_memory(image, dims, level, at));
}

// Puts channels in the order RGBA. `one` has the bits of a missing alpha.
SHARED_HELPER uint4 to_color(Image image, uint4 stored, uint one) {
    switch (FIELD(image, CHANNEL_ORDER)) {
    case CLK_RGBA:
    case CLK_sRGBA:
        return stored;
    case CLK_BGRA:
    case CLK_sBGRA:
        return stored.zyxw;
    case CLK_RG:
        return (uint4)(stored.xy, 0, one);
    case NV12:
    case YUYV ... VYUY:
        return (uint4)(stored.xyz, one);
    case CLK_A:
        return (uint4)(0, 0, 0, stored.x);
    case CLK_INTENSITY:
        return stored.xxxx;
    case CLK_LUMINANCE:
        return (uint4)(stored.xxx, one);
    default:
        return (uint4)(stored.x, 0, 0, one);
    }
}

HELPER int4 extend_sign(Image image, uint4 channels) {
    uint unused = 32 - channel_bits(image);
    return as_int4(channels << unused) >> (int)unused;
}

// The argument and the result are on a scale of 0 to 255. The polynomial is a least-squares fit of
// t^0.8 at the 8-bit values, with a relative error below 7e-6.
HELPER float3 srgb_to_linear(float3 encoded) {
#pragma OPENCL FP_CONTRACT ON
    float3 x = encoded * (1 / 255.0f / 1.055f) + 0.055f / 1.055f;
    float3 t = __builtin_elementwise_sqrt(x);
    float3 root = ((-0.1072597f * t + 0.508369841f) * t - 1.03946963f) * t + 1.22515928f;
    root = ((root * t - 0.997144241f) * t + 1.37819067f) * t + 0.0321510598f;
    float3 linear = encoded < 11 ? encoded * (1 / 12.92f) : x * x * root * 255;
    return encoded == 255 ? encoded : linear;
}

// Returns values that can be filtered, in units of `channel_unit`. For an integer format, which is
// never filtered, it returns the bits of the integers.
SHARED_HELPER float4 decode(Image image, uint4 channels) {
    uint type = FIELD(image, CHANNEL_TYPE), order = FIELD(image, CHANNEL_ORDER);
    if (is_signed_integer(image))
        return as_float4(extend_sign(image, channels));
    if (is_unsigned_integer(image) || type == CLK_FLOAT)
        return as_float4(channels);
    half4 halves = as_half4(__builtin_convertvector(channels, ushort4));
    if (type == CLK_HALF_FLOAT)
        return __builtin_convertvector(halves, float4);

    int4 least = -(int)channel_unit(image);
    int4 integers = is_snorm(image) ? __builtin_elementwise_max(extend_sign(image, channels), least)
                                    : as_int4(channels & 0xffffff);
    float4 values = __builtin_convertvector(integers, float4);
    if ((order == CLK_sRGBA) | (order == CLK_sBGRA))
        values.xyz = srgb_to_linear(values.xyz);
    return values;
}

// The product of each unit with its rounded reciprocal is exactly 1, as it must be, apart from the
// 24-bit one. Floats are not multiplied at all, which could flush them.
SHARED_HELPER float4 finish_color(Image image, float4 decoded) {
    float unit = channel_unit(image);
    if (unit != 1)
        decoded = unit > 0xffff ? decoded / unit : decoded * (1 / unit);
    return as_float4(to_color(image, as_uint4(decoded), is_integer(image) ? 1 : as_uint(1.0f)));
}

// A span has the two pixels along one axis that a coordinate lies between, and the second's weight.
// Without linear filtering, `first` is the nearest pixel.
typedef struct {
    int first, second;
    float share;
} Span;

// Follows "Addressing and Filter Modes" in the specification step by step, so as to round as it
// does.
SHARED_HELPER Span span(uint sampler, float coord, int size) {
    uint mode = ADDRESSING(sampler);
    if (mode == CLK_ADDRESS_REPEAT)
        coord -= __builtin_floorf(coord);
    else if (mode == CLK_ADDRESS_MIRRORED_REPEAT)
        coord = __builtin_fabsf(coord - 2 * __builtin_roundevenf(0.5f * coord));
    if (sampler & CLK_NORMALIZED_COORDS_TRUE)
        coord *= size;
    if (sampler & CLK_FILTER_LINEAR)
        coord -= 0.5f;

    // These limits are outside the image, and make the conversion defined even for a NaN.
    float whole = __builtin_floorf(coord), limited = whole > -2 ? whole : -2;
    int first = limited < size ? limited : size, second = first + 1;
    if (mode == CLK_ADDRESS_REPEAT) {
        first = first < 0 ? size - 1 : first < size ? first : 0;
        second = second < size ? second : 0;
    } else if ((mode == CLK_ADDRESS_CLAMP_TO_EDGE) | (mode == CLK_ADDRESS_MIRRORED_REPEAT)) {
        first = clamp_index(first, size);
        second = clamp_index(second, size);
    }
    return (Span){first, second, coord - whole};
}

typedef struct {
    Span x, y, z;
} Box;

HELPER Box box(Image image, uint dims, bool array, uint sampler, uint level, float3 coord) {
    Box box = {.x = span(sampler, coord.x, EXTENT(image, WIDTH, level))};
    if (dims > 1)
        box.y = span(sampler, coord.y, EXTENT(image, HEIGHT, level));
    if (dims > 2)
        box.z = span(sampler, coord.z, EXTENT(image, DEPTH, level));
    if (array) {
        float layer = __builtin_roundevenf(coord.z), last = (int)FIELD(image, ARRAY_SIZE) - 1;
        layer = layer > 0 ? layer : 0;
        box.z.first = layer < last ? layer : last;
    }
    return box;
}

// Integer coordinates can be neither normalised, repeated nor filtered.
SHARED_HELPER uint4 nearest(Image image, uint dims, bool array, uint sampler, int3 at) {
    bool to_edge = ADDRESSING(sampler) == CLK_ADDRESS_CLAMP_TO_EDGE;
    if (to_edge) {
        at.x = clamp_index(at.x, FIELD(image, WIDTH));
        at.y = dims > 1 ? clamp_index(at.y, FIELD(image, HEIGHT)) : at.y;
        at.z = dims > 2 ? clamp_index(at.z, FIELD(image, DEPTH)) : at.z;
    }
    if (array)
        at.z = clamp_index(at.z, FIELD(image, ARRAY_SIZE));
    return fetch(image, dims, to_edge ? CLK_ADDRESS_CLAMP_TO_EDGE : CLK_ADDRESS_CLAMP, 0, at);
}

HELPER float4 sample(Image image, uint dims, bool array, uint sampler, int3 at) {
    return finish_color(image, decode(image, nearest(image, dims, array, sampler, at)));
}

// Bit `bit` of `corner` says on which side along `axis` that corner of the box lies.
#define INDEX(axis, bit) (corner & bit ? around.axis.second : around.axis.first)
#define WEIGHT(axis, bit)                                                                          \
    (corners <= bit ? 1 : corner & bit ? around.axis.share : 1 - around.axis.share)

// The loop below cannot be unrolled until a kernel is built, which clang would warn about.
#pragma clang diagnostic ignored "-Wpass-failed"

// One loop serves both filters and all dimensions, so that a call inlines one copy of the code for
// all formats. It is unrolled once the sampler and the format are known.
SHARED_HELPER float4 sample_level(Image image, uint dims, bool array, uint sampler, uint level,
                                  float3 coord) {
#pragma OPENCL FP_CONTRACT ON
    if (is_integer(image))
        sampler &= ~CLK_FILTER_LINEAR;
    Box around = box(image, dims, array, sampler, level, coord);
    uint corners = sampler & CLK_FILTER_LINEAR ? 1 << dims : 1, corner = 0;
    float4 sum = 0;
#pragma clang loop unroll(full)
    do {
        int3 at = (int3)(INDEX(x, 1), INDEX(y, 2), INDEX(z, 4));
        float4 value = decode(image, fetch(image, dims, sampler, level, at));
        float weight = WEIGHT(x, 1) * WEIGHT(y, 2) * WEIGHT(z, 4);
        sum = corners == 1 ? value : corner == 0 ? value * weight : value * weight + sum;
    } while (++corner < corners);
    return finish_color(image, sum);
}

HELPER float4 sample(Image image, uint dims, bool array, uint sampler, float3 coord) {
    return sample_level(image, dims, array, sampler, 0, coord);
}

// Each of these takes the arguments of `sample`.
#define AS_FLOAT(...) sample(__VA_ARGS__)
#define AS_DEPTH(...) sample(__VA_ARGS__).x
#define AS_HALF(...) __builtin_convertvector(sample(__VA_ARGS__), half4)
#define AS_UINT(...) as_uint4(sample(__VA_ARGS__))
#define AS_INT(...) as_int4(sample(__VA_ARGS__))

#define EACH_COLOR(F, ...)                                                                         \
    F(float4, read_imagef, AS_FLOAT, __VA_ARGS__)                                                  \
    F(half4, read_imageh, AS_HALF, __VA_ARGS__)                                                    \
    F(int4, read_imagei, AS_INT, __VA_ARGS__)                                                      \
    F(uint4, read_imageui, AS_UINT, __VA_ARGS__)
