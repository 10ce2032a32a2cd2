"""Sets of combinations of facts, said as a few short conditions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from hybrid.reasoning.formulas import FALSE, TRUE, Box, Formula, inside, values_of
from hybrid.reasoning.solver import Solver
from hybrid.reasoning.space import FactSpace
from hybrid.reasoning.values import span


@dataclass(frozen=True)
class Region:
    """The combinations in which each of these facts has one of its values here."""

    values: Mapping[str, tuple[str, ...]]
    spans: Mapping[str, str]  # the same in words, such as "at least two"
    combinations: int
    formula: Formula

    @property
    def condition(self) -> str:
        """In words."""
        parts = [f"{name} is {words}" for name, words in self.spans.items()]
        return " and ".join(parts) or "the facts are anything"


class FactGrid:
    """Counts and describes formulas, over the combinations that real facts can make."""

    def __init__(self, space: FactSpace) -> None:
        self.space, self.solver = space, Solver(space.sizes)

    def can(self, formula: Formula) -> bool:
        """Whether it holds for any combination."""
        return self.solver.can(formula) and self.solver.can(formula & self.space.possible)

    def count(self, formula: Formula = TRUE) -> int:
        """For how many combinations it holds."""
        return self.solver.count(formula & self.space.possible)

    def example(self, formula: Formula) -> tuple[int, ...]:
        """One of those combinations. There must be one."""
        box = self.solver.example(formula & self.space.possible) or {}
        return tuple(values_of(box.get(n, -1), size)[0] for n, size in enumerate(self.space.sizes))

    def regions(self, formula: Formula, *, overlap: bool = True) -> Iterator[Region]:
        """Conditions that together cover just the formula, the widest roughly first."""
        possible = self.space.possible
        left = formula = self.compact(formula)
        while (seed := self.solver.example(left & possible)) is not None:
            outside = ~(formula if overlap else left) & possible
            boxes = [inside(self._grown(seed, outside, order)) for order in (1, -1)]
            box = (
                max(boxes, key=lambda each: self.count(each & left))
                if boxes[0] != boxes[1]
                else boxes[0]
            )
            left = self.compact(left & ~box)
            yield self._region(dict(box.tests), self.count(box))

    def hull(self, formula: Formula) -> Region:
        """The narrowest one condition that covers the formula, with the formula's own count."""
        hull = inside(dict(enumerate(self.solver.hull(formula & self.space.possible))))
        box = self._grown(dict(hull.tests), ~hull & self.space.possible, 1)
        return self._region(box, self.count(formula))

    def summary(self, formula: Formula, most: int) -> str:
        """The formula as one condition, with what its cases share said once."""
        cases = list(islice(self.regions(formula), most + 1))
        if len(cases) == 1:
            return cases[0].condition
        shared = self.hull(formula)
        rest = [
            " and ".join(
                f"{name} is {words}"
                for name, words in case.spans.items()
                if shared.spans.get(name) != words
            )
            for case in sorted(cases, key=lambda each: -each.combinations)
        ]
        rest[most:] = ["in other cases"] * (len(rest) > most)
        return f"{shared.condition}, where " * bool(shared.spans) + ", or ".join(rest)

    def compact(self, formula: Formula) -> Formula:
        """The same set, without the tests that make no difference to it."""
        return self.solver.diagram((formula,), lambda rest: {FALSE: 0, TRUE: 1}.get(rest[0])).where(
            1
        )

    def _grown(self, seed: Box, outside: Formula, order: int) -> Box:
        """The box, widened first along the axes that drop out of its condition altogether."""
        box = dict(sorted(seed.items())[::order])
        for axis in list(box):
            if not self.solver.can(inside(box | {axis: ~box[axis]}) & outside):
                del box[axis]
        for axis in box:
            box[axis] = ~self.solver.hull(inside(box | {axis: ~box[axis]}) & outside)[axis]
        return box

    def _region(self, box: Box, combinations: int) -> Region:
        variables = {each.name: each for each in self.space.variables}
        values = {n: own for n, own in self.space.named(box).items() if own != variables[n].values}
        spans = {name: span(variables[name], own) for name, own in values.items()}
        return Region(values, spans, combinations, inside(box))
