// Materials science: the connected pores of a sample, by a lock-free union-find. Every open cell
// ends with the lowest index in its pore as its label.

#define SOLID 0xffffffffu

__kernel void percolation_start(__global const uchar *open, __global uint *parents)
{
    uint cell = get_global_id(0);
    parents[cell] = open[cell] ? cell : SOLID;
}

// OpenCL C 1.2 has no atomic load, so an operation that changes nothing stands for one.
uint root_of(volatile __global uint *parents, uint cell)
{
    for (uint parent; (parent = atomic_or(&parents[cell], 0)) != cell;)
        cell = parent;
    return cell;
}

void unite(volatile __global uint *parents, uint a, uint b)
{
    do {
        a = root_of(parents, a);
        b = root_of(parents, b);
        uint low = min(a, b), high = max(a, b);
        // If `high` has gained a parent meanwhile, that parent must be joined to `low` too.
        a = atomic_min(&parents[high], low);
        b = low;
        if (a == high)
            return;
    } while (a != b);
}

__kernel void percolation_join(__global const uchar *open, volatile __global uint *parents, int side)
{
    int x = get_global_id(0), y = get_global_id(1), cell = y * side + x;
    if (!open[cell])
        return;
    if (x > 0 && open[cell - 1])
        unite(parents, cell, cell - 1);
    if (y > 0 && open[cell - side])
        unite(parents, cell, cell - side);
}

__kernel void percolation_label(__global const uint *parents, __global uint *labels)
{
    uint label = parents[get_global_id(0)];
    if (label != SOLID)
        while (parents[label] != label)
            label = parents[label];
    labels[get_global_id(0)] = label;
}
