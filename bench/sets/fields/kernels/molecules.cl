// Molecular dynamics: Lennard-Jones forces from a neighbour list, in a periodic box.

__kernel void molecules(__global const float4 *positions, __global const int *neighbours,
                        __global const int *counts, __global float4 *forces, float box,
                        float cutoff2, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    float3 own = positions[i].xyz, force = 0.0f;
    for (int k = 0; k < counts[i]; k++) {
        float3 d = own - positions[neighbours[k * n + i]].xyz;
        d -= box * rint(d / box);
        float r2 = dot(d, d);
        if (r2 < cutoff2) {
            float inv2 = 1.0f / r2, inv6 = inv2 * inv2 * inv2;
            float fade = 1.0f - r2 / cutoff2;
            force += d * (24.0f * inv2 * inv6 * (2.0f * inv6 - 1.0f) * fade);
        }
    }
    forces[i] = (float4)(force, 0.0f);
}
