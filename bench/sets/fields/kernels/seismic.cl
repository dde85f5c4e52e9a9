// Geophysics: a step of the acoustic wave equation, eighth order in space. Each work-item marches
// along z with its column in registers, and the group shares each slice through local memory.

#define RADIUS 4
#define TILE 16

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void seismic(__global const float *now, __global const float *before, __global const float *speed,
             __global float *next, __constant float *taps, int n)
{
    __local float slice[TILE + 2 * RADIUS][TILE + 2 * RADIUS];
    int lx = get_local_id(0), ly = get_local_id(1), tx = lx + RADIUS, ty = ly + RADIUS;
    int row = n + 2 * RADIUS, plane = row * row;  // `now` has a halo on every side.
    int in = (get_global_id(1) + RADIUS) * row + get_global_id(0) + RADIUS;
    int out = get_global_id(1) * n + get_global_id(0);

    float column[2 * RADIUS + 1];
    for (int i = 1; i <= 2 * RADIUS; i++)
        column[i] = now[in + (i - 1) * plane];
    in += RADIUS * plane;

    for (int z = 0; z < n; z++, in += plane, out += n * n) {
        for (int i = 0; i < 2 * RADIUS; i++)
            column[i] = column[i + 1];
        column[2 * RADIUS] = now[in + RADIUS * plane];

        barrier(CLK_LOCAL_MEM_FENCE);
        slice[ty][tx] = column[RADIUS];
        if (ly < RADIUS) {
            slice[ly][tx] = now[in - RADIUS * row];
            slice[ty + TILE][tx] = now[in + TILE * row];
        }
        if (lx < RADIUS) {
            slice[ty][lx] = now[in - RADIUS];
            slice[ty][tx + TILE] = now[in + TILE];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        float laplacian = 3.0f * taps[0] * column[RADIUS];
        for (int i = 1; i <= RADIUS; i++)
            laplacian += taps[i] * (column[RADIUS - i] + column[RADIUS + i] + slice[ty - i][tx] +
                                    slice[ty + i][tx] + slice[ty][tx - i] + slice[ty][tx + i]);
        next[out] = 2.0f * column[RADIUS] - before[out] + speed[out] * laplacian;
    }
}
