#!/usr/bin/env python3
"""Measure the time and the memory that checking mode takes on the benchmark's kernels.

The script compares it with `oclgrind --data-races` at the quick sizes, and with a normal run at
full size. It then runs kernels that write a large buffer, and divides the growth of the process's
peak memory by the bytes written. The exit status is 1 if checking mode reports a fault or a kernel
gives a wrong result.
"""

import argparse
import json
import subprocess
from statistics import geometric_mean


def seconds(command: list[str], check: bool = True) -> dict[str, float]:
    """Map each case that passed to the time of its launches."""
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=check)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    return {row["case"]: row["seconds"] for row in rows if row["status"] == "ok"}


def peak_per_byte(command: list[str]) -> float:
    """Run footprint.c, which prints the growth of its peak memory for each byte that it writes."""
    return float(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout)


def print_table(names: tuple[str, str], fast: dict[str, float], slow: dict[str, float]) -> None:
    ratios = {case: slow[case] / fast[case] for case in fast if case in slow}
    print(f"{'':16}{names[0] + ', ms':>16}{names[1] + ', ms':>16}{'ratio':>10}")
    for case, ratio in ratios.items():
        print(f"{case:16}{fast[case] * 1e3:16.2f}{slow[case] * 1e3:16.2f}{ratio:10.1f}")
    print(f"{'geometric mean':48}{geometric_mean(ratios.values()):10.1f}\n")


def print_memory(run: list[str], footprint: str) -> None:
    print(f"{'further bytes for each byte written':36}{'in order':>10}{'in place':>10}{'scattered':>10}")
    for element in ("uchar", "uint", "uint4"):
        row = f"{element:36}"
        for pattern in ("in_order", "in_place", "scattered"):
            program = ["--", footprint, element, pattern]
            row += f"{peak_per_byte([*run, '--check', *program]) - peak_per_byte([*run, *program]):10.1f}"
        print(row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("softgen", help="the softgen executable")
    parser.add_argument("bench", help="the benchmark's executable")
    parser.add_argument("footprint", help="the executable of footprint.c")
    parser.add_argument("--device", default="0x1912@neo")
    args = parser.parse_args()

    run = [args.softgen, "run", "--device", args.device]
    normal = [*run, "--", args.bench]
    checked = [*run, "--check", "--", args.bench]
    # Oclgrind has no sub-groups, so it cannot run every case.
    oclgrind = seconds(["oclgrind", "--data-races", args.bench, "--quick"], check=False)
    print_table(("--check", "Oclgrind"), seconds([*checked, "--quick"]), oclgrind)
    print_table(("normal", "--check"), seconds(normal), seconds(checked))
    print_memory(run, args.footprint)


if __name__ == "__main__":
    main()
