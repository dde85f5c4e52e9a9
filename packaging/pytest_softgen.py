"""The pytest plugin of softgen's wheel. It changes nothing unless one of its options is given."""

from __future__ import annotations

import ctypes
import fnmatch
import json
import os
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import pytest

Finding = dict[str, Any]

# Each of these options of `softgen env` has the same name in pytest, after `--softgen-`.
OPTIONS: dict[str, dict[str, Any]] = {
    "device": {"action": "append", "metavar": "SPEC", "help": "emulate this GPU; may be repeated"},
    "check": {"action": "store_true", "help": "fail each test that causes a fault"},
    "find-nan": {"action": "store_true", "help": "also report NaNs; implies --softgen-check"},
    "suppress": {"metavar": "FILE", "help": "leave out the findings that this file exempts"},
    "hang-after": {"metavar": "SECONDS", "help": "end a kernel that runs for longer"},
    "vary": {"metavar": "SEED[:NAMES]", "help": "use the freedoms that drivers have"},
    "save-programs": {"metavar": "FOLDER", "help": "save programs, and name them in findings"},
}
DRIVER = "libsoftgen.so"
JUDGE = "softgen-judge"
MARKER = "softgen_suppress"
MARKER_KEYS = {"kind", "kernel", "function", "file", "object", "message", "reason"}


@dataclass(frozen=True)
class Device:
    """One emulated GPU. `index` is its place in `SOFTGEN_DEVICE`."""

    spec: str
    index: int

    @property
    def handle(self) -> int:
        """The device's `cl_device_id`."""
        driver = ctypes.CDLL(os.environ.get("SOFTGEN_DRIVER") or installed(DRIVER))
        driver.softgenGetDevice.restype = ctypes.c_void_p
        return driver.softgenGetDevice(self.index)

    def pyopencl(self) -> Any:
        """Return this device as a `pyopencl.Device`."""
        import pyopencl

        devices = (it for platform in pyopencl.get_platforms() for it in platform.get_devices())
        return next(device for device in devices if device.int_ptr == self.handle)


def installed(name: str) -> str:
    """Return the path of a file of the wheel, whose environment need not be on the PATH."""
    return str(next(it for it in metadata.files("softgen") or [] if it.name == name).locate())


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("softgen", "OpenCL on emulated Intel GPUs")
    for name, details in OPTIONS.items():
        group.addoption(f"--softgen-{name}", **details)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Set the variables before a conftest.py can load the driver, which reads them only once."""
    arguments = []
    for name in OPTIONS:
        value = getattr(early_config.known_args_namespace, f"softgen_{name}".replace("-", "_"))
        if value is True:
            arguments.append(f"--{name}")
        elif value:
            values = value if isinstance(value, list) else [value]
            arguments += [f"--{name}={text}" for text in values]
    if arguments:
        enter_environment(arguments)
        early_config.pluginmanager.register(Judge(), JUDGE)


def enter_environment(arguments: list[str]) -> None:
    command = [installed("softgen"), "env", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise pytest.UsageError(result.stderr.strip())
    words = shlex.split(result.stdout)
    for verb, operand in zip(words[::2], words[1::2], strict=True):
        name, _, value = operand.partition("=")
        if verb == "export":
            os.environ[name] = value
        else:
            os.environ.pop(name, None)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{MARKER}(kind, **keys): let the test cause the softgen findings that match"
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "softgen_device" in metafunc.fixturenames and metafunc.config.pluginmanager.has_plugin(JUDGE):
        specs = os.environ["SOFTGEN_DEVICE"].split("+")
        devices = [Device(spec, index) for index, spec in enumerate(specs)]
        names = [os.path.basename(spec) for spec in specs]
        metafunc.parametrize("softgen_device", devices, ids=names, indirect=True, scope="session")


@pytest.fixture(scope="session")
def softgen_device(request: pytest.FixtureRequest) -> Device:
    """Each device of --softgen-device in turn."""
    if not hasattr(request, "param"):
        pytest.skip("this test needs --softgen-device")
    return request.param


class Judge:
    """Gives each finding to the phase of a test in which it was made."""

    def __init__(self) -> None:
        # The driver may still write when Python has ended, so this file lasts as long as the process.
        descriptor = os.memfd_create("softgen-findings")
        self.log = os.fdopen(descriptor, "rb", closefd=False)
        os.environ["SOFTGEN_CHECK_LOG"] = f"/proc/{os.getpid()}/fd/{descriptor}"
        self.outside_tests: list[Finding] = []

    def take_findings(self) -> list[Finding]:
        return [json.loads(line) for line in self.log.readlines()]

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        """End each phase while pytest still captures what the driver prints."""
        yield
        end_test()

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call

    def pytest_report_header(self) -> str:
        return f"softgen: {os.environ['SOFTGEN_DEVICE']}"

    def pytest_collection_finish(self) -> None:
        end_test()
        self.outside_tests += self.take_findings()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Iterator[None]:
        markers = list(item.iter_markers(MARKER))
        problem = next(filter(None, map(fault_of_marker, markers)), None)
        findings = self.take_findings()
        if not problem:
            findings = [it for it in findings if not any(exempts(mark, it) for mark in markers)]
        failure = problem if call.when == "setup" else None
        if call.excinfo is None or call.excinfo.errisinstance(pytest.skip.Exception):
            failure = failure or describe_all([it for it in findings if is_fault(it)])
        if failure:
            # An exception in place of a changed report lets `xfail` and other plugins see it.
            failed = pytest.CallInfo.from_call(lambda: pytest.fail(failure, False), call.when)
            call.excinfo = failed.excinfo
            findings = [it for it in findings if not is_fault(it)]
        if findings:
            item.add_report_section(call.when, "softgen", describe_all(findings))
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        end_test()
        self.outside_tests += self.take_findings()
        if session.exitstatus == pytest.ExitCode.OK and any(map(is_fault, self.outside_tests)):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if faults := [it for it in self.outside_tests if is_fault(it)]:
            terminalreporter.section("softgen found faults outside any test", red=True)
            terminalreporter.line(describe_all(faults))


def end_test() -> None:
    """Wait for the commands that are still running, and have like findings reported again."""
    try:
        driver = ctypes.CDLL(DRIVER, mode=os.RTLD_NOLOAD)
    except OSError:
        return  # So far, only child processes can have used OpenCL.
    driver.softgenEndTest()


def is_fault(finding: Finding) -> bool:
    return finding["severity"] == "error"


def patterns_of(marker: pytest.Mark) -> dict[str, Any]:
    patterns = dict(zip(["kind"], marker.args, strict=False), **marker.kwargs)
    patterns.pop("reason", None)
    return patterns


def fault_of_marker(marker: pytest.Mark) -> str | None:
    patterns = patterns_of(marker)
    are_texts = all(isinstance(pattern, str) for pattern in patterns.values())
    if patterns and are_texts and len(marker.args) <= 1 and set(patterns) <= MARKER_KEYS:
        return None
    return f"{MARKER} takes one kind, or texts for these keys: {', '.join(sorted(MARKER_KEYS))}"


def exempts(marker: pytest.Mark, finding: Finding) -> bool:
    frames = [finding, *finding.get("calls", [])]

    def texts(key: str) -> list[str]:
        found = [frame[key] for frame in frames if key in frame]
        return found + [os.path.basename(path) for path in found if key == "file"]

    def fits(text: str, pattern: str) -> bool:
        # As in a file of suppressions, only `*` has a meaning.
        return fnmatch.fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))

    patterns = patterns_of(marker).items()
    return all(any(fits(text, pattern) for text in texts(key)) for key, pattern in patterns)


def describe_all(findings: list[Finding]) -> str:
    return "\n".join(line for finding in findings for line in describe(finding))


def describe(finding: Finding) -> Iterator[str]:
    yield f"softgen: {finding['severity']}: {finding['message']} [{finding['kind']}]"
    if "kernel" in finding:
        work_item = f", work-item {finding['work_item']}" if "work_item" in finding else ""
        yield f"  in kernel `{finding['kernel']}`{work_item}"
    for depth, frame in enumerate([finding, *finding.get("calls", [])[1:]]):
        if frame.get("line"):
            place = f"{frame['file']}:{frame['line']}: {frame.get('source', '')}"
            yield f"  called from {place}" if depth else f"  {place}"
    if launch := finding.get("launch"):
        yield f"  global size {launch['global_size']}, local size {launch['local_size']}"
        yield from (f"    {it['name']} = {it['value']}" for it in launch["arguments"])
    if other := finding.get("other"):
        yield f"  the other command is {other['command']}"
