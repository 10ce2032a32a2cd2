"""From a file's bytes to an RDF graph, in any syntax that Protégé saves without loss."""

import logging
import re
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

from rdflib import Graph

from hybrid.core import markup
from hybrid.core.errors import HybridError
from hybrid.ontology.expressions import check_nesting
from hybrid.ontology.forms import read_functional, read_owl_xml
from hybrid.ontology.mapping import to_graph

_SAVE_AS = "In Protégé, choose File > Save as... and pick RDF/XML Syntax."
_COMMENTS = re.compile(r"(?:\s|#[^\n]*\n)*+")
_OPENINGS = {
    "xml": r"<[?!]|<[\w:.-]+\s",
    "functional": r"(Prefix|Ontology)\s*\(",
    "manchester": r"Prefix:\s+\w*:\s*<|Ontology:\s*(<|Import:|Class:|Annotations:)",
    "turtle": r"@prefix|@base|(?i:prefix\s+[\w-]*:\s*<|base\s+<)|<[^>\s]*>\s+[<a]|_:\w+\s+<",
    "json": r"[\[{]\s*[\"{]",
}

# rdflib logs a traceback for each odd literal in other people's files, and carries on.
logging.getLogger("rdflib.term").setLevel(logging.CRITICAL)


def syntax_of(content: bytes, path: Path) -> str:
    """One of rdfxml, owlxml, turtle, functional and swrl, whatever the file is called."""
    start = content[:65536].decode("utf-8-sig", "replace")
    start = _COMMENTS.sub("", start, count=1)
    syntax = next((name for name, form in _OPENINGS.items() if re.match(form, start)), "swrl")
    if syntax == "xml":
        root = parse_xml(content, path)
        if not root.tag.startswith("{") or root.tag.endswith("}html"):
            raise HybridError(f"{path} is XML, but not an ontology. {_SAVE_AS}")
        is_rdf = root.tag.endswith("}RDF") or any(key.endswith("}about") for key in root.attrib)
        return "owlxml" if root.tag.endswith("}Ontology") and not is_rdf else "rdfxml"
    if not start and path.suffix.lower() != ".swrl":
        raise HybridError(f"{path} is empty. Save it again, or restore it.")
    if syntax == "manchester":
        raise HybridError(f"{path} is in Manchester syntax, which loses rule names. {_SAVE_AS}")
    if syntax == "json" or (
        syntax == "swrl" and path.suffix.lower() in (".owl", ".rdf") and "->" not in start
    ):
        raise HybridError(
            f"{path} is not RDF/XML, OWL/XML, Turtle, Functional syntax or SWRL text. {_SAVE_AS}"
        )
    try:
        content.decode()
    except UnicodeDecodeError as error:
        raise HybridError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    return syntax


def parse_xml(content: bytes, path: Path) -> ElementTree.Element:
    """The root element, or an error that names the file."""
    try:
        return markup.parse_xml(content)
    except ValueError as error:
        raise HybridError(f"{path}: the XML cannot be read ({error}). {_SAVE_AS}") from error


def parse_graph(content: bytes, syntax: str, path: Path) -> Graph:
    """A file's statements, given its syntax."""
    base = path.absolute().as_uri()
    try:
        if syntax == "rdfxml":  # `syntax_of` has held it to the limits on XML
            graph = Graph().parse(BytesIO(content), format="xml", publicID=base)
        elif syntax == "owlxml":
            graph = to_graph(read_owl_xml(ElementTree.fromstring(content)))
        elif syntax == "functional":
            graph = to_graph(read_functional(content))
        else:
            graph = Graph().parse(data=content.decode("utf-8-sig"), format="turtle", publicID=base)
    except RecursionError as error:
        raise HybridError(f"{path}: an expression is nested too deeply. Simplify it.") from error
    except Exception as error:  # rdflib's parsers raise many unrelated types
        cause = " ".join(str(error).split())[:200]
        raise HybridError(f"{path}: the ontology cannot be read ({cause}). {_SAVE_AS}") from error
    check_nesting(graph, str(path))
    return graph
