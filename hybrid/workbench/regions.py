"""Sets of rows in a table of facts, said as a few short conditions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from hybrid.core.facts import Variable
from hybrid.reasoning.table import Table
from hybrid.reasoning.values import span

Mask = NDArray[np.bool_]
Box = list[list[int]]  # for each axis, some of its groups


@dataclass(frozen=True)
class Region:
    """Every combination in which each of these facts has one of its values here."""

    values: Mapping[str, tuple[str, ...]]
    spans: Mapping[str, str]  # the same in words, such as "at least two"
    combinations: int

    @property
    def condition(self) -> str:
        parts = [f"{name} is {words}" for name, words in self.spans.items()]
        return " and ".join(parts) or "the facts are anything"


@dataclass(frozen=True)
class Grid:
    """Variables, and for each the group of each of its values. A mask has an axis for each."""

    variables: Sequence[Variable]
    groups: Sequence[Sequence[int]]

    @classmethod
    def of(cls, table: Table) -> "Grid":
        theory = table.theory
        return cls(theory.vocabulary.variables, [axis.groups for axis in theory.axes])

    def count(self, mask: Mask | bool = True) -> int:
        """How many combinations of values the masked rows stand for."""
        sizes = reduce(np.multiply.outer, [np.bincount(each).astype(float) for each in self.groups])
        return int((sizes * mask).sum())

    def regions(self, mask: Mask, *, overlap: bool = True) -> Iterator[Region]:
        """Conditions that together cover just the masked rows, the widest roughly first."""
        left = mask.copy()
        while left.any():
            seeds = np.argwhere(left)
            tried = seeds[np.linspace(0, len(seeds) - 1, min(len(seeds), 4)).astype(int)]
            orders = range(mask.ndim), range(mask.ndim)[::-1]
            room = mask if overlap else left
            boxes = [_grown(room, seed, order) for seed in tried for order in orders]
            box = max(boxes, key=lambda each: left[np.ix_(*each)].sum())
            left[np.ix_(*box)] = False
            yield self._region(box)

    def summary(self, mask: Mask, most: int) -> str:
        """The masked rows as one condition, with what its cases share said once."""
        cases = [each.spans.items() for each in islice(self.regions(mask), most + 1)]
        whole = [
            np.flatnonzero(np.moveaxis(mask, n, 0).reshape(size, -1).any(1)).tolist()
            for n, size in enumerate(mask.shape)
        ]
        shared = self._region(whole)
        rest = [
            " and ".join(
                f"{name} is {words}" for name, words in case if shared.spans.get(name) != words
            )
            for case in cases
        ]
        if len(cases) == 1:
            return shared.condition
        rest[most:] = ["in other cases"] * (len(rest) > most)
        return f"{shared.condition}, where " * bool(shared.spans) + ", or ".join(rest)

    def _region(self, box: Box) -> Region:
        values, spans, count = {}, {}, 1
        for variable, groups, chosen in zip(self.variables, self.groups, box, strict=True):
            own = tuple(
                v for v, group in zip(variable.values, groups, strict=True) if group in chosen
            )
            count *= len(own)
            if own != variable.values:
                values[variable.name], spans[variable.name] = own, span(variable, own)
        return Region(values, spans, count)


def _grown(mask: Mask, seed: NDArray[np.intp], order: Sequence[int]) -> Box:
    """The seed's box, widened first along the axes that drop out of its condition altogether."""
    box = [[int(group)] for group in seed]
    for whole in (True, False):
        for axis in order:
            across = [range(size) if n == axis else box[n] for n, size in enumerate(mask.shape)]
            others = tuple(n for n in range(mask.ndim) if n != axis)
            fits = mask[np.ix_(*across)].all(axis=others)
            if fits.all() or not whole:
                box[axis] = np.flatnonzero(fits).tolist()
    return box
