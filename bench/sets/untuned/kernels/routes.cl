// Logistics: all shortest routes, by the blocked Floyd-Warshall method. Each round of three
// launches lets the routes pass through one more block of TILE places.

#define TILE 16
#define AT(row, column) distance[((row) * TILE + y) * n + (column) * TILE + x]

// Improves `own` step by step. It may be the same tile as `left`, as `right` or as both.
void relax(__local int (*own)[TILE], __local int (*left)[TILE], __local int (*right)[TILE])
{
    int x = get_local_id(0), y = get_local_id(1);
    for (int k = 0; k < TILE; k++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        // Row k and column k cannot improve in step k, so nothing that is read here is written.
        int through = left[y][k] + right[k][x];
        if (through < own[y][x])
            own[y][x] = through;
    }
}

__kernel void routes_pivot(__global int *distance, int n, int round)
{
    __local int pivot[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    pivot[y][x] = AT(round, round);
    relax(pivot, pivot, pivot);
    AT(round, round) = pivot[y][x];
}

__kernel void routes_cross(__global int *distance, int n, int round)
{
    __local int pivot[TILE][TILE], own[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1), block = get_group_id(0);
    if (block == round)
        return;

    bool in_row = get_group_id(1) == 0;
    int row = in_row ? round : block, column = in_row ? block : round;
    pivot[y][x] = AT(round, round);
    own[y][x] = AT(row, column);
    if (in_row)
        relax(own, pivot, own);
    else
        relax(own, own, pivot);
    AT(row, column) = own[y][x];
}

__kernel void routes_rest(__global int *distance, int n, int round)
{
    __local int left[TILE][TILE], right[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1), column = get_group_id(0), row = get_group_id(1);
    if (row == round || column == round)
        return;

    left[y][x] = AT(row, round);
    right[y][x] = AT(round, column);
    barrier(CLK_LOCAL_MEM_FENCE);
    int best = AT(row, column);
    for (int k = 0; k < TILE; k++)
        best = min(best, left[y][k] + right[k][x]);
    AT(row, column) = best;
}
