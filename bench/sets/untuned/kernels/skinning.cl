// Character animation: each vertex of a mesh follows a weighted blend of up to four bones.

typedef struct {
    float4 rows[3];
} Bone;

typedef struct {
    float position[3], normal[3], uv[2];
} Vertex;

typedef struct {
    Vertex rest;
    float weights[4];
    uchar bones[4];
} BoundVertex;

float3 transformed(const Bone *bone, float4 v)
{
    return (float3)(dot(bone->rows[0], v), dot(bone->rows[1], v), dot(bone->rows[2], v));
}

__kernel void skinning(__global const BoundVertex *mesh, __global const Bone *skeleton,
                       __global Vertex *posed, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    BoundVertex bound = mesh[i];
    Bone blend = {{(float4)0.0f, (float4)0.0f, (float4)0.0f}};
    for (int k = 0; k < 4 && bound.weights[k] > 0.0f; k++) {
        Bone bone = skeleton[bound.bones[k]];
        for (int row = 0; row < 3; row++)
            blend.rows[row] += bound.weights[k] * bone.rows[row];
    }

    Vertex vertex = bound.rest;
    float4 position = (float4)(vload3(0, vertex.position), 1.0f);
    float4 normal = (float4)(vload3(0, vertex.normal), 0.0f);
    vstore3(transformed(&blend, position), 0, vertex.position);
    vstore3(normalize(transformed(&blend, normal)), 0, vertex.normal);
    posed[i] = vertex;
}
