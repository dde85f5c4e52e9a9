"""Check Xtrack's OpenCL context against its CPU context, on a small particle accelerator.

One kernel holds the code of every kind of element, and reads the whole ring from one buffer.
"""

import os

import numpy as np
import xobjects
import xtrack
from reference import expect

PARTICLES = 203
TURNS = 5
TABLE_BYTES = 1 << 16
COORDINATES = ("x", "px", "y", "py", "zeta", "delta", "s")
# These say whether, when and where each particle hit an aperture.
FATES = ("state", "at_turn", "at_element")


def ring() -> xtrack.Line:
    cell = [
        xtrack.Quadrupole(length=0.3, k1=0.7),
        xtrack.Drift(length=1),
        xtrack.Bend(length=2, angle=0.2, edge_entry_angle=0.05, edge_entry_model="full"),
        xtrack.Sextupole(length=0.2, k2=0.5),
        xtrack.LimitEllipse(a=0.02, b=0.015),
        xtrack.Quadrupole(length=0.3, k1=-0.7, rot_s_rad=0.01, shift_x=1e-4),
        xtrack.Multipole(knl=[0, 0, 0.1, 2], ksl=[0, 0.001]),
        xtrack.UniformSolenoid(length=0.5, ks=0.02),
        xtrack.LimitPolygon(x_vertices=[0.02, 0, -0.02, 0], y_vertices=[0, 0.02, 0, -0.02]),
        xtrack.Cavity(voltage=1e5, frequency=4e8),
    ]
    return xtrack.Line(elements=[element.copy() for _ in range(3) for element in cell])


def track(context: xobjects.context.XContext) -> dict[str, np.ndarray]:
    line = ring()
    # The kernel gets a sub-buffer that starts at the table of elements, and cannot reach what lies
    # before it. Room is therefore kept for the table, which would otherwise follow the elements.
    buffer = context.new_buffer(1 << 20)
    room = buffer.allocate(TABLE_BYTES)
    for element in line.elements:
        element.move(_buffer=buffer)
    buffer.free(room, TABLE_BYTES)
    line.build_tracker(_buffer=buffer, use_prebuilt_kernels=False)
    random = np.random.default_rng(6)
    spreads = {"x": 3e-3, "px": 4e-4, "y": 3e-3, "py": 4e-4, "zeta": 0.05, "delta": 1e-3}
    start = {name: random.normal(0, spread, PARTICLES) for name, spread in spreads.items()}
    particles = xtrack.Particles(p0c=2e9, _context=context, **start)
    line.track(particles, num_turns=TURNS)
    particles.move(_context=xobjects.context_default)
    # The CPU context moves lost particles to the end.
    order = np.argsort(particles.particle_id)
    return {name: getattr(particles, name)[order] for name in COORDINATES + FATES}


def main() -> None:
    # The CPU context compiles 8 MB of C, for which GCC needs minutes.
    os.environ.update(CC="tcc", LDSHARED="tcc -shared", CFLAGS="", LDFLAGS="")
    reference = track(xobjects.ContextCpu())
    if not 0.1 < np.mean(reference["state"] > 0) < 0.9:
        raise SystemExit("the reference must lose some particles and keep some")
    found = track(xobjects.ContextPyopencl())
    for name in FATES:
        expect(name, found[name], reference[name])
    for name in COORDINATES:
        expect(name, found[name], reference[name], 1e-9)


if __name__ == "__main__":
    main()
