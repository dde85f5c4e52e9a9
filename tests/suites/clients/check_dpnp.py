"""Check dpnp against NumPy: first dpnp's own SYCL kernels, then those that it takes from oneMKL."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import dpctl
import dpnp
import numpy as np

RANDOM = np.random.default_rng(1)
FLOATS = RANDOM.uniform(0.1, 4, 5000).astype("f4")
INTEGERS = RANDOM.integers(-500, 500, 5000).astype("i4")
MATRIX = RANDOM.uniform(-1, 1, (48, 48)).astype("f4")
POSITIVE_DEFINITE = MATRIX @ MATRIX.T + 48 * np.eye(48, dtype="f4")
COMPLEX = (FLOATS[:256] + 1j * FLOATS[256:512]).astype("c8")


def assign(xp: ModuleType, a: Any) -> Any:
    a = xp.copy(a)
    a[a < 0] = 7
    a[::3] += 1
    return a


def moments(xp: ModuleType) -> tuple[float, float]:
    """Return figures of a random distribution, since the two generators draw different numbers."""
    x = xp.random.RandomState(1).uniform(0, 1, 100000)
    return round(float(x.mean()), 1), round(float(x.std()), 1)


def functions(xp: ModuleType, a: Any) -> tuple[Any, ...]:
    """Apply math functions to a strided array, which keeps oneMKL's vector math out."""
    return tuple(f(a[::2]) for f in (xp.sin, xp.exp, xp.log1p, xp.sqrt, xp.arctan, xp.tanh))


#: Each case is a function of the array module and of some inputs, and then those inputs.
CASES: dict[str, tuple[Any, ...]] = {
    "create": (
        lambda xp: (
            xp.arange(100, dtype="i4"),
            xp.linspace(0, 1, 33, dtype="f4"),
            xp.eye(5, dtype="f4"),
        ),
    ),
    "integer": (lambda xp, a: (a * 3 + 1) // 7 % 11 ^ (a << 2), INTEGERS),
    "casts": (
        lambda xp, a, f: (a.astype("i1"), a.astype("i8") << 33, f.astype("u2"), a.astype("?")),
        INTEGERS,
        FLOATS,
    ),
    "math": (functions, FLOATS),
    "half": (lambda xp, a: a.astype("f2") * a.astype("f2"), FLOATS),
    "double": (lambda xp, a: xp.exp(a.astype("f8")[::2]).sum(), FLOATS),
    "complex": (lambda xp, z: (xp.exp(z[::2]) / z[1::2], xp.abs(z[::2])), COMPLEX),
    "broadcast": (lambda xp, m: m.T + m[0] * m[:, :1], MATRIX),
    "reduce": (
        lambda xp, a, f, m: (a.sum(), f.sum(), f.max(), a.argmin(), m.sum(axis=0), (f > 0).all()),
        INTEGERS,
        FLOATS,
        MATRIX,
    ),
    "product": (lambda xp, f, a: (f[:20].prod(), (a[:300] % 2 * 2 - 1).prod()), FLOATS, INTEGERS),
    "scan": (lambda xp, a, m: (xp.cumsum(a), xp.cumsum(m, axis=1)), INTEGERS, MATRIX),
    "sort": (
        lambda xp, a, f: (xp.sort(f), xp.argsort(a, kind="stable"), xp.unique(a)),
        INTEGERS,
        FLOATS,
    ),
    "search": (
        lambda xp, a: (
            xp.searchsorted(xp.sort(a), a[:50]),
            xp.nonzero(a > 400)[0],
            xp.where(a > 0, a, 0),
        ),
        INTEGERS,
    ),
    "index": (
        lambda xp, f, a: (f[xp.abs(a)], f[a > 0], xp.roll(a, 17), xp.repeat(a[:9], 3)),
        FLOATS,
        INTEGERS,
    ),
    "assign": (assign, INTEGERS),
    "histogram": (
        lambda xp, a: (
            xp.bincount(a + 500),
            xp.histogram(a, xp.arange(-500, 501, 50, dtype="i4"))[0],
        ),
        INTEGERS,
    ),
    "integer_matmul": (
        lambda xp, a: a[:2400].reshape(40, 60) @ a[:1800].reshape(60, 30),
        INTEGERS,
    ),
    "vector_math": (lambda xp, a: (xp.sin(a), xp.exp(a), a + a), FLOATS),
    "dot": (lambda xp, a: xp.dot(a, a), FLOATS),
    "gemv": (lambda xp, m: m @ m[0], MATRIX),
    "gemm": (lambda xp, m: m @ (m + 1), MATRIX),
    "solve": (lambda xp, a, m: xp.linalg.solve(a, m), POSITIVE_DEFINITE, MATRIX),
    "cholesky": (lambda xp, a: xp.linalg.cholesky(a), POSITIVE_DEFINITE),
    "fft": (lambda xp, z: xp.fft.fft(z), COMPLEX),
    "random": (moments,),
}
TOLERANCES = {"half": 2e-3, "double": 1e-12}


def check(name: str, function: Callable[..., Any], *inputs: np.ndarray) -> None:
    found, expected = function(dpnp, *map(dpnp.asarray, inputs)), function(np, *inputs)
    pairs = (
        zip(found, expected, strict=True) if isinstance(expected, tuple) else [(found, expected)]
    )
    for got, want in pairs:
        got, want = dpnp.asnumpy(got), np.asarray(want)
        np.testing.assert_equal(got.shape, want.shape, name)
        if want.dtype.kind in "biu":
            np.testing.assert_array_equal(got, want, name)
        else:
            tolerance = TOLERANCES.get(name, 1e-4)
            np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance, err_msg=name)


def main() -> None:
    device = dpctl.select_default_device()
    for name in sys.argv[1:] or CASES:
        if name == "double" and not device.has_aspect_fp64:
            print(f"{name}: skipped, because the device lacks fp64")
        else:
            check(name, *CASES[name])
            print(f"{name}: right", flush=True)


if __name__ == "__main__":
    main()
