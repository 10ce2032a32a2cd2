"""Pellet's answer for each combination of facts, asked for once."""

import math
import threading
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from hybrid.core.errors import HybridError
from hybrid.reasoning import pellet
from hybrid.reasoning.theory import Outcome, Theory

NOT_ASKED = -1
FIRST_BATCH = 128  # small, so that the first verdict after an edit comes quickly
MAX_RUNS = 128
MASS = 0.999
_CELLS_AT_ONCE = 2**22

Rows = NDArray[np.intp]
Weights = Sequence[NDArray[np.float64]]  # for each axis, (n, groups)


class Table:
    """Rows are flat indices into `theory.shape`. It is safe to share between threads.

    A row's result is the index of its class, or `no_rule` or `conflict`, which follow the classes.
    """

    def __init__(
        self,
        theory: Theory,
        on_growth: Callable[["Table"], None] | None = None,
        *,
        eager: bool = False,
    ) -> None:
        self.theory = theory
        self.shape = theory.shape
        self.no_rule = len(theory.verdicts)
        self.conflict = self.no_rule + 1
        self.result_names = (*theory.vocabulary.classes, "no_rule", "conflict")
        self.cells = np.full(math.prod(self.shape), NOT_ASKED, np.int32)
        self.outcomes: list[Outcome] = []
        self._numbers: dict[Outcome, int] = {}
        self._results = np.full(self.cells.size, NOT_ASKED, np.int32)
        self._onehot = np.eye(self.conflict + 2)[self._results]
        self.complete = False
        self._on_growth = on_growth
        self._eager = eager
        self._lock = threading.Lock()

    @property
    def rows(self) -> Rows:
        return np.arange(self.cells.size)

    def result_of(self, outcome: Outcome) -> int:
        labels = [n for n, iri in enumerate(self.theory.verdicts) if iri in outcome]
        if len(labels) > 1 or self.theory.clashes(outcome):
            return self.conflict
        return labels[0] if labels else self.no_rule

    def results(self, rows: Rows) -> NDArray[np.int32]:
        results = self._results[rows]
        if (results == NOT_ASKED).any():
            self.fill(rows.ravel())
            results = self._results[rows]
        return results

    def holds(self, test: Callable[[Outcome], bool]) -> NDArray[np.bool_]:
        """For every row, in the table's shape: whether its outcome passes the test."""
        self.fill(self.rows)
        return np.array([test(each) for each in self.outcomes])[self.cells].reshape(self.shape)

    def enter(self, rows: Rows, outcomes: Sequence[Outcome]) -> None:
        for outcome in dict.fromkeys(outcomes):
            if outcome not in self._numbers:
                self._numbers[outcome] = len(self.outcomes)
                self.outcomes.append(outcome)
        numbers = np.array([self._numbers[outcome] for outcome in outcomes], np.int32)
        self.cells[rows] = numbers
        self._results[rows] = np.array([*map(self.result_of, self.outcomes)], np.int32)[numbers]
        self._onehot = np.eye(self.conflict + 2)[self._results]
        self.complete = bool(self.cells.min() != NOT_ASKED)

    def fill(self, rows: Rows) -> None:
        """Ask for the rows that are missing. Starting Java costs most, so others ride along."""
        with self._lock:
            missing = self.cells == NOT_ASKED
            wanted = np.unique(rows[missing[rows]])
            if not wanted.size:
                return
            size, hurried = self.theory.batch, not (self.outcomes or self._eager)
            room = max(min(FIRST_BATCH, size) - wanted.size, 0) if hurried else -wanted.size % size
            if wanted.size > MAX_RUNS * size:
                raise HybridError(
                    f"Pellet can take only {size} of these {wanted.size:,} combinations at a time, "
                    'because axioms with "not", "only", "or" or a count make it reason by cases. '
                    "Say the same with rules."
                )
            missing[wanted] = False
            wanted = np.concatenate(
                [wanted, self._nearest(np.flatnonzero(missing), wanted[0])[:room]]
            )
            for start in range(0, wanted.size, size):
                batch = wanted[start : start + size]
                self.enter(batch, pellet.ask(self.theory, [self.statements(row) for row in batch]))
                if self._on_growth:
                    self._on_growth(self)

    def statements(self, row: int) -> list[str]:
        groups = np.unravel_index(row, self.shape)
        pairs = zip(self.theory.axes, groups, strict=True)
        return [line for axis, group in pairs for line in axis.statements[group]]

    def distances(self, rows: Rows, row: int) -> NDArray[np.intp]:
        """In how many facts each of `rows` differs from `row`."""
        theirs, own = np.unravel_index(rows, self.shape), np.unravel_index(row, self.shape)
        return np.sum([a != b for a, b in zip(theirs, own, strict=True)], axis=0)

    def _nearest(self, rows: Rows, row: int) -> Rows:
        return rows[np.argsort(self.distances(rows, row), kind="stable")]

    def probabilities(self, weights: Weights) -> NDArray[np.float64]:
        """(n, results) for n images, whose facts are taken to be independent."""
        masses = self._masses(weights)
        if not self.complete and masses[:, NOT_ASKED].max() > 1 - MASS:
            self.fill(self.needed(weights))
            masses = self._masses(weights)
        known = masses[:, :NOT_ASKED]
        return known / known.sum(axis=1, keepdims=True)

    def needed(self, weights: Weights) -> Rows:
        """The missing rows, by falling probability, that bring each image up to MASS."""
        missing = np.flatnonzero(self.cells == NOT_ASKED)
        groups = np.unravel_index(missing, self.shape)
        wanted = np.zeros(missing.size, bool)
        for n in np.flatnonzero(self._masses(weights)[:, NOT_ASKED] > 1 - MASS):
            parts = [each[n % len(each), at] for each, at in zip(weights, groups, strict=True)]
            masses = np.prod(parts, axis=0)
            order = np.argsort(masses)
            wanted[order[masses[order].cumsum() > (1 - MASS) / 2]] = True
        return missing[wanted]

    def _masses(self, weights: Weights) -> NDArray[np.float64]:
        """(n, results + 1): the last column is the mass on rows that were not asked for."""
        count, step = max(map(len, weights)), max(_CELLS_AT_ONCE // self._onehot.size, 1)
        if count > step:
            starts = range(0, count, step)
            parts = ([w if len(w) == 1 else w[at : at + step] for w in weights] for at in starts)
            return np.concatenate([self._masses(part) for part in parts])
        rest = self._onehot[None]
        for each in weights:
            rest = each[:, None] @ rest.reshape(len(rest), each.shape[1], -1)
        return rest[:, 0]
