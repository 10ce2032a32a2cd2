"""The ontology's axioms: those that Pellet is given, and those that can show in a trace."""

from collections.abc import Iterator
from itertools import combinations

from rdflib import OWL, RDF, RDFS, BNode, Graph, URIRef
from rdflib.term import Node

from hybrid.ontology.expressions import describe, members, parts
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.swrl_rdf import ENABLED, HY, SWRL, add_list, text_of
from hybrid.reasoning.numerals import use_decimals
from hybrid.reasoning.theory import Clause, ascii_iri

_ANNOTATIONS = (
    RDFS.label,
    RDFS.comment,
    RDFS.seeAlso,
    RDFS.isDefinedBy,
    OWL.versionInfo,
    OWL.deprecated,
    ENABLED,
)
_NOT_LOGIC = (OWL.Ontology, OWL.Axiom, OWL.Annotation, OWL.AnnotationProperty, SWRL.Variable)
_TRIVIAL = (OWL.Thing, OWL.topObjectProperty, OWL.topDataProperty)
_INCLUSIONS = (
    RDFS.subClassOf,
    RDFS.subPropertyOf,
    OWL.equivalentClass,
    OWL.equivalentProperty,
    OWL.sameAs,
)
_UNSPOKEN = (HY.Image, HY.Verdict, HY.Doubt, OWL.Thing)


def logic_of(knowledge: Knowledge, *, examples: bool = False) -> Graph:
    """The axioms without annotations, and as a rule without the images that the file holds.

    Experts try rules on example images, and the SWRLTab writes its inferences about them back.
    """
    graph = knowledge.graph
    annotations = {*_ANNOTATIONS, *graph.subjects(RDF.type, OWL.AnnotationProperty)}
    kinds = {
        each
        for top in (HY.Image, HY.Coverage)
        for each in graph.transitive_subjects(RDFS.subClassOf, top)
    }
    facts = (
        *map(URIRef, knowledge.fact_terms),
        HY.has_coverage,
        HY.has_object,
        HY.has_coverage_level,
    )
    dropped = {node for kind in _NOT_LOGIC for node in graph.subjects(RDF.type, kind)}
    if not examples:
        dropped |= {node for kind in kinds for node in graph.subjects(RDF.type, kind)}
        dropped |= {node for each in facts for node in graph.subjects(each)}
    logic = Graph()
    for subject, predicate, value in graph:
        trivial = value == subject or value in _TRIVIAL or subject == OWL.Nothing
        if not (
            subject in dropped
            or predicate in annotations
            or (trivial and predicate in (*_INCLUSIONS, RDFS.domain, RDFS.range))
        ):
            logic.add((subject, predicate, value))
    use_decimals(logic, knowledge)
    # Without this, differentFrom on values would never fire, and never say so.
    for name, (kind, _) in knowledge.variables.items():
        values: list[Node] = (
            [*knowledge.values(name).values()] if kind in ("category", "context") else []
        )
        if len(values) > 1:
            logic.add((distinct := BNode(), RDF.type, OWL.AllDifferent))
            logic.add((distinct, OWL.distinctMembers, add_list(logic, values)))
    return logic


def split_disjoint(logic: Graph) -> list[tuple[Node, Node]]:
    """Take the disjointness of classes out of the graph, and return its pairs."""
    pairs = set(logic.subject_objects(OWL.disjointWith))
    logic.remove((None, OWL.disjointWith, None))
    for node in list(logic.subjects(RDF.type, OWL.AllDisjointClasses)):
        pairs.update(combinations(members(logic, logic.value(node, OWL.members)), 2))
        logic.remove((node, None, None))
    for whole, items in list(logic.subject_objects(OWL.disjointUnionOf)):
        pairs.update(combinations(members(logic, items), 2))
        logic.remove((whole, OWL.disjointUnionOf, items))
        logic.add((whole, OWL.equivalentClass, union := BNode()))
        logic.add((union, RDF.type, OWL.Class))
        logic.add((union, OWL.unionOf, items))
    ordered = (sorted(pair, key=lambda node: describe(logic, node)) for pair in pairs)
    return sorted({(a, b) for a, b in ordered}, key=lambda pair: [describe(logic, n) for n in pair])


def spell_out_equivalences(logic: Graph) -> None:
    """Pellet fires a rule on a class for its subclasses, but not always for an equivalent one."""
    for a, b in list(logic.subject_objects(OWL.equivalentClass)):
        if (
            isinstance(a, URIRef)
            and isinstance(b, URIRef)
            and (a, RDF.type, RDFS.Datatype) not in logic
        ):
            logic.remove((a, OWL.equivalentClass, b))
            logic += [(a, RDFS.subClassOf, b), (b, RDFS.subClassOf, a)]


def axiom_clauses(
    knowledge: Knowledge, logic: Graph, disjoint: list[tuple[Node, Node]]
) -> list[Clause]:
    """An unnamed class gets a name in `logic`, so that Pellet reports its members."""
    clauses = []

    def named(node: Node) -> str:
        if isinstance(node, BNode):
            marker = URIRef(f"urn:axiom:{len(logic)}")
            logic.add((marker, RDF.type, OWL.Class))
            logic.add((marker, OWL.equivalentClass, node))
            node = marker
        return ascii_iri(str(node))

    for lower, upper, word in sorted(
        _inclusions(logic), key=lambda each: [describe(logic, n) for n in each[:2]]
    ):
        low, high = describe(logic, lower), describe(logic, upper)
        reads, needs = mentions(knowledge, logic, lower)
        needs = (*needs, *_implying(knowledge, logic, lower))
        defined = word == "EquivalentTo" and isinstance(lower, BNode)
        comment = text_of(knowledge.graph, upper, RDFS.comment) if defined else ""
        clauses.append(
            Clause(
                f"definition of {high}" if defined else f"{low} is a kind of {high}",
                "axiom",
                f"{high} {word} {low}" if defined else f"{low} {word} {high}",
                comment or f"Whatever is {low} is {high}.",
                when=(named(upper if defined else lower),),
                reads=reads,
                needs=needs,
                gives=(knowledge.name(upper),),
            )
        )
    for pair in disjoint:
        a, b = (describe(logic, each) for each in pair)
        needs = tuple(name for each in pair for name in mentions(knowledge, logic, each)[1])
        name, sentence = f"{a} excludes {b}", f"Nothing is both {a} and {b}."
        when = tuple(map(named, pair))
        clauses.append(
            Clause(name, "disjoint", f"{a} DisjointWith {b}", sentence, when, (), needs, ())
        )
    for winner, loser in knowledge.overrides:
        a, b = knowledge.name(winner), knowledge.name(loser)
        name, sentence = f"{a} overrides {b}", f"{b} gives way to {a}."
        when = ascii_iri(winner), ascii_iri(loser)
        clauses.append(Clause(name, "override", name, sentence, when, (), (a, b), ()))
    return clauses


def _implying(knowledge: Knowledge, logic: Graph, node: Node) -> list[str]:
    """The classes whose members are said to have a property that this expression asks for."""
    asked = {each for part in parts(logic, node) for each in logic.objects(part, OWL.onProperty)}
    return sorted(
        knowledge.name(lower)
        for lower, upper in (logic.subject_objects(RDFS.subClassOf) if asked else ())
        if isinstance(lower, URIRef) and not asked.isdisjoint(parts(logic, upper))
    )


def mentions(
    knowledge: Knowledge, logic: Graph, node: Node
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The variables that a class expression reads, and the other names in it."""
    found = {each for each in parts(logic, node) if isinstance(each, URIRef)}
    reads = {knowledge.fact_terms.get(str(each)) for each in found}
    reads |= {name for name, (_, own) in knowledge.variables.items() if own in found}
    names = {knowledge.name(each) for each in found if str(each) in knowledge.entities["class"]}
    return tuple(name for name in knowledge.variables if name in reads), tuple(sorted(names))


def _inclusions(logic: Graph) -> Iterator[tuple[Node, URIRef, str]]:
    """Each way in which an axiom puts an image into a named class, less the shortcuts."""
    stated = dict.fromkeys(logic.subject_objects(RDFS.subClassOf), "SubClassOf")
    for a, b in logic.subject_objects(OWL.equivalentClass):
        stated |= {(a, b): "EquivalentTo", (b, a): "EquivalentTo"}
    for lower, upper in list(stated):
        for part in members(logic, logic.value(upper, OWL.intersectionOf)):
            stated[lower, part] = "SubClassOf"
    above: dict[Node, set[Node]] = {}
    for lower, upper in stated:
        if isinstance(upper, URIRef):
            above.setdefault(lower, set()).add(upper)
    for (lower, upper), word in stated.items():
        between = (mid for mid in above.get(lower, ()) if upper in above.get(mid, ()))
        if (
            isinstance(upper, URIRef)
            and upper not in _UNSPOKEN
            and all((mid, lower) in stated or (upper, mid) in stated for mid in between)
        ):
            yield lower, upper, word
