"""A domain's files as one whole: what they name, what facts can be about, and the rules."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from rdflib import OWL, RDF, RDFS, Graph, URIRef
from rdflib.term import Node

from hybrid.core.errors import HybridError
from hybrid.core.facts import LEVELS, UNKNOWN, Kind, Variable, Vocabulary
from hybrid.ontology.builtins import BUILT_INS
from hybrid.ontology.implied import add_implied_terms
from hybrid.ontology.loader import Document, read_document, with_imports
from hybrid.ontology.rule import HYBRID, SWRLB, Atom, AtomKind, Rule, local_name
from hybrid.ontology.source import OntologyFiles
from hybrid.ontology.swrl_rdf import EQUALITY_FORMS, HY, text_of

DEFAULT_CUTS = (0.05, 0.2, 0.5)
CUTS = (HY.one_from, HY.two_from, HY.three_from)
CUE_PROPERTIES = ("level", "at_least", "at_most")
PARENTS: dict[Kind, URIRef] = {
    "category": HY.has_category,
    "measurement": HY.has_measurement,
    "context": HY.has_context,
}
_DECLARATIONS = {"class": OWL.Class, "object": OWL.ObjectProperty, "data": OWL.DatatypeProperty}


@dataclass(frozen=True)
class Knowledge:
    source: OntologyFiles
    documents: tuple[Document, ...]
    missing: tuple[str, ...]  # a message for each import that was not found
    graph: Graph

    @classmethod
    def load(cls, source: OntologyFiles) -> "Knowledge":
        own = [read_document(path, content) for path, content in source.contents.items()]
        documents, missing = with_imports(own)
        graph = Graph()
        for document in documents:
            graph += document.graph
        add_implied_terms(graph, documents)
        return cls(source, tuple(documents), tuple(missing), graph)

    @cached_property
    def entities(self) -> dict[str, set[str]]:
        """The declared IRIs of each kind: class, object, data and individual."""
        graph = self.graph
        nodes = {kind: set(graph.subjects(RDF.type, form)) for kind, form in _DECLARATIONS.items()}
        nodes["individual"] = {
            node
            for node, form in graph.subject_objects(RDF.type)
            if form == OWL.NamedIndividual or form in nodes["class"]
        }
        nodes["class"].add(OWL.Thing)
        return {
            kind: {str(node) for node in found if isinstance(node, URIRef)}
            for kind, found in nodes.items()
        }

    @cached_property
    def names(self) -> dict[str, dict[str, str]]:
        """For each kind, the IRIs by local name. Of two with one name, ours is meant."""
        return {
            kind: {
                local_name(iri): iri
                for iri in sorted(iris, key=lambda iri: (iri.startswith(HYBRID), iri))
            }
            for kind, iris in self.entities.items()
        }

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(self.resolve(rule) for each in self.documents for rule in each.rules)

    def resolve(self, rule: Rule) -> Rule:
        """Give each name that was typed without a namespace the IRI of what it refers to."""
        body, head = (tuple(map(self._resolve, atoms)) for atoms in (rule.body, rule.head))
        return replace(rule, body=body, head=head)

    def _resolve(self, atom: Atom) -> Atom:
        terms = tuple(
            replace(term, value=self._find("individual", term.value) or term.value)
            if term.kind == "individual"
            else term
            for term in atom.arguments
        )
        if atom.kind != "builtin" and atom.predicate not in EQUALITY_FORMS:
            kinds: list[AtomKind] = ["class"] if len(terms) == 1 else ["object", "data"]
            for kind in kinds:
                if iri := self._find(kind, atom.predicate):
                    return Atom(kind, iri, terms)
            if atom.name in BUILT_INS and len(terms) > 1:  # as Protégé's Rules view prints them
                return Atom("builtin", SWRLB + atom.name, terms)
        return replace(atom, arguments=terms)

    def _find(self, kind: str, iri: str) -> str | None:
        return iri if iri in self.entities[kind] else self.names[kind].get(local_name(iri))

    def name(self, node: Node) -> str:
        """What users call it: the local name, unless that had to be respelt to be legal."""
        return text_of(self.graph, node, HY.spelling) or local_name(str(node))

    @cached_property
    def variables(self) -> dict[str, tuple[Kind, URIRef]]:
        """Each variable's kind, and its individual (a cue) or property (the others)."""
        graph = self.graph
        found: dict[Kind, set[Node]] = {"cue": set(self._instances(HY.Cue))}
        for kind, parent in PARENTS.items():
            found[kind] = set(graph.subjects(RDFS.subPropertyOf, parent)) - {parent}
        return {
            self.name(node): (kind, node)
            for kind, nodes in found.items()
            for node in self._ordered(nodes)
        }

    @cached_property
    def measurements(self) -> dict[str, str]:
        """The name of each measurement, by the IRI of its property."""
        pairs = self.variables.items()
        return {str(node): name for name, (kind, node) in pairs if kind == "measurement"}

    def values(self, name: str) -> dict[str, URIRef]:
        """The individuals that a cue, category or context can have as its value."""
        return self._values[name]

    @cached_property
    def _values(self) -> dict[str, dict[str, URIRef]]:
        finite = (name for name, (kind, _) in self.variables.items() if kind != "measurement")
        return {name: self._read_values(name) for name in finite}

    def _read_values(self, name: str) -> dict[str, URIRef]:
        kind, node = self.variables[name]
        if kind == "cue":
            return {level: HY[level] for level in LEVELS}
        ranges = [
            set(self._instances(each))
            for each in self.graph.objects(node, RDFS.range)
            if each != OWL.Thing
        ]
        shared = set.intersection(*filter(None, ranges)) if any(ranges) else set()
        if not shared:
            raise HybridError(
                f'{self._file_of(node)}: "{name}" has no values. Give the property a class as its '
                "range, with an individual for each value."
            )
        values = {self.name(each): each for each in self._ordered(shared - {HY.unknown})}
        return (
            values | {UNKNOWN: HY.unknown} if kind == "context" or HY.unknown in shared else values
        )

    @cached_property
    def value_classes(self) -> set[str]:
        """The IRIs of the classes, such as Shape, that hold facts' values and so no image."""
        graph = self.graph
        ranges = {
            each for _, node in self.variables.values() for each in graph.objects(node, RDFS.range)
        }
        kinds = (graph.transitive_subjects(RDFS.subClassOf, each) for each in ranges - {OWL.Thing})
        return {str(kind) for own in kinds for kind in own}

    def cue_property(self, name: str, suffix: str) -> URIRef:
        local = f"{local_name(self.variables[name][1])}_{suffix}"
        return URIRef(self.names["object"].get(local, HYBRID + local))

    @cached_property
    def fact_terms(self) -> dict[str, str]:
        """The IRI of each property or class that states a fact, with its variable's name."""
        terms = {}
        for name, (kind, node) in self.variables.items():
            own = (
                [self.cue_property(name, each) for each in CUE_PROPERTIES]
                if kind == "cue"
                else [node]
            )
            for term in (*own, *self.graph.objects(node, HY.when_unknown)):
                terms[str(term)] = name
        return terms

    @cached_property
    def verdicts(self) -> dict[str, URIRef]:
        """The classes directly under Verdict. A class under one of those is a step towards it."""
        graph = self.graph
        under = set(graph.subjects(RDFS.subClassOf, HY.Verdict)) - {HY.Verdict, OWL.Nothing}
        top = {
            each
            for each in under
            if not any(
                (each, RDFS.subClassOf, other) in graph and self._yields(each, other)
                for other in under - {each}
            )
        }
        return {self.name(each): each for each in self._ordered(top)}

    @cached_property
    def overrides(self) -> list[tuple[URIRef, URIRef]]:
        """Each class with each that it overrides, directly or through others."""
        stated = Graph()
        for pair in self.graph.subject_objects(HY.overrides):
            winner, loser = (URIRef(self._find("class", str(each)) or str(each)) for each in pair)
            stated.add((winner, HY.overrides, loser))
        pairs = stated.subject_objects(HY.overrides * "+")  # type: ignore[operator]
        return sorted({(URIRef(str(winner)), URIRef(str(loser))) for winner, loser in pairs})

    @cached_property
    def doubts(self) -> list[str]:
        """The classes that make a verdict uncertain: Doubt, and those under it."""
        if HY.Doubt in self.verdicts.values():
            return []
        under = self.graph.transitive_subjects(RDFS.subClassOf, HY.Doubt)
        return sorted(self.name(each) for each in under if each)

    def _yields(self, lower: Node, upper: Node) -> bool:
        """Of two classes that inference has put under each other, the numbered one stays."""
        mutual = (upper, RDFS.subClassOf, lower) in self.graph
        return not mutual or self._ordered({lower, upper})[0] == upper

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Measurements have no bins yet: those follow from the rules."""
        if not self.verdicts:
            raise HybridError(
                f"{self.source.rules}: the {self.source.domain} domain has no classes. "
                "Make each class that a verdict can have a subclass of Verdict."
            )
        background = [
            name
            for name, node in self.verdicts.items()
            if text_of(self.graph, node, HY.background) == "true"
        ]
        variables = tuple(map(self._variable, self.variables))
        exclusive, palette = (
            "true" in map(str, self.graph.objects(None, each))
            for each in (HY.exclusive_cues, HY.palette)
        )
        return Vocabulary(
            self.source.domain,
            variables,
            tuple(self.verdicts),
            min(background, default=None),
            exclusive,
            palette,
        )

    def _variable(self, name: str) -> Variable:
        kind, node = self.variables[name]
        values = () if kind == "measurement" else tuple(self.values(name))
        cuts = self._cuts(node) if kind == "cue" else ()
        comment, measure, unit, role = (
            text_of(self.graph, node, each)
            for each in (RDFS.comment, HY.measured_by, HY.unit, HY.role)
        )
        cue = self.name(on) if (on := self.graph.value(node, HY.measured_on)) else ""
        return Variable(name, kind, values, cuts, comment, measure, cue, unit, role)

    def _cuts(self, cue: Node) -> tuple[float, ...]:
        given = [sorted(map(str, self.graph.objects(cue, cut))) for cut in CUTS]
        try:
            cuts = [
                float(*texts) if texts else usual
                for texts, usual in zip(given, DEFAULT_CUTS, strict=True)
            ]
        except (TypeError, ValueError):
            cuts = [0.0]
        if not all(low < high for low, high in pairwise([0, *cuts, 1.000001])):
            raise HybridError(
                f'{self._file_of(cue)}: the cuts of "{self.name(cue)}" are '
                f"{', '.join(' and '.join(texts) or 'unset' for texts in given)}. Give one_from, "
                "two_from and three_from one rising share each, such as 0.05, 0.2 and 0.5."
            )
        return tuple(cuts)

    def _instances(self, kind: Node) -> list[Node]:
        kinds = self.graph.transitive_subjects(RDFS.subClassOf, kind)
        return [node for each in kinds for node in self.graph.subjects(RDF.type, each)]

    def _ordered(self, nodes: set[Node]) -> list[URIRef]:
        def place(node: Node) -> tuple[float, str]:
            order = text_of(self.graph, node, HY.order)
            return int(order) if order.isdecimal() else float("inf"), str(node)

        return sorted((node for node in nodes if isinstance(node, URIRef)), key=place)

    def _file_of(self, node: Node) -> str:
        return str(next(each.path for each in self.documents if (node, None, None) in each.graph))
