"""OWL class expressions in a graph, and how they read in the syntax of Protégé's editor."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from rdflib import OWL, RDF, BNode, Graph, Literal
from rdflib.term import Node

from hybrid.core.errors import HybridError
from hybrid.ontology.rule import local_name

MAX_DEPTH = 50
MAX_PARTS = 100_000
_JOINERS = {OWL.intersectionOf: " and ", OWL.unionOf: " or "}
_RESTRICTIONS = {
    OWL.hasValue: "value",
    OWL.someValuesFrom: "some",
    OWL.allValuesFrom: "only",
    OWL.cardinality: "exactly",
    OWL.qualifiedCardinality: "exactly",
    OWL.minCardinality: "min",
    OWL.minQualifiedCardinality: "min",
    OWL.maxCardinality: "max",
    OWL.maxQualifiedCardinality: "max",
    OWL.hasSelf: "Self",
}
FACETS = {"minInclusive": ">=", "minExclusive": ">", "maxInclusive": "<=", "maxExclusive": "<"}
_LINKS = (
    *(RDF.first, RDF.rest, *_JOINERS, *_RESTRICTIONS, OWL.oneOf, OWL.complementOf),
    *(OWL.inverseOf, OWL.onProperty, OWL.onClass, OWL.onDatatype),
)


def check_nesting(graph: Graph, source: str) -> None:
    """RDF lets an expression hold itself, or use a part twice at each level and so explode."""
    inside: dict[Node, list[tuple[Node, bool]]] = {}
    for link in _LINKS:
        for whole, part in graph.subject_objects(link):
            if isinstance(part, BNode):
                inside.setdefault(whole, []).append((part, link not in (RDF.first, RDF.rest)))
    order = TopologicalSorter({node: [part for part, _ in own] for node, own in inside.items()})
    try:
        parts_first = list(order.static_order())
    except CycleError:
        raise HybridError(f"{source}: an expression contains itself. Write it again.") from None
    depths: dict[Node, int] = {}
    sizes: dict[Node, int] = {}
    for node in parts_first:
        own = inside.get(node, [])
        depths[node] = max((depths[part] + nests for part, nests in own), default=0)
        sizes[node] = 1 + sum(sizes[part] for part, _ in own)
        if depths[node] > MAX_DEPTH or sizes[node] > MAX_PARTS:
            raise HybridError(
                f"{source}: an expression is nested too deeply. The limit is {MAX_DEPTH} levels "
                f"and {MAX_PARTS:,} parts. Simplify it."
            )


def members(graph: Graph, head: Node | None) -> list[Node]:
    """The items of an RDF list. A list that loops ends where it meets itself."""
    items: dict[Node, Node] = {}
    while head is not None and head not in items:
        if (first := graph.value(head, RDF.first)) is None:
            break
        items[head] = first
        head = graph.value(head, RDF.rest)
    return list(items.values())


def parts(graph: Graph, node: Node) -> Iterator[Node]:
    """The node, and all that it leads to through unnamed nodes."""
    seen, waiting = {node}, [node]
    while waiting:
        yield (current := waiting.pop())
        if isinstance(current, BNode):
            new = [each for each in graph.objects(current) if each not in seen]
            seen.update(new)
            waiting += dict.fromkeys(new)


def describe(graph: Graph, node: Node) -> str:
    """A class expression as Protégé's editor shows it."""
    if not isinstance(node, BNode):
        return str(node) if isinstance(node, Literal) else local_name(str(node))

    def inner(part: Node) -> str:
        text = describe(graph, part)
        closed = any((part, each, None) in graph for each in (OWL.oneOf, OWL.onDatatype))
        return f"({text})" if isinstance(part, BNode) and not closed else text

    said: dict[Node, Node] = dict(graph.predicate_objects(node))
    for predicate, joiner in _JOINERS.items():
        if predicate in said:
            return joiner.join(map(inner, members(graph, said[predicate])))
    if OWL.oneOf in said:
        return f"{{{', '.join(map(inner, members(graph, said[OWL.oneOf])))}}}"
    for predicate, word in ((OWL.complementOf, "not"), (OWL.inverseOf, "inverse")):
        if predicate in said:
            return f"{word} {inner(said[predicate])}"
    if OWL.onDatatype in said:
        limits = [f"{FACETS.get(facet, facet)} {limit}" for facet, limit in facets(graph, node)]
        return f"{inner(said[OWL.onDatatype])}[{', '.join(limits)}]"
    for predicate, word in _RESTRICTIONS.items():
        if predicate in said and OWL.onProperty in said:
            of = f" {inner(said[OWL.onClass])}" if OWL.onClass in said else ""
            return f"{inner(said[OWL.onProperty])} {word} {inner(said[predicate])}{of}"
    return "..."


def facets(graph: Graph, datatype: Node) -> list[tuple[str, Node]]:
    """The limits of a restricted datatype, such as ("minInclusive", 2)."""
    return [
        (local_name(str(facet)), limit)
        for each in members(graph, graph.value(datatype, OWL.withRestrictions))
        for facet, limit in graph.predicate_objects(each)
    ]
