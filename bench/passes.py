#!/usr/bin/env python3
"""Measure what each optional pass of the vectoriser gains, by switching it off.

The workloads are the benchmark's cases and the clients. A workload counts for a pass only if the
machine code of one of its kernels changes without that pass. The gain is the time without the pass
divided by the time with it. The exit status is 1 if a workload gives a wrong result.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CLIENTS = Path(__file__).resolve().parents[1] / "tests/suites/clients"
sys.path.insert(0, str(CLIENTS))

import records
import run as client_runner

BENCHMARK_DEVICE = "0x1912@neo"


@dataclass
class Run:
    """The hashes of each kernel's machine code, and the seconds that each kernel ran."""

    code: dict[str, set[str]]
    seconds: dict[str, float]


@dataclass(frozen=True)
class Workload:
    name: str
    #: Runs the workload with the given variables set. It returns `None` if the results are wrong.
    run: Callable[[dict[str, str]], Run | None]


def code_hashes(record_file: Path) -> dict[str, set[str]]:
    code = defaultdict(set)
    for record in records.read_records(record_file, "kernel-loaded"):
        code[record["kernel"]].add(record["code_hash"])
    return code


def benchmark_case(softgen: Path, harness: Path, case: str) -> Workload:
    """The harness times a case as a whole, so the case counts as one kernel."""

    def run(variables: dict[str, str]) -> Run | None:
        record_file = harness.with_name("records.jsonl")
        record_file.write_text("")
        process = subprocess.run(
            [softgen, "run", "--device", BENCHMARK_DEVICE, "--", harness, case],
            env=os.environ | variables | {records.VARIABLE: str(record_file)},
            capture_output=True,
            check=False,
        )
        if process.returncode != 0:
            return None
        hashes = set().union(*code_hashes(record_file).values())
        return Run({case: hashes}, {case: json.loads(process.stdout)["seconds"]})

    return Workload(case, run)


def client_workload(softgen: Path, work: Path, client: client_runner.Client) -> Workload:
    """A client runs on the last of its devices, and the driver times its launches."""
    device = client.devices[-1]

    def run(variables: dict[str, str]) -> Run | None:
        result = client_runner.run(
            client, device, softgen, work, variables | {"SOFTGEN_TIME_KERNELS": "1"}
        )
        if result.problem:
            return None
        seconds: dict[str, float] = defaultdict(float)
        for record in records.read_records(result.record_file, "kernel-ran"):
            seconds[record["kernel"]] += record["seconds"]
        return Run(code_hashes(result.record_file), seconds)

    return Workload(client.name, run)


class WrongResult(Exception):
    pass


def run_without(workload: Workload, skipped: str) -> Run:
    run = workload.run({"SOFTGEN_SKIP_PASSES": skipped, "SOFTGEN_TIER": "full"})
    if run is None:
        raise WrongResult(f"{workload.name} fails with SOFTGEN_SKIP_PASSES={skipped}")
    return run


def measure(workload: Workload, passes: list[str], rounds: int) -> dict[str, float]:
    """Return the gain of each pass that changes the workload's code, and print it."""
    full = [run_without(workload, "")]
    without = {name: [run_without(workload, name)] for name in passes}
    changed = {
        name: [kernel for kernel, code in runs[0].code.items() if code != full[0].code.get(kernel)]
        for name, runs in without.items()
    }
    relevant = [name for name in passes if changed[name]]
    for _ in range(1, rounds):
        full.append(run_without(workload, ""))
        for name in relevant:
            without[name].append(run_without(workload, name))

    def best(runs: list[Run], kernels: list[str]) -> float:
        return sum(min(run.seconds.get(kernel, 0) for run in runs) for kernel in kernels)

    gains = {}
    for name in relevant:
        if seconds := best(full, changed[name]):
            gains[name] = best(without[name], changed[name]) / seconds
            count = f"{len(changed[name])} of {len(full[0].code)} kernels"
            print(
                f"{workload.name:16} {name:22} {gains[name]:6.2f}x  {seconds * 1e3:10.2f} ms in {count}",
                flush=True,
            )
    return gains


def summary(name: str, gains: dict[str, float]) -> str:
    if not gains:
        return f"{name:22} changes no workload"
    ranked = sorted(gains, key=lambda workload: -gains[workload])
    best = ", ".join(f"{workload} {gains[workload]:.2f}" for workload in ranked[:3])
    mean = statistics.geometric_mean(gains.values())
    worst = f"{ranked[-1]} {gains[ranked[-1]]:.2f}"
    return f"{name:22} {mean:5.2f}x over {len(gains):2} workloads; best: {best}; worst: {worst}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--softgen", type=Path, required=True, help="the executable")
    parser.add_argument("--harness", type=Path, action="append", default=[], help="a built set")
    parser.add_argument("--clients", type=Path, help="the folder that `make clients` fills")
    parser.add_argument("--passes", help="comma-separated passes; by default all optional ones")
    parser.add_argument("--rounds", type=int, default=3, help="the best of these counts")
    parser.add_argument("names", nargs="*", help="workloads to run; by default all")
    args = parser.parse_args()
    softgen = args.softgen.resolve()

    workloads = []
    for harness in args.harness:
        listing = subprocess.check_output([harness, "--list"], text=True)
        cases = [line.split()[1] for line in listing.splitlines() if line.startswith("kernel")]
        workloads += [benchmark_case(softgen, harness.resolve(), case) for case in cases]
    if args.clients:
        work = args.clients.resolve()
        workloads += [client_workload(softgen, work, each) for each in client_runner.clients(work)]
    if args.passes:
        passes = args.passes.split(",")
    else:
        passes = subprocess.check_output([softgen, "__passes"], text=True).split()

    gains: dict[str, dict[str, float]] = {name: {} for name in passes}
    failures = []
    for workload in workloads:
        if not args.names or workload.name in args.names:
            try:
                for name, gain in measure(workload, passes, args.rounds).items():
                    gains[name][workload.name] = gain
            except WrongResult as failure:
                failures.append(str(failure))
    print("", *(summary(name, gains[name]) for name in passes), *failures, sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
