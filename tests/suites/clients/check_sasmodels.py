"""Check sasmodels' OpenCL kernels against the same models compiled by the host's C compiler."""

import numpy as np
import pyopencl as cl
from reference import expect
from sasmodels import core, direct_model, kernelcl

MODELS = (
    "bcc_paracrystal",
    "capped_cylinder",
    "core_shell_parallelepiped",
    "flexible_cylinder",
    "hayter_msa",
    "pearl_necklace",
    "pringle",
    "rpa",
    "spherical_sld",
)
# Rounding alone moves a point by about 1e-5 in single precision, also on the CPU. Some models lose
# up to half the digits of a double, which is why they have no single precision.
TOLERANCES = {"single": 1e-4, "double": 1e-7}


def intensities(name: str, precision: str, platform: str) -> list[np.ndarray]:
    """Return the scattering along a line and over a plane, for particles of several sizes."""
    info = core.load_model_info(name)
    model = core.build_model(info, precision, platform)
    if isinstance(model, kernelcl.GpuModel) != (platform == "ocl"):
        raise SystemExit(f"{name} fell back to the CPU")
    parameters = {"background": 0.0}
    for size in sorted(info.parameters.pd_1d)[:1]:
        parameters |= {f"{size}_pd": 0.1, f"{size}_pd_n": 3}
    line = [np.geomspace(1e-3, 0.3, 37)]
    plane = list(np.random.default_rng(5).uniform(-0.1, 0.1, (2, 45)))
    return [direct_model.call_kernel(model.make_kernel(q), parameters) for q in (line, plane)]


def main() -> None:
    has_double = "cl_khr_fp64" in cl.get_platforms()[0].get_devices()[0].extensions
    for name in MODELS:
        precisions = ["single"] * core.load_model_info(name).single + ["double"] * has_double
        references = intensities(name, "double", "dll") if precisions else []
        for precision in precisions:
            results = intensities(name, precision, "ocl")
            for shape, found, reference in zip(("line", "plane"), results, references):
                # The intensity falls by many powers of ten, so each point is judged by itself.
                what = f"{name}, {precision}, {shape}"
                expect(what, found / reference, np.ones_like(reference), TOLERANCES[precision])


if __name__ == "__main__":
    main()
