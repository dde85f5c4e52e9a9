// The functions that read an image without naming a mip level.
#include "sample.h"

#define SAMPLED(R, name, AS, T, C, dims, array)                                                    \
    R BUILTIN name(read_only T handle, sampler_t sampler, C coord) {                               \
        Image image = __sg_cast_image(handle);                                                     \
        return AS(image, dims, array, __sg_cast_sampler(sampler), spread(coord, array));           \
    }
#define DIRECT(R, name, AS, T, C, dims, array)                                                     \
    R BUILTIN name(read_only T handle, C coord) {                                                  \
        Image image = __sg_cast_image(handle);                                                     \
        return AS(image, dims, array, NO_SAMPLER, spread(coord, array));                           \
    }

#define SAMPLED_READS(T, I, F, ...)                                                                \
    EACH_COLOR(SAMPLED, T, I, __VA_ARGS__) EACH_COLOR(SAMPLED, T, F, __VA_ARGS__)
#define DIRECT_READS(T, I, F, ...) EACH_COLOR(DIRECT, T, I, __VA_ARGS__)
#define DEPTH_READS(T, I, F, ...)                                                                  \
    SAMPLED(float, read_imagef, AS_DEPTH, T, I, __VA_ARGS__)                                       \
    SAMPLED(float, read_imagef, AS_DEPTH, T, F, __VA_ARGS__)                                       \
    DIRECT(float, read_imagef, AS_DEPTH, T, I, __VA_ARGS__)
EACH_SAMPLED_IMAGE(SAMPLED_READS)
EACH_COLOR_IMAGE(DIRECT_READS)
EACH_DEPTH_IMAGE(DEPTH_READS)
