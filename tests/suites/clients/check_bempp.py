"""Check Bempp's OpenCL assembly of boundary element operators against its Numba assembly."""

import os
from typing import Any

import numpy as np
import pyopencl as cl
from reference import expect

WAVE_NUMBER = 1.5
TOLERANCES = {"single": 1e-5, "double": 1e-12}


def assemble(bempp: Any, **how: str) -> dict[str, np.ndarray]:
    """Return the matrices of some operators on a sphere, and some fields around it."""
    grid = bempp.shapes.regular_sphere(1)
    linear, edges, turned = (
        bempp.function_space(grid, *kind) for kind in (("P", 1), ("RWG", 0), ("SNC", 0))
    )
    scalar, vector = (linear, linear, linear), (edges, edges, turned)
    boundary, potential = bempp.operators.boundary, bempp.operators.potential
    matrices = {
        "Laplace double layer": boundary.laplace.double_layer(*scalar, **how),
        "Helmholtz hypersingular": boundary.helmholtz.hypersingular(*scalar, WAVE_NUMBER, **how),
        "Maxwell electric": boundary.maxwell.electric_field(*vector, WAVE_NUMBER, **how),
        "Maxwell magnetic": boundary.maxwell.magnetic_field(*vector, WAVE_NUMBER, **how),
    }
    results = {name: operator.weak_form().to_dense() for name, operator in matrices.items()}
    random = np.random.default_rng(7)
    points = random.uniform(1, 2, (3, 11))
    for name, make, space in (
        ("Helmholtz potential", potential.helmholtz.single_layer, linear),
        ("Maxwell potential", potential.maxwell.electric_field, edges),
    ):
        density = bempp.GridFunction(space, coefficients=random.normal(size=space.global_dof_count))
        results[name] = make(space, points, WAVE_NUMBER, **how).evaluate(density)
    return results


def main() -> None:
    # On so small a mesh, Python runs the reference sooner than Numba would compile it.
    os.environ["NUMBA_DISABLE_JIT"] = "1"
    import bempp_cl.api as bempp

    bempp.GLOBAL_PARAMETERS.quadrature.regular = 2
    bempp.GLOBAL_PARAMETERS.quadrature.singular = 2
    # The reference divides by zero for touching elements, and then discards those results.
    with np.errstate(divide="ignore", invalid="ignore"):
        references = assemble(bempp, device_interface="numba", precision="double")
    # Bempp runs its singular integrals and its vector kernels only on what it takes for the CPU.
    bempp.set_default_cpu_device(0, 0)
    has_double = "cl_khr_fp64" in cl.get_platforms()[0].get_devices()[0].extensions
    for precision, vectors in [("single", "vec8")] + [("double", "novec")] * has_double:
        bempp.VECTORIZATION_MODE = vectors
        for name, found in assemble(bempp, device_interface="opencl", precision=precision).items():
            expect(f"{name}, {precision}", found, references[name], TOLERANCES[precision])


if __name__ == "__main__":
    main()
