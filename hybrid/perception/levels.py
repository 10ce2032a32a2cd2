"""From cue maps to coverage, and from coverage to a probability for each level."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Errors in coverage grow with the coverage; on this power of it they are about even.
POWER = 1 / 3


def covered(maps: NDArray[np.float32]) -> NDArray[np.float32]:
    """How much each map cell counts: faint doubt over a wide area must not add up to a cue."""
    return (2 * maps - 0.5).clip(0, 1)


def usual_spreads(cuts: Sequence[float]) -> NDArray[np.float64]:
    """The error at each cut, for a cue that was not calibrated."""
    return 0.07 * np.asarray(cuts) ** POWER


def level_probabilities(
    coverage: ArrayLike, cuts: Sequence[float], spreads: ArrayLike | None = None
) -> NDArray[np.float64]:
    """An ordered logistic model, so the ontology's cuts can move without retraining."""
    scale = usual_spreads(cuts) if spreads is None else np.asarray(spreads)
    margin = np.asarray(coverage, np.float64)[..., None] ** POWER - np.asarray(cuts) ** POWER
    at_least = np.minimum.accumulate(0.5 + 0.5 * np.tanh(margin / (2 * scale)), axis=-1)
    chances = np.ones((*at_least.shape[:-1], at_least.shape[-1] + 1))
    chances[..., 1:] = at_least
    chances[..., :-1] -= at_least
    return chances
