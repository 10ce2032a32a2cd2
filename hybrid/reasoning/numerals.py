"""Numbers in rules and axioms, written so that Pellet does with them what their author meant."""

from collections.abc import Iterator
from dataclasses import replace

from rdflib import OWL, RDFS, XSD, Graph, Literal, URIRef

from hybrid.ontology.expressions import members
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.rule import NUMBER, SWRLB, Atom, Rule, Term
from hybrid.reasoning.theory import exact_number

_ZERO = Term("literal", "0", str(XSD.integer))
_DOUBLE_ONE = Term("literal", "1.0", str(XSD.double))
_DIVISIONS = [SWRLB + name for name in ("divide", "integerDivide", "mod")]


def with_exact_numbers(rule: Rule) -> Rule:
    """With one spelling for each number, and with arithmetic that Pellet can carry out."""
    body = (each for n, atom in enumerate(rule.body) for each in _runnable(_exact(atom), n))
    return replace(rule, body=tuple(dict.fromkeys(body)), head=tuple(map(_exact, rule.head)))


def use_decimals(graph: Graph, knowledge: Knowledge) -> None:
    """Facts are decimals, which a range of doubles or integers would silently fail to hold."""
    for kind, node in knowledge.variables.values():
        ranges = graph.objects(node, RDFS.range) if kind == "measurement" else ()
        allowed = ~OWL.onProperty / (OWL.someValuesFrom | OWL.allValuesFrom)
        for limited in [*ranges, *graph.objects(node, allowed)]:
            if isinstance(limited, URIRef) and (node, RDFS.range, limited) in graph:
                graph.remove((node, RDFS.range, limited))
                graph.add((node, RDFS.range, XSD.decimal if kind == "measurement" else limited))
            if (limited, OWL.onDatatype, None) in graph:
                graph.set((limited, OWL.onDatatype, XSD.decimal))
            for limit in members(graph, graph.value(limited, OWL.withRestrictions)):
                for facet, number in list(graph.predicate_objects(limit)):
                    if NUMBER.fullmatch(str(number)):
                        decimal = Literal(exact_number(str(number))[0], datatype=XSD.decimal)
                        graph.set((limit, facet, decimal))


def exact_term(term: Term) -> Term:
    """A number in its one spelling, and any other term as it is."""
    return Term("literal", *exact_number(term.value)) if term.is_number else term


def _exact(atom: Atom) -> Atom:
    return replace(atom, arguments=tuple(map(exact_term, atom.arguments)))


def _runnable(atom: Atom, place: int) -> Iterator[Atom]:
    """Pellet takes only whole powers of a decimal, and calls a division by zero inconsistent.

    To it, the root of a negative number is greater than any other.
    """
    last = atom.arguments[-1]
    if atom.predicate in _DIVISIONS and (last.kind == "variable" or last == _ZERO):
        yield Atom("builtin", SWRLB + "notEqual", (last, _ZERO))
    if atom.predicate == SWRLB + "pow" and not (last.is_number and last.value.isdigit()):
        double = replace(last, datatype=str(XSD.double))
        base, power = atom.arguments[1], float(last.value) if last.is_number else 1.0
        if base.kind == "variable" and power < 0:
            yield Atom("builtin", SWRLB + "notEqual", (base, _ZERO))
        if base.kind == "variable" and not power.is_integer():
            yield Atom("builtin", SWRLB + "greaterThanOrEqual", (base, _ZERO))
        if last.kind == "variable":
            double = Term("variable", f"{last.value}_power{place}")
            yield Atom("builtin", SWRLB + "multiply", (double, last, _DOUBLE_ONE))
        atom = replace(atom, arguments=(*atom.arguments[:-1], double))
    yield atom
