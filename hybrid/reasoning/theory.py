"""A domain made ready for Pellet. It is plain data, so it is kept beside the answers."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal
from urllib.parse import quote

from hybrid.core.facts import Variable, Vocabulary
from hybrid.ontology.rule import HYBRID, XSD

IMAGE = "<urn:image>"  # stands for the image in an axis's statements
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
IS_IMAGE = f"{IMAGE} {TYPE} <{HYBRID}Image> ."

Outcome = frozenset[str]  # every class that Pellet finds an image to be in, markers included


@dataclass(frozen=True)
class Clause:
    """A rule or axiom that can show in a trace."""

    name: str
    kind: Literal["rule", "axiom", "disjoint"]
    swrl: str
    comment: str
    when: tuple[str, ...]  # it fired if the outcome holds all of these classes
    reads: tuple[str, ...]  # variables
    needs: tuple[str, ...]  # the names of classes and properties that other clauses give
    gives: tuple[str, ...]
    enabled: bool = True

    def fired(self, outcome: Outcome) -> bool:
        return self.enabled and outcome.issuperset(self.when)


@dataclass(frozen=True)
class Axis:
    """One variable in the table. Values that no rule can tell apart share a group."""

    name: str
    groups: tuple[int, ...]  # each value's group
    statements: tuple[tuple[str, ...], ...]  # what Pellet is told of an image in each group
    exact: str | None = None  # the property of a measurement that Pellet must see unbinned


@dataclass(frozen=True)
class Theory:
    vocabulary: Vocabulary
    verdicts: tuple[str, ...]  # the IRIs of the vocabulary's classes
    clauses: tuple[Clause, ...]
    axes: tuple[Axis, ...]
    triples: str  # axioms and rules, as N-Triples
    disjointness: str  # kept apart, because one clash would fail a whole batch
    by_cases: bool  # whether anything could follow from disjointness but a clash
    plain: bool  # no class is defined, and Pellet never has to guess
    batch: int  # the most images that one run of Pellet should take
    imports: dict[str, str]  # the digests of further files that were read, by path

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis.statements) for axis in self.axes)

    def labels(self, outcome: Outcome) -> list[str]:
        pairs = zip(self.vocabulary.classes, self.verdicts, strict=True)
        return [name for name, iri in pairs if iri in outcome]

    def clashes(self, outcome: Outcome) -> list[Clause]:
        return [each for each in self.clauses if each.kind == "disjoint" and each.fired(outcome)]

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Theory":
        fields = _frozen(stored)
        words = fields["vocabulary"]
        words["variables"] = tuple(Variable(**each) for each in words["variables"])
        fields["vocabulary"] = Vocabulary(**words)
        fields["clauses"] = tuple(Clause(**each) for each in fields["clauses"])
        fields["axes"] = tuple(Axis(**each) for each in fields["axes"])
        return cls(**fields)


def number_statement(predicate: str, number: float) -> str:
    text, datatype = exact_number(repr(float(number)))
    return f'{IMAGE} <{predicate}> "{text}"^^<{datatype}> .'


def exact_number(text: str) -> tuple[str, str]:
    """One spelling and type for each number, since Pellet would not match 3.0 with 3."""
    plain = f"{Decimal(text).normalize():f}"
    return plain, XSD + ("decimal" if "." in plain else "integer")


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(each) for key, each in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def ascii_iri(iri: str) -> str:
    """Pellet garbles other characters when it prints a name."""
    return quote(iri, safe="%#/:?&=@+~")
