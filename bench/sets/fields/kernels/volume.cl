// Visualisation: rays through a cube of bytes, with trilinear sampling and early termination.

float voxel(__global const uchar *cube, int n, int3 p)
{
    p = clamp(p, 0, n - 1);
    return cube[(p.z * n + p.y) * n + p.x] / 255.0f;
}

float sample_plane(__global const uchar *cube, int n, int3 p, float2 t)
{
    return mix(mix(voxel(cube, n, p), voxel(cube, n, p + (int3)(1, 0, 0)), t.x),
               mix(voxel(cube, n, p + (int3)(0, 1, 0)), voxel(cube, n, p + (int3)(1, 1, 0)), t.x),
               t.y);
}

__kernel void volume(__global const uchar *cube, __global uchar4 *picture, int n, int size)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= size || y >= size)
        return;

    float2 screen = ((float2)(x, y) + 0.5f) / size - 0.5f;
    float3 direction = normalize((float3)(screen, 1.5f));
    float3 start = (float3)(0.5f + 0.4f * screen, 0.0f) * n, colour = 0.0f;
    float clear = 1.0f;
    for (int i = 0; i < n && clear > 0.01f; i++) {
        float3 at = start + i * direction, corner = floor(at), t = at - corner;
        int3 p = convert_int3(corner);
        float density = mix(sample_plane(cube, n, p, t.xy),
                            sample_plane(cube, n, p + (int3)(0, 0, 1), t.xy), t.z);
        if (density > 0.3f) {
            float opacity = 1.0f - exp(0.3f - density);
            colour += clear * opacity * (float3)(density, pow(density, 2.2f), 1.0f - density);
            clear *= 1.0f - opacity;
        }
    }
    picture[y * size + x] = convert_uchar4_sat_rte(255.0f * (float4)(colour, 1.0f - clear));
}
