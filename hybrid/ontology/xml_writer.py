"""RDF/XML as Protégé lays it out: one block per entity or rule, so that diffs stay small."""

from collections.abc import Iterable, Sequence
from xml.sax.saxutils import escape, quoteattr

from rdflib import OWL, RDF, RDFS, Literal, URIRef
from rdflib.term import Node

from hybrid.ontology.rule import HYBRID, Atom, Rule
from hybrid.ontology.swrl_rdf import ATOM_FORMS, ENABLED, EQUALITY_FORMS, SWRL, term_node

PREFIXES = {
    "": HYBRID,
    "rdf": str(RDF),
    "rdfs": str(RDFS),
    "owl": str(OWL),
    "swrl": str(SWRL),
    "swrla": ENABLED.removesuffix("isRuleEnabled"),
}
INDENT = "    "
Lines = list[str]


def document(blocks: Iterable[Lines]) -> str:
    """A whole RDF/XML file of these blocks."""
    names = [f'xmlns{":" if name else ""}{name}="{iri}"' for name, iri in PREFIXES.items()]
    header = "\n     ".join(names)
    body = "".join("\n" + "\n".join(indented(block)) + "\n" for block in blocks)
    return f'<?xml version="1.0"?>\n<rdf:RDF {header}>\n{body}</rdf:RDF>\n'


def entity(kind: URIRef, iri: str, said: Iterable[tuple[URIRef, Node]] = ()) -> Lines:
    """The block that declares an entity, with what is said of it."""
    lines = [statement(predicate, value) for predicate, value in said]
    return element(tag(kind), lines, f" rdf:about={quoteattr(iri)}")


def collection(predicate: URIRef, items: Iterable[Lines]) -> Lines:
    """A property whose value is a list of blocks."""
    lines = [line for item in items for line in item]
    return element(tag(predicate), lines, ' rdf:parseType="Collection"')


def rule_block(rule: Rule) -> Lines:
    """A rule with its name, sentence and switch."""
    lines = [statement(RDFS.label, Literal(rule.name))]
    if rule.comment:
        lines.append(statement(RDFS.comment, Literal(rule.comment)))
    lines.append(statement(ENABLED, Literal(rule.enabled)))
    lines += collection(SWRL.body, map(_atom, rule.body))
    lines += collection(SWRL.head, map(_atom, rule.head))
    return element("swrl:Imp", lines)


def element(name: str, lines: Lines, attributes: str = "") -> Lines:
    """An XML element round these lines."""
    if not lines:
        return [f"<{name}{attributes}/>"]
    return [f"<{name}{attributes}>", *indented(lines), f"</{name}>"]


def indented(lines: Lines) -> Lines:
    """The lines, one level deeper."""
    return [INDENT + line for line in lines]


def statement(predicate: URIRef, value: Node) -> str:
    """One property and its value."""
    name = tag(predicate)
    if not isinstance(value, Literal):
        return f"<{name} rdf:resource={quoteattr(str(value))}/>"
    datatype = f" rdf:datatype={quoteattr(value.datatype)}" if value.datatype else ""
    return f"<{name}{datatype}>{escape(value)}</{name}>"


def tag(iri: str) -> str:
    """An IRI as an XML name."""
    prefix = next(name for name, namespace in PREFIXES.items() if str(iri).startswith(namespace))
    return f"{prefix}:{iri.removeprefix(PREFIXES[prefix])}".lstrip(":")


def _atom(atom: Atom) -> Lines:
    terms = [term_node(term) for term in atom.arguments]
    form, link = ATOM_FORMS[atom.kind]
    lines = [] if atom.predicate in EQUALITY_FORMS else [statement(link, URIRef(atom.predicate))]
    if atom.kind == "builtin":
        lines += _list(SWRL.arguments, terms)
    else:
        lines += map(statement, (SWRL.argument1, SWRL.argument2), terms)
    return element(tag(EQUALITY_FORMS.get(atom.predicate, form)), lines)


def _list(predicate: URIRef, items: Sequence[Node]) -> Lines:
    """Spelt out, because the short form of a list cannot hold literals."""
    if not items:
        return [statement(predicate, RDF.nil)]
    cell = [statement(RDF.first, items[0]), *_list(RDF.rest, items[1:])]
    return element(tag(predicate), element("rdf:List", cell))
