"""Which regions each perturbed image shows, and how much the choice matters."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

TOP = 5
REPLAYS = 400
TRIED = 2**15  # signs, among which each block's are chosen


def balanced_blocks(regions: int, rng: np.random.Generator) -> Iterator[NDArray[np.bool_]]:
    """Endless blocks of rows in complementary pairs: one Hadamard design, with its columns flipped.

    In a block, any two regions are shown together, apart and not at all equally often, so no
    region takes another's credit, and a pair cancels whatever two regions do only together.
    What three do together would pass for a fourth's work. Each block's flips are chosen so that
    it errs the other way from those before it, which halves the variance of the weights.
    """
    doubling = np.array([[1, 1], [1, -1]], np.float32)
    hadamard = reduce(np.kron, [doubling] * max((regions - 1).bit_length(), 1))
    design = hadamard[:, rng.permutation(len(hadamard))[:regions]]
    flips = rng.choice(doubling[1], (TRIED // len(design), regions))
    likeness = np.zeros(len(flips))
    while True:
        chosen = flips[likeness.argmin()]
        likeness += np.square(np.square((flips * chosen) @ design.T)).sum(axis=1)
        shown = rng.permutation(design * chosen > 0)
        yield np.stack([shown, ~shown], axis=1).reshape(-1, regions)


def ridge(
    shown: NDArray[np.bool_], scores: NDArray[np.float64]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each column of scores, the regions' weights and R squared, as the lime package fits them.

    The package is not called, because importing it takes longer than a whole explanation.
    """
    design, scores = shown - shown.mean(axis=0), scores - scores.mean(axis=0)
    weights = np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ scores)
    unexplained = (scores - design @ weights).var(axis=0) / (scores.var(axis=0) + 1e-30)
    return weights.T, (1 - unexplained).clip(0, 1)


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
