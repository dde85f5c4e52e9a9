#!/usr/bin/env python3
"""Packs a build as a wheel, installs that, and tests its plugin with pytest and PyOpenCL.

Usage: check.py FOLDER_OF_THE_BUILD, run by a Python that has pip, pytest and PyOpenCL.
"""

import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent


def install(build: Path, scratch: Path) -> dict[str, str]:
    """Install the wheel under `scratch`, and return the environment in which Python finds it."""
    package = runpy.run_path(str(HERE.parents[1] / "packaging/package.py"))
    for name in package["BINARIES"]:
        staged = scratch / "stage" / name
        staged.parent.mkdir(parents=True)
        staged.symlink_to(build / staged.name)
    wheel = package["write_wheel"](scratch / "stage", "0.0", scratch, compression_level=0)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--ignore-installed"]
    subprocess.run([*pip, "--prefix", scratch / "prefix", wheel], check=True)
    environment = {name: text for name, text in os.environ.items() if "SOFTGEN" not in name}
    return environment | {
        "PYTHONPATH": str(next(scratch.rglob("pytest_softgen.py")).parent),
        "XDG_CACHE_HOME": str(scratch / "cache"),
    }


def check(scratch: Path, environment: dict[str, str]) -> None:
    def pytest(*arguments: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", *arguments]
        return subprocess.run(
            command, cwd=scratch, env=environment, capture_output=True, text=True, check=False
        )

    suite = str(HERE / "suite.py")
    devices = ["--softgen-device", "gen9", "--softgen-device", "arc a770"]
    result = pytest(*devices, "--softgen-check", "--strict-markers", "--junitxml=out.xml", suite)
    assert result.returncode == 1 and "softgen" not in result.stderr, result
    cases = list(ElementTree.parse(scratch / "out.xml").iter("testcase"))
    assert len(cases) == 17, result.stdout
    for case in cases:
        name = case.attrib["name"]
        verb = name.partition("[")[0].split("_")[1]
        expected = {"passes": [], "fails": ["failure"], "is": ["skipped"]}[verb]
        assert [child.tag for child in case] == expected, f"{name}\n{result.stdout}"
        for failure in case.iter("failure"):
            text = failure.text or ""
            assert "[out-of-bounds]" in text and ":6: p[get_global_id(0)] = x;" in text, text
            assert f"global size [{18 if 'same_line' in name else 17}" in text, text

    result = pytest(*devices, "-k", "test_fails and not child", suite)
    assert result.returncode == 0, result
    result = pytest("--softgen-device", "no such chip", suite)
    assert result.returncode == 4 and "no such chip" in result.stderr, result

    (scratch / "test_inert.py").write_text(
        "import os\n"
        "def test_variables(): assert not [name for name in os.environ if 'SOFTGEN' in name]\n"
        "def test_fixture(softgen_device): assert False\n"
    )
    result = pytest("test_inert.py")
    assert "1 passed, 1 skipped" in result.stdout, result


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        check(Path(folder), install(Path(sys.argv[1]).resolve(), Path(folder)))
    print("The pytest plugin works.")


if __name__ == "__main__":
    main()
