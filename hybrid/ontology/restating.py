"""Add and remove statements in a file, and where that can be done, leave every other byte."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import groupby

from rdflib import OWL, RDF, Graph, URIRef

from hybrid.core.errors import HybridError
from hybrid.ontology import xml_writer as xml
from hybrid.ontology.dialects import RdfXml, Turtle
from hybrid.ontology.loader import Document, read_document
from hybrid.ontology.rule import local_name
from hybrid.ontology.swrl_rdf import HY, Triple
from hybrid.ontology.swrl_text import OVERRIDES, format_overrides
from hybrid.ontology.syntax import parse_graph

_DESCRIPTION = URIRef(f"{RDF}Description")


def restate(
    document: Document, add: Collection[Triple], remove: Collection[Triple] = ()
) -> Document:
    """The result is read back, and must hold exactly the rules and statements that were meant."""
    remove = [each for each in remove if each in document.graph and each not in add]
    add = [each for each in add if each not in document.graph]
    if not (add or remove):
        return document
    splice = {"swrl": _in_text, "rdfxml": _in_rdf_xml, "turtle": _in_turtle}.get(document.syntax)
    for attempt in filter(None, (splice, _rewritten if document.syntax != "swrl" else None)):
        with suppress(HybridError):
            edited = read_document(document.path, attempt(document, add, remove))
            graph = edited.graph
            if (
                len(graph) == len(document.graph) + len(add) - len(remove)
                and all(each in graph for each in add)
                and {each.swrl for each in edited.rules} == {each.swrl for each in document.rules}
            ):
                return edited
    raise HybridError(f"{document.path}: this change cannot be written safely. Make it in Protégé.")


def _in_text(document: Document, add: list[Triple], remove: list[Triple]) -> bytes:
    """Rule text can state nothing but overrides."""
    text = document.content.decode()
    kept = re.sub(rf"(?m)^[ \t]*{OVERRIDES}.*>.*\n?", "", text)
    stated = {*document.graph, *add} - {*remove}
    lines = format_overrides((str(a), str(b)) for a, link, b in stated if link == HY.overrides)
    return (kept + _as_file(document, "\n" * (kept[-1:] not in "\n") + lines).decode()).encode()


def _in_rdf_xml(document: Document, add: list[Triple], remove: list[Triple]) -> bytes:
    content = document.content
    for subject, predicate, value in remove:
        about = rf'rdf:about="[^"]*\b{re.escape(local_name(str(subject)))}"[^>]*(?<!/)>'
        tag, said = local_name(str(predicate)), re.escape(local_name(str(value)))
        line = rf'\s*<(?:\w+:)?{tag}\b(?:[^>]*\b{said}"\s*/>|[^>]*(?<!/)>[^<]*</[^>]*>)'
        pattern = rf"({about}(?:(?!rdf:about=).)*?){line}".encode()
        content = re.sub(pattern, rb"\1", content, count=1, flags=re.DOTALL)
    dialect, blocks = RdfXml(content), []
    for subject, triples in groupby(add, key=lambda each: each[0]):
        said_of = [(URIRef(str(predicate)), value) for _, predicate, value in triples]
        kinds = [
            value for link, value in said_of if link == RDF.type and str(value).startswith(str(OWL))
        ]
        rest = [pair for pair in said_of if pair not in [(RDF.type, each) for each in kinds[:1]]]
        entity = xml.entity(URIRef(str(kinds[0])) if kinds else _DESCRIPTION, str(subject), rest)
        blocks.append("\n" + "\n".join(xml.indented(dialect.standalone(entity))) + "\n")
    return content[: dialect.end] + _as_file(document, "".join(blocks)) + content[dialect.end :]


def _in_turtle(document: Document, add: list[Triple], remove: list[Triple]) -> bytes:
    dialect = Turtle(document.content)
    lines = (f"{' '.join(map(dialect.name, triple))} .\n" for triple in add)
    return document.content + _as_file(document, "\n" + "".join(lines))


def _rewritten(document: Document, add: list[Triple], remove: list[Triple]) -> bytes:
    graph: Graph = parse_graph(document.content, document.syntax, document.path)
    graph += add
    graph -= remove
    return serialized(graph, document.syntax)


def serialized(graph: Graph, syntax: str) -> bytes:
    """Turtle stays Turtle, and any other syntax becomes RDF/XML."""
    try:
        return graph.serialize(format="turtle" if syntax == "turtle" else "xml").encode()
    except Exception as error:  # rdflib reads IRIs that it will not write, and raises just this
        raise HybridError(str(error)) from error


def _as_file(document: Document, text: str) -> bytes:
    return text.replace("\n", "\r\n" if b"\r\n" in document.content else "\n").encode()
