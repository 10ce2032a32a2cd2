"""From forms to RDF, after the W3C's "OWL 2 Mapping to RDF Graphs" and SWRL's RDF syntax."""

from collections.abc import Sequence
from itertools import pairwise

from rdflib import OWL, RDF, RDFS, XSD, BNode, Graph, Literal, URIRef
from rdflib.term import Node

from hybrid.ontology.forms import ENTITIES, Form
from hybrid.ontology.swrl_rdf import SWRL, add_list

_PAIRS = {
    "SubClassOf": RDFS.subClassOf,
    "DatatypeDefinition": OWL.equivalentClass,
    "InverseObjectProperties": OWL.inverseOf,
    **{f"Sub{kind}PropertyOf": RDFS.subPropertyOf for kind in ("Object", "Data", "Annotation")},
    **{f"{kind}PropertyDomain": RDFS.domain for kind in ("Object", "Data", "Annotation")},
    **{f"{kind}PropertyRange": RDFS.range for kind in ("Object", "Data", "Annotation")},
    "EquivalentClasses": OWL.equivalentClass,
    "EquivalentObjectProperties": OWL.equivalentProperty,
    "EquivalentDataProperties": OWL.equivalentProperty,
    "SameIndividual": OWL.sameAs,
}
_GROUPS = {
    "DisjointClasses": (OWL.AllDisjointClasses, OWL.members),
    "DisjointObjectProperties": (OWL.AllDisjointProperties, OWL.members),
    "DisjointDataProperties": (OWL.AllDisjointProperties, OWL.members),
    "DifferentIndividuals": (OWL.AllDifferent, OWL.distinctMembers),
}
_ATOMS = {
    "ClassAtom": (SWRL.ClassAtom, SWRL.classPredicate),
    "DataRangeAtom": (SWRL.DataRangeAtom, SWRL.dataRange),
    "ObjectPropertyAtom": (SWRL.IndividualPropertyAtom, SWRL.propertyPredicate),
    "DataPropertyAtom": (SWRL.DatavaluedPropertyAtom, SWRL.propertyPredicate),
}
_EQUALITIES = {
    **dict.fromkeys(("SameIndividualAtom", "SameAsAtom"), SWRL.SameIndividualAtom),
    **dict.fromkeys(
        ("DifferentIndividualsAtom", "DifferentFromAtom"), SWRL.DifferentIndividualsAtom
    ),
}
_CARDINALITIES = {
    "MinCardinality": (OWL.minCardinality, OWL.minQualifiedCardinality),
    "MaxCardinality": (OWL.maxCardinality, OWL.maxQualifiedCardinality),
    "ExactCardinality": (OWL.cardinality, OWL.qualifiedCardinality),
}


def to_graph(ontology: Form) -> Graph:
    """The statements that an Ontology form makes."""
    mapper = _Mapper()
    names = [item for item in ontology.items if not isinstance(item, Form)]
    header = names[0] if names else BNode()
    mapper.say(header, (RDF.type, OWL.Ontology), *((OWL.versionIRI, each) for each in names[1:]))
    mapper.annotate(header, ontology)
    for form in _arguments(ontology):
        if isinstance(form, Form) and form.name == "Import":
            mapper.say(header, (OWL.imports, mapper.node(form.items[0])))
        elif isinstance(form, Form):
            mapper.axiom(form)
    return mapper.graph


def _arguments(form: Form) -> list[Form | Node]:
    return [item for item in form.items if getattr(item, "name", "") != "Annotation"]


class _Mapper:
    def __init__(self) -> None:
        self.graph = Graph()

    def say(self, subject: Node, *said: tuple[Node, Node]) -> Node:
        for predicate, value in said:
            self.graph.add((subject, predicate, value))
        return subject

    def annotate(self, subject: Node, form: Form) -> None:
        for item in form.items:
            if isinstance(item, Form) and item.name == "Annotation":
                predicate, value = map(self.node, _arguments(item))
                self.say(subject, (predicate, value))

    def list_of(self, items: Sequence[Node], kind: URIRef | None = None) -> Node:
        return add_list(self.graph, list(items), kind)

    def axiom(self, form: Form) -> None:
        name, arguments = form.name, _arguments(form)
        first = arguments[0]
        if name == "Declaration" and isinstance(first, Form):
            self.say(self.node(first.items[0]), (RDF.type, ENTITIES[first.name]))
            return
        nodes = [self.node(each) for each in arguments]
        if name == "DLSafeRule":
            rule = self.say(
                BNode(), (RDF.type, SWRL.Imp), (SWRL.body, nodes[-2]), (SWRL.head, nodes[-1])
            )
            self.annotate(rule, form)
        elif getattr(first, "name", "") in ("ObjectPropertyChain", "SubObjectPropertyChain"):
            self.say(nodes[1], (OWL.propertyChainAxiom, nodes[0]))
        elif name in _PAIRS:
            for one, other in pairwise(nodes):
                self.say(one, (_PAIRS[name], other))
        elif name in _GROUPS:
            self.say(BNode(), (RDF.type, _GROUPS[name][0]), (_GROUPS[name][1], self.list_of(nodes)))
        elif name in ("DisjointUnion", "HasKey"):
            link = OWL.hasKey if name == "HasKey" else OWL.disjointUnionOf
            self.say(nodes[0], (link, self.list_of(nodes[1:])))
        elif name == "ClassAssertion":
            self.say(nodes[1], (RDF.type, nodes[0]))
        elif name.startswith("Negative"):
            target = OWL.targetValue if "Data" in name else OWL.targetIndividual
            links = (OWL.assertionProperty, OWL.sourceIndividual, target)
            self.say(
                BNode(), (RDF.type, OWL.NegativePropertyAssertion), *zip(links, nodes, strict=True)
            )
        elif name.endswith("Assertion"):
            inverted = (
                self.graph.value(nodes[0], OWL.inverseOf) if isinstance(first, Form) else None
            )
            self.graph.add(
                (nodes[2], inverted, nodes[1]) if inverted else (nodes[1], nodes[0], nodes[2])
            )
        elif name.endswith(("ObjectProperty", "DataProperty")):
            self.say(nodes[0], (RDF.type, OWL[name.replace("Object", "").replace("Data", "")]))
        else:
            raise ValueError(f"{name} is not an OWL 2 axiom")

    def node(self, item: Form | Node) -> Node:
        if not isinstance(item, Form):
            return item
        name, nodes = item.name, [self.node(each) for each in item.items]
        if name in ("Variable", "IndividualVariable", "LiteralVariable"):
            return self.say(nodes[0], (RDF.type, SWRL.Variable))
        if name in ("Body", "Head"):
            return self.list_of(nodes, SWRL.AtomList)
        if name.endswith("PropertyChain"):
            return self.list_of(nodes)
        said = self._atom(name, nodes) if name.endswith("Atom") else self._expression(name, nodes)
        return self.say(BNode(), *said)

    def _atom(self, name: str, nodes: list[Node]) -> list[tuple[Node, Node]]:
        numbered = (SWRL.argument1, SWRL.argument2)
        if name in _EQUALITIES:
            return [(RDF.type, _EQUALITIES[name]), *zip(numbered, nodes, strict=True)]
        if name in _ATOMS:
            kind, link = _ATOMS[name]
            return [(RDF.type, kind), *zip((link, *numbered), nodes, strict=False)]
        arguments = self.list_of(nodes[1:])
        return [(RDF.type, SWRL.BuiltinAtom), (SWRL.builtin, nodes[0]), (SWRL.arguments, arguments)]

    def _expression(self, name: str, nodes: list[Node]) -> list[tuple[Node, Node]]:
        of_data = name.startswith("Data")
        word = name.removeprefix("Object").removeprefix("Data")
        link = word[:1].lower() + word[1:]
        whole = (RDF.type, RDFS.Datatype if of_data else OWL.Class)
        if word == "InverseOf":
            return [(OWL.inverseOf, nodes[0])]
        if word in ("IntersectionOf", "UnionOf", "OneOf"):
            return [whole, (OWL[link], self.list_of(nodes))]
        if word == "ComplementOf":
            return [whole, (OWL.datatypeComplementOf if of_data else OWL.complementOf, nodes[0])]
        if name == "DatatypeRestriction":
            limits = [
                self.say(BNode(), pair) for pair in zip(nodes[1::2], nodes[2::2], strict=True)
            ]
            return [whole, (OWL.onDatatype, nodes[0]), (OWL.withRestrictions, self.list_of(limits))]
        said: list[tuple[Node, Node]] = [(RDF.type, OWL.Restriction)]
        if word in _CARDINALITIES:
            count = Literal(str(nodes[0]), datatype=XSD.nonNegativeInteger)
            said += [(OWL.onProperty, nodes[1]), (_CARDINALITIES[word][len(nodes) > 2], count)]
            return said + [
                (OWL.onDataRange if of_data else OWL.onClass, each) for each in nodes[2:]
            ]
        if word in ("SomeValuesFrom", "AllValuesFrom", "HasValue", "HasSelf"):
            value = Literal(True) if word == "HasSelf" else nodes[1]
            return [*said, (OWL.onProperty, nodes[0]), (OWL[link], value)]
        raise ValueError(f"{name} is not an OWL 2 expression")
