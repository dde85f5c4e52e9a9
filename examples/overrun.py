"""Doubles 100 numbers with 128 work-items. The kernel deliberately lacks a test of the bound."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """kernel void twice(global int *data) {
    data[get_global_id(0)] *= 2;
}"""

queue = cl.CommandQueue(cl.Context(dev_type=cl.device_type.GPU))
data = cl.array.arange(queue, 100, dtype=np.int32)
cl.Program(queue.context, SOURCE).build().twice(queue, (128,), (64,), data.data)
print(data.get().sum())
