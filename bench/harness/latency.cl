// The kernels of the latency cases.

#ifdef NONCE
__kernel void tiny(__global ulong *stamp)
{
    if (get_global_id(0) == 0)
        *stamp = NONCE;
}
#else
__kernel void empty(__global uint *counters) {}

__kernel void increment(__global uint *counters)
{
    counters[get_global_id(0)] += 1;
}
#endif
