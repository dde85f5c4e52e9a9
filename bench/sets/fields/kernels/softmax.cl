// Machine learning: softmax of soft-capped logits, one work-group for each row.

#define GROUP 128

float over_group(float value, bool largest, __local float *scratch)
{
    int id = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[id] = value;
    for (int active = GROUP / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < active) {
            float a = scratch[id], b = scratch[id + active];
            scratch[id] = largest ? fmax(a, b) : a + b;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return scratch[0];
}

__kernel void softmax(__global const float *logits, __global float *out, float cap, int columns)
{
    __local float scratch[GROUP];
    logits += get_group_id(0) * columns;
    out += get_group_id(0) * columns;

    float peak = -INFINITY, sum = 0.0f;
    for (int i = get_local_id(0); i < columns; i += GROUP) {
        out[i] = cap * tanh(logits[i] / cap);
        peak = fmax(peak, out[i]);
    }
    peak = over_group(peak, true, scratch);
    for (int i = get_local_id(0); i < columns; i += GROUP) {
        out[i] = exp(out[i] - peak);
        sum += out[i];
    }
    sum = over_group(sum, false, scratch);
    for (int i = get_local_id(0); i < columns; i += GROUP)
        out[i] /= sum;
}
