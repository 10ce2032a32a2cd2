"""The facts under which each rule fires and each result comes about, as formulas."""

from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate

from hybrid.reasoning.diagram import Diagram
from hybrid.reasoning.formulas import FALSE, TRUE, Formula, all_of, any_of
from hybrid.reasoning.solver import Formulas, Solver
from hybrid.reasoning.theory import Clause, Theory


class ResultFormulas:
    """`classes` holds a formula for each of the theory's symbols."""

    def __init__(self, theory: Theory, classes: Mapping[str, Formula]) -> None:
        self.theory, self.classes = theory, classes

    def fires(self, clause: Clause) -> Formula:
        """Where a rule or axiom applies."""
        return all_of(self.classes[each] for each in clause.when) if clause.enabled else FALSE

    def stands(self, iri: str) -> Formula:
        """Where an image is in a class, and in none that overrides it."""
        winners = (each.when[0] for each in self.theory.of_kind("override") if each.when[1] == iri)
        return self.classes[iri] & ~any_of(self.classes[each] for each in winners)

    @cached_property
    def deciding(self) -> Formulas:
        """Where each verdict stands, and last where other classes that are disjoint meet."""
        verdicts, disjoint = self.theory.verdicts, self.theory.of_kind("disjoint")
        clashes = (all_of(map(self.stands, c.when)) for c in disjoint if {*c.when} - {*verdicts})
        return (*map(self.stands, verdicts), any_of(clashes))

    def gives(self, result: str) -> Formula:
        """Where the rules come to a class, to `no_rule` or to `conflict`."""
        *verdicts, clash = self.deciding
        if result == "conflict":
            earlier = accumulate(verdicts, Formula.__or__)
            return any_of([clash, *(a & b for a, b in zip(earlier, verdicts[1:], strict=False))])
        own = self.theory.results.index(result) if result != "no_rule" else -1
        return all_of(each if n == own else ~each for n, each in enumerate(self.deciding))

    def diagram(self, solver: Solver) -> Diagram:
        """Its leaves are numbered as the theory's results."""
        return solver.diagram(self.deciding, settled_result)


def settled_result(deciding: Formulas) -> int | None:
    """The number of the result, once no further fact can change it."""
    *verdicts, clash = deciding
    standing = [n for n, each in enumerate(verdicts) if each is TRUE]
    if clash is TRUE or len(standing) > 1:
        return len(verdicts) + 1
    if any(each.axes for each in deciding):
        return None
    return standing[0] if standing else len(verdicts)
