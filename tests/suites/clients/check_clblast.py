"""Check CLBlast's matrix product, tuned to use Intel's sub-group shuffles, against NumPy."""

import ctypes
from ctypes import byref, c_char_p, c_float, c_size_t, c_void_p

import numpy as np
import pyopencl as cl
from pyopencl import array
from reference import expect

# These three are the values of CLBlast's enumerations.
SINGLE = 32
ROW_MAJOR = 101
NO_TRANSPOSE = 111
SHUFFLE_TUNING = {
    "GEMMK": 1, "KREG": 4, "KWG": 1, "KWI": 1, "MDIMA": 8, "MDIMC": 8, "MWG": 64, "NDIMB": 8,
    "NDIMC": 8, "NWG": 64, "SA": 0, "SB": 0, "STRM": 0, "STRN": 0, "VWM": 4, "VWN": 4,
}  # fmt: skip

clblast = ctypes.CDLL("libclblast.so.1")


def check(status: int) -> None:
    if status != 0:
        raise SystemExit(f"CLBlast failed with {status}")


def tune(device: cl.Device, kernel: str, values: dict[str, int]) -> None:
    names = (c_char_p * len(values))(*(name.encode() for name in values))
    numbers = (c_size_t * len(values))(*values.values())
    check(
        clblast.CLBlastOverrideParameters(
            c_void_p(device.int_ptr), kernel.encode(), SINGLE, c_size_t(len(values)), names, numbers
        )
    )


def operand(x: array.Array) -> tuple[c_void_p, c_size_t, c_size_t]:
    """Return the buffer, the offset, and the step between a matrix's rows or a vector's elements."""
    return c_void_p(x.data.int_ptr), c_size_t(0), c_size_t(x.strides[0] // x.dtype.itemsize)


def multiply(queue: cl.CommandQueue, a: array.Array, b: array.Array, result: array.Array) -> None:
    """Enqueue sgemm if `b` is a matrix, and sgemv if it is a vector."""
    m, k = map(c_size_t, a.shape)
    operands = (c_float(1), *operand(a), *operand(b), c_float(0), *operand(result))
    rest = (*operands, byref(c_void_p(queue.int_ptr)), None)
    if b.ndim == 1:
        check(clblast.CLBlastSgemv(ROW_MAJOR, NO_TRANSPOSE, m, k, *rest))
    else:
        n = c_size_t(b.shape[1])
        check(clblast.CLBlastSgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, n, k, *rest))


def product(queue: cl.CommandQueue, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    result = array.to_device(queue, np.zeros((len(a), b.shape[1]), np.float32))
    multiply(queue, array.to_device(queue, a), array.to_device(queue, b), result)
    return result.get()


def main() -> None:
    queue = cl.CommandQueue(cl.Context(dev_type=cl.device_type.GPU))
    tune(queue.device, "GemmRoutine", {"XGEMM_MIN_INDIRECT_SIZE": 0})
    random = np.random.default_rng(2)
    # Rows of 8 and of 16 work-items get sub-groups of those sizes.
    for row in (8, 16):
        tune(queue.device, "Xgemm", SHUFFLE_TUNING | {"MDIMA": row, "MDIMC": row})
        clblast.CLBlastClearCache()
        for m, n, k in ((128, 128, 128), (200, 136, 77)):
            a = random.standard_normal((m, k), dtype=np.float32)
            b = random.standard_normal((k, n), dtype=np.float32)
            expect(
                f"{m}x{n}x{k}, rows of {row}", product(queue, a, b), a.astype(np.float64) @ b, 1e-5
            )


if __name__ == "__main__":
    main()
