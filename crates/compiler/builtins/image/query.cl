// The functions that return an image's size and format.
#include "image.h"

#define QUERY(R, name, T, value)                                                                   \
    R BUILTIN get_image_##name(read_only T handle) {                                               \
        Image image = __sg_cast_image(handle);                                                     \
        return value;                                                                              \
    }

#define COMMON(T, ...)                                                                             \
    QUERY(int, width, T, FIELD(image, WIDTH))                                                      \
    QUERY(int, channel_order, T, FIELD(image, CHANNEL_ORDER))                                      \
    QUERY(int, channel_data_type, T, FIELD(image, CHANNEL_TYPE))
EACH_IMAGE(COMMON)

// As under NEO, this is the number that the image was created with, and so may be 0.
#define MIPMAPPED(T, ...) QUERY(int, num_mip_levels, T, FIELD(image, LEVELS))
EACH_SAMPLED_IMAGE(MIPMAPPED)
EACH_DEPTH_IMAGE(MIPMAPPED)

#define PLANAR(T)                                                                                  \
    QUERY(int, height, T, FIELD(image, HEIGHT))                                                    \
    QUERY(int2, dim, T, (int2)(FIELD(image, WIDTH), FIELD(image, HEIGHT)))
PLANAR(image2d_t)
PLANAR(image2d_array_t)
PLANAR(image2d_depth_t)
PLANAR(image2d_array_depth_t)

QUERY(int, height, image3d_t, FIELD(image, HEIGHT))
QUERY(int, depth, image3d_t, FIELD(image, DEPTH))
QUERY(int4, dim, image3d_t,
      (int4)(FIELD(image, WIDTH), FIELD(image, HEIGHT), FIELD(image, DEPTH), 0))

QUERY(size_t, array_size, image1d_array_t, FIELD(image, ARRAY_SIZE))
QUERY(size_t, array_size, image2d_array_t, FIELD(image, ARRAY_SIZE))
QUERY(size_t, array_size, image2d_array_depth_t, FIELD(image, ARRAY_SIZE))
