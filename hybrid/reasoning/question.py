"""One image's facts, placed on a theory's axes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from hybrid.core.facts import COUNT, UNKNOWN, Fact, Variable, error_scale
from hybrid.reasoning.diagram import Weights
from hybrid.reasoning.formulas import Cell
from hybrid.reasoning.space import FactSpace, spans
from hybrid.reasoning.theory import number_statement

DRAWS = 256

Facts = Mapping[str, Fact]
Exact = tuple[tuple[int, int, str], ...]  # an axis, a bin, and the statement that stands for it


@dataclass(frozen=True)
class Question:
    """`facts` are complete, as `values.completed` leaves them."""

    space: FactSpace
    facts: Facts
    places: tuple[int | None, ...]  # each axis's value, or None if it is open

    @property
    def cell(self) -> Cell:
        """The values, with its first for each fact that is open."""
        return tuple([place or 0 for place in self.places])

    @property
    def is_certain(self) -> bool:
        """Whether no fact that the rules read could have another value."""
        facts = (self.facts[name] for name in self.space.places if name in self.facts)
        return None not in self.places and all(
            fact.probabilities.get(fact.value) == 1 and not (fact.uncertainty or fact.at_least)
            for fact in facts
        )

    @property
    def choices(self) -> list[list[int]]:
        """The values that each axis can have. An open category is not one that is withheld."""
        return [
            [n for n, value in enumerate(each.values) if value != UNKNOWN]
            if place is None
            else [place]
            for each, place in zip(self.space.variables, self.places, strict=True)
        ]

    @cached_property
    def exact(self) -> Exact:
        """The real numbers that Pellet must be told."""
        return tuple(
            (n, self.places[n] or 0, number_statement(axis.exact, number))
            for n, axis in enumerate(self.space.axes)
            if axis.exact and (number := self.numbers.get(axis.variable.name)) is not None
        )

    @cached_property
    def numbers(self) -> dict[str, float]:
        """The measurements that are known."""
        return numbers_of(self.facts)

    def shown(self, name: str) -> str:
        """A fact's value as a trace gives it. An open one has its first."""
        if (fact := self.facts.get(name)) is not None:
            return (
                fact.value
                if fact.number is None
                else f"{'at least ' * fact.at_least}{fact.number:g}"
            )
        if (axis := self.space.places.get(name)) is None:
            return UNKNOWN
        return self.space.variables[axis].choices[self.places[axis] or 0]

    def chances(self, axis: int) -> list[float]:
        """A probability for each value. The values of an open fact are equally likely."""
        variable, place = self.space.variables[axis], self.places[axis]
        if place is None:
            values = self.choices[axis]
            return [(n in values) / len(values) for n in range(self.space.sizes[axis])]
        fact = self.facts.get(variable.name)
        chances = [fact.probabilities.get(each, 0.0) for each in variable.choices] if fact else []
        if sum(chances) < 0.99:
            return [float(n == place) for n in range(self.space.sizes[axis])]
        return chances

    def weights(self) -> Weights:
        """One row, for facts that are taken to be independent."""
        return np.array([[each for n in range(len(self.places)) for each in self.chances(n)]])

    def scenarios(self) -> tuple[NDArray[np.float64], Weights]:
        """Shares, and for each a row of weights. Facts that are tied have one value in a row."""
        weights = self.weights()
        if not (drawn := self._drawn()):
            return np.ones(1), weights
        counts = Counter(zip(*(each.tolist() for each in drawn.values()), strict=True))
        weights, offsets = weights.repeat(len(counts), axis=0), [0, *accumulate(self.space.sizes)]
        for axis in drawn:
            weights[:, offsets[axis] : offsets[axis + 1]] = 0.0
        columns = np.array([*counts]) + [offsets[axis] for axis in drawn]
        weights[np.arange(len(counts))[:, None], columns] = 1.0
        return np.array([*counts.values()]) / DRAWS, weights

    def _drawn(self) -> dict[int, NDArray[np.intp]]:
        """Values for the axes that vary together, in each of a fixed set of draws."""
        space, drawn = self.space, dict[int, NDArray[np.intp]]()
        inputs = {name for each in space.calculations.values() for name in each.inputs}
        numbers = {}
        for axis, variable in enumerate(space.variables) if inputs or space.coverages else ():
            fact, cue = self.facts.get(variable.name), space.coverages.get(axis)
            if fact is None or fact.number is None:
                continue
            if cue is not None and max(chances := self.chances(cue)) < 1:
                drawn[cue] = np.searchsorted([*accumulate(chances)][:-1], _draws(axis)[0])
            if cue in drawn or (_varies(fact) and (variable.name in inputs or cue is not None)):
                numbers[variable.name] = _drawn_numbers(variable, fact, axis)
                if cue is not None:
                    limits = np.array(spans(space.variables[cue]))[drawn.get(cue, self.places[cue])]
                    numbers[variable.name] = numbers[variable.name].clip(*limits.T)
        tied = {name for name in numbers if space.places[name] in space.coverages}
        every = {name: np.float64(each) for name, each in self.numbers.items()} | numbers
        for axis, calculation in space.calculations.items():
            if numbers.keys() & calculation.inputs and every.keys() >= {*calculation.inputs}:
                holds = calculation.holds_roughly(every)  # type: ignore[arg-type]
                if (holds != self.places[axis]).any():
                    drawn[axis] = holds.astype(np.intp)
                    tied |= numbers.keys() & calculation.inputs
        return drawn | {space.places[name]: space.binned(name, numbers[name]) for name in tied}


def numbers_of(facts: Facts) -> dict[str, float]:
    """The number of each fact that has one."""
    return {name: fact.number for name, fact in facts.items() if fact.number is not None}


def statements(space: FactSpace, cell: tuple[int | None, ...], exact: Exact = ()) -> list[str]:
    """What Pellet is told of an image with these values. Of an open fact it is told nothing."""
    real = {(axis, value): (statement,) for axis, value, statement in exact}
    return [
        line
        for n, (axis, value) in enumerate(zip(space.axes, cell, strict=True))
        if value is not None
        for line in real.get((n, value), axis.statements[value])
    ]


def _varies(fact: Fact) -> bool:
    return bool(fact.uncertainty or fact.at_least)


def _drawn_numbers(variable: Variable, fact: Fact, axis: int) -> NDArray[np.float64]:
    number, errors = fact.number or 0.0, _draws(axis)[1]
    scale = error_scale(number, fact.uncertainty, fact.at_least)
    drawn = np.maximum(number + scale * (abs(errors) if fact.at_least else errors), 0.0)
    return drawn.round() if variable.measure == COUNT else drawn


@cache
def _draws(axis: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Evenly spread shares, in an order of this axis's own, and their normal deviates."""
    from statistics import NormalDist

    shares = (np.random.default_rng(axis).permutation(DRAWS) + 0.5) / DRAWS
    return shares, np.array([NormalDist().inv_cdf(each) for each in shares])
