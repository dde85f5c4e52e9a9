// The functions of `cl_khr_mipmap_image` that read at a level of detail, which is given or follows
// from gradients. The extension leaves the rules to "Texture Minification" in OpenGL's specification.
#include "sample.h"

float BUILTIN log2(float x);

// These are the bits that `Sampler::bits` in the driver puts above those of OpenCL C. Both limits
// count 256ths of a level. The upper one is complemented, and is absent if that leaves 0.
#define BLENDS_LEVELS 0x40
#define LEAST_LOD(sampler) (((sampler) >> 8 & 0xfff) / 256.0f)
#define MOST_LOD(sampler) ((sampler) >> 20 ? (~(sampler) >> 20) / 256.0f : __builtin_inff())

SHARED_HELPER float4 sample(Image image, uint dims, bool array, uint sampler, float3 coord,
                            float lod) {
    uint last = last_level(image);
    // A NaN becomes the lower limit.
    lod = lod > LEAST_LOD(sampler) ? lod : LEAST_LOD(sampler);
    lod = lod < MOST_LOD(sampler) ? lod : MOST_LOD(sampler);
    lod = lod < last ? lod : last;
    bool blends = (sampler & BLENDS_LEVELS) && !is_integer(image);
    uint level = (int)(blends ? lod : __builtin_ceilf(lod - 0.5f));
    float4 finer = sample_level(image, dims, array, sampler, level, coord);
    float share = lod - level;
    if (!blends || share == 0)
        return finer;
    float4 coarser = sample_level(image, dims, array, sampler, level + 1, coord);
    return finer == coarser ? finer : finer * (1 - share) + coarser * share;
}

// The level of detail is the logarithm of the longer gradient's length, in pixels of level 0.
HELPER float4 sample(Image image, uint dims, bool array, uint sampler, float3 coord, float3 along_x,
                     float3 along_y) {
    if (sampler & CLK_NORMALIZED_COORDS_TRUE) {
        float3 size = (float3)(FIELD(image, WIDTH), FIELD(image, HEIGHT), FIELD(image, DEPTH));
        along_x *= size;
        along_y *= size;
    }
    float3 x = along_x * along_x, y = along_y * along_y;
    float square = __builtin_fmaxf(__builtin_fmaxf(x.x + x.y + x.z, y.x + y.y + y.z), 1);
    return sample(image, dims, array, sampler, coord, 0.5f * log2(square));
}

// The type of a gradient, by the number of dimensions.
typedef float Gradient1;
typedef float2 Gradient2;
typedef float4 Gradient3;

#define READS(R, name, AS, T, I, F, dims, array)                                                   \
    R BUILTIN name(read_only T handle, sampler_t sampler, F coord, float lod) {                    \
        Image image = __sg_cast_image(handle);                                                     \
        return AS(image, dims, array, __sg_cast_sampler(sampler), spread(coord, array), lod);      \
    }                                                                                              \
    R BUILTIN name(read_only T handle, sampler_t sampler, F coord, Gradient##dims along_x,         \
                   Gradient##dims along_y) {                                                       \
        Image image = __sg_cast_image(handle);                                                     \
        return AS(image, dims, array, __sg_cast_sampler(sampler), spread(coord, array),            \
                  spread(along_x, false), spread(along_y, false));                                 \
    }
#define COLOR_READS(...) EACH_COLOR(READS, __VA_ARGS__)
#define DEPTH_READS(...) READS(float, read_imagef, AS_DEPTH, __VA_ARGS__)
EACH_SAMPLED_IMAGE(COLOR_READS)
EACH_DEPTH_IMAGE(DEPTH_READS)
