"""Check tinygrad, which runs kernels only from program binaries, against NumPy."""

import os

import numpy as np
from reference import expect


def main() -> None:
    # tinygrad reads these when it is imported.
    os.environ.update(DEV="CL", CACHELEVEL="0")
    from tinygrad import Tensor

    random = np.random.default_rng(4)
    a = random.standard_normal((48, 100), dtype=np.float32)
    b = random.standard_normal((100, 72), dtype=np.float32)
    images = random.standard_normal((2, 3, 20, 20), dtype=np.float32)
    filters = random.standard_normal((8, 3, 3, 3), dtype=np.float32)
    x, y = Tensor(a), Tensor(b)

    expect(
        "elementwise",
        (x.exp() + x.sin() * x.relu()).numpy(),
        np.exp(a) + np.sin(a) * np.maximum(a, 0),
        1e-5,
    )
    expect("product", (x @ y).numpy(), a @ b, 1e-5)
    expect("sum", x.square().sum().numpy(), np.square(a).sum(), 1e-5)
    expect("softmax", x.softmax().numpy(), np.exp(a) / np.exp(a).sum(-1, keepdims=True), 1e-5)
    expect("argmax", x.argmax(1).numpy(), a.argmax(1))
    windows = np.lib.stride_tricks.sliding_window_view(images, (3, 3), axis=(2, 3))
    convolved = np.einsum("nchwij,fcij->nfhw", windows, filters)
    expect("convolution", Tensor(images).conv2d(Tensor(filters)).numpy(), convolved, 1e-5)
    [gradient] = (x @ y).square().sum().gradient(y)
    expect("gradient", gradient.numpy(), 2 * a.T @ (a @ b), 1e-5)


if __name__ == "__main__":
    main()
