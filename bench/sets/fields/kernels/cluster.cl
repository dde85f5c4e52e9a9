// Data mining: the k-means step that finds each point's nearest centre. A point is one row.

__kernel void cluster(__global const float *points, __global const float *centres,
                      __global uint *nearest, int n, int count, int features)
{
    int point = get_global_id(0);
    if (point >= n)
        return;

    float best = FLT_MAX;
    uint choice = 0;
    for (int c = 0; c < count; c++) {
        float distance = 0.0f;
        for (int f = 0; f < features; f++) {
            float d = points[point * features + f] - centres[c * features + f];
            distance += d * d;
        }
        if (distance < best) {
            best = distance;
            choice = c;
        }
    }
    nearest[point] = choice;
}
