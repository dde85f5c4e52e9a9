/* The cases from other fields: the data, host reference and launches for each file in kernels/. */
#include "bench.h"
#include "shorthand.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void lattice(void)
{
    static const int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    static const int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
    int width = quick ? 40 : 1000, height = quick ? 11 : 400, cells = width * height;
    float omega = 1.6f, *from = random_floats(9 * cells, 0.05f, 0.15f);
    float *want = NEW(float, 9 * cells);
    uint8_t *solid = NEW(uint8_t, cells);
    for (int cell = 0; cell < cells; cell++) {
        int x = cell % width, y = cell / width;
        solid[cell] = hypot(x % 100 - 20, y % 100 - 20) < 15;
        double f[9], density = 0, u = 0, v = 0;
        for (int q = 0; q < 9; q++) {
            int source = (y - cy[q] + height) % height * width + (x - cx[q] + width) % width;
            density += f[q] = from[q * cells + source];
            u += f[q] * cx[q];
            v += f[q] * cy[q];
        }
        u /= density;
        v /= density;
        for (int q = 0; q < 9; q++) {
            double weight = q == 0 ? 4.0 / 9 : q < 5 ? 1.0 / 9 : 1.0 / 36;
            double e = cx[q] * u + cy[q] * v;
            double settled = weight * density * (1 + 3 * e + 4.5 * e * e - 1.5 * (u * u + v * v));
            want[q * cells + cell] = solid[cell] ? f[opposite[q]] : f[q] + omega * (settled - f[q]);
        }
    }
    LAUNCH("lattice", RANGE2(width, height, 64, 2), MEM(float_input(from, 9 * cells)),
           MEM(float_output(want, 9 * cells, 1e-6f, 0)), MEM(input(solid, cells)), I32(width),
           I32(height), F32(omega));
}

static void seismic(void)
{
    static const float taps[5] = {-205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560};
    int n = quick ? 16 : 128, cells = n * n * n, row = n + 8, plane = row * row;
    float *now = random_floats(plane * row, -1, 1), *before = random_floats(cells, -1, 1);
    float *speed = random_floats(cells, 0.05f, 0.2f), *want = NEW(float, cells);
    for (int i = 0; i < cells; i++) {
        const float *p = &now[(i / n / n + 4) * plane + (i / n % n + 4) * row + i % n + 4];
        double laplacian = 3.0 * taps[0] * *p;
        for (int d = 1; d <= 4; d++)
            laplacian += taps[d] * ((double)p[d] + p[-d] + p[d * row] + p[-d * row] + p[d * plane] +
                                    p[-d * plane]);
        want[i] = 2.0 * *p - before[i] + speed[i] * laplacian;
    }
    LAUNCH("seismic", RANGE2(n, n, 16, 16), MEM(float_input(now, plane * row)),
           MEM(float_input(before, cells)), MEM(float_input(speed, cells)),
           MEM(float_output(want, cells, 1e-5f, 0)), MEM(float_input(taps, 5)), I32(n));
}

static void molecules(void)
{
    enum { CANDIDATES = 5 * 5 * 5 };
    int side = quick ? 6 : 28, n = side * side * side;
    float spacing = 1.125f, box = side * spacing, cutoff2 = 6.25f, listed2 = 7.84f;
    float *positions = NEW(float, 4 * n), *want = NEW(float, 4 * n);
    int *neighbours = NEW(int, CANDIDATES * n), *counts = NEW(int, n);
    for (int i = 0; i < n; i++)
        for (int k = 0, rest = i; k < 3; k++, rest /= side)
            positions[4 * i + k] = rest % side * spacing + random_float(-0.1f, 0.1f);

    for (int i = 0; i < n; i++) {
        double force[3] = {0};
        for (int c = 0; c < CANDIDATES; c++) {
            int j = 0;
            for (int stride = 1, rest = c; stride < n; stride *= side, rest /= 5)
                j += (i / stride + rest % 5 - 2 + side) % side * stride;
            double d[3], r2 = 0;
            for (int k = 0; k < 3; k++) {
                d[k] = remainder((double)positions[4 * i + k] - positions[4 * j + k], box);
                r2 += d[k] * d[k];
            }
            if (j == i || r2 > listed2)
                continue;
            neighbours[counts[i]++ * n + i] = j;
            for (int k = 0; k < 3; k++)
                force[k] += d[k] * (48 * pow(r2, -7) - 24 * pow(r2, -4)) * fdim(1, r2 / cutoff2);
        }
        for (int k = 0; k < 3; k++)
            want[4 * i + k] = force[k];
    }
    LAUNCH("molecules", RANGE1(n, 128), MEM(float_input(positions, 4 * n)),
           MEM(int_input(neighbours, CANDIDATES * n)), MEM(int_input(counts, n)),
           MEM(float_output(want, 4 * n, 3e-3f, 1e-4f)), F32(box), F32(cutoff2), I32(n));
}

static double trilinear(const uint8_t *cube, int n, const double at[3])
{
    double sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        double weight = 1;
        int index = 0;
        for (int k = 2; k >= 0; k--) {
            int p = (int)floor(at[k]) + (corner >> k & 1);
            weight *= 1 - fabs(at[k] - p);
            index = index * n + clamp_int(p, 0, n - 1);
        }
        sum += weight * cube[index];
    }
    return sum / 255;
}

static void volume(void)
{
    int n = quick ? 16 : 64, size = quick ? 20 : 200;
    uint8_t *cube = NEW(uint8_t, n * n * n), *want = NEW(uint8_t, 4 * size * size);
    for (int i = 0; i < n * n * n; i++)
        cube[i] = 255 * fabs(sin(i % n * 0.21) * cos(i / n % n * 0.17) * sin(i / n / n * 0.13));

    for (int pixel = 0; pixel < size * size; pixel++) {
        double u = (pixel % size + 0.5) / size - 0.5, v = (pixel / size + 0.5) / size - 0.5;
        double step = 1 / sqrt(u * u + v * v + 2.25), clear = 1, colour[4] = {0};
        for (int i = 0; i < n && clear > 0.01; i++) {
            double t = i * step;
            double at[3] = {(0.5 + 0.4 * u) * n + t * u, (0.5 + 0.4 * v) * n + t * v, t * 1.5};
            double density = trilinear(cube, n, at), absorbed = clear * fdim(1, exp(0.3 - density));
            double emitted[4] = {density, pow(density, 2.2), 1 - density, 1};
            for (int k = 0; k < 4; k++)
                colour[k] += absorbed * emitted[k];
            clear -= absorbed;
        }
        for (int k = 0; k < 4; k++)
            want[4 * pixel + k] = lrint(255 * colour[k]);
    }
    cl_mem picture = buffer(NULL, 4 * size * size);
    expect_u8(picture, want, 2); /* A ray may stop one step sooner or later. */
    LAUNCH("volume", RANGE2(size, size, 8, 8), MEM(input(cube, n * n * n)), MEM(picture), I32(n),
           I32(size));
}

/* Multiplies by x in the finite field of AES. */
static uint8_t twice(uint8_t a) { return a << 1 ^ (a >> 7) * 0x1b; }

static void make_sbox(uint8_t sbox[256])
{
    uint8_t powers[255] = {1}; /* These are the powers of the generator x + 1. */
    for (int i = 1; i < 255; i++)
        powers[i] = powers[i - 1] ^ twice(powers[i - 1]);
    sbox[0] = 0x63;
    for (int i = 0; i < 255; i++) {
        unsigned inverse = powers[(255 - i) % 255];
        unsigned spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
        sbox[powers[i]] = spread ^ spread >> 8 ^ 0x63;
    }
}

static void encrypt_block(uint8_t state[16], const uint8_t *keys, const uint8_t sbox[256])
{
    for (int round = 0; round < 10; round++) {
        uint8_t s[16];
        for (int i = 0; i < 16; i++) {
            int from = (i + 4 * (i % 4)) % 16;
            s[i] = sbox[state[from] ^ keys[16 * round + from]];
        }
        for (int i = 0; i < 16; i++) {
            const uint8_t *column = &s[i & ~3];
            uint8_t next = column[(i + 1) % 4];
            uint8_t mixed = twice(s[i] ^ next) ^ next ^ column[(i + 2) % 4] ^ column[(i + 3) % 4];
            state[i] = round < 9 ? mixed : s[i] ^ keys[160 + i];
        }
    }
}

static void aes(void)
{
    int n = quick ? 300 : 200003;
    uint8_t sbox[256];
    make_sbox(sbox);
    /* The round keys are random, as their schedule is the host's work. */
    uint32_t *keys = random_u32s(44), *table = NEW(uint32_t, 256);
    uint32_t *plain = random_u32s(4 * n), *want = NEW(uint32_t, 4 * n);
    for (int i = 0; i < 256; i++)
        table[i] = sbox[i] * 0x01010100u ^ twice(sbox[i]) * 0x01000001u;
    for (int block = 0; block < n; block++) {
        want[4 * block] = block;
        encrypt_block((uint8_t *)&want[4 * block], (uint8_t *)keys, sbox);
    }
    for (int i = 0; i < 4 * n; i++)
        want[i] ^= plain[i];
    LAUNCH("aes", RANGE1(n, 256), MEM(int_input(plain, 4 * n)), MEM(int_output(want, 4 * n)),
           MEM(int_input(keys, 44)), MEM(int_input(table, 256)), I32(n));
}

static void align(void)
{
    enum { QUERY = 48, LONGEST = 100 };
    int n = quick ? 70 : 4000, *starts = NEW(int, n + 1);
    char *query = NEW(char, QUERY), *bases = NEW(char, n * LONGEST);
    uint32_t *want = NEW(uint32_t, n);
    for (int j = 0; j < QUERY; j++)
        query[j] = "ACGT"[random_below(4)];

    for (int read = 0; read < n; read++) {
        int length = LONGEST - random_below(30), source = random_below(QUERY);
        int score[LONGEST + 1][QUERY + 1] = {0}, down[QUERY + 1] = {0};
        starts[read + 1] = starts[read] + length;
        for (int i = 1; i <= length; i++) { /* A read repeats the query, with some errors. */
            source += 1 + (random_below(20) == 0);
            char base = random_below(8) ? query[source % QUERY] : "ACGT"[random_below(4)];
            bases[starts[read] + i - 1] = base;
            for (int j = 1, across = 0; j <= QUERY; j++) {
                down[j] = max_int(down[j] - 1, score[i - 1][j] - 5);
                across = max_int(across - 1, score[i][j - 1] - 5);
                int match = score[i - 1][j - 1] + (base == query[j - 1] ? 2 : -3);
                score[i][j] = max_int(max_int(match, 0), max_int(down[j], across));
                want[read] = max_int(want[read], score[i][j]);
            }
        }
    }
    LAUNCH("align", RANGE1(n, 64), MEM(input(query, QUERY)), MEM(input(bases, starts[n])),
           MEM(int_input(starts, n + 1)), MEM(int_output(want, n)), I32(n));
}

static int compare_keys(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static void bitonic(void)
{
    enum { BLOCK = 512 };
    int n = BLOCK * (quick ? 2 : 512);
    uint32_t *keys = random_u32s(n), *want = memcpy(NEW(uint32_t, n), keys, n * sizeof *keys);
    for (int i = 0; i < n; i += BLOCK)
        qsort(&want[i], BLOCK, sizeof *want, compare_keys);
    LAUNCH("bitonic", RANGE1(n / 2, BLOCK / 2), MEM(int_input(keys, n)), MEM(int_output(want, n)),
           LOCAL(BLOCK * sizeof *keys));
}

static void fft(void)
{
    enum { POINTS = 256 };
    int n = POINTS * (quick ? 2 : 2000);
    float *in = random_floats(2 * n, -1, 1), *want = NEW(float, 2 * n);
    double complex roots[POINTS];
    for (int i = 0; i < POINTS; i++)
        roots[i] = cexp(-2 * M_PI * I * i / POINTS);
    for (int i = 0; i < n; i++) {
        const float *signal = &in[2 * (i - i % POINTS)];
        double complex sum = 0;
        for (int t = 0; t < POINTS; t++)
            sum += CMPLX(signal[2 * t], signal[2 * t + 1]) * roots[i * t % POINTS];
        want[2 * i] = creal(sum);
        want[2 * i + 1] = cimag(sum);
    }
    LAUNCH("fft", RANGE1(n / 4, POINTS / 4), MEM(float_input(in, 2 * n)),
           MEM(float_output(want, 2 * n, 1e-4f, 0)));
}

static void softmax(void)
{
    int rows = quick ? 3 : 1024, columns = quick ? 200 : 1500, n = rows * columns;
    float cap = 10, *logits = random_floats(n, -12, 12), *want = NEW(float, n);
    for (int start = 0; start < n; start += columns) {
        double sum = 0;
        for (int i = start; i < start + columns; i++)
            sum += want[i] = exp(cap * tanh((double)logits[i] / cap));
        for (int i = start; i < start + columns; i++)
            want[i] /= sum;
    }
    LAUNCH("softmax", RANGE1(rows * 128, 128), MEM(float_input(logits, n)),
           MEM(float_output(want, n, 0, 2e-5f)), F32(cap), I32(columns));
}

static void motion(void)
{
    int width = quick ? 24 : 352, height = quick ? 16 : 288, blocks = width * height / 64;
    int pitch = width + 16, reference_bytes = pitch * (height + 16);
    uint8_t *reference = (uint8_t *)random_u32s(reference_bytes / 4);
    uint8_t *frame = NEW(uint8_t, width * height);
    uint32_t *want = NEW(uint32_t, blocks);
    for (int block = 0; block < blocks; block++) {
        int left = block % (width / 8) * 8, top = block / (width / 8) * 8;
        uint8_t *here = &frame[top * width + left], *window = &reference[top * pitch + left];
        const uint8_t *moved = window + random_below(16) * pitch + random_below(16);
        for (int i = 0; i < 64; i++)
            here[i / 8 * width + i % 8] = moved[i / 8 * pitch + i % 8] ^ random_below(8);
        want[block] = UINT32_MAX;
        for (int shift = 0; shift < 256; shift++) {
            const uint8_t *there = window + shift / 16 * pitch + shift % 16;
            uint32_t match = shift;
            for (int i = 0; i < 64; i++)
                match += abs(here[i / 8 * width + i % 8] - there[i / 8 * pitch + i % 8]) << 8;
            want[block] = match < want[block] ? match : want[block];
        }
    }
    LAUNCH("motion", RANGE2(2 * width, 2 * height, 16, 16), MEM(input(frame, width * height)),
           MEM(input(reference, reference_bytes)), MEM(int_output(want, blocks)), I32(width));
}

static void tomography(void)
{
    int size = quick ? 20 : 256, views = quick ? 12 : 180, detectors = size + 4;
    float *sinogram = random_floats(views * detectors, 0, 1), *directions = NEW(float, 2 * views);
    float *want = NEW(float, size * size);
    for (int view = 0; view < views; view++) {
        directions[2 * view] = cos(M_PI * view / views);
        directions[2 * view + 1] = sin(M_PI * view / views);
        /* The ends are dark, so that rounding cannot matter to a ray at the detector's edge. */
        sinogram[view * detectors] = sinogram[(view + 1) * detectors - 1] = 0;
    }
    for (int i = 0; i < size * size; i++) {
        double x = i % size - 0.5 * (size - 1), y = i / size - 0.5 * (size - 1), sum = 0;
        for (int view = 0; view < views; view++) {
            const float *d = &directions[2 * view];
            double u = x * d[0] + y * d[1] + 0.5 * (detectors - 1);
            for (int bin = floor(u); bin < u + 1; bin++)
                if (bin >= 0 && bin < detectors)
                    sum += (1 - fabs(u - bin)) * sinogram[view * detectors + bin];
        }
        want[i] = sum * M_PI / views;
    }
    LAUNCH("tomography", RANGE2(size, size, 16, 16), MEM(float_input(sinogram, views * detectors)),
           MEM(float_input(directions, 2 * views)), MEM(float_output(want, size * size, 1e-4f, 0)),
           I32(size), I32(views), I32(detectors));
}

static void search(void)
{
    enum { MAX_DEGREE = 16 };
    int n = quick ? 500 : 200003, *starts = NEW(int, n + 1), *edges = NEW(int, n * MAX_DEGREE);
    for (int v = 0; v < n; v++) {
        starts[v + 1] = starts[v] + 1 + random_below(MAX_DEGREE);
        for (int e = starts[v]; e < starts[v + 1]; e++)
            edges[e] = random_below(n);
    }
    size_t bytes = n * sizeof(uint32_t);
    uint32_t *initial = memset(NEW(uint32_t, n), 0xff, bytes), *found = NEW(uint32_t, n);
    initial[0] = 0;
    uint32_t *depths = memcpy(NEW(uint32_t, n), initial, bytes);
    int *queue = NEW(int, n), queued = 1;
    for (int head = 0; head < queued; head++) {
        int v = queue[head];
        for (int e = starts[v]; e < starts[v + 1]; e++) {
            if (depths[edges[e]] != UINT32_MAX)
                continue;
            depths[edges[e]] = depths[v] + 1;
            found[depths[v]]++;
            queue[queued++] = edges[e];
        }
    }

    int levels = depths[queue[queued - 1]] + 1;
    cl_mem dstarts = int_input(starts, n + 1), dedges = int_input(edges, starts[n]);
    cl_mem ddepths = buffer(initial, bytes);
    cl_mem dfound = buffer(NEW(uint32_t, levels), levels * sizeof(uint32_t));
    expect_u32(ddepths, depths);
    expect_u32(dfound, found);
    for (int level = 0; level < levels; level++)
        LAUNCH("search", RANGE1(n, 256), MEM(dstarts), MEM(dedges), MEM(ddepths), MEM(dfound),
               I32(level), I32(n));
}

static void cluster(void)
{
    int n = quick ? 300 : 50021, count = 8, features = 34;
    float *centres = random_floats(count * features, -1, 1);
    float *points = random_floats(n * features, -0.1f, 0.1f);
    uint32_t *want = NEW(uint32_t, n);
    /* The centres lie far apart, so rounding cannot change which is nearest. */
    for (int i = 0; i < n; i++) {
        want[i] = random_below(count);
        for (int f = 0; f < features; f++)
            points[i * features + f] += centres[want[i] * features + f];
    }
    LAUNCH("cluster", RANGE1(n, 128), MEM(float_input(points, n * features)),
           MEM(float_input(centres, count * features)), MEM(int_output(want, n)), I32(n), I32(count),
           I32(features));
}

const Case cases[] = {
    CASE(lattice),
    CASE(seismic),
    CASE(molecules),
    CASE(volume),
    CASE(aes),
    CASE(align),
    CASE(bitonic),
    CASE(fft),
    CASE(softmax),
    CASE(motion),
    CASE(tomography),
    CASE(search),
    CASE(cluster),
    {0},
};
