#!/usr/bin/env python3
"""Run a built copy of the Khronos conformance suite on the device that the environment selects.

    softgen run --device 0x1616 -- tests/suites/conformance.py ~/OpenCL-CTS/build api 'basic:vload*'

Each test has a process of its own, so a crash or a time-out fails only that test. The exit status
is 0 if at least one test passed and excuses.toml excuses every failure.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from excuses import Failure, matches, reason_to_excuse

ROOT = Path(__file__).resolve().parents[2]
IMAGE_STREAMS = "images/kernel_read_write/test_image_streams"
MIPMAPS = ("test_mipmaps",)
VERDICTS = ("passed", "skipped", "excused", "failed", "not run")


@dataclass(frozen=True)
class Suite:
    """One of the CTS's programs, with the arguments and the tests that it is run with."""

    name: str
    program: str
    arguments: tuple[str, ...] = ()
    tests: tuple[str, ...] = ("*",)
    #: False if the program would take its only test's name for a filter, and then run nothing.
    takes_test_name: bool = True


def plain(*names: str) -> list[Suite]:
    """Return suites whose program follows from their name and needs no arguments."""
    return [Suite(name, f"{name}/test_{name}") for name in names]


def images(name: str, program: str, *arguments: str, pitch: bool = True) -> list[Suite]:
    """Return an image suite three times: as it is, with padded rows and with the largest sizes."""
    modes = {"": (), "_pitch": ("use_pitches",), "_max": ("max_images",)}
    return [
        Suite(name + suffix, program, extra + arguments)
        for suffix, extra in modes.items()
        if pitch or suffix != "_pitch"
    ]


# This is the CTS's quick list without the extensions that no device reports. It adds linear
# filtering and the suites that appear only in the CTS's full list.
SUITES = [
    *plain("computeinfo", "basic", "api", "compiler", "commonfns", "geometrics", "relationals"),
    *plain("atomics", "profiling", "events", "printf", "device_partition", "buffers"),
    *plain("mem_host_flags", "select", "contractions", "vectors"),
    Suite("multiples", "multiple_device_context/test_multiples"),
    Suite("thread_dimensions", "thread_dimensions/test_thread_dimensions", tests=("quick*",)),
    Suite("allocations_single", "allocations/test_allocations", ("single", "5")),
    Suite("allocations_multiple", "allocations/test_allocations", ("multiple", "5")),
    Suite("image_info", "images/clGetInfo/test_cl_get_info"),
    Suite("image_methods", "images/kernel_image_methods/test_kernel_image_methods"),
    *images("image_copy", "images/clCopyImage/test_cl_copy_images", pitch=False),
    *images("image_read_write", "images/clReadWriteImage/test_cl_read_write_images"),
    *images("image_fill", "images/clFillImage/test_cl_fill_images"),
    *images("image_nearest", IMAGE_STREAMS, "CL_FILTER_NEAREST"),
    *images("image_linear", IMAGE_STREAMS, "CL_FILTER_LINEAR"),
    *images("image_samplerless", "images/samplerlessReads/test_samplerless_reads"),
    Suite("mipmap_copy", "images/clCopyImage/test_cl_copy_images", MIPMAPS),
    Suite("mipmap_read_write", "images/clReadWriteImage/test_cl_read_write_images", MIPMAPS),
    Suite("mipmap_nearest", IMAGE_STREAMS, (*MIPMAPS, "CL_FILTER_NEAREST")),
    Suite("mipmap_linear", IMAGE_STREAMS, (*MIPMAPS, "CL_FILTER_LINEAR")),
    Suite("integer_ops", "integer_ops/test_integer_ops", tests=("integer_*", "quick_*", "extended_*")),
    Suite("half", "half/test_half", ("-w", "-[4096]")),
    Suite(
        "conversions",
        "conversions/test_conversions",
        ("-w", "-[4096]", "-m"),
        takes_test_name=False,
    ),
    Suite("math_brute_force", "math_brute_force/test_bruteforce", ("-w", "-[1024]", "-m")),
    Suite("SVM", "SVM/test_svm"),
    *plain("c11_atomics", "generic_address_space", "non_uniform_work_group", "workgroups"),
    *plain("subgroups", "pipes", "device_execution", "device_timer", "spir"),
    Suite("spirv_new", "spirv_new/test_spirv_new", ("--spirv-binaries-path", "spirv_bin")),
]


@dataclass(frozen=True)
class Runner:
    """Runs tests on one device, and keeps each test's result and output under `logs`."""

    cts: Path
    device: str
    logs: Path
    timeout: float

    def tests(self, suite: Suite) -> list[str]:
        command = [str(self.cts / suite.program), "--list"]
        listed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        names = [line.strip() for line in listed.splitlines() if line.startswith("\t")]
        if not names:
            sys.exit(f"{command[0]} lists no test: it must be recent enough to have --list")
        return [name for name in names if matches(name, suite.tests)]

    def result_file(self, suite: Suite, test: str) -> Path:
        return self.logs / suite.name / f"{test}.json"

    def verdict(self, suite: Suite, test: str) -> str:
        """Return the one of VERDICTS that describes the test's latest run."""
        result_file = self.result_file(suite, test)
        if not result_file.exists():
            return "not run"
        result = json.loads(result_file.read_text() or "{}").get("results", {}).get(test)
        if result in ("pass", "skip"):
            return "passed" if result == "pass" else "skipped"
        failure = Failure(self.device, test, suite=suite.name)
        return "excused" if reason_to_excuse("cts", failure) else "failed"

    def run(self, suite: Suite, test: str) -> None:
        program = self.cts / suite.program
        result_file = self.result_file(suite, test)
        result_file.parent.mkdir(parents=True, exist_ok=True)
        result_file.write_text("")
        environment = {**os.environ, "CL_CONFORMANCE_RESULTS_FILENAME": str(result_file)}
        start = time.monotonic()
        status = None
        abnormal_end = ""
        with result_file.with_suffix(".log").open("w") as log:
            try:
                # Some suites read files that lie beside them.
                status = subprocess.run(
                    [str(program), *suite.arguments, *([test] if suite.takes_test_name else [])],
                    cwd=program.parent,
                    env=environment,
                    stdout=log,
                    stderr=log,
                    timeout=self.timeout,
                    check=False,
                ).returncode
                abnormal_end = f", signal {-status}" if status < 0 else ""
            except subprocess.TimeoutExpired:
                abnormal_end = ", timed out"
        if abnormal_end:
            # The CTS writes its result before it cleans up, so a crash can follow a recorded pass.
            result_file.write_text("")
        elif suite.name == "spir" and status == 0:
            # This suite has a harness of its own, which writes no result file.
            ran = b"PASSED 1 of 1 test suites" in result_file.with_suffix(".log").read_bytes()
            result_file.write_text(json.dumps({"results": {test: "pass" if ran else "skip"}}))
        took = time.monotonic() - start
        verdict = self.verdict(suite, test)
        print(
            f"{suite.name}:{test} {verdict} ({took:.1f} s{abnormal_end})",
            file=sys.stderr,
            flush=True,
        )


def select(patterns: list[str]) -> dict[Suite, list[str]]:
    """Map each suite that a SUITE[:TEST] pattern selects to the patterns for its tests."""
    chosen: dict[Suite, list[str]] = {}
    for pattern in patterns:
        name, _, test = pattern.partition(":")
        suites = [suite for suite in SUITES if fnmatchcase(suite.name, name)]
        if not suites:
            sys.exit(f"there is no suite {name}; there are: {' '.join(s.name for s in SUITES)}")
        for suite in suites:
            chosen.setdefault(suite, []).append(test or "*")
    return chosen


def print_table(rows: dict[str, Counter[str]]) -> None:
    width = max(map(len, rows))
    print(f"| {'Suite':{width}} | " + " | ".join(c.capitalize() for c in VERDICTS) + " |")
    print(f"| {'-' * width} | " + " | ".join("-" * (len(c) - 1) + ":" for c in VERDICTS) + " |")
    for name, counts in rows.items():
        print(f"| {name:{width}} | " + " | ".join(f"{counts[c]:{len(c)}}" for c in VERDICTS) + " |")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cts", type=Path, help="the CTS's build folder")
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE[:TEST]", help="patterns; by default all"
    )
    parser.add_argument(
        "--logs", type=Path, default=ROOT / "target/conformance", help="where to keep results"
    )
    parser.add_argument("--timeout", type=float, default=3600, help="seconds for one test")
    parser.add_argument("--resume", action="store_true", help="run only what failed or has not run")
    parser.add_argument("--report", action="store_true", help="only print the earlier results")
    options = parser.parse_intermixed_args()

    device = os.environ.get("SOFTGEN_DEVICE") or sys.exit("run this under `softgen run --device`")
    cts = options.cts.resolve()
    runner = Runner(
        cts=cts / "test_conformance" if (cts / "test_conformance").is_dir() else cts,
        device=device,
        logs=options.logs.resolve() / device.replace("/", "_"),
        timeout=options.timeout,
    )
    chosen = select(options.suites or ["*"])
    for suite in chosen:
        if not (runner.cts / suite.program).is_file():
            sys.exit(
                f"{runner.cts / suite.program} is missing: is {cts} a finished build of the CTS?"
            )

    rows: dict[str, Counter[str]] = {}
    for suite, patterns in chosen.items():
        tests = [test for test in runner.tests(suite) if matches(test, patterns)]
        for test in tests:
            settled = options.resume and runner.verdict(suite, test) not in ("failed", "not run")
            if not (options.report or settled):
                runner.run(suite, test)
        rows[suite.name] = Counter(runner.verdict(suite, test) for test in tests)
    total = rows["Total"] = sum(rows.values(), Counter[str]())
    print_table(rows)
    print(f"\nThe logs are in {runner.logs}.")
    return 0 if total["passed"] and not total["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
