"""The one ontology loader. It tells the syntax from the content, and reads local files only."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

from rdflib import OWL, RDF, Graph, URIRef

from hybrid.core.errors import HybridError
from hybrid.core.workspace import BUILT_IN, RULE_SUFFIXES
from hybrid.ontology.rule import HOST, Rule, local_name
from hybrid.ontology.source import CATALOG, read_source
from hybrid.ontology.swrl_rdf import HY, read_rules, remove_rule
from hybrid.ontology.swrl_text import parse_overrides, parse_rules
from hybrid.ontology.syntax import parse_graph, parse_xml, syntax_of

# Protégé's SWRL tabs add these imports. They declare annotations and built-ins, and no facts.
_TOOL_IMPORTS = (
    "http://swrl.stanford.edu/",
    "http://sqwrl.stanford.edu/",
    "http://www.w3.org/2003/11/",
)


@dataclass(frozen=True)
class Document:
    """One file. Its rules are in `rules`, and no longer in `graph`."""

    path: Path
    content: bytes
    syntax: str
    graph: Graph
    rules: tuple[Rule, ...]

    @property
    def iris(self) -> set[str]:
        names = [
            *self.graph.subjects(RDF.type, OWL.Ontology),
            *self.graph.objects(None, OWL.versionIRI),
        ]
        return {str(each).rstrip("#/") for each in names}

    @property
    def overrides(self) -> list[tuple[str, str]]:
        return [(str(a), str(b)) for a, b in self.graph.subject_objects(HY.overrides)]

    @property
    def imports(self) -> list[str]:
        iris = sorted(map(str, self.graph.objects(None, OWL.imports)))
        return [iri for iri in iris if not iri.startswith(_TOOL_IMPORTS)]


def read_document(path: Path, content: bytes | None = None) -> Document:
    """`content` stands in for the file's own, so that an edit can be tried before it is saved."""
    content = read_source(path) if content is None else content
    syntax = syntax_of(content, path)
    if syntax == "swrl":
        text, graph = content.decode("utf-8-sig"), Graph()
        for winner, loser in parse_overrides(text, source=str(path)):
            graph.add((URIRef(winner), HY.overrides, URIRef(loser)))
        return Document(path, content, syntax, graph, parse_rules(text, source=str(path)))
    graph = parse_graph(content, syntax, path)
    by_node = read_rules(graph, source=str(path))
    for node in by_node:
        remove_rule(graph, node)
    return Document(path, content, syntax, graph, tuple(by_node.values()))


def with_imports(documents: Sequence[Document]) -> tuple[list[Document], list[str]]:
    """The documents with all that they import, and a message for each import that is missing."""
    found, missing = list(documents), []
    for document in found:  # grows as imports are found
        for iri in document.imports:
            if any(iri.rstrip("#/") in each.iris for each in found):
                continue
            path = next(_places(iri, document.path), None)
            if path is None:
                missing.append(
                    f"{document.path} imports {iri}, which is not on this machine, and imports are "
                    f"never downloaded. Put a copy beside the file, or name one in {CATALOG}."
                )
            elif not any(each.path.exists() and path.samefile(each.path) for each in found):
                found.append(read_document(path))
    return found, missing


def _places(iri: str, importer: Path) -> Iterator[Path]:
    """Local files that hold the import: by the catalog, by name, then by the IRI inside."""
    folders = [importer.parent, importer.parent.parent / "ontology"]
    if iri.startswith(HOST):  # a copy of a built-in rules file, wherever it lies
        folders.append(BUILT_IN / "ontology")
    for address in (*_catalog_entries(iri, importer.parent / CATALOG), iri):
        scheme, host, route = urlsplit(address)[:3]
        if scheme == "file" and not host and not route.startswith("//"):
            yield from filter(Path.is_file, [Path(url2pathname(route))])
    name = local_name(iri)
    files = [
        path
        for folder in folders
        for path in sorted(folder.glob("[!.]*"))
        if path.suffix.lower() in RULE_SUFFIXES and path != importer and path.is_file()
    ]
    for path in sorted(files, key=lambda path: name not in (path.name, path.stem)):
        try:
            if iri.rstrip("#/").encode() in (content := read_source(path)):
                if iri.rstrip("#/") in read_document(path, content).iris:
                    yield path
            elif path.name == name:
                yield path
        except HybridError:
            continue  # a neighbour that cannot be read is not the import


def _catalog_entries(iri: str, catalog: Path) -> list[str]:
    if not catalog.is_file():
        return []
    entries = parse_xml(read_source(catalog), catalog).iterfind(".//{*}uri")
    base = catalog.resolve().as_uri()
    return [urljoin(base, each.get("uri")) for each in entries if each.get("name") == iri]
