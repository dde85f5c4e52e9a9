"""Check OpenVINO's GPU plugin against its CPU plugin.

The argument is `small`, `resnet`, `int8` or `lstm`.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import openvino as ov
from openvino import opset13 as ops
from reference import expect

TOLERANCES = {"f32": 1e-4, "f16": 2e-2}
DISCRETE = ("[0x4905]", "A770", "B580")

random = np.random.default_rng(6)


def weights(*shape: int) -> ov.Node:
    scale = (2 / np.prod(shape[1:])) ** 0.5
    return ops.constant((random.standard_normal(shape) * scale).astype(np.float32))


def quantised(x: ov.Node, low: float, high: float, levels: int) -> ov.Node:
    limits = [ops.constant(np.float32(limit)) for limit in (low, high, low, high)]
    return ops.fake_quantize(x, *limits, levels)


def convolution(
    x: ov.Node, filters: int, size: int, stride: int = 1, int8: bool = False
) -> ov.Node:
    kernel = weights(filters, x.shape[1], size, size)
    if int8:
        x = quantised(x, 0, 5.1, 256)
        kernel = quantised(kernel, -1.27, 1.27, 255)
    padding = [size // 2] * 2
    x = ops.convolution(x, kernel, [stride] * 2, padding, padding, [1, 1])
    return ops.add(x, weights(1, filters, 1, 1))


def pool(x: ov.Node) -> ov.Node:
    return ops.max_pool(x, [2, 2], [1, 1], [1, 1], [1, 1], [3, 3]).output(0)


def classifier(image: ov.Node, features: ov.Node, classes: int) -> ov.Model:
    mean = ops.reduce_mean(features, ops.constant([2, 3]))
    scores = ops.matmul(mean, weights(classes, mean.shape[1]), False, True)
    return ov.Model([scores, ops.softmax(scores, 1)], [image])


def small_net(int8: bool) -> ov.Model:
    image = ops.parameter([1, 3, 32, 32], np.float32)
    x = pool(ops.relu(convolution(image, 32, 3, int8=int8)))
    for filters, size, stride in ((32, 3, 1), (64, 3, 2), (64, 1, 1)):
        x = ops.relu(convolution(x, filters, size, stride, int8))
    return classifier(image, x, 10)


def resnet_18() -> ov.Model:
    """Return a network with the layers and sizes of ResNet-18, and random weights."""
    image = ops.parameter([1, 3, 224, 224], np.float32)
    x = pool(ops.relu(convolution(image, 64, 7, 2)))
    for filters in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = 1 if filters == x.shape[1] else 2
        y = convolution(ops.relu(convolution(x, filters, 3, stride)), filters, 3)
        x = ops.relu(ops.add(y, x if stride == 1 else convolution(x, filters, 1, stride)))
    return classifier(image, x, 1000)


def lstm() -> ov.Model:
    """Return an LSTM over four steps, which the GPU plugin hands to oneDNN's kernels."""
    steps, size = 4, 16
    inputs = ops.parameter([1, steps, size], np.float32)
    state = [weights(1, 1, size), weights(1, 1, size), ops.constant(np.int32([steps]))]
    gates = [weights(1, 4 * size, size), weights(1, 4 * size, size), weights(1, 4 * size)]
    outputs = ops.lstm_sequence(inputs, *state, *gates, size, "forward").output(0)
    scores = ops.reshape(outputs, [1, steps * size], False)
    return ov.Model([scores, ops.softmax(scores, 1)], [inputs])


def check(model: ov.Model, tolerances: dict[str, float], reload: bool) -> None:
    image = random.random(tuple(model.input().shape), dtype=np.float32)
    reference = ov.Core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(image)
    for precision, tolerance in tolerances.items():
        with tempfile.TemporaryDirectory() as cache:
            settings = {"INFERENCE_PRECISION_HINT": precision, "CACHE_DIR": cache}
            for from_cache in (False, True)[: 1 + reload]:
                start = time.monotonic()
                compiled = ov.Core().compile_model(model, "GPU", settings)
                found = compiled(image)
                what = precision + " from the model cache" * from_cache
                print(f"{what}: first inference after {time.monotonic() - start:.2f} s")
                if compiled.get_property("LOADED_FROM_CACHE") != from_cache:
                    raise SystemExit(f"{what}: the cache holds {list(Path(cache).iterdir())}")
                expect(f"{what}, scores", found[0], reference[0], tolerance)
                expect(
                    f"{what}, probabilities",
                    found[1],
                    np.exp(found[0] - np.logaddexp.reduce(found[0], 1)),
                    tolerance,
                )


def main() -> None:
    name = ov.Core().get_property("GPU", "FULL_DEVICE_NAME")
    print(name)
    is_discrete = any(part in name for part in DISCRETE)
    if not name.endswith("(dGPU)" if is_discrete else "(iGPU)"):
        raise SystemExit("OpenVINO mistakes the kind of GPU")
    match sys.argv[1]:
        case "small":
            check(small_net(int8=False), TOLERANCES, reload=True)
        case "resnet":
            check(resnet_18(), TOLERANCES, reload=False)
        case "int8":
            # A sum that differs in its last bit can move an activation by a whole step.
            check(small_net(int8=True), {"f32": 2e-2}, reload=False)
        case "lstm":
            check(lstm(), TOLERANCES, reload=False)
        case other:
            raise SystemExit(f"no network '{other}'")


if __name__ == "__main__":
    main()
