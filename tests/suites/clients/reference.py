"""The one comparison that the clients' checks share."""

import numpy as np
from numpy.typing import ArrayLike


def expect(what: str, found: ArrayLike, reference: ArrayLike, tolerance: float = 0) -> None:
    """Exit unless the largest error is within `tolerance` of the reference's largest magnitude."""
    ours, theirs = np.asarray(found), np.asarray(reference)
    if ours.shape != theirs.shape:
        raise SystemExit(f"{what}: the shape is {ours.shape}, not {theirs.shape}")
    scale = np.abs(theirs).max()
    if scale == 0:
        raise SystemExit(f"{what}: the reference is all zeros, which proves nothing")
    error = np.abs(ours.astype(np.complex128) - theirs).max() / scale
    print(f"{what}: error {error:.2g}, allowed {tolerance:.2g}", flush=True)
    if not error <= tolerance:
        raise SystemExit(f"{what}: wrong result")
