"""The argument for a verdict: the rules and axioms that fired, in order, and which it rests on."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from hybrid.core.verdict import Doubt
from hybrid.reasoning.theory import Clause, Inferred, Theory


@dataclass(frozen=True)
class Argument:
    """What follows from one answer of Pellet's, whichever facts led to it."""

    result: str
    clauses: tuple[Clause, ...]
    decisive: tuple[bool, ...]
    doubts: tuple[Doubt, ...]
    values: Mapping[str, str | float]
    disagreement: str  # in a conflict, the classes and the rules that gave them


def argument_of(theory: Theory, inferred: Inferred) -> Argument:
    """A class, a conflict and a doubt rest on every step that leads to them."""
    result, clauses = theory.result(inferred), in_order(theory, inferred)
    overrides = [each for each in clauses if each.kind == "override"]
    losers = {each.needs[1] for each in overrides}
    clashes = theory.clashes(inferred)
    labels = theory.labels(inferred)
    sides = labels if len(labels) > 1 or not clashes else clashes[0].needs
    kinds = {*theory.doubts} - losers
    doubting = [c for c in clauses if kinds & {*c.gives} and kinds.isdisjoint(c.needs)]
    overriding = [c for c in overrides if sides and c.needs[0] not in losers]
    wanted = [*sides, *(c.needs[0] for c in overriding), *(n for c in doubting for n in c.needs)]
    decisive = {*_grounds(clauses, wanted), *doubting, *overriding, *clashes}
    disagreement = " against ".join(
        f"{name} ({rules})"
        if (rules := ", ".join(c.name for c in clauses if name in c.gives))
        else name
        for name in sides
    )
    return Argument(
        result,
        tuple(clauses),
        tuple(each in decisive for each in clauses),
        tuple(dict.fromkeys(_doubt(each, kinds) for each in doubting)),
        _values(_without(clauses, losers, known=labels)),
        disagreement,
    )


def in_order(theory: Theory, inferred: Inferred) -> list[Clause]:
    """Each clause follows those that it builds on. An axiom shows only if it adds something."""
    clashes = theory.clashes(inferred)
    waiting = sorted(
        (
            c
            for c in theory.clauses
            if (c in clashes if c.kind == "disjoint" else c.fired(inferred))
        ),
        key=lambda clause: (clause.kind != "rule", clause.name),
    )
    labels = set(theory.vocabulary.classes)
    derived = {name for clause in waiting for name in clause.gives}
    known: set[str] = set()
    ordered = []
    while waiting:
        ready = [each for each in waiting if derived.intersection(each.needs) <= known]
        clause = min(
            ready or waiting, key=lambda each: (not each.gives, bool(labels & {*each.gives}))
        )
        waiting.remove(clause)
        if clause.kind != "axiom" or not known.issuperset(clause.gives):
            ordered.append(clause)
            known.update(clause.gives)
    return ordered


def conclusion(clause: Clause) -> str:
    """What a step concludes, in words."""
    if clause.kind == "override":
        return f"not {clause.needs[1]}"
    values = {name: f"{name} {value}" for name, value in clause.values}
    return ", ".join(values.get(name, name) for name in clause.gives) or "a contradiction"


def _grounds(clauses: Sequence[Clause], wanted: Iterable[str]) -> set[Clause]:
    """The clauses that lead to these classes, less any that needs the class that it gives."""
    found, waiting, seen = set[Clause](), list(wanted), set[str]()
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            givers = [each for each in clauses if name in each.gives]
            if len(givers) > 1:
                givers = [
                    each for each in _without(clauses, {name}) if name in each.gives
                ] or givers
            found.update(givers)
            waiting += [need for each in givers for need in each.needs]
    return found


def _without(
    clauses: Sequence[Clause], withheld: Collection[str], known: Iterable[str] = ()
) -> list[Clause]:
    """The clauses that would fire even if no rule could build on the withheld classes."""
    lacking = {name for each in clauses for name in each.gives} - {*known}
    while True:
        standing = [each for each in clauses if lacking.isdisjoint(each.needs)]
        gained = lacking & {name for each in standing for name in each.gives} - {*withheld}
        if not gained:
            return standing
        lacking -= gained


def _doubt(clause: Clause, kinds: set[str]) -> Doubt:
    name = next(each for each in clause.gives if each in kinds)
    sentence = clause.comment or f'The rule "{clause.name}" raises a doubt.'
    return Doubt("rule" if name == "Doubt" else name.casefold(), sentence)


def _values(clauses: Iterable[Clause]) -> dict[str, str | float]:
    """Of several numbers the lowest stands, and several texts are joined."""
    given: dict[str, dict[str | float, None]] = {}
    for clause in clauses:
        for name, value in clause.values:
            given.setdefault(name, {})[value] = None
    return {
        name: " ".join(map(str, own)) if any(isinstance(each, str) for each in own) else min(own)
        for name, own in given.items()
    }
