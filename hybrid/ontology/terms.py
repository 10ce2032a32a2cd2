"""The statements that give a vocabulary a new class, cue, measurement or context, or move a cut."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Literal as OneOf

from rdflib import OWL, RDF, RDFS, XSD, Literal, URIRef
from rdflib.term import Node

from hybrid.core.errors import UsageError, suggest
from hybrid.core.facts import CERTAINTY, LEVELS, UNKNOWN
from hybrid.core.measures import BY_USER, MEASURES, OF_NO_CUE
from hybrid.ontology.implied import CUE_MEASURES, unknown_class
from hybrid.ontology.knowledge import CUTS, Knowledge
from hybrid.ontology.rule import local_name
from hybrid.ontology.swrl_rdf import HY, Triple
from hybrid.ontology.writer import cue_entities

TermKind = OneOf["class", "cue", "measurement", "context", "cut"]


@dataclass(frozen=True)
class NewTerm:
    """Context has `values`. A cut's name is a cue, and its values are a level and a share."""

    kind: TermKind
    name: str
    values: tuple[str, ...] = ()
    comment: str = ""
    unit: str = ""
    measured_by: str = ""
    measured_on: str = ""

    def __str__(self) -> str:
        if self.kind == "cut":
            return f"a cut of {self.name}: {' from '.join(self.values)}"
        return f"the {self.kind} {self.name}"


def statements_for(term: NewTerm, knowledge: Knowledge) -> tuple[list[Triple], list[Triple]]:
    """What to add, and what to remove."""
    if term.kind != "measurement" and (term.unit or term.measured_by or term.measured_on):
        raise UsageError("Only a measurement has a unit, a measure and a cue that it is taken on.")
    if term.kind == "cut":
        return _cut(term, knowledge)
    if term.kind != "context" and term.values:
        raise UsageError(
            f'A {term.kind} takes only a name, so "{term.values[0]}" was not expected.'
        )
    makers = {"class": _class, "cue": _cue, "measurement": _measurement, "context": _context}
    if term.kind not in makers:
        raise UsageError(f'"{term.kind}" cannot be defined. {suggest(term.kind, [*makers, "cut"])}')
    return makers[term.kind](term, knowledge), []


def _class(term: NewTerm, knowledge: Knowledge) -> list[Triple]:
    node, order = _new(term.name, knowledge), len(knowledge.verdicts) + 1
    return _entity(node, OWL.Class, [(RDFS.subClassOf, HY.Verdict), *_about(term, order)])


def _cue(term: NewTerm, knowledge: Knowledge) -> list[Triple]:
    _check_free(term, knowledge)
    entities = cue_entities(term.name, _about(term, len(knowledge.variables) + 1))
    return [
        triple
        for kind, node, said in entities
        for triple in _entity(_new(local_name(str(node)), knowledge), kind, said)
    ]


def _measurement(term: NewTerm, knowledge: Knowledge) -> list[Triple]:
    node, unknown = _new(term.name, knowledge), _new(unknown_class(term.name), knowledge)
    measure = term.measured_by or (term.name if term.name in MEASURES else BY_USER)
    if measure not in MEASURES:
        raise UsageError(f'There is no measure "{measure}". {suggest(measure, MEASURES)}')
    said = _fact(term, HY.has_measurement, XSD.decimal, knowledge)
    said += [(HY.when_unknown, unknown), (HY.measured_by, Literal(measure))]
    if term.unit:
        said.append((HY.unit, Literal(term.unit)))
    kind = "category" if measure == CERTAINTY else "cue"
    implied = measure in OF_NO_CUE or (kind == "cue" and knowledge.vocabulary.playing("object"))
    if term.measured_on or not implied or measure in CUE_MEASURES:
        said.append((HY.measured_on, _named(kind, term.measured_on, knowledge)))
    return [
        *_entity(node, OWL.DatatypeProperty, said),
        *_entity(unknown, OWL.Class, [(RDFS.subClassOf, HY.Image)]),
    ]


def _context(term: NewTerm, knowledge: Knowledge) -> list[Triple]:
    """A value may be an individual that another fact has too, such as `none`."""
    values = [each for each in dict.fromkeys(term.values) if each != UNKNOWN]
    if not values:
        raise UsageError(f"Give the values that {term.name} can have, such as: summer winter")
    node = _new(term.name, knowledge)
    kind = _new(unknown_class(term.name).removesuffix("Unknown") + "Value", knowledge)
    triples = _entity(node, OWL.ObjectProperty, _fact(term, HY.has_context, kind, knowledge))
    triples += _entity(kind, OWL.Class, [])
    for order, value in enumerate(values, start=1):
        if known := knowledge.names["individual"].get(value):
            triples.append((URIRef(known), RDF.type, kind))
        else:
            said: list[tuple[URIRef, Node]] = [(RDF.type, kind), (HY.order, Literal(order))]
            triples += _entity(_new(value, knowledge), OWL.NamedIndividual, said)
    return triples


def _cut(term: NewTerm, knowledge: Knowledge) -> tuple[list[Triple], list[Triple]]:
    cue = _named("cue", term.name, knowledge)
    level, text = term.values if len(term.values) == 2 else ("", "")
    try:
        share = Decimal(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
    except InvalidOperation:
        share = Decimal("NaN")
    if level.casefold() not in LEVELS[1:] or not share.is_finite():
        raise UsageError(
            f"Give a level and the share at which it starts, as in: {term.name} two 30%"
        )
    place, name = LEVELS.index(level.casefold()) - 1, knowledge.name(cue)
    low, _, high = (0.0, *knowledge.vocabulary[name].cuts, 1.000001)[place : place + 3]
    if not low < float(share) < high:
        raise UsageError(
            f"Level {level} of {name} must start above {100 * low:g}% and below "
            f"{min(100 * high, 100):g}%, to keep the levels in order."
        )
    number = Literal(f"{share.normalize():f}", datatype=XSD.decimal)
    return [(cue, CUTS[place], number)], list(knowledge.graph.triples((cue, CUTS[place], None)))


def _named(kind: str, name: str, knowledge: Knowledge) -> URIRef:
    known = {each: node for each, (own, node) in knowledge.variables.items() if own == kind}
    if name not in known:
        fault = (
            f'There is no {kind} "{name}"' if name else f"Name the {kind} that it is measured on"
        )
        raise UsageError(f"{fault}. {suggest(name, known)}")
    return known[name]


def check_name(name: str) -> str:
    """The name, if rules can spell it."""
    if not re.fullmatch(r"[^\W\d_]\w*", name) or name in ("true", "false"):
        raise UsageError(
            f'"{name}" cannot be a name in a rule. Start with a letter, and write "_" for a space.'
        )
    return name


def _new(name: str, knowledge: Knowledge) -> URIRef:
    check_name(name)
    if (
        any(name in own for own in knowledge.names.values())
        or (HY[name], None, None) in knowledge.graph
    ):
        raise UsageError(
            f'The {knowledge.source.domain} domain has "{name}" already. Choose another name.'
        )
    return HY[name]


def _fact(
    term: NewTerm, parent: URIRef, values: URIRef, knowledge: Knowledge
) -> list[tuple[URIRef, Node]]:
    _check_free(term, knowledge)
    ends = [(RDFS.subPropertyOf, parent), (RDFS.domain, HY.Image), (RDFS.range, values)]
    return [*ends, *_about(term, len(knowledge.variables) + 1)]


def _check_free(term: NewTerm, knowledge: Knowledge) -> None:
    others = set(knowledge.variables) - {term.name}
    if term.name.casefold() in map(str.casefold, others):
        raise UsageError(f'There is a fact "{term.name}" already, in another letter case.')


def _about(term: NewTerm, order: int) -> list[tuple[URIRef, Node]]:
    sentence = " ".join(term.comment.split())
    return [*[(RDFS.comment, Literal(sentence))] * bool(sentence), (HY.order, Literal(order))]


def _entity(node: URIRef, kind: URIRef, said: Iterable[tuple[URIRef, Node]]) -> list[Triple]:
    return [(node, RDF.type, kind), *((node, *each) for each in said)]
