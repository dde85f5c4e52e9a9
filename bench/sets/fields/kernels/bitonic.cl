// Databases: bitonic sort of blocks of keys in local memory, two keys for each work-item.

__kernel void bitonic(__global const uint *in, __global uint *out, __local uint *keys)
{
    uint id = get_local_id(0), items = get_local_size(0), base = get_group_id(0) * 2 * items;
    keys[id] = in[base + id];
    keys[id + items] = in[base + id + items];

    for (uint run = 2; run <= 2 * items; run <<= 1) {
        bool ascending = (id & (run / 2)) == 0;
        for (uint stride = run / 2; stride > 0; stride >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint low = 2 * id - (id & (stride - 1));
            uint a = keys[low], b = keys[low + stride];
            if ((a > b) == ascending) {
                keys[low] = b;
                keys[low + stride] = a;
            }
        }
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + id] = keys[id];
    out[base + id + items] = keys[id + items];
}
