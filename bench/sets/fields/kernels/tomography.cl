// Medical imaging: parallel-beam back projection with linear interpolation.

__kernel void tomography(__global const float *sinogram, __constant float2 *directions,
                         __global float *image, int size, int views, int detectors)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= size || y >= size)
        return;

    float2 p = (float2)(x, y) - 0.5f * (size - 1);
    float sum = 0.0f;
    for (int view = 0; view < views; view++) {
        float u = dot(p, directions[view]) + 0.5f * (detectors - 1);
        int bin = (int)floor(u);
        if (bin >= 0 && bin < detectors - 1) {
            __global const float *row = sinogram + view * detectors;
            sum += mix(row[bin], row[bin + 1], u - bin);
        }
    }
    image[y * size + x] = sum * M_PI_F / views;
}
