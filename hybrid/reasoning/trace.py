"""From Pellet's answer to a verdict, with the rules and axioms in the order of their reasoning."""

from collections.abc import Mapping

import numpy as np

from hybrid.core.verdict import Step, Verdict
from hybrid.reasoning.question import Question
from hybrid.reasoning.theory import Clause, Outcome, Theory


def verdict_of(question: Question, outcome: Outcome | None = None) -> Verdict:
    """The verdict if the facts are as shown. Without an `outcome`, the table gives it."""
    table, theory, shown = question.table, question.table.theory, question.shown()
    if outcome is None:
        rows = question.rows
        results = table.results(rows).reshape([len(each) for each in question.groups])
        outcomes = [table.outcomes[n] for n in table.cells[rows]]
        outcome = outcomes[0]
        if matter := [
            axis.name for n, axis in enumerate(theory.axes) if np.diff(results, axis=n).any()
        ]:
            agreed = in_order(theory, frozenset.intersection(*outcomes))
            message = f"The verdict depends on facts that were left out. Give {', '.join(matter)}."
            return Verdict(None, "no_rule", trace=_steps(agreed, shown), message=message)
    clauses = in_order(theory, outcome)
    read = {name for clause in clauses for name in clause.reads}
    left_out = [each.name for each, _, place in question.variables if place is None]
    note = None
    if assumed := [f"{name}={shown[name]}" for name in left_out if name in read]:
        note = f"What was left out cannot change this. The trace is for {' '.join(assumed)}."
    result, trace = table.result_of(outcome), _steps(clauses, shown)
    if result == table.no_rule:
        message = "No rule gives a class for these facts. `hybrid rules check` lists the gaps."
        return Verdict(None, "no_rule", trace=trace, message=message)
    if result == table.conflict:
        message = f"The rules disagree: {disagreement(theory, outcome)}."
        return Verdict(None, "conflict", trace=trace, message=message)
    label = theory.vocabulary.classes[result]
    return Verdict(label, "decided", 1.0, {label: 1.0}, trace, note)


def opposed(theory: Theory, outcome: Outcome) -> dict[str, list[str]]:
    """The classes that exclude each other in a conflict, each with the rules that gave it."""
    labels = theory.labels(outcome)
    classes = labels if len(labels) > 1 else theory.clashes(outcome)[0].needs
    clauses = in_order(theory, outcome)
    return {name: [each.name for each in clauses if name in each.gives] for name in classes}


def disagreement(theory: Theory, outcome: Outcome) -> str:
    sides = opposed(theory, outcome).items()
    return " against ".join(
        f"{name} ({', '.join(rules)})" if rules else name for name, rules in sides
    )


def in_order(theory: Theory, outcome: Outcome) -> list[Clause]:
    """Each clause follows those that it builds on. An axiom shows only if it adds something."""
    waiting = sorted(
        (clause for clause in theory.clauses if clause.fired(outcome)),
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


def _steps(clauses: list[Clause], shown: Mapping[str, str]) -> tuple[Step, ...]:
    return tuple(
        Step(
            each.name,
            each.swrl,
            each.comment,
            {name: shown[name] for name in each.reads},
            ", ".join(each.gives) or "a contradiction",
        )
        for each in clauses
    )
