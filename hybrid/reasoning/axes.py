"""What Pellet is told of an image for each value of each variable."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rdflib import OWL, RDF, RDFS, Graph, URIRef

from hybrid.core.facts import LEVELS, Variable
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.rule import Rule
from hybrid.ontology.swrl_rdf import HY
from hybrid.reasoning.bins import Bins
from hybrid.reasoning.ntriples import spelt
from hybrid.reasoning.theory import IMAGE, TYPE, Axis, ascii_iri, membership, number_statement


class Axes:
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

    def reads(self, measurement: str) -> bool:
        """Whether anything reads a measurement's number, or tests that it has none."""
        node = self._knowledge.variables[measurement][1]
        return self._is_read(node, None) or any(
            (str(each), None) in self._read
            or {*self._logic.predicates(None, each)}
            or {*self._logic.objects(each)} - {OWL.Class, HY.Image}
            for each in self._knowledge.graph.objects(node, HY.when_unknown)
        )

    def axis(self, variable: Variable, bins: Bins | None) -> Axis:
        """The statements for each of the variable's choices. A measurement has `bins`."""
        name, exact = variable.name, None
        node = self._knowledge.variables[name][1]
        if bins:
            read = self._is_read(node, None)
            told = [(number_statement(ascii_iri(node), each),) * read for each in bins.samples]
            unknown = sorted(self._knowledge.graph.objects(node, HY.when_unknown), key=str)
            told.append(tuple(membership(ascii_iri(str(each))) for each in unknown))
            exact = ascii_iri(node) if bins.exact or self._literal else None
        elif variable.kind == "cue":
            told = [tuple(self._cue(name, node, rank)) for rank in range(len(LEVELS))]
        else:
            values = self._knowledge.values(name)
            told = [tuple(self._said(node, [values.get(v, HY.unknown)])) for v in variable.choices]
            tested = HY.unknown in self._logic.objects(node, ~OWL.onProperty / OWL.hasValue)
            if tested or (str(node), str(HY.unknown)) in self._read:
                variable = replace(variable, values=variable.choices)
        return Axis(variable, tuple(told), exact)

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
            yield f"{IMAGE} <{HY.has_coverage}> {coverage} ."
            yield f"{coverage} {TYPE} <{HY.Coverage}> ."
            yield f"{coverage} <{HY.has_object}> {spelt(cue)} ."
            yield f"{coverage} <{HY.has_coverage_level}> {spelt(levels[rank])} ."

    def _said(self, predicate: URIRef, values: Iterable[URIRef]) -> Iterator[str]:
        for value in values:
            if self._is_read(predicate, str(value)):
                yield f"{IMAGE} {spelt(predicate)} {spelt(value)} ."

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
