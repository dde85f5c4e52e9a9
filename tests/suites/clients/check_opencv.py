"""Check OpenCV's OpenCL paths against its CPU paths. The argument is `umat`, `gemm` or `dnn`."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from reference import expect

random = np.random.default_rng(5)
ROTATION = cv2.getRotationMatrix2D((100, 80), 20, 1.1)
BOX = np.ones((3, 3), np.uint8)


def grey(image: Any) -> Any:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def real(image: Any) -> Any:
    return cv2.multiply(grey(image), 1 / 255, dtype=cv2.CV_32F)


#: Each operation has a tolerance, because the two paths may round a pixel differently.
OPERATIONS: dict[str, tuple[Callable[[Any], Any], float]] = {
    "add": (lambda x: cv2.add(x, cv2.flip(x, 1)), 0),
    "addWeighted": (lambda x: cv2.addWeighted(x, 0.3, cv2.flip(x, 0), 0.6, 5), 0.005),
    "bilateral": (lambda x: cv2.bilateralFilter(grey(x), 5, 30, 3), 0.01),
    "blur": (lambda x: cv2.blur(grey(x), (3, 3)), 0.006),
    "dft": (lambda x: cv2.dft(real(x), flags=cv2.DFT_COMPLEX_OUTPUT), 1e-5),
    "dilate": (lambda x: cv2.dilate(grey(x), BOX), 0),
    "equalize": (lambda x: cv2.equalizeHist(grey(x)), 0.004),
    "exp": (lambda x: cv2.exp(real(x)), 1e-5),
    "filter2D": (lambda x: cv2.filter2D(real(x), -1, np.arange(25.0).reshape(5, 5)), 1e-5),
    "gaussian": (lambda x: cv2.GaussianBlur(x, (7, 7), 1.5), 0.012),
    "hsv": (lambda x: cv2.cvtColor(x, cv2.COLOR_RGB2HSV), 0.006),
    "integral": (lambda x: cv2.integral(grey(x)), 0),
    "median": (lambda x: cv2.medianBlur(grey(x), 5), 0),
    "minMaxLoc": (lambda x: cv2.minMaxLoc(grey(x))[:2], 0),
    "pyrDown": (lambda x: cv2.pyrDown(x), 0.006),
    "resize": (lambda x: cv2.resize(x, (301, 177)), 0.006),
    "sobel": (lambda x: cv2.Sobel(grey(x), cv2.CV_16S, 1, 0), 0),
    "sum": (lambda x: cv2.sumElems(x), 0),
    "threshold": (lambda x: cv2.threshold(x, 128, 255, cv2.THRESH_BINARY)[1], 0),
    "transpose": (lambda x: cv2.transpose(x), 0),
    "warpAffine": (lambda x: cv2.warpAffine(x, ROTATION, (200, 160)), 0.012),
}


def umat() -> None:
    image = cv2.GaussianBlur(random.integers(0, 256, (240, 320, 3), dtype=np.uint8), (5, 5), 0)
    for name, (operation, tolerance) in OPERATIONS.items():
        found = operation(cv2.UMat(image))
        expect(
            name, found.get() if isinstance(found, cv2.UMat) else found, operation(image), tolerance
        )


def gemm() -> None:
    for m, n, k in ((128, 256, 64), (100, 72, 52)):
        for flags in (0, cv2.GEMM_1_T, cv2.GEMM_2_T, cv2.GEMM_1_T | cv2.GEMM_2_T):
            a = random.standard_normal((k, m) if flags & cv2.GEMM_1_T else (m, k), dtype=np.float32)
            b = random.standard_normal((n, k) if flags & cv2.GEMM_2_T else (k, n), dtype=np.float32)
            c = random.standard_normal((m, n), dtype=np.float32)
            found = cv2.gemm(cv2.UMat(a), cv2.UMat(b), 1.5, cv2.UMat(c), 0.5, flags=flags).get()
            expect(
                f"{m}x{n}x{k}, flags {flags}", found, cv2.gemm(a, b, 1.5, c, 0.5, flags=flags), 1e-5
            )


def write_network(folder: Path) -> tuple[str, str]:
    """Write a small classifier in Darknet's format, which is plain text and raw floats."""
    text = "[net]\nwidth=32\nheight=32\nchannels=3\n"
    weights = [np.array([0, 2, 0, 0, 0], np.int32).tobytes()]
    channels = 3
    for filters, size, pool in ((16, 3, True), (32, 3, True), (32, 1, False)):
        text += (
            f"[convolutional]\nfilters={filters}\nsize={size}\nstride=1\npad=1\nactivation=leaky\n"
        )
        text += "[maxpool]\nsize=2\nstride=2\n" * pool
        inputs = channels * size * size
        values = random.standard_normal(filters + filters * inputs) * (2 / inputs) ** 0.5
        weights.append(values.astype(np.float32).tobytes())
        channels = filters
    (folder / "net.cfg").write_text(text + "[avgpool]\n[softmax]\n")
    (folder / "net.weights").write_bytes(b"".join(weights))
    return str(folder / "net.cfg"), str(folder / "net.weights")


def dnn() -> None:
    image = random.standard_normal((1, 3, 32, 32), dtype=np.float32)
    with tempfile.TemporaryDirectory() as folder:
        files = write_network(Path(folder))

        def infer(target: int) -> np.ndarray:
            net = cv2.dnn.readNetFromDarknet(*files)
            net.setPreferableBackend(cv2.dnn.DNN_BACKEND_OPENCV)
            net.setPreferableTarget(target)
            net.setInput(image)
            return net.forward()

        reference = infer(cv2.dnn.DNN_TARGET_CPU)
        expect("f32", infer(cv2.dnn.DNN_TARGET_OPENCL), reference, 1e-4)
        expect("f16", infer(cv2.dnn.DNN_TARGET_OPENCL_FP16), reference, 2e-2)


if __name__ == "__main__":
    # A kernel that fails to build or launch is then an exception, not a silent return to the CPU.
    os.environ.update(OPENCV_OPENCL_RAISE_ERROR="1", OPENCV_OPENCL_CACHE_ENABLE="0")
    {"umat": umat, "gemm": gemm, "dnn": dnn}[sys.argv[1]]()
