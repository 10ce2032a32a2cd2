"""A SWRL rule, whatever syntax it came from, and how it reads in SWRLTab text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

# Core, vocabularies and rules share one namespace, so Protégé shows rules without prefixes.
HOST = "https://hybrid.example/"
HYBRID = f"{HOST}ontology#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SWRLB = "http://www.w3.org/2003/11/swrlb#"
SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
DIFFERENT_FROM = "http://www.w3.org/2002/07/owl#differentFrom"
BUILT_IN_PREFIXES = {
    "swrlb": SWRLB,
    "sqwrl": "http://sqwrl.stanford.edu/ontologies/built-ins/3.4/sqwrl.owl#",
    "swrlm": "http://swrl.stanford.edu/ontologies/built-ins/3.4/swrlm.owl#",
    "swrlx": "http://swrl.stanford.edu/ontologies/built-ins/3.3/swrlx.owl#",
    "temporal": "http://swrl.stanford.edu/ontologies/built-ins/3.3/temporal.owl#",
}
NUMBER = re.compile(r"[+-]?(\d+(?:\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?")
_NUMERIC_TYPE = re.compile(r"decimal|double|float|.*([iI]nt|[iI]nteger|[lL]ong|[sS]hort|[bB]yte)")
MAX_RULES = 2000
MAX_ATOMS = 100

AtomKind = Literal["class", "object", "data", "builtin", "range"]


def local_name(iri: str) -> str:
    """The last part of an IRI."""
    return unquote(re.split(r"[#/:]", iri.rstrip("#/"))[-1])


@dataclass(frozen=True)
class Term:
    kind: Literal["variable", "individual", "literal"]
    value: str  # a variable's name, an individual's IRI, or a literal's text
    datatype: str = ""

    @property
    def is_number(self) -> bool:
        numeric = _NUMERIC_TYPE.fullmatch(self.datatype.removeprefix(XSD))
        return bool(numeric and NUMBER.fullmatch(self.value))

    def __str__(self) -> str:
        if self.kind == "variable":
            return f"?{self.value}"
        if self.kind == "individual":
            return local_name(self.value)
        if self.is_number or self.datatype == f"{XSD}boolean":
            return self.value
        quoted = json.dumps(self.value, ensure_ascii=False)
        plain = self.datatype in ("", f"{XSD}string")
        return quoted if plain else f"{quoted}^^xsd:{local_name(self.datatype)}"


@dataclass(frozen=True)
class Atom:
    kind: AtomKind
    predicate: str  # an IRI, or "_:id" for a class expression or data range
    arguments: tuple[Term, ...]
    expression: str = ""  # how an unnamed predicate reads

    @property
    def name(self) -> str:
        if self.expression:
            return f"({self.expression})"
        if self.kind == "builtin":
            for prefix, namespace in BUILT_IN_PREFIXES.items():
                if self.predicate.startswith(namespace):
                    return f"{prefix}:{local_name(self.predicate)}"
        return local_name(self.predicate)

    @property
    def variables(self) -> tuple[Term, ...]:
        return tuple(term for term in self.arguments if term.kind == "variable")

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments))})"


@dataclass(frozen=True)
class Rule:
    name: str
    body: tuple[Atom, ...]
    head: tuple[Atom, ...]
    comment: str = ""
    enabled: bool = True

    @property
    def swrl(self) -> str:
        return f"{' ^ '.join(map(str, self.body))} -> {' ^ '.join(map(str, self.head))}".strip()

    @property
    def atoms(self) -> Iterator[Atom]:
        yield from self.body
        yield from self.head
