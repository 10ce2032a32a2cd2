"""From a domain's files to the theory that Pellet is given, and the axes of its table."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rdflib import OWL, RDF, RDFS, Graph, URIRef

from hybrid.core.errors import HybridError
from hybrid.core.facts import UNKNOWN, Variable
from hybrid.ontology.knowledge import HY, Knowledge
from hybrid.ontology.rule import Atom, Rule, Term
from hybrid.ontology.source import CATALOG, digest, read_source
from hybrid.ontology.swrl_rdf import ENABLED, add_rule, predicate_node
from hybrid.reasoning.axes import Axes
from hybrid.reasoning.axioms import axiom_clauses, logic_of, mentions, split_disjoint
from hybrid.reasoning.bins import Bins, bins_of
from hybrid.reasoning.definitions import defined_by_rules, is_plain
from hybrid.reasoning.findings import FaultyRules
from hybrid.reasoning.lint import lint
from hybrid.reasoning.ntriples import ntriples
from hybrid.reasoning.theory import Clause, Theory, ascii_iri, exact_number

MAX_ROWS = 4**9
BATCH = 2048
SMALL_BATCH = 16  # where Pellet's time grows with the square of the batch
_COVERAGE, _OBJECT, _LEVEL = (
    str(HY[each]) for each in ("has_coverage", "has_object", "has_coverage_level")
)


def compile_theory(knowledge: Knowledge, *, literal: bool = False) -> Theory:
    """`literal` takes no shortcut: rules run as written, on every fact and on real numbers."""
    source = knowledge.source
    if errors := [each for each in lint(knowledge) if each.is_error]:
        raise FaultyRules(source.rules, errors)
    logic = logic_of(knowledge)
    disjoint = split_disjoint(logic)
    clauses, running = [], []
    for number, rule in enumerate(knowledge.rules):
        marker = f"urn:rule:{number}"
        short = _shortened(rule, knowledge) if rule.enabled else rule
        clauses.append(_clause(rule, short, marker, knowledge, logic))
        if rule.enabled:
            running.append(_prepared(rule if literal else short, marker))
    axioms = axiom_clauses(knowledge, logic, disjoint)
    binned = [_binned(each, knowledge, logic, running) for each in knowledge.vocabulary.variables]
    if not binned:
        raise HybridError(
            f"{source.rules}: the domain has no facts. Add an individual of class Cue."
        )
    levels = [
        knowledge.cue_property(cue.name, "level") for cue in knowledge.vocabulary.of_kind("cue")
    ]
    if not literal and (simpler := defined_by_rules(logic, running, levels)):
        logic, running = simpler[0], running + simpler[1]
    reader = Axes(knowledge, logic, running, literal)
    plain = is_plain(logic, running)
    joins = any(atom.predicate == _COVERAGE for rule in running for atom in rule.body)
    by_cases = any((None, each, None) in logic for each in (OWL.unionOf, OWL.complementOf))
    theory = Theory(
        replace(knowledge.vocabulary, variables=tuple(variable for variable, _ in binned)),
        verdicts=tuple(ascii_iri(iri) for iri in knowledge.verdicts.values()),
        clauses=(*clauses, *axioms),
        axes=tuple(reader.axis(*each) for each in binned),
        triples=ntriples(_with_rules(logic, running)),
        disjointness="".join(
            f"<{each.when[0]}> <{OWL.disjointWith}> <{each.when[1]}> .\n"
            for each in axioms
            if each.kind == "disjoint"
        ),
        by_cases=by_cases and bool(disjoint),
        plain=plain,
        batch=SMALL_BATCH if not plain or (joins and literal) else BATCH,
        imports=_further_files(knowledge),
    )
    if not literal and (rows := math.prod(theory.shape)) > MAX_ROWS:
        raise HybridError(
            f"{source.rules}: the rules tell {rows:,} combinations of facts apart, and the limit "
            f"is {MAX_ROWS:,}. Use fewer facts, or fewer levels and thresholds of each."
        )
    return theory


def _further_files(knowledge: Knowledge) -> dict[str, str]:
    """The digests of imported files and of the catalogs that led to them, by path."""
    source = knowledge.source
    found = {
        each.path: each.content for each in knowledge.documents if each.path not in source.contents
    }
    catalogs = {path.parent / CATALOG for path in (*source.contents, *found)} if found else set()
    found |= {path: read_source(path) for path in sorted(catalogs) if path.is_file()}
    folder = source.rules.absolute().parent

    def route(path: Path) -> str:
        near = path.is_relative_to(folder.parent)
        return Path(os.path.relpath(path, folder) if near else path).as_posix()

    return {route(path.absolute()): digest(content) for path, content in found.items()}


def _binned(
    variable: Variable, knowledge: Knowledge, logic: Graph, rules: Sequence[Rule]
) -> tuple[Variable, Bins | None]:
    if variable.kind != "measurement":
        return variable, None
    above = logic.transitive_objects(knowledge.variables[variable.name][1], RDFS.subPropertyOf)
    bins = bins_of(map(str, above), rules, logic)
    return replace(variable, values=(*bins.names, UNKNOWN), cuts=bins.cuts), bins


def _with_rules(logic: Graph, rules: Sequence[Rule]) -> Graph:
    graph = Graph() + logic
    for rule in rules:
        add_rule(graph, rule)
        for atom in rule.atoms:
            if atom.kind == "class" and not atom.expression:
                graph.add((URIRef(atom.predicate), RDF.type, OWL.Class))
    for annotation in (RDFS.label, RDFS.comment, ENABLED):
        graph.remove((None, annotation, None))
    return graph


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
