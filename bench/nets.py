"""Builds the OpenVINO networks of limit.py that the clients' checks do not have."""

import numpy as np
import openvino as ov
from check_openvino import classifier, convolution, weights
from openvino import opset13 as ops

TOKENS = 128
WIDTH = 256
HEADS = 4
LAYERS = 4


def relu6(x: ov.Node) -> ov.Node:
    return ops.clamp(x, 0, 6)


def depthwise(x: ov.Node, stride: int) -> ov.Node:
    channels = x.shape[1]
    kernel = weights(channels, 1, 1, 3, 3)
    x = ops.group_convolution(x, kernel, [stride] * 2, [1, 1], [1, 1], [1, 1])
    return ops.add(x, weights(1, channels, 1, 1))


def mobilenet() -> ov.Model:
    """Return a network with the layers and sizes of the first MobileNet, and random weights."""
    image = ops.parameter([1, 3, 224, 224], np.float32)
    x = relu6(convolution(image, 32, 3, 2))
    for filters in (64, 128, 128, 256, 256, *[512] * 6, 1024, 1024):
        stride = 1 if filters in (64, x.shape[1]) else 2
        x = relu6(convolution(relu6(depthwise(x, stride)), filters, 1))
    return classifier(image, x, 1000)


def dense(x: ov.Node, width: int) -> ov.Node:
    return ops.add(ops.matmul(x, weights(width, x.shape[2]), False, True), weights(1, 1, width))


def normalised(x: ov.Node) -> ov.Node:
    x = ops.mvn(x, ops.constant([2]), True, 1e-5, "inside_sqrt")
    gain = ops.add(weights(1, 1, WIDTH), np.float32(1))
    return ops.add(ops.multiply(x, gain), weights(1, 1, WIDTH))


def attention(x: ov.Node) -> ov.Node:
    size = WIDTH // HEADS
    swap = [0, 2, 1, 3]
    queries, keys, values = (
        ops.transpose(ops.reshape(dense(x, WIDTH), [1, TOKENS, HEADS, size], False), swap)
        for _ in range(3)
    )
    scores = ops.multiply(ops.matmul(queries, keys, False, True), np.float32(size**-0.5))
    mixed = ops.matmul(ops.softmax(scores, 3), values, False, False)
    return dense(ops.reshape(ops.transpose(mixed, swap), [1, TOKENS, WIDTH], False), WIDTH)


def transformer() -> ov.Model:
    """Return a stack of encoder layers with random weights, which starts from embedded tokens."""
    x = tokens = ops.parameter([1, TOKENS, WIDTH], np.float32)
    for _ in range(LAYERS):
        x = ops.add(x, attention(normalised(x)))
        x = ops.add(x, dense(ops.gelu(dense(normalised(x), 4 * WIDTH), "erf"), WIDTH))
    return ov.Model([normalised(x)], [tokens])
