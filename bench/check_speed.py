#!/usr/bin/env python3
"""Time checking mode on the benchmark's kernels.

The script compares it with `oclgrind --data-races` at the quick sizes, and with a normal run at
full size. The exit status is 1 if checking mode reports a fault or a kernel gives a wrong result.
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


def print_table(names: tuple[str, str], fast: dict[str, float], slow: dict[str, float]) -> None:
    ratios = {case: slow[case] / fast[case] for case in fast if case in slow}
    print(f"{'':16}{names[0] + ', ms':>16}{names[1] + ', ms':>16}{'ratio':>10}")
    for case, ratio in ratios.items():
        print(f"{case:16}{fast[case] * 1e3:16.2f}{slow[case] * 1e3:16.2f}{ratio:10.1f}")
    print(f"{'geometric mean':48}{geometric_mean(ratios.values()):10.1f}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("softgen", help="the softgen executable")
    parser.add_argument("bench", help="the benchmark's executable")
    parser.add_argument("--device", default="0x1912@neo")
    args = parser.parse_args()

    run = [args.softgen, "run", "--device", args.device]
    normal = [*run, "--", args.bench]
    checked = [*run, "--check", "--", args.bench]
    # Oclgrind has no sub-groups, so it cannot run every case.
    oclgrind = seconds(["oclgrind", "--data-races", args.bench, "--quick"], check=False)
    print_table(("--check", "Oclgrind"), seconds([*checked, "--quick"]), oclgrind)
    print_table(("normal", "--check"), seconds(normal), seconds(checked))


if __name__ == "__main__":
    main()
