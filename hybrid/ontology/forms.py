"""Functional syntax and OWL/XML are two spellings of one tree. Both are read into it here."""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from rdflib import OWL, RDF, RDFS, XSD, BNode, Literal, URIRef
from rdflib.term import Node

_PREFIXES = {"owl": str(OWL), "rdf": str(RDF), "rdfs": str(RDFS), "xsd": str(XSD)}
_XML = "{http://www.w3.org/XML/1998/namespace}"
_TOKEN = re.compile(
    rb"""\#[^\n]* | \s+
    | (?P<open>\w*)\s*\(
    | (?P<close>\))
    | "(?P<text>(?:[^"\\]|\\.)*+)"(?:\s*\^\^\s*(?P<type><[^>]*>|[^\s()]+)|@(?P<language>[\w-]+))?
    | (?P<word><[^>]*>|[^\s()<"=]++|[<"])""",
    re.VERBOSE | re.DOTALL,
)
ENTITIES = {
    "Class": OWL.Class,
    "ObjectProperty": OWL.ObjectProperty,
    "DataProperty": OWL.DatatypeProperty,
    "AnnotationProperty": OWL.AnnotationProperty,
    "NamedIndividual": OWL.NamedIndividual,
    "Datatype": RDFS.Datatype,
}


@dataclass
class Form:
    """Such as SubClassOf(:A :B). `start` and `end` are byte offsets, in Functional syntax only."""

    name: str
    items: list["Form | Node"] = field(default_factory=list)
    start: int = 0
    end: int = 0


def read_functional(content: bytes) -> Form:
    """The file's Ontology form."""
    prefixes, stack = dict(_PREFIXES), [Form("")]
    for match in _TOKEN.finditer(content, 3 * content.startswith(b"\xef\xbb\xbf")):
        token = {
            name: text.decode() for name, text in match.groupdict().items() if text is not None
        }
        if "open" in token:
            stack.append(Form(token["open"], start=match.start()))
        elif "close" in token:
            form = stack.pop()
            form.end = match.end()
            if form.name == "Ontology":
                return form
            if form.name == "Prefix":
                prefixes[str(form.items[0]).removesuffix(":")] = str(form.items[1])
            stack[-1].items += [form] if form.name else form.items  # HasKey has bare brackets
        elif "text" in token:
            text = re.sub(r"\\(.)", r"\1", token["text"], flags=re.DOTALL)
            datatype = _expand(token["type"], prefixes) if "type" in token else None
            stack[-1].items.append(_literal(text, datatype, token.get("language")))
        elif word := token.get("word"):
            plain = word.isdecimal() or (stack[-1].name == "Prefix" and word.endswith(":"))
            stack[-1].items.append(Literal(word) if plain else _expand(word, prefixes))
    raise ValueError(f"{stack[-1].name or 'Ontology'}( is never closed")


def read_owl_xml(root: Element) -> Form:
    """The Ontology form of an OWL/XML file."""
    base = root.get(f"{_XML}base") or root.get("ontologyIRI", "")
    prefixes = _PREFIXES | {
        each.get("name", ""): each.get("IRI", "") for each in root.iterfind("{*}Prefix")
    }

    def absolute(iri: str) -> URIRef:
        return URIRef(iri if re.match(r"[A-Za-z][\w+.-]*:", iri) else base + iri)

    def read(element: Element, parent: str) -> list[Form | Node]:
        name, text, said = element.tag.rpartition("}")[2], element.text or "", element.attrib
        if name == "Literal":
            return [_literal(text, said.get("datatypeIRI"), said.get(f"{_XML}lang"))]
        if name == "AnonymousIndividual":
            return [BNode(said["nodeID"])]
        if name in ("IRI", "AbbreviatedIRI"):
            return [absolute(text.strip()) if name == "IRI" else _expand(text.strip(), prefixes)]
        items: list[Form | Node] = [absolute(text.strip())] if name == "Import" else []
        items += [absolute(said[key]) for key in ("IRI", "facet") if key in said]
        items += [_expand(said[key], prefixes) for key in ("abbreviatedIRI",) if key in said]
        items += [Literal(said[key]) for key in ("cardinality",) if key in said]
        items += [item for child in element for item in read(child, name)]
        flat = name == "FacetRestriction" or (name in ENTITIES and parent != "Declaration")
        return items if flat else [Form(name, items)]

    names = [
        URIRef(root.attrib[key]) for key in ("ontologyIRI", "versionIRI") if key in root.attrib
    ]
    axioms = [item for each in root if not each.tag.endswith("}Prefix") for item in read(each, "")]
    return Form("Ontology", [*names, *axioms])


def _expand(word: str, prefixes: dict[str, str]) -> Node:
    if word.startswith("<") and word.endswith(">"):
        return URIRef(word[1:-1])
    prefix, _, name = word.partition(":") if ":" in word else ("", "", word)
    if prefix == "_":
        return BNode(name)
    if prefix not in prefixes or word in '<"':
        raise ValueError(f"{word} is not a name with a declared prefix")
    return URIRef(prefixes[prefix] + name)


def _literal(text: str, datatype: object, language: str | None) -> Literal:
    if language or datatype is None or str(datatype) == str(RDF.PlainLiteral):
        return Literal(text, lang=language or None)
    return Literal(text, datatype=str(datatype), normalize=False)
