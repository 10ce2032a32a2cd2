"""Questions about formulas, answered by splitting on one fact at a time and remembering the rest.

Each branch picks the fact that settles most of what is left. A library's decision diagram has one
order of facts for all branches, in which a rule set shaped like a tree grows exponentially.
"""

import math
from collections.abc import Callable, Iterator, Sequence

from hybrid.core.errors import HybridError
from hybrid.reasoning.diagram import Diagram, Edge
from hybrid.reasoning.formulas import FALSE, TRUE, Box, Cell, Formula, joined, mask_of, merged

MAX_STEPS = 1_500_000

Formulas = tuple[Formula, ...]


class TooTangled(HybridError):
    """The rules tell too many cases apart for all of them to be gone through."""


class Solver:
    """`sizes` holds the number of values of each axis. What it remembers goes when it does."""

    def __init__(self, sizes: Sequence[int], *, steps: int = MAX_STEPS) -> None:
        self.sizes, self._steps = tuple(sizes), steps
        self._given: dict[tuple[Formula, int, int], Formula] = {}
        self._unique: dict[Formula, Formula] = {}
        self._examples: dict[Formula, Box | None] = {TRUE: {}, FALSE: None}
        self._counts = {TRUE: math.prod(sizes), FALSE: 0}
        self._hulls = {TRUE: (-1,) * len(sizes), FALSE: (0,) * len(sizes)}

    def given(self, formula: Formula, axis: int, value: int) -> Formula:
        """What is left of the formula once the axis has this value."""
        if not formula.axes >> axis & 1:
            return formula
        if (rest := self._given.get((formula, axis, value))) is None:
            if len(self._given) > self._steps:
                raise TooTangled(
                    "The rules overlap in too many ways for every case to be gone through. Let "
                    "rules that share conditions build on one intermediate class."
                )
            tests = ((n, -(m >> value & 1) if n == axis else m) for n, m in formula.tests)
            parts = (self.given(part, axis, value) for part in formula.parts)
            rest = joined(formula.every, tests, parts)
            rest = self._given[formula, axis, value] = self._unique.setdefault(rest, rest)
        return rest

    def example(self, formula: Formula) -> Box | None:
        """A box throughout which the formula holds, or None if it never does."""
        if formula not in self._examples:
            axis, branches = self._branches((formula,))
            found = None
            for (rest,), values in sorted(branches.items(), key=lambda each: -len(each[1])):
                if (box := self.example(rest)) is not None:
                    found = {**box, axis: mask_of(values, self.sizes[axis])}
                    break
            self._examples[formula] = found
        return self._examples[formula]

    def can(self, formula: Formula) -> bool:
        """Whether the formula holds anywhere."""
        return self.example(formula) is not None

    def count(self, formula: Formula) -> int:
        """The number of cells in which it holds."""
        if formula not in self._counts:
            axis, branches = self._branches((formula,))
            total = sum(len(values) * self.count(rest) for (rest,), values in branches.items())
            self._counts[formula] = total // self.sizes[axis]
        return self._counts[formula]

    def hull(self, formula: Formula) -> tuple[int, ...]:
        """For each axis, the mask of the values that it has somewhere in the formula."""
        if formula not in self._hulls:
            axis, branches = self._branches((formula,))
            hull = [0] * len(self.sizes)
            for (rest,), values in branches.items():
                masks = list(self.hull(rest))
                masks[axis] &= mask_of(values, self.sizes[axis])
                hull = [a | b for a, b in zip(hull, masks, strict=True)]
            self._hulls[formula] = tuple(hull)
        return self._hulls[formula]

    def nearest(self, formula: Formula, cell: Cell) -> list[dict[int, int]]:
        """Every way to make the formula hold that changes the fewest of the cell's values."""
        hopeless: set[tuple[Formula, int]] = set()

        def ways(left: Formula, changes: int) -> Iterator[dict[int, int]]:
            if not (changes and left.axes):
                yield from [{}] * left.holds(cell)
            elif (left, changes) not in hopeless:
                axis, branches = self._branches((left,))
                found = []
                for (rest,), values in branches.items():
                    if cell[axis] in values:
                        found += [*ways(rest, changes)]
                    else:
                        mask = mask_of(values, self.sizes[axis])
                        found += [{**way, axis: mask} for way in ways(rest, changes - 1)]
                if not found:
                    hopeless.add((left, changes))
                yield from found

        for changes in range(len(cell) + 1) if self.can(formula) else ():
            if found := merged(ways(formula, changes)):
                return found
        return []

    def diagram(self, formulas: Formulas, leaf: Callable[[Formulas], int | None]) -> Diagram:
        """Split until `leaf` gives a number, which it must once no formula tests anything."""
        nodes: dict[Formulas, int] = {}
        distinct: dict[tuple[int, frozenset[tuple[int, int]]], int] = {}
        edges: list[Edge] = []

        def node(state: Formulas) -> int:
            if state not in nodes:
                number = leaf(state)
                nodes[state] = split(state) if number is None else ~number
            return nodes[state]

        def split(state: Formulas) -> int:
            axis, branches = self._branches(state)
            masks: dict[int, int] = {}
            for rest, values in branches.items():
                target = node(rest)
                masks[target] = masks.get(target, 0) | mask_of(values, self.sizes[axis])
            if len(masks) == 1:
                return target
            if (key := (axis, frozenset(masks.items()))) not in distinct:
                source = distinct[key] = len(distinct)
                edges.extend((source, axis, mask, target) for target, mask in masks.items())
            return distinct[key]

        root = node(formulas)
        return Diagram([*edges, (len(distinct), 0, -1, root)], self.sizes)

    def _branches(self, formulas: Formulas) -> tuple[int, dict[Formulas, list[int]]]:
        scores: dict[int, float] = {}
        for formula in formulas:
            for axis, each in formula.influence.items():
                scores[axis] = scores.get(axis, 0.0) + each
        axis = max(scores, key=lambda each: (round(scores[each], 9), -each))
        branches: dict[Formulas, list[int]] = {}
        for value in range(self.sizes[axis]):
            rest = tuple([self.given(formula, axis, value) for formula in formulas])
            branches.setdefault(rest, []).append(value)
        return axis, branches
