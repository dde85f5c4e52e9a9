"""FFmpeg's OpenCL filters against its CPU filters of the same names."""

import subprocess

import numpy as np
from compare import expect

SIDE, FRAMES = 192, 3
# The two kinds of filter treat the edge of the picture differently.
MARGIN = 8
SHARPEN = "0 -1 0 -1 5 -1 0 -1 0"
#: Each filter's arguments, and the difference in grey levels that rounding explains.
FILTERS = {
    "avgblur": ("sizeX=2", 2),
    "convolution": (f"0m={SHARPEN}", 1),
    "dilation": ("coordinates=255", 0),
    "erosion": ("coordinates=255", 0),
    "prewitt": ("scale=1", 1),
    "sobel": ("scale=1", 1),
    "transpose": ("dir=clock", 0),
}


def luma(filters: str) -> np.ndarray:
    source = f"testsrc2=size={SIDE}x{SIDE}:rate={FRAMES}:duration=1"
    command = [
        *(
            "ffmpeg",
            "-v",
            "error",
            "-nostdin",
            "-init_hw_device",
            "opencl=gpu:0.0",
            "-filter_hw_device",
            "gpu",
        ),
        *(
            "-f",
            "lavfi",
            "-i",
            source,
            "-vf",
            f"format=yuv420p,{filters},format=yuv420p",
            "-f",
            "rawvideo",
            "-",
        ),
    ]
    video = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    frames = np.frombuffer(video, np.uint8).reshape(FRAMES, -1, SIDE)
    return frames[:, MARGIN : SIDE - MARGIN, MARGIN:-MARGIN]


def main() -> None:
    for name, (arguments, levels) in FILTERS.items():
        reference = luma(f"{name}={arguments}")
        found = luma(f"hwupload,{name}_opencl={arguments},hwdownload")
        expect(name, found, reference, levels / int(reference.max()))


if __name__ == "__main__":
    main()
