"""Adds up 100 ids in a buffer that it deliberately does not clear first."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """kernel void add(global int *total) {
    atomic_add(total, get_global_id(0));
}"""

queue = cl.CommandQueue(cl.Context(dev_type=cl.device_type.GPU))
total = cl.array.empty(queue, 1, dtype=np.int32)
cl.Program(queue.context, SOURCE).build().add(queue, (100,), None, total.data)
assert total.get()[0] == sum(range(100))
