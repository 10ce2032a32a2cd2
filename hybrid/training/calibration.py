"""Fit a finished model's probabilities to how often it is right on held-out images."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.core.facts import Vocabulary
from hybrid.images.picture import Picture
from hybrid.perception.detector import Detector, softmax
from hybrid.perception.levels import POWER, usual_spreads
from hybrid.perception.settings import Settings
from hybrid.training.sample import Sample
from hybrid.training.targets import category_value, coverage_bounds, known_level

NOVELTY_MARGIN = 1.25  # times the distance within which 95% of held-out images lie
_FACTORS = np.geomspace(1 / 6, 6, 41)


@dataclass(frozen=True)
class HeldOutScore:
    """How often a fact was right, among the held-out images whose labels settle it."""

    right: int
    images: int


@dataclass(frozen=True)
class HeldOutReading:
    """A held-out image: first what its labels say, and then what the model said."""

    bounds: Mapping[str, tuple[float, float]]  # on each cue's coverage
    values: Mapping[str, str | None]  # of categories
    coverage: Mapping[str, float]
    chances: Mapping[str, NDArray[Any]]  # of each value, for facts that have no map
    novelty: float | None = None
    gate_is_right: bool | None = None


def calibrate(
    detector: Detector, samples: Iterable[Sample], names: list[str]
) -> tuple[Settings, dict[str, HeldOutScore]]:
    """Run the detector on held-out samples, whose maps are called `names`."""
    settings, vocabulary = detector.settings, detector.vocabulary

    def trial(sample: Sample) -> HeldOutReading:
        view = detector.view(Picture(sample.pixels))
        readings = detector.read(view.pixels[None], like=view)
        usable, gate = sample.unusable is None, readings.gate
        right = None if gate is None else bool(gate[0, 0] >= 0.5) == usable
        if not usable:
            return HeldOutReading({}, {}, {}, {}, gate_is_right=right)
        coverage = {name: each[0] for name, each in readings.coverage.items()}
        return HeldOutReading(
            coverage_bounds(sample, names, vocabulary, region=settings.region),
            {name: category_value(sample, name, it) for name, it in settings.categories.items()},
            coverage,
            {name: it[0] for name, it in readings.probabilities.items() if name not in coverage},
            None if readings.novelty is None else readings.novelty[0],
            right,
        )

    return calibrated(settings, vocabulary, map(trial, samples))


def calibrated(
    settings: Settings,
    vocabulary: Vocabulary,
    trials: Iterable[HeldOutReading],
    *,
    roughness: float = 1.0,
) -> tuple[Settings, dict[str, HeldOutScore]]:
    """`roughness` is the error in coverage to expect beforehand, as a multiple of the usual."""
    choices, hits = defaultdict(list), defaultdict(list)
    coverages: dict[str, list[Any]] = defaultdict(list)
    novelties = []
    for trial in trials:
        if trial.gate_is_right is not None:
            hits["usable"].append(trial.gate_is_right)
        if trial.novelty is not None:
            novelties.append(trial.novelty)
        for name in (*trial.coverage, *trial.chances):
            variable, bounds = vocabulary[name], trial.bounds.get(name)
            truth = known_level(variable, bounds) if bounds else trial.values.get(name)
            if name in trial.coverage:
                coverages[name].append((trial.coverage[name], *trial.bounds[name]))
                said = variable.value_at(trial.coverage[name])
            else:
                said = variable.values[trial.chances[name].argmax()]
                if truth is not None:
                    choices[name].append((trial.chances[name], variable.values.index(truth)))
            if truth is not None:
                hits[name].append(said == truth)
    fitted = replace(
        settings,
        temperatures={name: fit_temperature(rows) for name, rows in choices.items()},
        spreads={
            name: fit_spreads(np.array(rows), vocabulary[name].cuts, roughness)
            for name, rows in coverages.items()
        },
        novelty_limit=NOVELTY_MARGIN * float(np.quantile(novelties, 0.95)) if novelties else None,
    )
    return fitted, {name: HeldOutScore(int(sum(each)), len(each)) for name, each in hits.items()}


def fit_temperature(rows: Sequence[tuple[NDArray[Any], int]]) -> float:
    """`rows` hold each image's probabilities and the index of its true value."""
    logits = np.log(np.array([chances for chances, _ in rows]) + 1e-12)
    truths = np.arange(len(rows)), [truth for _, truth in rows]
    return _likeliest([softmax(logits / factor)[truths] for factor in _FACTORS])


def fit_spreads(rows: NDArray[Any], cuts: Sequence[float], roughness: float = 1.0) -> list[float]:
    """`rows` hold each image's measured coverage, and the least and greatest that it truly has."""
    measured, low, high = rows.T
    spreads = []
    for cut, usual in zip(cuts, roughness * usual_spreads(cuts), strict=True):
        side = (low >= cut).astype(int) - (high < cut)
        margins = (side * (measured**POWER - cut**POWER))[side != 0]
        chances = [0.5 + 0.5 * np.tanh(margins / (2 * usual * factor)) for factor in _FACTORS]
        spreads.append(float(usual * _likeliest(chances)))
    return spreads


def _likeliest(chances_of_truth: Sequence[NDArray[Any]]) -> float:
    """The best of _FACTORS. A few images move it little from 1, and one bad label cannot."""
    fits = [np.log(0.002 + each).sum() for each in chances_of_truth]
    return float(_FACTORS[np.argmax(fits - 2 * np.log(_FACTORS) ** 2)])
