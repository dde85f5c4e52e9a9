// Video coding: full search for the motion of 8x8 blocks. A work-group takes one block, and each
// work-item one of its 16x16 displacements. `reference` has a margin of 8 pixels.

__kernel __attribute__((reqd_work_group_size(16, 16, 1)))
void motion(__global const uchar *frame, __global const uchar *reference, __global uint *matches,
            int width)
{
    __local uint best;
    int dx = get_local_id(0), dy = get_local_id(1);
    int left = 8 * get_group_id(0), top = 8 * get_group_id(1);
    if (dx == 0 && dy == 0)
        best = UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);

    ushort8 columns = 0;
    for (int y = top; y < top + 8; y++) {
        uchar8 here = vload8(0, frame + y * width + left);
        uchar8 there = vload8(0, reference + (y + dy) * (width + 16) + left + dx);
        columns += convert_ushort8(abs_diff(here, there));
    }
    ushort4 pairs = columns.lo + columns.hi;
    uint cost = pairs.x + pairs.y + pairs.z + pairs.w;
    atomic_min(&best, cost << 8 | dy << 4 | dx);

    barrier(CLK_LOCAL_MEM_FENCE);
    if (dx == 0 && dy == 0)
        matches[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = best;
}
