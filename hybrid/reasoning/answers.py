"""Pellet's answers for one theory, each asked for once. Threads may share them.

A theory in blocks costs a run or two, whatever the number of facts. Any other theory is put to
Pellet for each combination of facts that is wanted.
"""

import hashlib
import math
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate, islice, product

import numpy as np
from numpy.typing import NDArray

from hybrid.core.errors import HybridError
from hybrid.core.facts import UNKNOWN
from hybrid.reasoning import pellet
from hybrid.reasoning.composition import Composition, Probed
from hybrid.reasoning.confirmation import NotConfirmed, agrees, input_statements, learn
from hybrid.reasoning.diagram import Diagram, Edge, Weights
from hybrid.reasoning.formulas import FALSE, Cell, among
from hybrid.reasoning.question import Exact, Facts, Question, numbers_of, statements
from hybrid.reasoning.results import ResultFormulas
from hybrid.reasoning.solver import Solver, TooTangled
from hybrid.reasoning.space import FactSpace
from hybrid.reasoning.theory import (
    Inferred,
    Theory,
    calculation_marker,
)

MAX_RUNS = 128
MAX_KEPT = 2**18
DIAGRAM_STEPS = 400_000
MOST_WEIGHED = 512  # combinations for one image's probabilities, where there is no diagram
NEGLIGIBLE = 2e-4

Case = tuple[Cell, Exact]
Choices = Sequence[Sequence[int]]  # some values of each axis


class TooManyCombinations(HybridError):
    """Pellet would have to answer for more combinations of facts than it can."""


@dataclass
class KeptAnswers:
    """All that Pellet has said, and the diagram that was drawn from it."""

    probed: Probed = ()
    confirmed: bool | None = None  # whether the blocks add up; None until Pellet was asked
    edges: Sequence[Edge] | None = None  # empty if the diagram would be too large
    cases: dict[str, Inferred] = field(default_factory=dict)  # by a digest of the statements


class Answers:
    def __init__(
        self,
        theory: Theory,
        kept: KeptAnswers | None = None,
        on_growth: Callable[["Answers"], None] = lambda _: None,
    ) -> None:
        self.theory, self.space = theory, FactSpace(theory.axes)
        self.kept = kept or KeptAnswers()
        self._on_growth = on_growth
        self._lock = threading.RLock()

    def question(self, facts: Facts) -> Question:
        """Complete facts, placed on the axes."""
        space = self.space
        places = [
            each.choices.index(fact.value)
            if (fact := facts.get(each.name))
            else _absent(each.kind, each.values)
            for each in space.variables
        ]
        numbers = numbers_of(facts) if space.calculations else {}
        for number, (axis, calculation) in enumerate(space.calculations.items()):
            if (holds := calculation.holds(numbers)) is None:
                told = input_statements({name: numbers[name] for name in calculation.inputs})
                holds = calculation_marker(number) in self._asked([told])[0]
            places[axis] = int(holds)
        return Question(space, facts, tuple(places))

    @cached_property
    def composition(self) -> Composition | None:
        """None if Pellet must see each combination whole."""
        theory, kept = self.theory, self.kept
        with self._lock:
            if kept.confirmed is None and (theory.blocks or self.space.calculations):
                kept.probed, kept.confirmed = learn(theory, self.space)
                self._on_growth(self)
        return Composition(theory, self.space, kept.probed) if kept.confirmed else None

    def inferred(self, cases: Sequence[Case]) -> list[Inferred]:
        """The classes of each case, with all that is missing asked of Pellet together."""
        if self.composition:
            return [self._composed(cell) for cell, _ in cases]
        found = self._asked([statements(self.space, *case) for case in cases])
        return [each & self.theory.symbols for each in found]

    def confirm(self, cells: Sequence[Cell]) -> None:
        """Raise unless Pellet, running the rules whole, finds what the blocks gave for these."""
        if self.composition and not agrees(self.theory, self.space, self.composition, cells):
            raise NotConfirmed

    def formulas(self, choices: Choices | None = None, exact: Exact = ()) -> ResultFormulas:
        """They are true to Pellet at least where each axis has one of the `choices`."""
        if self.composition:
            return self._whole_formulas
        space, groups = self.space, self._groups(choices)
        cases = self.cases(choices, exact)
        rows = list(
            zip(product(*(range(len(g)) for g in groups)), self.inferred(cases), strict=True)
        )
        masks = [
            (n, [space.mask(n, g) for g in own] if len(own) > 1 else [-1])
            for n, own in enumerate(groups)
        ]
        classes = {
            name: among([row for row, found in rows if name in found], masks)
            for name in self.theory.symbols
        }
        return ResultFormulas(self.theory, classes)

    def is_cheap(self) -> bool:
        """Whether `formulas` for all facts costs at most a run of Pellet."""
        return bool(self.composition) or math.prod(map(len, self._groups())) <= self.theory.batch

    def cases(self, choices: Choices | None, exact: Exact) -> list[Case]:
        """One case for each combination of the choices that Pellet can tell from the others."""
        groups = self._groups(choices)
        if (count := math.prod(map(len, groups))) > MAX_RUNS * self.theory.batch:
            raise TooManyCombinations(
                f"Pellet would have to answer for {count:,} combinations of facts one by one, and "
                f"the limit is {MAX_RUNS * self.theory.batch:,}. The rule reference says, under "
                '"Limits", which axioms and built-ins cause this. Say the same with plain rules.'
            )
        return [(cell, exact) for cell in product(*([g[0] for g in own] for own in groups))]

    def probabilities(self, weights: Weights, exact: Exact = ()) -> NDArray[np.float64]:
        """(n, results), for n rows of weights."""
        results = self.theory.results
        if self.diagram:
            masses = self.diagram.probabilities(weights, len(results))
        else:
            cases = self.weighed_cases(weights, exact)
            cells, joint = (
                np.array([cell for cell, _ in cases]),
                np.ones((len(weights), len(cases))),
            )
            for axis, values, own in zip(
                self.space.axes, cells.T, self._split(weights), strict=True
            ):
                grouped = np.zeros_like(own)
                for group in axis.groups:
                    grouped[:, group[0]] = own[:, group].sum(1)
                joint *= grouped[:, values]
            numbers = [results.index(self.theory.result(each)) for each in self.inferred(cases)]
            masses = joint @ np.eye(len(results))[numbers]
        return masses / np.maximum(masses.sum(axis=1, keepdims=True), np.finfo(float).tiny)

    def weighed_cases(self, weights: Weights, exact: Exact) -> list[Case]:
        """Without a diagram, the cases that carry nearly all of the probability."""
        chances = [
            {group[0]: own[:, group].sum(1).mean() for group in axis.groups}
            for axis, own in zip(self.space.axes, self._split(weights), strict=True)
        ]
        most = min(MOST_WEIGHED, 4 * self.theory.batch)
        ranked = sorted((c, n, value) for n, own in enumerate(chances) for value, c in own.items())
        for chance, axis, value in ranked:
            crowded = math.prod(map(len, chances)) > most
            if len(chances[axis]) > 1 and (crowded or chance < NEGLIGIBLE):
                del chances[axis][value]
        return [(cell, exact) for cell in product(*chances)]

    @cached_property
    def diagram(self) -> Diagram | None:
        """From the facts to the results, unless the rules are too tangled for one."""
        if not self.composition:
            return None
        with self._lock:
            if self.kept.edges is None:
                edges: Sequence[Edge] = []
                with suppress(TooTangled):
                    edges = (
                        self.formulas().diagram(Solver(self.space.sizes, steps=DIAGRAM_STEPS)).edges
                    )
                self.kept.edges = edges
                self._on_growth(self)
        return Diagram(self.kept.edges, self.space.sizes) if self.kept.edges else None

    @cached_property
    def _composed(self) -> Callable[[Cell], Inferred]:
        assert self.composition
        return lru_cache(2**14)(self.composition.inferred)

    @cached_property
    def _whole_formulas(self) -> ResultFormulas:
        assert self.composition
        given = self.composition.formulas
        return ResultFormulas(self.theory, {n: given.get(n, FALSE) for n in self.theory.symbols})

    def _split(self, weights: Weights) -> list[Weights]:
        return np.split(weights, [*accumulate(self.space.sizes)][:-1], axis=1)

    def _groups(self, choices: Choices | None = None) -> list[list[list[int]]]:
        choices = choices or [range(len(each.values)) for each in self.space.variables]
        pairs = zip(self.space.axes, choices, strict=True)
        return [[g for g in axis.groups if not {*g}.isdisjoint(own)] for axis, own in pairs]

    def _asked(self, images: Sequence[Sequence[str]]) -> list[Inferred]:
        keys = [hashlib.sha256("".join(each).encode()).hexdigest()[:20] for each in images]
        cases = self.kept.cases
        with self._lock:
            missing = {
                key: told for key, told in zip(keys, images, strict=True) if key not in cases
            }
            cases.update(
                zip(
                    missing,
                    pellet.ask(self.theory, [*missing.values()]) if missing else (),
                    strict=True,
                )
            )
            found = [cases[key] for key in keys]
            if missing:
                for oldest in list(islice(cases, max(len(cases) - MAX_KEPT, 0))):
                    del cases[oldest]
                self._on_growth(self)
        return found


def _absent(kind: str, values: Sequence[str]) -> int | None:
    return values.index(UNKNOWN) if kind in ("measurement", "context") else None
