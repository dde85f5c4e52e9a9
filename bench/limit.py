#!/usr/bin/env python3
"""Measure how far OpenVINO and CLBlast on softgen are from native code for the same processor.

Run this under `softgen run`. The limits are OpenVINO's CPU plugin in f32, and NumPy's OpenBLAS.
The exit status is 1 if a result differs from theirs.
"""

import argparse
import contextlib
import io
import math
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

CLIENTS = Path(__file__).resolve().parents[1] / "tests/suites/clients"
sys.path.insert(0, str(CLIENTS))

import nets
import numpy as np
import openvino as ov
import pyopencl as cl
from check_clblast import multiply
from check_openvino import TOLERANCES, resnet_18
from pyopencl import array
from reference import expect

ROUNDS = 3
TURN_SECONDS = 0.5
#: OpenBLAS's idle threads spin for about a tenth of a second, and would slow the other side down.
PAUSE_SECONDS = 0.3
NETS = {"residual": resnet_18, "depthwise": nets.mobilenet, "transformer": nets.transformer}


@dataclass(frozen=True)
class Side:
    """One way to do a row's work. `run` does it and waits, and `result` reads the outcome."""

    run: Callable[[], object]
    result: Callable[[], np.ndarray]


@dataclass(frozen=True)
class Row:
    name: str
    #: The rows of a group share a geometric mean.
    group: str
    tolerance: float
    #: Returns softgen's side and the native side.
    prepare: Callable[[], tuple[Side, Side]]


def inference(net: Callable[[], ov.Model], precision: str) -> tuple[Side, Side]:
    model = net()
    data = np.random.default_rng(1).random(tuple(model.input().shape), dtype=np.float32)

    def side(plugin: str, hint: str) -> Side:
        compiled = ov.Core().compile_model(model, plugin, {"INFERENCE_PRECISION_HINT": hint})
        request = compiled.create_infer_request()
        return Side(partial(request.infer, data), lambda: request.get_output_tensor(0).data)

    return side("GPU", precision), side("CPU", "f32")


def product(*shape: int) -> tuple[Side, Side]:
    """Multiply a square matrix by a matrix or a vector of this shape."""
    random = np.random.default_rng(2)
    a = random.standard_normal((shape[0], shape[0]), dtype=np.float32)
    b = random.standard_normal(shape, dtype=np.float32)
    result = np.zeros_like(b)
    queue = cl.CommandQueue(cl.Context(dev_type=cl.device_type.GPU))
    operands = [array.to_device(queue, x) for x in (a, b, result)]

    def run() -> None:
        multiply(queue, *operands)
        queue.finish()

    return Side(run, operands[2].get), Side(partial(np.matmul, a, b, out=result), lambda: result)


ROWS = [
    *(
        Row(f"{name}-{precision}", precision, tolerance, partial(inference, net, precision))
        for precision, tolerance in TOLERANCES.items()
        for name, net in NETS.items()
    ),
    Row("sgemm", "CLBlast", 1e-5, partial(product, 768, 768)),
    Row("sgemv", "CLBlast", 1e-5, partial(product, 3072)),
]


def best_of_turn(side: Side, seconds: float) -> float:
    """Repeat the work at least twice and for this long, and return its shortest time."""
    time.sleep(PAUSE_SECONDS)
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < 2 or time.perf_counter() < deadline:
        start = time.perf_counter()
        side.run()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(row: Row, seconds: float) -> tuple[float, float]:
    """Return the best time of softgen and that of the native library."""
    softgen, native = row.prepare()
    softgen.run()
    native.run()
    best = limit = math.inf
    for _ in range(ROUNDS):
        best = min(best, best_of_turn(softgen, seconds))
        limit = min(limit, best_of_turn(native, TURN_SECONDS))
        # The size of the error is shown only if it is too large, to keep the table whole.
        with contextlib.redirect_stdout(io.StringIO()) as report:
            try:
                expect(row.name, softgen.result(), native.result(), row.tolerance)
            except SystemExit:
                sys.stderr.write(report.getvalue())
                raise
    return best, limit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seconds", type=float, default=TURN_SECONDS, help="how long softgen runs in each round"
    )
    parser.add_argument("names", nargs="*", default=["*"], help="rows or globs; by default all")
    args = parser.parse_args()
    for pattern in args.names:
        if not any(fnmatch(row.name, pattern) for row in ROWS):
            parser.error(f"no row {pattern}; there are {', '.join(row.name for row in ROWS)}")

    print(f"{'':24}{'softgen, ms':>14}{'native, ms':>14}{'ratio':>8}", flush=True)
    ratios = defaultdict(list)
    for row in ROWS:
        if any(fnmatch(row.name, pattern) for pattern in args.names):
            best, limit = measure(row, args.seconds)
            ratio = best / limit
            ratios[row.group].append(ratio)
            print(f"{row.name:24}{best * 1e3:14.2f}{limit * 1e3:14.2f}{ratio:8.2f}", flush=True)
    for group, values in ratios.items():
        label = f"geometric mean of {len(values)}, {group}"
        print(f"{label:52}{statistics.geometric_mean(values):8.2f}")


if __name__ == "__main__":
    main()
