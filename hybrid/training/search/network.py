"""The finder's network and its loss. Plain convolutions suit a CPU best at this size."""

from typing import Any

import keras
from keras import layers, ops

from hybrid.perception.finder import FLAT, PER_LOG


def build_finder(width: int = 24) -> keras.Model:
    """From the two evened planes to, for each cell, a logit and the box that it would draw."""

    def block(tensor: Any, channels: int, stride: int = 1, *, plus: Any = None) -> Any:
        tensor = layers.Conv2D(channels, 3, stride, "same", use_bias=False)(tensor)
        tensor = layers.BatchNormalization(momentum=0.97)(tensor)
        return layers.ReLU()(tensor if plus is None else tensor + plus)

    def stage(tensor: Any, channels: int, pairs: int) -> Any:
        tensor = block(tensor, channels, 2)
        for _ in range(pairs):
            tensor = block(block(tensor, channels), channels, plus=tensor)
        return tensor

    planes = keras.Input((None, None, 2), name="pixels")
    scaled = layers.Rescaling(2 / PER_LOG, -2 * FLAT / PER_LOG)(planes)
    early = block(block(block(scaled, 16, 2), 32, 2), 32)
    fine = stage(early, 2 * width, 1)
    coarse = layers.SpatialDropout2D(0.05)(stage(fine, 4 * width, 1))
    joined = layers.ReLU()(layers.Conv2DTranspose(2 * width, 2, 2)(coarse) + fine)
    rare = keras.initializers.Constant([-4.0, 0, 0, 0, 0])
    last = layers.Conv2D(5, 1, kernel_initializer="zeros", bias_initializer=rare)
    return keras.Model(planes, last(block(joined, 2 * width)), name="finder")


def finder_loss(target: Any, answer: Any) -> Any:
    """A focal loss on where the centres are, and the error of the boxes drawn near them."""
    logit, chance = answer[..., 0], ops.sigmoid(answer[..., 0])
    alarms = target[..., 0] * ops.square(chance) * ops.softplus(logit)
    misses = target[..., 1] * ops.square(1 - chance) * ops.softplus(-logit)
    boxes = target[..., 2] * ops.sum(ops.abs(answer[..., 1:] - target[..., 3:]), axis=-1)
    return ops.sum(alarms + misses + 0.15 * boxes, axis=(1, 2))
