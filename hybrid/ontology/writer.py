"""Write a new domain's ontology and rules, or copy those of another."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

import numpy as np
from rdflib import OWL, RDF, RDFS, XSD, Literal, URIRef
from rdflib.term import Node

from hybrid.core.errors import HybridError
from hybrid.core.facts import UNKNOWN, Vocabulary
from hybrid.core.files import write
from hybrid.core.text import read_text
from hybrid.core.workspace import DomainFiles, domains_in
from hybrid.ontology import xml_writer as xml
from hybrid.ontology.implied import CUE_MEASURES, unknown_class
from hybrid.ontology.knowledge import CUE_PROPERTIES, CUTS, DEFAULT_CUTS, PARENTS, Knowledge
from hybrid.ontology.loader import read_document
from hybrid.ontology.rule import HOST, Rule, local_name
from hybrid.ontology.source import CATALOG, CORE, OntologyFiles, read_source
from hybrid.ontology.swrl_rdf import ENABLED, HY, SWRL, term_node
from hybrid.ontology.swrl_text import parse_rules

Said = list[tuple[URIRef, Node]]

STARTER = "Starter rule, to be edited:"
NOTHING_SHOWS = "nothing_shows"  # the starter rule for a picture without any cue


def write_domain(
    root: Path,
    vocabulary: Vocabulary,
    rules: str | None = None,
    *,
    comments: Mapping[str, str] | None = None,
    stage: Path | None = None,
) -> DomainFiles:
    """Write the domain into the workspace `root`. Nothing that exists is overwritten.

    `rules` is SWRL text; without it the domain gets starter rules. `comments` describes classes.
    With a `stage`, the files go there, to be moved into `root` together.
    """
    own = (each for each in vocabulary.variables if each.measure not in CUE_MEASURES)
    vocabulary = replace(vocabulary, variables=tuple(own))
    files = _claim(root, vocabulary.domain, ".owl", stage or root)
    names = _Names(vocabulary)
    ontology = xml.document(_vocabulary_blocks(vocabulary, names, comments or {}))
    text = _starter_rules(vocabulary, names) if rules is None else rules
    contents = {files.ontology: ontology.encode(), CORE: read_source(CORE)}
    knowledge = Knowledge.load(OntologyFiles(files.name, contents))
    resolved = [knowledge.resolve(rule) for rule in parse_rules(text, source="The rules")]
    write(files.ontology, ontology)
    write(files.rules, rules_document(files.name, resolved, knowledge))
    _complete(root, files.root)
    return files


def copy_domain(
    original: DomainFiles, root: Path, name: str, *, stage: Path | None = None
) -> DomainFiles:
    """Copy the ontology and rules into the workspace `root`, as the domain `name`."""
    files = _claim(root, name, original.rules.suffix, stage or root)
    old = re.compile(rf"({HOST}(?:ontology|rules)/){re.escape(quote(original.name))}\b".encode())
    for source, target in ((original.ontology, files.ontology), (original.rules, files.rules)):
        write(target, old.sub(lambda match: match[1] + quote(name).encode(), read_source(source)))
    _complete(root, files.root)
    return files


def rules_document(
    domain: str,
    rules: Sequence[Rule],
    knowledge: Knowledge,
    overrides: Iterable[tuple[str, str]] = (),
) -> str:
    """A domain's rules file, in RDF/XML."""
    header = [(OWL.imports, URIRef(_iri("ontology", domain)))]
    blocks = [xml.entity(OWL.Ontology, _iri("rules", domain), header)]
    blocks.append(xml.entity(OWL.AnnotationProperty, ENABLED))
    blocks += [xml.entity(*each) for each in declarations(rules, knowledge)]
    for winner, pairs in groupby(sorted(overrides), key=lambda pair: pair[0]):
        blocks.append(xml.entity(OWL.Class, winner, [(HY.overrides, URIRef(b)) for _, b in pairs]))
    return xml.document([*blocks, *map(xml.rule_block, rules)])


def as_ontology(files: DomainFiles, rules: Path | None = None) -> str:
    """The rules and overrides of a file in any syntax, as a rules file for the domain."""
    knowledge = Knowledge.load(OntologyFiles.read(files, rules))
    document = knowledge.documents[0]
    vocabulary = Knowledge.load(OntologyFiles.read(files, Path("none.swrl"), b""))
    resolved = [knowledge.resolve(rule) for rule in document.rules]
    return rules_document(files.name, resolved, vocabulary, document.overrides)


def declarations(rules: Iterable[Rule], knowledge: Knowledge) -> list[tuple[URIRef, str]]:
    """The types and IRIs of the new classes and the variables that rules bring with them."""
    atoms = [atom for rule in rules for atom in rule.atoms]
    classes = {atom.predicate for atom in atoms if atom.kind == "class" and not atom.expression}
    variables = {str(term_node(term)) for atom in atoms for term in atom.variables}
    needed = [(OWL.Class, iri) for iri in sorted(classes)]
    needed += [(SWRL.Variable, iri) for iri in sorted(variables)]
    return [each for each in needed if (URIRef(each[1]), RDF.type, each[0]) not in knowledge.graph]


def _iri(folder: str, name: str) -> str:
    return f"{HOST}{folder}/{quote(name)}"


def _claim(root: Path, name: str, suffix: str, stage: Path) -> DomainFiles:
    files = DomainFiles(name, root, root / "rules" / f"{name}{suffix}")
    if name.casefold() == "core":
        raise HybridError('"core" is the name of the shared ontology. Choose another name.')
    for path in (files.ontology, domains_in(root).get(name, files).rules):
        if path.exists():
            raise HybridError(f"{path} exists already. Choose another name or folder.")
    return DomainFiles(name, stage, stage / "rules" / files.rules.name)


def _complete(root: Path, stage: Path) -> None:
    """Add the core, and the catalog entries with which Protégé finds the imports offline."""
    if not (root / "ontology" / CORE.name).exists():
        write(stage / "ontology" / CORE.name, read_source(CORE))
    for folder, route in (("ontology", ""), ("rules", "../ontology/")):
        path = root / folder / CATALOG
        text = read_text(path) if path.exists() else _EMPTY_CATALOG
        for name in ("core", *domains_in(root) | domains_in(stage)):
            if (iri := quoteattr(_iri("ontology", name))) not in text:
                entry = f'    <uri name={iri} uri="{route}{quote(name)}.owl"/>\n'
                text = text.replace("</catalog>", f"{entry}</catalog>")
        write(stage / folder / CATALOG, text)


_EMPTY_CATALOG = """<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<catalog prefer="public" xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
</catalog>
"""


class _Names:
    """A legal, distinct local name for each class, variable and value, however users spell them."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        core = read_document(CORE).graph.subjects(RDF.type)
        self._taken = {local_name(str(node)) for node in core} | {"true", "false", "Thing"}
        self.classes = {name: self.new(name, "class") for name in vocabulary.classes}
        self.variables = {
            each.name: self.new(each.name, each.kind) for each in vocabulary.variables
        }
        for cue in vocabulary.of_kind("cue"):
            suffixes = (*CUE_PROPERTIES, *CUE_MEASURES)
            self._taken.update(f"{self.variables[cue.name]}_{each}" for each in suffixes)
        self.values = {
            (variable.name, value): self.new(value, self.variables[variable.name])
            for variable in vocabulary.of_kind("category", "context")
            for value in variable.values
            if (variable.kind, value) != ("context", UNKNOWN)
        }

    def new(self, wanted: str, qualifier: str) -> str:
        name = re.sub(r"\W+", "_", wanted).strip("_")
        while name in self._taken or not name[:1].isalpha():
            name = f"{qualifier}_{name}"
        self._taken.add(name)
        return name


def _vocabulary_blocks(
    vocabulary: Vocabulary, names: _Names, comments: Mapping[str, str]
) -> Iterator[xml.Lines]:
    header: Said = [(OWL.imports, URIRef(_iri("ontology", "core")))]
    if vocabulary.exclusive:
        header.append((HY.exclusive_cues, Literal(True)))
    if vocabulary.palette:
        header.append((HY.palette, Literal(True)))
    yield xml.entity(OWL.Ontology, _iri("ontology", vocabulary.domain), header)
    for order, (name, local) in enumerate(names.classes.items(), start=1):
        said = [(RDFS.subClassOf, HY.Verdict), *_about(name, local, order, comments.get(name, ""))]
        if name == vocabulary.background:
            said.append((HY.background, Literal(True)))
        yield xml.entity(OWL.Class, HY[local], said)
    for order, variable in enumerate(vocabulary.variables, start=1):
        local = names.variables[variable.name]
        said = _about(variable.name, local, order, variable.comment)
        texts = {HY.measured_by: variable.measure, HY.unit: variable.unit, HY.role: variable.role}
        said += [(annotation, Literal(text)) for annotation, text in texts.items() if text]
        if variable.cue:
            said.append((HY.measured_on, HY[names.variables[variable.cue]]))
        if variable.kind == "cue":
            yield from (xml.entity(*each) for each in cue_entities(local, said, variable.cuts))
            continue
        said += [(RDFS.subPropertyOf, PARENTS[variable.kind]), (RDFS.domain, HY.Image)]
        if variable.kind == "measurement":
            unknown = HY[names.new(unknown_class(local), "class")]
            said += [(RDFS.range, XSD.decimal), (HY.when_unknown, unknown)]
            yield xml.entity(OWL.DatatypeProperty, HY[local], said)
            yield xml.entity(OWL.Class, unknown, [(RDFS.subClassOf, HY.Image)])
            continue
        values = HY[names.new(local.capitalize(), "Value")]
        yield xml.entity(OWL.ObjectProperty, HY[local], [*said, (RDFS.range, values)])
        yield xml.entity(OWL.Class, values)
        for place, value in enumerate(variable.values, start=1):
            if each := names.values.get((variable.name, value)):
                said = [(RDF.type, values), *_about(value, each, place, "")]
                yield xml.entity(OWL.NamedIndividual, HY[each], said)


def cue_entities(
    local: str, said: Said, cuts: Sequence[float] = ()
) -> Iterator[tuple[URIRef, URIRef, Said]]:
    """The type, IRI and statements of a cue, and of each property that rules read it by."""
    shares = [np.format_float_positional(cut, trim="0") for cut in cuts or DEFAULT_CUTS]
    stated = zip(CUTS, (Literal(share, datatype=XSD.decimal) for share in shares), strict=True)
    yield OWL.NamedIndividual, HY[local], [(RDF.type, HY.Cue), *said, *stated]
    for suffix in CUE_PROPERTIES:
        ends = [(RDFS.domain, HY.Image), (RDFS.range, HY.Level)]
        functional = [(RDF.type, OWL.FunctionalProperty)] if suffix == "level" else []
        yield OWL.ObjectProperty, HY[f"{local}_{suffix}"], [*functional, *ends]
    for measure in CUE_MEASURES:
        yield OWL.DatatypeProperty, HY[f"{local}_{measure}"], []


def some_shows(cue: str) -> str:
    """The sentence of a cue's starter rule."""
    return f"{STARTER} some {cue} shows."


def _about(name: str, local: str, order: int, comment: str) -> Said:
    said: Said = [(RDFS.comment, Literal(comment))] if comment else []
    if name != local:
        said.append((HY.spelling, Literal(name)))
    return [*said, (HY.order, Literal(order))]


def _starter_rules(vocabulary: Vocabulary, names: _Names) -> str:
    """A rule for each class where a category names the classes; else a guess from the cues.

    With cues, the first of them that shows picks the class of the same place or name, and an
    image with none gets the background class, or else the last.
    """
    by_folded = {name.casefold(): name for name in vocabulary.classes}
    lines = []

    def add(name: str, conditions: list[str], label: str, sentence: str) -> None:
        body = " ^ ".join(["Image(?i)", *conditions])
        lines.append(f"{name}: {body} -> {names.classes[label]}(?i)  # {sentence}\n")

    for category in vocabulary.of_kind("category"):
        if all(value.casefold() in by_folded for value in category.values):
            for value in category.values:
                label = value if value in names.classes else by_folded[value.casefold()]
                atom = f"{names.variables[category.name]}(?i, {names.values[category.name, value]})"
                add(f"looks_like_{names.classes[label]}", [atom], label, f"It looks like {value}.")
            return "".join(lines)
    cues = vocabulary.of_kind("cue")
    unnamed = [
        name
        for name in by_folded.values()
        if name.casefold() not in {cue.name.casefold() for cue in cues}
    ]
    empty = vocabulary.background or (unnamed or vocabulary.classes)[-1]
    others = [name for name in vocabulary.classes if name != empty] or [empty]
    absent: list[str] = []
    for place, cue in enumerate(cues):
        local = names.variables[cue.name]
        label = by_folded.get(cue.name.casefold(), others[min(place, len(others) - 1)])
        sentence = some_shows(cue.name)
        add(f"some_{local}", [*absent, f"{local}_at_least(?i, one)"], label, sentence)
        absent.append(f"{local}_level(?i, zero)")
    if absent:
        add(NOTHING_SHOWS, absent, empty, f"{STARTER} no cue shows.")
    return "".join(lines)
