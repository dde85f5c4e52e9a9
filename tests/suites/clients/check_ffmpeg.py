"""Check FFmpeg's OpenCL filters against its CPU filters, and unsharp against NumPy."""

import subprocess

import numpy as np
from reference import expect

SIDE = 192
FRAMES = 3
# This many pixels at the picture's edge are not compared: the two kinds of filter differ there.
MARGIN = 9
SHARPEN = "0 -1 0 -1 5 -1 0 -1 0"
#: Each filter has its arguments, and the difference in grey levels that rounding explains.
FILTERS = {
    "avgblur": ("sizeX=2", 2),
    "convolution": (f"0m={SHARPEN}", 1),
    "dilation": ("coordinates=255", 0),
    "erosion": ("coordinates=255", 0),
    "prewitt": ("scale=1", 1),
    "sobel": ("scale=1", 1),
    "transpose": ("dir=clock", 0),
}
#: Each unsharp mask has a width, a height and an amount. Masks of up to 17 pixels use local memory.
MASKS = [(5, 5, 1.0), (13, 3, -0.75), (19, 7, 1.5)]


def luma(filters: str) -> np.ndarray:
    command = (
        "ffmpeg -v error -nostdin -init_hw_device opencl=gpu:0.0 -filter_hw_device gpu -f lavfi "
        f"-i testsrc2=size={SIDE}x{SIDE}:rate={FRAMES}:duration=1 -f rawvideo -vf"
    ).split() + [f"format=yuv420p,{filters},format=yuv420p", "-"]
    video = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(video, np.uint8).reshape(FRAMES, -1, SIDE)[:, :SIDE]


def blur(frames: np.ndarray, size: int, axis: int) -> np.ndarray:
    """Blur with a Gaussian of variance size²/32, as the OpenCL filter does, unlike the CPU's."""
    weights = np.exp(-((np.arange(size) - size // 2) ** 2) / (2 * size**2 / 32))
    return np.apply_along_axis(np.convolve, axis, frames, weights / weights.sum(), "same")


def check(name: str, arguments: str, reference: np.ndarray, levels: float) -> None:
    found = luma(f"hwupload,{name}_opencl={arguments},hwdownload")
    inside = np.s_[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
    tolerance = levels / float(reference[inside].max())
    expect(f"{name}={arguments}", found[inside], reference[inside], tolerance)


def main() -> None:
    for name, (arguments, levels) in FILTERS.items():
        check(name, arguments, luma(f"{name}={arguments}"), levels)
    source = luma("null").astype(np.float64)
    for width, height, amount in MASKS:
        detail = source - blur(blur(source, width, axis=2), height, axis=1)
        sharpened = np.clip(source + amount * detail, 0, 255)
        # The specification lets a write to an 8-bit image be 0.6 of a level off.
        check("unsharp", f"lx={width}:ly={height}:la={amount}", sharpened, 0.6)


if __name__ == "__main__":
    main()
