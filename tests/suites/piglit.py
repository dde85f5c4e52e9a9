#!/usr/bin/env python3
"""Run the OpenCL tests of Debian's `piglit` package on the platform that the environment selects.

    softgen run --device 0x1912 -- tests/suites/piglit.py --match 'execute/' --every 10

The script prints each test that does not pass, then 'N passed, N failed, N excused, N skipped'.
excuses.toml can excuse a failure, but never a crash, a time-out or a false proof. The exit status
is 0 if at least one test passed and none failed.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from clients import records
from excuses import Failure, reason_to_excuse

#: build/include-directories.cl looks for this header with a relative -I, and Debian leaves it out.
HEADER = Path("tests/cl/program/build/include_test.h")
HEADER_TEXT = "#define BUILD_OPT 1\n"


def discover(root: Path) -> dict[str, list[str]]:
    """Map each test's name to its command line."""
    tester = root / "bin/cl-program-tester"
    tests = {
        f"bin/{path.name}": [str(path)]
        for path in root.glob("bin/cl-*")
        if path != tester and "interop" not in path.name
    }
    for folder in ("tests/cl/program", "generated_tests/cl"):
        for path in (root / folder).rglob("*"):
            if path.suffix in (".cl", ".program_test"):
                tests[str(path.relative_to(root))] = [str(tester), str(path)]
    return dict(sorted(tests.items()))


def piglit_result(command: list[str], timeout: float, folder: str, record_file: Path) -> str:
    """Return piglit's own result for the test, or "timeout" or "crash"."""
    environment = os.environ | {records.VARIABLE: str(record_file)}
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, timeout=timeout, check=False
        )
    except subprocess.TimeoutExpired:
        return "timeout"
    results = re.findall(rb'PIGLIT: \{"result": "(\w+)"', done.stdout)
    return results[-1].decode() if results and done.returncode >= 0 else "crash"


def run_test(command: list[str], timeout: float, folder: str) -> str:
    """Return the test's result, which is "unsound" after a false proof, whatever piglit says."""
    with tempfile.NamedTemporaryFile() as own_records:
        result = piglit_result(command, timeout, folder, Path(own_records.name))
        # `softgen run --check` takes its verdict from the file that it has named.
        if callers_records := os.environ.get(records.VARIABLE):
            with open(callers_records, "ab") as file:
                file.write(own_records.read())
        return "unsound" if records.has_false_proof(Path(own_records.name)) else result


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--match", default="", help="regular expression on the test's name")
    parser.add_argument("--every", type=int, default=1, help="run each Nth test")
    parser.add_argument("--offset", type=int, default=0, help="with --every: where to start")
    parser.add_argument("--jobs", type=int, default=2, help="how many tests run at once")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for one test")
    args = parser.parse_args()

    root = next(Path("/usr/lib").glob("*/piglit"), None)
    if root is None:
        sys.exit("piglit is not installed: apt-get install piglit")
    tests = discover(root)
    names = [name for name in tests if re.search(args.match, name)][args.offset :: args.every]

    device = os.environ.get("SOFTGEN_DEVICE", "")

    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(args.jobs) as pool:
        (folder / HEADER.parent).mkdir(parents=True)
        (folder / HEADER).write_text(HEADER_TEXT)
        results = pool.map(lambda name: run_test(tests[name], args.timeout, folder), names)
        for name, result in zip(names, results):
            if result == "fail" and reason_to_excuse("piglit", Failure(device, name)):
                result = "excused"
            counts[result] += 1
            if result != "pass":
                print(f"{result:8} {name}", flush=True)
    passed = counts["pass"] + counts["warn"]
    skipped = counts["skip"]
    failed = len(names) - passed - skipped - counts["excused"]
    print(f"{passed} passed, {failed} failed, {counts['excused']} excused, {skipped} skipped")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
