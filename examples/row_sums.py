"""Sums each row of a table. The kernel's path for Intel's GPUs deliberately has a bug."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """kernel void row_sums(global const int *table, int width, global int *sums) {
    global const int *row = table + get_group_id(0) * width;
    int lane = get_local_id(0), sum = 0;
#ifdef cl_intel_subgroups
    int blocks = width / get_sub_group_size();
    for (int block = 0; block < blocks; block++)
        sum += row[block * get_sub_group_size() + lane];
    int done = blocks * get_sub_group_size();
    if (done + lane < width)
        sum += row[blocks + lane];
    sum = sub_group_reduce_add(sum);
#else
    for (int column = 0; column < width; column++)
        sum += row[column];
#endif
    if (lane == 0)
        sums[get_group_id(0)] = sum;
}"""


def check(width: int) -> None:
    queue = cl.CommandQueue(cl.Context(dev_type=cl.device_type.GPU))
    table = np.arange(4 * width, dtype=np.int32).reshape(4, width)
    on_device = cl.array.to_device(queue, table)
    sums = cl.array.empty(queue, 4, np.int32)
    kernel = cl.Program(queue.context, SOURCE).build().row_sums
    kernel(queue, (4 * 8,), (8,), on_device.data, np.int32(width), sums.data)
    assert sums.get().tolist() == table.sum(axis=1).tolist()


def test_wide_rows() -> None:
    check(64)


def test_odd_rows() -> None:
    check(19)
