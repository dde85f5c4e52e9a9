// Audio: a cascade of recursive filters on each channel of a mixing desk. A sample depends on the
// one before it, so there is only one work-item for each channel. The channels are interleaved.

#define BANDS 4

typedef struct {
    float b0, b1, b2, a1, a2;
} Biquad;

__kernel void equaliser(__global const float *in, __global const Biquad *settings,
                        __global float *out, int channels, int frames)
{
    int channel = get_global_id(0);
    Biquad bands[BANDS];
    float z1[BANDS] = {0}, z2[BANDS] = {0};
    for (int b = 0; b < BANDS; b++)
        bands[b] = settings[channel * BANDS + b];

    for (int frame = 0; frame < frames; frame++) {
        float x = in[frame * channels + channel];
        for (int b = 0; b < BANDS; b++) {
            float y = bands[b].b0 * x + z1[b];
            z1[b] = bands[b].b1 * x - bands[b].a1 * y + z2[b];
            z2[b] = bands[b].b2 * x - bands[b].a2 * y;
            x = y;
        }
        out[frame * channels + channel] = clamp(x, -1.0f, 1.0f);
    }
}
