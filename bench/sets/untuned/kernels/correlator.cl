// Radio astronomy: the complex correlation of every pair of antennas, for each frequency channel.
// A work-item keeps a tile of 4 by 8 pairs in registers. Samples are [channel][time][antenna].

__kernel void correlator(__global const float *real, __global const float *imaginary,
                         __global float *out_real, __global float *out_imaginary, int antennas,
                         int times)
{
    int column = 8 * get_global_id(0), row = 4 * get_global_id(1), channel = get_global_id(2);
    float8 sum_real[4], sum_imaginary[4];
    for (int i = 0; i < 4; i++)
        sum_real[i] = sum_imaginary[i] = 0.0f;

    for (int t = 0; t < times; t++) {
        int base = (channel * times + t) * antennas;
        float8 br = vload8(0, real + base + column), bi = vload8(0, imaginary + base + column);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            float8 ar = real[base + row + i], ai = imaginary[base + row + i];
            sum_real[i] = mad(ar, br, mad(ai, bi, sum_real[i]));
            sum_imaginary[i] = mad(ai, br, mad(-ar, bi, sum_imaginary[i]));
        }
    }
    for (int i = 0; i < 4; i++) {
        int at = (channel * antennas + row + i) * antennas + column;
        vstore8(sum_real[i], 0, out_real + at);
        vstore8(sum_imaginary[i], 0, out_imaginary + at);
    }
}
