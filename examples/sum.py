"""Sums an array with PyOpenCL. It has two faults that many GPUs hide.

`softgen matrix` finds that some devices allow no work-group of 512.
`softgen run --check` finds that the last steps count on work-items running in lock step.
"""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void sum(global const int *in, global int *out) {
    local int tile[512];
    int i = get_local_id(0);
    tile[i] = in[i];
    for (int step = 256; step > 0; step /= 2) {
        if (step >= 8) barrier(CLK_LOCAL_MEM_FENCE);
        if (i < step) tile[i] += tile[i + step];
    }
    if (i == 0) *out = tile[0];
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
values, total = np.arange(512, dtype=np.int32), np.zeros(1, dtype=np.int32)
inputs = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
output = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, total.nbytes)
cl.Program(context, SOURCE).build().sum(queue, (512,), (512,), inputs, output)
cl.enqueue_copy(queue, total, output)
print("sum:", total[0])
assert total[0] == values.sum()
