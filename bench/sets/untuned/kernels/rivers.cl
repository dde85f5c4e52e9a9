// Hydrology: the area that drains through each cell. A work-item starts at each spring and walks
// downstream. At a confluence, only the last one to arrive goes on.

// A cell's word holds its area in the low bits, and above them the tributaries still to come.
#define TRIBUTARY (1u << 28)

__kernel void rivers_count(__global const int *downstream, __global uint *cells,
                           __global uchar *springs, int side)
{
    int x = get_global_id(0), y = get_global_id(1), cell = y * side + x;
    uint tributaries = 0;
    for (int ny = max(y - 1, 0); ny <= min(y + 1, side - 1); ny++)
        for (int nx = max(x - 1, 0); nx <= min(x + 1, side - 1); nx++)
            tributaries += downstream[ny * side + nx] == cell;
    cells[cell] = tributaries * TRIBUTARY + 1;
    springs[cell] = tributaries == 0;
}

__kernel void rivers_walk(__global const int *downstream, volatile __global uint *cells,
                          __global const uchar *springs)
{
    int cell = get_global_id(0);
    if (!springs[cell])
        return;

    uint area = 1;
    while (area < TRIBUTARY && (cell = downstream[cell]) >= 0) {
        uint change = area - TRIBUTARY;
        area = atomic_add(&cells[cell], change) + change;
    }
}
