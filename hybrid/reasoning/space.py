"""The combinations of facts that can occur, since some facts are tied to others."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from hybrid.core.facts import CERTAINTY, COUNT, COVERAGE, UNKNOWN, Variable
from hybrid.reasoning.formulas import Box, Formula, all_of, among, inside, mask_of
from hybrid.reasoning.theory import Axis
from hybrid.reasoning.values import condition

MOST_TRIALS = 200_000
_ROUND = (0.01, 0.1, 0.25, 0.5, 1.5, 2.5, *range(13), 15, 20, 25, 30, 40, 50, 60, 100, 200, 1000)


class FactSpace:
    """A cue's coverage is tied to its level, and a calculation to its measurements."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes = tuple(axes)
        self.variables = [axis.variable for axis in axes]
        self.sizes = [len(axis.statements) for axis in axes]
        self.places = {each.name: n for n, each in enumerate(self.variables)}
        self.calculations = {n: axis.calculation for n, axis in enumerate(axes) if axis.calculation}
        self.coverages = {
            n: self.places[each.cue]
            for n, each in enumerate(self.variables)
            if each.measure == COVERAGE and each.cue in self.places
        }
        """The axis of each coverage that the rules read, with that of its cue."""
        self.tied = {
            *(name for each in self.calculations.values() for name in each.inputs),
            *(self.variables[n].name for pair in self.coverages.items() for n in pair),
            *(each.cue for each in self.variables if each.measure == CERTAINTY),
        }
        """The facts that cannot change without others changing too."""

    def mask(self, axis: int, values: Iterable[int]) -> int:
        """The mask of some of an axis's values."""
        return mask_of(values, self.sizes[axis])

    def among(self, rows: Sequence[Sequence[int]], axes: Sequence[int]) -> Formula:
        """True where these axes have the values of one of the rows."""
        masks = [(n, [self.mask(n, [value]) for value in range(self.sizes[n])]) for n in axes]
        return among(rows, masks)

    def named(self, box: Box) -> dict[str, tuple[str, ...]]:
        """The values that a box allows each of its facts."""
        pairs = ((self.variables[axis], mask) for axis, mask in sorted(box.items()))
        return {
            variable.name: tuple(v for n, v in enumerate(variable.values) if mask >> n & 1)
            for variable, mask in pairs
        }

    def condition(self, box: Box) -> str:
        """A box in words, such as "mud is at least two and rain is not heavy"."""
        return condition(self.variables, self.named(box))

    @cached_property
    def possible(self) -> Formula:
        """The cells that real facts can fall in. For calculations, they are found by trial."""
        usual = {n: self.mask(n, range(len(each.values))) for n, each in enumerate(self.variables)}
        tied = [self._levelled(*pair) for pair in self.coverages.items()]
        return all_of([inside(usual), *tied, *map(self._calculable, self._clusters())])

    def trials(self, names: Sequence[str]) -> dict[str, NDArray[np.float64]]:
        """Many combinations of numbers for these measurements, with NaN for unknown."""
        choices = [_numbers(self.variables[self.places[name]]) for name in names]
        if math.prod(map(len, choices)) <= MOST_TRIALS:
            columns = [each.ravel() for each in np.meshgrid(*choices)]
        else:
            rng = np.random.default_rng(0)
            columns = [rng.choice(each, MOST_TRIALS) for each in choices]
        return dict(zip(names, columns, strict=True))

    def _levelled(self, coverage: int, cue: int) -> Formula:
        bins, levels = (spans(self.variables[n]) for n in (coverage, cue))
        pairs = product(enumerate(bins), enumerate(levels))
        rows = [(b, n) for (b, one), (n, other) in pairs if overlap(one, other)]
        return self.among([*rows, *((len(bins), n) for n in range(len(levels)))], [coverage, cue])

    def _clusters(self) -> list[set[str]]:
        """The measurements that calculations link."""
        clusters: list[set[str]] = []
        for calculation in self.calculations.values():
            linked = [each for each in clusters if not each.isdisjoint(calculation.inputs)]
            clusters = [each for each in clusters if each not in linked]
            clusters.append(set(calculation.inputs).union(*linked))
        return clusters

    def _calculable(self, names: set[str]) -> Formula:
        numbers = self.trials(sorted(names))
        columns = {self.places[name]: self.binned(name, each) for name, each in numbers.items()}
        for axis, calculation in self.calculations.items():
            if names.issuperset(calculation.inputs):
                columns[axis] = calculation.holds_roughly(numbers).astype(np.intp)
        rows = set(zip(*(each.tolist() for each in columns.values()), strict=True))
        return self.among(sorted(rows), list(columns))

    def binned(self, name: str, numbers: NDArray[np.float64]) -> NDArray[np.intp]:
        """The value of each number on a measurement's axis."""
        variable = self.variables[self.places[name]]
        found = np.searchsorted(variable.cuts, numbers, side="right")
        return np.where(np.isnan(numbers), variable.values.index(UNKNOWN), found)


def spans(variable: Variable) -> list[tuple[float, float]]:
    """The least and greatest number in each level or bin. One that is empty has them reversed."""
    share = variable.kind == "cue" or variable.measure == COVERAGE
    top = 1.0 if share else 1000 * max((1.0, *variable.cuts))
    below = (lambda n: n - 1) if variable.measure == COUNT else (lambda n: math.nextafter(n, 0))
    edges = pairwise([0.0, *variable.cuts, math.inf])
    return [(low, min(below(high), top)) for low, high in edges]


def overlap(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether two spans share a number."""
    return max(one[0], other[0]) <= min(one[1], other[1])


def _numbers(variable: Variable) -> NDArray[np.float64]:
    """Each bin's ends and middle, round numbers, which make ties, and a spread of others."""
    ends = spans(variable)
    own = [each for low, high in ends for each in (low, (low + high) / 2, high)]
    numbers = np.array([*own, *_ROUND, *np.geomspace(0.0013, 1.1e5, 61)])
    numbers = numbers.round() if variable.measure == COUNT else numbers
    return np.append(np.unique(numbers[numbers <= ends[-1][1]]), np.nan)
