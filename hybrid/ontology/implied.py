"""Terms that every domain has, whether or not its files declare them."""

from collections.abc import Sequence

from rdflib import OWL, RDF, RDFS, XSD, Graph, Literal, URIRef

from hybrid.core.facts import COUNT, COVERAGE
from hybrid.ontology.loader import Document, read_document
from hybrid.ontology.rule import local_name
from hybrid.ontology.source import CORE, digest, read_source
from hybrid.ontology.swrl_rdf import HY

CUE_MEASURES = {
    COVERAGE: "The share of the area that {} covers, from 0 to 1.",
    COUNT: "How many separate patches of {} show.",
}


def add_implied_terms(graph: Graph, documents: Sequence[Document]) -> None:
    """A name that the files use for something of their own is left to them."""
    _add_core(graph, documents)
    concluded = {atom.name for each in documents for rule in each.rules for atom in rule.head}
    declared = {local_name(str(each)): each for each in graph.subjects(RDF.type)}
    kinds = graph.transitive_subjects(RDFS.subClassOf, HY.Cue)
    cues = [cue for kind in kinds for cue in graph.subjects(RDF.type, kind)]
    for cue in cues:
        for measure, sentence in CUE_MEASURES.items():
            name = f"{local_name(str(cue))}_{measure}"
            node = declared.get(name, HY[name])
            free = name not in declared or (node, RDF.type, OWL.DatatypeProperty) in graph
            own = (node, RDFS.subPropertyOf, HY.has_measurement) in graph or name in concluded
            if free and not own:
                graph.add((node, RDF.type, OWL.DatatypeProperty))
                graph.add((node, RDFS.subPropertyOf, HY.has_measurement))
                graph.set((node, RDFS.range, XSD.decimal))
                graph.set((node, RDFS.comment, Literal(sentence.format(local_name(str(cue))))))
                graph.set((node, HY.measured_by, Literal(measure)))
                graph.set((node, HY.measured_on, cue))
    for node in list(graph.subjects(RDFS.subPropertyOf, HY.has_measurement)):
        name = unknown_class(local_name(str(node)))
        if (node, HY.when_unknown, None) not in graph and name not in {*declared, *concluded}:
            graph.add((node, HY.when_unknown, HY[name]))
            graph.add((HY[name], RDF.type, OWL.Class))


def unknown_class(measurement: str) -> str:
    """The name of the class of images that lack a measurement, such as Mud_Count_Unknown."""
    return "_".join(word[:1].upper() + word[1:] for word in (*measurement.split("_"), "Unknown"))


def _add_core(graph: Graph, documents: Sequence[Document]) -> None:
    """A workspace keeps the copy of the core that it was made with, which may be an older one."""
    if digest(read_source(CORE)) not in {digest(each.content) for each in documents}:
        known = set(graph.subjects(RDF.type))
        core = read_document(CORE).graph
        graph += [each for each in core if isinstance(each[0], URIRef) and each[0] not in known]
