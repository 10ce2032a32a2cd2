"""Candidate rules, learnt from labelled facts by a small decision tree. None is ever applied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from hybrid.core.facts import UNKNOWN, Variable
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.rule import local_name
from hybrid.reasoning.rulebook import Rulebook
from hybrid.reasoning.values import condition
from hybrid.workbench.samples import LabelledCase

Allowed = dict[str, tuple[str, ...]]
Test = tuple[Variable, tuple[str, ...]]  # passed by these values


@dataclass(frozen=True)
class Suggestion:
    """The counts are over the images that it was learnt from."""

    name: str
    swrl: str
    comment: str
    label: str
    fires: int
    right: int
    fixes: int  # images that it gets right and today's rules do not
    breaks: int  # the reverse


def suggest_rules(
    rulebook: Rulebook,
    samples: Sequence[LabelledCase],
    *,
    conditions: int = 4,
    support: int = 3,
    precision: float = 0.7,
) -> list[Suggestion]:
    """Rules of at most `conditions` facts that fire `support` times. No two of them overlap."""
    variables = rulebook.vocabulary.of_kind("cue", "category", "context")
    facts = [each.best for each in samples]
    values = {
        each.name: np.array(
            [own[each.name].value if each.name in own else UNKNOWN for own in facts]
        )
        for each in variables
    }
    # A cue that some image has no fact for cannot be tested: the image would pass neither branch.
    tests = [
        test
        for each in variables
        if np.isin(values[each.name], each.values).all()
        for test in _tests(each)
    ]
    if not tests:
        return []
    labels = np.array([each.label for each in samples])
    passed = np.stack([np.isin(values[variable.name], own) for variable, own in tests], axis=1)
    tree = DecisionTreeClassifier(
        criterion="entropy", max_depth=conditions, min_samples_leaf=support, random_state=0
    ).fit(passed, labels)
    today = np.array([each.label for each in rulebook.decide_many(facts)]) == labels
    knowledge = Knowledge.load(rulebook.source)
    found = []
    for node, allowed in _leaves(tree.tree_, tests, 0, {}):
        label = str(tree.classes_[tree.tree_.value[node].argmax()])
        fires = _meeting(values, allowed)
        # Where a branch's images all have one shape, say that shape and not "none of the others".
        for each in rulebook.vocabulary.of_kind("category"):
            seen = set(values[each.name][fires].tolist())
            if each.name in allowed and len(seen) == 1:
                allowed[each.name] = tuple(seen)
        right = fires & (labels == label)
        if allowed and right.sum() >= precision * fires.sum():
            sentence = f"When {condition(variables, allowed)}, it is {label}."
            counts = (fires, right, right & ~today, fires & ~right & today)
            swrl = _swrl(knowledge, allowed, label)
            found.append(
                Suggestion("", swrl, sentence, label, *(int(each.sum()) for each in counts))
            )
    found.sort(key=lambda each: (each.breaks - each.fixes, -each.right))
    return [replace(each, name=f"suggested_{n}") for n, each in enumerate(found, start=1)]


def _meeting(values: dict[str, NDArray[np.str_]], allowed: Allowed) -> NDArray[np.bool_]:
    return np.all([np.isin(own, allowed.get(name, own)) for name, own in values.items()], axis=0)


def _tests(variable: Variable) -> list[Test]:
    if variable.kind == "cue":
        return [(variable, variable.values[n:]) for n in range(1, len(variable.values))]
    return [(variable, (value,)) for value in variable.values]


def _leaves(
    tree: Any, tests: list[Test], node: int, allowed: Allowed
) -> Iterator[tuple[int, Allowed]]:
    """A branch whose leaves all give one class counts as a leaf, for a shorter rule."""
    if len(_classes_under(tree, node)) == 1:
        yield node, allowed
        return
    variable, passing = tests[tree.feature[node]]
    for child, passes in ((tree.children_left[node], False), (tree.children_right[node], True)):
        before = allowed.get(variable.name, variable.values)
        own = tuple(value for value in before if (value in passing) == passes)
        yield from _leaves(tree, tests, child, {**allowed, variable.name: own})


def _classes_under(tree: Any, node: int) -> set[int]:
    children: NDArray[np.intp] = np.array([tree.children_left[node], tree.children_right[node]])
    if children[0] < 0:
        return {int(tree.value[node].argmax())}
    return _classes_under(tree, children[0]) | _classes_under(tree, children[1])


def _swrl(knowledge: Knowledge, allowed: Allowed, label: str) -> str:
    atoms = ["Image(?i)"]
    for name, own in allowed.items():
        kind, node = knowledge.variables[name]
        local = local_name(node)
        values = {value: local_name(iri) for value, iri in knowledge.values(name).items()}
        first, *_, last = values
        if len(own) == 1:
            atoms.append(f"{local}{'_level' * (kind == 'cue')}(?i, {values[own[0]]})")
        elif kind == "cue":
            atoms += [f"{local}_at_least(?i, {own[0]})"] * (own[0] != first)
            atoms += [f"{local}_at_most(?i, {own[-1]})"] * (own[-1] != last)
        else:
            atoms.append(f"{local}(?i, ?{local})")
            atoms += [
                f"differentFrom(?{local}, {each})" for v, each in values.items() if v not in own
            ]
    return f"{' ^ '.join(atoms)} -> {local_name(knowledge.verdicts[label])}(?i)"
