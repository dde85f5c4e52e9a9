"""Check LuxCore's OpenCL path tracer against its CPU path tracer, on a small scene.

The two draw different samples, so the pictures are compared as the means of blocks of pixels.
"""

import time

import numpy as np
import pyluxcore
from reference import expect_below

SIDE = 32
BLOCK = 8
TOLERANCE = 0.03
# Each OpenCL task walks through 16 pixels in order. With 64 samples per pixel, the engine would
# halt before the tasks had reached a quarter of the pixels, and those would stay black.
SAMPLES_PER_PIXEL = 512
SCENE = """
scene.camera.lookat.orig = 0 -4 2
scene.camera.lookat.target = 0 0 0.5
scene.materials.red.type = matte
scene.materials.red.kd = 0.8 0.2 0.1
scene.materials.grey.type = glossy2
scene.objects.floor.material = grey
scene.objects.floor.vertices = -2 -2 0  2 -2 0  2 2 0  -2 2 0
scene.objects.floor.faces = 0 1 2  0 2 3
scene.objects.tent.material = red
scene.objects.tent.vertices = -1 0 0  0.2 -1 0  1 0.5 0  0 0 1.5
scene.objects.tent.faces = 0 1 3  1 2 3  2 0 3
scene.lights.sky.type = constantinfinite
scene.lights.sky.color = 1 1 1
"""
# The OpenCL engine gets no native threads, so that every one of its samples comes from a kernel.
SETTINGS = f"""
sampler.type = SOBOL
film.width = {SIDE}
film.height = {SIDE}
film.hw.enable = 0
film.opencl.enable = 0
opencl.cpu.use = 1
opencl.gpu.use = 1
opencl.native.threads.count = 0
opencl.task.count = 8192
native.threads.count = 1
batch.haltspp = {SAMPLES_PER_PIXEL}
"""


def properties(text: str) -> pyluxcore.Properties:
    parsed = pyluxcore.Properties()
    parsed.SetFromString(text)
    return parsed


def render(engine: str, seed: int) -> np.ndarray:
    """Return the mean colour of each block of the picture."""
    scene = pyluxcore.Scene()
    scene.Parse(properties(SCENE))
    settings = properties(f"{SETTINGS}renderengine.type = {engine}\nrenderengine.seed = {seed}")
    session = pyluxcore.RenderSession(pyluxcore.RenderConfig(settings, scene))
    session.Start()
    while not session.HasDone():
        time.sleep(0.2)
        session.UpdateStats()
    session.Stop()
    picture = np.zeros(SIDE * SIDE * 3, np.float32)
    session.GetFilm().GetOutputFloat(pyluxcore.FilmOutputType.RGB, picture)
    if black := np.sum(~picture.reshape(-1, 3).any(axis=1)):
        raise SystemExit(f"{engine}: {black} pixels have no sample")
    return picture.reshape(SIDE // BLOCK, BLOCK, SIDE // BLOCK, BLOCK, 3).mean((1, 3))


def main() -> None:
    # A log handler that is written in Python would make the process abort at its exit.
    pyluxcore.Init()
    reference = render("PATHCPU", seed=1)
    if not reference.std() > 0.05:
        raise SystemExit("the reference is a flat picture, which proves nothing")
    # The CPU's second picture shows how much of the tolerance the noise of sampling takes.
    for engine in ("PATHCPU", "PATHOCL"):
        expect_below(engine, np.abs(render(engine, seed=2) - reference).max(), TOLERANCE)


if __name__ == "__main__":
    main()
