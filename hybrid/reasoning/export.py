"""Images' facts and what follows from them, as one file that Protégé opens on its own."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from urllib.parse import unquote

from rdflib import OWL, RDF, RDFS, Graph, Literal, Namespace, URIRef

from hybrid.core.errors import HybridError
from hybrid.core.files import write
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.rule import HOST
from hybrid.ontology.swrl_rdf import ENABLED, add_rule
from hybrid.ontology.xml_writer import PREFIXES
from hybrid.reasoning.answers import Answers
from hybrid.reasoning.axioms import split_disjoint
from hybrid.reasoning.compiler import compile_theory
from hybrid.reasoning.findings import FaultyRules
from hybrid.reasoning.numerals import use_decimals, with_exact_numbers
from hybrid.reasoning.pellet import assertions
from hybrid.reasoning.question import Facts
from hybrid.reasoning.rulebook import Rulebook, told_literally
from hybrid.reasoning.shapes import validate
from hybrid.reasoning.theory import IMAGE

EXPORT = Namespace(f"{HOST}export#")
_ONTOLOGY = URIRef(f"{HOST}export")


def export_owl(rulebook: Rulebook, images: Sequence[tuple[str, Facts]], path: Path) -> None:
    """Write the vocabulary, the rules and an individual for each named image, in RDF/XML."""
    if path.exists() and f'"{_ONTOLOGY}"'.encode() not in path.read_bytes():
        raise HybridError(f"{path} exists, and is not an earlier export. Choose another name.")
    knowledge = Knowledge.load(rulebook.source)
    literal = Answers(compile_theory(knowledge, literal=True))
    statements = [told_literally(literal, facts) for _, facts in images]
    distinct = list(dict.fromkeys(map(tuple, statements)))
    if errors := [each for each in validate(knowledge, distinct) if each.is_error]:
        raise FaultyRules(rulebook.source.rules, errors)
    graph = _ontology(knowledge)
    classes = {knowledge.name(URIRef(iri)): URIRef(iri) for iri in knowledge.entities["class"]}
    classes |= {
        a.name: URIRef(a.predicate)
        for rule in knowledge.rules
        for a in rule.head
        if a.kind == "class" and not a.expression
    }
    verdicts = rulebook.decide_many([facts for _, facts in images])
    taken: set[str] = set()
    for (name, _), told, verdict in zip(images, statements, verdicts, strict=True):
        image = EXPORT[_local_name(name, taken)]
        lines = assertions([told]).replace(f"{IMAGE[:-1]}:0>", f"<{image}>")
        for triple in Graph().parse(data=lines, format="nt"):
            graph.add(tuple(URIRef(unquote(n)) if isinstance(n, URIRef) else n for n in triple))  # type: ignore[arg-type]
        graph.add((image, RDF.type, OWL.NamedIndividual))
        graph.add((image, RDFS.label, Literal(re.sub(r"[\x00-\x1f\ud800-\udfff]", "?", name))))
        graph.add((image, EXPORT.verdict, Literal(verdict.label or verdict.message)))
        for number, step in enumerate(verdict.trace, start=1):
            graph.add((image, EXPORT.fired, Literal(f"{number}. {step.rule}: {step.comment}")))
            for each in (step.concludes, *step.concludes.split(", ")):
                if each in classes and verdict.status != "conflict":
                    graph.add((image, RDF.type, classes[each]))
    write(path, graph.serialize(format="xml"))


def _ontology(knowledge: Knowledge) -> Graph:
    """Everything that was imported, merged. Protégé's reasoner would run a disabled rule."""
    graph = Graph() + knowledge.graph
    use_decimals(graph, knowledge)
    if losers := {loser for _, loser in knowledge.overrides}:  # OWL knows nothing of overriding
        pairs = split_disjoint(graph)
        graph += [(a, OWL.disjointWith, b) for a, b in pairs if losers.isdisjoint((a, b))]
    for prefix, namespace in PREFIXES.items():
        graph.bind(prefix or "hybrid", namespace)
    for header in list(graph.subjects(RDF.type, OWL.Ontology)):
        graph.remove((header, None, None))
    graph.add((_ONTOLOGY, RDF.type, OWL.Ontology))
    for annotation in (EXPORT.verdict, EXPORT.fired, ENABLED):
        graph.add((annotation, RDF.type, OWL.AnnotationProperty))
    for rule in knowledge.rules:
        if rule.enabled:
            add_rule(graph, with_exact_numbers(rule))
    return graph


def _local_name(name: str, taken: set[str]) -> str:
    stem = "image_" + re.sub(r"\W+", "_", PurePath(name).stem.removeprefix("image"), flags=re.ASCII)
    stem = stem.rstrip("_")
    local = f"{stem}-{len(taken) + 1}" if stem in taken else stem
    taken.add(local)
    return local
