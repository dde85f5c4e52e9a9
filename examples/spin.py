"""Waits in a kernel for a flag that deliberately nothing sets. Run it only with `--hang-after`."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """kernel void spin(volatile global int *flag) {
    while (*flag == 0) {}
}"""

queue = cl.CommandQueue(cl.Context(dev_type=cl.device_type.GPU))
flag = cl.array.zeros(queue, 1, dtype=np.int32)
cl.Program(queue.context, SOURCE).build().spin(queue, (1,), None, flag.data)
queue.finish()
