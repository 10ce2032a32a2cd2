"""For each syntax: where a file's rules stand in its bytes, and how one more is written."""

import re
from abc import ABC, abstractmethod
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from rdflib import RDFS, XSD, Literal, URIRef
from rdflib.term import Node

from hybrid.ontology import xml_writer as xml
from hybrid.ontology.forms import ENTITIES, Form, read_functional
from hybrid.ontology.rule import DIFFERENT_FROM, SAME_AS, Atom, Rule, Term
from hybrid.ontology.swrl_rdf import ATOM_FORMS, ENABLED, EQUALITY_FORMS, SWRL, term_node

Span = tuple[int, int]
_ENTITY_NAMES = {kind: name for name, kind in ENTITIES.items()}
_ATOM_NAMES = {
    "class": ("ClassAtom", "Class"),
    "object": ("ObjectPropertyAtom", "ObjectProperty"),
    "data": ("DataPropertyAtom", "DataProperty"),
    "builtin": ("BuiltInAtom", ""),
    SAME_AS: ("SameIndividualAtom", ""),
    DIFFERENT_FROM: ("DifferentIndividualsAtom", ""),
}
_IS_RULE = re.compile(rb'[:#;]Imp[\s">;/]|^<(\w+:)?DLSafeRule')
_TURTLE = re.compile(
    rb"""(?P<comment>\#[^\n]*) | (?P<end>\.(?=[\s\#]|\Z)) | <[^>]*>
    | \"\"\"(?:[^\\]|\\.)*?\"\"\"(?!") | '''(?:[^\\]|\\.)*?'''(?!')
    | "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' | [^\s\#<"'.]+ | \S""",
    re.VERBOSE | re.DOTALL,
)


class Dialect(ABC):
    """`rules` holds the span of each rule, in order, and `end` is where new blocks go."""

    rules: list[Span]
    end: int
    opening: bytes  # a pattern for the start of a rule, after which an annotation can go
    indent = ""

    def __init__(self, content: bytes) -> None:
        self.content = content

    @abstractmethod
    def rule(self, rule: Rule) -> list[str]: ...

    @abstractmethod
    def annotation(self, predicate: URIRef, value: Literal) -> list[str]: ...

    @abstractmethod
    def declaration(self, kind: URIRef, iri: str) -> list[str]: ...

    def annotations(self, rule: Rule) -> list[str]:
        said = {RDFS.label: rule.name, RDFS.comment: rule.comment, ENABLED: rule.enabled}
        pairs = ((predicate, Literal(value)) for predicate, value in said.items() if value != "")
        return [line for pair in pairs for line in self.annotation(*pair)]


class _Xml(Dialect):
    opening, indent = rb"<[^>]*>", xml.INDENT

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self.rules, self.attributes = [], dict[str, str]()
        parser, starts = expat.ParserCreate(), list[int]()

        def start(name: str, attributes: dict[str, str]) -> None:
            if not starts:
                self.attributes = attributes
            starts.append(parser.CurrentByteIndex)

        def end(name: str) -> None:
            first, last = starts.pop(), parser.CurrentByteIndex
            self.end = last
            if len(starts) == 1 and _IS_RULE.search(content[first:last]):
                self.rules.append((first, content.index(b">", last) + 1))

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.Parse(content, True)

    def standalone(self, lines: list[str]) -> list[str]:
        """With any namespace declaration that the file's root lacks."""
        wanted = {f"xmlns:{name}": iri for name, iri in xml.PREFIXES.items()}
        text = "\n".join(lines)
        lacking = "".join(
            f' {key}="{iri}"'
            for key, iri in wanted.items()
            if re.search(rf"[< ]{key[6:]}:\w", text) and self.attributes.get(key) != iri
        )
        if re.search(r"<\w+[ >]", text) and self.attributes.get("xmlns") != xml.PREFIXES[""]:
            lacking += f' xmlns="{xml.PREFIXES[""]}"'
        return [re.sub(r"^<[\w:]+", lambda match: match[0] + lacking, lines[0]), *lines[1:]]


class RdfXml(_Xml):
    def rule(self, rule: Rule) -> list[str]:
        return self.standalone(xml.rule_block(rule))

    def annotation(self, predicate: URIRef, value: Literal) -> list[str]:
        return self.standalone([xml.statement(predicate, value)])

    def declaration(self, kind: URIRef, iri: str) -> list[str]:
        return self.standalone(xml.entity(kind, iri))


class OwlXml(_Xml):
    def rule(self, rule: Rule) -> list[str]:
        lines = self.annotations(rule)
        for side, atoms in (("Body", rule.body), ("Head", rule.head)):
            lines += xml.element(side, [line for atom in atoms for line in self._atom(atom)])
        return xml.element("DLSafeRule", lines)

    def annotation(self, predicate: URIRef, value: Literal) -> list[str]:
        return xml.element(
            "Annotation", [self._named("AnnotationProperty", predicate), self._literal(value)]
        )

    def declaration(self, kind: URIRef, iri: str) -> list[str]:
        name = _ENTITY_NAMES.get(kind)
        return xml.element("Declaration", [self._named(name, iri)]) if name else []

    def _atom(self, atom: Atom) -> list[str]:
        name, entity = _ATOM_NAMES.get(atom.predicate) or _ATOM_NAMES[atom.kind]
        lines = [self._named(entity, atom.predicate)] if entity else []
        for term in atom.arguments:
            node = term_node(term)
            kind = "Variable" if term.kind == "variable" else "NamedIndividual"
            lines.append(
                self._literal(node) if isinstance(node, Literal) else self._named(kind, str(node))
            )
        return xml.element(
            name, lines, f" IRI={quoteattr(atom.predicate)}" * (atom.kind == "builtin")
        )

    def _named(self, kind: str, iri: str) -> str:
        return f"<{kind} IRI={quoteattr(iri)}/>"

    def _literal(self, value: Literal) -> str:
        datatype = f" datatypeIRI={quoteattr(value.datatype)}" if value.datatype else ""
        return f"<Literal{datatype}>{escape(value)}</Literal>"


class _Text(Dialect):
    prefix_form: bytes

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        declared = re.findall(self.prefix_form, content)
        self._prefixes = {iri.decode(): name.decode() for name, iri in declared}

    def name(self, node: Node | str) -> str:
        if isinstance(node, Literal):
            text = str(node).replace("\\", "\\\\").replace('"', '\\"')
            return f'"{text}"^^{self.name(node.datatype or XSD.string)}'.removesuffix(
                "^^xsd:string"
            )
        namespace, _, local = str(node).rpartition("#")
        short = f"{namespace}#" in self._prefixes and re.fullmatch(r"[A-Za-z]\w*", local, re.ASCII)
        return f"{self._prefixes[f'{namespace}#']}:{local}" if short else f"<{node}>"


class Functional(_Text):
    opening, prefix_form = rb"DLSafeRule\s*\(", rb"Prefix\(([\w-]*):=<([^>]*)>"

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        ontology = read_functional(content)
        forms = [each for each in ontology.items if isinstance(each, Form)]
        self.rules = [(each.start, each.end) for each in forms if each.name == "DLSafeRule"]
        self.end = ontology.end - 1

    def rule(self, rule: Rule) -> list[str]:
        body, head = (" ".join(map(self._atom, atoms)) for atoms in (rule.body, rule.head))
        return [f"DLSafeRule({' '.join(self.annotations(rule))} Body({body})Head({head}))"]

    def annotation(self, predicate: URIRef, value: Literal) -> list[str]:
        return [f"Annotation({self.name(predicate)} {self.name(value)})"]

    def declaration(self, kind: URIRef, iri: str) -> list[str]:
        name = _ENTITY_NAMES.get(kind)
        return [f"Declaration({name}({self.name(iri)}))"] if name else []

    def _atom(self, atom: Atom) -> str:
        name, _ = _ATOM_NAMES.get(atom.predicate) or _ATOM_NAMES[atom.kind]
        items = [] if atom.predicate in EQUALITY_FORMS else [self.name(atom.predicate)]
        return f"{name}({' '.join([*items, *map(self._term, atom.arguments)])})"

    def _term(self, term: Term) -> str:
        name = self.name(term_node(term))
        return f"Variable({name})" if term.kind == "variable" else name


class Turtle(_Text):
    opening, prefix_form = rb"\[|\S+", rb"@prefix\s+([\w-]*):\s*<([^>]*)>"

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self.rules, self.end, start = [], len(content), None
        for match in _TURTLE.finditer(content):
            if start is None and not match["comment"]:
                start = match.start()
            if match["end"] and start is not None:
                if _IS_RULE.search(content[start : match.end()]):
                    self.rules.append((start, match.end()))
                start = None

    def rule(self, rule: Rule) -> list[str]:
        lines = self.annotations(rule)
        for side, atoms in ((SWRL.body, rule.body), (SWRL.head, rule.head)):
            lines += [f"{self.name(side)} (", *xml.indented([*map(self._atom, atoms)]), ") ;"]
        return [f"[ a {self.name(SWRL.Imp)} ;", *xml.indented(lines), "] ."]

    def annotation(self, predicate: URIRef, value: Literal) -> list[str]:
        return [f"{self.name(predicate)} {self.name(value)} ;"]

    def declaration(self, kind: URIRef, iri: str) -> list[str]:
        return [f"{self.name(iri)} a {self.name(kind)} ."]

    def _atom(self, atom: Atom) -> str:
        form, link = ATOM_FORMS[atom.kind]
        terms = [self.name(term_node(term)) for term in atom.arguments]
        said = [f"a {self.name(EQUALITY_FORMS.get(atom.predicate, form))}"]
        if atom.predicate not in EQUALITY_FORMS:
            said.append(f"{self.name(link)} {self.name(atom.predicate)}")
        if atom.kind == "builtin":
            said.append(f"{self.name(SWRL.arguments)} ( {' '.join(terms)} )")
        else:
            said += [f"{self.name(SWRL[f'argument{n}'])} {t}" for n, t in enumerate(terms, start=1)]
        return f"[ {' ; '.join(said)} ]"


DIALECTS: dict[str, type[Dialect]] = {
    "rdfxml": RdfXml,
    "owlxml": OwlXml,
    "functional": Functional,
    "turtle": Turtle,
}
