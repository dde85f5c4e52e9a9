"""Check pyFAI's OpenCL integration of an X-ray diffraction image against its Cython integration."""

import numpy as np
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator
from reference import expect

SHAPE = (150, 173)
BINS = 60
#: Each method has a way to split pixels between bins, and an algorithm.
METHODS = [("no", "histogram"), ("bbox", "csr"), ("full", "lut")]


def integrator() -> AzimuthalIntegrator:
    detector = Detector(1e-4, 1e-4, max_shape=SHAPE)
    return AzimuthalIntegrator(0.05, 0.006, 0.009, 0.05, detector=detector, wavelength=1e-10)


def integrate(implementation: str) -> dict[str, np.ndarray]:
    random = np.random.default_rng(8)
    rings = 200 + 150 * np.sin(integrator().center_array(unit="q_nm^-1"))
    image = random.poisson(rings).astype(np.uint16)
    image[random.random(SHAPE) < 0.005] = 5000
    options = {
        "unit": "q_nm^-1",
        "mask": random.random(SHAPE) < 0.02,
        "dark": random.uniform(0, 5, SHAPE).astype(np.float32),
        "flat": random.uniform(0.9, 1.1, SHAPE).astype(np.float32),
        "polarization_factor": 0.9,
    }
    results = {}
    for split, algorithm in METHODS:
        method = (split, algorithm, implementation)
        curve = integrator().integrate1d(
            image, BINS, method=method, error_model="poisson", **options
        )
        cake = integrator().integrate2d(image, BINS, 12, method=method, **options)
        for result in (curve, cake):
            if result.method.impl_lower != implementation:
                raise SystemExit(f"{method} fell back to {result.method}")
        results[f"{algorithm}, curve"] = curve.intensity
        results[f"{algorithm}, deviation"] = curve.sigma
        results[f"{algorithm}, sectors"] = cake.intensity
    options["method"] = ("no", "csr", implementation)
    clipped = integrator().sigma_clip(image, npt=BINS, error_model="hybrid", **options)
    results["clipped mean"] = clipped.intensity
    results["clipped deviation"] = clipped.sigma
    # pyFAI's variance along a ring depends on the pixels' order, unless their weights are equal.
    equal = integrator().sigma_clip(
        image,
        npt=BINS,
        method=options["method"],
        correctSolidAngle=False,
        unit="q_nm^-1",
        error_model="azimuthal",
    )
    results["deviation along the rings"] = equal.sigma
    options["method"] = ("full", "csr", implementation)
    results["median"] = integrator().medfilt1d_ng(image, npt=BINS, **options).intensity
    return results


def main() -> None:
    references = integrate("cython")
    for name, found in integrate("opencl").items():
        expect(name, found, references[name], 1e-5)


if __name__ == "__main__":
    main()
