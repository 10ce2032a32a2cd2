"""Check a rule set against every combination of facts."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import combinations, islice
from pathlib import Path
from typing import Any

import numpy as np

from hybrid.core.errors import HybridError
from hybrid.core.workspace import DomainFiles
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.source import OntologyFiles
from hybrid.reasoning import kept, pellet
from hybrid.reasoning.axioms import logic_of
from hybrid.reasoning.compiler import compile_theory
from hybrid.reasoning.findings import RuleFinding
from hybrid.reasoning.lint import lint
from hybrid.reasoning.ntriples import ntriples
from hybrid.reasoning.shapes import validate
from hybrid.reasoning.table import Table
from hybrid.reasoning.theory import Clause, Theory
from hybrid.reasoning.trace import in_order
from hybrid.workbench.regions import Grid, Mask

MOST_FINDINGS = 10  # of gaps, and of conflicts
MOST_CONDITIONS = 3  # in one finding


@dataclass(frozen=True)
class CheckReport:
    errors: tuple[RuleFinding, ...]
    warnings: tuple[RuleFinding, ...]
    rules: int = 0  # that are switched on
    combinations: int = 0  # that were tried; none if the rules cannot run

    @classmethod
    def of(
        cls, findings: list[RuleFinding], rules: int = 0, combinations: int = 0
    ) -> "CheckReport":
        errors = tuple(each for each in findings if each.is_error)
        return cls(
            errors, tuple(each for each in findings if not each.is_error), rules, combinations
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def check(
    files: DomainFiles,
    *,
    rules: Path | None = None,
    content: bytes | None = None,
    keep: bool = False,
) -> CheckReport:
    """`content` stands in for the rules file. `keep` stores the answers in the workspace."""
    findings: list[RuleFinding] = []
    try:
        source = OntologyFiles.read(files, rules, content)
        knowledge = Knowledge.load(source)
        findings += lint(knowledge)
        if any(each.is_error for each in findings):
            return CheckReport.of(findings + validate(knowledge))
        key = kept.key_of(source)
        table = kept.find(source, files.root, key) or kept.new_table(compile_theory(knowledge), key)
    except HybridError as error:
        return CheckReport.of([*findings, RuleFinding("unreadable", str(error))])
    with ThreadPoolExecutor() as pool:  # each of these mostly waits for Java
        asked = [
            pool.submit(table.fill, table.rows),
            pool.submit(_as_saved, knowledge, table.theory),
        ]
        findings += validate(knowledge, _each_value(table.theory))
        for future in asked:
            if isinstance(failure := future.exception(), HybridError):
                kind = "inconsistency" if isinstance(failure, pellet.Inconsistent) else "reasoner"
                return CheckReport.of([*findings, RuleFinding(kind, f"{source.rules}: {failure}")])
            future.result()
    findings += [
        *_conflicts(table),
        *_gaps(table),
        *_idle_rules(table, knowledge),
        *_sampled(table),
    ]
    if keep:
        kept.store(table, key, kept.shipped_path(files.root, files.name))
    return CheckReport.of(
        findings, sum(rule.enabled for rule in knowledge.rules), Grid.of(table).count()
    )


def _as_saved(knowledge: Knowledge, theory: Theory) -> None:
    """Raises if Protégé's reasoner would refuse the file, with any example images that it holds."""
    pellet.realize(theory.triples + ntriples(logic_of(knowledge, examples=True)), [])


def _each_value(theory: Theory) -> list[list[str]]:
    """A few images that between them make every statement that the table does."""
    return [
        [line for axis in theory.axes for line in axis.statements[n % len(axis.statements)]]
        for n in range(max(theory.shape))
    ]


def _where(grid: Grid, mask: Mask) -> str:
    share = f"{grid.count(mask):,} of {grid.count():,} combinations"
    return f"{grid.summary(mask, MOST_CONDITIONS)} ({share})"


def _conflicts(table: Table) -> Iterator[RuleFinding]:
    """A finding for each pair of rules or axioms whose conclusions exclude each other."""
    theory, grid = table.theory, Grid.of(table)
    pairs: dict[tuple[tuple[str, str], ...], list[int]] = {}
    for number, outcome in enumerate(table.outcomes):
        opposed = {
            *combinations(theory.labels(outcome), 2),
            *(each.needs for each in theory.clashes(outcome)),
        }
        clauses = in_order(theory, outcome) if opposed else []
        for classes in opposed:
            sides = [
                [each.name for each in clauses if name in each.gives] or [""] for name in classes
            ]
            pair = tuple(
                sorted((names[0], name) for names, name in zip(sides, classes, strict=True))
            )
            pairs.setdefault(pair, []).append(number)
    masks = {
        pair: np.isin(table.cells, numbers).reshape(table.shape) for pair, numbers in pairs.items()
    }
    ranked = sorted(masks, key=lambda pair: (-grid.count(masks[pair]), pair))
    for pair in ranked[:MOST_FINDINGS]:
        sides_said = " and ".join(
            f'rule "{rule}" gives {name}' if rule else f"it is {name}" for rule, name in pair
        )
        message = f"{sides_said} when {_where(grid, masks[pair])}."
        yield RuleFinding("conflict", message, tuple(rule for rule, _ in pair if rule))
    if len(ranked) > MOST_FINDINGS:
        yield RuleFinding(
            "conflict", f"{len(ranked) - MOST_FINDINGS} more pairs of rules conflict."
        )
    verdicts = set(theory.vocabulary.classes)
    if clash := next((pair for pair in ranked if not verdicts >= {name for _, name in pair}), None):
        image = table.statements(int(masks[clash].argmax()))
        reason = pellet.justify(theory.triples + theory.disjointness + pellet.assertions([image]))
        yield RuleFinding(
            "inconsistency",
            f"Some facts make the ontology inconsistent. Pellet's reason:\n{reason}",
        )


def _gaps(table: Table) -> Iterator[RuleFinding]:
    grid = Grid.of(table)
    mask = (table.results(table.rows) == table.no_rule).reshape(table.shape)
    regions = list(islice(grid.regions(mask), MOST_FINDINGS + 1))
    for region in regions[:MOST_FINDINGS]:
        share = f"{region.combinations:,} of {grid.count():,} combinations"
        yield RuleFinding("gap", f"no rule gives a class when {region.condition} ({share}).")
    if len(regions) > MOST_FINDINGS:
        yield RuleFinding("gap", f"there are more gaps: {grid.count(mask):,} combinations in all.")


def _idle_rules(table: Table, knowledge: Knowledge) -> Iterator[RuleFinding]:
    """Rules that never fire, and a set of rules that can all go without changing a conclusion."""
    theory = table.theory
    sampled = {axis.name for axis in theory.axes if axis.exact}
    fires = {each: np.array([*map(each.fired, table.outcomes)]) for each in theory.clauses}
    standing = [each for each in theory.clauses if each.enabled and each.kind == "rule"]
    pairs = [pair for pair in zip(theory.clauses, knowledge.rules, strict=False) if pair[1].enabled]
    for clause, rule in sorted(
        pairs, key=lambda pair: (fires[pair[0]].sum(), -len(pair[1].body), -pairs.index(pair))
    ):
        start, own = f'rule "{clause.name}"', fires[clause]
        if sampled & _reach(theory, clause):
            continue
        if not own.any():
            message = f"{start} never fires: no facts meet all of its conditions."
            objects = [atom.arguments[0] for atom in {*rule.body} if atom.name == "has_object"]
            if len(objects) > len(set(objects)):
                message += " A coverage has one object, so give each cue a variable of its own."
            yield RuleFinding("never_fires", message, (clause.name,))
        elif all(atom.kind == "class" for atom in rule.head):
            others = [
                each
                for each in standing
                if each is not clause
                and (fires[each] & own).any()
                and {*each.gives} >= {*clause.gives}
                and not (sampled | {*clause.gives}) & _reach(theory, each)
            ]
            if others and np.any([fires[each] for each in others], axis=0)[own].all():
                standing.remove(clause)
                alone = [each for each in others if fires[each][own].all()]
                names = ", ".join(f'"{each.name}"' for each in alone[:1] or others)
                message = f"{start} is redundant: whenever it fires, the same follows from {names}."
                yield RuleFinding("redundant", message, (clause.name,))


def _reach(theory: Theory, clause: Clause) -> set[str]:
    """The facts and classes that a clause rests on, directly or through others."""
    names, size = {*clause.needs, *clause.reads}, 0
    while size < (size := len(names)):
        for each in theory.clauses:
            if names.intersection(each.gives):
                names.update(each.needs, each.reads)
    return names


def _sampled(table: Table) -> Iterator[RuleFinding]:
    for axis in table.theory.axes:
        if axis.exact:
            yield RuleFinding(
                "sampled",
                f"the rules calculate with {axis.name}, so it was checked at only one value "
                "between each pair of thresholds. Verdicts always use its real value.",
            )
