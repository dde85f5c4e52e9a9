#!/usr/bin/env python3
"""Time the SYCL applications on softgen and on a peer, and print the ratios.

Each run is a new process with an empty cache, so its first result includes the driver's compiler.
The drivers take turns, and each figure is the best of the rounds.
"""

import argparse
import os
import subprocess
from statistics import geometric_mean

APPLICATIONS = ("analytics", "clusters", "heat", "options", "solver")
ROUNDS = 3
RUNS_IN_A_PROCESS = 8


def seconds(command: list[str], vendors: str) -> tuple[float, float]:
    """Return the time to an application's first result, and that of its fastest run."""
    variables = {"OCL_ICD_VENDORS": f"{vendors}/", "SOFTGEN_CACHE_DIR": "off"}
    output = subprocess.check_output(command, env=os.environ | variables, text=True)
    _, first, fastest = output.split()
    return float(first), float(fastest)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", required=True, help="softgen's device spec")
    parser.add_argument("softgen", help="the executable")
    parser.add_argument("vendors", help="a folder that holds the peer's .icd file alone")
    parser.add_argument("program", help="the compiled applications.cpp")
    args = parser.parse_args()
    wrappers: tuple[list[str], list[str]] = ([args.softgen, "run", "--device", args.device, "--"], [])
    print("| Application | softgen, ms | Peer, ms | Ratio | First result, s | Peer's, s | Ratio |")
    print("| --- |" + " ---: |" * 6)
    ratios = []
    for name in APPLICATIONS:
        command = [args.program, "--repeat", str(RUNS_IN_A_PROCESS), name]
        rounds = [[seconds(w + command, args.vendors) for w in wrappers] for _ in range(ROUNDS)]
        (first, fastest), (peers_first, peers_fastest) = (
            map(min, zip(*runs, strict=True)) for runs in zip(*rounds, strict=True)
        )
        ratios.append((peers_fastest / fastest, peers_first / first))
        print(
            f"| `{name}` | {fastest * 1e3:.1f} | {peers_fastest * 1e3:.1f} | {ratios[-1][0]:.2f} "
            f"| {first:.2f} | {peers_first:.2f} | {ratios[-1][1]:.2f} |",
            flush=True,
        )
    speed, start = map(geometric_mean, zip(*ratios, strict=True))
    print(f"| Geometric mean | | | {speed:.2f} | | | {start:.2f} |")


if __name__ == "__main__":
    main()
