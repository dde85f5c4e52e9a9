"""Run real OpenCL programs on emulated devices, and check that their kernels ran there.

Each client checks its own numbers. Several fall back to the CPU in silence, so this script also
reads from the driver's records which kernels were launched.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import records
from catalogue import Client, clients

HERE = Path(__file__).resolve().parent
TIMEOUT_SECONDS = 3600


def find_problem(client: Client, log: Path, record_file: Path) -> str | None:
    """Return what went wrong, if anything, in a client that exited with status 0."""
    if client.failure_text and client.failure_text in log.read_text(errors="replace"):
        return f"it printed '{client.failure_text}'"
    if failures := records.read_records(record_file, "code-generation-failed"):
        return f"kernel {failures[0]['kernel']} got no code: {failures[0]['message']}"
    if failures := records.read_records(record_file, "command-failed"):
        return f"a command failed: {failures[0]['message']}"
    loaded = records.read_records(record_file, "kernel-loaded")
    everything = [record["kernel"] for record in loaded]
    with_sub_groups = [record["kernel"] for record in loaded if record["sub_group_size"]]
    for patterns, names, kind in (
        (client.kernels, everything, "kernel"),
        (client.sub_group_kernels, with_sub_groups, "sub-group kernel"),
    ):
        for pattern in patterns:
            if not any(re.fullmatch(pattern, name) for name in names):
                return f"no {kind} like '{pattern}' ran"
    return None


@dataclass(frozen=True)
class Result:
    #: What went wrong, or `None` if the client passed.
    problem: str | None
    seconds: float
    log: Path
    record_file: Path


def run(
    client: Client,
    device: str,
    softgen: Path,
    work: Path,
    variables: dict[str, str],
    flags: str = "",
) -> Result:
    """Run a client on one device, with overriding variables and options of `softgen run`."""
    log = work / "logs" / f"{client.name}-{device}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    record_file = log.with_name(f"{log.stem}.jsonl")
    record_file.write_text("")
    # Several programs keep program binaries and settings in the home folder. Each run gets an
    # empty one, so that it builds from source and leaves the user's own alone.
    home = work / "homes" / log.stem
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    environment = {
        **os.environ,
        records.VARIABLE: str(record_file),
        "SOFTGEN_LOG": "warn",
        "PYOPENCL_TEST": "0",
        "PYTHONPATH": os.pathsep.join([str(HERE), str(HERE.parent)]),
        "HOME": str(home),
        "TMPDIR": str(home),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_DATA_HOME": str(home / ".local/share"),
        # PyOpenCL keys its caches by the device's name, which several kinds of chip share.
        "XDG_CACHE_HOME": str(work / "cache" / device),
        "PYTHONPYCACHEPREFIX": str(work / "bytecode"),
        **variables,
    }
    command = [str(softgen), "run", "--device", device, *shlex.split(flags), "--", *client.command]
    start = time.monotonic()
    problem: str | None
    with log.open("wb") as file:
        try:
            subprocess.run(
                command,
                stdout=file,
                stderr=file,
                env=environment,
                cwd=work,
                timeout=TIMEOUT_SECONDS,
                check=True,
            )
            problem = find_problem(client, log, record_file)
        except subprocess.CalledProcessError as error:
            problem = f"it ended with status {error.returncode}"
        except subprocess.TimeoutExpired:
            problem = "it timed out"
    return Result(problem, time.monotonic() - start, log, record_file)


def run_and_report(client: Client, device: str, softgen: Path, work: Path, flags: str) -> bool:
    """Run a client on one device, print a line about it, and return whether it passed."""
    result = run(client, device, softgen, work, {}, flags)
    kernels = len(records.read_records(result.record_file, "kernel-loaded"))
    verdict = f"FAILED: {result.problem}; see {result.log}" if result.problem else "ok"
    print(
        f"{client.name:16} {device:11} {kernels:5} kernels {result.seconds:6.0f} s  {verdict}",
        flush=True,
    )
    return result.problem is None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--softgen", type=Path, required=True, help="the executable")
    parser.add_argument(
        "--work", type=Path, required=True, help="the folder that `make clients` fills"
    )
    parser.add_argument("--device", action="append", help="use this in place of each client's own")
    parser.add_argument("--jobs", type=int, default=1, help="how many clients run at once")
    parser.add_argument("--run-flags", default="", help="further options of `softgen run`")
    parser.add_argument("names", nargs="*", help="clients to run; by default all")
    args = parser.parse_args()
    work = args.work.resolve()
    known = {client.name: client for client in clients(work)}
    if unknown := set(args.names) - set(known):
        parser.error(f"no client {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    with ThreadPoolExecutor(args.jobs) as pool:
        runs = [
            pool.submit(
                run_and_report, known[name], device, args.softgen.resolve(), work, args.run_flags
            )
            for name in args.names or known
            for device in args.device or known[name].devices
        ]
        try:
            results = [each.result() for each in runs]
        finally:
            # After Ctrl-C, the clients that have not started are left out.
            pool.shutdown(cancel_futures=True)
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
