/* The cases that read compressed sparse rows of uneven length. */
#include "cases.h"

#include <math.h>

/* Returns where each of the rows starts, and then where the last one ends. */
static int *random_starts(int rows, int shortest, int longest)
{
    int *starts = NEW(int, rows + 1);
    for (int row = 0; row < rows; row++)
        starts[row + 1] = starts[row] + shortest + random_below(longest - shortest + 1);
    return starts;
}

void elasticity(void)
{
    int nodes = quick ? 50 : 20000, *starts = random_starts(nodes, 8, 27), count = starts[nodes];
    int *columns = NEW(int, count);
    float *blocks = random_floats(9 * count, -1, 1), *loads = random_floats(3 * nodes, -1, 1);
    float *displacements = random_floats(3 * nodes, -1, 1), *want = NEW(float, 3 * nodes);
    for (int node = 0; node < nodes; node++) {
        double force[3] = {0};
        for (int k = starts[node]; k < starts[node + 1]; k++) {
            columns[k] = (node + 30 * (k - starts[node]) + random_below(30)) % nodes;
            for (int e = 0; e < 9; e++)
                force[e / 3] += (double)blocks[9 * k + e] * displacements[3 * columns[k] + e % 3];
        }
        for (int c = 0; c < 3; c++)
            want[3 * node + c] = loads[3 * node + c] - force[c];
    }
    LAUNCH("elasticity", RANGE1(8 * nodes, 128), MEM(int_input(starts, nodes + 1)),
           MEM(int_input(columns, count)), MEM(float_input(blocks, 9 * count)),
           MEM(float_input(displacements, 3 * nodes)), MEM(float_input(loads, 3 * nodes)),
           MEM(float_output(want, 3 * nodes, 2e-5f, 0)), I32(nodes));
}

void tastes(void)
{
    int customers = quick ? 20 : 4000, n = quick ? 100 : 20000;
    int *starts = random_starts(customers, 4, 80), count = starts[customers];
    int *products = NEW(int, count), *pairs = NEW(int, 2 * n);
    float *ratings = random_floats(count, 1, 5), *want = NEW(float, n);
    for (int c = 0; c < customers; c++) {
        int gap = 600 / (starts[c + 1] - starts[c]);
        for (int k = starts[c], product = 0; k < starts[c + 1]; k++)
            products[k] = product += 1 + random_below(gap);
    }
    for (int id = 0; id < n; id++) {
        int a = pairs[2 * id] = id * customers / n, b = pairs[2 * id + 1] = random_below(customers);
        double ab = 0, aa = 0, bb = 0;
        for (int i = starts[a]; i < starts[a + 1]; i++) {
            for (int j = starts[b]; j < starts[b + 1]; j++) {
                if (products[i] == products[j]) {
                    ab += (double)ratings[i] * ratings[j];
                    aa += (double)ratings[i] * ratings[i];
                    bb += (double)ratings[j] * ratings[j];
                }
            }
        }
        want[id] = ab ? ab / sqrt(aa * bb) : 0;
    }
    LAUNCH("tastes", RANGE1(n, 128), MEM(int_input(starts, customers + 1)),
           MEM(int_input(products, count)), MEM(float_input(ratings, count)),
           MEM(int_input(pairs, 2 * n)), MEM(float_output(want, n, 1e-5f, 0)), I32(n));
}
