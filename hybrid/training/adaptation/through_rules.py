"""The probability of what a person said, as a differentiable function of the detector's facts.

The rules' probability of a class is linear in each fact's probabilities while the others stay
fixed. So its gradient is the same probability with one fact made certain, a value at a time.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from hybrid.core.facts import Fact
from hybrid.reasoning.question import Exact
from hybrid.reasoning.rulebook import Rulebook

Chances = Mapping[str, NDArray[np.float64]]  # each fact's, over its first so many values


@dataclass(frozen=True)
class ClassQuestion:
    """One picture's class as a function of some facts. `weights` holds all the others."""

    weights: NDArray[np.float64]
    exact: Exact
    classes: Sequence[int]


class ClassProbability:
    """The probability that the rules give one of some classes, and its gradient."""

    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook, space = rulebook, rulebook.answers.space
        starts = [0, *accumulate(space.sizes)]
        self._spans = {name: slice(*starts[n : n + 2]) for name, n in space.places.items()}

    def question(self, facts: Mapping[str, Fact], classes: Sequence[str]) -> ClassQuestion:
        """`facts` are all that the rules are told of the picture."""
        rulebook = self._rulebook
        asked, known = rulebook.answers.question(rulebook.complete(facts)), rulebook.vocabulary
        wanted = [n for n, name in enumerate(known.classes) if name in classes]
        return ClassQuestion(asked.weights()[0], asked.exact, wanted)

    def __call__(self, question: ClassQuestion, chances: Chances) -> tuple[float, Chances]:
        """With these chances in place of the facts' own. A fact that no rule reads has no slope."""
        weights, read = question.weights.copy(), [name for name in chances if name in self._spans]
        for name in read:
            own = weights[self._spans[name]]
            own[:], own[: len(chances[name])] = 0, chances[name]
        counts = [len(chances[name]) for name in read]
        rows = np.tile(weights, (1 + sum(counts), 1))
        for name, count, stop in zip(read, counts, accumulate(counts), strict=True):
            certain = rows[1 + stop - count : 1 + stop, self._spans[name]]
            certain[:] = np.eye(*certain.shape)
        results = self._rulebook.answers.probabilities(rows, question.exact)
        chance, *slopes = np.split(results[:, question.classes].sum(1), np.cumsum([1, *counts]))
        return float(chance[0]), dict(zip(read, slopes, strict=False))
