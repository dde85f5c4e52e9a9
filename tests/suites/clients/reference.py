"""Compares a client's result with its reference."""

import numpy as np
from numpy.typing import ArrayLike


def expect(what: str, found: ArrayLike, reference: ArrayLike, tolerance: float = 0) -> None:
    """Exit if any error exceeds `tolerance` times the reference's largest magnitude."""
    found = np.asarray(found)
    reference = np.asarray(reference)
    if found.shape != reference.shape:
        raise SystemExit(f"{what}: the shape is {found.shape}, not {reference.shape}")
    scale = np.abs(reference).max()
    if scale == 0:
        raise SystemExit(f"{what}: the reference is all zeros, which proves nothing")
    expect_below(what, np.abs(found.astype(np.complex128) - reference).max() / scale, tolerance)


def expect_below(what: str, error: float, tolerance: float) -> None:
    """Exit if an error that the client has measured itself exceeds `tolerance`, or is a NaN."""
    print(f"{what}: error {error:.2g}, allowed {tolerance:.2g}", flush=True)
    if not error <= tolerance:
        raise SystemExit(f"{what}: wrong result")
