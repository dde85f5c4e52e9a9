// Combinatorics: each work-item counts, by backtracking, the ways to complete a board on which the
// first queens are placed. A board is three masks of the squares attacked in its next row.

#define MAX_SIDE 16

__kernel void queens(__global const uint *boards, __global uint *solutions, int n, int side)
{
    int id = get_global_id(0);
    if (id >= n)
        return;

    uint columns[MAX_SIDE], rising[MAX_SIDE], falling[MAX_SIDE], untried[MAX_SIDE];
    uint full = (1u << side) - 1, count = 0;
    columns[0] = boards[3 * id];
    rising[0] = boards[3 * id + 1];
    falling[0] = boards[3 * id + 2];
    untried[0] = full & ~(columns[0] | rising[0] | falling[0]);
    for (int row = 0; row >= 0;) {
        if (!untried[row]) {
            row--;
            continue;
        }
        uint queen = untried[row] & -untried[row];
        untried[row] ^= queen;
        if ((columns[row] | queen) == full) {
            count++;
            continue;
        }
        columns[row + 1] = columns[row] | queen;
        rising[row + 1] = (rising[row] | queen) << 1;
        falling[row + 1] = (falling[row] | queen) >> 1;
        row++;
        untried[row] = full & ~(columns[row] | rising[row] | falling[row]);
    }
    solutions[id] = count;
}
