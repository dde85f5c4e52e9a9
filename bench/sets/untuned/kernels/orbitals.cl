// Quantum chemistry: a molecular orbital on a grid, summed from shells of contracted Gaussians.

typedef struct {
    float centre[3];
    int momentum, primitives;
    float exponents[4], contractions[4], weights[6];
} Shell;

float angular_part(__constant Shell *shell, float3 d)
{
    __constant float *w = shell->weights;
    switch (shell->momentum) {
    case 0:
        return w[0];
    case 1:
        return w[0] * d.x + w[1] * d.y + w[2] * d.z;
    default:
        return d.x * (w[0] * d.x + w[1] * d.y + w[2] * d.z) + d.y * (w[3] * d.y + w[4] * d.z) +
               w[5] * d.z * d.z;
    }
}

__kernel void orbitals(__constant Shell *shells, __global float *grid, int count, int side,
                       float spacing)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    float3 point = spacing * (float3)(x, y, z);
    float value = 0.0f;
    for (__constant Shell *shell = shells; shell < shells + count; shell++) {
        float3 d = point - vload3(0, shell->centre);
        float r2 = dot(d, d), radial = 0.0f;
        for (int p = 0; p < shell->primitives; p++) {
            float power = shell->exponents[p] * r2;
            if (power < 20.0f)
                radial += shell->contractions[p] * exp(-power);
        }
        value += radial * angular_part(shell, d);
    }
    grid[(z * side + y) * side + x] = value;
}
