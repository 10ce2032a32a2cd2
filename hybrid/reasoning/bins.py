"""A measurement's bins, with an edge at each number that a rule or axiom compares it with."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rdflib import OWL, XSD, Graph, URIRef

from hybrid.ontology.expressions import facets
from hybrid.ontology.rule import NUMBER, SWRLB, Rule, Term

# For each test of `x` against a number: whether the edge is at the number, or just above it.
_ABOVE = {
    **dict.fromkeys(("lessThan", "greaterThanOrEqual", "minInclusive", "maxExclusive"), (False,)),
    **dict.fromkeys(("greaterThan", "lessThanOrEqual", "minExclusive", "maxInclusive"), (True,)),
    **dict.fromkeys(("equal", "notEqual"), (False, True)),
}
Edge = tuple[float, bool]


@dataclass(frozen=True)
class Bins:
    names: tuple[str, ...]
    cuts: tuple[float, ...]
    samples: tuple[float, ...]  # a number inside each bin
    exact: bool  # something other than a comparison reads the number, so bins do not suffice

    @classmethod
    def at(cls, found: Iterable[Edge], *, exact: bool = False, whole: bool = False) -> "Bins":
        """With these edges. `whole` says that the measurement is a count."""
        if whole:
            finite = (edge for edge in found if math.isfinite(edge[0]))
            found = [
                (math.floor(n) + 1.0 if above else math.ceil(n) + 0.0, False) for n, above in finite
            ]
        edges = sorted({edge for edge in found if (0.0, False) < edge < (math.inf, False)})
        spans = list(pairwise([None, *edges, None]))
        return cls(
            tuple(_name(*span) for span in spans),
            tuple(math.nextafter(each, math.inf) if above else each for each, above in edges),
            (0.0, *(n for n, _ in edges)) if whole else tuple(_sample(*span) for span in spans),
            exact,
        )

    @classmethod
    def between(cls, cuts: Iterable[float], *, whole: bool = False) -> "Bins":
        """From `cuts` again, in which an edge above a number is the float that follows it."""
        pairs = ((cut, math.nextafter(cut, 0)) for cut in cuts)
        edges = [
            (below, True) if len(repr(below)) < len(repr(cut)) else (cut, False)
            for cut, below in pairs
        ]
        return cls.at(edges, whole=whole)


def bins_of(predicates: Iterable[str], rules: Sequence[Rule], graph: Graph, *, whole: bool) -> Bins:
    """`predicates` are the measurement's property and those above it."""
    found = [
        edge
        for predicate in predicates
        for edge in (*_in_rules(predicate, rules), *_in_axioms(URIRef(predicate), graph))
    ]
    return Bins.at(filter(None, found), exact=None in found, whole=whole)


def _in_rules(predicate: str, rules: Sequence[Rule]) -> Iterable[Edge | None]:
    for rule in rules:
        for atom in rule.body:
            if atom.predicate != predicate:
                continue
            value = atom.arguments[1]
            if value.kind == "literal":
                yield from _edges("equal", value)
                continue
            for other in rule.atoms:
                if other is atom or value not in other.arguments:
                    continue
                test, (first, *rest) = other.predicate.removeprefix(SWRLB), other.arguments
                if test not in _ABOVE:
                    yield None
                elif first == value:
                    yield from _edges(test, rest[0])
                else:
                    yield from (edge and (edge[0], not edge[1]) for edge in _edges(test, first))


def _in_axioms(predicate: URIRef, graph: Graph) -> Iterable[Edge | None]:
    if any(graph.objects(predicate, OWL.equivalentProperty | ~OWL.equivalentProperty)):
        yield None
    for restriction in graph.subjects(OWL.onProperty, predicate):
        allowed = graph.value(restriction, OWL.someValuesFrom) or restriction
        limits = facets(graph, allowed)
        if not limits or graph.value(allowed, OWL.onDatatype) != XSD.decimal:
            yield None
        for facet, limit in limits:
            yield from _edges(facet, Term("literal", str(limit)))


def _edges(test: str, bound: Term) -> list[Edge | None]:
    if test not in _ABOVE or bound.kind != "literal" or not NUMBER.fullmatch(bound.value):
        return [None]
    return [(float(bound.value), above) for above in _ABOVE[test]]


def _name(low: Edge | None, high: Edge | None) -> str:
    if low and high:
        if low[0] == high[0]:
            return f"exactly {low[0]:.15g}"
        return f"{'over ' * low[1]}{low[0]:.15g} to {'under ' * (not high[1])}{high[0]:.15g}"
    if low:
        return f"over {low[0]:.15g}" if low[1] else f"{low[0]:.15g} or more"
    return f"{'up to' if high[1] else 'under'} {high[0]:.15g}" if high else "known"


def _sample(low: Edge | None, high: Edge | None) -> float:
    start = low[0] if low else 0.0
    return (start + high[0]) / 2 if high else 2 * start + 1
