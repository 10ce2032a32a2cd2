"""The measures that an ontology can name in `measured_by`, and which facts none of them feeds."""

from collections.abc import Iterator
from dataclasses import dataclass

from hybrid.core.errors import suggest
from hybrid.core.facts import CERTAINTY, COUNT, COVERAGE, Kind, Variable, Vocabulary

IN_METRES = ("length", "width", "height", "range", "shadow_length")  # only a survey has a scale
OF_AN_OUTLINE = (
    *("pixels", "elongation", "solidity", "symmetry", "shadow_ratio", "shadow_regularity"),
    *IN_METRES,
)
BY_USER = "user"  # given with --set or in a context table
OF_A_SEARCH = ("strength", "neighbours", "known_distance")
OF_THE_REGION = ("found_region", "given_region", "cut_off", "unexplained")
MEASURES = (COVERAGE, COUNT, CERTAINTY, *OF_AN_OUTLINE, *OF_A_SEARCH, *OF_THE_REGION, BY_USER)
OF_NO_CUE = (*OF_THE_REGION, BY_USER)


@dataclass(frozen=True)
class Measure:
    """A number, and how far to trust it."""

    number: float
    uncertainty: float = 0.0  # one standard deviation
    at_least: bool = False  # what was measured runs off the picture

    def times(self, factor: float) -> "Measure":
        """The same in another unit."""
        return Measure(self.number * factor, self.uncertainty * factor, self.at_least)


def measure_of(variable: Variable) -> str:
    """The measure that the ontology names. A size in metres need only have its name."""
    return variable.measure or (variable.name if variable.name in IN_METRES else "")


def unsupplied(vocabulary: Vocabulary) -> Iterator[tuple[str, str]]:
    """Each measurement that no picture can supply, with a sentence that says how to mend that."""
    for variable in vocabulary.of_kind("measurement"):
        measure, start = measure_of(variable), f'Nothing supplies the measurement "{variable.name}"'
        cue = variable.cue or getattr(vocabulary.playing("object"), "name", None)
        kind: Kind = "category" if measure == CERTAINTY else "cue"
        if not measure:
            fix = (
                f'Give it a measured_by annotation: a measure such as "elongation", or "{BY_USER}"'
            )
            yield variable.name, f"{start}. {fix} if it comes from --set or a context table."
        elif measure not in MEASURES:
            yield variable.name, f'{start}: "{measure}" is no measure. {suggest(measure, MEASURES)}'
        elif measure not in OF_NO_CUE and cue not in [it.name for it in vocabulary.of_kind(kind)]:
            yield variable.name, f"{start}. Name its {kind} in a measured_on annotation."
