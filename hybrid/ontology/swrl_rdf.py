"""Rules to and from their RDF form."""

from dataclasses import replace

from rdflib import RDF, RDFS, BNode, Graph, Literal, Namespace, URIRef
from rdflib.term import Node

from hybrid.core.errors import HybridError
from hybrid.ontology.expressions import describe, members
from hybrid.ontology.rule import (
    DIFFERENT_FROM,
    HYBRID,
    SAME_AS,
    Atom,
    AtomKind,
    Rule,
    Term,
    local_name,
)

HY = Namespace(HYBRID)
SWRL = Namespace("http://www.w3.org/2003/11/swrl#")
ENABLED = URIRef("http://swrl.stanford.edu/ontologies/3.3/swrla.owl#isRuleEnabled")
VARIABLES = "urn:swrl:var#"
Triple = tuple[Node, Node, Node]

# For each kind of atom: its RDF type, and the property that leads to its predicate.
ATOM_FORMS: dict[AtomKind, tuple[URIRef, URIRef]] = {
    "class": (SWRL.ClassAtom, SWRL.classPredicate),
    "data": (SWRL.DatavaluedPropertyAtom, SWRL.propertyPredicate),
    "object": (SWRL.IndividualPropertyAtom, SWRL.propertyPredicate),
    "builtin": (SWRL.BuiltinAtom, SWRL.builtin),
    "range": (SWRL.DataRangeAtom, SWRL.dataRange),
}
EQUALITY_FORMS = {SAME_AS: SWRL.SameIndividualAtom, DIFFERENT_FROM: SWRL.DifferentIndividualsAtom}


def read_rules(graph: Graph, *, source: str) -> dict[Node, Rule]:
    """Each rule by its node, in the file's order. A rule with no name is given one."""
    rules = {}
    for number, node in enumerate(graph.subjects(RDF.type, SWRL.Imp, unique=True), start=1):
        fallback = local_name(node) if isinstance(node, URIRef) else f"rule_{number}"
        rule = Rule(
            text_of(graph, node, RDFS.label) or fallback,
            body=(),
            head=(),
            comment=text_of(graph, node, RDFS.comment),
            enabled=text_of(graph, node, ENABLED).lower() not in ("false", "0"),
        )
        where = f'{source}, rule "{rule.name}"'
        body, head = (
            tuple(_atom(graph, each, where) for each in members(graph, graph.value(node, side)))
            for side in (SWRL.body, SWRL.head)
        )
        rules[node] = replace(rule, body=body, head=head)
    return rules


def text_of(graph: Graph, node: Node, annotation: URIRef) -> str:
    """An annotation's text; of several languages, English or the untagged one."""
    texts = [each for each in graph.objects(node, annotation) if str(each).strip()]
    texts.sort(key=lambda each: ((getattr(each, "language", "") or "en")[:2] != "en", str(each)))
    return str(texts[0]).strip() if texts else ""


def remove_rule(graph: Graph, node: Node) -> None:
    """Take a rule and its atoms out of the graph."""
    for side in (SWRL.body, SWRL.head):
        for atom in _remove_list(graph, graph.value(node, side)):
            _remove_list(graph, graph.value(atom, SWRL.arguments))
            graph.remove((atom, None, None))
    graph.remove((node, None, None))


def add_rule(graph: Graph | set[Triple], rule: Rule) -> None:
    """State a rule in SWRL's RDF form."""
    node = BNode()
    graph.add((node, RDF.type, SWRL.Imp))
    graph.add((node, RDFS.label, Literal(rule.name)))
    graph.add((node, RDFS.comment, Literal(rule.comment)))
    graph.add((node, ENABLED, Literal(rule.enabled)))
    for side, atoms in ((SWRL.body, rule.body), (SWRL.head, rule.head)):
        nodes = [_add_atom(graph, atom) for atom in atoms]
        graph.add((node, side, add_list(graph, nodes, SWRL.AtomList)))


def add_list(graph: Graph | set[Triple], items: list[Node], kind: URIRef | None = None) -> Node:
    """State an RDF list, and return its first cell."""
    rest: Node = RDF.nil
    for item in reversed(items):
        cell = BNode()
        if kind:
            graph.add((cell, RDF.type, kind))
        graph.add((cell, RDF.first, item))
        graph.add((cell, RDF.rest, rest))
        rest = cell
    return rest


def predicate_node(atom: Atom) -> Node:
    """The class, property or expression that an atom tests."""
    return BNode(atom.predicate[2:]) if atom.expression else URIRef(atom.predicate)


def term_node(term: Term) -> Node:
    """A rule's variable, individual or literal as an RDF node."""
    if term.kind == "literal":
        return Literal(term.value, datatype=term.datatype or None, normalize=False)
    return URIRef(VARIABLES + term.value if term.kind == "variable" else term.value)


def _atom(graph: Graph, node: Node, where: str) -> Atom:
    listed = members(graph, graph.value(node, SWRL.arguments))
    numbered = [graph.value(node, SWRL.argument1), graph.value(node, SWRL.argument2)]
    terms = tuple(_term(graph, each) for each in listed or numbered if each is not None)
    types = set(graph.objects(node, RDF.type))
    has_literal = any(term.kind == "literal" for term in terms)
    for iri, form in EQUALITY_FORMS.items():
        if form in types and len(terms) == 2:
            return Atom("object", iri, terms)
    for kind, (form, link) in ATOM_FORMS.items():
        predicate = graph.value(node, link)
        # Some tools leave atoms untyped. Object and data atoms are then told by their value.
        fits = form in types or (not types and kind != ("object" if has_literal else "data"))
        if fits and predicate is not None and (terms or kind == "builtin"):
            if isinstance(predicate, BNode):
                return Atom(kind, f"_:{predicate}", terms, describe(graph, predicate))
            return Atom(kind, str(predicate), terms)
    raise HybridError(f"{where}: one of its atoms is incomplete. Write it again in Protégé.")


def _term(graph: Graph, node: Node) -> Term:
    if isinstance(node, Literal):
        return Term("literal", str(node), str(node.datatype or ""))
    if (node, RDF.type, SWRL.Variable) in graph or str(node).startswith("urn:swrl"):
        return Term("variable", local_name(str(node)))
    return Term("individual", str(node))


def _add_atom(graph: Graph | set[Triple], atom: Atom) -> Node:
    node = BNode()
    terms = [term_node(term) for term in atom.arguments]
    for variable in atom.variables:
        graph.add((term_node(variable), RDF.type, SWRL.Variable))
    if atom.predicate in EQUALITY_FORMS:
        graph.add((node, RDF.type, EQUALITY_FORMS[atom.predicate]))
    else:
        form, link = ATOM_FORMS[atom.kind]
        graph.add((node, RDF.type, form))
        graph.add((node, link, predicate_node(atom)))
    if atom.kind == "builtin":
        graph.add((node, SWRL.arguments, add_list(graph, terms)))
    else:
        for link, term in zip((SWRL.argument1, SWRL.argument2), terms, strict=False):
            graph.add((node, link, term))
    return node


def _remove_list(graph: Graph, cell: Node | None) -> list[Node]:
    items = members(graph, cell)
    for _ in items:
        rest = graph.value(cell, RDF.rest)
        graph.remove((cell, None, None))
        cell = rest
    return items
