"""Check darktable's OpenCL development of raw photographs against its CPU development."""

import sqlite3
import struct
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import IFDRational
from reference import expect_below

WIDTH, HEIGHT = 204, 150
# This many pixels at the picture's edge are not compared: the two paths treat the edge differently.
MARGIN = 16
# White is 1, so this is half a level of an 8-bit picture.
TOLERANCE = 2e-3
#: With these, darktable accepts Beignet, and uses the device without timing it against the CPU.
OPENCL_SETTINGS = (
    "opencl_disable_drivers_blacklist=true",
    "opencl_checksum=OFF",
    "opencl_scheduling_profile=very fast GPU",
)

XYZ_TO_CAMERA = (80, -20, -10, -40, 120, 20, -10, 20, 70)
BAYER = [[0, 1], [1, 2]]
X_TRANS = [
    [1, 1, 0, 1, 1, 2],
    [1, 1, 2, 1, 1, 0],
    [2, 0, 1, 0, 2, 1],
    [1, 1, 2, 1, 1, 0],
    [1, 1, 0, 1, 1, 2],
    [0, 2, 1, 2, 0, 1],
]

# These are darktable's numbers for its methods of demosaicing.
PPG, VNG4, RCD, RCD_WITH_VNG4, X_TRANS_VNG, MARKESTEIJN = 0, 2, 5, 2053, 1024, 1025

#: A step of a picture's history has a module, the version of that module's settings, and those.
Step = tuple[str, int, bytes]


def demosaic(method: int, green_mode: int = 0, median: float = 0, smoothing: int = 0) -> Step:
    return "demosaic", 4, struct.pack("ifiiif", green_mode, median, smoothing, method, 1, 0.2)


def preset(module: str, name: str) -> Step:
    query = "SELECT operation, op_version, op_params FROM presets WHERE operation = ? AND name = ?"
    with closing(sqlite3.connect(Path.home() / "data.db")) as database:
        [step] = database.execute(query, (module, name))
    return step


def pictures() -> dict[str, tuple[list[list[int]], list[Step]]]:
    """Return each picture's colour filter array and history."""
    sharp = [
        demosaic(PPG, green_mode=3, median=0.1, smoothing=2),
        preset("sharpen", "sharpen"),
        preset("basecurve", "leica like"),
    ]
    vibrant = [
        demosaic(RCD),
        preset("colorbalancergb", "basic colorfulness: vibrant colors"),
        preset("graduatednd", "orange ND2 (soft)"),
    ]
    polarised = [
        demosaic(RCD_WITH_VNG4),
        preset("channelmixerrgb", "swap G and B"),
        preset("colorzones", "polarizing filter"),
    ]
    denoised = [
        demosaic(PPG),
        preset("denoiseprofile", "wavelets: chroma only"),
        preset("atrous", "clarity"),
        preset("flip", "rotate by -90 degrees"),
    ]
    clear = [
        demosaic(VNG4),
        ("hazeremoval", 1, struct.pack("ff", 0.2, 0.2)),
        preset("bilat", "clarity"),
        preset("filmic", "12 EV (outdoors)"),
    ]
    grey = [
        demosaic(PPG),
        preset("monochrome", "red filter"),
        preset("splittoning", "authentic sepia"),
    ]
    slide = [demosaic(X_TRANS_VNG), preset("colorchecker", "Fuji Velvia emulation")]
    portrait = [demosaic(MARKESTEIJN), preset("colorbalance", "similar to Kodak Portra")]
    return {
        "sharp": (BAYER, sharp),
        "vibrant": (BAYER, vibrant),
        "polarised": (BAYER, polarised),
        "denoised": (BAYER, denoised),
        "clear": (BAYER, clear),
        "grey": (BAYER, grey),
        "slide": (X_TRANS, slide),
        "portrait": (X_TRANS, portrait),
    }


def write_raw(file: Path, filters: list[list[int]]) -> None:
    """Write a DNG file of waves, a disc and noise, as seen through a colour filter array."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    colour = np.array(filters)[y % len(filters), x % len(filters)]
    light = 0.25 + 0.15 * np.sin(x / (9 + 4 * colour) + y / (23 - 5 * colour))
    light += 0.3 * (np.hypot(x - 80, y - 70) < 30)
    light += np.random.default_rng(9).normal(0, 0.005, light.shape)
    tags = {
        254: 0,  # NewSubfileType: the main picture
        262: 32803,  # PhotometricInterpretation: a colour filter array
        271: "softgen",  # Make
        272: "test",  # Model
        277: 1,  # SamplesPerPixel
        33421: (len(filters), len(filters)),  # CFARepeatPatternDim
        33422: np.array(filters, np.uint8).tobytes(),  # CFAPattern
        50706: bytes([1, 4, 0, 0]),  # DNGVersion
        50721: tuple(IFDRational(entry, 100) for entry in XYZ_TO_CAMERA),  # ColorMatrix1
        50728: (IFDRational(9, 10), IFDRational(1), IFDRational(8, 10)),  # AsShotNeutral
        50778: 21,  # CalibrationIlluminant1: D65
    }
    Image.fromarray((light * 65535).astype(np.uint16)).save(file, "TIFF", tiffinfo=tags)


def write_history(file: Path, steps: list[Step]) -> None:
    items = "".join(
        f'<rdf:li darktable:num="{number}" darktable:operation="{name}" darktable:enabled="1" '
        f'darktable:modversion="{version}" darktable:params="{settings.hex()}"/>'
        for number, (name, version, settings) in enumerate(steps)
    )
    file.write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" '
        'darktable:xmp_version="4" darktable:auto_presets_applied="1" '
        'darktable:iop_order_version="2" '
        f'darktable:history_end="{len(steps)}">'
        f"<darktable:history><rdf:Seq>{items}</rdf:Seq></darktable:history>"
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    )


def develop(raws: Path, results: Path, *options: str) -> None:
    """Develop a folder of raw files, each with the history beside it, into floating-point files."""
    home = str(Path.home())
    command = ["darktable-cli", str(raws), f"{results}/$(FILE_NAME).pfm", "--core", *options]
    command += ["--configdir", home, "--cachedir", home, "-t", "1"]
    subprocess.run(command, stdin=subprocess.DEVNULL, check=True)


def read_picture(file: Path) -> np.ndarray:
    _, size, _, pixels = file.read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    return np.frombuffer(pixels, "<f4").reshape(height, width, 3)


def main() -> None:
    home = Path.home()
    raws = home / "raws"
    raws.mkdir()
    settings = [word for setting in OPENCL_SETTINGS for word in ("--conf", setting)]
    # At its first start, darktable writes its presets into a database. It also leaves a Beignet
    # device unused until the next start.
    write_raw(home / "first.dng", BAYER)
    develop(home / "first.dng", home, *settings)
    histories = pictures()
    for name, (filters, steps) in histories.items():
        write_raw(raws / f"{name}.dng", filters)
        write_history(raws / f"{name}.dng.xmp", steps)
    develop(raws, home / "cpu", "--disable-opencl")
    develop(raws, home / "opencl", "-d", "opencl", *settings)
    for name in histories:
        reference, found = (read_picture(home / path / f"{name}.pfm") for path in ("cpu", "opencl"))
        if not reference.std() > 0.05:
            raise SystemExit(f"{name}: the reference is a flat picture, which proves nothing")
        errors = np.abs(found - reference)[MARGIN:-MARGIN, MARGIN:-MARGIN]
        expect_below(name, errors.max(), TOLERANCE)


if __name__ == "__main__":
    main()
