"""Facts: all that perception and reasoning know of each other."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from hybrid.core.errors import UsageError, suggest

LEVELS = ("zero", "one", "two", "three")
UNKNOWN = "unknown"

Kind = Literal["cue", "category", "measurement", "context"]
Source = Literal["detector", "measured", "user", "default"]


@dataclass(frozen=True)
class Variable:
    """Something that a fact can be about, as the ontology declares it.

    A cue's values are LEVELS and its cuts are the shares (0 to 1) at which `one`, `two` and
    `three` start. A category, such as shape, is read by the detector from the whole image.
    Measurements and context come from outside the detector and may be UNKNOWN.
    """

    name: str
    kind: Kind
    values: tuple[str, ...]
    cuts: tuple[float, ...] = ()
    comment: str = ""

    def value_at(self, number: float) -> str:
        """The level of a coverage, or the bin of a measurement."""
        return self.values[bisect_right(self.cuts, number)]


@dataclass(frozen=True)
class Vocabulary:
    """What a domain can say: its variables, and the classes that a verdict can have."""

    domain: str
    variables: tuple[Variable, ...]
    classes: tuple[str, ...]
    background: str | None = None  # the class that means "nothing here", if there is one
    exclusive: bool = False  # the cues are kinds of ground, so each pixel belongs to one

    def __getitem__(self, name: str) -> Variable:
        for variable in self.variables:
            if variable.name.casefold() == name.casefold():
                return variable
        known = (variable.name for variable in self.variables)
        raise UsageError(f'The {self.domain} domain has no fact "{name}". {suggest(name, known)}')

    def of_kind(self, *kinds: Kind) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.kind in kinds)


@dataclass(frozen=True)
class Fact:
    """A variable's value for one image, with a probability for each value it could have."""

    value: str
    probabilities: Mapping[str, float]
    coverage: float | None = None  # cues only: the share of the measured area, 0 to 1
    number: float | None = None  # measurements only: the value before binning
    source: Source = "detector"

    @classmethod
    def certain(cls, value: str, *, source: Source = "user") -> "Fact":
        return cls(value, {value: 1.0}, source=source)
