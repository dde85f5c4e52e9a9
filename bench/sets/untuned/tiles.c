/* The cases that work on tiles, in vector registers or in local memory. */
#include "cases.h"

#include <complex.h>
#include <math.h>
#include <string.h>

void correlator(void)
{
    int antennas = 64, times = quick ? 5 : 256, channels = quick ? 1 : 32;
    int samples = channels * times * antennas, pairs = channels * antennas * antennas;
    float *real = random_floats(samples, -1, 1), *imaginary = random_floats(samples, -1, 1);
    float *want_real = NEW(float, pairs), *want_imaginary = NEW(float, pairs);
    for (int pair = 0; pair < pairs; pair++) {
        int channel = pair / antennas / antennas;
        double complex sum = 0;
        for (int t = 0; t < times; t++) {
            int base = (channel * times + t) * antennas;
            int a = base + pair / antennas % antennas, b = base + pair % antennas;
            sum += CMPLX(real[a], imaginary[a]) * conj(CMPLX(real[b], imaginary[b]));
        }
        want_real[pair] = creal(sum);
        want_imaginary[pair] = cimag(sum);
    }
    LAUNCH("correlator", RANGE3(antennas / 8, antennas / 4, channels, 8, 8, 1),
           MEM(float_input(real, samples)), MEM(float_input(imaginary, samples)),
           MEM(float_output(want_real, pairs, 2e-4f, 1e-5f)),
           MEM(float_output(want_imaginary, pairs, 2e-4f, 1e-5f)), I32(antennas), I32(times));
}

void composite(void)
{
    static const uint8_t opacities[] = {255, 230, 128, 77};
    int count = sizeof opacities, quads = quick ? 150 : 1280 * 720 / 4, bytes = 16 * quads;
    uint8_t *layers = NEW(uint8_t, count * bytes), *want = NEW(uint8_t, bytes);
    for (uint8_t *pixel = layers; pixel < layers + count * bytes; pixel += 4) {
        pixel[3] = random_below(256);
        for (int c = 0; c < 3; c++)
            pixel[c] = random_below(pixel[3] + 1);
    }
    for (int i = 0; i < bytes; i++) {
        int value = layers[i];
        for (int layer = 1; layer < count; layer++) {
            int colour = (layers[layer * bytes + i] * opacities[layer] + 127) / 255;
            int alpha = (layers[layer * bytes + (i | 3)] * opacities[layer] + 127) / 255;
            value = clamp_int(colour + (value * (255 - alpha) + 127) / 255, 0, 255);
        }
        want[i] = value;
    }
    LAUNCH("composite", RANGE1(quads, 128), MEM(input(layers, count * bytes)),
           MEM(input(opacities, count)), MEM(byte_output(want, bytes)), I32(quads), I32(count));
}

void despeckle(void)
{
    int width = quick ? 80 : 2480, height = quick ? 11 : 3508, pitch = width + 2;
    int bytes = pitch * (height + 2);
    uint8_t *page = (uint8_t *)random_u32s(divide_up(bytes, 4));
    uint8_t *want = NEW(uint8_t, width * height);
    for (int i = 0; i < width * height; i++) {
        const uint8_t *corner = page + i / width * pitch + i % width;
        /* The median is the greatest value that five of the pixels reach. It is found bit by bit. */
        for (int bit = 128; bit; bit /= 2) {
            int reached = 0;
            for (int k = 0; k < 9; k++)
                reached += corner[k / 3 * pitch + k % 3] >= (want[i] | bit);
            want[i] |= reached >= 5 ? bit : 0;
        }
    }
    LAUNCH("despeckle", RANGE2(width / 16, height, 16, 8), MEM(input(page, bytes)),
           MEM(byte_output(want, width * height)), I32(width), I32(height));
}

void routes(void)
{
    enum { TILE = 16, NO_ROAD = 1 << 28 };
    int n = quick ? 48 : 256;
    uint32_t *roads = NEW(uint32_t, n * n), *want = NEW(uint32_t, n * n);
    for (int i = 0; i < n * n; i++)
        roads[i] = i / n == i % n ? 0 : random_below(n) < 6 ? 1 + random_below(500) : NO_ROAD;
    memcpy(want, roads, n * n * sizeof *want);
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                if (want[i * n + k] + want[k * n + j] < want[i * n + j])
                    want[i * n + j] = want[i * n + k] + want[k * n + j];

    cl_mem distance = buffer(roads, n * n * sizeof *roads);
    expect_u32(distance, want);
    for (int round = 0; round < n / TILE; round++) {
        LAUNCH("routes_pivot", RANGE2(TILE, TILE, TILE, TILE), MEM(distance), I32(n), I32(round));
        LAUNCH("routes_cross", RANGE2(n, 2 * TILE, TILE, TILE), MEM(distance), I32(n), I32(round));
        LAUNCH("routes_rest", RANGE2(n, n, TILE, TILE), MEM(distance), I32(n), I32(round));
    }
}

enum { BURNING = 0x80 };

static uint8_t *burn_one_step(const uint8_t *land, int width, int height)
{
    uint8_t *next = NEW(uint8_t, width * height);
    for (int i = 0; i < width * height; i++) {
        int fuel = land[i] & ~BURNING, fires = 0;
        for (int k = 0; k < 9; k++) {
            int x = i % width + k % 3 - 1, y = i / width + k / 3 - 1;
            fires += x >= 0 && x < width && y >= 0 && y < height && land[y * width + x] >= BURNING;
        }
        if (land[i] >= BURNING)
            next[i] = fuel > 1 ? BURNING + fuel - 1 : 0;
        else
            next[i] = fires * fuel >= 6 ? BURNING + fuel : fuel;
    }
    return next;
}

void wildfire(void)
{
    int width = quick ? 48 : 640, height = quick ? 32 : 480, cells = width * height;
    uint8_t *land = NEW(uint8_t, cells), *want = land;
    for (int i = 0; i < cells; i++) {
        land[i] = random_below(10);
        if (land[i] && random_below(60) == 0)
            land[i] |= BURNING;
    }
    for (int step = 0; step < 4; step++)
        want = burn_one_step(want, width, height);
    LAUNCH("wildfire", RANGE2(width, height, 16, 16), MEM(input(land, cells)),
           MEM(byte_output(want, cells)), I32(width), I32(height));
}
