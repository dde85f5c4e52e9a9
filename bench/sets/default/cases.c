/* The default set of cases: the data, host reference and launches for each file in kernels/. */
#include "bench.h"

#include <math.h>

static void saxpy(void)
{
    int n = quick ? 1000 : 4000037;
    size_t bytes = n * sizeof(float);
    float a = 1.75f, *x = random_floats(n, -1, 1), *y = random_floats(n, -1, 1);
    float *want = NEW(float, n);
    for (int i = 0; i < n; i++)
        want[i] = (float)((double)a * x[i] + y[i]);

    cl_mem dx = input(x, bytes), dy = buffer(y, bytes);
    expect_float(dy, want, 1e-6f, 0);
    LAUNCH("saxpy", RANGE1(n, 256), MEM(dy), MEM(dx), F32(a), I32(n));
}

static void matrix_product(const char *kernel, int n, Range range)
{
    size_t bytes = n * n * sizeof(float);
    float *a = random_floats(n * n, -1, 1), *b = random_floats(n * n, -1, 1);
    cl_mem da = input(a, bytes), db = input(b, bytes), dc = buffer(NULL, bytes);
    expect_float(dc, reference_matmul(a, b, n), 2e-4f, 0);
    LAUNCH(kernel, range, MEM(da), MEM(db), MEM(dc), I32(n));
}

static void sgemm(void)
{
    int n = quick ? 32 : 448;
    matrix_product("sgemm", n, RANGE2(n, n, 16, 16));
}

static void subgroup_gemm(void)
{
    int n = quick ? 64 : 448;
    matrix_product("subgroup_gemm", n, RANGE2(n, n / 8, 32, 1));
}

static void reduce(void)
{
    enum { GROUP = 256, BLOCK = 2 * GROUP };
    int n = quick ? 3000 : 4000037;
    float *values = random_floats(n, 0, 1);
    cl_mem in = input(values, n * sizeof(float));

    while (n > 1) { /* The partial sums of every pass are checked. */
        int groups = divide_up(n, BLOCK);
        float *want = NEW(float, groups);
        for (int g = 0; g < groups; g++) {
            double sum = 0;
            for (int i = g * BLOCK; i < n && i < (g + 1) * BLOCK; i++)
                sum += values[i];
            want[g] = (float)sum;
        }
        cl_mem out = buffer(NULL, groups * sizeof(float));
        expect_float(out, want, 0, 4e-6f);
        LAUNCH("reduce", RANGE1(groups * GROUP, GROUP), MEM(in), MEM(out), I32(n),
               LOCAL(GROUP * sizeof(float)));
        in = out;
        values = want;
        n = groups;
    }
}

static cl_mem launch_scan(cl_mem in, int n)
{
    enum { GROUP = 256, BLOCK = 2 * GROUP };
    int groups = divide_up(n, BLOCK);
    cl_mem out = buffer(NULL, n * sizeof(uint32_t));
    cl_mem totals = buffer(NULL, groups * sizeof(uint32_t));
    LAUNCH("scan_blocks", RANGE1(groups * GROUP, GROUP), MEM(in), MEM(out), MEM(totals), I32(n));
    if (groups > 1) {
        cl_mem offsets = launch_scan(totals, groups);
        LAUNCH("add_offsets", RANGE1(n, GROUP), MEM(out), MEM(offsets), I32(n));
    }
    return out;
}

static void scan(void)
{
    int n = quick ? 1500 : 2000003;
    uint32_t *values = random_u32s(n), *want = NEW(uint32_t, n);
    for (int i = 1; i < n; i++)
        want[i] = want[i - 1] + values[i - 1];
    expect_u32(launch_scan(input(values, n * sizeof(uint32_t)), n), want);
}

static void transpose(void)
{
    int width = quick ? 50 : 2200, height = quick ? 35 : 1800;
    size_t bytes = width * height * sizeof(float);
    float *in = random_floats(width * height, -1, 1), *want = NEW(float, width * height);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            want[x * height + y] = in[y * width + x];

    cl_mem din = input(in, bytes), dout = buffer(NULL, bytes);
    expect_float(dout, want, 0, 0);
    LAUNCH("transpose", RANGE2(width, height, 16, 16), MEM(din), MEM(dout), I32(width),
           I32(height));
}

static void histogram(void)
{
    int n = quick ? 1500 : 2000003, groups = quick ? 2 : 128;
    uint32_t *words = NEW(uint32_t, n), *want = NEW(uint32_t, 256);
    uint8_t *bytes = (uint8_t *)words;
    for (int i = 0; i < 4 * n; i++) { /* Middle values are commonest, as in a photograph. */
        uint32_t r = random_u32();
        bytes[i] = (uint8_t)(((r >> 24) + (r >> 16 & 0xff)) / 2);
        want[bytes[i]]++;
    }

    cl_mem dwords = input(words, n * sizeof(uint32_t));
    cl_mem dbins = buffer(NEW(uint32_t, 256), 256 * sizeof(uint32_t));
    expect_u32(dbins, want);
    LAUNCH("histogram", RANGE1(groups * 256, 256), MEM(dwords), MEM(dbins), I32(n));
}

static void convolve(void)
{
    int width = quick ? 40 : 1920, height = quick ? 21 : 1080;
    size_t bytes = width * height * sizeof(float);
    float *in = random_floats(width * height, 0, 1), *weights = random_floats(25, -1, 1);
    float *want = NEW(float, width * height);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            double sum = 0;
            for (int j = 0; j < 5; j++)
                for (int i = 0; i < 5; i++)
                    sum += (double)weights[j * 5 + i] *
                           in[clamp_int(y + j - 2, 0, height - 1) * width +
                              clamp_int(x + i - 2, 0, width - 1)];
            want[y * width + x] = (float)sum;
        }
    }

    cl_mem din = input(in, bytes), dout = buffer(NULL, bytes);
    cl_mem dweights = input(weights, 25 * sizeof(float));
    expect_float(dout, want, 2e-5f, 0);
    LAUNCH("convolve", RANGE2(width, height, 16, 16), MEM(din), MEM(dout), MEM(dweights),
           I32(width), I32(height));
}

static void nbody(void)
{
    int n = quick ? 128 : 4096, group = quick ? 64 : 128;
    size_t bytes = 4 * n * sizeof(float);
    float softening = 0.01f, *bodies = random_floats(4 * n, -1, 1), *want = NEW(float, 4 * n);
    for (int i = 0; i < n; i++)
        bodies[4 * i + 3] = random_float(0.5f, 1.5f) / (float)n;
    for (int i = 0; i < n; i++) {
        const float *p = &bodies[4 * i];
        double sum[3] = {0};
        for (const float *q = bodies; q < bodies + 4 * n; q += 4) {
            double d[3] = {q[0] - p[0], q[1] - p[1], q[2] - p[2]};
            double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening;
            double pull = q[3] / (r2 * sqrt(r2));
            for (int k = 0; k < 3; k++)
                sum[k] += d[k] * pull;
        }
        for (int k = 0; k < 3; k++)
            want[4 * i + k] = (float)sum[k];
    }

    cl_mem dbodies = input(bodies, bytes), dout = buffer(NULL, bytes);
    expect_float(dout, want, 1e-5f, 0);
    LAUNCH("nbody", RANGE1(n, group), MEM(dbodies), MEM(dout), I32(n), F32(softening),
           LOCAL(4 * group * sizeof(float)));
}

static void blackscholes(void)
{
    int n = quick ? 500 : 1000003;
    size_t bytes = n * sizeof(float);
    float rate = 0.02f, volatility = 0.3f;
    float *spots = random_floats(n, 10, 100), *strikes = random_floats(n, 10, 100);
    float *years = random_floats(n, 0.25f, 10), *calls = NEW(float, n), *puts = NEW(float, n);
    for (int i = 0; i < n; i++) {
        double spot = spots[i], discounted = strikes[i] * exp(-(double)rate * years[i]);
        double spread = volatility * sqrt(years[i]);
        double d1 = log(spot / discounted) / spread + spread / 2, d2 = d1 - spread;
        double call = (spot * erfc(-d1 * M_SQRT1_2) - discounted * erfc(-d2 * M_SQRT1_2)) / 2;
        calls[i] = (float)call;
        puts[i] = (float)(call - spot + discounted);
    }

    cl_mem dspots = input(spots, bytes), dstrikes = input(strikes, bytes);
    cl_mem dyears = input(years, bytes), dcalls = buffer(NULL, bytes), dputs = buffer(NULL, bytes);
    expect_float(dcalls, calls, 2e-4f, 0);
    expect_float(dputs, puts, 2e-4f, 0);
    LAUNCH("blackscholes", RANGE1(n, 256), MEM(dspots), MEM(dstrikes), MEM(dyears), MEM(dcalls),
           MEM(dputs), F32(rate), F32(volatility), I32(n));
}

static void mandelbrot(void)
{
    int width = quick ? 32 : 768, height = quick ? 16 : 512, limit = quick ? 64 : 256;
    float left = -2.1f, top = -1.05f, step = 3.0f / (float)width;
    uint32_t *want = NEW(uint32_t, width * height);
    for (int i = 0; i < width * height; i++) {
        float cx = left + (float)(i % width) * step, cy = top + (float)(i / width) * step;
        float x = 0, y = 0;
        int count = 0;
        for (; count < limit; count++) {
            float xx = x * x, yy = y * y;
            if (xx + yy > 4)
                break;
            y = 2 * x * y + cy;
            x = xx - yy + cx;
        }
        want[i] = count;
    }

    cl_mem dcounts = buffer(NULL, width * height * sizeof(uint32_t));
    expect_u32(dcounts, want);
    LAUNCH("mandelbrot", RANGE2(width, height, 16, 16), MEM(dcounts), I32(width), F32(left),
           F32(top), F32(step), I32(limit));
}

static void spmv(void)
{
    int rows = quick ? 300 : 200003;
    int *starts = NEW(int, rows + 1);
    for (int r = 0; r < rows; r++)
        starts[r + 1] = starts[r] + (int)(random_u32() % 32);
    int entries = starts[rows], *columns = NEW(int, entries);
    float *values = random_floats(entries, -1, 1), *x = random_floats(rows, -1, 1);
    float *want = NEW(float, rows);
    for (int r = 0; r < rows; r++) {
        double sum = 0;
        for (int k = starts[r]; k < starts[r + 1]; k++) { /* Most entries are near the diagonal. */
            uint32_t column = k % 4 ? r + random_u32() % 512 : random_u32();
            columns[k] = (int)(column % rows);
            sum += (double)values[k] * x[columns[k]];
        }
        want[r] = (float)sum;
    }

    cl_mem dstarts = input(starts, (rows + 1) * sizeof(int));
    cl_mem dcolumns = input(columns, entries * sizeof(int));
    cl_mem dvalues = input(values, entries * sizeof(float));
    cl_mem dx = input(x, rows * sizeof(float)), dy = buffer(NULL, rows * sizeof(float));
    expect_float(dy, want, 2e-5f, 0);
    LAUNCH("spmv", RANGE1(rows, 128), MEM(dstarts), MEM(dcolumns), MEM(dvalues), MEM(dx), MEM(dy),
           I32(rows));
}

static void hash(void)
{
    int n = quick ? 300 : 500009, rounds = 32;
    size_t bytes = n * sizeof(uint32_t);
    uint32_t *keys = random_u32s(n), *want = NEW(uint32_t, n);
    for (int i = 0; i < n; i++) {
        uint32_t a = keys[i], b = i;
        for (int r = 0; r < rounds; r++) {
            a = (a ^ a >> 15) * 0x9e3779b1u + b;
            b = ((b << 11 | b >> 21) ^ (uint32_t)((uint64_t)a * 0xd1b54a33u >> 32)) + (a ^ r);
        }
        want[i] = a ^ b;
    }

    cl_mem dkeys = input(keys, bytes), dout = buffer(NULL, bytes);
    expect_u32(dout, want);
    LAUNCH("hash", RANGE1(n, 256), MEM(dkeys), MEM(dout), I32(rounds), I32(n));
}

static double dot3(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void shade(void)
{
    static const float matrix[4][4] = {
        {0.8f, -0.6f, 0.1f, 0.2f}, {0.6f, 0.7f, -0.3f, -0.1f}, {0.1f, 0.3f, 0.9f, 0.3f}, {0, 0, 0, 1}};
    static const float lights[4][2][4] = {
        {{5, 1, 0, 1}, {0.9f, 0.2f, 0.1f, 0.5f}},
        {{-3, 4, 1, 1}, {0.1f, 0.8f, 0.3f, 0.4f}},
        {{0, -2, 6, 1}, {0.2f, 0.3f, 0.9f, 0.6f}},
        {{2, -4, -3, 1}, {0.6f, 0.6f, 0.5f, 0.3f}},
    };
    int n = quick ? 300 : 500009;
    size_t bytes = 4 * n * sizeof(float);
    float *positions = random_floats(4 * n, -1, 1), *normals = random_floats(4 * n, -1, 1);
    float *want = NEW(float, 4 * n);
    for (int i = 0; i < n; i++) {
        double position[3], normal[3] = {0}, colour[4] = {0};
        for (int r = 0; r < 3; r++) {
            position[r] = matrix[r][3];
            for (int k = 0; k < 3; k++) {
                position[r] += (double)matrix[r][k] * positions[4 * i + k];
                normal[r] += (double)matrix[r][k] * normals[4 * i + k];
            }
        }
        for (int l = 0; l < 4; l++) {
            const float *at = lights[l][0];
            double d[3] = {at[0] - position[0], at[1] - position[1], at[2] - position[2]};
            double cosine = dot3(normal, d) / sqrt(dot3(normal, normal) * dot3(d, d));
            for (int k = 0; k < 4; k++)
                colour[k] += (cosine > 0 ? cosine : 0) * lights[l][1][k];
        }
        for (int k = 0; k < 4; k++)
            want[4 * i + k] = (float)fmin(0.75 * colour[k] + 0.25 * colour[k < 3 ? 2 - k : 3], 1);
    }

    cl_mem dpositions = input(positions, bytes), dnormals = input(normals, bytes);
    cl_mem dmatrix = input(matrix, sizeof matrix), dlights = input(lights, sizeof lights);
    cl_mem dout = buffer(NULL, bytes);
    expect_float(dout, want, 1e-5f, 0);
    LAUNCH("shade", RANGE1(n, 128), MEM(dpositions), MEM(dnormals), MEM(dout), MEM(dmatrix),
           MEM(dlights), I32(n));
}

static void resample(void)
{
    int in_w = quick ? 23 : 800, in_h = quick ? 17 : 600;
    int out_w = quick ? 40 : 1280, out_h = quick ? 25 : 720;
    uint8_t *in = (uint8_t *)random_u32s(in_w * in_h), *want = NEW(uint8_t, 4 * out_w * out_h);
    for (int y = 0; y < out_h; y++) {
        for (int x = 0; x < out_w; x++) {
            double u = (x + 0.5) * in_w / out_w - 0.5, v = (y + 0.5) * in_h / out_h - 0.5;
            int x0 = (int)floor(u), y0 = (int)floor(v);
            double sum[4] = {0};
            for (int j = y0; j <= y0 + 1; j++) {
                for (int i = x0; i <= x0 + 1; i++) {
                    int texel = clamp_int(j, 0, in_h - 1) * in_w + clamp_int(i, 0, in_w - 1);
                    for (int k = 0; k < 4; k++)
                        sum[k] += (1 - fabs(u - i)) * (1 - fabs(v - j)) * in[4 * texel + k];
                }
            }
            for (int k = 0; k < 4; k++)
                want[4 * (y * out_w + x) + k] = (uint8_t)(sum[k] + 0.5);
        }
    }

    cl_mem din = input_image(in, in_w, in_h), dout = output_image(out_w, out_h);
    expect_u8(dout, want, 2); /* The tolerance allows for the 8-bit filter weights of GPUs. */
    LAUNCH("resample", RANGE2(out_w, out_h, 16, 16), MEM(din), MEM(dout));
}

const Case cases[] = {
    CASE(saxpy),
    CASE(sgemm),
    CASE(reduce),
    CASE(scan),
    CASE(transpose),
    CASE(histogram),
    CASE(convolve),
    CASE(nbody),
    CASE(blackscholes),
    CASE(mandelbrot),
    CASE(spmv),
    CASE(hash),
    CASE(shade),
    CASE(resample, .images = true),
    CASE(subgroup_gemm, .extensions = "cl_intel_subgroups cl_intel_required_subgroup_size"),
    {0},
};
