"""Run real OpenCL programs on emulated devices, and check that their kernels ran there.

Each client checks its own numbers. Several fall back to the CPU in silence, so this script also
reads from the driver's records which kernels were launched.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import records

HERE = Path(__file__).resolve().parent
OPENCL_1_2 = ("0x0412", "0x1616")
TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class Client:
    """A program to run, the devices to run it on, and the kernels that it must launch."""

    name: str
    command: list[str]
    devices: tuple[str, ...]
    #: Each of these regular expressions must match the name of a launched kernel.
    kernels: tuple[str, ...] = (".*",)
    #: Each of these must match the name of a launched kernel that uses sub-groups.
    sub_group_kernels: tuple[str, ...] = ()
    #: This text in the output means failure, for a program that always exits with status 0.
    failure_text: str | None = None


def script(name: str, *args: str) -> list[str]:
    return [sys.executable, str(HERE / f"check_{name}.py"), *args]


def clients(work: Path) -> list[Client]:
    pytest = [
        sys.executable,
        "-m",
        "pytest",
        "-v",
        "--capture=no",
        "--durations=10",
        "-p",
        "no:cacheprovider",
        "-p",
        "pyopencl_excuses",
    ]
    neo = ("0x1912@neo", "0x9a49")
    convolution = ("convolution_gpu.*",)
    return [
        # clpeak sizes its work by the device, and takes many minutes on one of full size.
        Client(
            "clpeak",
            ["clpeak"],
            ("0x1912@neo,eus=2,mem=256M",),
            ("global_bandwidth.*", "compute_sp.*"),
            failure_text="Tests skipped",
        ),
        Client(
            "pyopencl",
            script("pyopencl"),
            ("0x0166", *OPENCL_1_2, "0x1912"),
            ("reduce_kernel.*", "scan.*"),
        ),
        Client(
            "pyopencl-suite", [*pytest, str(work / "pyopencl-tests")], (*OPENCL_1_2, "0x1912@neo")
        ),
        *(
            Client(
                f"clblast-{routine}",
                [f"clblast_test_x{routine}", "-q"],
                OPENCL_1_2,
                (f"X{routine}.*",),
            )
            for routine in ("axpy", "dot", "gemv", "gemm")
        ),
        Client(
            "clblast-shuffle",
            script("clblast"),
            ("0x1616", "0x1912@neo"),
            sub_group_kernels=("Xgemm",),
        ),
        Client("clfft", script("clfft"), OPENCL_1_2, ("fft_fwd", "fft_back")),
        Client(
            "ffmpeg",
            script("ffmpeg"),
            OPENCL_1_2,
            (
                "avgblur_horiz",
                "sobel_global",
                "erosion_global",
                "transpose",
                "unsharp_local",
                "unsharp_global",
            ),
        ),
        Client("tinygrad", script("tinygrad"), OPENCL_1_2, ("r_.*", "E_.*")),
        Client(
            "opencv-umat",
            script("opencv", "umat"),
            OPENCL_1_2,
            ("RGB2Gray", "resize.*", "warpAffine", "calculate_histogram", "medianFilter.*"),
        ),
        Client(
            "opencv-gemm",
            script("opencv", "gemm"),
            ("0x1616", "0x1912@neo"),
            sub_group_kernels=("intelblas_gemm.*",),
        ),
        Client(
            "opencv-dnn",
            script("opencv", "dnn"),
            ("0x1616", "0x1912@neo"),
            sub_group_kernels=("IDLF.*|U_GEMM_LIKE.*",),
        ),
        Client(
            "openvino", script("openvino", "small"), (*neo, "0x4905"), sub_group_kernels=convolution
        ),
        Client(
            "openvino-resnet",
            script("openvino", "resnet"),
            ("0x9a49",),
            sub_group_kernels=convolution,
        ),
        Client(
            "openvino-int8",
            script("openvino", "int8"),
            ("0x9a49",),
            sub_group_kernels=("convolution_gpu.*imad.*",),
        ),
    ]


def find_problem(client: Client, log: Path, record_file: Path) -> str | None:
    """Return what went wrong, if anything, in a client that exited with status 0."""
    if client.failure_text and client.failure_text in log.read_text(errors="replace"):
        return f"it printed '{client.failure_text}'"
    if failures := records.read_records(record_file, "code-generation-failed"):
        return f"kernel {failures[0]['kernel']} got no code: {failures[0]['message']}"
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


def run(client: Client, device: str, softgen: Path, work: Path, variables: dict[str, str]) -> Result:
    """Run a client on one device, with further variables in its environment."""
    log = work / "logs" / f"{client.name}-{device}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    record_file = log.with_name(f"{log.stem}.jsonl")
    record_file.write_text("")
    environment = os.environ | variables | {
        records.VARIABLE: str(record_file),
        "SOFTGEN_LOG": "warn",
        "PYOPENCL_TEST": "0",
        "PYTHONPATH": os.pathsep.join([str(HERE), str(HERE.parent)]),
        "XDG_CACHE_HOME": str(work / "cache"),
        "PYTHONPYCACHEPREFIX": str(work / "bytecode"),
    }
    command = [str(softgen), "run", "--device", device, "--", *client.command]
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


def run_and_report(client: Client, device: str, softgen: Path, work: Path) -> bool:
    """Run a client on one device, print a line about it, and return whether it passed."""
    result = run(client, device, softgen, work, {})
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
    parser.add_argument("names", nargs="*", help="clients to run; by default all")
    args = parser.parse_args()
    work = args.work.resolve()
    known = {client.name: client for client in clients(work)}
    if unknown := set(args.names) - set(known):
        parser.error(f"no client {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    results = [
        run_and_report(known[name], device, args.softgen.resolve(), work)
        for name in args.names or known
        for device in args.device or known[name].devices
    ]
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
