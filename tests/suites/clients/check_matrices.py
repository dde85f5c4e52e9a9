"""Check Intel's matrix functions against NumPy, for every format and number of rows.

The kernel is that of the built-ins' tests. It moves its operands with the 2D block functions on a
device that has them.
"""

from itertools import product
from pathlib import Path

import numpy as np
import pyopencl as cl
from pyopencl import array
from reference import expect

SOURCE = (Path(__file__).resolve().parents[2] / "builtins/gemm.cl").read_text()
#: No size is a multiple of a block's.
M, N, ROW_BYTES = 203, 176, 1008
C_TYPES = {"i32": "int", "f32": "float", "f16": "half", "bf16": "short"}
#: A sum of 16 bits is rounded at every call.
TOLERANCES = {"i32": 0.0, "f32": 1e-5, "f16": 5e-3, "bf16": 4e-2}

random = np.random.default_rng(16)


def bits_of(form: str) -> int:
    return int(form.lstrip("iubtf"))


def encode(form: str, values: np.ndarray) -> np.ndarray:
    """Return a matrix as it lies in memory."""
    values = np.ascontiguousarray(values)
    if form in ("i4", "u4"):
        nibbles = values.astype(np.int64) & 15
        return (nibbles[:, ::2] | nibbles[:, 1::2] << 4).astype(np.uint8)
    if form == "bf16":
        return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return values.astype(f"{form[0].replace('t', 'f')}{bits_of(form) // 8}")


def decode(form: str, stored: np.ndarray) -> np.ndarray:
    if form == "bf16":
        stored = (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float64)


def sample(form: str, shape: tuple[int, int]) -> np.ndarray:
    """Return random values that the format can hold."""
    if form[0] in "iu":
        count = 2 ** min(bits_of(form), 24)
        return random.integers(0, count, shape) - (count // 2 if form[0] == "i" else 0)
    # Every `half` is a tf32.
    form = "f16" if form == "tf32" else form
    return decode(form, encode(form, random.standard_normal(shape)))


def carrier(form: str, integer: str) -> str:
    return {"t": "float", "u": f"u{integer}"}.get(form[0], integer)


def check(queue: cl.CommandQueue, forms: tuple[str, str, str], lanes: int, split: bool) -> None:
    a_form, b_form, c_form = forms
    bits = bits_of(a_form)
    depth = ROW_BYTES * 8 // bits
    a, b, c = sample(a_form, (M, depth)), sample(b_form, (depth, N)), sample(c_form, (M, N))
    transposed = lanes == 8 or bits == 4
    name = f"intel_sub_group_{a_form}_{b_form}_{'split_' * split}matrix_mad_k{256 // bits}"
    macros = {
        "MAD": name, "LANES": lanes, "SPLIT": int(split), "TRANSPOSED": int(transposed),
        "M": M, "N": N, "ROW_BYTES": ROW_BYTES, "BITS": bits, "C_BITS": bits_of(c_form),
        "A_TYPE": carrier(a_form, "int" if lanes == 8 else "short"),
        "B_TYPE": carrier(b_form, "int"), "C_TYPE": C_TYPES[c_form],
    }  # fmt: skip
    program = cl.Program(queue.context, SOURCE).build([f"-D{k}={v}" for k, v in macros.items()])
    factors = [encode(a_form, a), encode(b_form, b.T if transposed else b)]
    arrays = [array.to_device(queue, each) for each in factors + [encode(c_form, c)] * 4]
    size = (N + -N % (2 * lanes), -(-M // 8))
    program.gemm(queue, size, (2 * lanes, 1), *(each.data for each in arrays))
    reference = a.astype(np.float64) @ b + c
    for rows, result in list(zip((1, 2, 4, 8), arrays[2:], strict=True))[split:]:
        found = decode(c_form, result.get())
        expect(f"{name}, {rows} rows of {c_form}", found, reference, TOLERANCES[c_form])


def main() -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    extensions = queue.device.extensions.split()
    lanes = 16 if "cl_intel_subgroup_2d_block_io" in extensions else 8
    common = [(a, b, "i32") for a, b in product(("i8", "u8"), repeat=2)]
    common += [("f16", "f16", "f32"), ("bf16", "bf16", "f32")]
    whole = common + [(a, b, "i32") for a, b in product(("i4", "u4"), repeat=2)]
    if lanes == 16:
        whole += [("f16", "f16", "f16"), ("bf16", "bf16", "bf16"), ("tf32", "tf32", "f32")]
    for forms in whole:
        check(queue, forms, lanes, split=False)
    if "cl_intel_subgroup_split_matrix_multiply_accumulate" in extensions:
        for forms in common:
            check(queue, forms, lanes, split=True)


main()
