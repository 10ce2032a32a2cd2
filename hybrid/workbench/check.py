"""Check a rule set against every combination of facts."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import combinations, islice, product
from pathlib import Path
from typing import Any

from hybrid.core.errors import HybridError
from hybrid.core.measures import unsupplied
from hybrid.core.workspace import DomainFiles
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.source import OntologyFiles
from hybrid.reasoning import answer_cache, pellet
from hybrid.reasoning.answers import Answers, TooManyCombinations
from hybrid.reasoning.axioms import logic_of
from hybrid.reasoning.compiler import compile_theory
from hybrid.reasoning.findings import RuleFinding
from hybrid.reasoning.formulas import Cell, Formula, all_of, any_of
from hybrid.reasoning.lint import lint
from hybrid.reasoning.ntriples import ntriples
from hybrid.reasoning.question import statements
from hybrid.reasoning.shapes import validate
from hybrid.reasoning.solver import TooTangled
from hybrid.reasoning.theory import Clause, Theory
from hybrid.workbench.regions import FactGrid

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
    ontology: bytes | None = None,
    keep: bool = False,
) -> CheckReport:
    """`content` and `ontology` stand in for saved bytes. `keep` stores the answers."""
    findings: list[RuleFinding] = []
    try:
        source = OntologyFiles.read(files, rules, content, ontology)
        knowledge = Knowledge.load(source)
        findings += lint(knowledge)
        if any(each.is_error for each in findings):
            return CheckReport.of(findings + validate(knowledge))
        answers = answer_cache.find(source, files.root)
        answers = answers or answer_cache.cached_answers(compile_theory(knowledge), source)
    except HybridError as error:
        return CheckReport.of([*findings, RuleFinding("unreadable", str(error))])
    findings += [RuleFinding("unsupplied", said) for _, said in unsupplied(knowledge.vocabulary)]
    count = sum(rule.enabled for rule in knowledge.rules)
    try:
        with ThreadPoolExecutor() as pool:  # each of these mostly waits for Java
            saved = pool.submit(_as_saved, knowledge, answers.theory)
            answered = pool.submit(answers.formulas)
            findings += validate(knowledge, _each_value(answers.theory))
        saved.result()
        answered.result()
        findings += _Checker(answers).findings(knowledge)
    except (TooManyCombinations, TooTangled) as error:
        findings.append(RuleFinding("unchecked", f"conflicts and gaps were not checked. {error}"))
    except HybridError as error:
        kind = "inconsistency" if isinstance(error, pellet.Inconsistent) else "reasoner"
        return CheckReport.of([*findings, RuleFinding(kind, f"{source.rules}: {error}")])
    if keep:
        answers.diagram  # noqa: B018 (drawn now, so that it is stored too)
        answer_cache.store(answers, source, answer_cache.shipped_path(files.root, files.name))
    return CheckReport.of(findings, count, FactGrid(answers.space).count())


def _as_saved(knowledge: Knowledge, theory: Theory) -> None:
    """Raises if Protégé's reasoner would refuse the file, with any example images that it holds."""
    pellet.realize(theory.triples + ntriples(logic_of(knowledge, examples=True)), [])


def _each_value(theory: Theory) -> list[list[str]]:
    """A few images that between them make every statement that Pellet is ever told."""
    return [
        [line for axis in theory.axes for line in axis.statements[n % len(axis.statements)]]
        for n in range(max(len(axis.statements) for axis in theory.axes))
    ]


class _Checker:
    """Finds faults from the formulas, and has Pellet confirm a case of each conflict and gap."""

    def __init__(self, answers: Answers) -> None:
        self._answers, self._theory = answers, answers.theory
        self._formulas, self._grid = answers.formulas(), FactGrid(answers.space)
        self._fires = {each: self._formulas.fires(each) for each in self._theory.clauses}
        self._sampled = [axis.variable.name for axis in self._theory.axes if axis.exact]
        self._examples: list[Cell] = []

    def findings(self, knowledge: Knowledge) -> list[RuleFinding]:
        found = [*self._conflicts(), *self._gaps(), *self._unreached(), *self._idle(knowledge)]
        self._answers.confirm(self._examples)
        return found + [
            RuleFinding(
                "sampled",
                f"the rules calculate with {name}, so it was checked at only one value "
                "between each pair of thresholds. Verdicts always use its real value.",
            )
            for name in self._sampled
        ]

    def _share(self, combinations: int) -> str:
        return f"{combinations:,} of {self._grid.count():,} combinations"

    def _opposed(self) -> dict[tuple[tuple[str, str], ...], Formula]:
        """Where each pair of rules or axioms gives classes that exclude each other."""
        theory, grid, found = self._theory, self._grid, {}
        verdicts = zip(theory.vocabulary.classes, theory.verdicts, strict=True)
        excluded = {(a, b): (c, d) for (a, c), (b, d) in combinations(verdicts, 2)}
        clashes = (c for c in theory.of_kind("disjoint") if {*c.when} - {*theory.verdicts})
        for names, iris in [*excluded.items(), *((c.needs, c.when) for c in clashes)]:
            both = all_of(map(self._formulas.stands, iris))
            if grid.can(both):
                sides = [
                    [(c.name, name, own) for c, own in self._fires.items() if name in c.gives]
                    or [("", name, both)]
                    for name in names
                ]
                for pair in product(*sides):
                    if grid.can(where := all_of([both, *(own for *_, own in pair)])):
                        found[tuple(sorted(side[:2] for side in pair))] = where
        return found

    def _conflicts(self) -> Iterator[RuleFinding]:
        theory, grid, opposed = self._theory, self._grid, self._opposed()
        ranked = sorted(opposed, key=lambda pair: (-grid.count(opposed[pair]), pair))
        for pair in ranked[:MOST_FINDINGS]:
            sides = " and ".join(
                f'rule "{rule}" gives {name}' if rule else f"it is {name}" for rule, name in pair
            )
            where, share = (
                grid.summary(opposed[pair], MOST_CONDITIONS),
                self._share(grid.count(opposed[pair])),
            )
            self._examples.append(grid.example(opposed[pair]))
            rules = tuple(rule for rule, _ in pair if rule)
            yield RuleFinding("conflict", f"{sides} when {where} ({share}).", rules)
        if (more := len(ranked) - MOST_FINDINGS) > 0:
            yield RuleFinding("conflict", f"{more} more pairs of rules conflict.")
        verdicts = set(theory.vocabulary.classes)
        if clash := next((pair for pair in ranked if {name for _, name in pair} - verdicts), None):
            image = statements(grid.space, grid.example(opposed[clash]))
            reason = pellet.justify(
                theory.triples + theory.disjointness + pellet.assertions([image])
            )
            message = f"Some facts make the ontology inconsistent. Pellet's reason:\n{reason}"
            yield RuleFinding("inconsistency", message)

    def _gaps(self) -> Iterator[RuleFinding]:
        grid, gap = self._grid, self._formulas.gives("no_rule")
        regions = list(islice(grid.regions(gap), MOST_FINDINGS + 1))
        for region in sorted(regions[:MOST_FINDINGS], key=lambda each: -each.combinations):
            self._examples.append(grid.example(region.formula))
            share = self._share(region.combinations)
            yield RuleFinding("gap", f"no rule gives a class when {region.condition} ({share}).")
        if len(regions) > MOST_FINDINGS:
            yield RuleFinding(
                "gap", f"there are more gaps: {grid.count(gap):,} combinations in all."
            )

    def _unreached(self) -> Iterator[RuleFinding]:
        theory = self._theory
        for name, iri in zip(theory.vocabulary.classes, theory.verdicts, strict=True):
            givers = [each for each in theory.clauses if name in each.gives]
            sampled = any(not _reach(theory, each).isdisjoint(self._sampled) for each in givers)
            if not (sampled or self._grid.can(self._formulas.stands(iri))):
                cause = "no rule concludes it" if not givers else "no rule for it ever fires"
                if self._grid.can(self._formulas.classes[iri]):
                    cause = "another class always overrides it"
                yield RuleFinding("unreached", f"nothing reaches the class {name}: {cause}.")

    def _idle(self, knowledge: Knowledge) -> Iterator[RuleFinding]:
        """Rules that never fire, and a set of rules that can all go and change no conclusion."""
        theory, grid, fires = self._theory, self._grid, self._fires
        pairs = [
            pair for pair in zip(theory.clauses, knowledge.rules, strict=False) if pair[1].enabled
        ]
        standing = {clause: _reach(theory, clause) for clause, _ in pairs}
        narrowest_first = sorted(
            pairs,
            key=lambda pair: (grid.count(fires[pair[0]]), -len(pair[1].body), -pairs.index(pair)),
        )
        for clause, rule in narrowest_first:
            start, own = f'rule "{clause.name}"', fires[clause]
            if not standing[clause].isdisjoint(self._sampled):
                continue
            if not grid.can(own):
                message = f"{start} never fires: no facts meet all of its conditions."
                objects = [atom.arguments[0] for atom in {*rule.body} if atom.name == "has_object"]
                if len(objects) > len(set(objects)):
                    message += " A coverage has one object, so give each cue a variable of its own."
                yield RuleFinding("never_fires", message, (clause.name,))
            elif all(a.kind == "class" for a in rule.head) and {*theory.doubts}.isdisjoint(
                clause.gives
            ):
                others = [
                    each
                    for each, reach in standing.items()
                    if each is not clause
                    and {*each.gives} >= {*clause.gives}
                    and reach.isdisjoint([*self._sampled, *clause.gives])
                    and grid.can(fires[each] & own)
                ]
                if others and not grid.can(own & ~any_of(fires[each] for each in others)):
                    del standing[clause]
                    alone = [each for each in others if not grid.can(own & ~fires[each])]
                    names = ", ".join(f'"{each.name}"' for each in alone[:1] or others)
                    message = (
                        f"{start} is redundant: whenever it fires, the same follows from {names}."
                    )
                    yield RuleFinding("redundant", message, (clause.name,))


def _reach(theory: Theory, clause: Clause) -> set[str]:
    """The facts and classes that a clause rests on, directly or through others."""
    names, size = {*clause.needs, *clause.reads}, 0
    while size < (size := len(names)):
        for each in theory.clauses:
            if names.intersection(each.gives):
                names.update(each.needs, each.reads)
    return names
