#!/usr/bin/env python3
"""Compare a cold `softgen matrix` with its devices run one by one, each on an empty cache.

The exit status is 1 if the test fails on a device, or launches no kernel there.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CLIENTS = Path(__file__).resolve().parents[1] / "tests/suites/clients"
sys.path.insert(0, str(CLIENTS))

from catalogue import script
from cold import STABLE_SOURCES

#: This prefix gives a command an empty home folder, so that on no device can it use binaries that
#: it has cached itself.
IN_EMPTY_HOME = ["sh", "-c", 'export HOME="$(mktemp -d)"; unset XDG_CACHE_HOME; exec "$@"', "sh"]


def run_matrix(
    softgen: Path, devices: list[str], command: list[str], cache: Path
) -> tuple[float, list[str]]:
    """Return the seconds that a matrix takes, and the devices that it ran."""
    options = [f"--device={device}" for device in devices]
    with tempfile.TemporaryDirectory() as scratch:
        start = time.monotonic()
        done = subprocess.run(
            [softgen, "matrix", "--json", "--logs", scratch, *options, "--", *command],
            env=os.environ | STABLE_SOURCES | {"SOFTGEN_CACHE_DIR": str(cache), "TMPDIR": scratch},
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.monotonic() - start
    if not done.stdout:
        raise SystemExit(done.stderr)
    results = json.loads(done.stdout)["results"]
    for result in results:
        if not result["passed"] or not result["launches"]:
            verdict = f"{result['result']} after {result['launches']} launches"
            raise SystemExit(f"{result['output']}\n{result['device']}: {verdict}")
    return seconds, [result["device"] for result in results]


def print_row(name: str, figure: float, unit: str = " s") -> None:
    print(f"{name:40}{figure:8.2f}{unit}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--softgen", type=Path, required=True, help="the executable")
    parser.add_argument("--device", action="append", default=[], help="by default, the matrix's")
    parser.add_argument("command", nargs="*", help="the test; by default check_pyopencl.py")
    args = parser.parse_args()
    softgen = args.softgen.resolve()
    command = [*IN_EMPTY_HOME, *(args.command or script("pyopencl"))]

    with tempfile.TemporaryDirectory() as scratch:
        caches = Path(scratch)
        # This run is not counted, because it may read the test's own files from disk.
        run_matrix(softgen, args.device[:1] or ["gen9"], command, caches / "first")
        cold, devices = run_matrix(softgen, args.device, command, caches / "matrix")
        warm, _ = run_matrix(softgen, args.device, command, caches / "matrix")
        alone = 0.0
        for number, device in enumerate(devices):
            seconds, _ = run_matrix(softgen, [device], command, caches / str(number))
            print_row(device, seconds)
            alone += seconds
    print_row(f"{len(devices)} devices one by one", alone)
    print_row("cold matrix", cold)
    print_row("warm matrix", warm)
    print_row("cold matrix / one by one", cold / alone, "")
    print_row("warm matrix / one by one", warm / alone, "")


if __name__ == "__main__":
    main()
