/* The cases in which neighbouring work-items take different paths, of very different lengths. */
#include "cases.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    float low[3], high[3];
} Box;

typedef struct {
    Box bounds;
    int left, right;
} Node;

static Box *random_boxes(int count, float world)
{
    Box *boxes = NEW(Box, count);
    for (int i = 0; i < count; i++) {
        for (int c = 0; c < 3; c++) {
            boxes[i].low[c] = random_float(0, world);
            boxes[i].high[c] = boxes[i].low[c] + random_float(0.2f, 1.2f);
        }
    }
    return boxes;
}

static int sort_axis;

static int compare_boxes(const void *a, const void *b)
{
    float x = ((const Box *)a)->low[sort_axis], y = ((const Box *)b)->low[sort_axis];
    return (x > y) - (x < y);
}

/* Fills the 2 * count - 1 nodes from tree[at] on, and splits the boxes along each axis in turn. */
static void build_tree(Node *tree, int at, Box *boxes, int count, int axis)
{
    if (count == 1) {
        tree[at] = (Node){boxes[0], -1, -1};
        return;
    }
    sort_axis = axis;
    qsort(boxes, count, sizeof *boxes, compare_boxes);
    int half = count / 2, left = at + 1, right = at + 2 * half;
    build_tree(tree, left, boxes, half, (axis + 1) % 3);
    build_tree(tree, right, boxes + half, count - half, (axis + 1) % 3);
    tree[at] = (Node){.left = left, .right = right};
    for (int c = 0; c < 3; c++) {
        tree[at].bounds.low[c] = fminf(tree[left].bounds.low[c], tree[right].bounds.low[c]);
        tree[at].bounds.high[c] = fmaxf(tree[left].bounds.high[c], tree[right].bounds.high[c]);
    }
}

void collisions(void)
{
    int count = quick ? 50 : 3000, n = quick ? 100 : 16000;
    Box *obstacles = random_boxes(count, cbrtf(count)), *poses = random_boxes(n, cbrtf(count));
    uint32_t *want = NEW(uint32_t, n);
    for (int i = 0; i < n; i++) {
        for (const Box *o = obstacles; o < obstacles + count; o++) {
            bool apart = false;
            for (int c = 0; c < 3; c++)
                apart |= (o->low[c] > poses[i].high[c]) | (o->high[c] < poses[i].low[c]);
            want[i] += !apart;
        }
    }
    Node *tree = NEW(Node, 2 * count - 1);
    build_tree(tree, 0, obstacles, count, 0);
    LAUNCH("collisions", RANGE1(n, 64), MEM(input(tree, (2 * count - 1) * sizeof *tree)),
           MEM(input(poses, n * sizeof *poses)), MEM(int_output(want, n)), I32(n));
}

static double next_uniform(uint32_t *state)
{
    *state = *state * 747796405u + 2891336453u;
    return (((*state ^ *state >> 15) * 0x2c1b3c6du >> 9) + 0.5) / (1 << 23);
}

void shielding(void)
{
    enum { GROUP = 128 };
    /* The chances are exact in binary, so the host and the device agree on every event. */
    static const float material[4][3] = {
        {2, 1.0f / 64, 0.25f}, {1.25f, 1.0f / 32, 0.25f}, {0.75f, 1.0f / 16, 0.125f}, {0.5f, 0.125f, 0}};
    int n = quick ? 2 * GROUP : 1000 * GROUP;
    float thickness = 6, *want = NEW(float, 3 * n / GROUP);
    uint32_t *seeds = NEW(uint32_t, n);
    for (int i = 0; i < n;) {
        uint32_t state = seeds[i] = random_u32();
        double depth = 0, cosine = 1, closest = INFINITY;
        for (int group = 0;;) {
            depth -= cosine * material[group][0] * log(next_uniform(&state));
            closest = fmin(closest, fmin(fabs(depth), fabs(depth - thickness)));
            double event = next_uniform(&state);
            if (depth < 0 || depth > thickness || event < material[group][1])
                break;
            group += event > 1 - material[group][2];
            cosine = 2 * next_uniform(&state) - 1;
        }
        /* A neutron is drawn again if it stops so near a face that rounding could change its fate. */
        if (closest > 1e-3)
            want[3 * (i++ / GROUP) + (depth >= 0) + (depth > thickness)] += 1.0f / GROUP;
    }
    LAUNCH("shielding", RANGE1(n, GROUP), MEM(int_input(seeds, n)), MEM(input(material, sizeof material)),
           MEM(float_output(want, 3 * n / GROUP, 1e-6f, 0)), F32(thickness));
}

/* In these two functions, `placed` holds the column of the queen in each row before `row`. */
static bool is_safe(const int *placed, int row, int column)
{
    for (int r = 0; r < row; r++)
        if (placed[r] == column || abs(placed[r] - column) == row - r)
            return false;
    return true;
}

static uint32_t completions(int *placed, int row, int side)
{
    uint32_t count = row == side;
    for (int column = 0; row < side && column < side; column++) {
        if (is_safe(placed, row, column)) {
            placed[row] = column;
            count += completions(placed, row + 1, side);
        }
    }
    return count;
}

void queens(void)
{
    enum { GIVEN = 4 };
    int side = quick ? 7 : 12, choices = side * side * side * side, n = 0;
    uint32_t *boards = NEW(uint32_t, 3 * choices), *want = NEW(uint32_t, choices);
    for (int choice = 0; choice < choices; choice++) {
        int placed[16], row = 0;
        for (int rest = choice; row < GIVEN && is_safe(placed, row, rest % side); rest /= side)
            placed[row++] = rest % side;
        if (row < GIVEN)
            continue;
        for (int r = 0; r < GIVEN; r++) {
            boards[3 * n] |= 1u << placed[r];
            boards[3 * n + 1] |= 1u << placed[r] << (GIVEN - r);
            boards[3 * n + 2] |= 1u << placed[r] >> (GIVEN - r);
        }
        want[n++] = completions(placed, GIVEN, side);
    }
    LAUNCH("queens", RANGE1(n, 64), MEM(int_input(boards, 3 * n)), MEM(int_output(want, n)), I32(n),
           I32(side));
}
