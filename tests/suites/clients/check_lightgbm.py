"""Check LightGBM's OpenCL learner against its CPU learner. It fails rather than fall back."""

import lightgbm
import numpy as np
from reference import expect_below

# Each of these numbers of bins selects another of the three histogram kernels.
BINS = (15, 63, 255)


def predict(features: np.ndarray, targets: np.ndarray, bins: int, device: str) -> np.ndarray:
    settings = {
        "objective": "l2",
        "device": device,
        "max_bin": bins,
        "num_leaves": 15,
        "num_threads": 1,
        "verbose": -1,
    }
    model = lightgbm.train(settings, lightgbm.Dataset(features, targets), num_boost_round=5)
    return np.asarray(model.predict(features))


def main() -> None:
    random = np.random.default_rng(1)
    features = random.normal(size=(20000, 16))
    noise = 0.1 * random.normal(size=len(features))
    targets = np.sin(features[:, 0]) + features[:, 1] * features[:, 2] + noise
    for bins in BINS:
        reference, found = (predict(features, targets, bins, device) for device in ("cpu", "gpu"))
        expect_below(
            f"{bins} bins, mean of the predictions", np.abs(found - reference).mean(), 1e-3
        )


if __name__ == "__main__":
    main()
