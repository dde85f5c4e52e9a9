// Fluid dynamics: one step of the D2Q9 lattice Boltzmann method, with periodic edges and obstacles.

__constant int CX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__constant int CY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant int OPPOSITE[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__constant float WEIGHT[9] = {4.0f / 9,  1.0f / 9,  1.0f / 9,  1.0f / 9, 1.0f / 9,
                              1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};

__kernel void lattice(__global const float *from, __global float *to, __global const uchar *solid,
                      int width, int height, float omega)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    int cells = width * height, cell = y * width + x;
    float f[9], density = 0.0f;
    float2 velocity = 0.0f;
    for (int q = 0; q < 9; q++) {
        int sx = (x - CX[q] + width) % width, sy = (y - CY[q] + height) % height;
        f[q] = from[q * cells + sy * width + sx];
        density += f[q];
        velocity += f[q] * (float2)(CX[q], CY[q]);
    }
    velocity /= density;

    if (solid[cell]) {
        for (int q = 0; q < 9; q++)
            to[q * cells + cell] = f[OPPOSITE[q]];
        return;
    }
    for (int q = 0; q < 9; q++) {
        float along = 3.0f * (CX[q] * velocity.x + CY[q] * velocity.y);
        float settled = WEIGHT[q] * density *
                        (1.0f + along + 0.5f * along * along - 1.5f * dot(velocity, velocity));
        to[q * cells + cell] = f[q] + omega * (settled - f[q]);
    }
}
