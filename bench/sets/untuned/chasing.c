/* The cases that follow indices through memory which other work-items change with atomics. */
#include "cases.h"

#include <string.h>

void percolation(void)
{
    int side = quick ? 32 : 384, cells = side * side, *pending = NEW(int, cells);
    uint8_t *open = NEW(uint8_t, cells);
    for (int i = 0; i < cells; i++)
        open[i] = random_below(100) < 57;

    /* Each pore is flooded from its first cell. */
    uint32_t *want = memset(NEW(uint32_t, cells), 0xff, cells * sizeof(uint32_t));
    for (int first = 0; first < cells; first++) {
        if (!open[first] || want[first] != UINT32_MAX)
            continue;
        want[first] = pending[0] = first;
        for (int count = 1; count > 0;) {
            int cell = pending[--count], x = cell % side;
            int around[] = {x ? cell - 1 : -1, x < side - 1 ? cell + 1 : -1, cell - side, cell + side};
            for (int k = 0; k < 4; k++) {
                int next = around[k];
                if (next >= 0 && next < cells && open[next] && want[next] == UINT32_MAX) {
                    want[next] = first;
                    pending[count++] = next;
                }
            }
        }
    }
    cl_mem sample = input(open, cells), parents = buffer(NULL, cells * sizeof(uint32_t));
    LAUNCH("percolation_start", RANGE1(cells, 256), MEM(sample), MEM(parents));
    LAUNCH("percolation_join", RANGE2(side, side, 32, 8), MEM(sample), MEM(parents), I32(side));
    LAUNCH("percolation_label", RANGE1(cells, 256), MEM(parents), MEM(int_output(want, cells)));
}

void rivers(void)
{
    int side = quick ? 32 : 512, cells = side * side, *downstream = NEW(int, cells);
    uint32_t *want = NEW(uint32_t, cells);
    /* The land falls towards the last row, so a cell's area is complete when its turn comes. */
    for (int i = 0; i < cells; i++) {
        int x = clamp_int(i % side + random_below(3) - 1, 0, side - 1), y = i / side + 1;
        downstream[i] = y < side ? y * side + x : -1;
        want[i]++;
        if (y < side)
            want[downstream[i]] += want[i];
    }
    cl_mem map = int_input(downstream, cells), areas = int_output(want, cells);
    cl_mem springs = buffer(NULL, cells);
    LAUNCH("rivers_count", RANGE2(side, side, 16, 16), MEM(map), MEM(areas), MEM(springs), I32(side));
    LAUNCH("rivers_walk", RANGE1(cells, 256), MEM(map), MEM(areas), MEM(springs));
}

void flows(void)
{
    int n = quick ? 512 : 196608, slots = quick ? 256 : 65536, count = slots * 5 / 8;
    uint32_t *addresses = random_u32s(2 * count), *packets = NEW(uint32_t, 4 * n);
    uint32_t *totals = NEW(uint32_t, count), *want = NEW(uint32_t, n);
    for (int i = 0; i < n; i++) {
        /* Flows with low numbers are the busiest. The number serves as the flow's ports. */
        int flow = random_below(1 + random_below(count));
        memcpy(&packets[4 * i], &addresses[2 * (flow / 4)], 2 * sizeof *addresses);
        packets[4 * i + 2] = flow;
        totals[flow] += packets[4 * i + 3] = 64 + random_below(1437);
    }
    for (int i = 0; i < n; i++)
        want[i] = totals[packets[4 * i + 2]];

    cl_mem capture = int_input(packets, 4 * n), owners = buffer(NULL, slots * sizeof(int));
    cl_mem sums = buffer(NULL, slots * sizeof(uint32_t));
    LAUNCH("flows_clear", RANGE1(slots, 256), MEM(owners), MEM(sums));
    LAUNCH("flows_add", RANGE1(n, 256), MEM(capture), MEM(owners), MEM(sums), I32(slots - 1));
    LAUNCH("flows_find", RANGE1(n, 256), MEM(capture), MEM(owners), MEM(sums),
           MEM(int_output(want, n)), I32(slots - 1));
}
