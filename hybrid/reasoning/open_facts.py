"""What can be said when some facts are left out, and so could have any value."""

from dataclasses import dataclass
from functools import reduce

from hybrid.reasoning.answers import Answers
from hybrid.reasoning.formulas import Formula, inside
from hybrid.reasoning.question import Question
from hybrid.reasoning.solver import Solver
from hybrid.reasoning.theory import Inferred


@dataclass(frozen=True)
class OpenVerdict:
    results: frozenset[str]  # each that some values of the open facts give
    matter: tuple[str, ...]  # the open facts on which the result can turn
    agreed: Inferred  # if any does, the classes that hold whatever their values


def open_verdict(answers: Answers, question: Question) -> OpenVerdict:
    """Goes through the rules, and not through every combination of the open facts."""
    space, choices = question.space, question.choices
    solver, formulas = Solver(space.sizes), answers.formulas(choices, question.exact)
    known = [(axis, place) for axis, place in enumerate(question.places) if place is not None]
    allowed = {
        n: space.mask(n, choices[n]) for n, place in enumerate(question.places) if place is None
    }

    def rest(formula: Formula) -> Formula:
        return reduce(lambda left, fact: solver.given(left, *fact), known, formula)

    def can(formula: Formula) -> bool:
        return solver.can(formula & inside(allowed))

    def turns(formula: Formula, axis: int) -> bool:
        first, *others = dict.fromkeys(solver.given(formula, axis, each) for each in choices[axis])
        return any(can(first & ~each) for each in others) or any(
            can(each & ~first) for each in others
        )

    every = {result: rest(formulas.gives(result)) for result in answers.theory.results}
    results = {result: formula for result, formula in every.items() if can(formula)}
    if len(results) == 1:
        return OpenVerdict(frozenset(results), (), frozenset())
    matter = (n for n in allowed if any(turns(formula, n) for formula in results.values()))
    agreed = (name for name, formula in formulas.classes.items() if not can(~rest(formula)))
    return OpenVerdict(
        frozenset(results), tuple(space.variables[n].name for n in matter), frozenset(agreed)
    )
