// Signal processing: many 256-point transforms, by radix-4 Stockham passes in local memory.

#define POINTS 256
#define ITEMS (POINTS / 4)

float2 turn(float2 v, float angle)
{
    float c, s = sincos(angle, &c);
    return (float2)(v.x * c - v.y * s, v.x * s + v.y * c);
}

__kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void fft(__global const float2 *in, __global float2 *out)
{
    __local float2 exchange[POINTS];
    int id = get_local_id(0), base = get_group_id(0) * POINTS;
    float2 v[4];
    for (int r = 0; r < 4; r++)
        v[r] = in[base + id + r * ITEMS];

    for (int span = 1; span < POINTS; span *= 4) {
        int k = id & (span - 1), to = 4 * (id - k) + k;
        for (int r = 1; r < 4; r++)
            v[r] = turn(v[r], -M_PI_2_F * r * k / span);
        float2 even = v[0] + v[2], odd = v[1] + v[3], a = v[0] - v[2], b = v[1] - v[3];
        b = (float2)(b.y, -b.x);

        exchange[to] = even + odd;
        exchange[to + span] = a + b;
        exchange[to + 2 * span] = even - odd;
        exchange[to + 3 * span] = a - b;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int r = 0; r < 4; r++)
            v[r] = exchange[id + r * ITEMS];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (int r = 0; r < 4; r++)
        out[base + id + r * ITEMS] = v[r];
}
