"""From a domain's files to the theory that Pellet is given, and the axes of its table."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rdflib import OWL, RDF, RDFS, BNode, Graph, Literal, URIRef
from rdflib.term import Node

from hybrid.core.errors import HybridError
from hybrid.core.facts import LEVELS, UNKNOWN, Variable
from hybrid.ontology.knowledge import HY, Knowledge
from hybrid.ontology.rule import HYBRID, Atom, Rule, Term
from hybrid.ontology.source import digest
from hybrid.ontology.swrl_rdf import ENABLED, add_rule, predicate_node
from hybrid.reasoning.axioms import axiom_clauses, logic_of, mentions, split_disjoint
from hybrid.reasoning.bins import bins_of
from hybrid.reasoning.findings import FaultyRules
from hybrid.reasoning.lint import lint
from hybrid.reasoning.theory import (
    IMAGE,
    TYPE,
    Axis,
    Clause,
    Theory,
    ascii_iri,
    exact_number,
    number_statement,
)

MAX_ROWS = 4**9
_COVERAGE, _OBJECT, _LEVEL = (
    str(HY[each]) for each in ("has_coverage", "has_object", "has_coverage_level")
)


def compile_theory(knowledge: Knowledge, *, literal: bool = False) -> Theory:
    """`literal` takes no shortcut: rules run as written, on every fact and on real numbers."""
    if errors := [each for each in lint(knowledge) if each.is_error]:
        raise FaultyRules(knowledge.source.rules, errors)
    logic = logic_of(knowledge)
    disjoint = split_disjoint(logic)
    clauses, running = [], []
    for number, rule in enumerate(knowledge.rules):
        marker = f"urn:rule:{number}"
        short = _shortened(rule, knowledge) if rule.enabled else rule
        clauses.append(_clause(rule, short, marker, knowledge, logic))
        if rule.enabled:
            running.append(_prepared(rule if literal else short, marker))
    clauses += axiom_clauses(knowledge, logic, disjoint)
    reader = _Axes(knowledge, logic, running, literal)
    variables, axes = (
        zip(*map(reader.axis, knowledge.vocabulary.variables), strict=True)
        if knowledge.variables
        else ((), ())
    )
    for rule in running:
        add_rule(logic, rule)
        for atom in rule.atoms:
            if atom.kind == "class" and not atom.expression:
                logic.add((URIRef(atom.predicate), RDF.type, OWL.Class))
    for annotation in (RDFS.label, RDFS.comment, ENABLED):
        logic.remove((None, annotation, None))
    cases = any((None, each, None) in logic for each in (OWL.unionOf, OWL.complementOf))
    own = knowledge.source
    theory = Theory(
        replace(knowledge.vocabulary, variables=variables),
        tuple(ascii_iri(iri) for iri in knowledge.verdicts.values()),
        tuple(clauses),
        axes,
        ntriples(logic),
        ntriples((a, OWL.disjointWith, b) for a, b in disjoint),
        by_cases=cases and bool(disjoint),
        imports={
            os.path.relpath(each.path, own.rules.parent): digest(each.content)
            for each in knowledge.documents
            if each.path not in own.contents
        },
    )
    if not axes:
        raise HybridError(f"{own.rules}: the domain has no facts. Add an individual of class Cue.")
    if not literal and (rows := math.prod(theory.shape)) > MAX_ROWS:
        raise HybridError(
            f"{own.rules}: the rules tell {rows:,} combinations of facts apart, and the limit is "
            f"{MAX_ROWS:,}. Use fewer facts, or fewer levels and thresholds of each."
        )
    return theory


def _shortened(rule: Rule, knowledge: Knowledge) -> Rule:
    """The published form in the short one, which Pellet matches without a join for each cue."""
    cues = {str(node): name for name, (kind, node) in knowledge.variables.items() if kind == "cue"}
    body = list(dict.fromkeys(rule.body))
    for link in [atom for atom in body if atom.predicate == _COVERAGE]:
        image, coverage = link.arguments
        uses = [atom for atom in (*body, *rule.head) if coverage in atom.arguments and atom != link]
        objects = [atom.arguments[1].value for atom in uses if atom.predicate == _OBJECT]
        plain = all(atom.predicate in (_OBJECT, _LEVEL, str(HY.Coverage)) for atom in uses)
        if plain and len(objects) == 1 and objects[0] in cues:
            short = str(knowledge.cue_property(cues[objects[0]], "level"))
            levels = [atom.arguments[1] for atom in uses if atom.predicate == _LEVEL]
            body = [atom for atom in body if coverage not in atom.arguments]
            body += [Atom("object", short, (image, level)) for level in levels]
            body.append(Atom("class", str(HY.Image), (image,)))
    return replace(rule, body=tuple(dict.fromkeys(body)))


def _prepared(rule: Rule, marker: str) -> Rule:
    """With one spelling for each number, and a conclusion that tells that this rule fired."""

    def exact(atom: Atom) -> Atom:
        terms = (
            Term("literal", *exact_number(t.value)) if t.is_number else t for t in atom.arguments
        )
        return replace(atom, arguments=tuple(terms))

    fired = Atom("class", marker, rule.head[0].arguments[:1])
    return replace(rule, body=tuple(map(exact, rule.body)), head=(*map(exact, rule.head), fired))


def _clause(rule: Rule, short: Rule, marker: str, knowledge: Knowledge, logic: Graph) -> Clause:
    reads: set[str] = set()
    needs: set[str] = set()
    for atom in short.body:
        variables, classes = mentions(knowledge, logic, predicate_node(atom))
        reads.update(variables)
        needs.update(classes or [knowledge.name(predicate_node(atom))] * (not atom.expression))
        if atom.predicate == _OBJECT:
            cue = atom.arguments[-1]
            reads.update(
                name
                for name, (kind, node) in knowledge.variables.items()
                if kind == "cue" and (cue.kind == "variable" or cue.value == str(node))
            )
    gives = tuple(atom.expression or knowledge.name(URIRef(atom.predicate)) for atom in rule.head)
    ordered = tuple(name for name in knowledge.variables if name in reads)
    return Clause(
        rule.name,
        "rule",
        rule.swrl,
        rule.comment,
        (marker,),
        ordered,
        tuple(sorted(needs)),
        gives,
        rule.enabled,
    )


class _Axes:
    """Pellet is told only what some rule or axiom reads, so values that read alike share a row."""

    def __init__(
        self, knowledge: Knowledge, logic: Graph, rules: Sequence[Rule], literal: bool
    ) -> None:
        self._knowledge, self._logic, self._rules, self._literal = knowledge, logic, rules, literal
        self._read = {
            (
                atom.predicate,
                atom.arguments[-1].value if atom.arguments[-1].kind == "individual" else None,
            )
            for rule in rules
            for atom in rule.body
        }

    def axis(self, variable: Variable) -> tuple[Variable, Axis]:
        name, exact = variable.name, None
        node = self._knowledge.variables[name][1]
        if variable.kind == "measurement":
            above = map(str, self._logic.transitive_objects(node, RDFS.subPropertyOf))
            bins = bins_of(above, self._rules, self._logic)
            variable = replace(variable, values=(*bins.names, UNKNOWN), cuts=bins.cuts)
            read = self._is_read(node, None)
            told = [(number_statement(ascii_iri(node), each),) * read for each in bins.samples]
            unknown = self._knowledge.graph.objects(node, HY.when_unknown)
            told.append(
                tuple(f"{IMAGE} {TYPE} {_term(each)} ." for each in sorted(unknown, key=str))
            )
            exact = ascii_iri(node) if bins.exact or self._literal else None
        elif variable.kind == "cue":
            told = [tuple(self._cue(name, node, rank)) for rank in range(len(LEVELS))]
        else:
            values = self._knowledge.values(name).values()
            told = [tuple(self._said(node, [value])) for value in values]
        distinct = tuple(dict.fromkeys(told))
        return variable, Axis(name, tuple(map(distinct.index, told)), distinct, exact)

    def _cue(self, name: str, cue: URIRef, rank: int) -> Iterator[str]:
        levels = [HY[each] for each in LEVELS]
        spans = {
            "level": levels[rank : rank + 1],
            "at_least": levels[: rank + 1],
            "at_most": levels[rank:],
        }
        for suffix, values in spans.items():
            yield from self._said(self._knowledge.cue_property(name, suffix), values)
        if self._is_read(HY.has_coverage, None):
            # Images with the same level share this coverage; no rule can walk back from it.
            coverage = f"<{ascii_iri(cue)}.{LEVELS[rank]}>"
            yield f"{IMAGE} <{_COVERAGE}> {coverage} ."
            yield f"{coverage} {TYPE} <{HYBRID}Coverage> ."
            yield f"{coverage} <{_OBJECT}> {_term(cue)} ."
            yield f"{coverage} <{_LEVEL}> {_term(levels[rank])} ."

    def _said(self, predicate: URIRef, values: Iterable[URIRef]) -> Iterator[str]:
        for value in values:
            if self._is_read(predicate, str(value)):
                yield f"{IMAGE} {_term(predicate)} {_term(value)} ."

    def _is_read(self, predicate: URIRef, value: str | None) -> bool:
        logic = self._logic
        for each in logic.transitive_objects(predicate, RDFS.subPropertyOf):
            in_axioms = (
                set(logic.predicates(None, each)) - {RDFS.subPropertyOf}
                or set(logic.predicates(each))
                - {RDF.type, RDFS.subPropertyOf, RDFS.domain, RDFS.range}
                or set(logic.objects(each, RDFS.domain)) - {HY.Image}
            )
            if self._literal or in_axioms or {(str(each), value), (str(each), None)} & self._read:
                return True
        return False


def ntriples(triples: Iterable[tuple[Node, Node, Node]]) -> str:
    return "".join(sorted(f"{' '.join(map(_term, triple))} .\n" for triple in triples))


def _term(node: Node) -> str:
    if isinstance(node, BNode):
        return f"_:b{node.encode().hex() if not node.isalnum() else node}"
    if isinstance(node, Literal):
        text = "".join(
            c if " " <= c <= "~" and c not in '"\\' else f"\\U{ord(c):08X}" for c in node
        )
        return f'"{text}"^^<{node.datatype}>' if node.datatype else f'"{text}"'
    return f"<{ascii_iri(str(node))}>"
