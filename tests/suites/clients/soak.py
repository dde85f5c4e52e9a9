"""Eight processes build and run programs on one small cache, while some are killed at random.

The test passes if no result is wrong, the cache stays within its limit, and the cache still works
for a later process.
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
import records

WORKERS = 8
PROGRAMS = 400
CACHE_MIB = 2
SOURCE = """kernel void k(global uint *out) {
    uint x = get_global_id(0);
    for (int i = 0; i < 4; i++) x = x * FACTOR + i;
    out[get_global_id(0)] = x;
}"""


def work(factors: list[int]) -> None:
    """Build and run one program for each factor, and print a dot for each right result."""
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


def soak(seconds: float, folder: Path) -> None:
    cache = folder / "cache"
    dots = folder / "dots"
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

    workers = [start() for _ in range(WORKERS)]
    kills = 0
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

    def starts_compiler(record_file: Path) -> bool:
        """Build a program that the workers never built, and return whether a compiler started."""
        record_file.touch()
        recorded = environment | {records.VARIABLE: str(record_file)}
        subprocess.run([*command, str(PROGRAMS + 1)], env=recorded, capture_output=True, check=True)
        return bool(records.read_records(record_file, "compiler-started"))

    if not starts_compiler(folder / "cold.jsonl") or starts_compiler(folder / "warm.jsonl"):
        raise SystemExit("the cache does not serve a later process")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="how long the test runs")
    parser.add_argument("--factors", type=int, nargs="+", help="act as one of the eight processes")
    args = parser.parse_args()
    if args.factors:
        work(args.factors)
    else:
        with tempfile.TemporaryDirectory() as folder:
            soak(args.seconds, Path(folder))


if __name__ == "__main__":
    main()
