"""A user's test suite, which `check.py` runs. Each name says how the test should end."""

import subprocess
import sys
from typing import Any

import pyopencl as cl
import pytest

SOURCE = """
kernel void fill(global int *p, int turns) {
    int x = 1;
    while (turns--)
        x = x * x + turns;
    p[get_global_id(0)] = x;
}"""


class Gpu:
    def __init__(self, device: Any) -> None:
        self.queue = cl.CommandQueue(cl.Context([device]))
        self.kernel = cl.Program(self.queue.context, SOURCE).build().fill

    def fill(self, items: int, turns: int = 0) -> Any:
        buffer = cl.Buffer(self.queue.context, cl.mem_flags.READ_WRITE, 4 * 16)
        return self.kernel(self.queue, (items,), None, buffer, turns.to_bytes(4, "little"))


@pytest.fixture(scope="session")
def gpu(softgen_device: Any) -> Gpu:
    return Gpu(softgen_device.pyopencl())


def test_passes_on_each_device(softgen_device: Any) -> None:
    word = {"0x56a0": "A770", "0x1912": "Skylake"}[softgen_device.spec[:6]]
    assert word in softgen_device.pyopencl().name


def test_fails(gpu: Gpu) -> None:
    gpu.fill(17).wait()


def test_fails_at_the_same_line(gpu: Gpu) -> None:
    gpu.fill(18).wait()


def test_fails_without_waiting(gpu: Gpu) -> None:
    gpu.fill(17, turns=2_000_000)


def test_passes_after_that(gpu: Gpu) -> None:
    gpu.fill(16).wait()


@pytest.mark.softgen_suppress("out-of-bounds", kernel="f*", reason="it is known")
def test_passes_with_a_marker(gpu: Gpu) -> None:
    gpu.fill(17).wait()


@pytest.mark.softgen_suppress("race")
def test_fails_with_another_marker(gpu: Gpu) -> None:
    gpu.fill(17).wait()


def test_fails_in_a_child() -> None:
    subprocess.run([sys.executable, __file__], check=True)


@pytest.mark.xfail(strict=True)
def test_is_skipped_as_expected_to_fail(gpu: Gpu) -> None:
    gpu.fill(17).wait()


if __name__ == "__main__":
    Gpu(cl.get_platforms()[0].get_devices()[0]).fill(17).wait()
