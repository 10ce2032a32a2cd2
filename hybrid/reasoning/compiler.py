"""From a domain's files to the theory that Pellet is given."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rdflib import OWL, RDF, RDFS, Graph, URIRef

from hybrid.core.errors import HybridError
from hybrid.core.facts import COUNT, UNKNOWN, Variable
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.rule import Atom, Rule
from hybrid.ontology.source import CATALOG, digest, read_source
from hybrid.ontology.swrl_rdf import HY, predicate_node
from hybrid.reasoning.axes import Axes
from hybrid.reasoning.axioms import (
    axiom_clauses,
    logic_of,
    mentions,
    spell_out_equivalences,
    split_disjoint,
)
from hybrid.reasoning.bins import Bins, bins_of
from hybrid.reasoning.blocks import Inseparable, Splitter
from hybrid.reasoning.calculation import Calculation
from hybrid.reasoning.conditions import Condition, calculation_of, conditions_of, image_of, unfolded
from hybrid.reasoning.definitions import defined_by_rules, is_plain
from hybrid.reasoning.findings import FaultyRules
from hybrid.reasoning.lint import lint
from hybrid.reasoning.ntriples import ntriples, rule_triples
from hybrid.reasoning.numerals import with_exact_numbers
from hybrid.reasoning.theory import (
    Axis,
    Clause,
    Theory,
    ascii_iri,
    calculation_input,
    calculation_marker,
    membership,
)

BATCH = 2048
SMALL_BATCH = 16  # where Pellet's time grows with the square of the batch
_COVERAGE, _OBJECT, _LEVEL = (
    str(HY[each]) for each in ("has_coverage", "has_object", "has_coverage_level")
)


def compile_theory(knowledge: Knowledge, *, literal: bool = False) -> Theory:
    """`literal` takes no shortcut: rules run as written, on every fact and on real numbers."""
    if errors := [each for each in lint(knowledge) if each.is_error]:
        raise FaultyRules(knowledge.source.rules, errors)
    if not knowledge.vocabulary.variables:
        raise HybridError(
            f"{knowledge.source.rules}: the domain has no facts. Add an individual of class Cue."
        )
    logic = logic_of(knowledge)
    disjoint = split_disjoint(logic)
    clauses, running = [], []
    for number, rule in enumerate(knowledge.rules):
        marker = f"urn:rule:{number}"
        short = _shortened(rule, knowledge) if rule.enabled else rule
        clauses.append(_clause(rule, short, marker, knowledge, logic))
        if rule.enabled:
            running.append(_marked(with_exact_numbers(rule if literal else short), marker))
    clauses += axiom_clauses(knowledge, logic, disjoint)
    spell_out_equivalences(logic)
    # To Pellet, an image stays in a class that was overridden.
    losers = {each.when[1] for each in clauses if each.kind == "override"}
    apart = [each for each in clauses if each.kind == "disjoint" and losers.isdisjoint(each.when)]
    calculations: dict[Calculation, Rule] = {}
    if not literal:
        logic, running = _simplified(knowledge, logic, running)
        running = [_calculated_apart(rule, knowledge, calculations) for rule in running]
    variables, axes, bins = _axes(knowledge, logic, running, [*calculations], literal)
    plain, splitter = is_plain(logic, running), Splitter(knowledge, logic, axes, bins)
    try:
        blocks = splitter.blocks(running) if plain and not literal else None
    except Inseparable:
        blocks = None
    joins = any(atom.predicate == _COVERAGE for rule in running for atom in rule.body)
    by_cases = any((None, each, None) in logic for each in (OWL.unionOf, OWL.complementOf))
    return Theory(
        replace(knowledge.vocabulary, variables=variables),
        verdicts=tuple(ascii_iri(iri) for iri in knowledge.verdicts.values()),
        doubts=tuple(knowledge.doubts),
        clauses=tuple(clauses),
        axes=axes,
        blocks=blocks,
        probes=tuple(splitter.probes) if blocks else (),
        triples=ntriples(logic)
        + rule_triples([*running, *calculations.values(), *splitter.probe_rules * bool(blocks)]),
        disjointness="".join(
            f"<{c.when[0]}> <{OWL.disjointWith}> <{c.when[1]}> .\n" for c in apart
        ),
        by_cases=by_cases and bool(apart),
        plain=plain,
        batch=SMALL_BATCH if not plain or (joins and literal) else BATCH,
        imports=_further_files(knowledge),
    )


def _simplified(knowledge: Knowledge, logic: Graph, rules: list[Rule]) -> tuple[Graph, list[Rule]]:
    """With definitions as rules, and with rules that pass only classes to each other."""
    cues = knowledge.vocabulary.of_kind("cue")
    levels = [knowledge.cue_property(cue.name, "level") for cue in cues]
    if simpler := defined_by_rules(logic, rules, levels):
        logic, rules = simpler[0], rules + simpler[1]
    concluded = {a.predicate for rule in rules for a in rule.head if a.kind in ("data", "object")}
    free = [
        str(node)
        for node in map(URIRef, concluded)
        if (None, None, node) not in logic
        and (None, node, None) not in logic
        and {*logic.predicates(node)} <= {RDF.type, RDFS.domain, RDFS.range}
        and {*logic.objects(node, RDF.type | RDFS.domain)}
        <= {OWL.DatatypeProperty, OWL.ObjectProperty, HY.Image}
    ]
    return logic, unfolded(rules, free)


def _calculated_apart(
    rule: Rule, knowledge: Knowledge, calculations: dict[Calculation, Rule]
) -> Rule:
    """With a class in the place of each calculation. `calculations` gains a rule for each class."""
    image, measurements = (image_of(rule),), knowledge.measurements

    def atoms(condition: Condition) -> Condition:
        calculation = calculation_of(condition, measurements)
        if calculation is None or calculation.is_threshold:
            return condition
        if calculation not in calculations:
            body = tuple(
                replace(atom, predicate=calculation_input(measurements[atom.predicate]))
                if atom.predicate in measurements
                else atom
                for atom in condition
            )
            head = Atom("class", calculation_marker(len(calculations)), image)
            calculations[calculation] = Rule(str(calculation), body, (head,))
        return (replace(calculations[calculation].head[0], arguments=image),)

    return replace(rule, body=tuple(atom for each in conditions_of(rule) for atom in atoms(each)))


def _axes(
    knowledge: Knowledge,
    logic: Graph,
    rules: Sequence[Rule],
    calculations: Sequence[Calculation],
    literal: bool,
) -> tuple[tuple[Variable, ...], tuple[Axis, ...], dict[int, Bins]]:
    """The variables with their bins, the axes, and the bins by the place of their axis."""
    reader = Axes(knowledge, logic, rules, literal)
    calculated = {name for each in calculations for name in each.inputs}
    variables, axes, binned = [], list[Axis](), dict[int, Bins]()
    for variable in knowledge.vocabulary.variables:
        bins = None
        if variable.kind == "measurement":
            node = knowledge.variables[variable.name][1]
            above = map(str, logic.transitive_objects(node, RDFS.subPropertyOf))
            bins = bins_of(above, rules, logic, whole=variable.measure == COUNT)
            # A theory needs an axis, even if its rules read nothing.
            read = not axes or variable.name in calculated or reader.reads(variable.name)
            variable = replace(variable, values=(*bins.names, UNKNOWN), cuts=bins.cuts, read=read)
        variables.append(variable)
        if variable.read:
            binned |= {len(axes): bins} if bins else {}
            axes.append(reader.axis(variable, bins))
    for number, calculation in enumerate(calculations):
        variable = Variable(str(calculation), "calculation", ("false", "true"))
        told = (), (membership(calculation_marker(number)),)
        axes.append(Axis(variable, told, calculation=calculation))
    return tuple(variables), tuple(axes), binned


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


def _marked(rule: Rule, marker: str) -> Rule:
    """With a conclusion that tells that this rule fired."""
    return replace(rule, head=(*rule.head, Atom("class", marker, (image_of(rule),))))


def _values(rule: Rule) -> Iterator[tuple[str, str | float]]:
    for atom in rule.head:
        if atom.kind in ("data", "object") and (value := atom.arguments[-1]).kind != "variable":
            if value.is_number:
                number = float(value.value)
                yield atom.name, int(number) if number.is_integer() else number
            else:
                yield atom.name, value.value if value.kind == "literal" else str(value)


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
        tuple(_values(rule)),
    )
