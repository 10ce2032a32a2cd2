"""What would change a verdict, and why it was not another. All of it is read from the table."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hybrid.core.facts import Variable
from hybrid.reasoning.question import Question
from hybrid.reasoning.table import Rows, Table
from hybrid.reasoning.theory import Axis, Clause
from hybrid.reasoning.values import condition, span

MOST = 6
WORTH_A_LOOK = 0.005


@dataclass(frozen=True)
class Alternative:
    """If each of these facts had any of its values here, the verdict would be `label`."""

    changes: Mapping[str, tuple[str, ...]]
    label: str | None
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


def alternatives(question: Question) -> list[Alternative]:
    """Every way to another result that changes the fewest facts, the likeliest first."""
    table, own = question.table, question.rows[0]
    distances = table.distances(table.rows, own)
    for distance in range(1, len(table.shape) + 1):
        rows = np.flatnonzero(distances == distance)
        results = table.results(rows)
        others = set(results.tolist()) - {int(table.results(own[None])[0])}
        found = [
            (changes, result)
            for result in sorted(others)
            for changes in _boxes(question, rows[results == result])
        ]
        found.sort(key=lambda each: -_likelihood(question, each[0]))
        if found:
            return [_alternative(table, *each) for each in found[: None if distance == 1 else MOST]]
    return []


def second_look(question: Question) -> DoubtfulFact | None:
    doubts = Counter[str]()
    for other in alternatives(question):
        if len(other.changes) == 1 and other.changes.keys() <= question.facts.keys():
            doubts.update(dict.fromkeys(other.changes, _likelihood(question, other.changes)))
    if max(doubts.values(), default=0) < WORTH_A_LOOK:
        return None
    ((name, _),) = doubts.most_common(1)
    sentence = (
        f"Look again at {name}: there is a {max(doubts[name], 0.01):.0%} chance that its true "
        "value gives another verdict."
    )
    return DoubtfulFact(name, doubts[name], sentence)


def why_not(question: Question, label: str) -> list[UnmetRule]:
    """For each rule or axiom that gives the class, the fewest changes that would fire it."""
    table = question.table
    failures = [_failure(question, each) for each in table.theory.clauses if label in each.gives]
    return sorted(failures, key=lambda each: (len(each.needs) or len(table.shape) + 1, each.rule))


def _failure(question: Question, clause: Clause) -> UnmetRule:
    table, name = question.table, f'{"Rule" if clause.kind == "rule" else "Axiom"} "{clause.name}"'
    fires = table.holds(clause.fired).ravel()
    if not fires.any() or fires[question.rows].all():
        said = "fired" if fires.any() else "never fires" if clause.enabled else "is switched off"
        return UnmetRule(clause.name, clause.swrl, {}, f"{name} {said}.")
    rows = np.flatnonzero(fires)
    own = question.rows[~fires[question.rows]][0]
    distances = table.distances(rows, own)
    boxes = _boxes(question, rows[distances == distances.min()], own)
    needs = max(boxes, key=lambda each: _likelihood(question, each))
    shown = question.shown()
    parts = [
        f"{variable.name} to be {span(variable, needs[variable.name])} "
        f"(it is {'open' if place is None else shown[variable.name]})"
        for variable, _, place in question.variables
        if variable.name in needs
    ]
    return UnmetRule(clause.name, clause.swrl, needs, f"{name} needs {', and '.join(parts)}.")


def _boxes(
    question: Question, rows: Rows, own: int | None = None
) -> list[dict[str, tuple[str, ...]]]:
    """The rows as changes to the facts, with those that differ in one fact's value merged."""
    shape = question.table.shape
    origin = np.unravel_index(question.rows[0] if own is None else own, shape)
    boxes = [
        {n: frozenset([int(group)]) for n, group in enumerate(groups) if group != origin[n]}
        for groups in zip(*np.unravel_index(rows, shape), strict=True)
    ]
    for axis in range(len(shape)):
        merged: dict[object, dict[int, frozenset[int]]] = {}
        for box in boxes:
            key = axis in box, tuple(item for item in box.items() if item[0] != axis)
            if merged.setdefault(key, box) is not box:
                merged[key][axis] |= box[axis]
        boxes = list(merged.values())
    variables = question.variables
    return [
        {variables[n][0].name: values_in(*variables[n][:2], groups) for n, groups in box.items()}
        for box in boxes
    ]


def values_in(variable: Variable, axis: Axis, groups: frozenset[int]) -> tuple[str, ...]:
    pairs = zip(variable.values, axis.groups, strict=True)
    return tuple(value for value, group in pairs if group in groups)


def _likelihood(question: Question, changes: Mapping[str, tuple[str, ...]]) -> float:
    likelihood = 1.0
    for variable, _, place in question.variables:
        if variable.name in changes:
            pairs = zip(variable.values, question.chances(variable, place), strict=True)
            likelihood *= sum(chance for value, chance in pairs if value in changes[variable.name])
    return likelihood


def _alternative(table: Table, changes: dict[str, tuple[str, ...]], result: int) -> Alternative:
    vocabulary = table.theory.vocabulary
    label = vocabulary.classes[result] if result < table.no_rule else None
    outcome = label or ("no verdict" if result == table.no_rule else "a conflict")
    return Alternative(changes, label, f"If {condition(vocabulary, changes)}: {outcome}.")
