"""Martin and Osswald's perceptron on 24 co-occurrence features, and its belief learning.

It judges a view as a whole, so its maps hold one value each.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from keras import layers, ops
from numpy.typing import NDArray

from hybrid.perception.settings import Settings
from hybrid.training.targets import MAP_STRIDE

SHADES = 16
DISTANCE = 2  # pixels between the two of a pair
KINDS = ("singletons", "power_set", "hard")  # of outputs; the network has one, under this name
_TINY = 1e-6


def texture_features(pixels: Any) -> Any:
    """(n, 24) from (n, side, side, channels) pixels: six measures at 0, 45, 90 and 135 degrees."""
    grey = ops.floor(ops.mean(pixels, axis=-1, keepdims=True) * (SHADES / 256))
    shades = ops.relu(1 - ops.abs(grey - np.arange(SHADES, dtype=np.float32)))
    every, early, late = slice(None), slice(None, -DISTANCE), slice(DISTANCE, None)
    pairs = [
        (shades[:, every, early], shades[:, every, late]),
        (shades[:, late, early], shades[:, early, late]),
        (shades[:, late, every], shades[:, early, every]),
        (shades[:, late, late], shades[:, early, early]),
    ]
    return ops.concatenate([_measures(*pair) for pair in pairs], axis=-1)


def _measures(first: Any, second: Any) -> Any:
    first, second = (layers.Reshape((-1, SHADES))(each) for each in (first, second))
    counts = ops.matmul(ops.transpose(first, (0, 2, 1)), second)
    joint = (counts + ops.transpose(counts, (0, 2, 1))) / (2 * first.shape[1])
    rows, columns = np.indices((SHADES, SHADES), np.float32)
    diagonal = np.eye(SHADES, dtype=np.float32)

    def mean(weights: Any) -> Any:
        return ops.sum(joint * weights, axis=(1, 2))

    homogeneity = mean(joint)
    contrast = mean((rows - columns) ** 2)
    entropy = -mean(ops.log(joint + _TINY))
    variance = ops.relu(mean(rows**2) - ops.square(mean(rows)))
    correlation = 1 - contrast / (2 * variance + _TINY)
    directivity, uniformity = mean(diagonal), mean(joint * diagonal)
    measures = [homogeneity, contrast / (SHADES - 1), entropy, correlation, directivity, uniformity]
    return ops.stack(measures, axis=-1)


def perceptron(features: Any, settings: Settings, *, width: int, kind: str) -> dict[str, Any]:
    """Sigmoid layers throughout. The maps are the outputs' pignistic probabilities, as logits."""
    cues = len(settings.maps)
    members = subsets(cues) if kind == "power_set" else np.eye(cues, dtype=np.float32)
    scaled = layers.BatchNormalization(momentum=0.9, epsilon=_TINY, name="standard")(features)
    hidden = layers.Dense(width, "sigmoid", name="hidden")(scaled)
    masses = layers.Dense(len(members), "sigmoid", name=kind)(hidden)
    spread = ops.matmul(masses, members / members.sum(axis=1, keepdims=True))
    rest = ops.sum(spread, axis=-1, keepdims=True) - spread
    logits = layers.Reshape((1, 1, cues))(ops.log(spread + _TINY) - ops.log(rest + _TINY))
    side = settings.size // MAP_STRIDE
    maps = logits + np.zeros((1, side, side, cues), np.float32)
    return {"maps": maps, kind: masses, "embedding": hidden, "scene": hidden}


def perceptron_loss(targets: Mapping[str, Any], outputs: Mapping[str, Any]) -> Any:
    """Squared error against the view's masses, weighed by how much of the view is labelled."""
    (kind,) = set(KINDS) & set(outputs)
    known = ops.max(targets["known"], axis=-1, keepdims=True)
    cells = least_committed(targets["maps"]) if kind == "power_set" else targets["maps"]
    wanted = ops.sum(known * cells, axis=(1, 2)) / (ops.sum(known, axis=(1, 2)) + _TINY)
    if kind != "power_set":
        wanted /= ops.max(wanted, axis=-1, keepdims=True) + _TINY
    if kind == "hard":
        wanted = ops.cast(wanted > 1 - 1e-3, "float32")
    errors = ops.sum(ops.square(outputs[kind] - wanted), axis=-1)
    return ops.mean(errors * ops.mean(known, axis=(1, 2, 3)))


def least_committed(chances: Any) -> Any:
    """The masses, over `subsets`, that say least while having these pignistic probabilities.

    Labels are stored as probabilities. This gives back the masses of experts who agree, unions
    and ignorance included; a dispute between two classes comes back partly as their union.
    """
    members = subsets(chances.shape[-1])
    chances = ops.expand_dims(chances, -2)
    margin = ops.min(chances + 1 - members, axis=-1) - ops.max(chances * (1 - members), axis=-1)
    return ops.relu(margin) * members.sum(axis=1)


def subsets(classes: int) -> NDArray[np.float32]:
    """(2 ** classes - 1, classes): the members of each set but the empty one."""
    return (np.arange(1, 2**classes)[:, None] >> np.arange(classes) & 1).astype(np.float32)
