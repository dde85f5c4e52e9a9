// Loads and stores the channels of a pixel, according to the image's format.
//
// The format is nearly always a constant by the time a kernel is optimised, and all but one arm of
// each decision here then folds away. If not, the decisions are the same for all lanes.
//
// As on the GPU, the format alone decides how a channel is converted. A colour is four 32-bit
// words, which hold integers for an integer format and floats for any other. The name of the
// function, such as `read_imagei`, says only as what type the kernel takes those words.
#pragma once

#include "image.h"

// The channel orders of `cl_intel_planar_yuv` and `cl_intel_packed_yuv`.
enum { NV12 = 0x410e, YUYV = 0x4076, UYVY, YVYU, VYUY };

// Pixels are aligned only to their channels.
typedef ushort Packed16 __attribute__((aligned(1)));
typedef uint Packed32 __attribute__((aligned(1)));
typedef uint2 Packed64 __attribute__((aligned(1)));
typedef uint4 Packed128 __attribute__((aligned(1)));

HELPER uint channel_bits(Image image) {
    uint type = FIELD(image, CHANNEL_TYPE);
    bool byte = (type == CLK_SNORM_INT8) | (type == CLK_UNORM_INT8) | (type == CLK_SIGNED_INT8) |
                (type == CLK_UNSIGNED_INT8);
    bool word = (type == CLK_SIGNED_INT32) | (type == CLK_UNSIGNED_INT32) | (type == CLK_FLOAT) |
                (type == CLK_UNORM_INT24);
    return byte ? 8 : word ? 32 : 16;
}

HELPER uint channel_count(Image image) {
    switch (FIELD(image, CHANNEL_ORDER)) {
    case CLK_RG:
    case YUYV ... VYUY:
        return 2;
    case CLK_DEPTH_STENCIL:
        return FIELD(image, CHANNEL_TYPE) == CLK_FLOAT ? 2 : 1;
    case CLK_RGBA:
    case CLK_BGRA:
    case CLK_sRGBA:
    case CLK_sBGRA:
        return 4;
    default:
        return 1;
    }
}

HELPER uint pixel_bytes(Image image) { return channel_count(image) * channel_bits(image) / 8; }

// An image is smaller than 4 GiB, and 32-bit offsets make the cheapest gathers.
HELPER Image pixel_address(Image image, int3 at) {
    uint row = at.y * FIELD(image, ROW_PITCH) + at.z * FIELD(image, SLICE_PITCH);
    return image + (row + at.x * pixel_bytes(image));
}

// Returns the bits of each channel, in the order of memory. The pixel is read with one access,
// since each access may become a gather.
HELPER uint4 load_channels(Image image, int3 at) {
    Image pixel = pixel_address(image, at);
    uint bytes = pixel_bytes(image), bits = channel_bits(image);
    uint4 words = 0;
    if (bytes == 1)
        words.x = *pixel;
    else if (bytes == 2)
        words.x = *(global Packed16 *)pixel;
    else if (bytes == 4)
        words.x = *(global Packed32 *)pixel;
    else if (bytes == 8)
        words.xy = *(global Packed64 *)pixel;
    else
        words = *(global Packed128 *)pixel;

    if (bits == 8)
        return words.xxxx >> (uint4)(0, 8, 16, 24) & 0xff;
    return bits == 16 ? words.xxyy >> (uint4)(0, 16, 0, 16) & 0xffff : words;
}

HELPER bool is_yuv(Image image) {
    uint order = FIELD(image, CHANNEL_ORDER);
    return (order == NV12) | ((order >= YUYV) & (order <= VYUY));
}

// Returns V, Y and U. Two neighbours in a row share their U and V, and in NV12 so do two rows.
SHARED_HELPER uint4 load_yuv(Image image, int x, int y) {
    uint order = FIELD(image, CHANNEL_ORDER), pitch = FIELD(image, ROW_PITCH), left = x & ~1;
    if (order == NV12) {
        uint row = FIELD(image, HEIGHT) + (uint)y / 2;
        uint chroma = *(global Packed16 *)(image + (row * pitch + left));
        return (uint4)(chroma >> 8, image[y * pitch + x], chroma & 0xff, 0);
    }
    uint pair = *(global Packed32 *)(image + (y * pitch + 2 * left));
    bool is_luma_first = (order == YUYV) | (order == YVYU);
    uint luma = is_luma_first ? pair : pair >> 8, chroma = is_luma_first ? pair >> 8 : pair;
    uint2 v_and_u = (uint2)(chroma, chroma >> 16);
    if ((order == YUYV) | (order == UYVY))
        v_and_u = v_and_u.yx;
    return (uint4)(v_and_u.x, luma >> 16 * (x & 1), v_and_u.y, 0) & 0xff;
}

// Stores the low bits of each channel.
HELPER void store_channels(Image image, int3 at, uint4 channels) {
    Image pixel = pixel_address(image, at);
    uint bytes = pixel_bytes(image), bits = channel_bits(image);
    uint4 words = channels;
    if (bits == 8) {
        uint4 placed = (channels & 0xff) << (uint4)(0, 8, 16, 24);
        words.x = placed.x | placed.y | placed.z | placed.w;
    } else if (bits == 16) {
        words.xy = (channels.even & 0xffff) | channels.odd << 16;
    }

    if (bytes == 1)
        *pixel = words.x;
    else if (bytes == 2)
        *(global Packed16 *)pixel = words.x;
    else if (bytes == 4)
        *(global Packed32 *)pixel = words.x;
    else if (bytes == 8)
        *(global Packed64 *)pixel = words.xy;
    else
        *(global Packed128 *)pixel = words;
}

HELPER bool is_snorm(Image image) {
    uint type = FIELD(image, CHANNEL_TYPE);
    return (type == CLK_SNORM_INT8) | (type == CLK_SNORM_INT16);
}

HELPER bool is_signed_integer(Image image) {
    uint type = FIELD(image, CHANNEL_TYPE);
    return (type == CLK_SIGNED_INT8) | (type == CLK_SIGNED_INT16) | (type == CLK_SIGNED_INT32);
}

HELPER bool is_unsigned_integer(Image image) {
    uint type = FIELD(image, CHANNEL_TYPE);
    return (type == CLK_UNSIGNED_INT8) | (type == CLK_UNSIGNED_INT16) |
           (type == CLK_UNSIGNED_INT32);
}

HELPER bool is_integer(Image image) {
    return is_signed_integer(image) || is_unsigned_integer(image);
}

// Returns the value of a channel that stands for 1.0.
HELPER float channel_unit(Image image) {
    uint type = FIELD(image, CHANNEL_TYPE);
    return type == CLK_UNORM_INT8    ? 0xff
           : type == CLK_UNORM_INT16 ? 0xffff
           : type == CLK_UNORM_INT24 ? 0xffffff
           : type == CLK_SNORM_INT8  ? 0x7f
           : type == CLK_SNORM_INT16 ? 0x7fff
                                     : 1;
}
