"""Submodular pick (Ribeiro et al. 2016): the few explanations that best represent a set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hybrid.core.record import Record
from hybrid.explanation.result import Explanation

LEAST_SHARE = 0.2  # of a verdict's evidence, for a fact to count as one of its reasons


@dataclass(frozen=True)
class Pick:
    index: int
    adds: tuple[str, ...]  # the reasons that no earlier pick showed, commonest first
    coverage: float  # the share of all reasons' importance that the picks so far show


def reasons(record: Record, explanation: Explanation) -> dict[str, float]:
    """What a verdict rests on. Regions differ from image to image; facts and rules do not.

    A rule that fired counts for 1, and a fact for the share of the evidence that lies on it.
    """
    found = {f"rule {step.rule}": 1.0 for step in record.trace}
    if explanation.verdict.flat:
        return found
    weights = np.abs(explanation.verdict.weights)
    carried = [explanation.facts_in(region) for region in range(len(weights))]
    for name, surrogate in explanation.facts.items():
        share = weights @ [name in facts for facts in carried]
        if share >= LEAST_SHARE * weights.sum():
            found[f"{name} {surrogate.target.value}"] = float(share / weights.sum())
    return found


def submodular_pick(images: Sequence[Mapping[str, float]], count: int) -> list[Pick]:
    """Greedily cover the most important reasons. It stops early once every one is shown."""
    names = sorted({name for each in images for name in each})
    if not names:
        return []
    weights = np.array([[each.get(name, 0.0) for name in names] for each in images])
    importance = np.sqrt(weights.sum(axis=0))
    left, picks = importance.copy(), list[Pick]()
    while len(picks) < count and left.any():
        # Of the images that add the same, the one that shows those reasons most strongly.
        best = int(np.lexsort((-weights @ left, -((weights > 0) @ left).round(9)))[0])
        added = [at for at in np.argsort(-left, kind="stable") if left[at] and weights[best, at]]
        left[added] = 0
        picks.append(
            Pick(best, tuple(names[at] for at in added), float(1 - left.sum() / importance.sum()))
        )
    return picks
