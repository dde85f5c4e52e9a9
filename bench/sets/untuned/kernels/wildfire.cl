// Ecology: four steps of a fire in one launch, between two local tiles with a halo of four cells.
// A cell holds its fuel in the low seven bits, and the top bit is set while it burns.

#define TILE 16
#define STEPS 4
#define SIDE (TILE + 2 * STEPS)
#define BURNING 0x80

__kernel void wildfire(__global const uchar *before, __global uchar *after, int width, int height)
{
    __local uchar tiles[2][SIDE][SIDE];
    int lx = get_local_id(0), ly = get_local_id(1);
    int left = get_group_id(0) * TILE - STEPS, top = get_group_id(1) * TILE - STEPS;
    for (int i = ly * TILE + lx; i < SIDE * SIDE; i += TILE * TILE) {
        int x = left + i % SIDE, y = top + i / SIDE;
        bool inside = x >= 0 && x < width && y >= 0 && y < height;
        tiles[0][i / SIDE][i % SIDE] = inside ? before[y * width + x] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int step = 1; step <= STEPS; step++) {
        int to = step & 1, from = to ^ 1;
        for (int y = step + ly; y < SIDE - step; y += TILE) {
            for (int x = step + lx; x < SIDE - step; x += TILE) {
                uchar cell = tiles[from][y][x];
                if (cell & BURNING) {
                    cell = cell == (BURNING | 1) ? 0 : cell - 1;
                } else if (cell) {
                    int fires = 0;
                    for (int dy = -1; dy <= 1; dy++)
                        for (int dx = -1; dx <= 1; dx++)
                            fires += tiles[from][y + dy][x + dx] >> 7;
                    if (fires * cell >= 6)
                        cell |= BURNING;
                }
                tiles[to][y][x] = cell;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    after[get_global_id(1) * width + get_global_id(0)] = tiles[STEPS & 1][ly + STEPS][lx + STEPS];
}
