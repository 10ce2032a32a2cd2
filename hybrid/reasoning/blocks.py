"""Take a theory apart into small blocks, where that is sure to change none of Pellet's answers.

It is, if the axioms only put named classes under each other and the rules pass nothing but classes
between them. What then follows for an image is what follows from each block in turn.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rdflib import OWL, RDF, RDFS, BNode, Graph, URIRef
from rdflib.term import Node

from hybrid.ontology.expressions import members
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.rule import Atom, Rule
from hybrid.ontology.swrl_rdf import HY
from hybrid.reasoning.bins import Bins
from hybrid.reasoning.conditions import Condition, calculation_of, conditions_of, image_of
from hybrid.reasoning.formulas import Test, mask_of
from hybrid.reasoning.ntriples import spelt
from hybrid.reasoning.theory import IMAGE, TYPE, Axis, Block, Probe, ascii_iri

MAX_PROBED = 4096  # combinations of the facts that one condition reads
_HARMLESS = {
    *(OWL.intersectionOf, OWL.onProperty, OWL.someValuesFrom),
    *(OWL.differentFrom, OWL.distinctMembers, OWL.members),
}
_EVERY_IMAGE = (HY.Image, OWL.Thing)


class Inseparable(Exception):
    """Pellet must see each combination of facts whole."""


class Splitter:
    """`bins` holds the bins of each measurement's axis, by its place."""

    def __init__(
        self, knowledge: Knowledge, logic: Graph, axes: Sequence[Axis], bins: Mapping[int, Bins]
    ) -> None:
        self._logic, self._axes, self._bins = logic, axes, bins
        self._measurements = knowledge.measurements
        self._facts = {*map(URIRef, knowledge.fact_terms), HY.has_coverage}
        self._places = {axis.variable.name: n for n, axis in enumerate(axes)}
        self._terms = knowledge.fact_terms
        self._probed: dict[Condition, int] = {}
        self.probes: list[Probe] = []
        self.probe_rules: list[Rule] = []

    def blocks(self, rules: Sequence[Rule]) -> tuple[Block, ...]:
        """One for each rule and each step up the classes. Raises Inseparable."""
        logic = self._logic
        read = {URIRef(a.predicate) for rule in rules for a in rule.body if a.kind != "class"}
        given = {URIRef(a.predicate) for rule in rules for a in rule.head if a.kind != "class"}
        given |= {*logic.objects(None, OWL.onProperty)}  # type: ignore[arg-type]
        given = {up for each in given for up in self._above(each)}
        if (
            any(axis.exact for axis in self._axes)
            or {each for each in logic.predicates() if str(each).startswith(str(OWL))} - _HARMLESS
            or given & {*read, *self._facts, *logic.subjects(RDF.type, OWL.FunctionalProperty)}
            or any(
                self._domains(each) or [*logic.subjects(RDFS.subPropertyOf, each)]
                for each in self._facts
            )
        ):
            raise Inseparable
        return (*self._told(), *self._hierarchy(), *map(self._block, rules))

    def _told(self) -> Iterator[Block]:
        """The classes that an image is said to be in."""
        yield Block((), (), (), tuple(map(str, _EVERY_IMAGE)))
        for n, axis in enumerate(self._axes):
            for value, lines in enumerate(axis.statements):
                words = (line.split() for line in lines)
                if classes := tuple(each[2][1:-1] for each in words if each[:2] == [IMAGE, TYPE]):
                    yield Block(((n, mask_of([value], len(axis.statements))),), (), (), classes)

    def _hierarchy(self) -> Iterator[Block]:
        for lower, upper in sorted(self._logic.subject_objects(RDFS.subClassOf), key=str):
            if uppers := {*self._classes(upper)} - {*_EVERY_IMAGE}:
                yield Block((), (), (ascii_iri(str(lower)),), _iris(uppers))

    def _classes(self, node: Node) -> Iterator[Node]:
        """The named classes that being in this one implies directly."""
        logic = self._logic
        if not isinstance(node, BNode):
            yield node
        for part in members(logic, logic.value(node, OWL.intersectionOf)):
            yield from self._classes(part)
        for predicate in logic.objects(node, OWL.onProperty):
            yield from self._domains(predicate)

    def _block(self, rule: Rule) -> Block:
        tests, probes, needs = [], [], []
        for condition in conditions_of(rule):
            if condition[0].kind == "class" and condition[0].arguments == (image_of(rule),):
                needs.append(ascii_iri(condition[0].predicate))
            elif test := self._test(condition, rule):
                tests.append(test)
            else:
                probes.append(self._probe(condition, rule))
        gives = {URIRef(atom.predicate) for atom in rule.head if atom.kind == "class"}
        domains = {each for atom in rule.head for each in self._domains(URIRef(atom.predicate))}
        return Block(tuple(tests), tuple(probes), tuple(needs), _iris({*gives, *domains}))

    def _test(self, condition: Condition, rule: Rule) -> Test | None:
        """For a condition that just names a fact's value, or compares it with fixed numbers."""
        atom = condition[0]
        if calculation := calculation_of(condition, self._measurements):
            (name,) = calculation.inputs
            samples = self._bins[self._places[name]].samples
            passing = [n for n, each in enumerate(samples) if calculation.holds({name: each})]
            return self._places[name], mask_of(passing, len(samples) + 1)
        named = atom.arguments[0] == image_of(rule) and atom.arguments[-1].kind == "individual"
        if not (named and atom.predicate in self._terms):
            return None
        axis = self._places[self._terms[atom.predicate]]
        predicate, value = (spelt(URIRef(n)) for n in (atom.predicate, atom.arguments[1].value))
        told = self._axes[axis].statements
        passing = [n for n, lines in enumerate(told) if f"{IMAGE} {predicate} {value} ." in lines]
        return axis, mask_of(passing, len(told))

    def _probe(self, condition: Condition, rule: Rule) -> int:
        if condition not in self._probed:
            below = {
                spelt(each)
                for atom in condition
                for each in self._logic.transitive_subjects(
                    RDFS.subPropertyOf, URIRef(atom.predicate)
                )
                if each
            }
            axes = tuple(
                n
                for n, axis in enumerate(self._axes)
                if any(line.split()[1] in below for lines in axis.statements for line in lines)
            )
            if math.prod(len(self._axes[n].groups) for n in axes) > MAX_PROBED:
                raise Inseparable
            marker, image = f"urn:probe:{len(self.probes)}", (image_of(rule),)
            body = (Atom("class", str(HY.Image), image), *condition)
            self.probe_rules.append(replace(rule, body=body, head=(Atom("class", marker, image),)))
            self._probed[condition] = len(self.probes)
            self.probes.append(Probe(marker, axes))
        return self._probed[condition]

    def _domains(self, predicate: Node) -> set[Node]:
        domains = {d for up in self._above(predicate) for d in self._logic.objects(up, RDFS.domain)}
        return {each for domain in domains for each in self._classes(domain)} - {*_EVERY_IMAGE}

    def _above(self, predicate: Node) -> list[URIRef]:
        above = self._logic.transitive_objects(predicate, RDFS.subPropertyOf)
        return [each for each in above if isinstance(each, URIRef)]


def _iris(nodes: set[Node]) -> tuple[str, ...]:
    return tuple(sorted(ascii_iri(str(each)) for each in nodes))
