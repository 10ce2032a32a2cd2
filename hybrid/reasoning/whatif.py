"""What would change a verdict, and why it was not another."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from hybrid.core.facts import UNKNOWN, Fact, Variable
from hybrid.reasoning.answers import Answers, Case
from hybrid.reasoning.formulas import Box, Cell, Formula, inside, values_of
from hybrid.reasoning.question import Question
from hybrid.reasoning.solver import Solver, TooTangled
from hybrid.reasoning.space import spans
from hybrid.reasoning.theory import Clause
from hybrid.reasoning.values import completed, span

MOST = 6
WORTH_A_LOOK = 0.005


@dataclass(frozen=True)
class Alternative:
    """If each of these facts had any of its values here, the verdict would be `label`."""

    changes: Mapping[str, tuple[str, ...]]
    label: str | None
    condition: str  # the changes in words
    sentence: str


@dataclass(frozen=True)
class DoubtfulFact:
    """`chance` is how likely it is that this fact alone is wrong enough to change the verdict."""

    name: str
    chance: float
    sentence: str


@dataclass(frozen=True)
class UnmetRule:
    """A rule for the class, and the values that its failed conditions need."""

    rule: str
    swrl: str
    needs: Mapping[str, tuple[str, ...]]
    sentence: str


def alternatives(answers: Answers, question: Question) -> list[Alternative]:
    """Every way to another result that changes the fewest facts, the likeliest first."""
    found = _single_changes(answers, question)
    if not found and answers.is_cheap():
        with suppress(TooTangled):
            found = _several_changes(answers, question)
    found.sort(key=lambda each: -_likelihood(question, each[0]))
    return [_alternative(answers, *each) for each in found]


def second_look(answers: Answers, question: Question) -> DoubtfulFact | None:
    """The fact that is likeliest to be wrong in a way that matters."""
    doubts: dict[str, float] = {}
    for change, _ in _single_changes(answers, question):
        for name in question.space.named(change).keys() & question.facts.keys():
            doubts[name] = doubts.get(name, 0.0) + _likelihood(question, change)
    if max(doubts.values(), default=0) < WORTH_A_LOOK:
        return None
    name = max(doubts, key=doubts.__getitem__)
    sentence = (
        f"Look again at {name}: there is a {max(doubts[name], 0.01):.0%} chance that its true "
        "value gives another verdict."
    )
    return DoubtfulFact(name, doubts[name], sentence)


def why_not(answers: Answers, question: Question, label: str) -> list[UnmetRule]:
    """For each rule or axiom that gives the class, the fewest changes that would fire it."""
    theory, solver = answers.theory, Solver(answers.space.sizes)
    formulas = answers.formulas(exact=question.exact)
    (inferred,) = answers.inferred([(question.cell, question.exact)])
    overriding = (
        c for c in theory.of_kind("override") if c.needs[1] == label and c.fired(inferred)
    )
    winners = " and ".join(each.needs[0] for each in overriding)
    unmet = [
        _unmet(question, solver, each, formulas.fires(each), winners)
        for each in theory.clauses
        if label in each.gives
    ]
    never = len(question.places) + 1
    return sorted(unmet, key=lambda each: (len(each.needs) or never, each.rule))


def _unmet(
    question: Question, solver: Solver, clause: Clause, fires: Formula, winners: str
) -> UnmetRule:
    space, name = question.space, f'{"Rule" if clause.kind == "rule" else "Axiom"} "{clause.name}"'
    given = {axis: space.mask(axis, values) for axis, values in enumerate(question.choices)}
    failing = solver.example(inside(given) & ~fires)
    if failing is None:
        said = f"fired, but {winners} overrides it" if winners else "fired"
        return UnmetRule(clause.name, clause.swrl, {}, f"{name} {said}.")
    cell = tuple(
        values_of(failing.get(n, -1) & given[n], size)[0] for n, size in enumerate(space.sizes)
    )
    if not (ways := _nearest(question, solver, fires, cell)):
        said = "never fires" if clause.enabled else "is switched off"
        return UnmetRule(clause.name, clause.swrl, {}, f"{name} {said}.")
    needs = space.named(max(ways, key=lambda each: _likelihood(question, each)))
    parts = [_need(question, *each) for each in needs.items()]
    return UnmetRule(clause.name, clause.swrl, needs, f"{name} needs {', and '.join(parts)}.")


def _need(question: Question, name: str, values: tuple[str, ...]) -> str:
    axis = question.space.places[name]
    if calculation := question.space.calculations.get(axis):
        now = " and ".join(f"{each} is {question.shown(each)}" for each in calculation.inputs)
        return f"{name}{' not to hold' * (values == ('false',))} ({now})"
    now = "open" if question.places[axis] is None else question.shown(name)
    return f"{name} to be {span(question.space.variables[axis], values)} (it is {now})"


def _nearest(
    question: Question, solver: Solver, formula: Formula, cell: Cell
) -> list[dict[int, int]]:
    """The fewest changes that make the formula hold, of those that real facts could make."""
    space = question.space
    withheld = [n for n, each in enumerate(space.variables) if cell[n] == len(each.values)]
    possible = space.possible
    for axis in withheld:  # it may stay so, even if the rules never test for that
        possible = solver.given(possible, axis, 0)
    return solver.nearest(formula & possible, cell)


def _single_changes(answers: Answers, question: Question) -> list[tuple[Box, str]]:
    space, theory = question.space, answers.theory
    tried = {
        (axis, value): list(_moved(answers, question, axis, value))
        for axis, variable in enumerate(space.variables)
        for value in range(len(variable.values))
        if value != question.cell[axis]
    }
    cases = [(question.cell, question.exact), *(case for own in tried.values() for case in own)]
    results = dict(zip(cases, map(theory.result, answers.inferred(cases)), strict=True))
    masks: dict[tuple[int, str], int] = {}
    for (axis, value), own in tried.items():
        found = {results[case] for case in own}
        if len(found) == 1 and (result := found.pop()) != results[cases[0]]:
            masks[axis, result] = masks.get((axis, result), 0) | space.mask(axis, [value])
    ordered = sorted(masks, key=lambda pair: (theory.results.index(pair[1]), -pair[0]))
    return [({axis: masks[axis, result]}, result) for axis, result in ordered]


def _moved(answers: Answers, question: Question, axis: int, value: int) -> Iterator[Case]:
    """The facts with one value changed, and with whatever follows from that."""
    space = question.space
    variable, calculation = space.variables[axis], space.calculations.get(axis)
    if variable.name not in space.tied:
        if not calculation or question.numbers.keys() >= {*calculation.inputs}:
            yield (*question.cell[:axis], value, *question.cell[axis + 1 :]), question.exact
        return
    name = variable.values[value]
    pairs = [pair for pair in space.coverages.items() if axis in pair and name != UNKNOWN]
    others = {space.variables[n].name for pair in pairs for n in pair}
    kept = {key: fact for key, fact in question.facts.items() if key not in others}
    for fact in _ends(variable, value):
        moved = answers.question(completed(answers.theory.vocabulary, kept | {variable.name: fact}))
        yield moved.cell, moved.exact


def _ends(variable: Variable, value: int) -> list[Fact]:
    """A value as a user could give it: a level or a bin at both its ends."""
    name = variable.values[value]
    if name == UNKNOWN or variable.kind == "category":
        return [Fact.certain(name)]
    low, high = spans(variable)[value]
    if variable.kind == "cue":
        return [Fact(name, {name: 1.0}, each, source="user") for each in (low, high)]
    return [variable.measured(each, source="user") for each in (low, high) if low <= high]


def _several_changes(answers: Answers, question: Question) -> list[tuple[Box, str]]:
    theory, solver = answers.theory, Solver(answers.space.sizes)
    formulas = answers.formulas(exact=question.exact)
    own = theory.result(*answers.inferred([(question.cell, question.exact)]))
    found: list[tuple[Box, str]] = [
        (way, result)
        for result in theory.results
        if result != own
        for way in _nearest(question, solver, formulas.gives(result), question.cell)
    ]
    fewest = min((len(way) for way, _ in found), default=0)
    found.sort(key=lambda each: -_likelihood(question, each[0]))
    return [each for each in found if len(each[0]) == fewest][:MOST]


def _likelihood(question: Question, changes: Box) -> float:
    return math.prod(
        sum(chance for value, chance in enumerate(question.chances(axis)) if mask >> value & 1)
        for axis, mask in changes.items()
    )


def _alternative(answers: Answers, changes: Box, result: str) -> Alternative:
    named, words = answers.space.named(changes), answers.space.condition(changes)
    label = result if result in answers.theory.vocabulary.classes else None
    outcome = label or ("no verdict" if result == "no_rule" else "a conflict")
    return Alternative(named, label, words, f"If {words}: {outcome}.")
