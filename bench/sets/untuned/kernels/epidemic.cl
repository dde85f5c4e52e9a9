// Epidemiology: a work-item integrates one scenario of an SEIR model with three age groups, by the
// classical Runge-Kutta method. The state is the S, E and I of each group.

#define AGES 3
#define SIZE (3 * AGES)

void slope(const float *y, float *dy, __constant float *contacts, float3 rates)
{
    for (int a = 0; a < AGES; a++) {
        float force = 0.0f;
        for (int b = 0; b < AGES; b++)
            force += contacts[a * AGES + b] * y[3 * b + 2];
        float infected = rates.x * force * y[3 * a], ill = rates.y * y[3 * a + 1];
        dy[3 * a] = -infected;
        dy[3 * a + 1] = infected - ill;
        dy[3 * a + 2] = ill - rates.z * y[3 * a + 2];
    }
}

void advance(float *to, const float *from, const float *dy, float dt)
{
    for (int i = 0; i < SIZE; i++)
        to[i] = from[i] + dt * dy[i];
}

__kernel void epidemic(__global const float *scenarios, __constant float *contacts,
                       __global float2 *outcomes, int steps, float dt)
{
    int scenario = get_global_id(0);
    float3 rates = vload3(scenario, scenarios);
    float y[SIZE], trial[SIZE], k1[SIZE], k2[SIZE], k3[SIZE], k4[SIZE], peak = 0.0f;
    for (int a = 0; a < AGES; a++)
        vstore3((float3)(0.99f, 0.0f, 0.01f), a, y);

    for (int step = 0; step < steps; step++) {
        slope(y, k1, contacts, rates);
        advance(trial, y, k1, 0.5f * dt);
        slope(trial, k2, contacts, rates);
        advance(trial, y, k2, 0.5f * dt);
        slope(trial, k3, contacts, rates);
        advance(trial, y, k3, dt);
        slope(trial, k4, contacts, rates);
        for (int i = 0; i < SIZE; i++)
            y[i] += dt / 6.0f * (k1[i] + 2.0f * (k2[i] + k3[i]) + k4[i]);
        peak = fmax(peak, y[2] + y[5] + y[8]);
    }
    outcomes[scenario] = (float2)(peak, y[0] + y[3] + y[6]);
}
