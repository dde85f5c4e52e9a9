// Nuclear engineering: a Monte Carlo simulation of neutrons that meet a slab. Each work-item follows
// one neutron to its end, and each work-group counts how its neutrons ended.

enum { REFLECTED, ABSORBED, TRANSMITTED, FATES };

// Returns a number between 0 and 1, and never either of them.
float uniform(uint *state)
{
    *state = *state * 747796405u + 2891336453u;
    uint word = (*state ^ (*state >> 15)) * 0x2c1b3c6du;
    return ((word >> 9) + 0.5f) * 0x1p-23f;
}

// For each energy group, `material` has the mean free path, the chance of absorption and the chance
// of slowing down to the next group.
int follow(uint state, __constant float *material, float thickness)
{
    float depth = 0.0f, cosine = 1.0f;
    for (int group = 0;;) {
        float3 data = vload3(group, material);
        depth -= cosine * data.x * log(uniform(&state));
        if (depth < 0.0f)
            return REFLECTED;
        if (depth > thickness)
            return TRANSMITTED;
        float event = uniform(&state);
        if (event < data.y)
            return ABSORBED;
        if (event > 1.0f - data.z)
            group++;
        cosine = 2.0f * uniform(&state) - 1.0f;
    }
}

__kernel void shielding(__global const uint *seeds, __constant float *material,
                        __global float *shares, float thickness)
{
    __local int counts[FATES];
    int id = get_local_id(0);
    if (id < FATES)
        counts[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&counts[follow(seeds[get_global_id(0)], material, thickness)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < FATES)
        shares[get_group_id(0) * FATES + id] = (float)counts[id] / get_local_size(0);
}
