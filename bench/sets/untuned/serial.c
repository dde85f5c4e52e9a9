/* The cases in which a work-item runs a long loop whose steps depend on each other. */
#include "cases.h"

#include <math.h>

void equaliser(void)
{
    enum { BANDS = 4 };
    int channels = 32, frames = quick ? 50 : 24000, n = channels * frames;
    float *in = random_floats(n, -0.5f, 0.5f), *want = NEW(float, n);
    float *settings = NEW(float, 5 * BANDS * channels);
    for (int channel = 0; channel < channels; channel++) {
        /* Each signal starts with two samples of silence. */
        double *x = NEW(double, frames + 2) + 2;
        for (int t = 0; t < frames; t++)
            x[t] = in[t * channels + channel];
        for (int band = 0; band < BANDS; band++) {
            /* This is a peak or a dip around the band's frequency. */
            double angle = 0.15 * (1 << band), gain = random_float(0.7f, 1.4f), width = sin(angle) / 2;
            double a0 = 1 + width / gain, *y = NEW(double, frames + 2) + 2;
            float *k = &settings[5 * (channel * BANDS + band)];
            k[0] = (1 + width * gain) / a0;
            k[1] = k[3] = -2 * cos(angle) / a0;
            k[2] = (1 - width * gain) / a0;
            k[4] = (1 - width / gain) / a0;
            for (int t = 0; t < frames; t++)
                y[t] = k[0] * x[t] + k[1] * x[t - 1] + k[2] * x[t - 2] - k[3] * y[t - 1] -
                       k[4] * y[t - 2];
            x = y;
        }
        for (int t = 0; t < frames; t++)
            want[t * channels + channel] = fmin(fmax(x[t], -1), 1);
    }
    LAUNCH("equaliser", RANGE1(channels, 16), MEM(float_input(in, n)),
           MEM(float_input(settings, 5 * BANDS * channels)), MEM(float_output(want, n, 1e-4f, 0)),
           I32(channels), I32(frames));
}

typedef struct {
    double susceptible[3], exposed[3], ill[3];
} Population;

static const float contacts[9] = {0.6f, 0.3f, 0.1f, 0.3f, 0.5f, 0.2f, 0.1f, 0.2f, 0.3f};

/* Returns `from`, changed for the time `dt` at the pace at which `at` changes. */
static Population spread(Population from, Population at, const float *rates, double dt)
{
    for (int i = 0; i < 9; i++) {
        double infected = dt * rates[0] * contacts[i] * at.ill[i % 3] * at.susceptible[i / 3];
        from.susceptible[i / 3] -= infected;
        from.exposed[i / 3] += infected;
    }
    for (int age = 0; age < 3; age++) {
        from.exposed[age] -= dt * rates[1] * at.exposed[age];
        from.ill[age] += dt * (rates[1] * at.exposed[age] - rates[2] * at.ill[age]);
    }
    return from;
}

void epidemic(void)
{
    int n = quick ? 32 : 128, steps = quick ? 20 : 2000;
    float dt = quick ? 1 : 0.1f, *scenarios = NEW(float, 3 * n), *want = NEW(float, 2 * n);
    for (int s = 0; s < n; s++) {
        float *rates = &scenarios[3 * s];
        rates[0] = random_float(0.2f, 0.6f);
        rates[1] = random_float(0.15f, 0.4f);
        rates[2] = random_float(0.08f, 0.2f);
        Population now = {.susceptible = {0.99, 0.99, 0.99}, .ill = {0.01, 0.01, 0.01}};
        for (int step = 0; step < steps; step++) {
            Population stages[4] = {now};
            for (int k = 1; k < 4; k++)
                stages[k] = spread(now, stages[k - 1], rates, k < 3 ? dt / 2 : dt);
            for (int k = 0; k < 4; k++)
                now = spread(now, stages[k], rates, dt / (k % 3 ? 3.0 : 6.0));
            want[2 * s] = fmax(want[2 * s], now.ill[0] + now.ill[1] + now.ill[2]);
        }
        want[2 * s + 1] = now.susceptible[0] + now.susceptible[1] + now.susceptible[2];
    }
    LAUNCH("epidemic", RANGE1(n, 32), MEM(float_input(scenarios, 3 * n)),
           MEM(float_input(contacts, 9)), MEM(float_output(want, 2 * n, 1e-4f, 0)), I32(steps),
           F32(dt));
}

void warping(void)
{
    enum { MAX_FRAMES = 48 };
    int n = quick ? 70 : 3000, frames = quick ? 9 : 40, longest = quick ? 12 : MAX_FRAMES;
    float *word = random_floats(4 * frames, -1, 1), *want = NEW(float, n);
    float *templates = random_floats(4 * longest * n, -1, 1);
    int *lengths = NEW(int, n);
    for (int id = 0; id < n; id++) {
        lengths[id] = longest - random_below(longest / 2);
        double table[MAX_FRAMES][MAX_FRAMES];
        for (int i = 0; i < lengths[id]; i++) {
            for (int j = 0; j < frames; j++) {
                double best = i && j ? table[i - 1][j - 1] : i || j ? INFINITY : 0;
                best = fmin(best, i ? table[i - 1][j] : INFINITY);
                best = fmin(best, j ? table[i][j - 1] : INFINITY);
                for (int c = 0; c < 4; c++)
                    best += pow(templates[4 * (i * n + id) + c] - word[4 * j + c], 2);
                want[id] = table[i][j] = best;
            }
        }
    }
    LAUNCH("warping", RANGE1(n, 64), MEM(float_input(word, 4 * frames)),
           MEM(float_input(templates, 4 * longest * n)), MEM(int_input(lengths, n)),
           MEM(float_output(want, n, 0, 1e-5f)), I32(frames), I32(n));
}

void minhash(void)
{
    enum { SEEDS = 64 };
    static const uint64_t multipliers[] = {0xff51afd7ed558ccd, 0xc4ceb9fe1a85ec53, 1};
    int pages = quick ? 3 : 100, *starts = NEW(int, pages + 1);
    for (int page = 0; page < pages; page++)
        starts[page + 1] = starts[page] + 20 + random_below(quick ? 40 : 2000);
    uint8_t *text = NEW(uint8_t, starts[pages]);
    for (int i = 0; i < starts[pages]; i++)
        text[i] = 'a' + random_below(26);

    uint64_t *seeds = NEW(uint64_t, SEEDS);
    uint32_t *want = NEW(uint32_t, 2 * pages * SEEDS);
    for (int i = 0; i < 2 * SEEDS; i++)
        seeds[i / 2] = seeds[i / 2] << 32 | random_u32();
    for (int i = 0; i < pages * SEEDS; i++) {
        uint64_t least = UINT64_MAX;
        for (int at = starts[i / SEEDS]; at + 8 <= starts[i / SEEDS + 1]; at++) {
            uint64_t h = seeds[i % SEEDS];
            for (int k = 0; k < 8; k++)
                h ^= (uint64_t)text[at + k] << (56 - 8 * k);
            for (int k = 0; k < 3; k++)
                h = (h ^ h >> 33) * multipliers[k];
            least = h < least ? h : least;
        }
        want[2 * i] = least;
        want[2 * i + 1] = least >> 32;
    }
    LAUNCH("minhash", RANGE1(pages * SEEDS, SEEDS), MEM(input(text, starts[pages])),
           MEM(int_input(starts, pages + 1)), MEM(input(seeds, SEEDS * sizeof *seeds)),
           MEM(int_output(want, 2 * pages * SEEDS)));
}
