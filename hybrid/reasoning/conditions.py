"""A rule's body as conditions that share nothing but the image, and so can be answered apart."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import count

from hybrid.ontology.rule import MAX_RULES, SWRLB, Atom, Rule, Term
from hybrid.reasoning.calculation import OPERATIONS, TESTS, Calculation, Expression

Condition = tuple[Atom, ...]
MAX_STEPS = 12  # in a calculation, which can double in size with each


def image_of(rule: Rule) -> Term:
    """The variable that stands for the image."""
    return rule.head[0].arguments[0]


def conditions_of(rule: Rule) -> list[Condition]:
    """The body's atoms, in groups that are linked by variables other than the image."""
    groups: list[tuple[set[Term], list[Atom]]] = []
    for atom in rule.body:
        own = {*atom.variables} - {image_of(rule)}
        linked = [group for group in groups if group[0] & own]
        groups = [group for group in groups if not group[0] & own]
        atoms = [each for _, earlier in linked for each in earlier]
        groups.append((own.union(*(terms for terms, _ in linked)), [*atoms, atom]))
    return [tuple(atoms) for _, atoms in groups]


def calculation_of(condition: Condition, measurements: Mapping[str, str]) -> Calculation | None:
    """None unless it is plain arithmetic on `measurements`, whose names are given by IRI."""
    if sum(atom.predicate.removeprefix(SWRLB) in OPERATIONS for atom in condition) > MAX_STEPS:
        return None
    values: dict[Term, Expression] = {}
    inputs, tests = set[str](), list[tuple[Expression, ...]]()
    values |= {t: t.value for atom in condition for t in atom.arguments if t.is_number}

    def bind(term: Term, expression: Expression) -> None:
        if term in values:
            tests.append(("equal", expression, values[term]))
        values.setdefault(term, expression)

    waiting = list(condition)
    while waiting:
        for atom in waiting:
            name, (first, *rest) = atom.predicate.removeprefix(SWRLB), atom.arguments
            known = all(term in values for term in rest)
            if atom.predicate in measurements and (rest[0].is_number or rest[0].kind == "variable"):
                inputs.add(measurements[atom.predicate])
                bind(rest[0], measurements[atom.predicate])
            elif name in OPERATIONS and known and (first.is_number or first.kind == "variable"):
                bind(first, (name, *(values[term] for term in rest)))
            elif name in TESTS and known and first in values:
                tests.append((name, values[first], values[rest[0]]))
            else:
                continue
            waiting.remove(atom)
            break
        else:
            return None
    return Calculation(tuple(sorted(inputs)), tuple(tests)) if inputs else None


def unfolded(rules: Sequence[Rule], properties: Collection[str]) -> list[Rule]:
    """With each use of these concluded properties replaced by the bodies that conclude them.

    The rules stay as they are if a property feeds itself, or if they would become too many.
    """
    feeds: dict[str, set[str]] = {name: set() for name in sorted(properties)}
    for rule in rules:
        for name in feeds.keys() & {atom.predicate for atom in rule.head}:
            feeds[name] |= feeds.keys() & {atom.predicate for atom in rule.body}
    try:
        order = list(TopologicalSorter({n: sorted(own) for n, own in feeds.items()}).static_order())
    except CycleError:
        return list(rules)
    done, fresh = list(rules), count()
    for name in order:
        givers = [(rule, atom) for rule in done for atom in rule.head if atom.predicate == name]
        waiting, done = done[::-1], []
        while waiting:
            rule = waiting.pop()
            if use := next((atom for atom in rule.body if atom.predicate == name), None):
                waiting += filter(None, (_joined(rule, use, *each, next(fresh)) for each in givers))
            else:
                done.append(rule)
            if len(done) + len(waiting) > 2 * MAX_RULES:
                return list(rules)
    return [_pruned(rule, properties) for rule in done]


def _joined(rule: Rule, use: Atom, giver: Rule, given: Atom, number: int) -> Rule | None:
    """The rule with the giver's body in the place of `use`. None if their values differ."""
    own = {t: replace(t, value=f"{t.value}_{number}") for a in giver.atoms for t in a.variables}
    own[given.arguments[0]] = use.arguments[0]
    wanted, value = use.arguments[1], own.get(given.arguments[1], given.arguments[1])
    if "variable" not in (wanted.kind, value.kind) and str(wanted) != str(value):
        return None
    same = {wanted: value} if wanted.kind == "variable" else {value: wanted}
    body = (*(atom for atom in rule.body if atom != use), *_renamed(giver.body, own))
    return replace(
        rule, body=tuple(dict.fromkeys(_renamed(body, same))), head=(*_renamed(rule.head, same),)
    )


def _renamed(atoms: Sequence[Atom], names: Mapping[Term, Term]) -> Iterator[Atom]:
    for atom in atoms:
        yield replace(atom, arguments=tuple(names.get(term, term) for term in atom.arguments))


def _pruned(rule: Rule, properties: Collection[str]) -> Rule:
    """Without the values that no rule reads any more, and the arithmetic that gave only those."""
    rule = replace(rule, head=tuple(a for a in rule.head if a.predicate not in properties))
    while True:
        uses = Counter(term for atom in rule.atoms for term in atom.variables)
        body = tuple(
            atom
            for atom in rule.body
            if atom.predicate.removeprefix(SWRLB) not in OPERATIONS or uses[atom.arguments[0]] != 1
        )
        if body == rule.body:
            return rule
        rule = replace(rule, body=body)
