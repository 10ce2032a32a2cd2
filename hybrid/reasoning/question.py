"""One image's facts, placed in a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.core.facts import UNKNOWN, Fact, Variable
from hybrid.reasoning.table import Rows, Table
from hybrid.reasoning.theory import Axis, Theory, number_statement
from hybrid.reasoning.values import parse_fact


@dataclass(frozen=True)
class Question:
    table: Table
    facts: Mapping[str, Fact]
    places: tuple[int | None, ...]  # each variable's value as an index, or None if it is open

    @classmethod
    def of(cls, table: Table, facts: Mapping[str, Fact]) -> "Question":
        variables = table.theory.vocabulary.variables
        return cls(table, facts, tuple([_place(each, facts.get(each.name)) for each in variables]))

    @property
    def variables(self) -> list[tuple[Variable, Axis, int | None]]:
        theory = self.table.theory
        return list(zip(theory.vocabulary.variables, theory.axes, self.places, strict=True))

    @property
    def is_certain(self) -> bool:
        return None not in self.places and all(
            fact.probabilities.get(fact.value) == 1 for fact in self.facts.values()
        )

    @property
    def groups(self) -> list[list[int]]:
        """For each axis, the groups that the facts allow."""
        return [
            sorted(set(axis.groups)) if place is None else [axis.groups[place]]
            for _, axis, place in self.variables
        ]

    @property
    def rows(self) -> Rows:
        return np.ravel_multi_index(np.ix_(*self.groups), self.table.shape).ravel()

    def statements(self, theory: Theory) -> list[str]:
        """What Pellet is told of this image under a theory of the same variables."""
        lines = []
        for axis, place in zip(theory.axes, self.places, strict=True):
            number = self.facts[axis.name].number if axis.name in self.facts else None
            if axis.exact and number is not None:
                lines.append(number_statement(axis.exact, number))
            elif place is not None:
                lines += axis.statements[axis.groups[place]]
        return lines

    def results(self) -> set[str]:
        """Each class, `no_rule` or `conflict` that some value of the open facts gives."""
        return {self.table.result_names[n] for n in np.unique(self.table.results(self.rows))}

    def shown(self) -> dict[str, str]:
        """Each variable's value as a trace gives it. An open one has its first."""
        shown = {}
        for variable, _, place in self.variables:
            fact = self.facts.get(variable.name)
            number = fact.number if fact else None
            shown[variable.name] = variable.values[place or 0] if number is None else f"{number:g}"
        return shown

    def chances(self, variable: Variable, place: int | None) -> list[float]:
        """A probability for each value. The values of an open variable are equally likely."""
        if place is None:
            return [1 / len(variable.values)] * len(variable.values)
        fact = self.facts.get(variable.name)
        chances = [fact.probabilities.get(each, 0.0) for each in variable.values] if fact else []
        if sum(chances) < 0.99:  # none, or over the bins of other rules
            return [float(n == place) for n in range(len(variable.values))]
        return chances

    def weights(self) -> list[NDArray[Any]]:
        return [
            np.bincount(axis.groups, self.chances(variable, place))[None]
            for variable, axis, place in self.variables
        ]


def _place(variable: Variable, fact: Fact | None) -> int | None:
    if fact is None:
        return None if variable.kind in ("cue", "category") else variable.values.index(UNKNOWN)
    if fact.number is not None:
        return variable.values.index(variable.value_at(fact.number))
    known = fact.value in variable.values
    return variable.values.index(fact.value if known else parse_fact(variable, fact.value).value)
