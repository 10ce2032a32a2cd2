"""The whole model, detector and rules, as a function from images to a column for each target."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.core.facts import LEVELS
from hybrid.explanation.result import ExplainedOutput
from hybrid.perception.detector import Detector, Observation
from hybrid.perception.view import View

# From each fact's (n, values) probabilities to (n, classes), in the vocabulary's order.
ClassProbabilities = Callable[[Mapping[str, NDArray[np.float64]]], NDArray[np.float64]]
# Each fact's probabilities, and each mapped cue's coverage, for a batch.
Reading = tuple[Mapping[str, NDArray[Any]], Mapping[str, NDArray[Any]]]

SURE = 0.003  # log-odds level off here: no model knows its chances more finely
FLOORS = {"log-odds": 0.05, "probability": 0.002}


@dataclass(frozen=True)
class LimeProbe:
    detector: Detector
    view: View
    class_probabilities: ClassProbabilities
    targets: tuple[ExplainedOutput, ...]

    def read(self, batch: NDArray[np.uint8]) -> Reading:
        """Run the detector. This is the slow half, and is thread-safe."""
        readings = self.detector.read(batch, like=self.view)
        return readings.probabilities, readings.coverage

    def scores(self, readings: Iterable[Reading]) -> NDArray[np.float64]:
        """Apply the rules, and give (images, targets)."""
        facts, coverage = (
            {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
            for parts in zip(*readings, strict=True)
        )
        classes, vocabulary = self.class_probabilities(facts), self.detector.vocabulary
        columns = []
        for target in self.targets:
            if target.unit == "coverage":
                column = np.minimum(coverage[target.name], target.ceiling)
            elif target.value is None:
                column = classes[:, vocabulary.classes.index(target.name)]
            else:
                column = facts[target.name][:, vocabulary[target.name].values.index(target.value)]
            columns.append(log_odds(column) if target.unit == "log-odds" else column)
        return np.column_stack(columns).astype(np.float64)


def make_probe(
    detector: Detector,
    view: View,
    observation: Observation,
    class_probabilities: ClassProbabilities,
    *,
    label: str | None,
    classes: int,
    unit: str,
) -> LimeProbe:
    """The targets are `label` and its likeliest rivals, then every fact that the detector reads."""
    vocabulary = detector.vocabulary
    chances = {
        name: np.array([[fact.probabilities[value] for value in vocabulary[name].values]])
        for name, fact in observation.facts.items()
    }
    likely = dict(zip(vocabulary.classes, class_probabilities(chances)[0], strict=True))
    ranked = sorted(likely, key=lambda name: (name != label, -likely[name]))
    targets = [ExplainedOutput(name, None, unit, FLOORS[unit]) for name in ranked[:classes]]
    for name, fact in observation.facts.items():
        if fact.coverage is None:
            targets.append(ExplainedOutput(name, fact.value, unit, FLOORS[unit]))
        else:
            # More of an absent cue than was found is the fill's doing, not the picture's.
            ceiling = fact.coverage if fact.value == LEVELS[0] else 1.0
            floor = vocabulary[name].cuts[0] / 20
            targets.append(ExplainedOutput(name, fact.value, "coverage", floor, ceiling))
    return LimeProbe(detector, view, class_probabilities, tuple(targets))


def log_odds(probability: NDArray[np.float64]) -> NDArray[np.float64]:
    """A confident model's probability barely moves when evidence goes; its log-odds do."""
    return np.log((probability + SURE) / (1 - probability + SURE))
