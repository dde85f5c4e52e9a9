"""Reads excuses.toml, the list of the outside suites' tests that may fail."""

import os
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Return whether any of the shell globs matches the whole name."""
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def is_taken(freedom: str) -> bool:
    """Return whether this run takes a freedom of `--vary`. A seed alone takes them all."""
    seed, _, names = os.environ.get("SOFTGEN_VARY", "").partition(":")
    return bool(seed) and (not names or freedom in names.split(","))


@dataclass(frozen=True)
class Failure:
    """A test that failed. A runner fills in only what it knows."""

    #: The full device spec, as `softgen run` puts it in SOFTGEN_DEVICE.
    device: str
    test: str
    suite: str = ""
    error: str = ""
    device_version: str = ""
    device_extensions: Sequence[str] = ()


@dataclass(frozen=True)
class Excuse:
    """One entry of excuses.toml, whose header explains the fields."""

    tests: Sequence[str]
    reason: str
    devices: Sequence[str] = ("*",)
    suites: Sequence[str] = ("*",)
    error: str = ""
    lacks: str | None = None
    version: str = "*"
    freedom: str | None = None

    def covers(self, failure: Failure) -> bool:
        return (
            matches(failure.device, self.devices)
            and matches(failure.suite, self.suites)
            and matches(failure.test, self.tests)
            and self.error in failure.error
            and self.lacks not in failure.device_extensions
            and fnmatchcase(failure.device_version, self.version)
            and (self.freedom is None or is_taken(self.freedom))
        )


@cache
def read_excuses() -> dict[str, list[Excuse]]:
    """Return the excuses of each runner. An unknown or missing key is an error."""
    tables = tomllib.loads(Path(__file__).with_name("excuses.toml").read_text())
    return {runner: [Excuse(**entry) for entry in entries] for runner, entries in tables.items()}


def reason_to_excuse(runner: str, failure: Failure) -> str | None:
    """Return why the failure is excused, if it is. The runner is `cts`, `piglit` or `pyopencl`."""
    return next((entry.reason for entry in read_excuses()[runner] if entry.covers(failure)), None)
