"""A domain made ready for Pellet. It is plain data, so it is kept beside the answers."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal
from urllib.parse import quote

from hybrid.core.facts import Variable, Vocabulary
from hybrid.ontology.rule import HYBRID, XSD
from hybrid.reasoning.calculation import Calculation
from hybrid.reasoning.formulas import Test

IMAGE = "<urn:image>"  # stands for the image in an axis's statements
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
IS_IMAGE = f"{IMAGE} {TYPE} <{HYBRID}Image> ."

Inferred = frozenset[str]  # the classes that Pellet finds an image to be in, markers included


@dataclass(frozen=True)
class Clause:
    """A rule or axiom that can show in a trace. An override needs its winner, then its loser."""

    name: str
    kind: Literal["rule", "axiom", "disjoint", "override"]
    swrl: str
    comment: str
    when: tuple[str, ...]  # it fired if all of these classes were inferred
    reads: tuple[str, ...]  # variables
    needs: tuple[str, ...]  # the names of classes and properties that other clauses give
    gives: tuple[str, ...]
    enabled: bool = True
    values: tuple[tuple[str, str | float], ...] = ()  # properties that it sets to fixed values

    def fired(self, inferred: Inferred) -> bool:
        """Whether it applies to an image in these classes."""
        return self.enabled and inferred.issuperset(self.when)


@dataclass(frozen=True)
class Axis:
    """A fact or a calculation, with what Pellet is told of an image for each of its choices."""

    variable: Variable  # a category has the value unknown only if the rules test for that
    statements: tuple[tuple[str, ...], ...]
    exact: str | None = None  # the property of a measurement that Pellet must see unbinned
    calculation: Calculation | None = None

    @cached_property
    def groups(self) -> list[list[int]]:
        """The values, with those that Pellet is told the same of together."""
        found: dict[tuple[str, ...], list[int]] = {}
        for value, told in enumerate(self.statements):
            found.setdefault(told, []).append(value)
        return list(found.values())


@dataclass(frozen=True)
class Probe:
    """A condition that Pellet answers for each combination of the few facts that it reads."""

    marker: str
    axes: tuple[int, ...]


@dataclass(frozen=True)
class Block:
    """An image that passes the tests and probes, and has the classes needed, has those given."""

    tests: tuple[Test, ...]
    probes: tuple[int, ...]
    needs: tuple[str, ...]
    gives: tuple[str, ...]


@dataclass(frozen=True)
class Theory:
    vocabulary: Vocabulary
    verdicts: tuple[str, ...]  # the IRIs of the vocabulary's classes
    doubts: tuple[str, ...]  # the names of the classes that make a verdict uncertain
    clauses: tuple[Clause, ...]
    axes: tuple[Axis, ...]
    blocks: tuple[Block, ...] | None  # None if the axioms and rules cannot be taken apart
    probes: tuple[Probe, ...]
    triples: str  # axioms and rules, as N-Triples
    disjointness: str  # kept apart, because one clash would fail a whole batch
    by_cases: bool  # whether anything could follow from disjointness but a clash
    plain: bool  # no class is defined, and Pellet never has to guess
    batch: int  # the most images that one run of Pellet should take
    imports: dict[str, str]  # the digests of further files that were read, by path

    @cached_property
    def symbols(self) -> frozenset[str]:
        """The classes on which a verdict or a trace depends."""
        return frozenset([*self.verdicts, *(iri for each in self.clauses for iri in each.when)])

    @cached_property
    def results(self) -> tuple[str, ...]:
        """All that the rules can come to."""
        return (*self.vocabulary.classes, "no_rule", "conflict")

    def of_kind(self, kind: str) -> list[Clause]:
        """The rules, axioms, disjointness axioms or overrides."""
        return self._by_kind.get(kind, [])

    @cached_property
    def _by_kind(self) -> dict[str, list[Clause]]:
        kinds = {each.kind for each in self.clauses}
        return {kind: [each for each in self.clauses if each.kind == kind] for kind in kinds}

    def standing(self, inferred: Inferred) -> Inferred:
        """The classes that none of the others overrides."""
        return inferred - {c.when[1] for c in self.of_kind("override") if c.fired(inferred)}

    def labels(self, inferred: Inferred) -> list[str]:
        """The verdicts that stand."""
        standing = self.standing(inferred)
        pairs = zip(self.vocabulary.classes, self.verdicts, strict=True)
        return [name for name, iri in pairs if iri in standing]

    def clashes(self, inferred: Inferred) -> list[Clause]:
        """The disjointness axioms that are broken by the classes that stand."""
        standing = self.standing(inferred)
        return [each for each in self.of_kind("disjoint") if each.fired(standing)]

    def result(self, inferred: Inferred) -> str:
        """A class, `no_rule` or `conflict`."""
        labels = self.labels(inferred)
        if len(labels) > 1 or self.clashes(inferred):
            return "conflict"
        return labels[0] if labels else "no_rule"

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Theory":
        """From what `dataclasses.asdict` gave, after a trip through JSON."""
        fields = _frozen(stored)
        words = fields["vocabulary"]
        words["variables"] = tuple(Variable(**each) for each in words["variables"])
        fields["vocabulary"] = Vocabulary(**words)
        for axis in fields["axes"]:
            axis["variable"] = Variable(**axis["variable"])
            axis["calculation"] = axis["calculation"] and Calculation(**axis["calculation"])
        for name, kind in ("clauses", Clause), ("axes", Axis), ("blocks", Block), ("probes", Probe):
            fields[name] = fields[name] and tuple(kind(**each) for each in fields[name])
        return cls(**fields)


def membership(iri: str) -> str:
    """The statement that the image is in a class."""
    return f"{IMAGE} {TYPE} <{iri}> ."


def number_statement(predicate: str, number: float) -> str:
    """The statement that a property of the image has this number."""
    text, datatype = exact_number(repr(float(number)))
    return f'{IMAGE} <{predicate}> "{text}"^^<{datatype}> .'


def calculation_marker(number: int) -> str:
    """The class of the images for which a calculation holds."""
    return f"urn:calculation:{number}"


def calculation_input(name: str) -> str:
    """The property through which calculations read a measurement's real number."""
    return f"urn:input:{quote(name)}"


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
