"""Which regions each perturbed image shows, and how much the choice matters."""

from itertools import count

import numpy as np
from numpy.typing import NDArray

TOP = 5
REPLAYS = 400


def balanced_block(regions: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Rows in complementary pairs, from a Hadamard design in a random order and with random signs.

    Any two regions are shown together, apart and not at all equally often, so no region takes
    another's credit, and a pair cancels whatever two regions do only together.
    """
    design = _paley(regions)
    shown = design[:, rng.permutation(design.shape[1])[:regions]] ^ (rng.random(regions) < 0.5)
    return np.stack([shown, ~shown], axis=1).reshape(-1, regions)


def stability(shown: NDArray[np.bool_], scores: NDArray[np.float64], *, paired: bool) -> float:
    """The overlap of the top five regions to expect between two seeds.

    Least squares gives the weights and their standard errors; fits drawn from those stand in for
    other seeds.
    """
    design = shown - 0.5
    if paired:
        design, scores = design[::2], (scores[::2] - scores[1::2]) / 2
    else:
        design, scores = design - design.mean(0), scores - scores.mean()
    spare = design.shape[0] - design.shape[1] - (not paired)
    if spare < 1:
        return 0.0
    solver = np.linalg.pinv(design)
    weights = solver @ scores
    noise = np.sqrt(((scores - design @ weights) ** 2).sum() / spare)
    errors = noise * np.linalg.norm(solver, axis=1)
    replays = np.random.default_rng(0).normal(weights, errors, (2, REPLAYS, len(weights)))
    first, second = np.argsort(np.argsort(-replays)) < TOP
    return float(((first & second).sum(1) / (first | second).sum(1)).mean())


def _paley(columns: int) -> NDArray[np.bool_]:
    """Paley's Hadamard matrix, less its constant column, for the first prime that is enough."""
    prime = next(
        n for n in count(max(columns, 3)) if n % 4 == 3 and all(n % d for d in range(2, n))
    )
    steps = np.arange(prime)
    is_square = np.isin(steps, steps[1:] ** 2 % prime)
    return np.vstack([is_square[(steps[:, None] - steps) % prime], np.ones(prime, bool)])
