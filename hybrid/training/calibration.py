"""Fit a finished model's probabilities to how often it is right on held-out images."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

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


def calibrate(
    detector: Detector, samples: Iterable[Sample], names: list[str]
) -> tuple[Settings, dict[str, HeldOutScore]]:
    settings, vocabulary = detector.settings, detector.vocabulary
    choices, coverages, hits = defaultdict(list), defaultdict(list), defaultdict(list)
    novelties = []
    for sample in samples:
        view = detector.view(Picture(sample.pixels))
        readings = detector.read(view.pixels[None], like=view)
        if readings.gate is not None:
            hits["usable"].append((readings.gate[0, 0] >= 0.5) == (sample.unusable is None))
        if sample.unusable is not None:
            continue
        if readings.novelty is not None:
            novelties.append(readings.novelty[0])
        bounds = coverage_bounds(sample, names, vocabulary, region=settings.region)
        for name, chances in readings.probabilities.items():
            variable = vocabulary[name]
            said = variable.values[chances[0].argmax()]
            if name in bounds:
                truth = known_level(variable, bounds[name])
            else:
                truth = category_value(sample, name, settings.categories[name])
            if name in readings.coverage:
                coverages[name].append((readings.coverage[name][0], *bounds[name]))
                said = variable.value_at(readings.coverage[name][0])
            elif truth is not None:
                choices[name].append((chances[0], variable.values.index(truth)))
            if truth is not None:
                hits[name].append(said == truth)
    calibrated = replace(
        settings,
        temperatures={name: fit_temperature(rows) for name, rows in choices.items()},
        spreads={
            name: fit_spreads(np.array(rows), vocabulary[name].cuts)
            for name, rows in coverages.items()
        },
        novelty_limit=NOVELTY_MARGIN * float(np.quantile(novelties, 0.95)) if novelties else None,
    )
    return calibrated, {
        name: HeldOutScore(int(sum(each)), len(each)) for name, each in hits.items()
    }


def fit_temperature(rows: Sequence[tuple[NDArray[Any], int]]) -> float:
    """`rows` hold each image's probabilities and the index of its true value."""
    logits = np.log(np.array([chances for chances, _ in rows]) + 1e-12)
    truths = np.arange(len(rows)), [truth for _, truth in rows]
    return _likeliest([softmax(logits / factor)[truths] for factor in _FACTORS])


def fit_spreads(rows: NDArray[Any], cuts: Sequence[float]) -> list[float]:
    """`rows` hold each image's measured coverage, and the least and greatest that it truly has."""
    measured, low, high = rows.T
    spreads = []
    for cut, usual in zip(cuts, usual_spreads(cuts), strict=True):
        side = (low >= cut).astype(int) - (high < cut)
        margins = (side * (measured**POWER - cut**POWER))[side != 0]
        chances = [0.5 + 0.5 * np.tanh(margins / (2 * usual * factor)) for factor in _FACTORS]
        spreads.append(float(usual * _likeliest(chances)))
    return spreads


def _likeliest(chances_of_truth: Sequence[NDArray[Any]]) -> float:
    """The best of _FACTORS. A few images move it little from 1, and one bad label cannot."""
    fits = [np.log(0.002 + each).sum() for each in chances_of_truth]
    return float(_FACTORS[np.argmax(fits - 2 * np.log(_FACTORS) ** 2)])
