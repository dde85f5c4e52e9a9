// Graph analytics: one level of a breadth-first search. Unvisited vertices have the depth UINT_MAX.

__kernel void search(__global const int *starts, __global const int *edges, __global uint *depths,
                     __global uint *found, int level, int n)
{
    int vertex = get_global_id(0);
    if (vertex >= n || depths[vertex] != level)
        return;

    uint claimed = 0;
    for (int e = starts[vertex]; e < starts[vertex + 1]; e++) {
        int to = edges[e];
        if (depths[to] == UINT_MAX && atomic_cmpxchg(&depths[to], UINT_MAX, level + 1) == UINT_MAX)
            claimed++;
    }
    if (claimed)
        atomic_add(&found[level], claimed);
}
