"""Pellet answers for many images at once, which is sound only if they cannot see each other."""

from collections.abc import Iterator
from dataclasses import replace

from rdflib import OWL, RDF, RDFS, URIRef

from hybrid.ontology.expressions import describe
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.rule import SAME_AS, Atom, Rule, Term, local_name
from hybrid.ontology.swrl_rdf import HY
from hybrid.reasoning.findings import RuleFinding

_OF_COVERAGE = {str(each) for each in (HY.Coverage, HY.has_object, HY.has_coverage_level)}
_BETWEEN_LEVELS = {str(each) for each in (HY.at_least, HY.at_most)}
_OF_SHARED = {*_OF_COVERAGE, *_BETWEEN_LEVELS, *map(str, (HY.Level, HY.Cue, HY["rank"]))}


def leaks(rule: Rule, knowledge: Knowledge) -> Iterator[tuple[str, str]]:
    """Every individual in a rule must be reached forwards from the image that it is about."""
    image = rule.head[0].arguments[0]
    links = [atom for atom in rule.body if atom.kind == "object"]
    shared = {atom.arguments[1] for atom in links}
    shared |= {atom.arguments[0] for atom in rule.body if atom.predicate in _OF_SHARED}
    shared |= {atom.arguments[0] for atom in rule.body if atom.predicate in knowledge.value_classes}
    for atom in rule.head:
        subject = atom.arguments[0]
        if subject != image or subject in shared or subject.kind != "variable":
            yield (
                "untied_variable",
                f"it concludes {atom}, but {subject} is not the image, so this could reach "
                "other images. Conclude about the image alone.",
            )
            return
    reached = {image}
    for _ in links:
        for atom in links:
            start, end = atom.arguments
            if atom.predicate in (*_BETWEEN_LEVELS, SAME_AS) and {start, end} & reached:
                reached |= {term for term in (start, end) if term.kind == "variable"}
            elif (
                start in reached
                and end.kind == "variable"
                and local_name(atom.predicate) != "differentFrom"
            ):
                reached.add(end)
    subjects = [atom.arguments[0] for atom in rule.body if atom.kind in ("class", "object", "data")]
    loose = [
        each for each in dict.fromkeys(subjects) if each.kind == "variable" and each not in reached
    ]
    corrected, fixes = rule, {}
    for term in loose:
        said = {atom.predicate for atom in rule.body if atom.arguments[0] == term}
        if term in {atom.arguments[1] for atom in links if atom.arguments[0] in loose}:
            continue  # tying its owner ties it too
        if said & _OF_COVERAGE:
            tie = Atom("object", str(HY.has_coverage), (image, term))
            first = next(n for n, atom in enumerate(corrected.body) if term in atom.arguments)
            corrected = replace(
                corrected, body=(*corrected.body[:first], tie, *corrected.body[first:])
            )
            fixes[term] = f"Add {tie}."
        else:
            corrected = replace(corrected, body=_renamed(corrected.body, term, image))
            fixes[term] = f"Write {image} for {term}."
    for term in fixes or loose:
        fix = f"{fixes[term]} Corrected: {corrected.swrl}" if fixes else "Remove it."
        yield (
            "untied_variable",
            f"{term} is not tied to the image, so this rule could read another image's "
            f"{_read_through(term, rule, knowledge)}. {fix}",
        )


def leaking_axioms(knowledge: Knowledge) -> list[RuleFinding]:
    """Images share their levels and values, so nothing may flow from an image into those."""
    graph = knowledge.graph
    facts = [*map(URIRef, knowledge.fact_terms), HY.has_coverage]
    facts += [URIRef(a.predicate) for r in knowledge.rules for a in r.head if a.kind == "object"]
    linked = {
        up for each in facts for up in graph.transitive_objects(each, RDFS.subPropertyOf) if up
    }
    linked -= {OWL.topObjectProperty, OWL.topDataProperty}
    faults = []
    for each in sorted(linked, key=str):
        name = describe(graph, each)
        if (None, OWL.inverseOf, each) in graph or (each, OWL.inverseOf, None) in graph:
            faults.append(f"the inverse of {name}")
        for kind in (OWL.SymmetricProperty, OWL.InverseFunctionalProperty):
            if (each, RDF.type, kind) in graph:
                faults.append(f"{name} as a {describe(graph, kind)}")
        for restriction in graph.subjects(OWL.onProperty, each):
            filler = graph.value(restriction, OWL.allValuesFrom)
            closed = (filler, OWL.oneOf, None) in graph or (each, RDFS.range, filler) in graph
            if filler is not None and not closed:
                faults.append(f'"{describe(graph, restriction)}"')
    faults += [f"the key of {describe(graph, each)}" for each in graph.subjects(OWL.hasKey)]
    return [
        RuleFinding(
            "leaking_axiom",
            f"{knowledge.source.rules}: {fault} could carry a conclusion from one image to "
            'another. Remove it, or say the same with "some", "value" or a rule.',
        )
        for fault in faults
    ]


def _renamed(atoms: tuple[Atom, ...], old: Term, new: Term) -> tuple[Atom, ...]:
    renamed = (
        replace(atom, arguments=tuple(new if term == old else term for term in atom.arguments))
        for atom in atoms
    )
    return tuple(dict.fromkeys(renamed))


def _read_through(term: Term, rule: Rule, knowledge: Knowledge) -> str:
    for atom in rule.body:
        if atom.arguments[0] == term:
            if atom.predicate == str(HY.has_object) and atom.arguments[1].kind == "individual":
                return str(atom.arguments[1])
            if atom.predicate in knowledge.fact_terms:
                return knowledge.fact_terms[atom.predicate]
    return "facts"
