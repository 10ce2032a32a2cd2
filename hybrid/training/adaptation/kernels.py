"""Corrections that act on pictures like the lessons, and fade to nothing away from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

Array = NDArray[np.float32]


@dataclass(frozen=True)
class Kernel:
    """A picture's likeness to each of some lessons, by the network's embedding."""

    mean: Array
    scale: Array
    centres: Array  # the lessons' embeddings, standardised
    whitening: Array  # so that a penalty on the weights is one on the correction's size

    @classmethod
    def round(cls, centres: Sequence[Array], others: Sequence[Array]) -> "Kernel":
        """Distances are in units of the scatter of all these embeddings."""
        every = np.array([*centres, *others])
        mean, spread = every.mean(axis=0), every.std(axis=0)
        spread += spread.mean() / 2 + 1e-6
        scale = 1 / spread / (np.sqrt(np.square((every - mean) / spread).sum(1).mean()) + 1e-6)
        placed = (np.array(centres) - mean) * scale
        sizes, axes = np.linalg.eigh(_likeness(placed, placed))
        return cls(mean, scale, placed, (axes / np.sqrt(sizes.clip(0) + 1e-3)).astype(np.float32))

    def features(self, embeddings: Sequence[Array]) -> Array:
        """(pictures, centres). A correction is a linear function of these."""
        placed = (np.reshape(embeddings, (-1, len(self.mean))) - self.mean) * self.scale
        return _likeness(placed, self.centres) @ self.whitening


def fit_choice(
    features: Array, logits: NDArray, wanted: NDArray, weights: NDArray, *, penalty: float
) -> Array:
    """The (features, values) weights that, added to `logits`, best give the `wanted` chances."""
    shape = features.shape[1], logits.shape[1]

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logs = log_softmax(logits + features @ flat.reshape(shape), axis=1)
        slopes = features.T @ (weights[:, None] * (np.exp(logs) - wanted))
        value = penalty / 2 * flat @ flat - weights @ (wanted * logs).sum(axis=1)
        return value, slopes.ravel() + penalty * flat

    best = minimize(loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B")
    return best.x.reshape(shape).astype(np.float32)


def _likeness(one: Array, other: Array) -> Array:
    distances = np.square(one).sum(1)[:, None] + np.square(other).sum(1) - 2 * one @ other.T
    return np.exp(-distances)
