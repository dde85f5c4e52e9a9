/* The cases whose data are structs. Each struct here has the layout of the kernel's. */
#include "cases.h"

#include <math.h>

typedef struct {
    float state[4], covariance[4][4];
} Track;

typedef struct {
    float position[2], variance, interval;
    int seen;
} Plot;

/* The errors of a plot's two coordinates are independent, so they can be applied one at a time. */
static void filter(double state[4], double p[4][4], const Plot *plot, double noise)
{
    for (int i = 0; i < 2; i++) {
        state[i] += plot->interval * state[i + 2];
        for (int j = 0; j < 4; j++)
            p[i][j] += plot->interval * p[i + 2][j];
        for (int j = 0; j < 4; j++)
            p[j][i] += plot->interval * p[j][i + 2];
        p[i + 2][i + 2] += noise * plot->interval;
    }
    for (int axis = 0; plot->seen && axis < 2; axis++) {
        double spread = p[axis][axis] + plot->variance, error = plot->position[axis] - state[axis];
        double row[4] = {p[axis][0], p[axis][1], p[axis][2], p[axis][3]};
        for (int i = 0; i < 4; i++) {
            state[i] += row[i] / spread * error;
            for (int j = 0; j < 4; j++)
                p[i][j] -= row[i] * row[j] / spread;
        }
    }
}

void tracking(void)
{
    int n = quick ? 100 : 20000, scans = quick ? 3 : 8;
    float noise = 0.3f;
    Track *tracks = NEW(Track, n), *want = NEW(Track, n);
    Plot *plots = NEW(Plot, scans * n);
    for (int t = 0; t < n; t++) {
        double state[4], p[4][4];
        for (int i = 0; i < 4; i++) {
            state[i] = tracks[t].state[i] = random_float(-2, 2);
            for (int j = 0; j <= i; j++) {
                float value = i == j ? random_float(1, 2) : random_float(-0.2f, 0.2f);
                p[i][j] = p[j][i] = tracks[t].covariance[i][j] = tracks[t].covariance[j][i] = value;
            }
        }
        for (int scan = 0; scan < scans; scan++) {
            Plot *plot = &plots[scan * n + t];
            for (int axis = 0; axis < 2; axis++)
                plot->position[axis] = state[axis] + random_float(-1, 1);
            plot->variance = random_float(0.5f, 1);
            plot->interval = random_float(0.4f, 0.6f);
            plot->seen = random_below(10) < 8;
            filter(state, p, plot, noise);
        }
        for (int i = 0; i < 4; i++) {
            want[t].state[i] = state[i];
            for (int j = 0; j < 4; j++)
                want[t].covariance[i][j] = p[i][j];
        }
    }
    cl_mem updated = buffer(tracks, n * sizeof *tracks);
    expect_float(updated, (const float *)want, 2e-4f, 1e-4f);
    LAUNCH("tracking", RANGE1(n, 64), MEM(updated), MEM(input(plots, scans * n * sizeof *plots)),
           I32(n), I32(scans), F32(noise));
}

void skinning(void)
{
    enum { BONES = 96 };
    typedef struct {
        float position[3], normal[3], uv[2], weights[4];
        uint8_t bones[4];
    } BoundVertex;

    int n = quick ? 300 : 200000;
    float *skeleton = random_floats(12 * BONES, -0.25f, 0.25f), *want = NEW(float, 8 * n);
    for (int row = 0; row < 3 * BONES; row++)
        skeleton[4 * row + row % 3] += 1;
    BoundVertex *mesh = NEW(BoundVertex, n);
    for (int i = 0; i < n; i++) {
        BoundVertex *v = &mesh[i];
        float *posed = &want[8 * i], unassigned = 1;
        for (int c = 0; c < 3; c++) {
            v->position[c] = random_float(-1, 1);
            v->normal[c] = random_float(0.2f, 1) * (random_below(2) ? 1 : -1);
        }
        for (int c = 0; c < 2; c++)
            posed[6 + c] = v->uv[c] = random_float(0, 1);

        double position[3] = {0}, normal[3] = {0};
        for (int k = 0, used = 1 + random_below(4); k < used; k++) {
            v->bones[k] = (i / 500 + random_below(4)) % BONES;
            v->weights[k] = unassigned * (k == used - 1 ? 1 : random_float(0.4f, 0.8f));
            unassigned -= v->weights[k];
            for (int r = 0; r < 3; r++) {
                const float *row = &skeleton[12 * v->bones[k] + 4 * r];
                position[r] += (double)v->weights[k] * row[3];
                for (int c = 0; c < 3; c++) {
                    position[r] += (double)v->weights[k] * row[c] * v->position[c];
                    normal[r] += (double)v->weights[k] * row[c] * v->normal[c];
                }
            }
        }
        for (int c = 0; c < 3; c++) {
            posed[c] = position[c];
            posed[3 + c] = normal[c] / hypot(hypot(normal[0], normal[1]), normal[2]);
        }
    }
    LAUNCH("skinning", RANGE1(n, 128), MEM(input(mesh, n * sizeof *mesh)),
           MEM(float_input(skeleton, 12 * BONES)), MEM(float_output(want, 8 * n, 1e-5f, 0)), I32(n));
}

typedef struct {
    float centre[3];
    int momentum, primitives;
    float exponents[4], contractions[4], weights[6];
} Shell;

static double shell_value(const Shell *shell, double x, double y, double z)
{
    double radial = 0, angular = 0;
    for (int p = 0; p < shell->primitives; p++)
        radial += shell->contractions[p] * exp(-shell->exponents[p] * (x * x + y * y + z * z));
    const double terms[3][6] = {{1}, {x, y, z}, {x * x, x * y, x * z, y * y, y * z, z * z}};
    for (int k = 0; k < 6; k++)
        angular += shell->weights[k] * terms[shell->momentum][k];
    return radial * angular;
}

void orbitals(void)
{
    int side = quick ? 8 : 40, count = quick ? 6 : 36, points = side * side * side;
    float extent = 10, spacing = extent / side, *want = NEW(float, points);
    Shell *shells = NEW(Shell, count);
    for (int s = 0; s < count; s++) {
        Shell *shell = &shells[s];
        *shell = (Shell){.momentum = s % 3, .primitives = 1 + random_below(4)};
        for (int c = 0; c < 3; c++)
            shell->centre[c] = s % 3 ? shell[-1].centre[c] : random_float(2, extent - 2);
        for (int p = 0; p < shell->primitives; p++) {
            shell->exponents[p] = random_float(0.2f, 0.5f) * powf(3, p);
            shell->contractions[p] = random_float(0.1f, 0.6f);
        }
        for (int k = 0; k < 6; k++)
            shell->weights[k] = random_float(-1, 1);
    }
    for (int i = 0; i < points; i++) {
        double x = i % side * spacing, y = i / side % side * spacing, z = i / side / side * spacing;
        double value = 0;
        for (const Shell *s = shells; s < shells + count; s++)
            value += shell_value(s, x - s->centre[0], y - s->centre[1], z - s->centre[2]);
        want[i] = value;
    }
    LAUNCH("orbitals", RANGE3(side, side, side, 8, 8, 2), MEM(input(shells, count * sizeof *shells)),
           MEM(float_output(want, points, 2e-5f, 0)), I32(count), I32(side), F32(spacing));
}
