#!/usr/bin/env python3
"""Measure how long real programs wait for the compiler when the kernel cache is empty.

A program's wait is its time with an empty cache less its time with a warm one. With --base, the
script also measures another build, and divides this build's wait by that one's. The exit status is
1 if a program gets no figure.
"""

import argparse
import math
import statistics
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

CLIENTS = Path(__file__).resolve().parents[1] / "tests/suites/clients"
sys.path.insert(0, str(CLIENTS))

import run as client_runner
from catalogue import Client, clients

#: Each program has a device that release 0.1 also knows, and the clients that stand for it.
PROGRAMS = {
    "openvino": ("0x9a49", ["openvino-resnet"]),
    "opencv": ("0x1912@neo", ["opencv-umat", "opencv-gemm", "opencv-dnn"]),
    "pyopencl": ("0x1912@neo", ["pyopencl-suite"]),
    "openmm": ("0x5a84@neo", ["openmm"]),
    "lightgbm": ("0x9a49", ["lightgbm"]),
    "hashcat": ("0x1912@neo", ["hashcat"]),
}
#: When PyOpenCL misses its own cache, it adds a random name to the source to defeat the driver's.
#: One of its tests needs that cache.
STABLE_SOURCES = {"PYOPENCL_NO_CACHE": "1", "PYTEST_ADDOPTS": "-k 'not test_xdg_cache_home'"}


@dataclass(frozen=True)
class Build:
    name: str
    softgen: Path
    #: Whether the clients must pass. An older build may write no records, and may have faults.
    must_pass: bool


@dataclass
class Times:
    cold: float = math.inf
    warm: float = math.inf

    @property
    def wait(self) -> float:
        return self.cold - self.warm


class NoFigure(Exception):
    pass


def run_client(build: Build, client: Client, device: str, work: Path, cache: Path) -> float:
    """Return the seconds that a client takes with this kernel cache and no cache of its own."""
    client = replace(client, name=f"cold-{build.name}-{client.name}")
    if not build.must_pass:
        client = replace(client, kernels=(), sub_group_kernels=())
    with tempfile.TemporaryDirectory() as empty:
        variables = STABLE_SOURCES | {"SOFTGEN_CACHE_DIR": str(cache), "XDG_CACHE_HOME": empty}
        result = client_runner.run(client, device, build.softgen, work, variables)
    if result.problem:
        message = f"{client.name}: {result.problem}; see {result.log}"
        if build.must_pass:
            raise NoFigure(message)
        print(f"note: {message}", flush=True)
    if not any(entry.is_file() for entry in cache.rglob("*")):
        raise NoFigure(f"{client.name}: it left the cache empty; see {result.log}")
    return result.seconds


def measure(program: str, builds: list[Build], work: Path, rounds: int) -> list[Times]:
    """Return the best times of each build."""
    device, names = PROGRAMS[program]
    parts = [client for client in clients(work) if client.name in names]

    def run_parts(build: Build, cache: Path) -> float:
        return sum(run_client(build, part, device, work, cache) for part in parts)

    best = [Times() for _ in builds]
    for _ in range(rounds):
        for build, times in zip(builds, best, strict=True):
            with tempfile.TemporaryDirectory() as cache:
                times.cold = min(times.cold, run_parts(build, Path(cache)))
                times.warm = min(times.warm, run_parts(build, Path(cache)))
    if any(times.wait <= 0 for times in best):
        raise NoFigure("the wait is lost in the noise, as a warm run was no faster than a cold one")
    return best


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:16}", *(f"{cell:>10}" for cell in cells), flush=True)


def with_ratio(cells: list[str], waits: list[float]) -> list[str]:
    return [*cells, f"{waits[0] / waits[1]:.2f}"] if len(waits) == 2 else cells


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--softgen", type=Path, required=True, help="the executable")
    parser.add_argument(
        "--clients", type=Path, required=True, help="the folder that `make clients` fills"
    )
    parser.add_argument("--base", type=Path, help="a folder with softgen and libsoftgen.so")
    parser.add_argument("--rounds", type=int, default=2, help="the best of these counts")
    parser.add_argument("names", nargs="*", help="programs to run; by default all")
    args = parser.parse_args()
    if unknown := set(args.names) - set(PROGRAMS):
        parser.error(f"no program {', '.join(sorted(unknown))}; there are {', '.join(PROGRAMS)}")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    builds = [Build("this", args.softgen.resolve(), must_pass=True)]
    columns = ["cold", "warm", "wait"]
    if args.base:
        builds.append(Build("base", args.base.resolve() / "softgen", must_pass=False))
        columns += ["base cold", "base warm", "base wait", "ratio"]
    for build in builds:
        if not build.softgen.is_file():
            parser.error(f"{build.softgen} does not exist")

    print_row("seconds", columns)
    programs = args.names or list(PROGRAMS)
    waits = []
    for program in programs:
        try:
            best = measure(program, builds, args.clients.resolve(), args.rounds)
        except NoFigure as failure:
            print(f"{program:16} FAILED: {failure}", flush=True)
            continue
        waits.append([times.wait for times in best])
        cells = [f"{each:.2f}" for times in best for each in (times.cold, times.warm, times.wait)]
        print_row(program, with_ratio(cells, waits[-1]))
    if len(waits) < len(programs):
        return 1
    means = [statistics.geometric_mean(column) for column in zip(*waits, strict=True)]
    cells = [cell for mean in means for cell in ("", "", f"{mean:.2f}")]
    print_row("geometric mean", with_ratio(cells, means))
    return 0


if __name__ == "__main__":
    sys.exit(main())
