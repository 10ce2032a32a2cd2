"""A decision diagram, through which probability flows from the facts to the results."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, groupby

import numpy as np
from numpy.typing import NDArray

from hybrid.reasoning.formulas import FALSE, TRUE, Formula, joined, values_of

Edge = tuple[int, int, int, int]  # from a node, where an axis is in a mask, to a node
Weights = NDArray[np.float64]  # (n, values of every axis, one axis after another)
_FLOWS_AT_ONCE = 2**20


class Diagram:
    """Each node's edges come before any edge into it. The target `~n` is leaf number n."""

    def __init__(self, edges: Sequence[Edge], sizes: Sequence[int]) -> None:
        self.edges, self._sizes = edges, sizes
        self.leaves = sorted({~target for *_, target in edges if target < 0})
        self._root = edges[-1][0]

    def where(self, leaf: int) -> Formula:
        """The cells that lead to a leaf."""
        found = {~leaf: TRUE}
        for source, edges in groupby(self.edges, key=lambda edge: edge[0]):
            ways = (joined(True, [(n, mask)], [found.get(to, FALSE)]) for _, n, mask, to in edges)
            found[source] = joined(False, (), ways)
        return found[self._root]

    def probabilities(self, weights: Weights, leaves: int) -> NDArray[np.float64]:
        """(n, leaves), for axes that are independent of each other."""
        if len(weights) > (step := max(_FLOWS_AT_ONCE // len(self.edges), 1)):
            parts = (weights[at : at + step] for at in range(0, len(weights), step))
            return np.concatenate([self.probabilities(part, leaves) for part in parts])
        chances = self._tests[1] @ weights.T
        mass = np.zeros((self._root + 1 + leaves, len(weights)))
        mass[self._root] = 1.0
        for sources, tests, starts, targets in self._layers:
            flows = mass.take(sources, axis=0) * chances.take(tests, axis=0)
            mass[targets] = np.add.reduceat(flows, starts)
        return mass[: self._root : -1].T

    @cached_property
    def _tests(self) -> tuple[dict[tuple[int, int], int], NDArray[np.float64]]:
        """A number for each distinct test, and a row that sums the weights of its values."""
        numbers = {test: n for n, test in enumerate({edge[1:3] for edge in self.edges})}
        offsets = [0, *accumulate(self._sizes)]
        rows = np.zeros((len(numbers), offsets[-1]))
        for (axis, mask), n in numbers.items():
            rows[n, [offsets[axis] + each for each in values_of(mask, self._sizes[axis])]] = 1.0
        return numbers, rows

    @cached_property
    def _layers(self) -> list[tuple[NDArray[np.intp], ...]]:
        """The edges by the depth of their target, so that NumPy takes a whole layer at once."""
        depths = {self._root: 0}
        for source, _, _, target in reversed(self.edges):
            depths[target] = max(depths.get(target, 0), depths[source] + 1)
        numbers = self._tests[0]
        rows = np.array(sorted((depths[e[3]], e[3], e[0], numbers[e[1:3]]) for e in self.edges))
        layers: list[tuple[NDArray[np.intp], ...]] = []
        for layer in np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1):
            starts = np.flatnonzero(np.diff(layer[:, 1], prepend=layer[0, 1] - 1))
            layers.append((layer[:, 2].copy(), layer[:, 3].copy(), starts, layer[starts, 1]))
        return layers
