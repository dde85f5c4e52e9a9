"""Check OpenMM's OpenCL platform against its Reference platform, on a box of water.

Asking for a platform by name fails if it cannot be used, so there is no fallback to the CPU.
"""

import numpy as np
import openmm
from openmm import app, unit
from reference import expect_below

# A box of 2.1 nm is too small to show faults in the neighbour list.
BOX_NANOMETRES = 3.3
RECIPROCAL_GROUP = 1
#: Each term of the force has its method for the forces between molecules, and its number of steps.
TERMS = {
    "bonded": (app.NoCutoff, 0),
    "cutoff": (app.CutoffPeriodic, 3),
    "pme": (app.PME, 0),
    "reciprocal": (app.PME, 0),
}


def make_system(field: app.ForceField, water: app.Modeller, term: str) -> openmm.System:
    method, _ = TERMS[term]
    system = field.createSystem(
        water.topology, nonbondedMethod=method, nonbondedCutoff=0.9, rigidWater=False
    )
    for index, force in reversed(list(enumerate(system.getForces()))):
        if isinstance(force, openmm.NonbondedForce):
            force.setReciprocalSpaceForceGroup(RECIPROCAL_GROUP)
            if term == "bonded":
                system.removeForce(index)
    return system


def simulate(
    system: openmm.System, positions: np.ndarray, term: str, platform: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the forces before the term's steps, and the positions after them."""
    _, steps = TERMS[term]
    integrator = openmm.VerletIntegrator(0.0005)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform))
    context.setPositions(positions)
    groups = {RECIPROCAL_GROUP} if term == "reciprocal" else -1
    forces = context.getState(getForces=True, groups=groups).getForces(asNumpy=True)
    integrator.step(steps)
    moved = context.getState(getPositions=True).getPositions(asNumpy=True)
    return forces.value_in_unit(forces.unit), moved.value_in_unit(unit.nanometer)


def main() -> None:
    field = app.ForceField("tip3p.xml")
    water = app.Modeller(app.Topology(), [])
    water.addSolvent(field, boxSize=openmm.Vec3(1, 1, 1) * BOX_NANOMETRES)
    positions = np.array(water.positions.value_in_unit(unit.nanometer))
    positions += np.random.default_rng(1).normal(0, 0.002, positions.shape)
    # Every term runs before any is judged, so that a benchmark times the same work on a faulty driver.
    results = {}
    for term in TERMS:
        system = make_system(field, water, term)
        results[term] = [simulate(system, positions, term, it) for it in ("Reference", "OpenCL")]
    for term, ((cpu_forces, cpu_positions), (forces, moved)) in results.items():
        errors = np.linalg.norm(forces - cpu_forces, axis=1) / np.linalg.norm(cpu_forces, axis=1)
        expect_below(f"{term}, median force", np.median(errors), 5e-3)
        expect_below(f"{term}, positions in nm", np.abs(moved - cpu_positions).max(), 1e-4)


if __name__ == "__main__":
    main()
