// Robotics: each box around a pose of a robot counts the obstacles that it touches, by walking a
// tree of bounding boxes with a stack. A leaf has no children.

typedef struct {
    float low[3], high[3];
} Box;

typedef struct {
    Box bounds;
    int left, right;
} Node;

bool overlap(Box a, Box b)
{
    return all(vload3(0, a.low) <= vload3(0, b.high)) && all(vload3(0, b.low) <= vload3(0, a.high));
}

__kernel void collisions(__global const Node *tree, __global const Box *poses, __global uint *hits,
                         int n)
{
    int id = get_global_id(0);
    if (id >= n)
        return;

    Box pose = poses[id];
    int stack[32], depth = 0;
    uint count = 0;
    stack[depth++] = 0;
    while (depth > 0) {
        Node node = tree[stack[--depth]];
        if (!overlap(node.bounds, pose))
            continue;
        if (node.left < 0) {
            count++;
        } else {
            stack[depth++] = node.right;
            stack[depth++] = node.left;
        }
    }
    hits[id] = count;
}
