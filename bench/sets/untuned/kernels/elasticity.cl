// Structural engineering: the residual forces of a finite-element model. The stiffness matrix has
// sparse rows of 3x3 blocks, and eight work-items share each row.

#define TEAM 8
#define GROUP 128

__kernel void elasticity(__global const int *starts, __global const int *columns,
                         __global const float *blocks, __global const float *displacements,
                         __global const float *loads, __global float *residuals, int nodes)
{
    __local float3 partial[GROUP];
    int id = get_local_id(0), member = id % TEAM, node = get_global_id(0) / TEAM;
    float3 force = 0.0f;
    if (node < nodes) {
        for (int k = starts[node] + member; k < starts[node + 1]; k += TEAM) {
            float3 u = vload3(columns[k], displacements);
            __global const float *block = blocks + 9 * k;
            force += (float3)(dot(vload3(0, block), u), dot(vload3(1, block), u),
                              dot(vload3(2, block), u));
        }
    }
    partial[id] = force;
    for (int distance = TEAM / 2; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < distance)
            partial[id] += partial[id + distance];
    }
    if (member == 0 && node < nodes)
        vstore3(vload3(node, loads) - partial[id], node, residuals);
}
