"""Check clFFT's complex transforms against NumPy's."""

import ctypes
from ctypes import byref, c_size_t, c_uint, c_void_p

import numpy as np
import pyopencl as cl
from pyopencl import array
from reference import expect

FORWARD, BACKWARD = -1, 1
# These cover powers of two, the other radices, a length that needs several kernels, 2D and 3D.
SHAPES = [(64,), (1024,), (3 * 5 * 7,), (11 * 13,), (16384,), (32, 48), (8, 16, 20)]

clfft = ctypes.CDLL("libclFFT.so.2")


def call(name: str, *args: object) -> None:
    if status := getattr(clfft, name)(*args):
        raise SystemExit(f"{name} failed with {status}")


def main() -> None:
    context = cl.Context(dev_type=cl.device_type.GPU)
    queue = cl.CommandQueue(context)
    queues = byref(c_void_p(queue.int_ptr))
    call("clfftSetup", (c_uint * 4)(2, 12, 2, 0))
    random = np.random.default_rng(3)
    for shape in SHAPES:
        signal = (random.standard_normal(shape) + 1j * random.standard_normal(shape)).astype(
            np.complex64
        )
        data = array.to_device(queue, signal)
        buffers = byref(c_void_p(data.data.int_ptr))
        plan = c_size_t()
        lengths = (c_size_t * len(shape))(*reversed(shape))
        call("clfftCreateDefaultPlan", byref(plan), c_void_p(context.int_ptr), len(shape), lengths)
        call("clfftBakePlan", plan, 1, queues, None, None)
        for direction, reference in (
            (FORWARD, np.fft.fftn(signal.astype(np.complex128))),
            (BACKWARD, signal),
        ):
            call(
                "clfftEnqueueTransform",
                plan,
                direction,
                1,
                queues,
                0,
                None,
                None,
                buffers,
                None,
                None,
            )
            expect(f"{shape}, direction {direction}", data.get(), reference, 1e-5)
        call("clfftDestroyPlan", byref(plan))
    call("clfftTeardown")


if __name__ == "__main__":
    main()
