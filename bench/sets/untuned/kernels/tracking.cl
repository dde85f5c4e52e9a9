// Radar: a Kalman filter follows each target through some plots. The state is x, y, vx and vy.

typedef struct {
    float m[4][4];
} Matrix;

typedef struct {
    float state[4];
    Matrix covariance;
} Track;

typedef struct {
    float x, y, variance, interval;
    int seen;
} Plot;

Matrix identity(void)
{
    Matrix result = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    return result;
}

Matrix transposed(Matrix a)
{
    Matrix result;
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            result.m[i][j] = a.m[j][i];
    return result;
}

Matrix product(Matrix a, Matrix b)
{
    Matrix result = {{{0}}};
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            for (int k = 0; k < 4; k++)
                result.m[i][j] += a.m[i][k] * b.m[k][j];
    return result;
}

Track predicted(Track track, float interval, float noise)
{
    Matrix motion = identity();
    motion.m[0][2] = motion.m[1][3] = interval;
    track.covariance = product(product(motion, track.covariance), transposed(motion));
    for (int i = 0; i < 2; i++) {
        track.state[i] += interval * track.state[i + 2];
        track.covariance.m[i + 2][i + 2] += noise * interval;
    }
    return track;
}

Track corrected(Track track, Plot plot)
{
    Matrix p = track.covariance, rest = identity();
    float sxx = p.m[0][0] + plot.variance, syy = p.m[1][1] + plot.variance, sxy = p.m[0][1];
    float inverse = 1.0f / (sxx * syy - sxy * sxy);
    float dx = plot.x - track.state[0], dy = plot.y - track.state[1];
    for (int i = 0; i < 4; i++) {
        float gain_x = (p.m[i][0] * syy - p.m[i][1] * sxy) * inverse;
        float gain_y = (p.m[i][1] * sxx - p.m[i][0] * sxy) * inverse;
        track.state[i] += gain_x * dx + gain_y * dy;
        rest.m[i][0] -= gain_x;
        rest.m[i][1] -= gain_y;
    }
    track.covariance = product(rest, p);
    return track;
}

__kernel void tracking(__global Track *tracks, __global const Plot *plots, int n, int scans,
                       float noise)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    Track track = tracks[i];
    for (int scan = 0; scan < scans; scan++) {
        Plot plot = plots[scan * n + i];
        track = predicted(track, plot.interval, noise);
        if (plot.seen)
            track = corrected(track, plot);
    }
    tracks[i] = track;
}
