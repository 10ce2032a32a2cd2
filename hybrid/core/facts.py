"""Facts: all that perception and reasoning know of each other."""

import math
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from hybrid.core.errors import UsageError, suggest

LEVELS = ("zero", "one", "two", "three")
UNKNOWN = "unknown"
COVERAGE, COUNT = "coverage", "count"  # the measures that every cue has
CERTAINTY = "certainty"  # the measure of a category: the probability of its likeliest value

Kind = Literal["cue", "category", "measurement", "context", "calculation"]
FactSource = Literal["detector", "measured", "user", "default"]


@dataclass(frozen=True)
class Variable:
    """Something that a fact can be about, as the ontology declares it.

    A cue's values are LEVELS and its cuts are the shares (0 to 1) at which `one`, `two` and
    `three` start. A category, such as shape, is read by the detector from the whole image.
    A measurement's values are the bins between the rules' thresholds, and then UNKNOWN.
    """

    name: str
    kind: Kind
    values: tuple[str, ...]
    cuts: tuple[float, ...] = ()
    comment: str = ""
    measure: str = ""  # how a measurement is taken from a picture, such as "elongation"
    cue: str = ""  # whose map it is taken from
    unit: str = ""
    role: str = ""  # what scanning or monitoring uses it as: object, shadow or rain
    read: bool = True  # whether any rule or axiom reads it

    @property
    def choices(self) -> tuple[str, ...]:
        """The values that a user can give: a category can also be withheld."""
        withheld = self.kind == "category" and UNKNOWN not in self.values
        return (*self.values, UNKNOWN) if withheld else self.values

    def value_at(self, number: float) -> str:
        """The level of a coverage, or the bin of a measurement."""
        return self.values[bisect_right(self.cuts, number)]

    def measured(
        self,
        number: float,
        uncertainty: float = 0.0,
        *,
        at_least: bool = False,
        source: FactSource = "measured",
    ) -> "Fact":
        """A measurement's fact. Its error is normal, or for a lower limit all upwards."""
        value, spread = self.value_at(number), error_scale(number, uncertainty, at_least)
        chances = {value: 1.0}
        if spread and self.cuts:
            half = 0.5 if self.measure == COUNT and not at_least else 0.0
            errors = [math.erf((cut - half - number) / spread / math.sqrt(2)) for cut in self.cuts]
            below = [max(each, 0.0) if at_least else (1 + each) / 2 for each in errors]
            shares = (round(high - low, 6) for low, high in pairwise([0.0, *below, 1.0]))
            chances = {name: each for name, each in zip(self.values, shares, strict=False) if each}
        return Fact(value, chances, None, number, source, uncertainty, at_least, self.unit)


def error_scale(number: float, uncertainty: float, at_least: bool) -> float:
    """The standard deviation of a measurement's error. A lower limit may well be half the truth."""
    return math.hypot(number, uncertainty) if at_least else uncertainty


@dataclass(frozen=True)
class Vocabulary:
    """What a domain can say: its variables, and the classes that a verdict can have."""

    domain: str
    variables: tuple[Variable, ...]
    classes: tuple[str, ...]
    background: str | None = None  # the class that means "nothing here", if there is one
    exclusive: bool = False  # the cues are kinds of ground, so each pixel belongs to one
    palette: bool = False  # its pictures hold one brightness, shown in grey or through a palette

    def __getitem__(self, name: str) -> Variable:
        for variable in self.variables:
            if variable.name.casefold() == name.casefold():
                return variable
        known = (variable.name for variable in self.variables)
        raise UsageError(f'The {self.domain} domain has no fact "{name}". {suggest(name, known)}')

    def playing(self, role: str) -> Variable | None:
        """The variable that the ontology gives this role, or else the one with this name."""
        found = [each for each in self.variables if role in (each.role, each.name)]
        return min(found, key=lambda each: each.role != role, default=None)

    def of_kind(self, *kinds: Kind) -> tuple[Variable, ...]:
        """The variables of these kinds, in their order."""
        return tuple(variable for variable in self.variables if variable.kind in kinds)


@dataclass(frozen=True)
class Fact:
    """A variable's value for one image, with a probability for each value it could have."""

    value: str
    probabilities: Mapping[str, float]
    coverage: float | None = None  # cues only: the share of the measured area, 0 to 1
    number: float | None = None  # measurements only: the value before binning
    source: FactSource = "detector"
    uncertainty: float = 0.0  # of the number: one standard deviation
    at_least: bool = False  # the number is a lower limit, as for a shadow that runs off the range
    unit: str = ""

    @classmethod
    def certain(cls, value: str, *, source: FactSource = "user") -> "Fact":
        """A fact that can have no other value."""
        return cls(value, {value: 1.0}, source=source)
