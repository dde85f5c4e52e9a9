"""Check PyOpenCL's arrays, reductions and scans against NumPy."""

import warnings

import numpy as np
import pyopencl as cl
from pyopencl import array, clmath
from reference import expect


def main() -> None:
    warnings.simplefilter("error", cl.CompilerWarning)
    queue = cl.CommandQueue(cl.Context(dev_type=cl.device_type.GPU))
    random = np.random.default_rng(1)
    a, b = random.random((2, 100_003), dtype=np.float32)
    counts = random.integers(-1000, 1000, a.size, dtype=np.int32)
    x, y, n = (array.to_device(queue, values) for values in (a, b, counts))

    expect("arithmetic", (2 * x + y * x - 1 / (y + 1)).get(), 2 * a + b * a - 1 / (b + 1), 1e-6)
    expect("math", (clmath.sin(x) + clmath.exp(y)).get(), np.sin(a) + np.exp(b), 1e-6)
    expect("sum", array.sum(x).get(), a.sum(dtype=np.float64), 1e-5)
    expect("dot", array.dot(x, y).get(), a.astype(np.float64) @ b, 1e-5)
    expect("max", array.max(n).get(), counts.max())
    expect("scan", array.cumsum(n).get(), counts.cumsum())


if __name__ == "__main__":
    main()
