typedef struct {
    int low;
    float high;
} Pair;

int scale(int x, int by) {
    int product = x * by;
    return product;
}

kernel void mixed(global int *out, int n) {
    local int tile[16];
    int i = get_global_id(0);
    int table[4] = {1, 2, 3, 4};
    Pair pair = {i, 0.5f};
    float4 v = (float4)(1, 2, 3, i);
    int *p = &table[i & 3];
    tile[get_local_id(0)] = out[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    int total = 0;
    for (int j = 0; j < n; j++) {
        if (j == 3 && i < 8)
            continue;
        total += scale(*p, j);
    }
    switch (i % 4) {
    case 0:
        total += 1;
        break;
    case 7:
        total += 2;
    default:
        total += pair.low + v.w;
    }
    out[i] = total + tile[15 - get_local_id(0)];
}

kernel void unused(global int *out) {
    if (out[0])
        out[1] = 1;
}

__attribute__((noinline)) int triple(int x) {
    return 3 * x;
}

kernel void overrun(global int *out, int n) {
    int item = get_global_id(0);
    int value = triple(item);
    out[item + n] = value;
}

#ifdef cl_intel_subgroups
kernel void lanes(global int *out) {
    int own = get_global_id(0) * 2;
    if (own % 8 == 2)
        own += 1000 + out[own / 2] - (100 + own / 2);
    int next = intel_sub_group_shuffle(own, get_sub_group_local_id() ^ 1);
    out[get_global_id(0)] = next;
}
#endif
