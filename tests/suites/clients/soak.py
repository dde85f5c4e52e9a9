"""Eight processes build and run programs on one small cache, while some are killed at random.

Passes if no result is wrong, the cache keeps to its size, and it serves a later process.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyopencl as cl

WORKERS, PROGRAMS, CACHE_MIB = 8, 400, 2
SOURCE = """kernel void k(global uint *out) {
    uint x = get_global_id(0);
    for (int i = 0; i < 4; i++) x = x * FACTOR + i;
    out[get_global_id(0)] = x;
}"""


def work(factors: list[int]) -> None:
    """Print a dot for each right result."""
    context = cl.Context(dev_type=cl.device_type.GPU)
    queue = cl.CommandQueue(context)
    found = np.empty(64, np.uint32)
    out = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, found.nbytes)
    for factor in factors:
        program = cl.Program(context, SOURCE).build(f"-DFACTOR={factor}u")
        if factor % 2:
            program = cl.Program(context, context.devices, program.binaries).build()
        cl.Kernel(program, "k")(queue, found.shape, None, out)
        cl.enqueue_copy(queue, found, out)
        expected = np.arange(found.size, dtype=np.uint32)
        for step in range(4):
            expected = expected * factor + step
        if not np.array_equal(found, expected):
            raise SystemExit(f"wrong result for {factor}")
        print(end=".", flush=True)


def soak(seconds: float, cache: Path, dots: Path) -> None:
    choices = random.Random(7)
    environment = os.environ | {
        "SOFTGEN_CACHE_DIR": str(cache),
        "SOFTGEN_CACHE_SIZE": str(CACHE_MIB),
        "PYOPENCL_NO_CACHE": "1",
    }
    command = [sys.executable, __file__, "--factors"]

    def start() -> subprocess.Popen[bytes]:
        factors = [str(choices.randrange(PROGRAMS)) for _ in range(200)]
        with dots.open("ab") as file:
            return subprocess.Popen(command + factors, env=environment, stdout=file)

    workers, kills = [start() for _ in range(WORKERS)], 0
    try:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(choices.uniform(0, 2))
            victim = choices.choice(workers)
            victim.kill()
            kills += victim.wait() == -signal.SIGKILL
            for index, worker in enumerate(workers):
                if worker.poll() not in (None, 0, -signal.SIGKILL):
                    raise SystemExit(f"a worker ended with {worker.returncode}")
                if worker.returncode is not None:
                    workers[index] = start()
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()

    size = sum(path.stat().st_size for path in cache.glob("*/*"))
    print(f"{dots.stat().st_size} right results, {kills} kills, {size} bytes in the cache")
    if size > CACHE_MIB << 20:
        raise SystemExit("the cache is over its limit")
    logged = environment | {"SOFTGEN_LOG": "debug"}
    first, second = (
        subprocess.run(
            [*command, str(PROGRAMS + 1)], env=logged, capture_output=True, text=True, check=True
        ).stderr
        for _ in range(2)
    )
    if "starting the compiler" not in first or "starting the compiler" in second:
        raise SystemExit("the cache no longer serves")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--factors", type=int, nargs="+", help="be a worker")
    args = parser.parse_args()
    if args.factors:
        work(args.factors)
    else:
        with tempfile.TemporaryDirectory() as folder:
            soak(args.seconds, Path(folder, "cache"), Path(folder, "dots"))


if __name__ == "__main__":
    main()
